package diff

import (
	"maps"
	"path"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/source"
)

// MayLackFile reports whether an error is one that a further file could mend.
func MayLackFile(failure *diag.Error) bool {
	return slices.Contains([]diag.Code{diag.MissingKey, diag.MissingParameter, diag.MissingFile}, failure.Code)
}

// An Absence is a file that is not there, with the nearest folder above it that is.
type Absence struct {
	Name   string `msgpack:"name"`
	Folder string `msgpack:"folder"`
}

// Absent lists the files that a compile looked for in vain, and that could have spared it such an error.
func (c Code) Absent(reads *source.Reads, failure *diag.Error) (absent []Absence) {
	for _, name := range slices.Sorted(maps.Keys(reads.Files)) {
		fits := paths.IsData(name) && path.Base(name) != "hiera.yaml" && path.Base(name) != "metadata.json"
		if failure.Code == diag.MissingFile {
			fits = path.Base(name) == path.Base(failure.Subject)
		}
		if !fits {
			continue
		}
		if info, err := statOf(c.Snapshot, name); info == nil && err == nil {
			name = c.realName(name)
			folder := path.Dir(name)
			for folder != path.Dir(folder) && !isFolder(c.Snapshot, folder) {
				folder = path.Dir(folder)
			}
			absent = append(absent, Absence{name, folder})
		}
	}
	return absent
}
