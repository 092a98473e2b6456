package plugin

import "troupe/pkg/internal/ruby/interp"

// Puppet's loaders evaluate a function's file inside one of two classes. What its top level defines lands
// there: other functions of that generation see it, templates do not, and `class Hash` makes a new class.
var (
	loaderModule       = interp.DefineModule(popsModule, "Loader")
	modernInstantiator = defineInstantiator("RubyFunctionInstantiator")
	legacyInstantiator = defineInstantiator("RubyLegacyFunctionInstantiator", "UNKNOWN", "assert_code", "extract_name_line", "find_identity", "walk")
)

func defineInstantiator(name string, lacks ...string) *interp.Class {
	return interp.DefineClass(loaderModule, name, interp.ObjectClass).Scratch().Complete(append(lacks, "create", "get_binding", "loader_injected_arg")...)
}

func (s *session) instantiate(within *interp.Class, program *interp.Program, path string) interp.Value {
	return s.vm.LoadIn(program, interp.Binding{File: path, Self: within, Nesting: []*interp.Class{within}, Method: "get_binding"})
}
