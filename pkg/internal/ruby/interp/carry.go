package interp

// carry watches the instance variables of what outlives a run in real Ruby: classes,
// modules, and the objects that the embedder names. Here they start afresh, which
// is sound for scratch space and for remembering a result. It is not for counting
// or collecting, nor for remembering what depends on this run's input, so those are reported.
type carry struct {
	uses   map[ivarKey]ivarUse // in the embedder's current call
	inputs int
	// moment orders events. It moves on when the embedder calls, and when isolation starts.
	moment, calledAt uint32
}

type ivarKey struct {
	owner Value
	name  string
}

type ivarUse struct {
	carried bool // it was read before it was set, so an earlier run's value would show
	inputs  int  // the VM's count at that read
}

// Outlive declares that real Ruby would keep o from one run to the next.
func (o *Object) Outlive() { o.outlives = true }

// StartCall says that the embedder calls into the VM anew.
func (vm *VM) StartCall() {
	vm.moment++
	vm.calledAt, vm.altered = vm.moment, false
	if len(vm.uses) > 0 {
		clear(vm.uses)
	}
}

// NoteInput says that code has read something that differs between runs.
func (vm *VM) NoteInput() { vm.inputs++ }

func (vm *VM) outlives(self Value) bool {
	if object, ok := self.(*Object); ok {
		return object.outlives
	}
	return vm.frame != nil && vm.frame.method != nil && vm.loading == 0 && !vm.OnlyLoads
}

// useIvar returns the first use of a variable in this call.
func (vm *VM) useIvar(self Value, name string, reading bool) ivarUse {
	key := ivarKey{self, name}
	use, known := vm.uses[key]
	if !known {
		if vm.uses == nil {
			vm.uses = map[ivarKey]ivarUse{}
		}
		use = ivarUse{reading, vm.inputs}
		vm.uses[key] = use
	}
	return use
}

func (vm *VM) writeCarried(self Value, name string, old, value Value) {
	use := vm.useIvar(self, name, false)
	if !use.carried || old == value {
		return
	}
	_, counts := value.(Int)
	list, isList := value.(*Array)
	if counts || isList && list.Len() == 0 || use.inputs != vm.inputs || Truthy(old) && !vm.Equal(old, value) {
		vm.assume(name + " starts afresh for each node; a Puppet server would keep it from one to the next")
	}
}

// assume tells the embedder, if it listens, that the run goes on by a guess.
func (vm *VM) assume(message string) {
	if embedder, ok := vm.Embedder.(interface{ Assumed(message string) }); ok {
		embedder.Assumed(message)
	}
}
