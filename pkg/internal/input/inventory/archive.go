package inventory

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// An archive is what `puppet db export` writes. These two lie side by side in it.
const (
	archiveMark  = "export-metadata.json"
	archiveFacts = "facts"
)

func isArchive(file string) bool { return extension(file) == ".tgz" || extension(file) == ".gz" }

// isArchived reports whether a file may have come out of an archive, whose certname can stand last.
func isArchived(text []byte) bool { return bytes.Contains(text, []byte(`"producer_timestamp"`)) }

func indexArchive(file string) ([]entry, error) {
	opened, _, err := openRegular(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	defer opened.Close()
	entries, err := readArchive(opened, file)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s as an archive of PuppetDB: %w", file, err)
	}
	return entries, nil
}

func readArchive(packed io.Reader, file string) (entries []entry, err error) {
	plain, err := gzip.NewReader(packed)
	if err != nil {
		return nil, err
	}
	var packer packer
	for members := tar.NewReader(plain); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, plain) // gzip's checksum comes last
			packer.flush()
			return entries, err
		} else if err != nil {
			return nil, err
		}
		if header.Typeflag != tar.TypeReg || path.Base(path.Dir(header.Name)) != archiveFacts || strings.HasPrefix(path.Base(header.Name), "._") {
			continue
		}
		if header.Size > MaxFacts {
			return nil, fmt.Errorf("%q is larger than %d MiB", header.Name, MaxFacts>>20)
		}
		text, err := io.ReadAll(members)
		var node row
		if err == nil {
			err = json.Unmarshal(text, &node)
		}
		if err == nil && (node.Certname == "" || !bool(node.Values)) {
			err = errors.New(`expected "certname" with "values"`)
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", header.Name, err)
		}
		entries = append(entries, entry{name: node.Certname, file: file, environment: node.Environment, rows: &packedRows{}})
		packer.add(entries[len(entries)-1].rows, text)
	}
}
