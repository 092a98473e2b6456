package code

import (
	"path"

	"troupe/pkg/snapshot"
)

// Alike reports whether git vouches that two sides have the same file at a path, or the same
// folder with no link in it. That spares a diff the walk through most of a repository.
func Alike(from, to *Side, name string) bool {
	object := from.Snapshot.GitObject(name)
	if object == "" || to.Snapshot.GitObject(name) == object {
		return object != ""
	}
	mount, _, _ := to.Snapshot.MountOf(name)
	return mount.FS == snapshot.Dir(mount.Path).FS && !to.Snapshot.LeadsToMount(name) && to.Origin.isUntouched(name)
}

// isUntouched reports whether a working tree is known to have at a path what the other side's revision has, with no link in it.
func (o *Origin) isUntouched(name string) bool {
	if o == nil || o.touched == nil {
		return false
	}
	inner, inside := o.repository.nameOf(name)
	name = path.Join(o.repository.top, inner)
	return inside && !o.touched.above[name] && !o.touched.own.has(name) && o.other.revision.Object(inner) != ""
}

// touchedPaths holds some real paths, and the folders above them.
type touchedPaths struct{ own, above pathSet }

func newTouchedPaths(names []string) *touchedPaths {
	touched := &touchedPaths{pathSet{}, pathSet{}}
	for _, name := range names {
		touched.own.add(name)
		for folder := path.Dir(name); !touched.above[folder]; folder = path.Dir(folder) {
			touched.above.add(folder)
		}
	}
	return touched
}
