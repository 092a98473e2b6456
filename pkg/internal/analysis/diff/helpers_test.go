package diff

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// codeOf takes a manifest, and names with contents. "-> X" is a link, "+x" an executable file, and "/" a folder.
func codeOf(t testing.TB, manifest string, files ...string) Code {
	t.Helper()
	root := t.TempDir()
	for pair := range slices.Chunk(append(files, "manifests/site.pp", manifest), 2) {
		name, content := filepath.Join(root, pair[0]), pair[1]
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		switch target, linked := strings.CutPrefix(content, "-> "); {
		case linked:
			must(t, os.Symlink(target, name))
		case content == "/":
			must(t, os.Mkdir(name, 0o755))
		case content == "+x":
			must(t, os.WriteFile(name, nil, 0o755))
		default:
			must(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: snapshot.Dir(root).FS})
	must(t, err)
	return Code{Snapshot: code, ModulePath: []string{"/code/modules"}}
}

type seededHost struct {
	host.None
	random *rand.ChaCha8
}

func (h seededHost) Random(buffer []byte) { _, _ = h.random.Read(buffer) }

var parsed = source.NewCache(1 << 28)

func compile(t testing.TB, code Code, seed byte) (catalog, exports *packed.Catalog) {
	t.Helper()
	environment, err := engine.Open(code.Snapshot, engine.Options{Code: "/code"}, engine.Extensions{}, parsed)
	must(t, err)
	result := environment.Compile(t.Context(), &engine.Node{Name: "n", Facts: value.NewHash(0)}, engine.Run{Host: seededHost{random: rand.NewChaCha8([32]byte{seed})}})
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	catalog, err = packed.Index(result.Catalog)
	must(t, err)
	exports, err = packed.IndexResources(result.Exports)
	must(t, err)
	return catalog, exports
}

func comparisonOf(t testing.TB, from, to Code) *Comparison {
	t.Helper()
	c := &Comparison{Delta: NewDelta(from, to, nil), Ask: NewDelta(from, to, nil).Served}
	c.Arrows = func(catalog *packed.Catalog) []check.Arrow { return check.Arrows(catalog, nil) }
	c.From, _ = compile(t, from, 0)
	c.To, _ = compile(t, to, 0)
	return c
}

// said puts the differences of one section on a line each, with their bodies.
func said(t testing.TB, c *Comparison, section Section) string {
	t.Helper()
	var result Result
	must(t, result.Add(c))
	var lines []string
	for _, d := range result.Differences {
		if d.Section == section {
			body := slices.DeleteFunc(d.Change.Body(), func(line string) bool { return line[0] == '@' })
			lines = append(lines, strings.Join(append([]string{d.Change.Heading()}, body...), " |"))
		}
	}
	return strings.Join(lines, "\n")
}

func want(t *testing.T, name, got, wanted string) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s:\n got %q\nwant %q", name, got, wanted)
	}
}
