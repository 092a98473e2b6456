package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/settings"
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
	settings     *settings.Settings // nil if environment.conf is broken
	stray        []strayData
	origin       *origin // or nil
}

// openSide builds the snapshot for some options, and checks them. The given
// mounts, such as a git revision's, come first; what they leave out is mounted
// from the disk: the code, the module path and Hiera's global layer. The server's
// paths, the Puppetfile's modules and the stand-ins are added to either.
func (r *run) openSide(options engine.Options, mounts ...snapshot.Mount) (side, error) {
	return r.openSideAt(nil, options, mounts...)
}

// openSideAt is openSide for a version of the code that need not be the one on the disk.
func (r *run) openSideAt(at *origin, options engine.Options, mounts ...snapshot.Mount) (side, error) {
	m := &mounter{origin: at, mounts: slices.Clone(mounts), sandbox: r.flags.sandbox, isKey: r.isKey, note: r.Note}
	if m.add(options.Code); m.err != nil {
		return side{}, m.err
	}
	if at != nil && at.revision != nil {
		for _, submodule := range at.revision.EmptySubmodules() {
			r.Note("the submodule " + submodule + " was never fetched, so no change to its files is seen")
		}
	}
	if err := r.mountServerPaths(m, &options); err != nil {
		return side{}, err
	}
	data, err := r.mountOverlays(m, options.Code)
	if err != nil {
		return side{}, err
	}
	m.addModules(options.BaseModulePath...)
	if m.addGlobalLayer(options.HieraConfig); m.err != nil {
		return side{}, m.err
	}
	if options.HieraConfig != "" && !m.code.Covers(options.HieraConfig) {
		return side{}, checkPath("--hiera-config", options.HieraConfig, false)
	}
	known, err := settingsOf(m.code, options)
	if err != nil {
		return side{}, err
	}
	global := options.HieraConfig
	if known != nil {
		if global = known.HieraConfig; !m.sandbox {
			m.add(known.ModulePath...)
			m.add(known.Manifest)
			m.addGlobalLayer(global)
		}
	}
	m.addRestOfRepository(&options, known, r.flags.standIns.puppetfile)
	if err := r.mountModules(m, &options); err != nil {
		return side{}, err
	}
	m.mountCodeFolders(options.Code)
	if m.fromDisk(options.Code) && r.flags.standIns.movesFiles() {
		m.redirectLinks(options.Code)
	}
	r.withholdKeys(m.code, options, global)
	stray := slices.Concat(m.findStrayData(path.Join(options.Code, "hiera.yaml"), &options), m.findStrayData(global, &options))
	for _, folder := range stray {
		// A global layer's data is expected to lie beside it.
		if !folder.missing && at.holds(folder.folder) {
			continue
		}
		if folder.missing || r.command.name == "diff" || !isWithin(path.Dir(global), folder.folder) || global == "" {
			r.Note(folder.String())
		}
	}
	if len(data) > 0 {
		if err := m.addDataLayer(&options, global, data); err != nil {
			return side{}, err
		}
	}
	r.declareStandIns(&options)
	if known != nil && known.ConfigVersion != "" && options.Version == "" {
		if options.Version, err = r.versionOf(m.code, options); err != nil {
			return side{}, err
		}
	}
	return side{origin: m.origin, code: m.code, options: options, settings: known, stray: stray}, errors.Join(m.err, r.notePrivate(m.code, options.Code))
}

// settingsOf checks the options. It gives no settings if the code is at fault, which fails each node.
func settingsOf(code *snapshot.Snapshot, options engine.Options) (*settings.Settings, error) {
	environment, err := engine.Open(code, options, engine.Extensions{}, source.NewCache(1<<20))
	if err == nil {
		return environment.Settings(), nil
	}
	if failure, ok := errors.AsType[*diag.Error](err); ok && failure.Kind != diag.Input {
		return nil, nil
	}
	return nil, err
}

// versionOf returns the catalogs' version, or "" to have the worker run config_version.
func (r *run) versionOf(code *snapshot.Snapshot, options engine.Options) (string, error) {
	out := r.session.flags.Lookup("out")
	if name := r.command.name; name != "compile" && name != "doctor" && (out == nil || out.Value.String() == "") {
		return "not asked for", nil // no catalog is kept
	}
	if flags := r.flags; flags.server.URL == "" || flags.sandbox || flags.standIns.replay != "" {
		return "", nil
	}
	// A pool's workers run no commands, and lack the repository's history.
	environment, err := engine.Open(code, options, engine.Extensions{}, source.NewCache(1<<20))
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(r.lifetime(), r.flags.timeout)
	defer cancel()
	version, failure := environment.ConfigVersion(ctx, local.User())
	if failure != nil {
		return "", fmt.Errorf("config_version: %s; --set config_version= does without it", failure.Message)
	}
	return cmp.Or(version, " "), nil
}

// declareStandIns gives the options their stubs, and makes catalogs and the report say what is not real.
func (r *run) declareStandIns(options *engine.Options) {
	flags := &r.flags.standIns
	if options.EyamlPlaceholder {
		r.Note("eyaml secrets are stand-ins: do not deploy these catalogs")
	}
	if len(flags.overlays)+len(flags.data.pairs)+len(flags.files) > 0 {
		options.StandIns = append(slices.Clip(options.StandIns), "data")
		r.Note("some data or files are stand-ins: do not deploy these catalogs")
	}
	if options.Stubs = maps.Clone(flags.stubs.pairs); len(options.Stubs) > 0 {
		options.StandIns = append(slices.Clip(options.StandIns), "functions")
	}
}

// mounter grows a snapshot.
type mounter struct {
	origin  *origin
	mounts  []snapshot.Mount
	sandbox bool
	isKey   func(string) bool
	note    func(string)
	code    *snapshot.Snapshot
	err     error
}

// add mounts what exists and is not yet covered. What is covered may be a link
// that belongs to the change under review, and a mount would follow it anywhere.
func (m *mounter) add(paths ...string) {
	m.build()
	for _, name := range paths {
		if m.err != nil || m.code.Covers(name) {
			continue
		}
		var mount snapshot.Mount
		if mount, m.err = m.origin.mount(name); mount.FS != nil {
			m.mounts = append(m.mounts, mount)
			m.build()
		}
	}
}

func (m *mounter) build() {
	if m.err != nil {
		return
	}
	if m.code, m.err = snapshot.New(m.mounts...); m.err == nil && m.sandbox {
		m.code = m.code.Confined().Withholding(m.isKey)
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
			if m.sandbox && m.fromDisk(folder) && entry.Type()&os.ModeSymlink != 0 && leadsToModuleBeside(link) {
				m.mounts = append(m.mounts, snapshot.Dir(link))
			}
		}
	}
	m.build()
}

func leadsToModuleBeside(link string) bool {
	target, err := filepath.EvalSymlinks(link)
	_, beside := local.Inside(path.Dir(path.Dir(link)), path.Dir(target))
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
		_, belowHome := local.Inside(home, folder)
		_, holdsHome := local.Inside(folder, home)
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
func (r *run) withholdKeys(code *snapshot.Snapshot, options engine.Options, global string) {
	r.keys.Store(options.EyamlPrivateKey, true)
	for _, config := range []string{path.Join(options.Code, "hiera.yaml"), global} {
		for _, key := range hieraOption(code, config, "pkcs7_private_key") {
			key = inEnvironment(key, options.Environment)
			for _, name := range []string{absolute(key), path.Join(path.Dir(config), key)} {
				r.keys.Store(name, true)
				r.keys.Store(follow(code, name), true)
			}
		}
	}
}

// isKey reports whether a file must never be sent to a pool, or read in a sandbox.
func (r *run) isKey(name string) bool {
	_, named := r.keys.Load(name)
	return named || strings.HasSuffix(name, ".pkcs7.pem")
}
