package diff

import (
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/packed"
)

// servedChange is a changed file behind a puppet:/// source.
type servedChange struct {
	oldName, newName string
	inner            string // its place in a folder that is served whole, or ""
}

// servedChanges compares what the sides would serve for the value of a source parameter.
func (d *Delta) servedChanges(sources packed.Value, all bool) []servedChange {
	type question struct {
		sources string
		all     bool
	}
	if known, found := d.served.Load(question{string(sources), all}); found {
		return known.([]servedChange)
	}
	var changes []servedChange
	compare := func(oldRoot, newRoot string) {
		if oldRoot == newRoot && (oldRoot == "" || d.shared(oldRoot)) {
			return
		}
		d.walk(oldRoot, newRoot, 0, func(string) bool { return false }, func(oldName, newName string) {
			inner := strings.TrimPrefix(strings.TrimPrefix(newName, newRoot), "/")
			changes = append(changes, servedChange{oldName, newName, inner})
		})
	}
	var oldRoot, newRoot string
	for address := range sources.Texts() {
		if oldRoot == "" {
			oldRoot = d.from.serve(address)
		}
		if newRoot == "" {
			newRoot = d.to.serve(address)
		}
		if all {
			compare(oldRoot, newRoot)
			oldRoot, newRoot = "", ""
		}
	}
	compare(oldRoot, newRoot)
	// The value points into a catalog, which the table must not keep alive.
	d.served.Store(question{strings.Clone(string(sources)), all}, changes)
	return changes
}

// serve returns the file or folder that Puppet's file server has at an address, or "".
func (c Code) serve(address string) string {
	rest, isPuppet := strings.CutPrefix(address, "puppet://")
	parts := strings.SplitN(rest, "/", 4) // the server, "modules", the module and the file
	if !isPuppet || len(parts) < 3 || parts[1] != "modules" || !fs.ValidPath(parts[2]) {
		return ""
	}
	module := c.module(parts[2])
	if module == "" {
		return ""
	}
	inner := strings.Join(parts[3:], "")
	spellings := []string{inner}
	if unescaped, err := url.PathUnescape(inner); err == nil {
		spellings = append(spellings, unescaped)
	}
	for _, spelling := range spellings {
		name := path.Join(module, "files", path.Clean("/"+spelling))
		if info, _ := statOf(c.Snapshot, name); info != nil {
			return name
		}
	}
	return ""
}

// names leaves out the side that serves nothing at the address.
func (s servedChange) names() []string {
	return slices.DeleteFunc(sortedSet([]string{s.oldName, s.newName}), func(name string) bool { return !path.IsAbs(name) })
}
