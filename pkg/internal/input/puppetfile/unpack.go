package puppetfile

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const (
	maxUnpacked = 1 << 30
	maxEntries  = 200_000
)

// unpack writes a release's files into a folder, without the archive's top level.
// Links are left out, as Puppet's own tool leaves them out.
func unpack(archive io.Reader, folder string) error {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	entries, size := tar.NewReader(plain), int64(0)
	for range maxEntries {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !filepath.IsLocal(header.Name) {
			return fmt.Errorf("%q leads out of the module", header.Name)
		}
		if size += header.Size; size > maxUnpacked || header.Size > maxUnpacked {
			return fmt.Errorf("it holds more than %d MiB", maxUnpacked>>20)
		}
		_, name, nested := strings.Cut(path.Clean(header.Name), "/")
		switch name = filepath.Join(folder, name); {
		case nested && header.Typeflag == tar.TypeDir:
			err = os.MkdirAll(name, 0o755)
		case nested && header.Typeflag == tar.TypeReg:
			err = writeFile(name, entries, 0o644|header.FileInfo().Mode()&0o111)
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("it holds more than %d files", maxEntries)
}

func writeFile(name string, content io.Reader, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
