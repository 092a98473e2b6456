package code

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/redact"
	"troupe/pkg/snapshot"
)

// Keys are the files that must never be sent to a pool, or read in a sandbox. The zero
// value is ready, and safe for concurrent use.
type Keys struct{ named sync.Map }

// Add names one more by its absolute path.
func (k *Keys) Add(name string) { k.named.Store(name, true) }

// Has reports whether a file is a key, by its name or because something has named it.
func (k *Keys) Has(name string) bool {
	_, named := k.named.Load(name)
	return named || strings.HasSuffix(name, ".pkcs7.pem")
}

// withholdKeys notes the private keys that a side names, in case they lie among its code.
func (o *Opener) withholdKeys(code *snapshot.Snapshot, options engine.Options, global string) {
	o.Keys.Add(options.EyamlPrivateKey)
	for _, config := range []string{path.Join(options.Code, "hiera.yaml"), global} {
		for _, key := range HieraOption(code, config, "pkcs7_private_key") {
			key = inEnvironment(key, options.Environment)
			for _, name := range []string{paths.Absolute(key), path.Join(path.Dir(config), key)} {
				o.Keys.Add(name)
				o.Keys.Add(Follow(code, name))
			}
		}
	}
}

// notePrivate learns the values that reports must hide. Each side may have its own.
func (o *Opener) notePrivate(code *snapshot.Snapshot, root string) error {
	for _, given := range o.StandIns.Private {
		name := paths.Absolute(given)
		from := code
		if _, err := code.Stat(path.Join(root, given)); err == nil && !path.IsAbs(given) {
			name = path.Join(root, given)
		} else if !code.Covers(name) {
			from, _ = snapshot.New(snapshot.Dir(name)) // the path is absolute
		}
		if _, err := from.Stat(name); err != nil && !paths.Exists(name) {
			if !paths.Within(root, name) {
				return fmt.Errorf("--private: %s does not exist", given)
			}
			o.Note(fmt.Sprintf("--private: %s is not in the code, so it hides nothing there", given))
		}
		o.Private = append(o.Private, privateValues(from, name, 0)...)
	}
	slices.Sort(o.Private)
	o.Private = slices.Compact(o.Private)
	return nil
}

func privateValues(code *snapshot.Snapshot, name string, depth int) (texts []string) {
	const maxDepth = 32 // a folder may link to itself
	if content, err := code.ReadFile(name); err == nil {
		return redact.Values(name, content)
	}
	entries, _ := code.ReadDir(name) // what cannot be read reaches no catalog either
	for _, entry := range entries {
		if depth < maxDepth && entry.Name() != ".git" {
			texts = append(texts, privateValues(code, path.Join(name, entry.Name()), depth+1)...)
		}
	}
	return texts
}
