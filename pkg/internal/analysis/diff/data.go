package diff

import (
	"maps"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

// dataReaders are the ways in which Hiera may have read a data file: its name does not tell.
var dataReaders = []func([]byte) (value.Value, error){
	decode.YAML,
	func(content []byte) (value.Value, error) { return decode.JSON(string(content)) },
}

// entriesOf has the fingerprint of each top-level value of a data file. It gives nil unless that is a hash of names.
func entriesOf(code *snapshot.Snapshot, name string, read func([]byte) (value.Value, error)) (entries map[string]value.Fingerprint) {
	content, err := code.ReadFile(name)
	if err != nil {
		return nil
	}
	failure := diag.Catch(func() {
		root, err := read(content)
		hash, isHash := root.(*value.Hash)
		if err != nil || !isHash {
			return
		}
		entries = map[string]value.Fingerprint{}
		for _, entry := range hash.Entries() {
			key, isText := entry.Key.(value.String)
			if !isText {
				entries = nil
				return
			}
			entries[string(key)] = value.FingerprintOf(entry.Value)
		}
	})
	if failure != nil {
		return nil
	}
	return entries
}

// changedKeys compares two versions of a data file. It is unsure where more than the keys' values can matter.
func (d *Delta) changedKeys(name string) (keys []string, unsure bool) {
	understood := false
	for _, read := range dataReaders {
		before, after := entriesOf(d.from.Snapshot, name, read), entriesOf(d.to.Snapshot, name, read)
		if before == nil || after == nil {
			unsure = unsure || before != nil || after != nil
			continue
		}
		understood = true
		all := maps.Clone(before)
		maps.Copy(all, after)
		for key := range all {
			if before[key] != after[key] {
				keys = append(keys, key)
				unsure = unsure || key == "lookup_options" || d.foreignKey(name, key)
			}
		}
	}
	return sortedSet(keys), unsure || !understood
}

// foreignKey reports a key in a module's data that is not the module's, which is warned of on reading.
func (d *Delta) foreignKey(file, key string) bool {
	for _, folder := range d.to.ModulePath {
		if inner, found := paths.Below(folder, file); found {
			module, _, _ := strings.Cut(inner, "/")
			return !strings.HasPrefix(key, module+"::")
		}
	}
	return false
}

// keysOfLoneFile lists the keys of a data file that only one side has.
func (d *Delta) keysOfLoneFile(name string, aspects source.Aspect) (keys []string) {
	if aspects&source.Data == 0 {
		return nil
	}
	for _, code := range []Code{d.from, d.to} {
		keys = slices.AppendSeq(keys, maps.Keys(entriesOf(code.Snapshot, name, readerFor(name))))
	}
	return keys
}

// RestsOn reports whether a compile read a file at or below some paths. Of a data file, only the keys that it looked for count.
func (c Code) RestsOn(reads *source.Reads, places []string) bool {
	for name, aspects := range reads.Files {
		name = c.realName(name)
		if !slices.ContainsFunc(places, func(place string) bool { return paths.Within(place, name) }) {
			continue
		}
		if info, _ := statOf(c.Snapshot, name); info == nil || info.IsDir() {
			continue
		}
		if aspects&(source.Data|source.Content) != source.Data {
			return true
		}
		entries := entriesOf(c.Snapshot, name, readerFor(name))
		for key := range reads.Keys {
			if _, holds := entries[key]; holds || entries == nil {
				return true
			}
		}
	}
	return false
}

func readerFor(name string) func([]byte) (value.Value, error) {
	if path.Ext(name) == ".json" {
		return dataReaders[1]
	}
	return dataReaders[0]
}
