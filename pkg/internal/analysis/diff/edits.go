package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/source"
)

// Edit is the least part of a change that a report blames: a key of a data file, a file without the
// keys that stand beside it as edits, the entries of a folder, or something other than code.
type Edit struct {
	File  string            `msgpack:"file,omitempty"` // a folder ends with a slash
	Key   string            `msgpack:"key,omitempty"`
	Other report.OtherCause `msgpack:"other,omitempty"`
}

func (e Edit) compare(other Edit) int {
	return cmp.Or(cmp.Compare(e.Other, other.Other), strings.Compare(e.File, other.File), strings.Compare(e.Key, other.Key))
}

func sortedEdits(edits []Edit) []Edit {
	slices.SortFunc(edits, Edit.compare)
	return slices.Compact(edits)
}

// Edits lists, sorted, those that a node's two compiles read. The old side with just these gives the node its new catalog.
func (d *Delta) Edits(before, after *source.Reads) (edits []Edit) {
	files, keys := map[string]source.Aspect{}, map[string]struct{}{}
	for _, reads := range []*source.Reads{before, after} {
		if reads != nil {
			for name, aspects := range reads.Files {
				files[name] |= aspects
			}
			maps.Copy(keys, reads.Keys)
		}
	}
	isWanted := func(key string) bool {
		_, wanted := keys[key]
		return wanted
	}
	var folders, lone []string
	for name, aspects := range files {
		found := d.ask(source.Read{Path: name, Aspect: aspects})
		if !found.differs && !slices.ContainsFunc(found.keys, isWanted) {
			continue
		}
		name = d.to.realName(name)
		if found.lone {
			lone = append(lone, name)
		}
		if d.isFolder(name) {
			folders = append(folders, name)
		} else {
			edits = append(edits, d.editsIn(name, aspects, isWanted)...)
		}
	}
	for _, folder := range folders {
		// What comes or goes below a folder accounts for it.
		if !slices.ContainsFunc(lone, func(name string) bool { return name != folder && paths.Within(folder, name) }) {
			edits = append(edits, Edit{File: folder + "/"})
		}
	}
	return sortedEdits(edits)
}

// editsIn parts a file into the changed keys that were looked up, and the rest if that can matter.
// A site's own backend reads its files whole, so those are parted too.
func (d *Delta) editsIn(name string, aspects source.Aspect, isWanted func(key string) bool) (edits []Edit) {
	hasRest := false
	if aspects&source.Data != 0 || aspects&source.Content != 0 && paths.IsData(name) {
		for _, key := range d.dataFile(name).changed {
			if isWanted(key) {
				edits = append(edits, Edit{File: name, Key: key})
			} else if aspects&source.Content != 0 || !d.sieve.Keys[key] {
				hasRest = true
			}
		}
	}
	if hasRest || edits == nil {
		edits = append(edits, Edit{File: name})
	}
	return edits
}

// maxNewKeys bounds the keys for which nodes name the nearest that they look up. maxSlip is how far off that may be.
const maxNewKeys, maxSlip = 200, 5

func isNear(key, other string) bool {
	allowed := min(len(key)/3, maxSlip)
	return key != other && max(len(key)-len(other), len(other)-len(key)) <= allowed && diag.Distance(key, other) <= allowed
}

// NewKeys lists the top-level keys that some changed files have gained.
func (d *Delta) NewKeys(changed []string) (keys []string) {
	for _, name := range changed {
		if paths.IsData(name) {
			file := d.dataFile(name)
			keys = append(keys, slices.DeleteFunc(slices.Clone(file.changed), func(key string) bool { return !file.gained(key) })...)
		}
	}
	keys = sortedSet(keys)
	return keys[:min(len(keys), maxNewKeys)]
}

// WatchNear has compiles record the keys that some new ones may be slips for. Call it before any compile.
func (d *Delta) WatchNear(newKeys []string) {
	if len(newKeys) == 0 {
		return
	}
	var near source.Table[string, bool]
	d.sieve.WantsKey = func(key string) bool {
		if known, found := near.Load(key); found {
			return known
		}
		return near.LoadOrStore(strings.Clone(key), slices.ContainsFunc(newKeys, func(fresh string) bool { return isNear(fresh, key) }))
	}
}

// LookedUp sorts the keys that a compile recorded into those that changed, and those that are only near a new one.
func (d *Delta) LookedUp(reads *source.Reads) (changed, near []string) {
	if reads == nil {
		return nil, nil
	}
	for _, key := range slices.Sorted(maps.Keys(reads.Keys)) {
		if d.sieve.Keys[key] {
			changed = append(changed, key)
		} else {
			near = append(near, key)
		}
	}
	return changed, near
}
