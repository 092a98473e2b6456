package eval

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// unordered are the parameters whose arrays PuppetDB's terminus sorts (indirector/catalog/puppetdb.rb).
var unordered = []string{"alias", "audit", "before", "check", "notify", "require", "subscribe", "tag"}

// Storing says which resources a compile also gives in the form that PuppetDB would keep.
type Storing uint8

// The choices.
const (
	StoreNothing Storing = iota
	StoreExports
	StoreAll // those of the catalog, and the exported ones
	// StoreAltered is the exported ones, and at least those that storing changes by more than the order of keys.
	StoreAltered
)

// encodeStored returns a msgpack array of resources, or nil for none.
func (c *compile) encodeStored(which Storing, only []string) []byte {
	alters := mayAlter
	if only != nil && !slices.Contains(only, aliasAttr.String()) { // which other parameters add to
		alters = mayAlterAny(only)
	}
	var chosen []*resource
	for _, r := range c.resources {
		if r.exported || !r.virtual && (which == StoreAll || which == StoreAltered && alters(r)) {
			chosen = append(chosen, r)
		}
	}
	if chosen == nil {
		return nil
	}
	e := &encoder{c: c, stored: true, containers: which != StoreExports}
	e.resources(chosen)
	return e.out
}

// mayAlter is false for most resources, and much cheaper than to store one.
func mayAlter(r *resource) bool {
	if r.parts().fromTitle != nil || r.numbered() || isMain(r) {
		return true
	}
	for i := range r.params {
		p := &r.params[i]
		if p.name == aliasAttr || (p.name == nameAttr || p.name == r.kind.namevar) && !value.Same(p.value, value.String(r.title)) || p.mayAlter() {
			return true
		}
	}
	return false
}

// mayAlterAny is mayAlter for some parameters alone.
func mayAlterAny(names []string) func(*resource) bool {
	attrs := make([]attr, len(names))
	for i, name := range names {
		attrs[i] = newAttr(name)
	}
	return func(r *resource) bool {
		return slices.ContainsFunc(r.params, func(p param) bool { return slices.Contains(attrs, p.name) && p.mayAlter() })
	}
}

func (p *param) mayAlter() bool {
	array, isArray := p.value.(*value.Array)
	return !survivesStoring(p.value, 0) || isArray && slices.Contains(unordered, p.name.String()) && len(value.Flatten(array.Items)) > 1
}

func survivesStoring(v value.Value, depth int) bool {
	switch v := v.(type) {
	case value.Int, value.Bool, value.UndefValue:
		return true
	case value.String:
		return !v.IsBytes() && utf8.ValidString(string(v))
	case *value.Ref:
		return v.Plain
	case *value.Array:
		budget.CheckNesting(depth)
		return !slices.ContainsFunc(v.Items, func(item value.Value) bool { return !survivesStoring(item, depth+1) })
	case *value.Hash:
		budget.CheckNesting(depth)
		return !slices.ContainsFunc(v.Content(), func(entry value.Entry) bool {
			key, isText := entry.Key.(value.String)
			return !isText || storedKey(key) != string(key) || !survivesStoring(entry.Value, depth+1)
		})
	}
	return false
}

// storeParams makes e.params what PuppetDB gives back: plain data, with strings
// for all else, with nothing Sensitive, and in PostgreSQL's order.
func (e *encoder) storeParams(r *resource, sensitive []string) {
	for i := range e.params {
		e.params[i].value = stringified(e.params[i].value, 0)
	}
	if aliases := r.kind.storedAliases(r.title, e.params); isMain(r) {
		e.put(aliasAttr, value.Strings([]string{r.title})) // its name is a symbol, and so not its title
	} else if len(aliases) > 0 {
		e.put(aliasAttr, &value.Array{Items: aliases})
	}
	e.params = slices.DeleteFunc(e.params, func(p param) bool { return slices.Contains(sensitive, p.name.String()) })
	for _, p := range e.params {
		if array, ok := p.value.(*value.Array); ok && slices.Contains(unordered, p.name.String()) {
			slices.SortStableFunc(array.Items, func(a, b value.Value) int { return strings.Compare(value.RubyText(a), value.RubyText(b)) })
		}
	}
	slices.SortFunc(e.params, func(a, b param) int { return storedOrder(a.name.String(), b.name.String()) })
}

// storedOrder is that of the keys of a jsonb object.
func storedOrder(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

func stringified(v value.Value, depth int) value.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case value.String, value.Int, value.Bool, value.UndefValue:
		return v
	case value.Float:
		// From this size on Java writes an exponent, and PostgreSQL then drops the ".0".
		if whole, ok := new(big.Int).SetString(strconv.FormatFloat(float64(v), 'f', -1, 64), 10); ok && math.Abs(float64(v)) >= 1e7 {
			return types.Integer(whole)
		}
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
	return value.String(storedText(v))
}

func storedText(v value.Value) string {
	if _, ok := v.(*value.Regexp); ok {
		return value.Text(v)
	}
	return value.RubyText(v)
}

func storedKey(key value.Value) string {
	text := storedText(key)
	if text == "__ptype" || text == "__pvalue" {
		return "reserved key: " + text
	}
	return text
}

// storedAliases returns a resource's aliases, to which the terminus adds a name that is not the title.
func (t *resourceType) storedAliases(title string, params []param) (aliases []value.Value) {
	if t.native != nil && len(t.native.Namevars) > 1 {
		return nil
	}
	if given := findParam(params, aliasAttr); given != nil {
		aliases = slices.DeleteFunc(value.AppendFlat(nil, given.value), value.IsUndef)
	}
	if name := findParam(params, t.namevar); name != nil && (t.native == nil || !t.native.NotIsomorphic) {
		same := func(other value.Value) bool { return value.Same(other, name.value) }
		if !same(value.String(title)) && !slices.ContainsFunc(aliases, same) {
			aliases = append(aliases, name.value)
		}
	}
	return aliases
}
