package interp

import (
	"math"
	"sync/atomic"

	"troupe/pkg/internal/ruby/syntax"
)

// callSite is what is known of a call before it runs. It fills one line of the processor's cache.
type callSite struct {
	selector
	line int32
	// onSelf reports a receiver that is absent or `self`, which may call private methods.
	onSelf  bool
	passes  bool // it stands as a statement, so it may return jumpThrow
	missing missingKind

	// The first native method that was called here, with how many arguments. No VM can replace one, so this holds for all.
	// Whoever sets claimed writes the others once, and class last.
	count   uint8
	claimed atomic.Bool
	borrows borrowing
	class   atomic.Pointer[Class]
	fn      Func
	method  *Method
}

func newCallSite(n *syntax.Call, name string) *callSite {
	_, self := n.Recv.(*syntax.Self)
	site := &callSite{selector: newSelector(name), line: int32(n.Pos), onSelf: self || n.Recv == nil}
	if n.Bare {
		site.missing = missingVariable
	}
	return site
}

func (s *callSite) call(f *frame, recv Value, args []Value, block *Proc, keywords bool) Value {
	vm := f.vm
	f.line = s.line
	class := vm.classOf(recv)
	if class == s.class.Load() && len(args) == int(s.count) {
		return s.fn(Call{VM: vm, Self: recv, Args: args, Block: block, HasKeywords: keywords, method: s.method})
	}
	method := vm.findMethod(class, s.selector)
	switch {
	case method == nil:
		return vm.methodMissing(recv, s.name, args, block, keywords, s.missing)
	case method.visibility != public && !s.onSelf:
		return vm.sendPublic(recv, s.selector, args, block, keywords)
	case class.native && !s.claimed.Load():
		s.remember(class, method, len(args))
	}
	if s.passes {
		return vm.invokePassing(method, recv, args, block, keywords)
	}
	return vm.invoke(method, recv, args, block, keywords)
}

func (s *callSite) remember(class *Class, method *Method, count int) {
	if method == class.nativeMethod(s.selector) && method.throws == nil && method.takes(count) && count <= math.MaxUint8 &&
		s.claimed.CompareAndSwap(false, true) {
		s.count, s.borrows, s.fn, s.method = uint8(count), method.borrows, method.fn, method
		s.class.Store(class)
	}
}

func (s *callSite) binary(f *frame, recv, arg Value) Value {
	mark := f.vm.top
	args := f.vm.push(1)
	args[0] = arg
	return f.vm.release(mark, s.judged(f, recv, args))
}
