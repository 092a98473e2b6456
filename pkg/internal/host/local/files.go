package local

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/paths"
)

// permit returns the path to use for name, if that lies in one of the granted
// places once its links are followed. The answer does not tell whether it exists.
func (h *Host) permit(name string, places ...[]string) (string, bool) {
	if h.grants.All {
		return name, true
	}
	for _, place := range slices.Concat(places...) {
		if real, inside := paths.Inside(place, name); inside {
			return real, true
		}
	}
	return "", false
}

func (h *Host) readable(action, name string) (string, error) {
	real, granted := h.permit(name, h.grants.Read, h.grants.Write)
	if !granted {
		return "", h.refuse(action, name, diag.ReadNotGranted)
	}
	return real, nil
}

// Stat describes a file or a folder.
func (h *Host) Stat(name string) (fs.FileInfo, error) {
	real, err := h.readable("look at", name)
	if err != nil {
		return nil, err
	}
	return os.Stat(real)
}

// ReadDir lists a folder.
func (h *Host) ReadDir(name string) ([]fs.DirEntry, error) {
	real, err := h.readable("list", name)
	if err != nil {
		return nil, err
	}
	return os.ReadDir(real)
}

// ReadFile reads a file.
func (h *Host) ReadFile(name string) ([]byte, error) {
	real, err := h.readable("read", name)
	if err != nil {
		return nil, err
	}
	return readBounded(real)
}

// ReadKey reads an eyaml key.
func (h *Host) ReadKey(name string) ([]byte, error) {
	real, granted := h.permit(name, h.grants.Keys, h.grants.Read, h.grants.Write)
	if !granted {
		return nil, h.refuse(host.UseKey, name, diag.KeyNotGranted)
	}
	return readBounded(real)
}

var errPipe = errors.New("it is a pipe, which could block for ever")

func refusePipe(op, name string) error {
	if info, err := os.Stat(name); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return &fs.PathError{Op: op, Path: name, Err: errPipe}
	}
	return nil
}

func readBounded(name string) ([]byte, error) {
	if err := refusePipe("read", name); err != nil {
		return nil, err
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, budget.MaxFile+1))
	if len(content) > budget.MaxFile {
		return nil, diag.Errorf(diag.Limit, "%s is larger than %d MiB", name, budget.MaxFile>>20)
	}
	return content, err
}

// Change makes a change to the files.
func (h *Host) Change(change host.Change) error {
	name, granted := h.permit(change.Path, h.grants.Write)
	if !granted {
		return h.refuse("change", change.Path, diag.WriteNotGranted)
	}
	switch change.Op {
	case host.Write:
		return write(name, os.O_TRUNC, change)
	case host.Append:
		return write(name, os.O_APPEND, change)
	case host.Mkdir:
		return os.MkdirAll(name, cmp.Or(change.Mode, 0o777))
	case host.Remove:
		return os.Remove(name)
	case host.Chmod:
		return os.Chmod(name, change.Mode)
	}
	return fmt.Errorf("unknown change %q", change.Op)
}

func write(name string, flag int, change host.Change) error {
	if err := refusePipe("write", name); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, cmp.Or(change.Mode, 0o666))
	if err != nil {
		return err
	}
	_, err = file.Write(change.Content)
	return errors.Join(err, file.Close())
}
