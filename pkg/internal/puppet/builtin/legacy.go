package builtin

import (
	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// legacy gives run its arguments as Puppet 3's API for functions does.
func legacy(run func(*function.Call) value.Value) func(*function.Call) value.Value {
	return func(c *function.Call) value.Value {
		converted := *c
		converted.Args = make([]value.Value, len(c.Args))
		for i, arg := range c.Args {
			converted.Args[i] = toLegacy(c, arg, 0)
		}
		return run(&converted)
	}
}

func toLegacy(c *function.Call, v value.Value, depth int) value.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case value.UndefValue:
		if depth == 0 {
			return value.String("")
		}
	case *value.Opaque:
		if v.Class == "Integer" {
			diag.Failf("%s is too large for an Integer", v.Text)
		}
	case *value.Array:
		return mapItems(c, v.Items, func(item value.Value) value.Value { return toLegacy(c, item, depth+1) })
	case *value.Hash:
		hash := value.NewHash(v.Len())
		for _, entry := range v.Entries() {
			hash.Put(toLegacy(c, entry.Key, depth+1), toLegacy(c, entry.Value, depth+1))
		}
		return hash
	case *value.Regexp:
		return value.String(v.Inspect())
	case *value.Ref:
		return v.AsPlain()
	case *value.Iterator:
		diag.Failf("%s() cannot take an Iterator", c.Name)
	case value.Binary, types.SemVer, types.SemVerRange, types.Timespan, types.Timestamp:
		return value.String(value.Text(v))
	}
	return v
}

func textArgument(c *function.Call, v value.Value) string {
	text, ok := v.(value.String)
	if !ok {
		diag.Failf("%s() expects a String, got %s", c.Name, value.TypeName(v))
	}
	return string(text)
}
