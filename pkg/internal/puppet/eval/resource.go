package eval

import (
	"cmp"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// resource is an entry of the catalog being built. The passes over all of them are bound by
// memory, so it is small, and what they all read comes first.
type resource struct {
	kind       *resourceType
	scope      *scope      // in which it was declared
	definition *definition // of a class, a node or a defined resource

	virtual, exported bool
	evaluated         bool
	revised           bool // a parameter changed after it was evaluated
	likeResource      bool // a class that was declared as a resource is
	doubtful          bool // it may have an attribute that its type lacks
	related           bool // it may have references that nothing has resolved
	sharing           bool // see keptResource

	tags tagSet
	// containerTags are further tags of a resource that contains nothing. They
	// are its container's own slice, which spares most resources a merge.
	containerTags tagSet

	table      *table
	title      string
	titleValue value.Value // a String, or else an Integer
	params     []param
	source     *definition   // whose code declared it
	place      *place        // its file and line in the catalog, or nil
	cause      *place        // what brought it in, for messages
	rare       *rareParts    // or nil
	kept       *keptResource // that it was made from, or nil
}

// rareParts are those that most resources lack.
type rareParts struct {
	fromTitle  []param // what the title patterns give; nil if that is just the namevar
	contents   []*resource
	containers []*resource // of a class, which may have several
}

var noRareParts rareParts

// parts is for reading, and ownParts for changing.
func (r *resource) parts() *rareParts { return cmp.Or(r.rare, &noRareParts) }

func (r *resource) ownParts() *rareParts {
	if r.rare == nil {
		r.rare = r.table.c.partsArena.new()
	}
	return r.rare
}

// contains searches the shorter of the two lists that hold the edge.
func (r *resource) contains(class *resource) bool {
	if contents := r.parts().contents; len(contents) < len(class.parts().containers) {
		return slices.Contains(contents, class)
	}
	return slices.Contains(class.parts().containers, r)
}

// note keeps track of the checks that a parameter calls for.
func (r *resource) note(p *param) {
	r.related = r.related || p.name.is(relational)
	r.doubtful = r.doubtful || r.kind.native == nil || !r.kind.accepts(p.name)
}

// param is an attribute with its value.
type param struct {
	name   attr
	value  value.Value
	source *definition // whose code set it
	place  *place
}

func findParam(params []param, name attr) *param {
	for i := range params {
		if params[i].name == name {
			return &params[i]
		}
	}
	return nil
}

func (r *resource) String() string { return r.kind.name + "[" + r.title + "]" }

// ref returns the reference that a declaration evaluates to.
func (r *resource) ref() *value.Ref {
	return &value.Ref{Type: r.kind.name, Title: r.title, HasTitle: true, Declared: r.kind == classType}
}

func (r *resource) accepts(attribute attr) bool {
	if r.definition != nil {
		return r.definition.accepts(attribute)
	}
	return r.kind.accepts(attribute)
}

func (r *resource) set(p param) {
	r.note(&p)
	if p.name == tagAttr {
		r.addTags(splatted(p.value))
	}
	if findParam(r.params, p.name) != nil {
		r.ownParams()
		*findParam(r.params, p.name) = p
	} else {
		r.params = r.table.c.paramArena.append(r.params, p)
	}
}

func (r *resource) addTags(tags value.Value) {
	c, before := r.table.c, len(r.tags)
	r.tags = c.tags.addValue(r.tags, tags)
	for _, id := range r.tags[before:] {
		tag := &c.tags.known[id]
		tag.late = tag.late || r.evaluated
		if tag.queried {
			c.retagged++
		}
	}
}

// hasTag also counts the tags that r will get from what declared it.
func (r *resource) hasTag(id tagID) bool {
	late := r.table.c.tags.known[id].late
	for ; r != nil; r = r.declarer() {
		if slices.Contains(r.tags, id) {
			return true
		}
		if r.evaluated && !late { // it has taken over those of its declarer
			break
		}
	}
	return false
}

// declarer returns the resource whose code declared r, or nil.
func (r *resource) declarer() *resource {
	if r.scope == nil || r.scope.resource == r {
		return nil
	}
	return r.scope.resource
}

// get returns the value of an attribute, or nil.
func (r *resource) get(name attr) value.Value {
	if name == titleAttr {
		if r.numbered() {
			return value.String(r.title)
		}
		return r.titleValue
	}
	if p := findParam(r.params, name); p != nil {
		return p.value
	}
	return nil
}

// numbered reports whether the title is an Integer, which only create_resources allows.
// Such a title is no tag, and differs from its own text.
func (r *resource) numbered() bool {
	_, is := r.titleValue.(value.Int)
	return is
}

// inheritTags gives r the tags that from has now.
func (r *resource) inheritTags(from *resource) {
	if r.evaluated {
		r.tags = r.table.c.tags.merge(r.tags, from.tags)
	} else {
		r.containerTags = from.tags
	}
}

// The methods of function.Resource.

func (r *resource) TypeName() string  { return r.kind.name }
func (r *resource) Title() string     { return r.title }
func (r *resource) Pos() diag.Pos     { return r.unheard().place.pos() }
func (r *resource) Virtual() bool     { return r.unheard().virtual }
func (r *resource) Exported() bool    { return r.unheard().exported }
func (r *resource) Tags() []string    { return r.table.c.tags.texts(r.unheard().tags) }
func (r *resource) AddTag(tag string) { r.unheard().addTags(value.String(tag)) }

func (r *resource) Param(name string) value.Value {
	c := r.table.c
	r.ownParams()
	if c.record != nil {
		c.record.askCatalog(askAttribute, subject{class: r.kind.name, name: r.title, attribute: name})
	}
	return r.get(c.attr(name))
}

// unheard is as that of the compile.
func (r *resource) unheard() *resource {
	r.table.c.spoil()
	return r
}

func (r *resource) SetParam(name string, v value.Value) {
	r.unheard().set(param{name: r.table.c.attr(name), value: forParameter.convert(v, 0), source: r.source})
	r.revised = true
}

func (r *resource) Params() *value.Hash {
	r.ownParams()
	params := value.NewHash(len(r.unheard().params))
	for _, p := range r.params {
		if !value.IsUndef(p.value) {
			params.PutField(p.name.String(), p.value)
		}
	}
	return params
}
