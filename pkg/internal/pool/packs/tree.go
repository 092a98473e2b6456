package packs

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"syscall"
	"time"

	"troupe/pkg/snapshot"
	"troupe/proto"
)

// errIgnored is not fs.ErrNotExist: code that needs the file should fail, and not go on without it.
var errIgnored = errors.New("not sent to the pool, because " + IgnoreFile + " excludes it")

// A node is an entry of a revision, and its own fs.FileInfo and fs.DirEntry.
type node struct {
	proto.Entry
	packs    []string
	children []fs.DirEntry
}

// nodeOverhead is about what a node costs beside its path, with its digest and its map entry.
const nodeOverhead = 400

func (r *Revision) insert(entry proto.Entry, packs []string) {
	n := &node{Entry: entry, packs: packs}
	if parent := r.nodes[path.Dir(entry.Path)]; parent != nil && n.Name() != gitFolder {
		parent.children = append(parent.children, n)
	}
	r.nodes[entry.Path] = n
}

func (n *node) Name() string               { return path.Base(n.Path) }
func (n *node) IsDir() bool                { return n.Kind == proto.FolderEntry }
func (n *node) Type() fs.FileMode          { return n.Mode().Type() }
func (n *node) Info() (fs.FileInfo, error) { return n, nil }
func (n *node) ModTime() time.Time         { return time.Time{} }
func (n *node) Sys() any                   { return nil }
func (n *node) WasLink() bool              { return n.Entry.WasLink }

func (n *node) Size() (size int64) {
	for _, piece := range n.Pieces {
		size += int64(piece.Length)
	}
	return size
}

func (n *node) Mode() fs.FileMode {
	switch {
	case n.IsDir():
		return fs.ModeDir | 0o755
	case n.Kind == proto.LinkEntry:
		return fs.ModeSymlink | 0o777
	case n.Executable:
		return 0o755
	}
	return 0o644
}

// withheld is the error for what the node holds, if that was not sent.
func (n *node) withheld() error {
	switch n.Withheld {
	case "":
		return nil
	case proto.Ignored:
		return errIgnored
	case proto.Kept:
		return snapshot.ErrWithheld
	case proto.Outside:
		return snapshot.ErrOutside
	case proto.Dangling:
		return fs.ErrNotExist
	}
	return fs.ErrPermission
}

// A tree is one mount of a revision. The snapshot above it follows the links.
type tree struct {
	revision *Revision
	root     string
}

var _ interface {
	fs.ReadLinkFS
	fs.ReadDirFS
	fs.ReadFileFS
	fs.StatFS
	snapshot.DigestFS
} = (*tree)(nil)

func (t *tree) find(name string) (*node, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	if n := t.revision.nodes[path.Join(t.root, name)]; n != nil {
		return n, nil
	}
	for name != "." {
		name = path.Dir(name)
		if above := t.revision.nodes[path.Join(t.root, name)]; above != nil {
			if err := above.withheld(); err != nil && above.Kind != proto.FileEntry {
				return nil, err
			}
			break
		}
	}
	return nil, fs.ErrNotExist
}

// findWhole finds a node of the given kind whose content was sent.
func (t *tree) findWhole(name string, kind proto.EntryKind) (*node, error) {
	n, err := t.find(name)
	switch {
	case err != nil:
		return nil, err
	case n.Withheld != "":
		return nil, n.withheld()
	case n.Kind == kind:
		return n, nil
	case kind == proto.FolderEntry:
		return nil, syscall.ENOTDIR
	case kind == proto.FileEntry && n.IsDir():
		return nil, syscall.EISDIR
	}
	return nil, fs.ErrInvalid
}

func (t *tree) Lstat(name string) (fs.FileInfo, error) {
	n, err := t.find(name)
	if err != nil {
		return nil, err
	}
	return n, nil
}

func (t *tree) Stat(name string) (fs.FileInfo, error) {
	n, err := t.find(name)
	if err == nil && n.Kind == proto.LinkEntry {
		_, err = t.findWhole(name, proto.FileEntry)
	}
	if err != nil {
		return nil, err
	}
	return n, nil
}

func (t *tree) ReadLink(name string) (string, error) {
	n, err := t.findWhole(name, proto.LinkEntry)
	if err != nil {
		return "", err
	}
	return n.Target, nil
}

func (t *tree) ReadDir(name string) ([]fs.DirEntry, error) {
	n, err := t.findWhole(name, proto.FolderEntry)
	if err != nil {
		return nil, err
	}
	return slices.Clone(n.children), nil
}

func (t *tree) Digest(name string) (digest snapshot.Digest, err error) {
	n, err := t.findWhole(name, proto.FileEntry)
	if err == nil {
		copy(digest[:], n.Digest)
	}
	return digest, err
}

// ReadFile checks the content against the digest. Caches that all batches share are keyed by
// digest, so an index must not be able to give another's digest a content of its own.
func (t *tree) ReadFile(name string) ([]byte, error) {
	n, err := t.findWhole(name, proto.FileEntry)
	if err != nil {
		return nil, err
	}
	content := []byte{}
	for _, piece := range n.Pieces {
		if piece.Pack < 0 || piece.Pack >= len(n.packs) {
			return nil, t.revision.fail(proto.ErrDamaged)
		}
		pack, err := t.revision.pack(n.packs[piece.Pack])
		if err != nil {
			return nil, t.revision.fail(err)
		}
		if piece.Offset < 0 || piece.Length < 0 || piece.Length > len(pack)-piece.Offset {
			return nil, t.revision.fail(proto.ErrDamaged)
		}
		content = append(content, pack[piece.Offset:][:piece.Length]...)
	}
	if sum := sha256.Sum256(content); !bytes.Equal(sum[:], n.Digest) {
		return nil, t.revision.fail(errors.New(n.Path + " does not match its digest"))
	}
	return content, nil
}

func (t *tree) Open(name string) (fs.File, error) {
	n, err := t.find(name)
	if err != nil {
		return nil, err
	}
	var content []byte
	if !n.IsDir() {
		if content, err = t.ReadFile(name); err != nil {
			return nil, err
		}
	}
	return &openFile{bytes.NewReader(content), n}, nil
}

type openFile struct {
	io.ReadSeeker
	node *node
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.node, nil }
func (f *openFile) Close() error               { return nil }
