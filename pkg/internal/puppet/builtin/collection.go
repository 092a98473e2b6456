package builtin

import (
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
)

func init() {
	Define("empty", Overload{Params: "Variant[Undef, String, Collection, Numeric, Binary, Sensitive[String]] $value", Run: empty})
	for _, name := range []string{"length", "size"} {
		Define(name, Overload{Params: "Variant[Collection, String, Binary] $value", Run: func(c *function.Call) value.Value {
			return value.Int(length(c.Args[0]))
		}})
	}
	Define("keys", Overload{Params: "Hash $hash", Run: func(c *function.Call) value.Value {
		return mapEntries(c, func(entry value.Entry) value.Value { return entry.Key })
	}})
	Define("values", Overload{Params: "Hash $hash", Run: func(c *function.Call) value.Value {
		return mapEntries(c, func(entry value.Entry) value.Value { return entry.Value })
	}})
	Define("flatten", Overload{Params: "Any *$values", Run: flatten})
	Define("join", Overload{Params: "Array $array, String $delimiter?", Run: func(c *function.Call) value.Value {
		joined := join(c.Compile.Budget(), c.Array(0), value.Text(c.Arg(1)))
		bytes := false
		for i, item := range value.Flatten(c.Array(0)) {
			bytes = value.BytesAfter(bytes, i == 0, item)
		}
		if bytes {
			return value.Bytes(joined)
		}
		return value.String(joined)
	}})
}

func empty(c *function.Call) value.Value {
	switch v := c.Args[0].(type) {
	case value.UndefValue:
		return value.Bool(true)
	case value.String:
		return value.Bool(v == "")
	case *value.Sensitive:
		return value.Bool(v.Value == value.String(""))
	case value.Int, value.Float, *value.Opaque:
		c.Compile.LogOnce("empty "+c.Compile.Position().String(), diag.Warn, "calling empty() with a number is deprecated")
		return value.Bool(false)
	}
	return value.Bool(length(c.Args[0]) == 0)
}

func length(v value.Value) int {
	switch v := v.(type) {
	case value.String:
		if v.IsBytes() {
			return len(v)
		}
		return utf8.RuneCountInString(string(v))
	case value.Binary:
		return len(v)
	case *value.Array:
		return len(v.Items)
	}
	return v.(*value.Hash).Len()
}

func mapEntries(c *function.Call, part func(value.Entry) value.Value) value.Value {
	c.Compile.Budget().Collection(c.Hash(0).Len())
	items := make([]value.Value, c.Hash(0).Len())
	for i, entry := range c.Hash(0).Entries() {
		items[i] = part(entry)
	}
	return value.NewArray(items...)
}

func mapItems(c *function.Call, items []value.Value, convert func(value.Value) value.Value) value.Value {
	c.Compile.Budget().Collection(len(items))
	converted := make([]value.Value, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return value.NewArray(converted...)
}

func flatten(c *function.Call) value.Value {
	var items []value.Value
	if array, ok := c.Arg(0).(*value.Array); ok && len(c.Args) == 1 {
		items = slices.Clip(value.Flatten(array.Items))
	} else {
		for _, arg := range c.Args {
			items = value.AppendFlat(items, arg)
		}
	}
	c.Compile.Budget().Collection(len(items))
	return value.NewArray(items...)
}

// join is Ruby's Array#join.
func join(b *budget.Budget, items []value.Value, delimiter string) string {
	size := 0
	for _, item := range items {
		text, _ := item.(value.String)
		size += len(text) + len(delimiter)
	}
	budget.CheckString(size)
	var joined strings.Builder
	joined.Grow(size)
	joinInto(&joined, b, items, delimiter, 0)
	b.String(joined.Len())
	return joined.String()
}

func joinInto(joined *strings.Builder, b *budget.Budget, items []value.Value, delimiter string, depth int) {
	budget.CheckNesting(depth)
	b.Tick()
	for i, item := range items {
		if i > 0 {
			joined.WriteString(delimiter)
		}
		if nested, ok := item.(*value.Array); ok {
			joinInto(joined, b, nested.Items, delimiter, depth+1)
		} else {
			joined.WriteString(value.RubyText(item))
		}
		budget.CheckString(joined.Len())
	}
}
