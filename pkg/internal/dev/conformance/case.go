// Package conformance holds troupe against answers recorded from real Puppet:
// the cases under testdata/cases, and folders of catalogs for whole fleets.
package conformance

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/puppet/settings"
)

// Dialect is a release of Puppet or OpenVox whose answers the cases hold.
type Dialect struct {
	Name, Version string
	folder        string   // of its answers, inside a case
	base          *Dialect // a case holds its answers only where they differ from this one's
}

// The dialects.
var (
	Puppet8  = Dialect{"8", settings.Latest8, "want/", nil}
	Puppet7  = Dialect{"7", settings.Latest7, "want-7/", &Puppet8}
	OpenVox8 = Dialect{"8.28", "8.28.1", "want-8.28/", &Puppet8}
	OpenVox9 = Dialect{"9", settings.Latest9, "want-9/", &OpenVox8}

	// Dialects has each after its base.
	Dialects = []Dialect{Puppet8, Puppet7, OpenVox8, OpenVox9}
)

const (
	codePlaceholder = "$CODE"
	defaultNode     = "node.example.com"
	defaultFacts    = `{"kernel": "Linux", "is_virtual": true,
"os": {"family": "Debian", "name": "Debian", "release": {"full": "12.4", "major": "12"}},
"networking": {"fqdn": "node.example.com", "hostname": "node", "domain": "example.com", "ip": "192.0.2.10"},
"processors": {"count": 4}}`
)

// Case is a small environment, with what real Puppet made of it.
type Case struct {
	Name    string // its path below the cases' folder, without the extension
	path    string
	archive *txtar.Archive
}

// LoadCases reads every case below a folder.
func LoadCases(root string) ([]*Case, error) {
	var cases []*Case
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".txtar" {
			return err
		}
		archive, err := txtar.ParseFile(path)
		name := strings.TrimSuffix(filepath.ToSlash(strings.TrimPrefix(path, root)), ".txtar")
		cases = append(cases, &Case{Name: strings.TrimPrefix(name, "/"), path: path, archive: archive})
		return err
	})
	return cases, err
}

// MayDecline reports whether the case's comment lets troupe decline it.
func (c *Case) MayDecline() bool {
	return bytes.Contains(c.archive.Comment, []byte("a decline is enough"))
}

// Holds reports whether the case has answers of the dialect's own.
func (c *Case) Holds(dialect Dialect) bool {
	return slices.ContainsFunc(c.archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, dialect.folder) })
}

// Want returns Puppet's answers, with $CODE for the environment's folder.
func (c *Case) Want(dialect Dialect) Answers {
	answers := Answers{}
	for _, file := range c.archive.Files {
		if name, found := strings.CutPrefix(file.Name, dialect.folder); found {
			answers.add(name, file.Data)
		}
	}
	if len(answers) == 0 && dialect.base != nil {
		return c.Want(*dialect.base)
	}
	return answers
}

// Unpack writes the case's inputs below root, and says how to compile them.
func (c *Case) Unpack(root string, dialect Dialect) (Fleet, error) {
	fleet := Fleet{Code: filepath.Join(root, "code"), Facts: filepath.Join(root, "facts"), Puppet: dialect.Version}
	if err := os.MkdirAll(fleet.Code, 0o755); err != nil {
		return fleet, err
	}
	files := c.archive.Files
	if !slices.ContainsFunc(files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "facts/") }) {
		files = append(slices.Clip(files), txtar.File{Name: "facts/" + defaultNode + ".json", Data: []byte(defaultFacts)})
	}
	for _, file := range files {
		target, mode := fleet.Code+"/"+file.Name, fs.FileMode(0o644)
		switch {
		case slices.ContainsFunc(Dialects, func(d Dialect) bool { return strings.HasPrefix(file.Name, d.folder) }):
			continue
		case file.Name == "flags":
			if err := fleet.parseFlags(string(file.Data)); err != nil {
				return fleet, fmt.Errorf("%s: flags: %w", c.path, err)
			}
			continue
		case file.Name == "enc":
			target, mode = filepath.Join(root, "enc"), 0o755
			fleet.ENC = target
		case strings.HasPrefix(file.Name, "facts/"):
			target = filepath.Join(root, file.Name)
		}
		if err := writeInput(target, bytes.ReplaceAll(file.Data, []byte(codePlaceholder), []byte(fleet.Code)), mode); err != nil {
			return fleet, fmt.Errorf("%s: %s: %w", c.path, file.Name, err)
		}
	}
	return fleet, nil
}

// writeInput also makes what an archive of text cannot hold. "NAME -> TARGET" is a symbolic
// link, and "NAME (quoted)" holds its bytes as a string of Go's.
func writeInput(name string, content []byte, mode fs.FileMode) error {
	name, target, isLink := strings.Cut(name, " -> ")
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if isLink {
		return os.Symlink(target, name)
	}
	name, quoted := strings.CutSuffix(name, " (quoted)")
	if quoted {
		text, err := strconv.Unquote(strings.TrimSpace(string(content)))
		if err != nil {
			return err
		}
		content = []byte(text)
	}
	return os.WriteFile(name, content, mode)
}

// Record rewrites the case's file with the answers that real Puppet gave for the
// environment at code. Record a dialect's base before it.
func (c *Case) Record(dialect Dialect, answers Answers, code string) error {
	c.archive.Files = slices.DeleteFunc(c.archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, dialect.folder) })
	answers = answers.Replace(code, codePlaceholder)
	same := dialect.base != nil
	for node, answer := range answers {
		inherited, found := c.Want(dialect)[node]
		same = same && found && len(agree.Compare(answer, inherited)) == 0
	}
	for _, node := range answers.Nodes() {
		if same {
			break
		}
		file := txtar.File{Name: dialect.folder + node + ".error", Data: []byte(answers[node].Error)}
		if document := answers[node].Catalog; document != nil {
			text, err := tidy(document)
			if err != nil {
				return err
			}
			file = txtar.File{Name: dialect.folder + node + ".json", Data: text}
		}
		c.archive.Files = append(c.archive.Files, file)
	}
	return os.WriteFile(c.path, txtar.Format(c.archive), 0o644)
}

// tidy lays a catalog out one resource a line, without what changes from run to run.
func tidy(document []byte) ([]byte, error) {
	value, err := catalog.DecodeValue(document, catalog.FormatOf(document))
	if err != nil {
		return nil, err
	}
	fields, _ := value.(catalog.Hash)
	list, _ := fields.Get("resources")
	resources, _ := list.([]any)
	lines := make([][]byte, len(resources))
	for i, resource := range resources {
		if lines[i], err = catalog.Encode(resource, catalog.JSON); err != nil {
			return nil, err
		}
	}
	rest, err := catalog.Encode(slices.DeleteFunc(fields, func(e catalog.Entry) bool {
		return e.Key == "resources" || slices.Contains(agree.Volatile, e.Key)
	}), catalog.JSON)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "{\"resources\": [\n%s\n], %s\n", bytes.Join(lines, []byte(",\n")), rest[1:]), nil
}
