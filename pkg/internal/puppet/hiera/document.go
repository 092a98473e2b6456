package hiera

import (
	"math/bits"
	"strings"
	"sync/atomic"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/internal/yaml"
)

// datum is a value on its way through a lookup. Nil means "not found".
type datum struct {
	value value.Value
	// shared says that all compiles see this very datum, so that what follows
	// from it can be remembered by its address.
	shared  bool
	traits  traits
	line    int                         // of its key in a YAML file
	options atomic.Pointer[optionTable] // if it serves as lookup_options
}

func private(v value.Value) *datum {
	if v == nil {
		return nil
	}
	return &datum{value: v}
}

// traits are what keeps a value from being handed out as it is written.
type traits uint8

const (
	interpolated traits = 1 << iota
	encrypted
	hasSymbol
	hasKeyword // the symbols :undef and :default, which Puppet takes for its keywords
	hasOddKey
)

func traitsOf(v value.Value, depth int) (found traits) {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case value.String:
		if strings.Contains(string(v), "%{") {
			found |= interpolated
		}
		if strings.Contains(string(v), "ENC[") {
			found |= encrypted
		}
	case *value.Array:
		for _, item := range v.Items {
			found |= traitsOf(item, depth+1)
		}
	case *value.Hash:
		for _, entry := range v.Content() {
			found |= traitsOf(entry.Key, depth+1) | traitsOf(entry.Value, depth+1)
			if kind := entry.Key.Kind(); kind != value.KindString && kind != value.KindInt && kind != value.KindFloat && kind != value.KindOpaque {
				found |= hasOddKey
			}
		}
	case value.UndefValue:
		if v == value.UndefSymbol {
			return hasKeyword
		}
	case *value.Opaque:
		if v.Class == "Symbol" && (v.Text == "undef" || v.Text == "default") {
			return hasKeyword
		} else if v.Class != "Integer" {
			return hasSymbol
		}
	}
	return found
}

// check fails for what Puppet does not accept as data.
func (t traits) check(key string, at diag.Pos) {
	switch {
	case t&hasSymbol != 0:
		failAt(at, "the value of '%s' holds a Ruby symbol or object; in YAML, quote a string that starts with ':'", key)
	case t&hasOddKey != 0:
		failAt(at, "the value of '%s' has a hash key that is no string or number; in YAML, quote keys such as 'on' and 'no'", key)
	case t&hasKeyword != 0:
		panic(diag.Decline("the symbols :undef and :default in Hiera data").At(at))
	}
}

func failAt(at diag.Pos, format string, args ...any) {
	panic(diag.Errorf(diag.Compile, format, args...).At(at))
}

// document is a parsed data file, or the hash that a backend gave.
type document struct {
	root   value.Value
	data   map[string]*datum
	filter keyFilter
}

func newDocument(root value.Value, shared bool) *document {
	if shared {
		value.Settle(root)
	}
	hash, _ := root.(*value.Hash)
	d := &document{root: root, data: make(map[string]*datum, hash.Len()), filter: newKeyFilter(hash.Len())}
	data := make([]datum, hash.Len())
	for i, entry := range hash.Entries() {
		if name, ok := entry.Key.(value.String); ok {
			data[i].value, data[i].shared, data[i].traits = entry.Value, shared, traitsOf(entry.Value, 0)
			d.data[string(name)] = &data[i]
			d.filter.add(function.HashKey(string(name)))
			d.filter.add(function.HashKey(string(name[:strings.LastIndexByte(string(name), ':')+1]))) // for its class
		}
	}
	return d
}

func (d *document) find(k *key) *datum {
	if !d.filter.mayHold(k.hash) {
		return nil
	}
	return d.data[k.root]
}

var yamlParser = source.NewParser(8, func(content string) (*document, error) {
	root, err := yaml.Parse([]byte(content), decode.DataOptions)
	if err != nil {
		return nil, err
	}
	d := newDocument(decode.FromYAML(root), true)
	if root != nil {
		for _, pair := range root.Pairs {
			if found := d.data[pair.Key.Text]; found != nil {
				found.line = pair.Key.Line
			}
		}
	}
	return d, nil
})

// hoconParser is for files that are always read whole, since a diff compares keys only in YAML and JSON.
var hoconParser = source.NewParser(6, func(content string) (*document, error) {
	root, err := decode.HOCON(content)
	if err != nil {
		return nil, err
	}
	return newDocument(root, true), nil
})

var jsonParser = source.NewParser(6, func(content string) (*document, error) {
	root, err := decode.JSON(content)
	if err != nil {
		return nil, err
	}
	return newDocument(root, true), nil
})

// keyFilter is a Bloom filter whose bits for a key lie in one word. Most
// lookups miss, and this lets them miss in every file with one hash of the key.
type keyFilter []uint64

// anyKey is the filter of a backend that must be asked.
var anyKey = keyFilter{^uint64(0)}

func newKeyFilter(keys int) keyFilter { return make(keyFilter, 1<<bits.Len(uint(keys/2))) }

func filterBits(hash uint64) uint64 { return 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63) }

func (f keyFilter) add(hash uint64) { f[hash&uint64(len(f)-1)] |= filterBits(hash) }

func (f keyFilter) mayHold(hash uint64) bool {
	return filterBits(hash)&^f[hash&uint64(len(f)-1)] == 0
}
