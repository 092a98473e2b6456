package eval

import (
	"sync"

	"troupe/pkg/internal/puppet/value"
)

// workspace is the memory that dies with a compile, kept for the next one. It
// halves the bytes that a node allocates, and the collector's work with them.
// No Puppet value may live in it, since values can outlive a compile.
type workspace struct {
	resourceArena arena[resource]
	scopeArena    arena[scope]
	paramArena    arena[param]
	slotArena     arena[value.Value]
	listArena     arena[*resource]
	operandArena  arena[operand]
	partsArena    arena[rareParts]
	classArena    arena[*definition]
	positionArena arena[int32]

	stack     []value.Value // arguments, and elements on their way into arrays
	text      []byte        // strings being interpolated, and at the end a catalog that has no buffer
	rendering rendering
	calls     []*activation
	frames    []*localFrame
	positions []int32 // of a collector's candidates
	justTaken []int32 // the positions that the running collector has taken
	edges     []byte  // of the catalog that is being encoded
	shown     []param // of the resource that is being encoded
	ends      []end   // of an arrow

	resources     []*resource
	unevaluated   []*resource
	relationships []relationship
	names         catalogNames
	tables        map[string]*table
	recentTables  [64]*table // by the number of their type
	spareTables   []*table
	classScopes   map[string]*scope
	tags          tagTable
	attrs         map[string]attr // for all compiles
}

var workspaces = sync.Pool{New: func() any {
	return &workspace{tables: map[string]*table{}, classScopes: map[string]*scope{}, attrs: map[string]attr{}}
}}

// release makes w ready for another compile, unless this one has made it too large to keep.
func (w *workspace) release() {
	const manyResources, muchText, manyAttrs = 50_000, 16 << 20, 10_000
	if len(w.resources) > manyResources || cap(w.text)+cap(w.edges)+cap(w.rendering.text)+16*cap(w.stack) > muchText || len(w.attrs) > manyAttrs {
		return
	}
	w.resourceArena.reset()
	w.scopeArena.reset()
	w.paramArena.reset()
	w.slotArena.reset()
	w.listArena.reset()
	w.operandArena.reset()
	w.positionArena.reset()
	w.classArena.reset()
	w.partsArena.reset()
	clear(w.stack[:cap(w.stack)])
	clear(w.relationships)
	w.stack, w.text, w.resources, w.unevaluated, w.relationships = w.stack[:0], w.text[:0], w.resources[:0], w.unevaluated[:0], w.relationships[:0]
	w.rendering = rendering{text: w.rendering.text[:0]}
	for _, a := range w.calls {
		*a = activation{}
	}
	for _, f := range w.frames {
		clear(f.vars[:cap(f.vars)])
		*f = localFrame{frame: frame{vars: f.vars}}
	}
	for _, t := range w.tables {
		*t = table{resources: t.resources[:0], indexes: t.indexes[:0]}
		w.spareTables = append(w.spareTables, t)
	}
	clear(w.tables)
	clear(w.recentTables[:])
	clear(w.classScopes)
	w.names.reset()
	w.tags.reset()
	workspaces.Put(w)
}
