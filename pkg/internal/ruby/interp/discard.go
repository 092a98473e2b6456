package interp

import (
	"strings"

	"troupe/pkg/internal/ruby/syntax"
)

// discardingNames holds the names of all discarding methods. Only initialisation writes it.
var discardingNames = map[string]bool{}

// Discarding declares that these quoting methods, of the class or its instances, take any
// arguments, do nothing and give nil. A message for one need not be put together.
func (c *Class) Discarding(names string) {
	for name := range strings.FieldsSeq(names) {
		discardingNames[name] = true
		for _, method := range []*Method{c.methods[name], c.meta.methods[name]} {
			if method != nil {
				method.discards = true
			}
		}
	}
}

// onlyText returns the argument of a call that has nothing but one interpolated string.
func onlyText(n *syntax.Call) (*syntax.Interp, bool) {
	if len(n.Args) != 1 || !isPlainCall(n) {
		return nil, false
	}
	text, ok := n.Args[0].(*syntax.Interp)
	return text, ok && len(text.Parts) <= usualParts
}

// logCall compiles a call whose method may be a discarding one. Every part of its message is
// evaluated all the same, and they are joined from the first one on whose to_s could be noticed.
func (c *compiler) logCall(site *callSite, recv expr, text *syntax.Interp) expr {
	message := c.message(text.Pos, text.Parts)
	usual := site.quoting(func(f *frame, self Value) Value { return site.binary(f, self, message.finish(f, nil)) })
	return func(f *frame) Value {
		vm, self := f.vm, recv(f)
		method := vm.findMethod(vm.classOf(self), site.selector)
		if method == nil || !method.discards || method.visibility != public && !site.onSelf {
			return usual(f, self)
		}
		outer := vm.quoting
		vm.quoting = true
		defer func() { vm.quoting = outer }()
		var held [usualParts]Value
		for i, part := range message.parts {
			if held[i] = part(f); !vm.printsUnnoticed(held[i]) {
				message.finish(f, held[:i+1])
				break
			}
		}
		vm.quoted = vm.quoted && outer
		return nil
	}
}

// printsUnnoticed reports whether interpolating v can neither fail nor run code.
func (vm *VM) printsUnnoticed(v Value) bool {
	switch v := v.(type) {
	case nil, Bool, Int, Float, Symbol:
		return true
	case *String:
		return v.enc == UTF8
	}
	return vm.classOf(v) == RegexpClass
}
