package local

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/host"
)

// Scratch is a host on which changes below one folder go to a temporary one.
// What has not been changed is read from the real folder. It grants nothing by itself.
// To the methods that are not a host's, a nil Scratch is one that holds nothing.
type Scratch struct {
	host.Host
	folder string

	mu    sync.Mutex
	spare string // "" until it is needed
}

// NewScratch wraps a host. The caller must Close the result.
func NewScratch(outside host.Host, folder string) *Scratch {
	return &Scratch{Host: outside, folder: path.Clean(folder)}
}

// Close removes the temporary folder, and reports whether there was one.
func (s *Scratch) Close() (used bool) {
	spare := s.current()
	if spare != "" {
		_ = os.RemoveAll(spare) // the system clears its temporary files in the end
	}
	return spare != ""
}

func (s *Scratch) current() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spare
}

// Changes returns what has been written so far.
func (s *Scratch) Changes() Files {
	if s == nil || s.current() == "" {
		return nil
	}
	return ReadFiles(s.current())
}

// Restore makes these the only changes. It is for the worker, and asks the host for no grant.
func (s *Scratch) Restore(changes Files) (err error) {
	if s == nil {
		return nil
	}
	s.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spare = ""
	if len(changes) == 0 {
		return nil
	}
	if s.spare, err = os.MkdirTemp("", sparePrefix); err != nil {
		return err
	}
	return changes.Write(s.spare)
}

// Holds reports whether a change to the path goes to the temporary folder.
func (s *Scratch) Holds(name string) bool {
	if s == nil {
		return false
	}
	_, below := s.inner(name)
	return below
}

// Serves reports whether a command names the folder.
func (s *Scratch) Serves(command host.Command) bool {
	names := func(text string) bool { return strings.Contains(text+"/", s.folder+"/") }
	return s != nil && len(command.Args) > 0 && (names(command.Dir) || slices.ContainsFunc(command.Args[1:], names))
}

const sparePrefix = "troupe-vardir-"

// open makes the temporary folder through the host, which may refuse.
func (s *Scratch) open() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spare == "" {
		name := path.Join(os.TempDir(), sparePrefix+rand.Text())
		if err := s.Host.Change(host.Change{Op: host.Mkdir, Path: name, Mode: 0o700}); err != nil {
			return "", err
		}
		s.spare = name
	}
	return s.spare, nil
}

func (s *Scratch) inner(name string) (string, bool) {
	rest, below := strings.CutPrefix(path.Clean(name), s.folder)
	return rest, below && (rest == "" || rest[0] == '/')
}

// locate returns where to read a path.
func (s *Scratch) locate(name string) string {
	if rest, below := s.inner(name); below && s.current() != "" {
		if _, err := os.Lstat(s.current() + rest); err == nil {
			return s.current() + rest
		}
	}
	return name
}

// Stat finds the folder itself even on a machine that lacks it.
func (s *Scratch) Stat(name string) (fs.FileInfo, error) {
	info, err := s.Host.Stat(s.locate(name))
	if errors.Is(err, fs.ErrNotExist) && path.Clean(name) == s.folder {
		return os.Stat(os.TempDir())
	}
	return info, err
}

// ReadFile implements host.Host.
func (s *Scratch) ReadFile(name string) ([]byte, error) { return s.Host.ReadFile(s.locate(name)) }

// ReadDir implements host.Host.
func (s *Scratch) ReadDir(name string) ([]fs.DirEntry, error) {
	changed := s.locate(name)
	entries, err := s.Host.ReadDir(changed)
	if changed == name || err != nil {
		return entries, err
	}
	real, _ := s.Host.ReadDir(name) // there may be none
	entries = append(entries, real...)
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}

// Change implements host.Host.
func (s *Scratch) Change(change host.Change) error {
	rest, below := s.inner(change.Path)
	if !below {
		return s.Host.Change(change)
	}
	spare, err := s.open()
	if err != nil {
		return err
	}
	if _, err := s.Stat(path.Dir(change.Path)); err == nil {
		_ = os.MkdirAll(path.Dir(spare+rest), 0o700) // the change itself reports a fault
	}
	if (change.Op == host.Append || change.Op == host.Chmod) && s.locate(change.Path) == change.Path {
		if content, err := s.Host.ReadFile(change.Path); err == nil {
			_ = os.WriteFile(spare+rest, content, 0o600)
		}
	}
	change.Path = spare + rest
	return s.Host.Change(change)
}

// Run gives a command that names the folder the temporary one.
func (s *Scratch) Run(ctx context.Context, command host.Command) (host.Output, error) {
	if !s.Serves(command) {
		return s.Host.Run(ctx, command)
	}
	spare, err := s.open()
	if err != nil {
		return host.Output{}, err
	}
	command.Args, command.Dir = slices.Clone(command.Args), strings.ReplaceAll(command.Dir, s.folder, spare)
	for i, arg := range command.Args[1:] {
		command.Args[i+1] = strings.ReplaceAll(arg, s.folder, spare)
	}
	output, err := s.Host.Run(ctx, command)
	output.Stdout, output.Stderr = bytes.ReplaceAll(output.Stdout, []byte(spare), []byte(s.folder)), bytes.ReplaceAll(output.Stderr, []byte(spare), []byte(s.folder))
	return output, err
}
