package conformance

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/agree"
)

// Answers holds a compiler's answer for each node, with catalogs as JSON.
type Answers map[string]agree.Answer

func (a Answers) add(file string, content []byte) {
	switch extension := filepath.Ext(file); extension {
	case ".json":
		a[strings.TrimSuffix(file, extension)] = agree.Answer{Catalog: content}
	case ".error":
		a[strings.TrimSuffix(file, extension)] = agree.Answer{Error: string(content)}
	}
}

// Nodes returns the nodes' names, sorted.
func (a Answers) Nodes() []string { return slices.Sorted(maps.Keys(a)) }

// Replace returns the answers with one path in place of another.
func (a Answers) Replace(old, path string) Answers {
	replaced := Answers{}
	for node, answer := range a {
		if answer.Catalog != nil {
			answer.Catalog = bytes.ReplaceAll(answer.Catalog, []byte(old), []byte(path))
		}
		answer.Error = strings.ReplaceAll(answer.Error, old, path)
		replaced[node] = answer
	}
	return replaced
}

// ReadAnswer reads what a compile left for one node in its output folder.
// If it left nothing, the error matches [fs.ErrNotExist].
func ReadAnswer(folder, node string) (agree.Answer, error) {
	for _, extension := range []string{".json", ".msgpack"} {
		if content, err := os.ReadFile(filepath.Join(folder, node+extension)); !errors.Is(err, fs.ErrNotExist) {
			return agree.Answer{Catalog: content}, err
		}
	}
	content, err := os.ReadFile(filepath.Join(folder, node+".error"))
	return agree.Answer{Error: string(content)}, err
}

// WriteAnswer stores an answer, whose catalog is JSON, as ReadAnswer expects it.
func WriteAnswer(folder, node string, answer agree.Answer) error {
	name, content, stale := node+".json", answer.Catalog, node+".error"
	if content == nil {
		name, content, stale = stale, []byte(answer.Error+"\n"), name
	}
	_ = os.Remove(filepath.Join(folder, stale)) // usually there is none
	return os.WriteFile(filepath.Join(folder, name), content, 0o600)
}
