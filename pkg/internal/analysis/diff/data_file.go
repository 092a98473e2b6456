package diff

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/yaml"
	"troupe/pkg/snapshot"
)

// dataFile is the two versions of a data file. Unless both are hashes, empty or absent, it has no changed keys.
type dataFile struct {
	before, after *value.Hash
	changed       []string // sorted
}

func (d *Delta) dataFile(name string) *dataFile {
	if known, found := d.dataFiles.Load(name); found {
		return known
	}
	file := &dataFile{before: hashIn(d.from.Snapshot, name), after: hashIn(d.to.Snapshot, name)}
	if file.before == nil || file.after == nil {
		return d.dataFiles.LoadOrStore(name, file)
	}
	for _, entry := range file.before.Merge(file.after).Entries() {
		key, isText := entry.Key.(value.String)
		if isText && !isSameValue(file.before.Get(key), file.after.Get(key)) {
			file.changed = append(file.changed, string(key))
		}
	}
	slices.Sort(file.changed)
	return d.dataFiles.LoadOrStore(name, file)
}

func (f *dataFile) gained(key string) bool { return f.before.Field(key) == nil }

// hashIn gives nil for a file that holds something else.
func hashIn(code *snapshot.Snapshot, name string) *value.Hash {
	if info, err := statOf(code, name); info == nil && err == nil {
		return value.NewHash(0)
	}
	content, err := code.ReadFile(name)
	if err != nil {
		return nil
	}
	return parseHash(name, content)
}

func parseHash(name string, content []byte) (hash *value.Hash) {
	_ = diag.Catch(func() { // what is past a limit is no hash
		root, err := readerFor(name)(content)
		hash, _ = root.(*value.Hash)
		if err == nil && value.IsUndef(root) {
			hash = value.NewHash(0)
		}
	})
	return hash
}

// isSameValue takes nil for an absent value. One that is too deep to compare is taken to differ.
func isSameValue(a, b value.Value) (same bool) {
	_ = diag.Catch(func() { same = a != nil && b != nil && value.FingerprintOf(a) == value.FingerprintOf(b) })
	return same
}

// withKeys writes one version of a data file with the other's values of some keys. It fails unless that reads back the same.
func withKeys(name string, base, other *value.Hash, keys []string) (content []byte, ok bool) {
	mixed := base.Copy(len(keys))
	for _, key := range keys {
		if v := other.Field(key); v != nil {
			mixed.PutField(key, v)
		} else {
			mixed.Delete(value.String(key))
		}
	}
	content = appendFlow(nil, mixed)
	again := parseHash(name, content)
	return content, again != nil && isSameValue(again, mixed)
}

// appendFlow writes YAML that is JSON too, wherever JSON can hold the value.
func appendFlow(text []byte, v value.Value) []byte {
	switch v := v.(type) {
	case *value.Hash:
		text = append(text, '{')
		for i, entry := range v.Entries() {
			if i > 0 {
				text = append(text, ",\n"...)
			}
			text = appendFlow(append(appendFlow(text, entry.Key), ": "...), entry.Value)
		}
		return append(text, '}')
	case *value.Array:
		text = append(text, '[')
		for i, item := range v.Items {
			if i > 0 {
				text = append(text, ",\n"...)
			}
			text = appendFlow(text, item)
		}
		return append(text, ']')
	case value.String:
		quoted, _ := json.Marshal(string(v)) // every string has a form
		return append(text, quoted...)
	case value.Float:
		if math.IsInf(float64(v), 0) {
			return append(text, strings.TrimPrefix(strings.Replace(strconv.FormatFloat(float64(v), 'e', -1, 64), "Inf", ".inf", 1), "+")...)
		}
		return strconv.AppendFloat(text, float64(v), 'e', 16, 64)
	case value.Int, value.Bool:
		return append(text, value.Text(v)...)
	case *value.Opaque:
		if v.Class == "Symbol" {
			return appendFlow(append(text, "!ruby/symbol "...), value.String(v.Text))
		}
		return append(text, v.Text...)
	}
	return append(text, "null"...)
}

// keyPlace is where the new side has a top-level key.
type keyPlace struct {
	line     int
	anchored bool // it may be there only to be aliased
}

func (d *Delta) keyPlaces(name string) map[string]keyPlace {
	places := map[string]keyPlace{}
	content, _ := d.to.ReadFile(name) // a file that is gone has no lines
	if root, _ := yaml.Parse(content, yaml.Options{}); root != nil {
		for _, pair := range root.Pairs {
			places[pair.Key.Text] = keyPlace{pair.Key.Line, holdsAnchor(pair.Value, pair.Key.Line)}
		}
	}
	return places
}

// holdsAnchor does not count what an alias brings from before a line.
func holdsAnchor(v *yaml.Value, line int) bool {
	return v.Line >= line && (v.Anchored || slices.ContainsFunc(v.Items, func(item *yaml.Value) bool { return holdsAnchor(item, line) }) ||
		slices.ContainsFunc(v.Pairs, func(pair yaml.Pair) bool { return holdsAnchor(pair.Value, line) }))
}
