package eval

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// attributes is a translated list of name => value.
type attributes struct {
	items []attribute
	// mayRepeat is set if a name stands twice, or a splat could give it again.
	mayRepeat bool
}

type attribute struct {
	value     term
	name      attr
	place     *place
	splat     bool
	converted bool // the value needs no conversion
}

func (t *translator) attributes(nodes []*syntax.Attribute) attributes {
	list := attributes{items: make([]attribute, 0, len(nodes))}
	for _, node := range nodes {
		item := attribute{name: newAttr(node.Name), splat: node.Name == "*", place: t.place(node), value: t.term(node.Value)}
		if !item.splat {
			item.place.adds = node.Append
			item.value, item.converted = convertedOnce(node.Value, item.value, item.place)
		}
		list.mayRepeat = list.mayRepeat || item.splat ||
			slices.ContainsFunc(list.items, func(earlier attribute) bool { return earlier.name == item.name })
		list.items = append(list.items, item)
	}
	return list
}

// convertedOnce spares a constant its conversion to a parameter in every compile.
func convertedOnce(node syntax.Node, code term, at *place) (result term, converted bool) {
	if code.literal != nil || !isConstant(node) {
		return code, code.literal != nil
	}
	return termOf(shared(func(f *frame) value.Value {
		v := code.evaluate(f)
		f.c.at = at
		return forParameter.convert(v, 0)
	})), true
}

func (list *attributes) evaluate(f *frame) []param {
	params := f.c.paramArena.make(len(list.items))[:0]
	for i := range list.items {
		item := &list.items[i]
		v := item.value.evaluate(f)
		f.c.at = item.place
		if !item.splat {
			if !item.converted {
				v = forParameter.convert(v, 0)
			}
			params = append(params, param{item.name, v, f.scope.source, item.place})
			continue
		}
		hash, ok := v.(*value.Hash)
		if !ok {
			item.place.failf("* => needs a Hash, got %s", value.TypeName(v))
		}
		params = f.c.paramArena.grow(params, hash.Len()+len(list.items)-i-1)
		for _, entry := range hash.Entries() {
			params = append(params, param{f.c.attrNamed(entry.Key), forParameter.convert(entry.Value, 0), f.scope.source, item.place})
		}
	}
	return params
}

// distinct evaluates the list, and fails at the given place if a name stands twice.
func (list *attributes) distinct(f *frame, at *place) []param {
	params := list.evaluate(f)
	for i := 1; list.mayRepeat && len(list.items) > 1 && i < len(params); i++ {
		if findParam(params[:i], params[i].name) != nil {
			at.failf("the attribute '%s' is set twice", params[i].name)
		}
	}
	return params
}

// resourceExpr is type { title: attributes; … }.
type resourceExpr struct {
	place    *place
	form     syntax.Form
	name     string // of the type, if it is a plain word
	kind     cached[*resourceType]
	typeExpr expr // otherwise
	typeSite *place
	bodies   []resourceBody
}

type resourceBody struct {
	place      *place
	title      term
	attributes attributes
}

// evaluatedBody is the titles of one body, with their parameters.
type evaluatedBody struct {
	titles []value.Value
	params []param
}

func (t *translator) resource(node *syntax.Resource) expr {
	e := t.declaration(node)
	if t.unused[node] {
		return func(f *frame) value.Value {
			e.declare(f, false)
			return value.Undef
		}
	}
	return func(f *frame) value.Value {
		declared := e.declare(f, true)
		refs := make([]value.Value, len(declared))
		for i, r := range declared {
			refs[i] = r.ref()
		}
		return &value.Array{Items: refs}
	}
}

func (t *translator) declaration(node *syntax.Resource) *resourceExpr {
	e := &resourceExpr{place: t.place(node), form: node.Form, typeSite: t.place(node.Type)}
	if name, ok := node.Type.(*syntax.Name); ok {
		e.name = name.Value
	} else if isTypeReference(node.Type) {
		e.typeExpr = t.expr(node.Type)
	} else {
		e.typeExpr = failing(e.typeSite, diag.Errorf(diag.Compile, "the type of a resource must be a name or a Resource[…]"))
	}
	for _, body := range node.Bodies {
		e.bodies = append(e.bodies, resourceBody{t.place(body.Title), t.term(body.Title), t.attributes(body.Attributes)})
	}
	return e
}

func isTypeReference(node syntax.Node) bool {
	if access, ok := node.(*syntax.Access); ok {
		node = access.X
	}
	_, ok := node.(*syntax.TypeName)
	return ok
}

// declare returns the resources, if they are wanted.
func (e *resourceExpr) declare(f *frame, wanted bool) (declared []*resource) {
	c, name := f.c, e.name
	if e.typeExpr != nil {
		name = resourceTypeName(e.typeExpr(f), e.typeSite)
	}
	if e.form == syntax.Exported && !c.storesConfigs() {
		c.warnNoPuppetDB(e.place, "exported resources go nowhere")
	}
	var room [1]evaluatedBody
	bodies, shared := e.evaluateBodies(f, room[:0])

	c.at = e.place
	var kind *resourceType
	if e.typeExpr == nil {
		kind = e.kind.Get(c.files, func() *resourceType { return c.declarableType(name) })
	} else {
		kind = c.declarableType(name)
	}
	for _, body := range bodies {
		params := overlay(shared, body.params)
		for i, title := range body.titles {
			own := params
			if i < len(body.titles)-1 {
				own = c.paramArena.clone(params)
			}
			if !value.IsDefault(title) {
				if r := c.declare(f.scope, kind, title, e.form, own, e.place); wanted {
					declared = c.listArena.append(declared, r)
				}
			}
		}
	}
	return declared
}

func resourceTypeName(v value.Value, at *place) string {
	ref, ok := v.(*value.Ref)
	if !ok || ref.HasTitle || ref.Type == "" {
		at.failf("expected a resource type, got %s", describe(v))
	}
	return ref.Type
}

// evaluateBodies also returns the parameters of the body called default.
func (e *resourceExpr) evaluateBodies(f *frame, bodies []evaluatedBody) (all []evaluatedBody, shared []param) {
	var seen *value.Hash
	for i := range e.bodies {
		body := &e.bodies[i]
		titles := value.AppendFlat(f.c.slotArena.make(1)[:0], body.title.evaluate(f))
		if seen == nil && (len(e.bodies) > 1 || len(titles) > 1) {
			seen = value.NewHash(len(titles))
		}
		for _, title := range titles {
			if text, isString := title.(value.String); text == "" && (isString || !value.IsDefault(title)) {
				body.place.failf("a title must be a String that is not empty, got %s", describe(title))
			}
			if seen.Find(title) >= 0 {
				e.place.failf("the title %s stands twice in this expression", describe(title))
			} else if seen != nil {
				seen.Put(title, title)
			}
		}
		params := body.attributes.distinct(f, e.place)
		if slices.ContainsFunc(titles, value.IsDefault) {
			shared = slices.Clone(params)
		}
		bodies = append(bodies, evaluatedBody{titles, params})
	}
	return bodies, shared
}

// overlay returns base with params laid over it. It may return params itself.
func overlay(base, params []param) []param {
	if len(base) == 0 {
		return params
	}
	merged := append(make([]param, 0, len(base)+len(params)), base...)
	for _, p := range params {
		if earlier := findParam(merged[:len(base)], p.name); earlier != nil {
			*earlier = p
		} else {
			merged = append(merged, p)
		}
	}
	return merged
}

func (c *compile) declarableType(name string) *resourceType {
	if strings.EqualFold(name, "class") {
		return classType
	}
	kind := c.resourceType(name)
	if kind == nil {
		panic(c.unknown("resource type", name))
	}
	return kind
}

// declare adds a resource to the catalog, and evaluates it if it is a class. It takes over params.
func (c *compile) declare(s *scope, kind *resourceType, title value.Value, form syntax.Form, params []param, at *place) *resource {
	c.at = at
	if c.record != nil {
		c.record.noteDeclaration(s, kind, params)
	}
	if kind == classType {
		class := c.findClass(value.Text(title))
		if class == nil {
			panic(c.unknown("class", value.Text(title)))
		}
		r := c.addClass(s, class, params, at)
		r.likeResource = true
		c.evaluate(r)
		return r
	}
	r := c.newResource(s, kind, title, params)
	r.place, r.virtual, r.exported = at, form != syntax.Regular, form == syntax.Exported
	c.add(r)
	return r
}

// defaults are a scope's default attributes for one type.
type defaults struct {
	typeName string
	params   []param
}

func (t *translator) resourceDefaults(node *syntax.ResourceDefaults) expr {
	typeSite, typeExpr, list := t.place(node.Type), t.expr(node.Type), t.attributes(node.Attributes)
	return func(f *frame) value.Value {
		kind := typeExpr(f)
		f.scope.addDefaults(typeSite, kind, list.evaluate(f))
		return kind
	}
}

func (s *scope) addDefaults(at *place, kind value.Value, params []param) {
	name := resourceTypeName(kind, at)
	if name == "Class" {
		at.failf("classes cannot have resource defaults")
	}
	index := slices.IndexFunc(s.defaults, func(d defaults) bool { return d.typeName == name })
	if index < 0 {
		index, s.defaults = len(s.defaults), append(s.defaults, defaults{typeName: name})
	}
	table := &s.defaults[index]
	table.params = s.base.c.paramArena.grow(table.params, len(params))
	for _, p := range params {
		if earlier := findParam(table.params, p.name); earlier != nil {
			panic(p.place.errorf("%s has a default for '%s' in this scope already", name, p.name).
				WithNote(earlier.place.pos(), "it is first set here"))
		}
		table.params = append(table.params, p)
	}
}

// eachDefault visits the defaults in force for a type, the nearest scope's first.
func (s *scope) eachDefault(kind *resourceType, visit func(param)) {
	for ; s != nil; s = s.caller {
		for i := range s.defaults {
			if s.defaults[i].typeName == kind.name {
				for _, p := range s.defaults[i].params {
					visit(p)
				}
			}
		}
	}
}

// appendDefaults adds the defaults for the attributes that params lacks.
func (s *scope) appendDefaults(params []param, kind *resourceType) []param {
	s.eachDefault(kind, func(p param) {
		if findParam(params, p.name) == nil {
			params = s.base.c.paramArena.append(params, p)
		}
	})
	return params
}

// isDefault reports whether any default in force gives the attribute this value.
func (s *scope) isDefault(kind *resourceType, name attr, v value.Value) (is bool) {
	s.eachDefault(kind, func(p param) { is = is || p.name == name && value.RubyEqual(p.value, v) })
	return is
}
