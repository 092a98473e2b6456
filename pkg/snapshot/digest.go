package snapshot

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
)

// Digest is the SHA-256 of a file's content.
type Digest [sha256.Size]byte

// String returns the digest in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// DigestFS is a file system that knows its files' digests without reading them.
type DigestFS interface {
	fs.FS
	Digest(name string) (Digest, error)
}

// Digest returns the digest of a regular file. It is worked out on first use.
func (s *Snapshot) Digest(name string) (Digest, error) {
	name = path.Clean(name)
	if known, found := s.digests.Load(name); found {
		return known.(Digest), nil
	}
	fsys, inner, err := s.locate(name)
	var digest Digest
	if err == nil {
		digest, err = digestOf(fsys, inner)
	}
	if err != nil {
		return Digest{}, pathError("read", name, err)
	}
	s.digests.Store(name, digest)
	return digest, nil
}

func digestOf(fsys fs.FS, name string) (Digest, error) {
	if knowing, ok := fsys.(DigestFS); ok {
		return knowing.Digest(name)
	}
	sum := sha256.New()
	if err := copyFile(sum, fsys, name); err != nil {
		return Digest{}, err
	}
	return Digest(sum.Sum(nil)), nil
}

func copyFile(to io.Writer, fsys fs.FS, name string) error {
	file, err := fsys.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	_, err = io.CopyBuffer(to, struct{ io.Reader }{file}, buffer[:])
	return err
}

// Most files are small, and io.Copy would allocate a buffer for each.
var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// holdsBlob names a file of the blob's size as git would, which spares git unpacking the blob.
func (s *Snapshot) holdsBlob(name string, blob *gitNode) (bool, error) {
	sum := sha256.New()
	if len(blob.object) == hex.EncodedLen(sha1.Size) {
		sum = sha1.New()
	}
	sum.Write(fmt.Appendf(nil, "blob %d\x00", blob.size))
	fsys, inner, err := s.locate(path.Clean(name))
	if err == nil {
		err = copyFile(sum, fsys, inner)
	}
	if err != nil {
		return false, pathError("read", name, err)
	}
	return hex.EncodeToString(sum.Sum(nil)) == blob.object, nil
}

// SameContent reports whether two regular files hold the same bytes. It reads them only where it must.
func SameContent(a *Snapshot, nameInA string, b *Snapshot, nameInB string) (bool, error) {
	first, errA := a.Stat(nameInA)
	second, errB := b.Stat(nameInB)
	if err := errors.Join(errA, errB); err != nil {
		return false, err
	}
	x, xInGit := first.Sys().(*gitNode)
	y, yInGit := second.Sys().(*gitNode)
	switch {
	case xInGit && yInGit && sameBlob(x, y), os.SameFile(unnamed(first), unnamed(second)):
		return true, nil
	case first.Size() != second.Size():
		return false, nil
	case xInGit && !yInGit && x.conversion == nil:
		return b.holdsBlob(nameInB, x)
	case yInGit && !xInGit && y.conversion == nil:
		return a.holdsBlob(nameInA, y)
	}
	one, errA := a.Digest(nameInA)
	other, errB := b.Digest(nameInB)
	err := errors.Join(errA, errB)
	return one == other && err == nil, err
}
