package diff

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/paths"
	"troupe/pkg/snapshot"
)

// Mix returns the old side's files with a part of a node's edits, or nil if they cannot be put together.
// The same files give the same snapshot, so that nodes share what they work out from it.
func (d *Delta) Mix(all, part []Edit) *snapshot.Snapshot {
	isOther := func(e Edit) bool { return e.File == "" }
	all, part = slices.DeleteFunc(slices.Clone(all), isOther), slices.DeleteFunc(slices.Clone(part), isOther)
	switch len(part) {
	case 0:
		return d.from.Snapshot
	case len(all):
		return d.to.Snapshot
	}
	// A file is the old one with some new keys, or else the new one with some old keys.
	taken, swapped := map[string]bool{}, map[string][]string{}
	for _, e := range part {
		taken[e.File] = taken[e.File] || e.Key == ""
	}
	for _, e := range all {
		if isNew, touched := taken[e.File]; touched && e.Key != "" && isNew != slices.Contains(part, e) {
			swapped[e.File] = append(swapped[e.File], e.Key)
		}
	}
	recipe := fmt.Sprintf("%#v %#v", taken, swapped)
	if known, found := d.mixtures.Load(recipe); found {
		return known
	}
	return d.mixtures.LoadOrStore(recipe, d.mix(taken, swapped))
}

func (d *Delta) mix(taken map[string]bool, swapped map[string][]string) *snapshot.Snapshot {
	m := &mixture{Delta: d, taken: slices.Collect(maps.Keys(taken)), rewritten: map[string]fs.FS{}}
	for name, keys := range swapped {
		file := d.dataFile(name)
		base, other := file.before, file.after
		if taken[name] {
			base, other = other, base
		} else if len(keys) == len(file.changed) {
			continue // it is the new file
		}
		content, ok := withKeys(name, base, other, keys)
		if !ok {
			return nil
		}
		m.rewritten[name] = snapshot.File(name, content).FS
	}
	var mounts []snapshot.Mount
	for _, mount := range slices.Concat(d.from.Mounts(), d.to.Mounts()) {
		if !slices.ContainsFunc(mounts, func(outer snapshot.Mount) bool { return paths.Within(outer.Path, mount.Path) }) {
			mounts = append(mounts, snapshot.Mount{Path: mount.Path, FS: mixedFS{m, mount.Path}})
		}
	}
	mixed, _ := snapshot.New(mounts...) // they are mounted already
	return mixed
}

// mixture has each path answered by one side's snapshot, whose confinement and withheld files therefore hold.
type mixture struct {
	*Delta
	taken     []string         // the files and folders that are the new side's
	rewritten map[string]fs.FS // data files with keys of both
}

func (m *mixture) sideOf(name string) *snapshot.Snapshot {
	real := m.to.realName(name)
	for _, edited := range m.taken {
		folder, isFolder := strings.CutSuffix(edited, "/")
		switch {
		case real == edited,
			paths.Within(real, folder) && !exists(m.from, name),
			// Of a folder, a compile learns what it holds and whether its modules' metadata is sound.
			isFolder && paths.Within(folder, real) && (exists(m.from, name) != exists(m.to, name) || path.Base(name) == "metadata.json"):
			return m.to.Snapshot
		}
	}
	return m.from.Snapshot
}

func exists(code Code, name string) bool {
	_, err := code.Stat(name)
	return err == nil
}

// mixedFS is a mixture below one path.
type mixedFS struct {
	*mixture
	root string
}

// Open is never needed, as a snapshot prefers the other methods.
func (mixedFS) Open(string) (fs.File, error) { return nil, fs.ErrInvalid }

func (m mixedFS) ReadFile(inner string) ([]byte, error) {
	name := path.Join(m.root, inner)
	if file := m.rewritten[m.to.realName(name)]; file != nil {
		return fs.ReadFile(file, ".")
	}
	return m.sideOf(name).ReadFile(name)
}

func (m mixedFS) Stat(inner string) (fs.FileInfo, error) {
	name := path.Join(m.root, inner)
	if file := m.rewritten[m.to.realName(name)]; file != nil {
		return fs.Stat(file, ".")
	}
	side := m.sideOf(name)
	info, err := side.Stat(name)
	return mixedInfo{info, side, name}, err
}

func (m mixedFS) ReadDir(inner string) ([]fs.DirEntry, error) {
	name := path.Join(m.root, inner)
	real := m.to.realName(name)
	entries, err := m.sideOf(name).ReadDir(name)
	if err != nil || !slices.ContainsFunc(m.taken, func(edited string) bool { return paths.Within(real, strings.TrimSuffix(edited, "/")) }) {
		return entries, err
	}
	byName := map[string]fs.DirEntry{}
	for _, side := range []*snapshot.Snapshot{m.from.Snapshot, m.to.Snapshot} {
		listed, _ := side.ReadDir(name) // one side may lack the folder
		for _, entry := range listed {
			if child := path.Join(name, entry.Name()); m.sideOf(child) == side || m.rewritten[path.Join(real, entry.Name())] != nil {
				byName[entry.Name()] = entry
			}
		}
	}
	return slices.Collect(maps.Values(byName)), nil
}

// mixedInfo implements snapshot.LinkMarker.
type mixedInfo struct {
	fs.FileInfo
	side *snapshot.Snapshot
	name string
}

func (i mixedInfo) WasLink() bool { return i.side.IsLink(i.name) }
