package stdlib

import (
	"strings"

	"troupe/pkg/internal/ruby/erb"
	"troupe/pkg/internal/ruby/interp"
)

// An ERB keeps its state in the instance variables that Ruby's own has.
var erbClass = class("ERB")

func init() {
	erbClass.DefPrivate("initialize", 1, 5, func(c call) value {
		options := c.Options("trim_mode", "eoutvar")
		arity(c, 1, 4)
		mode := options["trim_mode"]
		buffer, named := options["eoutvar"]
		if len(c.Args) > 2 {
			mode = c.Args[2]
		}
		if len(c.Args) > 3 {
			buffer, named = c.Args[3], true
		}
		style := erbStyle(mode)
		if named {
			style.Buffer = c.ToS(buffer)
		}
		text, isText := c.Args[0].(*interp.String)
		if !isText || text.Encoding() == interp.Binary {
			return c.Unsupported()
		}
		c.SetIvar(c.Self, "@src", made(c.VM, style.Source(text.Text()), interp.UTF8))
		c.SetIvar(c.Self, "@lineno", interp.Int(0))
		return nil
	})
	erbClass.DefAttributes("src filename lineno")
	erbClass.Def("location=", 1, 1, func(c call) value {
		place := interp.NewArray(c.Splat(c.Args[0])...)
		c.SetIvar(c.Self, "@filename", place.At(0))
		if interp.Truthy(place.At(1)) {
			c.SetIvar(c.Self, "@lineno", place.At(1))
		}
		return c.Args[0]
	})
	erbClass.Def("result", 0, 1, func(c call) value {
		if len(c.Args) == 0 {
			return renderERB(c, c.TopBinding())
		} else if c.Args[0] == nil {
			return c.Unsupported()
		}
		return renderERB(c, c.Args[0])
	})
	erbClass.Def("result_with_hash", 1, 1, func(c call) value {
		binding := c.TopBinding()
		for name, v := range c.ToHash(c.Args[0]).All() {
			c.Send(binding, "local_variable_set", name, v)
		}
		return renderERB(c, binding)
	})
}

func erbStyle(mode value) erb.Style {
	style := erb.Style{Buffer: erb.Buffer}
	switch mode := mode.(type) {
	case interp.Int:
		style.Trim = map[interp.Int]string{1: ">", 2: "<>"}[mode]
	case *interp.String:
		style.Percent = strings.Contains(mode.Text(), "%")
		for _, trim := range []string{">", "<>", "-"} { // the last one wins
			if strings.Contains(mode.Text(), trim) {
				style.Trim = trim
			}
		}
	}
	return style
}

func renderERB(c call, binding value) value {
	source, initialized := c.Ivar(c.Self, "@src")
	if !initialized {
		panic(interp.FromRuby(interp.ArgumentError, "not initialized"))
	}
	file, _ := c.Ivar(c.Self, "@filename")
	line, _ := c.Ivar(c.Self, "@lineno")
	text := interp.Text{Source: c.ToS(source), File: "(erb)", Line: c.ToInt(line)}
	if interp.Truthy(file) {
		text.File = c.ToStr(file).Text()
	}
	return c.Eval(binding, text)
}
