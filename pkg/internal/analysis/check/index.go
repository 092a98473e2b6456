package check

import (
	"path"
	"strings"
	"sync"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
)

// resource is a catalog's resource with its parameters split.
type resource struct {
	*packed.Resource
	id         int32
	container  bool
	table      *table // of its type
	parameters []parameter
	name       string           // the namevar of a core type, as the agent tidies it; "" if only the agent knows
	verdict    *restype.Verdict // nil unless a module has its type
}

type parameter struct {
	name  string
	value packed.Value
}

func (r *resource) get(name string) packed.Value {
	if !r.MayHave(name) {
		return ""
	}
	for i := range r.parameters {
		if r.parameters[i].name == name {
			return r.parameters[i].value
		}
	}
	return ""
}

func (r *resource) has(name string) bool { return r.get(name) != "" }

// first returns a parameter's string, or the first of its array.
func (r *resource) first(name string) string { return firstItem(r.get(name)).Text() }

func firstItem(v packed.Value) packed.Value {
	for item := range v.Items() {
		return item
	}
	return v
}

// table holds the resources of one type.
type table struct {
	resources []*resource
	aliases   map[string]*resource // by alias and namevar; the catalog finds titles
	guessed   map[string]*resource // by the value of any parameter; nil where several have it
	judge     restype.Judge        // nil unless a module has the type
	offers    []restype.Resource   // its resources, once a search has asked
}

// index finds resources as the agent does. Indexes are reused, to spare the collector.
type index struct {
	catalog    *packed.Catalog
	resources  []resource
	parameters []parameter
	tables     map[string]*table
	spare      []*table
	inOrder    []*table       // of first use
	typeNames  []string       // as a search sees them, once one has asked
	clashes    [][2]*resource // resources whose names are one once tidied
	gaps       []Gap
	graph      graph

	filesByPath []*resource          // once a mount has asked
	groupsByID  map[string]*resource // once a user has asked
}

var indexes = sync.Pool{New: func() any { return &index{tables: map[string]*table{}} }}

// newIndex takes nil for an agent that knows only Puppet's own types.
func newIndex(catalog *packed.Catalog, agent restype.Agent) *index {
	x := indexes.Get().(*index)
	x.catalog = catalog
	x.resources = append(x.resources, make([]resource, len(catalog.Resources))...)
	for i := range x.resources {
		r, start := &x.resources[i], len(x.parameters)
		r.Resource, r.id, r.container = &catalog.Resources[i], int32(i), catalog.Resources[i].IsContainer()
		for name, value := range r.Parameters.Pairs() {
			x.parameters = append(x.parameters, parameter{name, value})
		}
		r.parameters = x.parameters[start:]
		if i > 0 && x.resources[i-1].Type == r.Type {
			r.table = x.resources[i-1].table
		} else {
			r.table = x.table(r.Type)
		}
		r.table.resources = append(r.table.resources, r)
	}
	if agent != nil {
		x.examine(agent)
	}
	for i := range x.resources {
		x.addAliases(&x.resources[i])
	}
	return x
}

func (x *index) table(typeName string) *table {
	t := x.tables[typeName]
	if t == nil {
		if last := len(x.spare) - 1; last >= 0 {
			t, x.spare = x.spare[last], x.spare[:last]
		} else {
			t = &table{aliases: map[string]*resource{}}
		}
		x.tables[typeName], x.inOrder = t, append(x.inOrder, t)
	}
	return t
}

func (x *index) release() {
	for _, t := range x.tables {
		clear(t.aliases)
		clear(t.resources)
		clear(t.offers)
		*t = table{resources: t.resources[:0], aliases: t.aliases, offers: t.offers[:0]}
		x.spare = append(x.spare, t)
	}
	clear(x.tables)
	clear(x.resources)
	clear(x.parameters)
	*x = index{resources: x.resources[:0], parameters: x.parameters[:0], tables: x.tables, spare: x.spare, inOrder: x.inOrder[:0], graph: x.graph}
	indexes.Put(x)
}

func (x *index) addAliases(r *resource) {
	for alias := range r.get("alias").Texts() {
		x.alias(r, alias)
	}
	if r.verdict != nil && r.verdict.Key != "" && r.verdict.Key != r.Title {
		if other := x.alias(r, r.verdict.Key); other != r && other.goesBy(r.verdict.Key) {
			x.clashes = append(x.clashes, [2]*resource{r, other})
		}
	}
	namevar := "name"
	switch r.Type {
	case "File", "Tidy":
		namevar = "path"
	case "Exec":
		namevar = "command"
	case "Zpool":
		namevar = "pool"
	}
	given := r.get(namevar)
	if given == "" {
		given = r.get("name")
	}
	r.name = r.Title
	if given != "" {
		r.name = given.Text()
	}
	if r.Type == "File" {
		r.name = tidyPath(r.name)
	} else if r.Type == "Mount" && len(r.name) > 1 {
		r.name = r.name[:max(1, len(strings.TrimRight(r.name, "/")))]
	}
	// Execs may share a command, and a package's name is only a part of its identity.
	if r.name == r.Title || r.name == "" || r.Type == "Exec" || r.Type == "Package" || r.container {
		return
	}
	if other := x.alias(r, r.name); other != r && (r.Type == "File" || r.Type == "Mount" && r.verdict == nil) {
		x.clashes = append(x.clashes, [2]*resource{r, other})
	}
}

// alias gives r a name, unless another has it, and returns the one that has.
func (x *index) alias(r *resource, name string) *resource {
	if firstLine, _, _ := strings.Cut(r.Title, "\n"); strings.Contains(firstLine, "[") { // Puppet files its names under another type
		return r
	}
	if other := x.named(r.Type, name); other != nil {
		return other
	}
	r.table.aliases[name] = r
	return r
}

// all returns the resources of a type.
func (x *index) all(typeName string) []*resource {
	if t := x.tables[typeName]; t != nil {
		return t.resources
	}
	return nil
}

func (x *index) named(typeName, name string) *resource {
	if at := x.catalog.Find(packed.Key{Type: typeName, Title: name}); at >= 0 {
		return &x.resources[at]
	} else if t := x.tables[typeName]; t != nil {
		return t.aliases[name]
	}
	return nil
}

// find returns the resource that goes by a name, or nil.
func (x *index) find(typeName, name string) *resource {
	r := x.named(typeName, name)
	if r == nil && typeName == "File" && len(name) > 1 && name[len(name)-1] == '/' {
		return x.named(typeName, name[:max(1, len(strings.TrimRight(name, "/")))])
	}
	return r
}

// resolve returns the resource that a relationship names, or nil.
func (x *index) resolve(ref string) *resource {
	key := packed.KeyOf(ref)
	if r := x.find(key.Type, key.Title); r != nil {
		return r
	}
	if key.Type = value.Capitalize(key.Type); key.Type == "Class" && !strings.EqualFold(key.Title, "main") {
		key.Title = value.Capitalize(strings.TrimPrefix(key.Title, "::"))
	} else if key.Type == "Class" {
		key.Title = "main"
	}
	if r := x.find(key.Type, key.Title); r != nil || x.tables[key.Type] == nil {
		return r
	}
	return x.tables[key.Type].guess(key.Title)
}

// guess stands in for the namevar of a module's type, which a catalog does not name.
// The compiler has found the resource, so if only one has the value, that is it.
func (t *table) guess(name string) *resource {
	if t.guessed == nil {
		t.guessed = map[string]*resource{}
		for _, r := range t.resources {
			for _, p := range r.parameters {
				if other, taken := t.guessed[p.value.Text()]; taken && other != r {
					t.guessed[p.value.Text()] = nil
				} else if p.value.IsText() {
					t.guessed[p.value.Text()] = r
				}
			}
		}
	}
	return t.guessed[name]
}

// isAbsolute takes the paths of Unix and of Windows alike.
func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, `\\`) || hasDrive(name)
}

func hasDrive(name string) bool {
	return len(name) > 2 && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z' && name[1] == ':' && (name[2] == '/' || name[2] == '\\')
}

func tidyPath(name string) string {
	switch {
	case hasDrive(name):
		return name[:2] + path.Clean(strings.ReplaceAll(name[2:], `\`, "/"))
	case strings.HasPrefix(name, "/"):
		return path.Clean(name)
	}
	return name
}

// parent returns the folder of a tidy path, and "" for the root.
func parent(name string) string {
	switch slash := strings.LastIndexByte(name, '/'); {
	case slash < 0 || slash == len(name)-1:
		return ""
	case slash == 0 || slash == 2 && hasDrive(name):
		return name[:slash+1]
	default:
		return name[:slash]
	}
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
