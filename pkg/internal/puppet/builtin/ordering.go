package builtin

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	for name, direction := range map[string]int{"min": -1, "max": 1} {
		Define(name, Overload{Params: "Any *$values", Block: function.OptionalBlock, BlockArgs: 2, Run: func(c *function.Call) value.Value {
			return extremeOf(c, direction)
		}})
	}
	Define("compare",
		Overload{Params: "String $a, String $b, Boolean $ignore_case?", Run: func(c *function.Call) value.Value {
			if c.Arg(2) == value.Bool(false) {
				return value.Int(strings.Compare(c.String(0), c.String(1)))
			}
			return value.Int(cmp.Compare(value.CompareFold(c.String(0), c.String(1)), 0))
		}},
		Overload{Params: "Variant[Numeric, SemVer, Timespan, Timestamp] $a, Variant[Numeric, SemVer, Timespan, Timestamp] $b", Run: func(c *function.Call) value.Value {
			return value.Int(rubyOrder(c.Args[0], c.Args[1]))
		}})
	Define("sort", Overload{Params: "Variant[String, Array] $values", Block: function.OptionalBlock, BlockArgs: 2, Run: sortElements})
	Define("unique",
		Overload{Params: "String $text", Block: function.OptionalBlock, BlockArgs: 1, BlockTypes: []string{"String"}, Run: uniqueElements},
		Overload{Params: "Hash $hash", Block: function.OptionalBlock, BlockArgs: 1, BlockTypes: []string{"Any"}, Run: uniqueByValue},
		Overload{Params: "Iterable $values", Block: function.OptionalBlock, BlockArgs: 1, BlockTypes: []string{"Any"}, Run: uniqueElements})
}

func uniqueElements(c *function.Call) value.Value {
	items, kind := types.Elements(c.Compile.Budget(), c.Args[0]), c.Args[0].Kind()
	if len(items) == 1 && (kind == value.KindArray || kind == value.KindString) { // Ruby's Array#uniq then asks no block
		return shapedLike(c.Args[0], withoutRepeats(items, nil))
	}
	return shapedLike(c.Args[0], withoutRepeats(items, c.Block))
}

// rubyOrder is Ruby's <=>, and unwinds where that has no answer.
func rubyOrder(a, b value.Value) int { return nestedOrder(a, b, 0) }

func nestedOrder(a, b value.Value, depth int) int {
	switch a := a.(type) {
	case value.String:
		if b, ok := b.(value.String); ok {
			return cmp.Compare(a, b)
		}
	case *value.Array:
		if b, ok := b.(*value.Array); ok {
			budget.CheckNesting(depth)
			return slices.CompareFunc(a.Items, b.Items, func(x, y value.Value) int { return nestedOrder(x, y, depth+1) })
		}
	}
	if order, ok := types.Order(a, b); ok {
		return order
	} else if !value.RubyEqual(a, b) {
		diag.Failf("%s and %s have no order", value.TypeName(a), value.TypeName(b))
	}
	return 0
}

// blockOrder asks a block which of two values comes first.
func blockOrder(block function.Block) func(a, b value.Value) int {
	return func(a, b value.Value) int {
		answer := block.Call2(a, b)
		order, ok := types.Order(answer, value.Int(0))
		if !ok {
			diag.Failf("a block that compares must give a number, got %s", value.TypeName(answer))
		}
		return order
	}
}

func sortElements(c *function.Call) value.Value {
	original, order := c.Args[0], rubyOrder
	if c.Block != nil {
		order = blockOrder(c.Block)
	}
	items := slices.Clone(types.Elements(c.Compile.Budget(), original))
	rubyfmt.Sort(items, order)
	return shapedLike(original, items)
}

// shapedLike returns items as an array, or joined if they are the characters of a string.
func shapedLike(original value.Value, items []value.Value) value.Value {
	if original.Kind() != value.KindString {
		return value.NewArray(items...)
	}
	var text []byte
	for _, character := range items {
		text = value.AppendText(text, character)
	}
	return original.(value.String).Derived(string(text))
}

func extremeOf(c *function.Call, direction int) value.Value {
	items := slices.Clone(c.Args)
	if array, ok := c.Arg(0).(*value.Array); ok && len(items) == 1 {
		items = array.Items
	}
	order := rubyOrder
	switch {
	case c.Block != nil:
		order = blockOrder(c.Block)
	case len(items) == 0:
		diag.Failf("%s() needs at least one value", c.Name)
	case slices.ContainsFunc(items, func(item value.Value) bool {
		return orderedAs(c, item) == "" || orderedAs(c, item) != orderedAs(c, items[0])
	}):
		order = func(a, b value.Value) int { return orderAsText(c, a, b) }
	}
	best := value.Undef
	for i, item := range items {
		if i == 0 || order(item, best)*direction > 0 {
			best = item
		}
	}
	return best
}

// orderedAs names the values among which v has an order of its own, if there are such.
func orderedAs(c *function.Call, v value.Value) string {
	switch name := value.TypeName(v); name {
	case "Integer", "Float":
		return "Numeric"
	case "SemVer", "Timespan", "Timestamp":
		if c.Compile.Settings().Major >= 8 {
			return name
		}
	}
	return ""
}

var numberLikeText = regex.MustCompile(`\A-?\d+([._eE]\d+)?\z`, 0)

func orderAsText(c *function.Call, a, b value.Value) int {
	x, y := value.RubyText(a), value.RubyText(b)
	if numberLikeText.Match(x) && numberLikeText.Match(y) {
		warnOfConversion(c, "String", "Numeric")
		return cmp.Compare(rubyfmt.ToF(x), rubyfmt.ToF(y))
	}
	if a.Kind() != value.KindString || b.Kind() != value.KindString {
		warnOfConversion(c, "other values", "String")
	}
	return strings.Compare(x, y)
}

func warnOfConversion(c *function.Call, from, to string) {
	c.Compile.LogOnce(c.Name+" converts to "+to, diag.Warn, c.Name+"() converts "+from+" to "+to+", which is deprecated; convert before the call")
}

// withoutRepeats keeps the first of the items that are alike, or for which the block answers alike.
func withoutRepeats(items []value.Value, block function.Block) []value.Value {
	seen, kept := value.NewHash(len(items)), make([]value.Value, 0, len(items))
	for _, item := range items {
		identity := item
		if block != nil {
			identity = block.Call1(item)
		}
		seen.Put(identity, value.Undef)
		if seen.Len() > len(kept) {
			kept = append(kept, item)
		}
	}
	return kept
}

// uniqueByValue maps the keys whose values are alike to those values.
func uniqueByValue(c *function.Call) value.Value {
	var groups []value.Entry
	identities, block := value.NewHash(0), c.Block
	for _, entry := range c.Hash(0).Entries() {
		identity := entry.Value
		if block != nil {
			identity = block.Call1(identity)
		}
		at := identities.Find(identity)
		if at < 0 {
			at, groups = len(groups), append(groups, value.Entry{Key: value.NewArray(), Value: value.NewArray()})
			identities.Put(identity, value.Undef)
		}
		keys, values := groups[at].Key.(*value.Array), groups[at].Value.(*value.Array)
		keys.Items, values.Items = append(keys.Items, entry.Key), append(values.Items, entry.Value)
	}
	for i, group := range groups {
		groups[i].Value = value.NewArray(withoutRepeats(group.Value.(*value.Array).Items, nil)...)
	}
	return value.HashOf(groups)
}
