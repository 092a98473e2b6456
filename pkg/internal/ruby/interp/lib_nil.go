package interp

func init() {
	text := func(s string) Func { return func(Call) Value { return NewEncoded(s, ASCII) } }
	frozenText := func(s string) Func { return returning(Freeze(NewEncoded(s, ASCII))) }
	truthOfArgument := func(c Call) Value { return Bool(Truthy(c.Args[0])) }

	NilClass.Def("to_s", 0, 0, frozenText(""))
	NilClass.Def("inspect", 0, 0, text("nil"))
	NilClass.Def("to_a", 0, 0, func(Call) Value { return NewArray() })
	NilClass.Def("to_h", 0, 0, func(Call) Value { return new(Hash) })
	NilClass.Def("to_i", 0, 0, returning(Int(0)))
	NilClass.Def("to_f", 0, 0, returning(Float(0)))

	for _, class := range []*Class{NilClass, FalseClass} {
		class.Def("&", 1, 1, returning(False))
		class.Def("| ^", 1, 1, truthOfArgument)
	}
	FalseClass.Def("to_s inspect", 0, 0, frozenText("false"))

	TrueClass.Def("to_s inspect", 0, 0, frozenText("true"))
	TrueClass.Def("&", 1, 1, truthOfArgument)
	TrueClass.Def("|", 1, 1, returning(True))
	TrueClass.Def("^", 1, 1, func(c Call) Value { return Bool(!Truthy(c.Args[0])) })

	for _, class := range []*Class{NilClass, TrueClass, FalseClass, IntegerClass, FloatClass, SymbolClass, MatchDataClass} {
		class.UndefSingleton("new")
	}
}
