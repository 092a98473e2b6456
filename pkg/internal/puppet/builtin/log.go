package builtin

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
)

// logLevels are in rising order.
var logLevels = []string{"debug", "info", "notice", "warning", "err", "alert", "emerg", "crit"}

func init() {
	for rank, level := range logLevels {
		Define(level, Overload{Params: "Any *$values", Run: func(c *function.Call) value.Value {
			least := cmp.Or(value.Text(value.OrUndef(c.Compile.Settings().Get("log_level"))), string(diag.Notice))
			if rank >= slices.Index(logLevels, least) {
				c.Compile.Log(diag.Level(level), sentence(c, value.Text))
			}
			return value.Undef
		}})
	}
	Define("fail", Overload{Params: "Any *$values", Run: legacy(func(c *function.Call) value.Value {
		panic(diag.Errorf(diag.Compile, "%s", sentence(c, value.RubyText)).Raising("Puppet::ParseError"))
	})})
	Define("import", Overload{Params: "Any *$files", Run: func(*function.Call) value.Value {
		panic(diag.Errorf(diag.Compile, "import is no longer part of the language; put the files in a module or in the manifests folder"))
	}})
}

func sentence(c *function.Call, show func(value.Value) string) string {
	words := make([]string, len(c.Args))
	for i, arg := range c.Args {
		words[i] = show(arg)
		c.Compile.Budget().String(len(words[i]))
	}
	return strings.Join(words, " ")
}
