package compiler

import (
	"context"
	"io/fs"
	"strings"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/host"
)

// Host is all that a compile can reach outside its snapshot. A field that is not
// set grants nothing, so the zero Host is a sandbox: code that asks for such a
// thing fails with [KindRefused].
type Host struct {
	// Files answers for absolute paths outside the snapshot, eyaml keys included.
	// They are given without the leading slash, so os.DirFS("/") grants them all.
	Files fs.FS
	// Run runs a command, as generate and config_version do. It returns the
	// output and the exit status; an error means that it could not be started.
	Run func(ctx context.Context, args []string) (output []byte, status int, err error)
	// LookupEnv reads an environment variable, as os.LookupEnv does.
	LookupEnv func(name string) (string, bool)
	// Resolve answers a DNS question. Record is "A", "AAAA", "CNAME", "PTR", "TXT",
	// "MX", "NS", "SRV", or "ADDR" for all of a name's addresses.
	Resolve func(ctx context.Context, record, name string) ([]string, error)
	// Now is the clock. The default is the real one.
	Now func() time.Time

	// Query answers puppetdb_query, in JSON.
	Query func(ctx context.Context, query string) ([]byte, error)
	// Exports lists the fleet's exported resources of a type, such as "File". The
	// compile leaves out the node's own, and applies the collector's query.
	// Setting it turns storeconfigs on.
	Exports func(ctx context.Context, typeName string) ([]Export, error)
}

// Export is a resource that a node exports.
type Export struct {
	Node     string
	Resource catalog.Resource
}

type hostAdapter struct {
	host.None
	given Host
}

func inFiles(path string) string {
	if path == "/" {
		return "."
	}
	return strings.TrimPrefix(path, "/")
}

func (h hostAdapter) Stat(path string) (fs.FileInfo, error) {
	if h.given.Files == nil {
		return h.None.Stat(path)
	}
	return fs.Stat(h.given.Files, inFiles(path))
}

func (h hostAdapter) ReadFile(path string) ([]byte, error) {
	if h.given.Files == nil {
		return h.None.ReadFile(path)
	}
	return fs.ReadFile(h.given.Files, inFiles(path))
}

func (h hostAdapter) ReadKey(path string) ([]byte, error) { return h.ReadFile(path) }

func (h hostAdapter) ReadDir(path string) ([]fs.DirEntry, error) {
	if h.given.Files == nil {
		return h.None.ReadDir(path)
	}
	return fs.ReadDir(h.given.Files, inFiles(path))
}

func (h hostAdapter) Run(ctx context.Context, command host.Command) (host.Output, error) {
	// Host.Run has no way to take input or variables, and dropping them would change the answer.
	if h.given.Run == nil || len(command.Stdin) > 0 || len(command.Env) > 0 {
		return h.None.Run(ctx, command)
	}
	output, status, err := h.given.Run(ctx, command.Args)
	return host.Output{Stdout: output, Status: status}, err
}

func (h hostAdapter) Getenv(name string) (string, bool, error) {
	if h.given.LookupEnv == nil {
		return h.None.Getenv(name)
	}
	text, set := h.given.LookupEnv(name)
	return text, set, nil
}

func (h hostAdapter) Resolve(ctx context.Context, record host.Record, name string) ([]string, error) {
	if h.given.Resolve == nil {
		return h.None.Resolve(ctx, record, name)
	}
	return h.given.Resolve(ctx, string(record), name)
}

func (h hostAdapter) Now() time.Time {
	if h.given.Now == nil {
		return h.None.Now()
	}
	return h.given.Now()
}

func (h hostAdapter) Query(ctx context.Context, query string) ([]byte, error) {
	if h.given.Query == nil {
		return h.None.Query(ctx, query)
	}
	return h.given.Query(ctx, query)
}

func (h hostAdapter) Exports(ctx context.Context, typeName, exceptNode string) (*host.ExportList, error) {
	if h.given.Exports == nil {
		return h.None.Exports(ctx, typeName, exceptNode)
	}
	all, err := h.given.Exports(ctx, typeName)
	var others []host.Export
	for _, export := range all {
		if export.Node != exceptNode && export.Resource.Type == typeName {
			others = append(others, host.Export(export))
		}
	}
	return host.NewExportList(others), err
}
