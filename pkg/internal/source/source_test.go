package source

import (
	"errors"
	"io/fs"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/snapshot"
)

var upper = NewParser(1, func(content string) (string, error) {
	if content == "bad" {
		return "", diag.Errorf(diag.Compile, "bad content").At(diag.Pos{Line: 3})
	}
	return strings.ToUpper(content), nil
})

func treeOf(t *testing.T, cache *Cache, files fs.FS) *Tree {
	t.Helper()
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: files})
	if err != nil {
		t.Fatal(err)
	}
	return NewTree(code, cache)
}

var files = fstest.MapFS{"a": {Data: []byte("same")}, "b": {Data: []byte("same")}, "bad": {Data: []byte("bad")}}

func TestAHitReplaysReadsAbsencesAndWarnings(t *testing.T) {
	tree := treeOf(t, NewCache(1<<20), files)
	var inner, outer Memo[string, string]
	worked := 0
	for compile := range 2 {
		reads := NewReads()
		r := NewReader(tree, host.None{}, nil, reads)
		for range 2 {
			outer.Get(r, "key", func() string {
				r.NoteKey("wanted")
				return inner.Get(r, "key", func() string {
					worked++
					r.Kind("/code/absent")
					r.Warn(diag.Warning{Message: "careful"})
					text, _ := upper.Parse(r, "/code/a")
					return text
				})
			})
		}
		_, keyRead := reads.Keys["wanted"]
		if want := map[string]Aspect{"/code/absent": Existence, "/code/a": Content}; !maps.Equal(reads.Files, want) || !keyRead {
			t.Errorf("compile %d read %v", compile, reads)
		}
		if len(r.Warnings()) != 1 {
			t.Errorf("compile %d has the warnings %v", compile, r.Warnings())
		}
	}
	if worked != 1 {
		t.Errorf("the work was done %d times", worked)
	}
}

type changingHost struct {
	host.None
	content *string
}

func (h changingHost) ReadFile(string) ([]byte, error) { return []byte(*h.content), nil }

func TestWhatRestsOnTheHostIsNotKept(t *testing.T) {
	tree := treeOf(t, NewCache(1<<20), files)
	var inner, outer Memo[int, string]
	for _, content := range []string{"first", "second"} {
		r := NewReader(tree, changingHost{content: &content}, nil, nil)
		got := outer.Get(r, 0, func() string {
			return inner.Get(r, 0, func() string {
				text, _ := r.Read("/etc/outside")
				return text
			})
		})
		if got != content {
			t.Errorf("got %q, want %q", got, content)
		}
	}
}

func TestContentIsParsedOnceWhereverItLies(t *testing.T) {
	cache := NewCache(1 << 20)
	parsed := 0
	for range 2 {
		r := NewReader(treeOf(t, cache, files), host.None{}, nil, nil)
		for _, name := range []string{"/code/a", "/code/b"} {
			if text, err := upper.Parse(r, name); text != "SAME" || err != nil {
				t.Fatalf("%s gave %q, %v", name, text, err)
			}
		}
		parsed += r.Parsed
		if _, err := upper.Parse(r, "/code/bad"); err == nil || err.Error() != "/code/bad:3: bad content" {
			t.Errorf("the bad file gave %v", err)
		}
		if _, err := upper.Parse(r, "/code/absent"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the absent file gave %v", err)
		}
	}
	if parsed != 1 {
		t.Errorf("it was parsed %d times", parsed)
	}
}

func TestTheCacheKeepsToItsSize(t *testing.T) {
	const limit = 4096
	cache := NewCache(limit)
	r := NewReader(treeOf(t, cache, files), host.None{}, nil, nil)
	for size := range 500 {
		text := strings.Repeat("x", size*10)
		if got, _ := upper.ParseText(r, text); got != strings.ToUpper(text) || cache.Stats().Bytes > limit {
			t.Fatalf("after %d bytes: %+v", len(text), cache.Stats())
		}
	}
}

type failingFS struct{}

func (failingFS) Open(string) (fs.File, error) { return nil, errors.New("the pack is lost") }

func TestAnUnreachableFileIsNotTakenForAnAbsentOne(t *testing.T) {
	r := NewReader(treeOf(t, NewCache(1<<20), failingFS{}), host.None{}, nil, nil)
	if err := diag.Catch(func() { r.Kind("/code/a") }); err == nil || !strings.Contains(err.Message, "the pack is lost") {
		t.Errorf("got %v", err)
	}
	r = NewReader(treeOf(t, NewCache(1<<20), files), host.None{}, nil, nil)
	if err := diag.Catch(func() { r.Kind("/code/../etc/passwd") }); err == nil || err.Kind != diag.Refused {
		t.Errorf("a path that leaves the snapshot gave %v", err)
	}
}
