package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report/output"
	"troupe/pkg/internal/report/render"
	"troupe/proto"
)

// outFlags say where catalogs are kept.
type outFlags struct {
	out    string
	format catalog.Format
	folder *output.Folder
}

func (o *outFlags) define(f *flagSet) {
	f.StringVar(&o.out, "out", "", "keep each node's catalog, or its error, in this `DIR`")
	o.format = catalog.Msgpack
	choice(f, &o.format, "format", "the format of the catalogs", catalog.Msgpack, catalog.JSON)
	f.mark(writesPath, "out")
}

// open prepares the folder, and returns the format for a batch's spec: none without --out.
func (o *outFlags) open(facts string) (format catalog.Format, err error) {
	if o.out == "" {
		return "", nil
	}
	if facts != "" && (sameFile(o.out, facts) || checkPath("", facts, false) == nil && sameFile(o.out, filepath.Dir(facts))) {
		return "", fmt.Errorf("--out %s holds the facts, which the catalogs would replace", o.out)
	}
	o.folder, err = output.Open(o.out)
	return o.format, err
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// keep writes a node's files, and gives up their memory.
func (o *outFlags) keep(result *nodeResult) error {
	defer func() {
		job.Recycle(result.files)
		result.files = nil
	}()
	switch {
	case o.folder == nil:
		return nil
	case result.Err != nil:
		return o.folder.Write(result.name, []proto.File{{Name: output.ErrorFile, Data: []byte(render.ErrorFile(result.Err))}})
	}
	return o.folder.Write(result.name, result.files)
}
