package stdlib

import (
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/erb"
	"troupe/pkg/internal/ruby/interp"
)

// The Data of an ERB is its text.
var erbClass = class("ERB")

const erbFile = "(erb)"

func init() {
	erbClass.DefPrivate("initialize", 1, 3, func(c call) value {
		mode := c.Options("trim_mode")["trim_mode"]
		if arity(c, 1, 3); len(c.Args) == 3 {
			mode = c.Args[2]
		}
		// Without its marks, a text means the same with no trimming as in the mode "-".
		text := c.Str(0)
		if c.ToS(mode) != "-" && (mode != nil || strings.Contains(text, "<%-") || strings.Contains(text, "-%>")) {
			c.Decline("ERB in the trim mode %s", c.Inspect(mode))
		}
		return setState(c, text)
	})
	erbClass.Def("result", 0, 1, func(c call) value {
		if c.Arg(0) == nil {
			return renderWith(c, interp.NewHash(0))
		}
		return c.Eval(c.Args[0], erbFile, func(locals []string) *interp.Program {
			if slices.Contains(locals, erb.Buffer) {
				c.Decline("ERB with the binding of another template")
			}
			return compileERB(c, locals)
		})
	})
	erbClass.Def("result_with_hash", 1, 1, func(c call) value { return renderWith(c, c.ToHash(c.Args[0])) })
}

func renderWith(c call, variables *interp.Hash) value {
	var names []string
	binding := interp.Binding{File: erbFile, Self: c.Main()}
	for name, v := range variables.All() {
		names, binding.Locals = append(names, c.ToName(name)), append(binding.Locals, v)
	}
	return c.RunIn(compileERB(c, names), binding)
}

func compileERB(c call, locals []string) *interp.Program {
	file, err := erb.Parse(state[string](c), locals...)
	if err != nil {
		c.Decline("an ERB template that it cannot parse")
	}
	return interp.Compile(file)
}
