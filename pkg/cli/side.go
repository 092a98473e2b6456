package cli

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/localhost"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/source"
	"troupe/pkg/internal/yaml"
	"troupe/pkg/snapshot"
)

// side is one version of the code, with the way to compile it.
type side struct {
	code    *snapshot.Snapshot
	options engine.Options
	// environments, if set, has each node compiled in its own, in place of this one.
	environments *environmentPath
}

// openSide builds the snapshot for some options, and checks them. The given
// mounts, such as a git revision's, come first; what they leave out is mounted
// from the disk: the code, the module path and Hiera's global layer.
func (r *run) openSide(options engine.Options, mounts ...snapshot.Mount) (side, error) {
	m := mounter{mounts: slices.Clone(mounts), sandbox: r.flags.sandbox}
	m.add(options.Code)
	m.addModules(options.BaseModulePath...)
	m.addGlobalLayer(options.HieraConfig)
	if m.err != nil {
		return side{}, m.err
	}
	environment, err := engine.Open(m.code, options, engine.Extensions{}, source.NewCache(1<<20))
	if failure, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || failure.Kind == diag.Input) {
		return side{}, err // any other fault is the code's, and fails each node
	}
	if err == nil && !m.sandbox {
		settings := environment.Settings()
		m.add(settings.ModulePath...)
		m.add(settings.Manifest)
		m.addGlobalLayer(settings.HieraConfig)
	}
	r.withholdKeys(m.code, options)
	if options.EyamlPlaceholder {
		r.Note("eyaml secrets are stand-ins: do not deploy these catalogs")
	}
	return side{code: m.code, options: options}, m.err
}

// mounter grows a snapshot.
type mounter struct {
	mounts  []snapshot.Mount
	sandbox bool
	code    *snapshot.Snapshot
	err     error
}

// add mounts what exists and is not yet covered. What is covered may be a link
// that belongs to the change under review, and a mount would follow it anywhere.
func (m *mounter) add(paths ...string) {
	m.build()
	for _, name := range paths {
		if m.err == nil && !m.code.Covers(name) && exists(name) {
			m.mounts = append(m.mounts, snapshot.Dir(name))
			m.build()
		}
	}
}

func (m *mounter) build() {
	if m.code, m.err = snapshot.New(m.mounts...); m.err == nil && m.sandbox {
		m.code = m.code.Confined()
	}
}

// addModules mounts folders of the module path. Debian's modules are links into
// a folder beside theirs, and a sandbox may follow such a link to a module.
func (m *mounter) addModules(folders ...string) {
	for _, folder := range folders {
		if m.build(); m.err != nil || m.code.Covers(folder) {
			continue
		}
		m.add(folder)
		entries, _ := os.ReadDir(folder) // Puppet passes over a folder that is not there
		for _, entry := range entries {
			link := path.Join(folder, entry.Name())
			if m.sandbox && entry.Type()&os.ModeSymlink != 0 && leadsToModuleBeside(link) {
				m.mounts = append(m.mounts, snapshot.Dir(link))
			}
		}
	}
	m.build()
}

func leadsToModuleBeside(link string) bool {
	target, err := filepath.EvalSymlinks(link)
	_, beside := localhost.Inside(path.Dir(path.Dir(link)), path.Dir(target))
	return err == nil && beside && (exists(target+"/metadata.json") || exists(target+"/manifests") || exists(target+"/lib/puppet"))
}

// addGlobalLayer mounts a global hiera.yaml with its data, and not the whole of its
// folder, which on a server holds the keys.
func (m *mounter) addGlobalLayer(config string) {
	if m.add(config); m.err != nil || config == "" {
		return
	}
	home := path.Dir(config)
	for _, folder := range append(hieraOption(m.code, config, "datadir"), "data") {
		if fixed, _, varies := strings.Cut(folder, "%{"); varies {
			folder, _ = path.Split(fixed)
		}
		if !path.IsAbs(folder) {
			folder = path.Join(home, folder)
		}
		_, belowHome := localhost.Inside(home, folder)
		_, holdsHome := localhost.Inside(folder, home)
		if !holdsHome && (belowHome || !m.sandbox) {
			m.add(path.Clean(folder))
		}
	}
}

// hieraOption returns every value that a hiera.yaml has for a key, at any level.
func hieraOption(code *snapshot.Snapshot, config, key string) (values []string) {
	content, _ := code.ReadFile(config) // the compile reports a file that is bad
	document, _ := yaml.Parse(content, yaml.Options{})
	var visit func(node *yaml.Value)
	visit = func(node *yaml.Value) {
		if found := node.Get(key); found != nil {
			values = append(values, found.Text)
		}
		for _, item := range node.Items {
			visit(item)
		}
		for _, pair := range node.Pairs {
			visit(pair.Value)
		}
	}
	if document != nil {
		visit(document)
	}
	return values
}

// withholdKeys notes the private keys that a side names, in case they lie among its code.
func (r *run) withholdKeys(code *snapshot.Snapshot, options engine.Options) {
	r.keys.Store(options.EyamlPrivateKey, true)
	for _, config := range []string{path.Join(options.Code, "hiera.yaml"), options.HieraConfig} {
		for _, key := range hieraOption(code, config, "pkcs7_private_key") {
			r.keys.Store(absolute(key), true)
			r.keys.Store(path.Join(path.Dir(config), key), true)
		}
	}
}

// isKey reports whether a file must never be sent to a pool.
func (r *run) isKey(name string) bool {
	_, named := r.keys.Load(name)
	return named || strings.HasSuffix(name, ".pkcs7.pem")
}
