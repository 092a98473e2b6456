package code

import (
	"path"
	"strings"
	"sync"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/snapshot"
)

// Keys are the files that must never be sent to a pool, or read in a sandbox: keys, and what
// runs write. The zero value is ready, and safe for concurrent use.
type Keys struct{ named, folders sync.Map }

// Add names one more by its absolute path.
func (k *Keys) Add(name string) {
	if name != "" {
		k.named.Store(name, true)
		k.named.Store(paths.Real(name), true)
	}
}

// AddFolder names those files of a folder for whose names owns is true.
func (k *Keys) AddFolder(folder string, owns func(name string) bool) {
	k.folders.Store(folder, owns)
	k.folders.Store(paths.Real(folder), owns)
}

// Has reports whether a file is a key, by its name or because something has named it.
func (k *Keys) Has(name string) bool {
	if owns, found := k.folders.Load(path.Dir(name)); found && owns.(func(string) bool)(path.Base(name)) {
		return true
	}
	_, named := k.named.Load(name)
	return named || strings.HasSuffix(name, ".pkcs7.pem")
}

// withholdKeys notes the private keys that a side names, in case they lie among its code.
func (o *Opener) withholdKeys(code *snapshot.Snapshot, options engine.Options, global string) {
	o.Keys.Add(options.EyamlPrivateKey)
	for _, config := range []string{path.Join(options.Code, "hiera.yaml"), global} {
		for _, key := range HieraOption(code, config, "pkcs7_private_key") {
			key = InEnvironment(key, options.Environment)
			for _, name := range []string{paths.Absolute(key), path.Join(path.Dir(config), key)} {
				o.Keys.Add(name)
				o.Keys.Add(Follow(code, name))
			}
		}
	}
}
