package interp

import (
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/syntax"
)

// A seal shows that a call has learnt nothing of one string, but that some hashes lack it as a key.
// The call would then do the same for any other string that they lack.
//
// A sealed string lies in the parameters of methods and nowhere else, so code gets at it only by
// reading a variable. Every such read breaks the seal, unless it is an argument that is then
// judged, or a part of a message that is discarded. A Binding reaches variables too, but entangles.
type seal struct {
	sealed *String
	lacked []HashOrigin
}

// Seal watches a string that the embedder has just made, as an argument of SendCatching.
func (vm *VM) Seal(text *String) { vm.sealed, vm.lacked = text, vm.lacked[:0] }

// Unseal ends that. If the seal held, it returns the hashes that were asked, until the next Seal.
func (vm *VM) Unseal() (lacked []HashOrigin, held bool) {
	held, vm.sealed = vm.sealed != nil, nil
	return vm.lacked, held
}

// KeepingSeals declares that these methods call BreakSeal unless the embedder has noted what they learn.
func (c *Class) KeepingSeals(names string) {
	for name := range strings.FieldsSeq(names) {
		c.methods[name].keepsSeals = true
	}
}

// BreakSeal says that the content of v matters.
func (vm *VM) BreakSeal(v Value) {
	if vm.sealed != nil && v == Value(vm.sealed) {
		vm.sealed = nil
	}
}

// unbroken compiles a value that its user passes to judge or BreakSeal.
func (c *compiler) unbroken(node syntax.Node, otherwise func(syntax.Node) expr) expr {
	variable, ok := node.(*syntax.LocalVar)
	if !ok {
		return otherwise(node)
	}
	return unbrokenVar(variable)
}

func readUnbroken(depth, slot int) expr {
	if depth == 0 {
		return func(f *frame) Value { return f.locals[slot] }
	}
	return func(f *frame) Value { return f.outer(depth).locals[slot] }
}

// judged is call for arguments that may be sealed.
func (s *callSite) judged(f *frame, recv Value, args []Value) Value {
	if vm := f.vm; vm.sealed != nil && slices.Contains(args, Value(vm.sealed)) {
		method := vm.findMethod(vm.classOf(recv), s.selector)
		if method != nil && method.visibility != public && !s.onSelf {
			method = nil
		}
		vm.judge(method, recv, args)
	}
	return s.call(f, recv, args, nil, false)
}

// judge breaks the seal, unless a method, which may be nil, is known to keep it.
func (vm *VM) judge(method *Method, recv Value, args []Value) {
	if vm.sealed == nil || !slices.Contains(args, Value(vm.sealed)) {
		return
	}
	hash, _ := recv.(*Hash)
	switch {
	case method == nil:
	case method.code != nil && method.code.params.plain && len(args) == method.code.params.required:
		return
	case len(args) != 1:
	case method.keepsSeals:
		return
	case hash != nil && method.owner == HashClass && method.fn != nil && onlyFinds(method.name):
		if hash.origin != nil && !hash.changed && !hash.HasDefault() && !hash.Has(args[0]) {
			vm.lacked = append(vm.lacked, hash.origin)
			return
		}
	}
	vm.sealed = nil
}

func onlyFinds(name string) bool {
	return name == "[]" || name == "include?" || name == "key?" || name == "has_key?" || name == "member?"
}
