package fleet

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/output"
)

// Out says where catalogs are kept. Without a Folder none is.
type Out struct {
	Folder string
	Format catalog.Format
	// ErrorText gives the content of NODE.error. By default that is the error's kind and its message.
	ErrorText func(*diag.Error) string
}

// keeper writes nodes' files. Its Format, which is for a batch's spec, is empty if it keeps none.
type keeper struct {
	Out
	folder *output.Folder
}

func (o Out) open(r *run) (*keeper, error) {
	facts := r.request.Nodes.Facts
	if o.Folder == "" {
		return &keeper{}, nil
	}
	if facts != "" && (paths.Same(o.Folder, facts) || paths.IsFile(facts) && paths.Same(o.Folder, filepath.Dir(facts))) {
		return nil, fmt.Errorf("--out %s holds the facts, which the catalogs would replace", o.Folder)
	}
	o.Format = cmp.Or(o.Format, catalog.Msgpack)
	if o.ErrorText == nil {
		o.ErrorText = func(failure *diag.Error) string { return string(failure.Kind) + " " + failure.Error() + "\n" }
	}
	folder, err := output.Open(o.Folder)
	if err != nil {
		return nil, err
	}
	r.session.keys.AddFolder(paths.Absolute(o.Folder), folder.Owns)
	return &keeper{o, folder}, nil
}

// noteLeftovers names the nodes that have files in the folder and are no longer in the fleet.
func (k *keeper) noteLeftovers(r *run) {
	nodes := &r.request.Nodes
	if k.folder == nil || !nodes.Site.Filter.IsZero() {
		return // the run is of a part of the fleet
	}
	selected := inventory.Selection(nodes.Globs).Matcher()
	if left := slices.DeleteFunc(k.folder.Others(), func(node string) bool { return !selected(node) }); len(left) > 0 {
		r.Note(fmt.Sprintf("%s still holds older files of nodes that are not in this run: %s", k.Folder, report.List(left, 20)))
	}
}

// keep writes a node's files, and gives up their memory.
func (k *keeper) keep(result *nodeResult) error {
	defer func() {
		job.Recycle(result.files)
		result.files = nil
	}()
	switch {
	case k.folder == nil:
		return nil
	case result.Err != nil:
		return k.folder.Write(result.name, []output.File{{Extension: output.ErrorFile, Data: []byte(k.ErrorText(result.Err))}})
	}
	files := make([]output.File, len(result.files))
	for i, file := range result.files {
		files[i] = output.File{Extension: file.Name, Data: file.Data}
	}
	return k.folder.Write(result.name, files)
}
