// Package stdlib adds the commonly used parts of Ruby's standard library, and the
// core classes that reach the outside world, to the interpreter. Importing it is
// enough. What it lacks declines when it is used.
package stdlib

import (
	"slices"
	"strings"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
)

// World is what a VM's Embedder implements to give Ruby code files, commands,
// variables, DNS, the clock and randomness. Without it, those decline.
type World interface {
	Files() *source.Reader
	Host() host.Host
}

type (
	call  = interp.Call
	value = interp.Value
)

const many = interp.Many

func worldOf(vm *interp.VM) World {
	world, ok := vm.Embedder.(World)
	if !ok {
		vm.Decline("access to the outside world from here")
	}
	return world
}

// imagined answers for the machine of a VM that only loads: whether it has some file or command.
func imagined(vm *interp.VM) bool {
	machine, ok := vm.Embedder.(interface{ IsEquipped() bool })
	if !ok {
		vm.Decline("asking about the machine from here")
	}
	return machine.IsEquipped()
}

// hostOf returns the host, whose answers no other compile may reuse.
func hostOf(vm *interp.VM) host.Host {
	world := worldOf(vm)
	world.Files().Volatile()
	return world.Host()
}

func module(name string) *interp.Class { return interp.DefineModule(interp.ObjectClass, name) }

func class(name string) *interp.Class {
	return interp.DefineClass(interp.ObjectClass, name, interp.ObjectClass)
}

func str(text string) value    { return interp.NewString(text) }
func ascii(text string) value  { return interp.NewEncoded(text, interp.ASCII) }
func binary(text string) value { return interp.NewEncoded(text, interp.Binary) }

// like returns a new string in the encoding of model, if that is a string.
func like(model value, text string) value { return interp.NewEncoded(text, interp.EncodingOf(model)) }

// declineBytes is for a method that keeps only the text of its arguments, and so would lose the mark of a Binary string.
func declineBytes(vm *interp.VM, args ...value) {
	if slices.ContainsFunc(args, func(arg value) bool { return interp.EncodingOf(arg) == interp.Binary }) {
		vm.Decline("a string of bytes as a path, a URI or a version")
	}
}

// strOrNil gives nil for the empty string.
func strOrNil(text string) value {
	if text == "" {
		return nil
	}
	return str(text)
}

// made returns a new string that may be large, counting it against the budget.
func made(vm *interp.VM, text string, encoding interp.Encoding) value {
	vm.Budget.String(len(text))
	return interp.NewEncoded(text, encoding)
}

// state returns the Data of the receiver.
func state[T any](c call) T {
	data, ok := interp.DataOf[T](c.Self)
	if !ok {
		c.Decline("%s of a %s that was never initialized", c.Name(), interp.ClassOf(c.Self).Name())
	}
	return data
}

func setState(c call, data any) value {
	object := c.Self.(*interp.Object)
	object.CheckFrozen()
	object.Data = data
	return nil
}

// reader defines methods that take no arguments and need only the receiver's Data.
func reader[T any](owner *interp.Class, names string, read func(T) value) {
	owner.Def(names, 0, 0, func(c call) value { return read(state[T](c)) })
}

// optionHash reads options that are given as a plain hash or nil. Only symbols count as keys.
func optionHash(vm *interp.VM, hash value) map[string]value {
	if hash == nil {
		return nil
	}
	options := map[string]value{}
	for key, item := range vm.ToHash(hash).All() {
		if name, ok := key.(interp.Symbol); ok {
			options[string(name)] = item
		}
	}
	return options
}

// declineOptions declines if any of the named options is set.
func declineOptions(vm *interp.VM, options map[string]value, subject, names string) {
	for name := range strings.FieldsSeq(names) {
		if interp.Truthy(options[name]) {
			vm.Decline("the option %s of %s", name, subject)
		}
	}
}

// arity checks the number of arguments that are left once the keywords are taken.
func arity(c call, fewest, most int) {
	if len(c.Args) < fewest || len(c.Args) > most {
		interp.RaiseArity(len(c.Args), fewest, most)
	}
}

// enumerator is what a method that yields returns when it has no block.
func enumerator(c call) value {
	return c.Send(c.Self, "to_enum", append([]value{interp.Symbol(c.Name())}, c.Args...)...)
}

// each calls visit with every element of an Enumerable.
func each(vm *interp.VM, list value, visit func(value)) {
	if array, ok := list.(*interp.Array); ok {
		for i := 0; i < array.Len(); i++ {
			visit(array.At(i))
		}
		return
	}
	vm.SendBlock(list, "each", interp.NewProc(-1, func(c call) value {
		if len(c.Args) > 1 {
			visit(interp.ArrayOf(c.Args...))
		} else {
			visit(c.Arg(0))
		}
		return nil
	}))
}

// yieldOrReturn gives the items to the block and returns nil, or returns them if there is none.
func yieldOrReturn(c call, items []string) value {
	c.Budget.Collection(len(items))
	if c.Block == nil {
		return interp.NewStrings(items)
	}
	for _, item := range items {
		c.Yield(str(item))
	}
	return nil
}

// randomBytes returns count bytes from the host.
func randomBytes(vm *interp.VM, count int) []byte {
	if count < 0 {
		interp.Raise(interp.ArgumentError, "negative string size (or size too big)")
	}
	vm.Budget.String(count)
	buffer := make([]byte, count)
	hostOf(vm).Random(buffer)
	return buffer
}
