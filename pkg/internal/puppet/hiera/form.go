package hiera

import (
	"encoding/binary"
	"sync/atomic"

	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// form is a large value that interpolates, such as a table of users or hosts. Each of its entries may
// look it up. It has few different expressions, and where those give the same pieces it is filled in once.
type form struct {
	expressions []expression                 // in the order of their first use; nil if the value is no form
	filled      source.Table[string, *datum] // by the pieces
	fillings    atomic.Int32
}

const (
	lightestForm = 256
	// maxFillings keeps out most of what is each node's own.
	maxFillings = 32
)

// datum returns found with its strings filled in.
func (in interpolator) datum(found *datum) *datum {
	f := in.formOf(found)
	if f == nil || f.expressions == nil {
		return private(in.value(found.value, 0))
	}
	var key []byte
	pieces := make(map[expression]string, len(f.expressions))
	for _, e := range f.expressions {
		piece := in.piece(e)
		in.compile.Budget().GrowString(len(key)+len(piece), len(piece))
		pieces[e], key = piece, append(binary.AppendUvarint(key, uint64(len(piece))), piece...)
	}
	if known, isKnown := f.filled.Load(string(key)); isKnown {
		return known
	}
	in.pieces = pieces
	filled := in.value(found.value, 0)
	if f.fillings.Load() >= maxFillings {
		return private(filled)
	}
	f.fillings.Add(1)
	in.files.Grow(len(key) + size(filled))
	eachText(filled, func(text string) { in.files.Grow(len(text)) })
	return f.filled.LoadOrStore(string(key), &datum{value: value.Settle(filled), shared: true})
}

// formOf gives nil for a value that is not worth a look.
func (s *session) formOf(found *datum) *form {
	if !found.shared || s.settings.NoReuse || !value.IsModel(found.value) || value.Weight(found.value) < lightestForm {
		return nil
	}
	if known, isKnown := s.data.forms.Load(found); isKnown {
		return known
	}
	f := &form{expressions: expressionsOf(found.value)}
	s.files.Grow(2 * elementSize * len(f.expressions))
	return s.data.forms.LoadOrStore(found, f)
}

// expressionsOf gives nil if there is an alias, which stands for a value and not for a piece of text.
func expressionsOf(v value.Value) (all []expression) {
	seen, hasAlias := map[expression]bool{}, false
	eachText(v, func(text string) {
		for _, inside, rest, found := cutExpression(text); found; _, inside, rest, found = cutExpression(rest) {
			method, argument := parseMethod(strip(inside))
			if e := (expression{method, argument}); !seen[e] {
				seen[e], all, hasAlias = true, append(all, e), hasAlias || method == "alias"
			}
		}
	})
	if hasAlias {
		return nil
	}
	return all
}

// eachText visits the strings of v in the order in which they are filled in.
func eachText(v value.Value, visit func(string)) {
	switch v := v.(type) {
	case value.String:
		visit(string(v))
	case *value.Array:
		for _, item := range v.Items {
			eachText(item, visit)
		}
	case *value.Hash:
		for _, entry := range v.Content() {
			eachText(entry.Key, visit)
			eachText(entry.Value, visit)
		}
	}
}
