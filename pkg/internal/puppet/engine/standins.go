package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/eval"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/wildcard"
)

// stub gives one value for the calls that it matches. Real Puppet's stand_ins.rb does the same.
type stub struct {
	name, arguments string // globs
	result          value.Value
}

// StubOrder sorts the keys of Options.Stubs as they are tried: those with arguments first, then the longer.
func StubOrder(stubs map[string]string) []string {
	return slices.SortedFunc(maps.Keys(stubs), func(a, b string) int {
		return cmp.Or(min(strings.Count(b, "("), 1)-min(strings.Count(a, "("), 1), len(b)-len(a), strings.Compare(a, b))
	})
}

// ArgumentText is what a stub's arguments are matched with. What is no string, number or Boolean has no text.
func ArgumentText(args []value.Value) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case value.String, value.Int, value.Float, value.Bool:
			texts[i] = value.RubyText(arg)
		}
	}
	return strings.Join(texts, ", ")
}

func (e *Environment) readStandIns() {
	for _, key := range StubOrder(e.options.Stubs) {
		name, arguments, limited := strings.Cut(key, "(")
		arguments, closed := strings.CutSuffix(arguments, ")")
		if !limited {
			arguments = "*"
		} else if !closed {
			panic(diag.Errorf(diag.Input, "the stub %s lacks its closing parenthesis", key))
		}
		e.stubs = append(e.stubs, stub{name, arguments, readStandIn("the stub of "+key, e.options.Stubs[key])})
	}
	for key, text := range e.options.MissingData {
		e.missing = withEntry(e.missing, key, readStandIn("the stand-in for "+key, text))
	}
}

func readStandIn(what, text string) value.Value {
	result, err := decode.JSON(text)
	if err != nil {
		panic(diag.Errorf(diag.Input, "%s is not JSON: %s", what, err))
	}
	return types.FromExample(result)
}

func (e *Environment) stubOf(name string) func(*function.Call) value.Value {
	var own []stub
	for _, s := range e.stubs {
		if wildcard.Match(s.name, name) {
			own = append(own, s)
		}
	}
	if len(own) == 0 {
		return nil
	}
	return func(call *function.Call) value.Value {
		arguments := ArgumentText(call.Args)
		at := slices.IndexFunc(own, func(s stub) bool { return wildcard.Match(s.arguments, arguments) })
		if at < 0 {
			return nil
		}
		call.Compile.Files().NoteStub()
		if value.IsUndef(own[at].result) && slices.ContainsFunc(call.Args, isLookupContext) {
			panic(function.NotFound{}) // or else a backend would have every key
		}
		return value.Clone(own[at].result)
	}
}

func isLookupContext(arg value.Value) bool {
	opaque, ok := arg.(*value.Opaque)
	return ok && opaque.Class == types.LookupContextClass
}

// fillers returns who hears of a compile's gaps, and who answers for its missing keys. Either may be nil.
func (e *Environment) fillers(run *Run, node *eval.Node, result *Result) (gaps function.Gaps, missingKey function.MissingKey) {
	var next function.MissingKey
	if run.Gaps != nil {
		gaps, next = run.Gaps(node.Facts, node.Trusted)
	}
	if len(e.missing) == 0 {
		return gaps, next
	}
	return gaps, func(names []string, wanted []value.Type, at diag.Pos) value.Value {
		for _, name := range names {
			if standIn := e.missing[name]; standIn != nil {
				result.MissingData = append(result.MissingData, name)
				return value.Clone(standIn)
			}
		}
		if next == nil {
			return nil
		}
		return next(names, wanted, at)
	}
}
