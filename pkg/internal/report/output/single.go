package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Single is a file that a run writes at its end.
type Single struct {
	Name string
	Ours Kind
}

// Check says why the file could not be written, and changes nothing.
func (s Single) Check() error {
	info, err := os.Stat(s.Name)
	switch {
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder", s.Name)
	case err == nil && !info.Mode().IsRegular():
		return nil // a device or a pipe
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot write %s: %w", s.Name, cause(err))
	case !isVoid(s.Name) && !s.isEarlier():
		return notOurs(s.Name)
	case err == nil && info.Size() == 0:
		return nil // it is filled where it lies
	}
	probe, err := os.CreateTemp(filepath.Dir(s.Name), temporary)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", s.Name, cause(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func (s Single) isEarlier() bool { return isRegular(s.Name) && holds(s.Name, s.Ours) }

// Clear removes what an earlier run wrote. It could be taken for this run's, or for a file of the code.
func (s Single) Clear() error {
	if s.isEarlier() {
		return os.Remove(s.Name)
	}
	return nil
}

// Write checks again, as the name may have been taken since.
func (s Single) Write(content []byte) error {
	if err := s.Check(); err != nil {
		return err
	}
	if err := os.WriteFile(s.Name, content, 0o600); err != nil {
		return fmt.Errorf("cannot write %s: %w", s.Name, cause(err))
	}
	return nil
}
