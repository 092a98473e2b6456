package hiera

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/rubyfmt"
)

// deepOptions are those of the deep_merge gem. Its releases from 1.1.1 to 1.2.2 differ only in options that we decline.
type deepOptions struct {
	knockout                                   string
	lacking                                    string // an option that is on, and that we decline
	hasKnockout                                bool
	mergeHashArrays, sortArrays                bool
	overwriteArrays, extendArrays, keepUnlikes bool
}

// set reports whether the option is valid. Only Hiera 3 passes all of the gem's, unchecked.
func (o *deepOptions) set(name string, v value.Value, checked bool) bool {
	on, expected := value.Truthy(v), value.KindBool
	switch name {
	case "knockout_prefix":
		o.knockout, o.hasKnockout, expected = value.Text(v), on, value.KindString
	case "merge_hash_arrays":
		o.mergeHashArrays = on
	case "sort_merged_arrays":
		o.sortArrays = on
	case "merge_debug":
	default:
		o.overwriteArrays = o.overwriteArrays || on && name == "overwrite_arrays"
		o.extendArrays = o.extendArrays || on && name == "extend_existing_arrays"
		o.keepUnlikes = o.keepUnlikes || on && name == "preserve_unmergeables"
		if on && (name == "unpack_arrays" || name == "keep_array_duplicates" || name == "merge_nil_values") {
			o.lacking = name
		}
		return !checked
	}
	return !checked || value.IsUndef(v) || v.Kind() == expected
}

// deepMerge lays higher over lower as the deep_merge gem does. The gem works in
// place, and at times merges an array into itself, which shows with a knockout
// prefix. So this works in place too, on copies.
func deepMerge(higher, lower value.Value, options deepOptions, b *budget.Budget) value.Value {
	m := newDeepMerger(options, b)
	return m.merge(ownCopy(higher, 0), ownCopy(lower, 0))
}

func newDeepMerger(options deepOptions, b *budget.Budget) deepMerger {
	m := deepMerger{deepOptions: options, budget: b}
	if m.lacking != "" {
		panic(diag.Decline("the deep merge option %s", m.lacking))
	}
	if m.hasKnockout {
		if m.knockout == "" || m.keepUnlikes {
			diag.Failf("knockout_prefix can be neither empty nor used with preserve_unmergeables")
		}
		var err error
		m.prefix, err = regex.Compile("^"+m.knockout, 0)
		diag.Check(err)
	}
	return m
}

type deepMerger struct {
	deepOptions
	prefix *regex.Regexp
	budget *budget.Budget
}

// ownCopy returns a copy of v that shares no storage with it.
func ownCopy(v value.Value, depth int) value.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case *value.Array:
		items := make([]value.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = ownCopy(item, depth+1)
		}
		return value.NewArray(items...)
	case *value.Hash:
		return v.WithValues(func(entry value.Entry) value.Value { return ownCopy(entry.Value, depth+1) })
	}
	return v
}

func shallowCopy(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Array:
		return value.NewArray(slices.Clone(v.Items)...)
	case *value.Hash:
		return v.Copy(0)
	}
	return v
}

func (m *deepMerger) merge(source, dest value.Value) value.Value {
	m.budget.Tick()
	if value.IsUndef(source) {
		return dest
	} else if !value.Truthy(dest) && !m.keepUnlikes {
		return source
	}
	if array, ok := source.(*value.Array); ok {
		return m.mergeArray(array, dest)
	}
	hash, isHash := source.(*value.Hash)
	if !isHash {
		return m.mergeUnlike(source, dest)
	}
	for _, entry := range hash.Entries() {
		into, ok := dest.(*value.Hash)
		if !ok {
			dest = m.mergeUnlike(source, dest)
			continue
		}
		old := into.Get(entry.Key)
		if !value.Truthy(old) {
			old = shallowCopy(entry.Value)
		}
		into.Put(entry.Key, m.merge(entry.Value, old))
	}
	return dest
}

func (m *deepMerger) mergeUnlike(source, dest value.Value) value.Value {
	if array, ok := dest.(*value.Array); ok && m.extendArrays {
		array.Items = append(array.Items, source)
		return dest
	} else if m.keepUnlikes {
		return dest
	} else if m.knockedOut(source) {
		return value.String("")
	}
	if array, ok := source.(*value.Array); ok {
		array.Items = slices.DeleteFunc(array.Items, m.knockedOut)
	}
	return source
}

func (m *deepMerger) knockedOut(v value.Value) bool {
	text, isText := v.(value.String)
	return isText && m.hasKnockout && m.target(text) != text
}

// target returns text without the knockout prefix, which is a regular expression.
func (m *deepMerger) target(text value.String) value.String {
	return value.String(m.prefix.Replace(m.budget, string(text), "", true))
}

func remove(array *value.Array, text value.String) (found bool) {
	before := len(array.Items)
	array.Items = slices.DeleteFunc(array.Items, func(item value.Value) bool { return item == text })
	return len(array.Items) < before
}

func (m *deepMerger) mergeArray(source *value.Array, dest value.Value) value.Value {
	if m.overwriteArrays {
		return source
	}
	bareKnockout := m.hasKnockout && remove(source, value.String(m.knockout))
	into, isArray := dest.(*value.Array)
	if !isArray {
		return m.mergeUnlike(source, dest)
	}
	if bareKnockout {
		into.Items = nil
	}
	if m.hasKnockout {
		m.knockOut(source, into)
	}
	var items []value.Value
	isNoHash := func(v value.Value) bool { return v.Kind() != value.KindHash }
	if m.mergeHashArrays && !slices.ContainsFunc(source.Items, isNoHash) && !slices.ContainsFunc(into.Items, isNoHash) {
		items = slices.Clone(into.Items)
		for i, item := range source.Items {
			if i < len(into.Items) {
				items[i] = m.merge(item, items[i])
			} else {
				items = append(items, item)
			}
		}
	} else {
		items = union(into.Items, source.Items)
	}
	if m.sortArrays {
		rubyfmt.Sort(items, rubyOrder)
	}
	return value.NewArray(items...)
}

// knockOut takes the steps of Ruby's delete_if, as source and dest may be one array.
func (m *deepMerger) knockOut(source, dest *value.Array) {
	var unwanted []value.Value
	removeUnwanted := func() { dest.Items, unwanted = value.Without(dest.Items, unwanted, m.budget.Tick), nil }
	read, kept := 0, 0
	for ; read < len(source.Items); read++ {
		item := source.Items[read]
		if m.knockedOut(item) {
			unwanted = append(unwanted, m.target(item.(value.String)), item)
			if source == dest {
				removeUnwanted()
			}
			continue
		}
		source.Items[kept] = item
		kept++
	}
	source.Items = source.Items[:min(kept, len(source.Items))]
	removeUnwanted()
}

// rubyOrder is Ruby's <=>, and fails where that has no answer.
func rubyOrder(a, b value.Value) int {
	switch a := a.(type) {
	case value.String:
		if b, ok := b.(value.String); ok {
			return strings.Compare(string(a), string(b))
		}
	case value.Int:
		if b, ok := b.(value.Int); ok {
			return cmp.Compare(a, b)
		}
		if b, ok := b.(value.Float); ok {
			return cmp.Compare(value.Float(a), b)
		}
	case value.Float:
		if b, ok := b.(value.Float); ok {
			return cmp.Compare(a, b)
		}
		if b, ok := b.(value.Int); ok {
			return cmp.Compare(a, value.Float(b))
		}
	case *value.Array:
		if b, ok := b.(*value.Array); ok {
			return slices.CompareFunc(a.Items, b.Items, rubyOrder)
		}
	}
	if !value.RubyEqual(a, b) {
		diag.Failf("sort_merged_arrays cannot compare a value of type %s with one of type %s", value.TypeName(a), value.TypeName(b))
	}
	return 0
}
