package types

import (
	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/value"
)

// Depth returns how deeply v nests, and unwinds if it is too deep or too large to walk.
//
// Whatever walks arrays and hashes counts its own depth. Walks through types, objects and
// iterators do not, so each of those is measured when code makes one of other values.
func Depth(v value.Value) int {
	var g gauge
	g.value(v, 0)
	return g.deepest
}

// measured returns v, unless Depth refuses it.
func measured[V value.Value](v V) V {
	Depth(v)
	return v
}

type gauge struct{ deepest, parts int }

func (g *gauge) reach(depth int) {
	g.deepest, g.parts = max(g.deepest, depth), g.parts+1
	budget.CheckNesting(depth)
	budget.CheckCollection(g.parts)
}

func (g *gauge) values(list []value.Value, depth int) {
	for _, v := range list {
		g.value(v, depth)
	}
}

func (g *gauge) value(v value.Value, depth int) {
	g.reach(depth)
	switch v := v.(type) {
	case *value.Array:
		g.values(v.Items, depth+1)
	case *value.Hash:
		for _, entry := range v.Entries() {
			g.value(entry.Key, depth+1)
			g.value(entry.Value, depth+1)
		}
	case *value.Sensitive:
		g.value(v.Value, depth+1)
	case *value.Deferred:
		g.values(v.Arguments(), depth+1)
	case *value.Iterator:
		g.reach(depth + v.Depth)
	case *Instance:
		g.values(v.values, depth+1)
	case *dataType:
		g.dataType(v, depth)
	}
}

// dataType stops at what has been declared, which its loader bounds.
func (g *gauge) dataType(t *dataType, depth int) {
	if t == nil || t.kind == kAlias || t.kind == kObject && !t.object.anonymous && t.args == nil {
		return
	}
	g.reach(depth)
	depth++
	g.dataType(t.key, depth)
	g.dataType(t.elem, depth)
	for _, part := range t.parts {
		g.dataType(part, depth)
	}
	for _, f := range t.fields {
		g.dataType(f.value, depth)
	}
	if t.rare == nil {
		return
	}
	g.dataType(t.params, depth)
	g.dataType(t.block, depth)
	g.values(t.args, depth)
	if t.object != nil {
		g.dataType(t.object.parent, depth)
		g.value(t.object.annotations, depth)
		for _, a := range t.object.own {
			g.dataType(a.of, depth)
			g.value(a.fallback, depth)
		}
	}
}
