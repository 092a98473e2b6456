package builtin

import (
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
)

func init() {
	Define("call",
		Overload{Params: "String $function_name, Any *$arguments", Block: function.OptionalBlock, Run: func(c *function.Call) value.Value {
			return c.Compile.CallFunction(c.Scope, c.String(0), c.Args[1:], c.Block)
		}},
		Overload{Params: "Deferred $deferred", Run: func(c *function.Call) value.Value { return resolveDeferred(c, c.Args[0], 0) }})
	Define("unwrap", Overload{Params: "Any $value", Block: function.OptionalBlock, Run: unwrap})
}

func unwrap(c *function.Call) value.Value {
	v := c.Args[0]
	if sensitive, ok := v.(*value.Sensitive); ok {
		v = sensitive.Value
	}
	if c.Block != nil {
		return c.Block.Call1(v)
	}
	return v
}

// resolveDeferred makes the calls in v now, from the top scope.
func resolveDeferred(c *function.Call, v value.Value, depth int) value.Value {
	budget.CheckNesting(depth)
	inner := func(part value.Value) value.Value { return resolveDeferred(c, part, depth+1) }
	switch v := v.(type) {
	case *value.Array:
		return mapItems(c, v.Items, inner)
	case *value.Hash:
		return v.WithValues(func(entry value.Entry) value.Value { return inner(entry.Value) })
	case *value.Sensitive:
		return &value.Sensitive{Value: inner(v.Value)}
	case value.Binary:
		return value.String(v)
	case *value.Deferred:
		top, args := c.Compile.TopScope(), mapItems(c, v.Arguments(), inner).(*value.Array).Items
		if variable, isVariable := strings.CutPrefix(v.Name, "$"); isVariable {
			return c.Compile.CallFunction(top, "dig", append([]value.Value{top.Variable(variable)}, args...), nil)
		}
		return c.Compile.CallFunction(top, v.Name, args, nil)
	}
	return v
}
