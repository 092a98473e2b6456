package eval

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// table holds the catalog's resources of one type.
type table struct {
	c          *compile
	kind       *resourceType
	resources  []*resource
	salt       uint32 // for the hashes of its names
	tags       tagSet // that the type gives each resource
	collectors int
	indexes    []index
}

func (c *compile) table(kind *resourceType) *table {
	recent := &c.recentTables[kind.number%uint32(len(c.recentTables))]
	if *recent == nil || (*recent).kind != kind {
		if *recent = c.tables[kind.name]; *recent == nil {
			*recent = c.newTable(kind)
		}
	}
	return *recent
}

func (c *compile) newTable(kind *resourceType) (t *table) {
	if last := len(c.spareTables) - 1; last >= 0 {
		t, c.spareTables = c.spareTables[last], c.spareTables[:last]
	} else {
		t = &table{}
	}
	t.c, t.kind, t.salt, t.tags = c, kind, hashName(kind.name), c.tags.add(nil, kind.lower)
	c.tables[kind.name] = t
	return t
}

// newResource returns a resource that is in no catalog yet. It takes over params.
func (c *compile) newResource(s *scope, kind *resourceType, title value.Value, params []param) *resource {
	r := c.resourceArena.new()
	r.kind, r.table, r.title, r.titleValue, r.params = kind, c.table(kind), value.Text(title), title, params
	r.definition, r.scope, r.cause = kind.defined, s, c.at
	if p := findParam(params, tagAttr); p != nil {
		r.tags = c.tags.addValue(r.tags, splatted(p.value))
	}
	if r.tags == nil {
		r.tags = slices.Clip(r.table.tags)
	} else {
		r.tags = c.tags.merge(r.tags, r.table.tags)
	}
	if validTag(r.title) && !r.numbered() && !isMain(r) {
		r.tags = c.tags.add(r.tags, r.title)
	}
	if s != nil {
		r.source = s.source
		given := len(r.params)
		r.params = s.appendDefaults(r.params, kind)
		if p := findParam(r.params[given:], tagAttr); p != nil {
			r.tags = c.tags.addValue(r.tags, splatted(p.value))
		}
	}
	for i := range r.params {
		r.note(&r.params[i])
	}
	return r
}

// isMain reports whether r is Class[main] or Stage[main], whose titles are no strings in Puppet.
func isMain(r *resource) bool { return r.scope == nil && r.title == "main" }

// add puts r into the catalog, inside the resource of its scope.
func (c *compile) add(r *resource) {
	if earlier := c.names.claim(r, r.title); earlier != nil {
		panic(r.place.errorf("%s is declared twice", r).WithNote(earlier.cause.pos(), "it is first declared here"))
	}
	if len(c.resources) >= budget.MaxResources {
		panic(diag.Errorf(diag.Limit, "the catalog has more than %d resources", budget.MaxResources))
	}
	c.enlist(r)
	fromTitle := c.parseTitle(r.kind, r.titleValue)
	if fromTitle != nil {
		r.ownParts().fromTitle = fromTitle
	}
	c.names.addAliases(r)
	if native := r.kind.native; native == nil || !native.NotIsomorphic {
		if key, distinct := r.kind.identity(r.title, "", fromTitle, r.params); distinct {
			c.names.alias(r, key)
		}
	}
	if r.kind != classType && value.Truthy(r.get(stageAttr)) {
		diag.Failf("%s cannot have a stage; only classes can", r)
	}
	c.contain(r)
}

func (c *compile) enlist(r *resource) {
	c.budget.Tick()
	r.table.resources, c.resources = append(r.table.resources, r), append(c.resources, r)
	if r.kind.native == nil {
		c.unevaluated = append(c.unevaluated, r)
	}
}

func (c *compile) contain(r *resource) {
	if r.kind != classType && r.kind.name != "Stage" {
		container := r.scope.resource.ownParts()
		container.contents = c.listArena.append(container.contents, r)
	}
}

// addEdge makes container contain a class.
func (c *compile) addEdge(container, class *resource) {
	outer, inner := container.ownParts(), class.ownParts()
	outer.contents, inner.containers = c.listArena.append(outer.contents, class), c.listArena.append(inner.containers, container)
}

func (n *catalogNames) addAliases(r *resource) {
	aliases := r.get(aliasAttr)
	if aliases == nil {
		return
	}
	for _, alias := range value.AppendFlat(nil, aliases) {
		if !value.IsUndef(alias) {
			n.alias(r, identityKey([]value.Value{alias}))
		}
	}
}

// alias gives r a further name. Puppet takes all before a reference's last bracket for its type, so
// with one in the title no reference finds that name, and it clashes only with those of a like title.
func (n *catalogNames) alias(r *resource, key string) {
	firstLine, _, _ := strings.Cut(r.title, "\n")
	if bracket := strings.LastIndexByte(firstLine, '['); bracket >= 0 {
		n.insist(r, "\x00"+firstLine[:bracket]+"\x00"+key, key)
	} else {
		n.insist(r, key, key)
	}
}

func (n *catalogNames) insist(r *resource, filed, key string) {
	if other := n.claim(r, filed); other != nil && other != r {
		panic(r.place.errorf("%s and %s both go by %s", r, other, strings.TrimPrefix(key, "\x00")).
			WithNote(other.cause.pos(), "%s is declared here", other))
	}
}

// identityKey files the values of a resource's namevars. Only a single string can equal a title.
func identityKey(values []value.Value) string {
	values = value.Flatten(values)
	if len(values) == 1 && values[0].Kind() == value.KindString {
		return string(values[0].(value.String))
	}
	key := append(make([]byte, 0, 64), 0)
	for _, v := range values {
		if text, ok := v.(value.String); ok {
			key = append(append(append(key, '\''), text...), "' "...)
		} else if secret, ok := v.(*value.Sensitive); ok {
			key = append(key, secretKey(secret)...)
		} else {
			key = append(append(key, value.Inspect(v)...), ' ')
		}
	}
	return string(key)
}

// identity returns the key that a resource's namevars give it, and whether that is more than its title.
func (t *resourceType) identity(title, namePrefix string, fromTitle, params []param) (key string, distinct bool) {
	get := func(attribute attr) value.Value {
		if p := findParam(params, attribute); p != nil && !value.IsUndef(p.value) {
			return p.value
		}
		if p := findParam(fromTitle, attribute); p != nil {
			return p.value
		}
		return value.Undef
	}
	if t.native == nil || len(t.namevars) == 1 {
		given := get(t.namevar)
		if !value.Truthy(given) && fromTitle != nil {
			given = get(nameAttr)
		}
		if !value.Truthy(given) {
			return "", false
		}
		if text, ok := given.(value.String); ok {
			return string(text), string(text) != title
		}
		key = identityKey([]value.Value{given})
		return key, key != title
	}
	values := make([]value.Value, 0, 4)
	for i, attribute := range t.namevars {
		if values = append(values, get(attribute)); attribute == nameAttr && !value.Truthy(values[i]) {
			values[i] = value.String(title)
			if namePrefix != "" {
				values[i] = value.String(namePrefix + "/" + title)
			}
		}
	}
	return identityKey(values), slices.ContainsFunc(values, value.Truthy)
}

// parseTitle returns the attributes that a title stands for, or nil if it is just the namevar.
func (c *compile) parseTitle(t *resourceType, given value.Value) []param {
	if t.native == nil {
		return nil
	}
	title := value.Text(given)
	if t.native.Unsupported != "" {
		panic(diag.Decline("%s", t.native.Unsupported))
	}
	if t.native.TitlePatterns == nil {
		if len(t.native.Namevars) > 1 {
			diag.Failf("the type %s has several namevars, so it needs title patterns", t.lower)
		}
		return nil
	}
	// Files are the most common resources, and their pattern only drops trailing slashes.
	if t.name == "File" && title != "" && !strings.HasSuffix(title, "/") && !strings.Contains(title, "\n") {
		return nil
	}
	if t.wholeTitle != nil {
		if given.Kind() != value.KindString {
			given = value.String(title)
		}
		return c.paramArena.append(nil, param{name: *t.wholeTitle, value: given})
	}
	for _, pattern := range t.native.TitlePatterns {
		if found := (&match{subject: title, pattern: pattern.Regexp, groups: pattern.Regexp.Find(title, 0)}); found.groups != nil {
			entries := c.paramArena.make(len(pattern.Attributes))
			for i, attribute := range pattern.Attributes {
				entries[i] = param{name: c.attr(attribute), value: found.group(i + 1)}
			}
			return entries
		}
	}
	panic(diag.Errorf(diag.Compile, "%s fits none of the title patterns of the type %s", describe(value.String(title)), t.lower))
}

// find returns the resource that a title names, directly or through its namevars, or nil.
func (c *compile) find(kind *resourceType, title string) *resource {
	return c.findIn(c.table(kind), title)
}

func (c *compile) findIn(t *table, title string) *resource {
	if r := c.names.find(t, title); r != nil || t.kind.native == nil {
		return r
	}
	if key, distinct := t.kind.identity(title, t.kind.name, c.parseTitle(t.kind, value.String(title)), nil); distinct {
		return c.names.find(t, key)
	}
	return nil
}

func (c *compile) resolve(ref *value.Ref) *resource {
	title := ref.Title
	if ref.IsClass() && !ref.Plain {
		title = value.ClassTitle(title)
	}
	return c.findByName(ref.Type, title)
}

func (c *compile) findByName(typeName, title string) *resource {
	if c.record != nil {
		c.record.askCatalog(askResource, subject{class: typeName, name: title})
	}
	return c.findNamed(typeName, title)
}

func (c *compile) findNamed(typeName, title string) *resource {
	if t := c.tables[typeName]; t != nil {
		return c.findIn(t, title)
	}
	return nil
}

// resolveText finds the resource that a string such as "File[/etc/motd]" names.
func (c *compile) resolveText(text string) (r *resource, wellFormed bool) {
	open := strings.IndexAny(text, "[]")
	end := strings.LastIndexByte(text, ']')
	if open < 1 || text[open] != '[' || end < open+2 || end+1 < len(text) && text[end+1] != '\n' {
		return nil, false
	}
	return c.findAsWritten(text[:open], text[open+1:end]), true
}

func (c *compile) findAsWritten(typeName, title string) *resource {
	if typeName = capitalizeUnlessCapital(typeName); typeName == "Class" {
		if title = capitalizeUnlessCapital(title); title == "" {
			title = "main"
		}
	}
	return c.findByName(typeName, title)
}

// capitalizeUnlessCapital is Puppet's rule for names in strings: "Foo::bar" stays, and names nothing.
func capitalizeUnlessCapital(name string) string {
	if name != "" && 'A' <= name[0] && name[0] <= 'Z' {
		return name
	}
	return value.Capitalize(name)
}

// secretKey tells secrets apart without holding them, since keys show in messages.
func secretKey(secret *value.Sensitive) string {
	return "Sensitive#" + strconv.FormatUint(maphash.String(secretSeed, value.Inspect(secret.Value)), 36) + " "
}

var secretSeed = maphash.MakeSeed()
