package plugin

import (
	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// defineDataConverter adds what stdlib's to_python and to_ruby use.
func defineDataConverter() {
	converter := interp.DefineClass(interp.DefineModule(popsModule, "Serialization"), "ToDataConverter", interp.ObjectClass)
	converter.DefSingleton("convert", 1, 2, func(c interp.Call) interp.Value {
		s := sessionOf(c)
		rich := c.Options("rich_data", "message_prefix")["rich_data"] != interp.False
		if len(c.Args) > 1 {
			return c.Unsupported()
		}
		v := s.toPuppet(c.Args[0])
		s.requireConvertible(v, map[value.Value]bool{}, 0)
		if rich {
			v = value.BytesAsBinary(v)
		}
		s.inPuppet(func() {
			v = types.ToData(v, rich, func(string) { s.vm.Decline("ToDataConverter with a value that it turns into a String") })
		})
		return s.toRuby(value.Clone(v))
	})
}

// requireConvertible declines where the converter's defaults differ from a catalog's: it tags symbols,
// and writes a path for an object that it meets again.
func (s *session) requireConvertible(v value.Value, seen map[value.Value]bool, depth int) {
	budget.CheckNesting(depth)
	identity := v
	switch v := v.(type) {
	case value.String, value.Int, value.Float, value.Bool, value.UndefValue, value.DefaultValue:
		return
	case *value.Opaque:
		if v.Class != "Integer" {
			s.vm.Decline("ToDataConverter with one of Ruby's own objects")
		}
		return
	case *value.Array:
		for _, item := range v.Items {
			s.requireConvertible(item, seen, depth+1)
		}
	case *value.Hash:
		for _, entry := range v.Entries() {
			s.requireConvertible(entry.Key, seen, depth+1)
			s.requireConvertible(entry.Value, seen, depth+1)
		}
	case *value.Sensitive:
		s.requireConvertible(v.Value, seen, depth+1)
	default:
		identity = value.String(value.TypeName(v) + " " + value.Text(v))
	}
	if seen[identity] {
		s.vm.Decline("ToDataConverter with a value that holds one object twice")
	}
	seen[identity] = true
}
