package core

import (
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	interp.SymbolClass.UndefSingleton("new")
	def := interp.SymbolClass.Def
	def("to_sym intern", 0, 0, itself)
	def("to_s id2name", 0, 0, func(c Call) Value { return symbolName(c.Self) })
	def("name", 0, 0, func(c Call) Value { return interp.Freeze(symbolName(c.Self)) })
	def("to_proc", 0, 0, func(c Call) Value { return interp.SymbolProc(string(c.Self.(Symbol))) })
	def("inspect", 0, 0, func(c Call) Value { return interp.NewString(rubyfmt.InspectSymbol(string(c.Self.(Symbol)))) })
	def("== ===", 1, 1, func(c Call) Value { return Bool(c.Self == c.Args[0]) })
	def("length size empty? encoding start_with? end_with? [] slice =~ match match?", 0, many, func(c Call) Value {
		return c.Forward(symbolName(c.Self), c.Name(), c.Args)
	})
	def("upcase downcase capitalize swapcase succ next", 0, many, func(c Call) Value {
		return Symbol(c.ToS(c.Forward(symbolName(c.Self), c.Name(), c.Args)))
	})
	def("<=> casecmp casecmp?", 1, 1, func(c Call) Value {
		if _, isSymbol := c.Args[0].(Symbol); !isSymbol {
			return nil
		}
		return c.Send(symbolName(c.Self), c.Name(), symbolName(c.Args[0]))
	})
}

func symbolName(symbol Value) *String {
	name := string(symbol.(Symbol))
	if rubyfmt.IsASCII(name) {
		return asciiString(name)
	}
	return interp.NewString(name)
}
