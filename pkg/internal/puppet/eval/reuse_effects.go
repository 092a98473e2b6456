package eval

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// passage is what some statements in a row once asked and did. All compiles share it.
// Their parts lie in common lists, since repeating them is bound by misses of the cache.
type passage struct {
	first     *statement
	next      atomic.Pointer[passage] // the one that was last repeated after it, which is only a guess
	rows      []row
	guards    []reuse.Step[question]
	assigned  []assignment
	resources []keptResource
}

// row is one statement.
type row struct {
	extent
	at    *place // where it leaves the compile, or nil
	reads *source.Excerpt
	rare  *rareEffects // or nil
}

// extent is how far a row reaches in each list.
type extent struct{ guards, assigned, resources int32 }

type assignment struct {
	value      value.Value
	slot       int32
	collection bool
	parameter  bool // it is a default, which the resource gets too
	replaces   bool // the slot holds undef, as a guard has shown
}

type rareEffects struct {
	arrows      []keptArrow
	absentFacts []string
	result      value.Value // nil if nothing reads it
}

// keptArrow is a relationship. An operand without a reference has, as its value, the number of a resource of the row.
type keptArrow struct {
	relationship
	declares bool
}

func (p *passage) size() int {
	return int(unsafe.Sizeof(*p)) + len(p.rows)*int(unsafe.Sizeof(row{})) + len(p.guards)*int(unsafe.Sizeof(p.guards[0])) +
		len(p.assigned)*int(unsafe.Sizeof(assignment{})) + len(p.resources)*int(unsafe.Sizeof(keptResource{}))
}

// shelves hold the passages of a program in the order of their making. That is about the order
// in which a later node repeats them, so the processor fetches them ahead.
type shelves struct {
	mu        sync.Mutex
	passages  shelf[passage]
	rows      shelf[row]
	guards    shelf[reuse.Step[question]]
	assigned  shelf[assignment]
	resources shelf[keptResource]
	params    shelf[param]
	names     shelf[keptName]
	texts     shelf[byte]
}

// shelf is the room that is left in a chunk.
type shelf[T any] []T

func (s *shelf[T]) put(list []T) []T {
	const chunkBytes = 32 << 10
	length := chunkBytes / int(unsafe.Sizeof(list[0]))
	if len(list) > length/8 {
		return slices.Clip(slices.Clone(list))
	}
	if len(list) > len(*s) {
		*s = make([]T, length)
	}
	kept := (*s)[:len(list):len(list)]
	*s = (*s)[copy(kept, list):]
	return kept
}

// put returns a passage's sealed rows for keeping.
func (s *shelves) put(first *statement, p *passage) *passage {
	s.mu.Lock()
	defer s.mu.Unlock()
	end := p.rows[len(p.rows)-1].extent
	for i := range p.resources[:end.resources] {
		k := &p.resources[i]
		for _, text := range k.texts() {
			kept := s.texts.put([]byte(*text))
			*text = unsafe.String(unsafe.SliceData(kept), len(kept))
		}
		k.params, k.names = s.params.put(k.params), s.names.put(k.names)
	}
	return &s.passages.put([]passage{{
		first: first, rows: s.rows.put(p.rows), guards: s.guards.put(p.guards[:end.guards]),
		assigned: s.assigned.put(p.assigned[:end.assigned]), resources: s.resources.put(p.resources[:end.resources]),
	}})[0]
}

func (f *frame) agrees(guards []reuse.Step[question]) bool {
	for i := range guards {
		if !reuse.Identical(guards[i].Answer, f.ask(&guards[i].Question)) {
			return false
		}
	}
	return true
}

// holds reports whether the statement would do as it did, and could not fail.
func (p *passage) holds(f *frame, from extent, r *row) bool {
	c := f.c
	if !f.agrees(p.guards[from.guards:r.guards]) {
		return false
	}
	for i := from.assigned; i < r.assigned; i++ {
		if a := &p.assigned[i]; f.vars[a.slot] != nil && !a.replaces {
			return false
		}
	}
	for i := from.resources; i < r.resources; i++ {
		if !p.resources[i].fits(f.scope) {
			return false
		}
	}
	return len(c.resources)+int(r.resources-from.resources) < budget.MaxResources && (r.rare == nil || r.reads.Repeatable(c.files))
}

func (p *passage) apply(f *frame, from extent, r *row) value.Value {
	c := f.c
	for _, a := range p.assigned[from.assigned:r.assigned] {
		f.vars[a.slot] = a.value
		if a.collection {
			f.vars[a.slot] = value.Clone(a.value)
		}
		if a.parameter {
			f.scope.resource.setParameter(f.layout.attrs[a.slot], f.vars[a.slot], a.replaces)
		}
	}
	first := len(c.resources)
	for i := from.resources; i < r.resources; i++ {
		p.resources[i].declare(f.scope)
	}
	c.at = cmp.Or(r.at, c.at)
	if r.rare != nil || !c.files.Heedless() {
		r.reads.Repeat(c.files)
	}
	if r.rare == nil {
		return value.Undef
	}
	for _, a := range r.rare.arrows {
		if a.declares {
			a.sources, a.targets = c.withDeclared(a.sources, first), c.withDeclared(a.targets, first)
		}
		c.relationships = append(c.relationships, a.relationship)
	}
	for _, name := range r.rare.absentFacts {
		c.noteAbsentFact(name)
	}
	return value.Clone(value.OrUndef(r.rare.result))
}

func (c *compile) withDeclared(kept []operand, first int) []operand {
	ends := c.operandArena.clone(kept)
	for i := range ends {
		if ends[i].ref == nil {
			ends[i] = operand{end: end{resource: c.resources[first+int(ends[i].value.(value.Int))]}}
		}
	}
	return ends
}

func (r *record) sealArrows() (arrows []keptArrow) {
	c := r.frame.c
	for _, made := range c.relationships[r.relationships:] {
		k := keptArrow{relationship: made}
		keep := func(ends []operand) []operand {
			kept := make([]operand, len(ends))
			for i, o := range ends {
				if number := slices.Index(c.resources[r.resources:], o.resource); o.ref == nil && number >= 0 {
					kept[i].value, k.declares = value.Int(number), true
				} else if o.ref != nil && o.resource == nil {
					kept[i].ref, _ = r.copies.Value(o.ref).(*value.Ref)
				} else {
					r.copies.Fail()
				}
			}
			r.copies.Count(len(kept) * int(unsafe.Sizeof(operand{})))
			return kept
		}
		k.sources, k.targets = keep(made.sources), keep(made.targets)
		arrows = append(arrows, k)
	}
	return arrows
}
