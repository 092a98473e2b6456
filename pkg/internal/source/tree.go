// Package source is how a compile reads files, and how compiles share what they
// work out from them.
//
// A Cache holds parsed files by content. A Tree remembers one snapshot's files,
// absent ones too, and a Memo anything that follows from them. A Reader is one
// compile's view: it sends paths outside the snapshot to the host, and records
// what was read, whether the answer came from the disk or from a table.
package source

import (
	"io/fs"
	"slices"
	"sync/atomic"

	"troupe/pkg/internal/paths"
	"troupe/pkg/snapshot"
)

// Tree is a snapshot with all that has been learnt of its files. It is safe for
// concurrent use, and only grows: its owner drops it when Size is too large.
type Tree struct {
	snapshot *snapshot.Snapshot
	cache    *Cache
	lacking  []string
	files    Table[string, *file] // by clean path
	probed   Sightings[string]    // see Reader.Exists
	size     atomic.Int64
}

// entrySize is roughly what one entry of a table costs.
const entrySize = 256

// NewTree returns a tree that knows nothing yet. It is only for compiles whose host lacks the given
// folders too. They ask it nothing about those, so what rests on their absence can be remembered.
func NewTree(code *snapshot.Snapshot, cache *Cache, lacking ...string) *Tree {
	return &Tree{snapshot: code, cache: cache, lacking: lacking}
}

// Lacking returns the folders that NewTree was given.
func (t *Tree) Lacking() []string { return t.lacking }

// answersFor reports whether a clean path is none of the host's business.
func (t *Tree) answersFor(name string) bool {
	return t.snapshot.Covers(name) || slices.ContainsFunc(t.lacking, func(folder string) bool { return paths.Within(folder, name) })
}

// Snapshot returns the tree's code.
func (t *Tree) Snapshot() *snapshot.Snapshot { return t.snapshot }

// Size estimates the bytes that the tree and the memos over it keep alive.
func (t *Tree) Size() int64 { return t.size.Load() }

// Kind is what is found at a path.
type Kind uint8

// The kinds.
const (
	Absent Kind = iota
	File
	Folder
)

// DirEntry is a name in a folder.
type DirEntry struct {
	Name string
	Kind Kind // Absent for a broken link
}

// file is what is known of one path of the snapshot.
type file struct {
	path    string
	info    lazy[fs.FileInfo]
	content lazy[string]
	entries lazy[[]DirEntry]
	parsed  [maxParsers]atomic.Pointer[parsed]
}

func (t *Tree) file(path string) *file {
	known, found := t.files.Load(path)
	if !found {
		known = t.files.LoadOrStore(path, &file{path: path})
		t.size.Add(entrySize + int64(len(path)))
	}
	return known
}

// lazy is an answer that is asked for once. A passing fault, such as a pack that
// could not be fetched, is not kept.
type lazy[T any] struct{ known atomic.Pointer[answer[T]] }

type answer[T any] struct {
	result T
	err    error
}

func (l *lazy[T]) get(ask func() (T, error)) (T, error) {
	if known := l.known.Load(); known != nil {
		return known.result, known.err
	}
	result, err := ask()
	if lasting(err) {
		l.known.Store(&answer[T]{result, err})
	}
	return result, err
}
