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

	stack     []value.Value // arguments, and elements on their way into arrays
	text      []byte        // strings being interpolated, and at the end the catalog
	rendering rendering
	calls     []*activation
	frames    []*localFrame

	resources   []*resource
	tables      map[string]*table
	spareTables []*table
	classScopes map[string]*scope
	tags        tagTable
}

var workspaces = sync.Pool{New: func() any {
	return &workspace{tables: map[string]*table{}, classScopes: map[string]*scope{}, tags: tagTable{ids: map[string]tagID{}}}
}}

// release makes w ready for another compile, unless this one has made it too large to keep.
func (w *workspace) release() {
	const manyResources, muchText = 50_000, 16 << 20
	if len(w.resources) > manyResources || cap(w.text)+cap(w.rendering.text)+16*cap(w.stack) > muchText {
		return
	}
	w.resourceArena.reset()
	w.scopeArena.reset()
	w.paramArena.reset()
	w.slotArena.reset()
	w.listArena.reset()
	w.operandArena.reset()
	clear(w.stack[:cap(w.stack)])
	w.stack, w.text, w.resources = w.stack[:0], w.text[:0], w.resources[:0]
	w.rendering = rendering{text: w.rendering.text[:0]}
	for _, a := range w.calls {
		*a = activation{}
	}
	for _, f := range w.frames {
		clear(f.vars[:cap(f.vars)])
		*f = localFrame{frame: frame{vars: f.vars}}
	}
	for _, t := range w.tables {
		clear(t.byName)
		*t = table{byName: t.byName, resources: t.resources[:0]}
		w.spareTables = append(w.spareTables, t)
	}
	clear(w.tables)
	clear(w.classScopes)
	w.tags.reset()
	workspaces.Put(w)
}

// arena hands out zeroed slices from chunks that it reuses.
type arena[T any] struct {
	chunks [][]T
	used   int // of the chunks
	free   []T // the rest of the last used chunk
}

const chunkLength = 512

func (a *arena[T]) make(length int) []T {
	if length > chunkLength/2 {
		return make([]T, length)
	}
	if length > len(a.free) {
		if a.used == len(a.chunks) {
			a.chunks = append(a.chunks, make([]T, chunkLength))
		}
		a.free = a.chunks[a.used]
		a.used++
	}
	made := a.free[:length:length]
	a.free = a.free[length:]
	return made
}

func (a *arena[T]) new() *T { return &a.make(1)[0] }

// grow returns list with room for extra more elements.
func (a *arena[T]) grow(list []T, extra int) []T {
	if len(list)+extra <= cap(list) {
		return list
	}
	return append(a.make(len(list) + max(extra, len(list), 4))[:0], list...)
}

func (a *arena[T]) append(list []T, element T) []T { return append(a.grow(list, 1), element) }

func (a *arena[T]) clone(list []T) []T { return append(a.make(len(list))[:0], list...) }

func (a *arena[T]) reset() {
	for _, chunk := range a.chunks[:a.used] {
		clear(chunk)
	}
	a.used, a.free = 0, nil
}
