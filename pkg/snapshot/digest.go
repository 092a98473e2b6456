package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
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
	file, err := fsys.Open(name)
	if err != nil {
		return Digest{}, err
	}
	defer file.Close()
	hash := sha256.New()
	// Most files are small, and io.Copy would allocate 32 KB for each.
	if _, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, make([]byte, 8<<10)); err != nil {
		return Digest{}, err
	}
	return Digest(hash.Sum(nil)), nil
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
	}
	one, errA := a.Digest(nameInA)
	other, errB := b.Digest(nameInB)
	err := errors.Join(errA, errB)
	return one == other && err == nil, err
}
