// Package packed reads a catalog's msgpack in place. Decoding a whole catalog
// costs about as much as compiling it, and a diff or a check needs little of it.
package packed

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"math/bits"
	"strings"
	"unsafe"

	"troupe/proto/token"
)

// Catalog is the index of a catalog. It is not safe for concurrent use.
type Catalog struct {
	Resources []Resource

	edges       Value
	containment []Edge
	holders     []int32 // of each resource, from 1
	places      []int32 // open addressing over Resources, from 1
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
	// UncollectedIn is set in a whole stored catalog, for an export that the node does not collect: its container.
	UncollectedIn string

	Tags       Value // an array
	Parameters Value // a hash, if there are any
	Sensitive  Value // an array of parameters' names, if there are any

	whole Value
	names uint64 // a bit for each parameter's name
	rich  bool
}

func nameBit(name string) uint64 {
	if name == "" {
		return 1
	}
	return 1 << ((uint(len(name))*11 + uint(name[0])*3 + uint(name[len(name)-1])) % 64)
}

// MayHave is false for most of the parameters that r lacks, and saves reading the others.
func (r *Resource) MayHave(parameter string) bool { return r.names&nameBit(parameter) != 0 }

// MayHoldRich is false if no parameter holds a rich value, such as a Sensitive.
func (r *Resource) MayHoldRich() bool { return r.rich }

// Bytes returns the resource's own msgpack.
func (r *Resource) Bytes() string { return string(r.whole) }

// Pack returns the resources at some indexes as an array in msgpack.
func (c *Catalog) Pack(indexes []int) []byte {
	const array32 = 0xdd
	data := binary.BigEndian.AppendUint32([]byte{array32}, uint32(len(indexes)))
	for _, at := range indexes {
		data = append(data, c.Resources[at].whole...)
	}
	return data
}

var errMalformed = errors.New("the catalog's msgpack is malformed")

// Index reads a catalog in msgpack. The index and its strings point into data, so nothing may
// keep them once that is reused.
func Index(data []byte) (*Catalog, error) { return IndexBeside(data, &Catalog{}) }

// IndexBeside is Index for a catalog that is much like another. It takes over those
// of the other's resources that are the same, and so points into that one's data too.
func IndexBeside(data []byte, like *Catalog) (*Catalog, error) {
	c := &Catalog{}
	document := ValueOf(data)
	k, size, count := document.header()
	if k != token.Hash {
		return nil, errMalformed
	}
	for rest := document[size:]; count > 0; count-- {
		var key, item Value
		if key, rest = rest.cut(); key.Text() == "resources" {
			var ok bool
			if rest, ok = c.indexResources(rest, like); ok {
				continue
			}
		} else {
			item, rest = rest.cut()
			if key.Text() == "edges" {
				c.edges = item
			}
		}
		if item == "" {
			return nil, errMalformed
		}
	}
	return c, nil
}

// indexResources passes over the bytes once, where Items and Pairs would do so three times.
func (c *Catalog) indexResources(v Value, like *Catalog) (rest Value, ok bool) {
	k, size, count := v.header()
	if k != token.Array || count > len(v) {
		return "", false
	}
	c.Resources, rest = make([]Resource, count), v[size:]
	next := 0 // in like
	for i := range c.Resources {
		r := &c.Resources[i]
		if next < len(like.Resources) && strings.HasPrefix(string(rest), string(like.Resources[next].whole)) {
			*r, next = like.Resources[next], next+1
		} else if !r.read(rest) {
			return "", false
		} else if next < len(like.Resources) && like.Resources[next].Key == r.Key {
			next++
		} else if found := like.Find(r.Key); found >= 0 {
			next = found + 1
		}
		rest = rest[len(r.whole):]
	}
	return rest, true
}

// read fills r from the start of v.
func (r *Resource) read(v Value) bool {
	k, size, count := v.header()
	rest := v[size:]
	for ; k == token.Hash && count > 0; count-- {
		var key string
		var item Value
		if key, rest = rest.cutKey(); key == "parameters" && rest.IsHash() {
			item, rest = r.cutParameters(rest)
		} else {
			item, rest = rest.cut()
		}
		if item == "" {
			return false
		}
		r.set(key, item)
	}
	r.whole = v[:len(v)-len(rest)]
	return k == token.Hash
}

func (r *Resource) cutParameters(v Value) (parameters, rest Value) {
	_, size, count := v.header()
	for rest = v[size:]; count > 0; count-- {
		var name string
		var item Value
		name, rest = rest.cutKey()
		if item, rest = rest.cut(); item == "" {
			return "", ""
		}
		r.names |= nameBit(name)
		r.rich = r.rich || !item.IsText() && strings.Contains(string(item), "__ptype")
	}
	return v[:len(v)-len(rest)], rest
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
	case "uncollected_in":
		r.UncollectedIn = v.Text()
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
		c.places = make([]int32, 2<<bits.Len(uint(len(c.Resources))))
		for i := range c.Resources {
			*c.place(c.Resources[i].Key) = int32(i) + 1
		}
	}
	return int(*c.place(key)) - 1
}

func (c *Catalog) place(key Key) *int32 {
	for at := maphash.String(seed, key.Title); ; at++ {
		if place := &c.places[at&uint64(len(c.places)-1)]; *place == 0 || c.Resources[*place-1].Key == key {
			return place
		}
	}
}

var seed = maphash.MakeSeed()

// Edge says that one resource holds another, by their indexes.
type Edge struct{ Container, Content int }

// SameEdges reports whether two catalogs spell their containment alike, which is quicker than to read it.
func (c *Catalog) SameEdges(other *Catalog) bool { return c.edges == other.edges }

// Edges lists the containment between the catalog's resources.
func (c *Catalog) Edges() []Edge {
	if c.containment != nil {
		return c.containment
	}
	c.containment = make([]Edge, 0, len(c.Resources))
	last := Edge{-1, -1}
	_, size, count := c.edges.header()
	for rest := c.edges[size:]; count > 0 && c.edges.IsArray(); count-- {
		var source, target string
		// Edges mostly come in the order of their contents, and a container holds several.
		source, target, rest = cutEdge(rest)
		last = Edge{c.findNear(source, last.Container), c.findNear(target, last.Content+1)}
		if last.Container >= 0 && last.Content >= 0 {
			c.containment = append(c.containment, last)
		}
	}
	return c.containment
}

func cutEdge(v Value) (source, target string, rest Value) {
	k, size, count := v.header()
	if k != token.Hash {
		_, rest = v.cut()
		return "", "", rest
	}
	for rest = v[size:]; count > 0; count-- {
		var end, ref string
		end, rest = rest.cutKey()
		ref, rest = rest.cutKey()
		switch end {
		case "source":
			source = ref
		case "target":
			target = ref
		}
	}
	return source, target, rest
}

func (c *Catalog) findNear(ref string, guess int) int {
	key := KeyOf(ref)
	if guess >= 0 && guess < len(c.Resources) && c.Resources[guess].Key == key {
		return guess
	}
	return c.Find(key)
}

// IndexResources is Index for an array of resources, such as a node's exports. It takes nil for none.
func IndexResources(data []byte) (*Catalog, error) {
	c := &Catalog{}
	if _, ok := c.indexResources(Value(unsafe.String(unsafe.SliceData(data), len(data))), &Catalog{}); !ok && len(data) > 0 {
		return nil, errMalformed
	}
	return c, nil
}
