package interp

import "slices"

// Object is an instance of any class that has no Go type of its own.
type Object struct {
	// Data is the state of an instance of a native class.
	Data any

	class    *Class // its singleton class, once it has one
	vm       *VM    // for hash and eql?, which a Hash calls; nil if the object is shared
	ivars    variables
	frozen   bool
	outlives bool // see Outlive
}

// IvarSource is implemented by the Data of an object whose instance variables are
// made on demand. Names keep their "@".
type IvarSource interface {
	// Ivar is asked for a variable that the object lacks. The object keeps the answer.
	Ivar(name string) (Value, bool)
	IvarNames() []string
}

// LiveIvars marks an IvarSource whose variables show its native state. The object does not keep
// them, and setting one declines.
type LiveIvars interface {
	IvarSource
	Live()
}

// Copier is implemented by Data that dup and clone must not share.
type Copier interface{ Copy() any }

func (o *Object) dispatchClass() *Class { return o.class }

// NewObject returns an instance of class, without calling initialize.
func (vm *VM) NewObject(class *Class, data any) *Object {
	if class.prependable {
		class = vm.withPrepended(class)
	}
	return &Object{Data: data, class: class, vm: vm}
}

// NewSharedObject returns a frozen instance of a native class, for all VMs to use.
func NewSharedObject(class *Class, data any) *Object {
	return &Object{Data: data, class: class, frozen: true}
}

// DataOf returns the Data of v, if v is an *Object and its Data is a T.
func DataOf[T any](v Value) (data T, ok bool) {
	if object, isObject := v.(*Object); isObject {
		data, ok = object.Data.(T)
	}
	return data, ok
}

// CheckFrozen raises FrozenError if o is frozen.
func (o *Object) CheckFrozen() {
	if o.frozen {
		RaiseFrozen(o)
	}
}

func (o *Object) owner() *VM {
	if o.vm == nil {
		return New(Config{})
	}
	return o.vm
}

// variables is a small ordered table. Most hold a handful, so a scan beats a map.
type variables []variable

type variable struct {
	name  string
	value Value
}

func (vars variables) get(name string) (Value, bool) {
	for i := range vars {
		if vars[i].name == name {
			return vars[i].value, true
		}
	}
	return nil, false
}

func (vars *variables) set(name string, value Value) {
	for i := range *vars {
		if (*vars)[i].name == name {
			(*vars)[i].value = value
			return
		}
	}
	if *vars == nil {
		*vars = make(variables, 0, 4)
	}
	*vars = append(*vars, variable{name, value})
}

func (vars *variables) remove(name string) {
	*vars = slices.DeleteFunc(*vars, func(v variable) bool { return v.name == name })
}

func (vars variables) names() []string {
	names := make([]string, len(vars))
	for i := range vars {
		names[i] = vars[i].name
	}
	return names
}

// Ivar returns an instance variable of self, and whether it is set.
func (vm *VM) Ivar(self Value, name string) (Value, bool) {
	vm.touchIvars(self)
	switch self := self.(type) {
	case *Object:
		value, ok := self.ivars.get(name)
		if self.outlives {
			vm.useIvar(self, name, true)
		}
		if ok {
			return value, true
		}
		if source, lazy := self.Data.(IvarSource); !lazy {
			vm.checkDriven(self.class, name)
		} else if value, ok = source.Ivar(name); ok {
			if _, live := source.(LiveIvars); !live {
				self.ivars.set(name, value)
			}
		}
		return value, ok
	case *Class:
		value, ok := vm.additions(self).ivars.get(name)
		if vm.outlives(self) {
			vm.useIvar(self, name, true)
		}
		return value, ok
	}
	return nil, false
}

// SetIvar sets an instance variable of self.
func (vm *VM) SetIvar(self Value, name string, value Value) {
	if object, ok := self.(*Object); ok {
		vm.checkDriven(object.class, name)
		if live, ok := object.Data.(LiveIvars); ok && slices.Contains(live.IvarNames(), name) {
			vm.Decline("setting %s of a %s", name, ClassOf(self).name)
		}
	}
	if Frozen(self) {
		RaiseFrozen(self)
	}
	table := vm.ivarTable(self)
	if vm.outlives(self) {
		old, _ := table.get(name)
		vm.writeCarried(self, name, old, value)
	}
	table.set(name, value)
}

func (vm *VM) ivarTable(self Value) *variables {
	vm.touchIvars(self)
	switch self := self.(type) {
	case *Object:
		return &self.ivars
	case *Class:
		return &vm.editable(self).ivars
	}
	panic(vm.Declined("instance variables of a %s", ClassOf(self).Name()))
}

// IvarNames lists the instance variables of self.
func (vm *VM) IvarNames(self Value) []string {
	vm.Entangle()
	switch self := self.(type) {
	case *Object:
		var names []string
		if source, lazy := self.Data.(IvarSource); lazy {
			names = slices.Clone(source.IvarNames())
		}
		for _, v := range self.ivars {
			if !slices.Contains(names, v.name) {
				names = append(names, v.name)
			}
		}
		return names
	case *Class:
		return vm.additions(self).ivars.names()
	}
	return nil
}
