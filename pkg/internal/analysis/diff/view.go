package diff

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/packed"
)

// view is a catalog with the links between its resources, each worked out when it is first needed.
type view struct {
	*packed.Catalog
	aliases           map[packed.Key]int
	parents, children links
	notified          map[int][]int
}

func (v *view) find(key packed.Key) *packed.Resource {
	if index := v.Find(key); index >= 0 {
		return &v.Resources[index]
	}
	return nil
}

func aliasOf(key packed.Key) packed.Key {
	switch key.Type = strings.ToLower(key.Type); key.Type {
	case "class":
		key.Title = strings.ToLower(strings.TrimPrefix(key.Title, "::"))
	case "file":
		key.Title = strings.TrimRight(key.Title, "/")
	}
	return key
}

// resolve finds a resource by any name that a relationship may use, or gives -1.
func (v *view) resolve(key packed.Key) int {
	if index := v.Find(key); index >= 0 {
		return index
	}
	wanted := aliasOf(key)
	index, known := v.aliases[wanted]
	if known {
		return index
	}
	for index = 0; index < len(v.Resources) && !answersTo(&v.Resources[index], wanted); {
		index++
	}
	if index == len(v.Resources) {
		index = -1
	}
	if v.aliases == nil {
		v.aliases = map[packed.Key]int{}
	}
	v.aliases[wanted] = index
	return index
}

func answersTo(r *packed.Resource, wanted packed.Key) bool {
	if len(r.Type) != len(wanted.Type) || !strings.EqualFold(r.Type, wanted.Type) {
		return false
	}
	for name, item := range r.Parameters.Pairs() {
		if name == "alias" || name == "name" || name == "path" && r.Type != "Exec" || name == "command" && r.Type == "Exec" {
			for title := range item.Texts() {
				if aliasOf(packed.Key{Type: r.Type, Title: title}) == wanted {
					return true
				}
			}
		}
	}
	return aliasOf(r.Key) == wanted
}

// fileBuiltBy returns the concat_file of a fragment, or nil.
func (v *view) fileBuiltBy(r *packed.Resource) *packed.Resource {
	if r.Type != "Concat_fragment" {
		return nil
	}
	if index := v.resolve(packed.Key{Type: "Concat_file", Title: r.Parameters.Get("target").Text()}); index >= 0 {
		return &v.Resources[index]
	}
	names := slices.AppendSeq(slices.Collect(r.Parameters.Get("tag").Texts()), r.Parameters.Get("target").Texts())
	for i := range v.Resources {
		if file := &v.Resources[i]; file.Type == "Concat_file" && slices.Contains(names, file.Parameters.Get("tag").Text()) {
			return file
		}
	}
	return nil
}

func pathOf(r *packed.Resource) string { return cmp.Or(r.Parameters.Get("path").Text(), r.Title) }

func (v *view) linkContainers() {
	if v.parents.ends == nil {
		v.parents = newLinks(v.Catalog, func(e packed.Edge) (int, int) { return e.Content, e.Container })
		v.children = newLinks(v.Catalog, func(e packed.Edge) (int, int) { return e.Container, e.Content })
	}
}

// links lists some resources for each resource, all in one array.
type links struct{ ends, linked []int }

func newLinks(catalog *packed.Catalog, direction func(packed.Edge) (from, to int)) links {
	edges := catalog.Edges()
	l := links{make([]int, len(catalog.Resources)+2), make([]int, len(edges))}
	for _, edge := range edges {
		from, _ := direction(edge)
		l.ends[from+2]++
	}
	for i := 1; i < len(l.ends); i++ {
		l.ends[i] += l.ends[i-1]
	}
	for _, edge := range edges {
		from, to := direction(edge)
		l.linked[l.ends[from+1]] = to
		l.ends[from+1]++
	}
	return l
}

func (l links) of(index int) []int { return l.linked[l.ends[index]:l.ends[index+1]] }

// definedBy returns the outermost instance of a defined type that holds a resource, or "".
func (v *view) definedBy(r *packed.Resource) (ref string) {
	v.linkContainers()
	index := v.Find(r.Key)
	for steps := 0; len(v.parents.of(index)) > 0 && steps < len(v.Resources); steps++ {
		if index = v.parents.of(index)[0]; !isDefined(&v.Resources[index]) {
			break
		}
		ref = v.Resources[index].Ref()
	}
	return ref
}

func isDefined(r *packed.Resource) bool {
	return r.IsContainer() && r.Type != "Class" && r.Type != "Stage" && r.Type != "Node"
}

func (v *view) linkRefreshes() {
	if v.notified != nil {
		return
	}
	v.linkContainers()
	v.notified = map[int][]int{}
	for i := range v.Resources {
		if r := &v.Resources[i]; !r.MayHave("notify") && !r.MayHave("subscribe") {
			continue
		}
		for name, item := range v.Resources[i].Parameters.Pairs() {
			if name != "notify" && name != "subscribe" {
				continue
			}
			for ref := range item.Texts() {
				if other := v.resolve(packed.KeyOf(ref)); other >= 0 && name == "notify" {
					v.notified[i] = append(v.notified[i], other)
				} else if other >= 0 {
					v.notified[other] = append(v.notified[other], i)
				}
			}
		}
	}
}

// restarts lists the services and execs that the agent would refresh after it changed a resource.
// An event rises through the containers of its source, and a refresh sinks through those of its
// target. A resource that acts on a refresh sends an event of its own.
func (v *view) restarts(changed *packed.Resource) (refs []string) {
	v.linkRefreshes()
	const sent, received = 1, 2
	state := make([]uint8, len(v.Resources))
	var send, receive func(index int)
	send = func(index int) {
		if state[index]&sent != 0 {
			return
		}
		state[index] |= sent
		for _, target := range v.notified[index] {
			receive(target)
		}
		for _, container := range v.parents.of(index) {
			send(container)
		}
	}
	receive = func(index int) {
		if state[index]&received != 0 {
			return
		}
		state[index] |= received
		for _, content := range v.children.of(index) {
			receive(content)
		}
		switch r := &v.Resources[index]; r.Type {
		case "Service", "Exec":
			ensure := r.Parameters.Get("ensure")
			if running, known := ensure.Bool(); ensure.Text() != "stopped" && (running || !known) {
				refs = append(refs, r.Ref())
			}
			send(index)
		case "Anchor", "Mount":
			send(index)
		}
	}
	send(v.Find(changed.Key))
	return sortedSet(refs)
}
