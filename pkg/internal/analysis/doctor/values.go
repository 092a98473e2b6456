package doctor

// Values by their paths.

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

func factName(path []string) string { return strings.TrimPrefix(strings.Join(path, "."), "facts.") }

func quote(text string) string { return types.ExampleJSON(value.String(text)) }

// with returns a copy of a hash, which may be nil, with a value at a path. Hashes on the way are made or kept.
func with(hash *value.Hash, path []string, v value.Value) *value.Hash {
	changed := hash.Copy(1)
	if len(path) > 1 {
		inner, _ := hash.Field(path[0]).(*value.Hash)
		v = with(inner, path[1:], v)
	}
	changed.PutField(path[0], v)
	return changed
}

// at returns what a value has at a path, or nil.
func at(v value.Value, path []string) value.Value {
	for _, name := range path {
		hash, _ := v.(*value.Hash)
		v = hash.Field(name)
	}
	return v
}

// merged lays one hash over another, at every depth. Either may be nil.
func merged(under, over *value.Hash) *value.Hash {
	all := under.Copy(over.Len())
	for _, entry := range over.Entries() {
		inner, isHash := entry.Value.(*value.Hash)
		if earlier, wasHash := all.Get(entry.Key).(*value.Hash); isHash && wasHash {
			entry.Value = merged(earlier, inner)
		}
		all.Put(entry.Key, entry.Value)
	}
	return all
}

func startsWith(path, start []string) bool {
	return len(path) >= len(start) && slices.Equal(path[:len(start)], start)
}

func parse(text string) value.Value {
	v, err := decode.JSON(text)
	if err != nil {
		return nil
	}
	return types.FromExample(v)
}

func eachLeaf(v value.Value, path []string, visit func([]string, value.Value)) {
	hash, isHash := v.(*value.Hash)
	if len(path) > 0 && (!isHash || hash.Len() == 0) {
		visit(path, v)
	}
	for _, entry := range hash.Entries() {
		eachLeaf(entry.Value, append(slices.Clip(path), value.Text(entry.Key)), visit)
	}
}

func lastWord(name string) string { return name[strings.LastIndexAny(name, ":.")+1:] }
