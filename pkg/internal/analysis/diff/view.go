package diff

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/packed"
)

// view is one side's catalog with the links between its resources, each worked out when it is first needed.
type view struct {
	*packed.Catalog
	home  *packed.Catalog   // the one that has the containers: itself, unless it is of exports
	again []*packed.Catalog // other compiles of the side, with other random numbers

	aliases           map[string]map[string]int // by type in lower case, then by name
	concatFiles       map[string]int            // by tag
	parents, children links
	refreshes         *refreshes
}

func (v *view) find(key packed.Key) *packed.Resource {
	if index := v.Find(key); index >= 0 {
		return &v.Resources[index]
	}
	return nil
}

func aliasOf(typeName, title string) string {
	switch typeName {
	case "class":
		return strings.ToLower(strings.TrimPrefix(title, "::"))
	case "file":
		return strings.TrimRight(title, "/")
	}
	return title
}

// resolve finds a resource by any name that a relationship may use, or gives -1.
func (v *view) resolve(key packed.Key) int {
	if index := v.Find(key); index >= 0 {
		return index
	}
	typeName := strings.ToLower(key.Type)
	if v.aliases == nil {
		v.aliases = map[string]map[string]int{}
	}
	if v.aliases[typeName] == nil {
		v.aliases[typeName] = v.aliasesOf(typeName)
	}
	if index, known := v.aliases[typeName][aliasOf(typeName, key.Title)]; known {
		return index
	}
	return -1
}

// aliasesOf gives a name to the first resource of a type that answers to it.
func (v *view) aliasesOf(typeName string) map[string]int {
	names := map[string]int{}
	for i := len(v.Resources) - 1; i >= 0; i-- {
		r := &v.Resources[i]
		if len(r.Type) != len(typeName) || !strings.EqualFold(r.Type, typeName) {
			continue
		}
		names[aliasOf(typeName, r.Title)] = i
		for name, item := range r.Parameters.Pairs() {
			if name == "alias" || name == "name" || name == "path" && r.Type != "Exec" || name == "command" && r.Type == "Exec" {
				for title := range item.Texts() {
					names[aliasOf(typeName, title)] = i
				}
			}
		}
	}
	return names
}

// fileBuiltBy returns the concat_file of a fragment, or nil.
func (v *view) fileBuiltBy(r *packed.Resource) *packed.Resource {
	if r.Type != "Concat_fragment" {
		return nil
	}
	if index := v.resolve(packed.Key{Type: "Concat_file", Title: r.Parameters.Get("target").Text()}); index >= 0 {
		return &v.Resources[index]
	}
	if v.concatFiles == nil {
		v.concatFiles = map[string]int{}
		for i := len(v.Resources) - 1; i >= 0; i-- {
			if file := &v.Resources[i]; file.Type == "Concat_file" {
				v.concatFiles[file.Parameters.Get("tag").Text()] = i
			}
		}
	}
	for _, name := range slices.AppendSeq(slices.Collect(r.Parameters.Get("tag").Texts()), r.Parameters.Get("target").Texts()) {
		if index, known := v.concatFiles[name]; known {
			return &v.Resources[index]
		}
	}
	return nil
}

func pathOf(r *packed.Resource) string { return cmp.Or(r.Parameters.Get("path").Text(), r.Title) }

// containersOf lists the resources that hold one directly.
func (v *view) containersOf(index int) []int32 {
	if edges := v.Edges(); v.parents.ends == nil {
		v.parents = newLinks(len(v.Resources), len(edges), func(i int) (int32, int32) { return int32(edges[i].Content), int32(edges[i].Container) })
	}
	return v.parents.of(index)
}

// contentsOf lists the resources that one holds directly.
func (v *view) contentsOf(index int) []int32 {
	if edges := v.Edges(); v.children.ends == nil {
		v.children = newLinks(len(v.Resources), len(edges), func(i int) (int32, int32) { return int32(edges[i].Container), int32(edges[i].Content) })
	}
	return v.children.of(index)
}

// links lists some numbers for each number below a size, all in one array.
type links struct{ ends, linked []int32 }

func newLinks(size, count int, link func(i int) (from, to int32)) links {
	l := links{make([]int32, size+2), make([]int32, count)}
	for i := range count {
		from, _ := link(i)
		l.ends[from+2]++
	}
	for i := 1; i < len(l.ends); i++ {
		l.ends[i] += l.ends[i-1]
	}
	for i := range count {
		from, to := link(i)
		l.linked[l.ends[from+1]] = to
		l.ends[from+1]++
	}
	return l
}

func (l links) of(index int) []int32 { return l.linked[l.ends[index]:l.ends[index+1]] }

// definedBy returns the outermost instance of a defined type among the holders of a resource, or "".
func definedBy(holders []*packed.Resource) string {
	end := slices.IndexFunc(holders, func(r *packed.Resource) bool { return !r.IsDefined() })
	if end < 0 {
		end = len(holders)
	}
	if end == 0 {
		return ""
	}
	return holders[end-1].Ref()
}
