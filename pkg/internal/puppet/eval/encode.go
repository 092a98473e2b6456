package eval

import (
	"encoding/base64"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// Header is the part of a catalog that does not follow from the code.
type Header struct {
	Version value.Value
	UUID    string
}

// encoder writes the document of Puppet's catalog API straight from the compile's own values.
type encoder struct {
	c      *compile
	out    packer
	params []param
	tags   tagSet
	stored bool // parameters are written as PuppetDB keeps them
	// containers adds to an export that is not collected what holds it, since no edge of the catalog says so.
	containers bool
	tagged     bool // rich values have become hashes, whose reserved keys are meant

	sawRawBytes bool // in the current resource
}

func (c *compile) encode(header Header, buffer []byte) Outcome {
	e := &encoder{c: c, out: buffer[:0], params: c.shown}
	if buffer == nil {
		e.out = c.text[:0]
	}
	var exported []*resource
	shown := c.unevaluated[:0]
	for _, r := range c.resources {
		if !r.virtual {
			shown = append(shown, r)
		}
		if r.exported {
			exported = append(exported, r)
		}
	}
	e.reserve(len(shown))
	e.out.hash(10)
	e.out.text("tags")
	c.tags.pack(&e.out, c.tags.catalog)
	e.field("name", c.node.Name)
	e.out.text("version")
	e.data(header.Version, 0)
	e.out.text("code_id")
	e.out.null()
	e.field("catalog_uuid", header.UUID)
	e.out.text("catalog_format")
	e.out.integer(2)
	e.field("environment", c.settings.Environment)
	e.out.text("resources")
	e.out.array(len(shown))
	edges := edgeList{out: c.edges[:0]}
	for _, r := range shown {
		e.resource(r)
		edges.add(r)
		budget.CheckCatalog(len(e.out) + len(edges.out))
	}
	e.out.text("edges")
	e.out.array(edges.count)
	e.out, c.edges = append(e.out, edges.out...), edges.out
	e.out.text("classes")
	e.out.array(len(c.classes))
	for _, class := range c.classes {
		e.out.text(class)
	}
	outcome := Outcome{Catalog: e.out, Resources: len(shown)}
	c.shown, c.unevaluated = e.params, shown[:0]
	if buffer == nil {
		c.text, outcome.Catalog = e.out[:0], slices.Clone(outcome.Catalog)
	}
	if len(exported) > 0 {
		e.out = nil
		e.resources(exported)
		outcome.Exports = e.out
		for _, r := range exported {
			outcome.ExportedIn = append(outcome.ExportedIn, r.scope.resource.kind.name+"["+r.scope.resource.title+"]")
		}
	}
	return outcome
}

func (e *encoder) field(key, text string) {
	e.out.text(key)
	e.out.text(text)
}

// reserve spares a new buffer the many small steps in which append would grow it.
func (e *encoder) reserve(resources int) {
	const usualSize, most = 768, 8 << 20
	e.out = slices.Grow(e.out, min(resources*usualSize, most))
}

func (e *encoder) resources(resources []*resource) {
	e.reserve(len(resources))
	e.out.array(len(resources))
	for _, r := range resources {
		e.resource(r)
	}
}

func (e *encoder) checkSize() {
	budget.CheckCatalog(len(e.out))
	e.c.budget.Tick()
}

func (e *encoder) resource(r *resource) {
	e.c.at = r.cause
	var form encodedForm
	var sensitive []string
	switch {
	case e.gatherAdded(r):
		form = r.kept.encodedForm
	case !utf8.ValidString(r.title):
		panic(diag.Decline("a title that is not UTF-8"))
	default:
		sensitive = e.gatherParams(r)
	}
	if e.stored {
		e.storeParams(r, sensitive)
		sensitive = nil
	}
	fields := 5
	if r.place != nil {
		fields += 2
	}
	shown := int(form.shown) + len(e.params)
	fields += min(shown, 1) + min(len(sensitive), 1)
	if e.containers && r.virtual {
		e.out.hash(fields + 1)
		e.out.text("uncollected_in")
		e.out.reference(r.scope.resource.kind.name, r.scope.resource.title)
	} else {
		e.out.hash(fields)
	}
	// The keys stand with their headers, so that each is written by a single move.
	e.out = append(e.out, "\xa4type"...)
	e.out.text(r.kind.name)
	e.out = append(e.out, "\xa5title"...)
	e.out.text(r.title)
	e.out = append(e.out, "\xa4tags"...)
	e.tags = e.c.tags.appendNew(append(e.tags[:0], r.tags...), r.containerTags)
	e.c.tags.pack(&e.out, e.tags)
	e.out = append(e.out, form.origin...)
	if form.origin == "" {
		e.origin(r)
	}
	if shown > 0 {
		e.out = append(e.out, "\xaaparameters"...)
		e.out.hash(shown)
		e.out = append(e.out, form.parameters...)
		for i := range e.params {
			e.param(r, &e.params[i])
		}
	}
	if e.sawRawBytes && e.c.settings.Major >= 8 {
		e.c.files.Warn(diag.Warning{Level: diag.Warn, Pos: r.place.pos(), Message: r.String() +
			" holds text that is not UTF-8: 'puppet apply' takes it, but from Puppet 8 on a server cannot send it; binary_file() works in both"})
	}
	e.sawRawBytes = false
	if len(sensitive) > 0 {
		e.out.text("sensitive_parameters")
		e.data(value.Strings(sensitive), 0)
	}
	e.checkSize()
}

func (e *encoder) origin(r *resource) {
	if r.place != nil {
		e.out = append(e.out, "\xa4file"...)
		e.out.text(r.place.file.Path)
		e.out = append(e.out, "\xa4line"...)
		e.out.integer(int64(r.place.line))
	}
	e.out = append(e.out, "\xa8exported"...)
	e.out.boolean(r.exported)
	e.out = append(e.out, "\xa4kind"...)
	e.out.text(r.kindName())
}

func (r *resource) kindName() string {
	switch {
	case r.kind.native != nil:
		return "compilable_type"
	case r.kind.defined != nil:
		return "defined_type"
	case r.likeResource:
		return "class"
	}
	return "unknown"
}

// gatherParams fills e.params with what the catalog shows, and returns the names of the Sensitive ones.
func (e *encoder) gatherParams(r *resource) (sensitive []string) {
	e.params = e.params[:0]
	for _, p := range r.parts().fromTitle {
		e.put(p.name, p.value)
	}
	if r.numbered() && r.parts().fromTitle == nil {
		e.put(r.kind.namevar, value.String(r.title))
	}
	renamed := len(e.params) > 0
	var name value.Value
	for i := range r.params {
		p := &r.params[i]
		v := p.value
		if secret, ok := v.(*value.Sensitive); ok {
			v, sensitive = secret.Value, append(sensitive, p.name.String())
		}
		if array, ok := v.(*value.Array); ok {
			v = flattenReferences(array, p.name.is(relational))
		}
		lower := p.name
		if p.name.is(capitalized) && r.kind.native == nil {
			lower = e.c.attr(strings.ToLower(p.name.String()))
		}
		switch renamed = renamed || lower != p.name; {
		case value.IsUndef(v):
		case lower == nameAttr && r.kind.namevar != nameAttr:
			name = v
		case renamed:
			e.put(lower, v)
		default:
			e.params = append(e.params, param{name: lower, value: v})
		}
	}
	if name != nil {
		e.put(r.kind.namevar, name)
	}
	if isMain(r) {
		e.put(nameAttr, value.String("main"))
		return sensitive
	}
	for i := len(e.params) - 1; i >= 0; i-- {
		if p := &e.params[i]; p.name == r.kind.namevar && value.RubyEqual(p.value, r.titleValue) {
			e.params = slices.Delete(e.params, i, i+1)
		}
	}
	return sensitive
}

func (e *encoder) put(name attr, v value.Value) {
	if earlier := findParam(e.params, name); earlier != nil {
		earlier.value = v
	} else {
		e.params = append(e.params, param{name: name, value: v})
	}
}

// flattenReferences flattens a list of relationships, and any other array that holds a reference.
func flattenReferences(array *value.Array, relationship bool) *value.Array {
	flat := value.Flatten(array.Items)
	if relationship && slices.ContainsFunc(flat, value.IsUndef) {
		return value.NewArray(slices.DeleteFunc(slices.Clone(flat), value.IsUndef)...)
	}
	if nested := slices.ContainsFunc(array.Items, isArray); nested && (relationship || slices.ContainsFunc(flat, isPlainRef)) {
		return value.NewArray(flat...)
	}
	return array
}

func isArray(v value.Value) bool {
	_, is := v.(*value.Array)
	return is
}

func (e *encoder) param(r *resource, p *param) {
	e.out.text(p.name.String())
	start := len(e.out)
	if e.data(p.value, 0) {
		return
	}
	e.out = e.out[:start]
	rich := referencesAsText(p.value, 0)
	if e.c.settings.RichData {
		rich = value.BytesAsBinary(rich)
	}
	data := types.ToData(rich, e.c.settings.RichData, func(message string) {
		if r.virtual { // an export, which no agent gets
			return
		}
		if e.c.settings.Strict == settings.StrictError {
			r.place.failf("%s: parameter '%s': %s", r, p.name, message)
		}
		e.c.files.Warn(diag.Warning{Level: diag.Warn, Pos: r.place.pos(), Message: r.String() + ": parameter '" + p.name.String() + "': " + message})
	})
	e.tagged = true
	defer func() { e.tagged = false }()
	if !e.data(data, 0) {
		panic(diag.Decline("a parameter that JSON cannot hold"))
	}
}

// data writes plain data. It reports false, part of the way, for any other value.
func (e *encoder) data(v value.Value, depth int) bool {
	switch v := v.(type) {
	case value.String:
		budget.CheckCatalog(len(e.out) + len(v)) // one long text may stand many times in a value
		switch {
		case v.IsBytes() && e.c.settings.RichData:
			return false
		case !utf8.ValidString(string(v)):
			e.rawBytes(string(v))
		default:
			e.out.text(string(v))
		}
	case value.Bool:
		e.out.boolean(bool(v))
	case value.Int:
		e.out.integer(int64(v))
	case value.Float:
		e.out.float(float64(v))
		return !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0)
	case value.UndefValue:
		v.WantNil()
		e.out.null()
	case *value.Ref:
		budget.CheckCatalog(len(e.out) + len(v.Title))
		e.out.reference(v.Type, v.Title)
		return v.Plain
	case *value.Array:
		budget.CheckNesting(depth)
		e.checkSize()
		e.out.array(len(v.Items))
		return !slices.ContainsFunc(v.Items, func(item value.Value) bool { return !e.data(item, depth+1) })
	case *value.Hash:
		budget.CheckNesting(depth)
		e.checkSize()
		e.out.hash(v.Len())
		for _, entry := range v.Content() {
			if key, ok := entry.Key.(value.String); !ok || !e.tagged && (key == "__ptype" || key == "__pvalue") || !e.key(string(key)) || !e.data(entry.Value, depth+1) {
				return false
			}
		}
	case *value.Opaque:
		e.out.bigInteger(v.Text)
		return v.Class == "Integer"
	default:
		return false
	}
	return true
}

// rawBytes writes a string that is not UTF-8, such as file() gives for a binary file. Puppet applies
// its bytes as they are, and a Binary is the one way in which JSON can hold them.
func (e *encoder) rawBytes(text string) {
	if e.stored { // PuppetDB takes only text
		e.out.text(strings.ToValidUTF8(text, string(utf8.RuneError)))
		return
	}
	e.out.hash(2)
	e.field("__ptype", "Binary")
	e.field("__pvalue", base64.StdEncoding.EncodeToString([]byte(text)))
	e.sawRawBytes = true
}

// key writes the key of a hash, which stays text even if it is a string of bytes.
func (e *encoder) key(key string) bool {
	e.out.text(key)
	return utf8.ValidString(key)
}

func referencesAsText(v value.Value, depth int) value.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case *value.Ref:
		if v.Plain {
			return value.String(v.String())
		}
	case *value.Array:
		items := make([]value.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = referencesAsText(item, depth+1)
		}
		return &value.Array{Items: items}
	case *value.Hash:
		hash := value.NewHash(v.Len())
		for _, entry := range v.Entries() {
			hash.Put(referencesAsText(entry.Key, depth+1), referencesAsText(entry.Value, depth+1))
		}
		return hash
	}
	return v
}

// edgeList says who contains whom, grouped by the contained as in Puppet.
type edgeList struct {
	out   packer
	count int
}

func (l *edgeList) add(r *resource) {
	if r.kind != classType && r.kind.name != "Stage" {
		l.addEdge(r.scope.resource, r)
	}
	for _, container := range r.parts().containers {
		if !container.virtual {
			l.addEdge(container, r)
		}
	}
}

func (l *edgeList) addEdge(container, r *resource) {
	l.count++
	l.out = append(l.out, "\x82\xa6source"...)
	l.out.reference(container.kind.name, container.title)
	l.out = append(l.out, "\xa6target"...)
	l.out.reference(r.kind.name, r.title)
}
