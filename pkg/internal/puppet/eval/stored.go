package eval

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/value"
)

// unordered are the parameters whose arrays PuppetDB's terminus sorts (indirector/catalog/puppetdb.rb).
var unordered = []string{"alias", "audit", "before", "check", "notify", "require", "subscribe", "tag"}

// AsStored returns what PuppetDB gives back for a parameter: plain data, with
// strings for all else, and with hashes in PostgreSQL's order.
func AsStored(name string, v value.Value) value.Value {
	v = stringified(v, 0)
	if array, ok := v.(*value.Array); ok && slices.Contains(unordered, name) {
		slices.SortStableFunc(array.Items, func(a, b value.Value) int { return strings.Compare(value.RubyText(a), value.RubyText(b)) })
	}
	return v
}

// storedOrder is that of the keys of a jsonb object.
func storedOrder(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

func stringified(v value.Value, depth int) value.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case value.String, value.Int, value.Float, value.Bool, value.UndefValue:
		return v
	case *value.Sensitive:
		return value.String(value.Inspect(v)) // Puppet adds the object's number
	case *value.Opaque:
		if v.Class == "Integer" {
			return v
		}
	case *value.Array:
		items := make([]value.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = stringified(item, depth+1)
		}
		return &value.Array{Items: items}
	case *value.Hash:
		entries := slices.Clone(v.Entries())
		slices.SortStableFunc(entries, func(a, b value.Entry) int { return storedOrder(storedKey(a.Key), storedKey(b.Key)) })
		hash := value.NewHash(len(entries))
		for _, entry := range entries {
			hash.PutField(storedKey(entry.Key), stringified(entry.Value, depth+1))
		}
		return hash
	}
	return value.String(value.RubyText(v))
}

func storedKey(key value.Value) string {
	text := value.RubyText(key)
	if text == "__ptype" || text == "__pvalue" {
		return "reserved key: " + text
	}
	return text
}

// withStoredAlias adds the alias that the terminus gives a resource whose name is not its title.
func (t *resourceType) withStoredAlias(title string, params []param) []param {
	if t.native != nil && len(t.native.Namevars) > 1 {
		return params
	}
	var aliases []value.Value
	given := findParam(params, "alias")
	if given != nil {
		aliases = value.AppendFlat(nil, given.value)
	}
	if name := findParam(params, t.namevar); name != nil && (t.native == nil || !t.native.NotIsomorphic) {
		same := func(other value.Value) bool { return value.Same(other, name.value) }
		if !same(value.String(title)) && !slices.ContainsFunc(aliases, same) {
			aliases = append(aliases, name.value)
		}
	}
	switch {
	case len(aliases) == 0:
	case given != nil:
		given.value = AsStored("alias", &value.Array{Items: aliases})
	default:
		params = append(params, param{name: "alias", value: AsStored("alias", &value.Array{Items: aliases})})
	}
	return params
}
