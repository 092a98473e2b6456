package eval

import (
	"slices"
	"unicode/utf8"
	"unsafe"

	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/value"
)

// keptResource is a resource as it was declared, without the defaults in force.
//
// A resource that is made from it shares its parameters, with their collections, until it calls
// ownParams. Whatever replaces a parameter, changes a collection or gives one to code must do so
// first. Adding a parameter copies the list, as that has no room to spare. The encoded form
// needs no such care: it is used only while the parameters are seen to be the same.
type keptResource struct {
	kind       *resourceType
	title      string
	titleValue value.Value
	place      *place
	params     []param
	names      []keptName // its title, aliases and identity, and then its tags
	tagsAt     int32

	virtual, exported, doubtful, related bool
	typeTagsFirst                        bool // those are not among names
	collections                          bool // among the parameters

	encodedForm
	fromTitle []param
}

type keptName struct {
	name string
	hash uint32
}

// encodedForm is what follows the tags of a resource in a catalog.
type encodedForm struct {
	origin     string // from "file" to "kind"; "" if the resource has no such form
	parameters string // without the header
	shown      int32  // how many those are
	closed     bool   // a further one would not come last
}

// fits reports whether the resource would get the same names and tags, and none of the names is taken.
func (k *keptResource) fits(s *scope) bool {
	c := s.base.c
	t := c.table(k.kind)
	for _, name := range k.names[:k.tagsAt] {
		if c.names.findHashed(t, name.name, name.hash+t.salt) != nil {
			return false
		}
	}
	return !s.hasTellingDefault(k.kind)
}

// hasTellingDefault reports whether a default in force could give a resource a name or a tag, or fail it.
func (s *scope) hasTellingDefault(kind *resourceType) (has bool) {
	s.eachDefault(kind, func(p param) {
		switch p.name {
		case aliasAttr, nameAttr, stageAttr, tagAttr, kind.namevar:
			has = true
		default:
			has = has || slices.Contains(kind.namevars, p.name)
		}
	})
	return has
}

// declare is compile.declare for a resource that fits.
func (k *keptResource) declare(s *scope) {
	c := s.base.c
	r, t := c.resourceArena.new(), c.table(k.kind)
	r.kind, r.table, r.title, r.titleValue, r.definition = k.kind, t, k.title, k.titleValue, k.kind.defined
	r.scope, r.source, r.place, r.cause = s, s.source, k.place, k.place
	r.virtual, r.exported, r.doubtful, r.related = k.virtual, k.exported, k.doubtful, k.related
	r.kept, r.sharing, r.params = k, true, s.appendDefaults(k.params, k.kind)
	for i := len(k.params); i < len(r.params); i++ {
		r.note(&r.params[i])
	}
	if r.definition != nil && k.collections { // they become variables
		r.ownParams()
	}
	if k.typeTagsFirst {
		r.tags = slices.Clip(t.tags)
	}
	r.tags = c.tags.arena.grow(r.tags, len(k.names)-int(k.tagsAt))
	for _, tag := range k.names[k.tagsAt:] {
		r.tags = append(r.tags, c.tags.internHashed(unsafe.Slice(unsafe.StringData(tag.name), len(tag.name)), tag.hash))
	}
	for _, name := range k.names[:k.tagsAt] {
		c.names.add(r, name.name, name.hash+t.salt)
	}
	if k.fromTitle != nil {
		r.ownParts().fromTitle = k.fromTitle
	}
	c.enlist(r)
	c.contain(r)
}

// ownParams ends the sharing with a keptResource.
func (r *resource) ownParams() {
	if !r.sharing {
		return
	}
	r.sharing, r.params = false, r.table.c.paramArena.clone(r.params)
	for i := 0; r.kept.collections && i < len(r.kept.params); i++ {
		r.params[i].value = value.Clone(r.params[i].value)
	}
}

// noteDeclaration hears of a resource that is about to be declared.
func (r *record) noteDeclaration(s *scope, kind *resourceType, params []param) {
	if kind == classType || s != r.frame.scope || s.hasTellingDefault(kind) {
		s.base.c.spoil()
	}
	r.given = append(r.given, len(params))
}

func (r *record) sealResources() {
	c := r.frame.c
	names := c.names.entries[r.names:]
	for i, made := range c.resources[r.resources:] {
		given := *made
		given.params, given.doubtful, given.related = made.params[:r.given[i]], false, false
		for i := range given.params {
			given.note(&given.params[i])
		}
		k := keptResource{
			kind: made.kind, title: made.title, titleValue: r.keep(made.titleValue), place: made.place,
			params: r.keepParams(given.params), fromTitle: r.keepParams(made.parts().fromTitle),
			virtual: made.virtual, exported: made.exported, doubtful: given.doubtful, related: given.related,
			collections: slices.ContainsFunc(given.params, func(p param) bool { return isCollection(p.value) }),
		}
		if r.copies.Failed() {
			return
		}
		k.encodedForm = c.encodedForm(&given)
		for ; len(names) > 0 && names[0].resource == made; names = names[1:] {
			k.names = append(k.names, keptName{names[0].name, hashName(names[0].name)})
		}
		tags, ofType := made.tags, made.table.tags
		if k.typeTagsFirst = slices.Equal(tags[:min(len(tags), len(ofType))], ofType); k.typeTagsFirst {
			tags = tags[len(ofType):]
		}
		k.tagsAt = int32(len(k.names))
		for _, tag := range c.tags.texts(tags) {
			k.names = append(k.names, keptName{tag, hashName(tag)})
		}
		r.copies.Count(k.textSize() + len(k.names)*int(unsafe.Sizeof(keptName{})))
		r.passage.resources = append(r.passage.resources, k)
	}
}

func (r *record) keepParams(params []param) []param {
	params = slices.Clip(slices.Clone(params))
	for i := range params {
		params[i].value = r.keep(params[i].value)
	}
	r.copies.Count(len(params) * int(unsafe.Sizeof(param{})))
	return params
}

// texts lists the strings that still point into the compile, until the passage is shelved.
func (k *keptResource) texts() []*string {
	texts := []*string{&k.title}
	for i := range k.names {
		texts = append(texts, &k.names[i].name)
	}
	return append(texts, &k.origin, &k.parameters)
}

func (k *keptResource) textSize() (size int) {
	for _, text := range k.texts() {
		size += len(*text)
	}
	return size
}

// encodedForm gives none for a resource whose encoding could warn or fail.
func (c *compile) encodedForm(r *resource) (form encodedForm) {
	e := &encoder{c: c}
	if e.gatherParams(r) != nil || !utf8.ValidString(r.title) || slices.ContainsFunc(r.params, func(p param) bool { return p.name.is(capitalized) }) {
		return form
	}
	for _, p := range e.params {
		e.out.text(p.name.String())
		if !e.data(p.value, 0) || e.sawRawBytes {
			return form
		}
	}
	form = encodedForm{parameters: string(e.out), shown: int32(len(e.params)), closed: r.kind.namevar != nameAttr && r.get(nameAttr) != nil}
	e.out = e.out[:0]
	e.origin(r)
	form.origin = string(e.out)
	return form
}

// gatherAdded is gatherParams for the parameters that follow those of an encoded form. It reports false if that does not serve.
func (e *encoder) gatherAdded(r *resource) bool {
	k := r.kept
	if k == nil || k.origin == "" || e.stored || e.containers || k.closed && len(r.params) > len(k.params) {
		return false
	}
	for i := 0; !r.sharing && i < len(k.params); i++ {
		if k.params[i].name != r.params[i].name || !reuse.Identical(k.params[i].value, r.params[i].value) {
			return false
		}
	}
	e.params = e.params[:0]
	for _, p := range r.params[len(k.params):] {
		switch v := p.value.(type) {
		case *value.Sensitive:
			return false
		case *value.Array:
			p.value = flattenReferences(v, p.name.is(relational))
		}
		if p.name == nameAttr || p.name == r.kind.namevar || p.name.is(capitalized) || findParam(k.fromTitle, p.name) != nil {
			return false
		}
		if !value.IsUndef(p.value) {
			e.params = append(e.params, p)
		}
	}
	return true
}
