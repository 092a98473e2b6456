package packs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"troupe/pkg/snapshot"
	"troupe/proto"
)

// A store is a Source that counts what passes.
type store struct {
	sealed        map[string][]byte
	sent, fetched []string
	packed        *Packed
	secret        func(string) bool
	noDispatcher  bool
}

func newStore() *store { return &store{sealed: map[string][]byte{}} }

func (s *store) Get(_ context.Context, key string) ([]byte, error) {
	s.fetched = append(s.fetched, key)
	return s.sealed[key], nil
}

func (s *store) Repair(_ context.Context, _, key string) ([]byte, error) {
	if s.noDispatcher {
		return nil, errors.New("gone")
	}
	content, err := s.packed.Content(key)
	return Seal(content), err
}

func (s *store) send(t *testing.T, code *snapshot.Snapshot) string {
	t.Helper()
	s.sent = nil
	var err error
	s.packed, err = Build(code, 1<<20, s.secret, func(key string, content []byte) error {
		if s.sealed[key] == nil {
			s.sent, s.sealed[key] = append(s.sent, key), Seal(content)
		}
		if len(s.sealed[key]) > 1000<<10 {
			t.Errorf("a pack has %d bytes", len(s.sealed[key]))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return s.packed.ID
}

func (s *store) carry(t *testing.T, code *snapshot.Snapshot) *Revision {
	t.Helper()
	return must(NewLibrary(s, 1<<20).Open(s.send(t, code)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mounted(files fs.FS) *snapshot.Snapshot {
	return must(snapshot.New(snapshot.Mount{Path: "/code", FS: files}))
}

func noise(seed uint64, size int) []byte {
	content := make([]byte, size)
	must(rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(content))
	return content
}

func manyFiles(count int) fstest.MapFS {
	files := fstest.MapFS{}
	for i := range count {
		files[fmt.Sprintf("modules/m%d/f%d.pp", i/50, i)] = &fstest.MapFile{Data: noise(uint64(i), 100+i%900)}
	}
	return files
}

// onDisk makes files; a content that starts with "-> " makes a link.
func onDisk(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		name = filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if target, link := strings.CutPrefix(content, "-> "); link {
			err = errors.Join(err, os.Symlink(target, name))
		} else {
			err = errors.Join(err, os.WriteFile(name, []byte(content), 0o755))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// describe is all that a compile can learn about a path, and about what lies below it.
func describe(code *snapshot.Snapshot, name string, depth int) string {
	kind := func(err error) string {
		return fmt.Sprint(err == nil, errors.Is(err, fs.ErrNotExist), errors.Is(err, snapshot.ErrOutside))
	}
	info, statErr := code.Stat(name)
	content, readErr := code.ReadFile(name)
	digest, digestErr := code.Digest(name)
	entries, listErr := code.ReadDir(name)
	if readErr == nil && listErr != nil {
		// File systems differ in how they refuse to list a file.
		listErr = fs.ErrInvalid
	}
	text := fmt.Sprintln(name, kind(statErr), kind(readErr), kind(digestErr), kind(listErr), keyOf(content), digest)
	if statErr == nil && !info.IsDir() {
		text += fmt.Sprintln(info.Name(), info.Size(), info.Mode()&0o100)
	}
	if depth == 0 {
		return text
	}
	for _, entry := range entries {
		text += entry.Type().String() + describe(code, path.Join(name, entry.Name()), depth-1)
	}
	return text + describe(code, path.Join(name, "absent"), 0)
}

func wantSame(t *testing.T, code *snapshot.Snapshot, root string) {
	t.Helper()
	want := strings.Split(describe(code, root, 6), "\n")
	got := strings.Split(describe(newStore().carry(t, code).Snapshot, root, 6), "\n")
	for i := range want {
		if i >= len(got) || got[i] != want[i] {
			t.Fatalf("the worker sees\n%s\nwhere the dispatcher sees\n%s", got[min(i, len(got)-1)], want[i])
		}
	}
}

func TestWorkerSeesWhatTheDispatcherSees(t *testing.T) {
	root := onDisk(t, map[string]string{
		"code/site.pp": "site", "code/empty": "", "code/large": string(noise(1, 2*maxPack+5)),
		"code/modules/a/init.pp": "a", "code/modules/a/fixtures/a": "-> ..", "code/modules/b": "-> ../../shared/b",
		"code/alias": "-> modules/a", "code/dangling": "-> nowhere", "code/inner/hidden": "hidden",
		"shared/b/init.pp": "b", "other/shown": "shown", "single": "one file",
	})
	inner := snapshot.Dir(root + "/other")
	inner.Path = root + "/code/inner"
	deep := snapshot.Mount{Path: root + "/code/way/down", FS: fstest.MapFS{
		"file": {Data: []byte("deep")},
		"up":   {Data: []byte("../../modules"), Mode: fs.ModeSymlink},
		"loop": {Data: []byte("."), Mode: fs.ModeSymlink},
	}}
	code := must(snapshot.New(snapshot.Dir(root+"/code"), inner, deep, snapshot.Dir(root+"/single"), snapshot.Dir(root+"/missing")))
	wantSame(t, code, root)
	wantSame(t, code.Confined(), root)
}

func TestRandomTrees(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		files := fstest.MapFS{}
		for i := range random.IntN(100) {
			size := []int{0, 10, 3000, ownPackFrom, ownPackFrom + 1}[random.IntN(5)]
			files[fmt.Sprintf("d%d/e%d/f%d", random.IntN(3), random.IntN(3), i)] = &fstest.MapFile{Data: noise(random.Uint64N(8), size)}
		}
		wantSame(t, mounted(files), "/")
	}
}

func TestOneChangeSendsOnePack(t *testing.T) {
	files, s := manyFiles(3000), newStore()
	s.send(t, mounted(files))
	all := len(s.sent)
	files["modules/m20/f1010.pp"] = &fstest.MapFile{Data: noise(0, 5000)}
	s.send(t, mounted(files))
	if len(s.sent) != 3 || all < 30 {
		t.Errorf("sent %d of %d packs; want the file's, its index and the manifest", len(s.sent), all)
	}
	s.send(t, mounted(files))
	if len(s.sent) != 0 {
		t.Errorf("sent %d packs for no change", len(s.sent))
	}
}

func TestPacksAreFetchedWhenRead(t *testing.T) {
	files, s := manyFiles(500), newStore()
	files["modules/m0/files/image.iso"] = &fstest.MapFile{Data: noise(0, 5<<20)}
	code := s.carry(t, mounted(files)).Snapshot
	s.fetched = nil
	must(code.ReadDir("/code/modules/m0/files"))
	must(code.Digest("/code/modules/m0/files/image.iso"))
	must(code.ReadFile("/code/modules/m0/f0.pp"))
	must(code.ReadFile("/code/modules/m0/f0.pp"))
	if len(s.fetched) != 1 || len(s.sealed[s.fetched[0]]) > 200_000 {
		t.Errorf("fetched %d packs to read one small file", len(s.fetched))
	}
}

func TestWhatIsNotSent(t *testing.T) {
	root := onDisk(t, map[string]string{
		".git/config": "PRIVATE", "m/.git": "PRIVATE", "togit": "-> .git", "toconfig": "-> .git/config",
		IgnoreFile: "# notes\n*.iso\n!keep.iso\nspec/\n", "a.iso": "PRIVATE", "keep.iso": "kept", "m/spec/x": "PRIVATE",
		"m/" + IgnoreFile: "\uFEFF/local", "m/local": "PRIVATE", "local": "kept", "key.pem": "PRIVATE", "tokey": "-> key.pem",
	})
	s := newStore()
	s.secret = func(name string) bool { return strings.HasSuffix(name, ".pem") }
	code := s.carry(t, must(snapshot.New(snapshot.Dir(root)))).Snapshot
	for key, sealed := range s.sealed {
		if bytes.Contains(must(unseal(key, sealed)), []byte("PRIVATE")) {
			t.Error("a pack holds what must not be sent")
		}
	}
	for name, want := range map[string]error{
		".git/config": snapshot.ErrWithheld, "m/.git": snapshot.ErrWithheld, "toconfig": snapshot.ErrWithheld, "togit/config": snapshot.ErrWithheld,
		"a.iso": errIgnored, "m/spec/x": errIgnored, "m/local": errIgnored,
		"keep.iso": nil, "local": nil, "key.pem": snapshot.ErrWithheld, "tokey": snapshot.ErrWithheld,
	} {
		if _, err := code.ReadFile(root + "/" + name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestIgnorePatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"a", "x/y/a", true}, {"/a", "x/a", false}, {"x/a", "x/a", true}, {"x/a", "y/x/a", false}, {"a/", "a", false},
		{"x/**/a", "x/a", true}, {"x/**/a", "x/a/y/a", true}, {"x/**", "x", false}, {"x/**", "x/y/z", true},
		{"*/a", "x/y/a", false}, {"[!a]b", "cb", true}, {"a\r", "a", true}, {`\#a`, "#a", true},
	} {
		if got := must(ignoreRules{}.with("/r", c.pattern)).ignore("/r/"+c.name, false); got != c.want {
			t.Errorf("%q on %s: got %v", c.pattern, c.name, got)
		}
	}
	if _, err := (ignoreRules{}).with("/r", "ok\n[a"); err == nil || !strings.HasPrefix(err.Error(), "/r/.troupeignore:2: ") {
		t.Errorf("a bad pattern gives %v", err)
	}
}

func TestLostPacks(t *testing.T) {
	files, s := manyFiles(10), newStore()
	files["large"] = &fstest.MapFile{Data: noise(1, 2*maxPack)}
	library, id := NewLibrary(s, 64<<20), s.send(t, mounted(files))
	first := must(library.Open(id))
	clear(s.sealed)
	s.noDispatcher = true
	if _, err := first.Snapshot.ReadFile("/code/large"); err == nil || errors.Is(err, fs.ErrNotExist) || first.Fault() == nil {
		t.Fatalf("a lost pack gives %v, and the fault %v", err, first.Fault())
	}
	s.noDispatcher = false
	second := must(library.Open(id))
	if content, err := second.Snapshot.ReadFile("/code/large"); second == first || err != nil || !bytes.Equal(content, files["large"].Data) {
		t.Errorf("after a repair: %v; the faulty revision is used again: %v", err, second == first)
	}
	files["modules/m0/f0.pp"].Data = []byte("edited")
	if _, err := second.Snapshot.ReadFile("/code/modules/m0/f0.pp"); err == nil {
		t.Error("a pack was rebuilt from a file that has changed")
	}
}

func TestContentMustMatchItsDigest(t *testing.T) {
	s := newStore()
	put := func(content []byte) string {
		s.sealed[keyOf(content)] = Seal(content)
		return keyOf(content)
	}
	honest := must(mounted(fstest.MapFS{"f": {Data: []byte("good")}}).Digest("/code/f"))
	for _, piece := range []proto.Piece{{Length: 4}, {Length: 5}, {Pack: 1}, {Offset: -1}} {
		index := proto.Index{Packs: []string{put([]byte("evil"))}, Entries: []proto.Entry{
			{Path: "/code/f", Kind: proto.FileEntry, Digest: honest[:], Pieces: []proto.Piece{piece}},
		}}
		id := put(must(proto.Marshal(&proto.Manifest{Mounts: []string{"/code"}, Indexes: []string{put(must(proto.Marshal(&index)))}})))
		if content, err := must(NewLibrary(s, 1<<20).Open(id)).Snapshot.ReadFile("/code/f"); err == nil {
			t.Errorf("%+v reads as %q", piece, content)
		}
	}
}

func TestCachesStayWithinTheirSize(t *testing.T) {
	const limit = 400_000
	files, s := manyFiles(100), newStore()
	library := NewLibrary(s, limit)
	for revision := range 200 {
		files["site.pp"] = &fstest.MapFile{Data: noise(uint64(revision), 20_000)}
		must(must(library.Open(s.send(t, mounted(files)))).Snapshot.ReadFile("/code/site.pp"))
		if caches := library.Caches(); caches[0].Bytes+caches[1].Bytes > limit || caches[1].Misses != uint64(revision+1) {
			t.Fatalf("after %d revisions: %+v", revision+1, caches)
		}
	}
}
