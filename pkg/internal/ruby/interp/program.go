package interp

import (
	"troupe/pkg/internal/ruby/syntax"
	"troupe/pkg/internal/rubyfmt"
)

// Program is a compiled file. It holds no path, and all VMs may share it.
type Program struct{ code *code }

// Compile compiles a parsed file. What we do not implement declines only when it is reached.
func Compile(file *syntax.File) *Program {
	c := newCompiler(file)
	return &Program{inEncoding(file, c.code(1, file.Scope, nil, file.Body))}
}

// inEncoding has code of a file in another encoding tell its VM so. Its literals pass for UTF-8, and can go anywhere.
func inEncoding(file *syntax.File, code *code) *code {
	if name, body := file.OtherEncoding, code.body; name != "" {
		code.body = func(f *frame) Value {
			f.vm.otherEncoding, f.vm.patched = name, true
			return body(f)
		}
	}
	return code
}

// TrustEncoding is for a result that rests on the encoding of s. It declines if s only passes for UTF-8.
func (vm *VM) TrustEncoding(s *String) {
	if vm.otherEncoding != "" && s.enc == UTF8 && rubyfmt.IsASCII(s.text) {
		vm.Decline("the encoding of a string, once code in %s has run", vm.otherEncoding)
	}
}

// Binding is the surroundings in which a program runs.
type Binding struct {
	File string
	Self Value
	// Nesting lists the classes that the code stands in, outermost first. Constants
	// are sought in them, and `def` adds to the last.
	Nesting []*Class
	// Method names the method whose binding this is, if any.
	Method string
	// Locals gives the values of syntax.Options.Locals.
	Locals []Value
}

// Run runs a program as a file at path, and returns the value of its last statement.
func (vm *VM) Run(program *Program, path string) Value {
	return vm.LoadIn(program, Binding{File: path, Self: vm.Main()})
}

// LoadIn is RunIn for a file that is run for what it defines.
func (vm *VM) LoadIn(program *Program, binding Binding) Value {
	vm.loading++
	defer func() { vm.loading-- }()
	return vm.RunIn(program, binding)
}

// RunIn is Run as by Ruby's eval with a binding.
func (vm *VM) RunIn(program *Program, binding Binding) Value {
	if binding.Self != vm.own {
		vm.Entangle()
	}
	scope := &lexicalScope{class: ObjectClass, file: binding.File, visibility: private}
	for _, class := range binding.Nesting {
		scope = &lexicalScope{class: class, file: binding.File, parent: scope}
	}
	scope.boundIn = binding.Method
	f := vm.newFrame(program.code, binding.Self, scope)
	copy(f.locals, binding.Locals)
	return vm.enter(f, nil, nil, false)
}
