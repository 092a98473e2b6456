package frozen

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"syscall"
	"weak"

	"troupe/pkg/snapshot"
)

// inMemory is the size up to which a file is kept in memory. A larger one is copied to a temporary file without a name.
const inMemory = 256 << 10

// Content is a file's bytes. All trees share equal contents, and the garbage collector frees those that none has.
type Content struct {
	Digest snapshot.Digest
	bytes  io.ReaderAt
	size   int64
	// Notes is for what callers work out from the bytes, such as other checksums.
	Notes sync.Map
}

// Reader returns a new reader of the bytes.
func (c *Content) Reader() *io.SectionReader { return io.NewSectionReader(c.bytes, 0, c.size) }

var errNotFile = errors.New("not a regular file")

// Content returns that of a regular file, in a tree that has been read.
func (e *Entry) Content() (*Content, error) {
	switch {
	case e.IsDir():
		return nil, syscall.EISDIR
	case !e.mode.IsRegular():
		return nil, errNotFile
	}
	return e.content, e.err
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{info.Mode(), stat.Uid, stat.Gid, stat.Ino, info.Size(), info.ModTime().UnixNano(), changeTime(stat)}
}

// Read takes the files' contents. It reads none that an earlier tree, which may be nil, has with the same stamp.
// A file that has changed since the scan is no error, as the next scan will tell.
func (t *Tree) Read(earlier *Tree) error {
	for i, r := range t.roots {
		var before *Entry
		if earlier != nil {
			before, _, _ = earlier.Find(r.path, false)
		}
		if r.entry != nil {
			kept, err := r.entry.read(r.real, before)
			if err != nil {
				return err
			}
			t.roots[i].entry = kept
		}
	}
	return nil
}

// read returns the entry to keep in e's place. Trees share what has not changed, so a deploy costs only its size.
func (e *Entry) read(real string, before *Entry) (_ *Entry, err error) {
	switch {
	case e.same(before):
		return before, nil
	case e.mode.IsRegular():
		e.content, err = contentOf(real, e.size)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			e.err, err = err, nil
		}
		return e, err
	}
	for i, child := range e.children {
		var was *Entry
		if before != nil {
			was, _ = before.child(child.name)
		}
		if e.children[i], err = child.read(real+"/"+child.name, was); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func contentOf(real string, size int64) (*Content, error) {
	file, err := os.OpenFile(real, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size <= inMemory {
		kept := make([]byte, size)
		read, err := io.ReadFull(file, kept)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, err
		}
		return intern(&Content{Digest: sha256.Sum256(kept[:read]), bytes: bytes.NewReader(kept[:read]), size: int64(read)}), nil
	}
	kept, err := os.CreateTemp("", "troupe-code-")
	if err == nil {
		err = os.Remove(kept.Name())
	}
	hash := sha256.New()
	if err == nil {
		size, err = io.Copy(io.MultiWriter(kept, hash), io.LimitReader(file, size))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep a copy of %s: %w", real, err)
	}
	content := intern(&Content{Digest: snapshot.Digest(hash.Sum(nil)), bytes: kept, size: size})
	if content.bytes != kept {
		kept.Close()
	}
	return content, nil
}

var contents = struct {
	sync.Mutex
	byDigest map[snapshot.Digest]weak.Pointer[Content]
}{byDigest: map[snapshot.Digest]weak.Pointer[Content]{}}

func intern(fresh *Content) *Content {
	contents.Lock()
	defer contents.Unlock()
	if known := contents.byDigest[fresh.Digest].Value(); known != nil {
		return known
	}
	contents.byDigest[fresh.Digest] = weak.Make(fresh)
	runtime.AddCleanup(fresh, func(digest snapshot.Digest) {
		contents.Lock()
		defer contents.Unlock()
		if contents.byDigest[digest].Value() == nil {
			delete(contents.byDigest, digest)
		}
	}, fresh.Digest)
	return fresh
}
