package interp

import (
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/syntax"
)

// borrowing says what a native method has no use for once it returns, so that a call need not make it anew.
type borrowing uint8

const (
	borrowsArgument borrowing = 1 << iota // of a call that has one
	borrowsArguments
	borrowsBlock
)

// BorrowingArguments declares that these methods only read an argument that is a string or an expression.
// They do not change, keep or return it, or pass it to Ruby code.
func (c *Class) BorrowingArguments(names string) {
	c.declareBorrowing(names, borrowsArgument|borrowsArguments)
}

// BorrowingSeveralArguments is BorrowingArguments for methods that keep a lone one.
func (c *Class) BorrowingSeveralArguments(names string) { c.declareBorrowing(names, borrowsArguments) }

// BorrowingBlock declares that these methods only call their block, unless the receiver is an *Object.
func (c *Class) BorrowingBlock(names string) { c.declareBorrowing(names, borrowsBlock) }

func (c *Class) declareBorrowing(names string, what borrowing) {
	for name := range strings.FieldsSeq(names) {
		c.methods[name].borrows |= what
	}
}

func (s *callSite) mayLend(vm *VM, recv Value, what borrowing) bool {
	class := vm.classOf(recv)
	if class == s.class.Load() {
		return s.borrows&what != 0
	}
	if !class.native {
		return false
	}
	method := class.nativeMethod(s.selector)
	return method != nil && method.borrows&what != 0
}

// operand compiles argument i, and if it is a literal, also a cheaper form for a method that borrows it.
// A VM has one expression to lend, so the other arguments must be unable to run code.
func (c *compiler) operand(args []syntax.Node, i int) (given, lent expr) {
	switch n := args[i].(type) {
	case *syntax.Str:
		return c.str(n), constant(c.frozen(n.Value))
	case *syntax.Regexp:
		given, lent = c.regexp(n)
		if !areStrings(args[:i]) || !areStrings(args[i+1:]) {
			lent = nil
		}
		return given, lent
	}
	return c.unbroken(args[i], c.value), nil
}

func areStrings(nodes []syntax.Node) bool {
	return !slices.ContainsFunc(nodes, func(node syntax.Node) bool { _, ok := node.(*syntax.Str); return !ok })
}

// lendBlock returns a block that does not keep f. Only a for loop, which keeps its frame, can need two at once.
func (f *frame) lendBlock(code *code) *Proc {
	if f.lent == nil || f.kept {
		f.lent = &Proc{parent: f}
	}
	f.lent.code = code
	return f.lent
}
