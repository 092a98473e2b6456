package value

import "troupe/pkg/internal/budget"

// Array is a list of values. Never write to the elements of Items: other arrays
// may share them. Once it is built, it changes only by Replace.
type Array struct {
	Items    []Value
	Frozen   bool // Ruby may not change it, as with facts
	standing standing
	weight   uint32
	from     descent[Array]
}

// Replace gives a other items. This is how a change made in Ruby or by an arrow shows.
func (a *Array) Replace(items []Value) {
	a.from.detach()
	a.Items, a.weight = items, 0
}

func (*Array) Kind() Kind { return KindArray }

// NewArray returns an array that takes over items.
func NewArray(items ...Value) *Array { return &Array{Items: items} }

// Strings returns an array of the given texts.
func Strings(texts []string) *Array {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = String(text)
	}
	return &Array{Items: items}
}

// Flatten returns items with every nested array replaced by its elements. It
// returns items itself when there is none.
func Flatten(items []Value) []Value {
	for _, item := range items {
		if _, nested := item.(*Array); nested {
			return appendFlat(make([]Value, 0, len(items)+4), items, 0)
		}
	}
	return items
}

// AppendFlat appends v to flat, or all the leaves of v if it is an array.
func AppendFlat(flat []Value, v Value) []Value {
	if array, ok := v.(*Array); ok {
		return appendFlat(flat, array.Items, 0)
	}
	return append(flat, v)
}

func appendFlat(flat, items []Value, depth int) []Value {
	budget.CheckNesting(depth)
	budget.CheckCollection(len(flat) + len(items))
	for _, item := range items {
		if array, nested := item.(*Array); nested {
			flat = appendFlat(flat, array.Items, depth+1)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}
