package eval

import (
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// conversion is the copy that Puppet makes of a value on its way into older
// parts of itself: containers are new, and references are no longer types.
type conversion bool

const (
	forParameter conversion = false
	forLegacy    conversion = true // also turns what older functions do not know into strings
)

func (how conversion) convert(v value.Value, depth int) value.Value {
	switch v := v.(type) {
	case value.String, value.Bool, value.Int:
		return v
	case value.UndefValue:
		return value.Undef
	case *value.Array:
		budget.CheckNesting(depth)
		if !slices.ContainsFunc(v.Items, needsConversion) {
			return &value.Array{Items: slices.Clip(v.Items)}
		}
		items := make([]value.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = how.convert(item, depth+1)
		}
		return &value.Array{Items: items}
	case *value.Hash:
		return how.convertHash(v, depth)
	case *value.Ref:
		if !v.HasTitle && (v.Type == "" || v.IsClass()) || v.Title == "" && v.Type == "File" { // its title pattern needs a letter
			diag.Failf("%s names no particular resource", v)
		}
		return v.AsPlain()
	case *value.Iterator:
		diag.Failf("an Iterator cannot be used here")
	case *value.Opaque:
		if v.Class == "Integer" {
			diag.Failf("%s is too large for an Integer", v.Text)
		}
	}
	if how == forLegacy && (v.Kind() == value.KindRegexp || v.Kind() == value.KindBinary || isTimeOrVersion(v)) {
		return value.String(value.Text(v))
	}
	return v
}

func (how conversion) convertHash(hash *value.Hash, depth int) value.Value {
	budget.CheckNesting(depth)
	var keys, values bool
	for _, entry := range hash.Entries() {
		keys, values = keys || needsConversion(entry.Key), values || needsConversion(entry.Value)
	}
	switch {
	case keys:
		converted := value.NewHash(hash.Len())
		for _, entry := range hash.Entries() {
			converted.Put(how.convert(entry.Key, depth+1), how.convert(entry.Value, depth+1))
		}
		return converted
	case values:
		return hash.WithValues(func(entry value.Entry) value.Value { return how.convert(entry.Value, depth+1) })
	}
	same := &value.Hash{}
	same.Replace(hash)
	return same
}

func needsConversion(v value.Value) bool {
	if _, isString := v.(value.String); isString {
		return false
	}
	return v.Kind() > value.KindString || v == value.UndefSymbol
}

func isTimeOrVersion(v value.Value) bool {
	rich, ok := v.(value.Rich)
	return ok && (isVersionPattern(rich) || rich.TypeName() == "Timespan" || rich.TypeName() == "Timestamp")
}
