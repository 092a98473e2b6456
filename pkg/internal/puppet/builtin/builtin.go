// Package builtin holds Puppet's built-in functions, but for those that are part
// of the evaluator. Each file adds its own to the table.
package builtin

import (
	"maps"
	"regexp"
	"slices"
	"sync"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// Overload is one way to call a function. The first that fits the call runs.
type Overload struct {
	// Params reads like "String $text, Integer $count?, Any *$rest", where ?
	// marks an optional parameter and * one that takes any number of arguments.
	Params     string
	Block      function.BlockUse
	BlockArgs  int      // unless 0, a number of arguments that the block must accept
	BlockTypes []string // see function.Signature
	Since      int      // the first major version of Puppet that has this form; 0 for all
	Until      int      // the last one that has it; 0 for all
	Run        func(c *function.Call) value.Value
}

// The major versions of Puppet.
const oldest, newest = 7, 9

var table = map[string]*[newest - oldest + 1]builtin{}

// pure names those of the functions that Ruby commonly calls which see no more of a compile than its settings.
var pure = []string{"digest", "md5", "scanf", "sha1", "sha256", "shellquote", "split", "sprintf", "versioncmp"}

// Define adds a function to the table. Call it from init.
func Define(name string, overloads ...Overload) {
	if table[name] != nil {
		panic("builtin: " + name + " is defined twice")
	}
	versions := new([newest - oldest + 1]builtin)
	for i := range versions {
		versions[i].pure = slices.Contains(pure, name)
		versions[i].overloads = slices.DeleteFunc(slices.Clone(overloads), func(o Overload) bool { return o.Since > oldest+i || o.Until != 0 && o.Until < oldest+i })
	}
	table[name] = versions
}

// Find returns the function of that name in a major version of Puppet, or nil.
func Find(name string, major int) function.Function {
	versions := table[name]
	if versions == nil {
		return nil
	}
	b := &versions[major-oldest]
	if len(b.overloads) == 0 {
		return nil
	}
	b.once.Do(b.parse)
	return b
}

// Names lists the functions of a major version of Puppet, sorted.
func Names(major int) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(table)), func(name string) bool { return len(table[name][major-oldest].overloads) == 0 })
}

type builtin struct {
	overloads  []Overload
	pure       bool
	once       sync.Once
	signatures []*function.Signature
}

func (b *builtin) Call(c *function.Call) value.Value {
	for i, signature := range b.signatures {
		if signature.Accepts(c.Args, c.Block) {
			return b.overloads[i].Run(c)
		}
	}
	panic(function.Mismatch(c, b.signatures...))
}

// Transparent implements function.Transparent.
func (*builtin) Transparent() {}

// Conduct is for function.ConductOf.
func (b *builtin) Conduct([]value.Value) function.Conduct {
	if b.pure {
		return function.Pure
	}
	return function.Unknown
}

// ResultType implements function.Typed.
func (b *builtin) ResultType(_ function.Compile, args []value.Value) (value.Type, bool) {
	return nil, slices.ContainsFunc(b.signatures, func(s *function.Signature) bool { return s.Accepts(args, nil) })
}

var paramForm = regexp.MustCompile(`(?s)\s*(.+?) (\*?)\$(\w+)(\??)(?:,|$)`)

func (b *builtin) parse() {
	for _, overload := range b.overloads {
		signature := &function.Signature{Block: overload.Block, BlockArgs: overload.BlockArgs}
		for _, text := range overload.BlockTypes {
			signature.BlockTypes = append(signature.BlockTypes, types.MustParse(text))
		}
		for _, parts := range paramForm.FindAllStringSubmatch(overload.Params, -1) {
			param := function.Param{Name: parts[3]}
			if parts[1] != "Any" {
				param.Type = types.MustParse(parts[1])
			}
			signature.Params = append(signature.Params, param)
			if signature.Repeated = parts[2] != ""; !signature.Repeated && parts[4] == "" {
				signature.Required++
			}
		}
		b.signatures = append(b.signatures, signature)
	}
}
