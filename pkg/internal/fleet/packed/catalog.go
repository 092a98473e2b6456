// Package packed reads a catalog's msgpack in place. Decoding a whole catalog
// costs about as much as compiling it, and a diff or a check needs little of it.
package packed

import (
	"errors"
	"iter"
	"strings"
	"unsafe"
)

// Catalog is the index of a catalog. It is not safe for concurrent use.
type Catalog struct {
	Resources []Resource

	edges  Value
	places map[Key]int
}

// Key names a resource.
type Key struct{ Type, Title string }

// Ref returns the reference, such as "File[/etc/motd]".
func (k Key) Ref() string { return k.Type + "[" + k.Title + "]" }

// KeyOf splits a reference.
func KeyOf(ref string) Key {
	typeName, title, _ := strings.Cut(ref, "[")
	return Key{typeName, strings.TrimSuffix(title, "]")}
}

// Resource is a catalog.Resource whose values are not decoded.
type Resource struct {
	Key
	File, Kind string
	Line       int
	Exported   bool

	Tags       Value // an array
	Parameters Value // a hash, if there are any
	Sensitive  Value // an array of parameters' names, if there are any
}

var errMalformed = errors.New("the catalog's msgpack is malformed")

// Index reads a catalog in msgpack. The index and its strings point into data, so nothing may
// keep them once that is reused.
func Index(data []byte) (*Catalog, error) {
	c := &Catalog{}
	document := Value(unsafe.String(unsafe.SliceData(data), len(data)))
	k, size, count := document.header()
	if k != hash {
		return nil, errMalformed
	}
	for rest := document[size:]; count > 0; count-- {
		var key, item Value
		if key, rest = rest.cut(); key.Text() == "resources" {
			var ok bool
			if rest, ok = c.indexResources(rest); ok {
				continue
			}
		} else if item, rest = rest.cut(); key.Text() == "edges" {
			c.edges = item
		}
		if item == "" {
			return nil, errMalformed
		}
	}
	return c, nil
}

// indexResources passes over the bytes once, where Items and Pairs would do so three times.
func (c *Catalog) indexResources(v Value) (rest Value, ok bool) {
	k, size, count := v.header()
	if k != array || count > len(v) {
		return "", false
	}
	c.Resources, rest = make([]Resource, count), v[size:]
	for i := range c.Resources {
		if k, size, count = rest.header(); k != hash {
			return "", false
		}
		for rest = rest[size:]; count > 0; count-- {
			var key, item Value
			key, rest = rest.cut()
			if item, rest = rest.cut(); item == "" {
				return "", false
			}
			c.Resources[i].set(key.Text(), item)
		}
	}
	return rest, true
}

func (r *Resource) set(field string, v Value) {
	switch field {
	case "type":
		r.Type = v.Text()
	case "title":
		r.Title = v.Text()
	case "tags":
		r.Tags = v
	case "file":
		r.File = v.Text()
	case "line":
		r.Line = v.count()
	case "exported":
		r.Exported, _ = v.Bool()
	case "kind":
		r.Kind = v.Text()
	case "parameters":
		r.Parameters = v
	case "sensitive_parameters":
		r.Sensitive = v
	}
}

// IsContainer reports whether r is a stage, a class, a node or an instance of a defined type.
func (r *Resource) IsContainer() bool {
	return r.Kind == "defined_type" || r.Type == "Class" || r.Type == "Stage" || r.Type == "Node" || strings.Contains(r.Type, "::")
}

// Find returns the index of the resource with exactly that type and title, or -1.
func (c *Catalog) Find(key Key) int {
	if c.places == nil {
		c.places = make(map[Key]int, len(c.Resources))
		for i := range c.Resources {
			c.places[c.Resources[i].Key] = i
		}
	}
	if index, found := c.places[key]; found {
		return index
	}
	return -1
}

// Edges yields each container with something that it holds.
func (c *Catalog) Edges() iter.Seq2[Key, Key] {
	return func(yield func(Key, Key) bool) {
		for edge := range c.edges.Items() {
			var source, target Key
			for end, ref := range edge.Pairs() {
				switch end {
				case "source":
					source = KeyOf(ref.Text())
				case "target":
					target = KeyOf(ref.Text())
				}
			}
			if !yield(source, target) {
				return
			}
		}
	}
}

// IndexResources is Index for an array of resources, such as a node's exports. It takes nil for none.
func IndexResources(data []byte) (*Catalog, error) {
	c := &Catalog{}
	if _, ok := c.indexResources(Value(unsafe.String(unsafe.SliceData(data), len(data)))); !ok && len(data) > 0 {
		return nil, errMalformed
	}
	return c, nil
}
