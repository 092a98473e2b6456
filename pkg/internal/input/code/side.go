package code

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

// Side is one version of the code, with the way to compile it.
type Side struct {
	Snapshot *snapshot.Snapshot
	Options  engine.Options
	// Environments, if set, has each node compiled in its own, in place of this one.
	Environments *Environments
	Settings     *settings.Settings // nil if environment.conf is broken
	Stray        []StrayData
	Origin       *Origin // or nil
	// StandInPaths are the files, and folders of data, that stand in for the server's.
	StandInPaths []string
}

// OpenAt builds the snapshot of an origin, and checks the options. What the origin does not hold
// is mounted from the disk: the module path and Hiera's global layer. The server's paths, the
// Puppetfile's modules and the stand-ins are added to it.
func (o *Opener) OpenAt(ctx context.Context, at *Origin, options engine.Options) (Side, error) {
	m := &mounter{origin: at, sandbox: o.Sandbox, isKey: o.Keys.Has, note: o.Note}
	if at != nil && at.repository != nil {
		o.secrets.ofOrigins = at.repository.tree
	}
	m.add(options.Code)
	if m.err != nil {
		return Side{}, m.err
	}
	o.noteUnreadable(at)
	if err := o.mountServerPaths(m, &options); err != nil {
		return Side{}, err
	}
	own := len(m.mounts)
	data, err := o.mountOverlays(m, options.Code)
	if err != nil {
		return Side{}, err
	}
	var standIns []string
	for _, mount := range m.mounts[own:] {
		standIns = append(standIns, mount.Path)
	}
	m.addModules(options.BaseModulePath...)
	m.addGlobalLayer(options.HieraConfig)
	if m.err != nil {
		return Side{}, m.err
	}
	if options.HieraConfig != "" && !m.code.Covers(options.HieraConfig) {
		return Side{}, paths.WantFile("--hiera-config", options.HieraConfig)
	}
	known, err := settingsOf(m.code, options)
	if err != nil {
		return Side{}, err
	}
	global := options.HieraConfig
	if known != nil {
		global = known.HieraConfig
		if !m.sandbox {
			m.add(known.ModulePath...)
			m.add(known.Manifest)
			m.addGlobalLayer(global)
		}
	}
	m.addRestOfRepository(&options, known)
	o.separateModules(ctx, m, options.Code, known)
	if err := o.mountModules(ctx, m, &options); err != nil {
		return Side{}, err
	}
	m.mountCodeFolders(options.Code)
	if o.StandIns.MovesFiles() {
		m.redirectLinks(options.Code)
	}
	o.withholdKeys(m.code, options, global)
	stray := slices.Concat(m.findStrayData(path.Join(options.Code, "hiera.yaml"), &options), m.findStrayData(global, &options))
	for _, folder := range stray {
		// A global layer's data is expected to lie beside it.
		if !folder.Missing && (at.Holds(folder.Folder) || o.StandIns.differsBySide(folder.Folder)) {
			continue
		}
		if folder.Missing || o.Compared || !paths.Within(path.Dir(global), folder.Folder) || global == "" {
			o.Note(folder.String())
		}
	}
	if len(data) > 0 {
		if err := m.addDataLayer(&options, global, data); err != nil {
			return Side{}, err
		}
	}
	if options.MissingData, err = o.missingData(); err != nil {
		return Side{}, err
	}
	o.declareStandIns(&options)
	if known != nil && known.ConfigVersion != "" && options.Version == "" && o.Version != nil {
		if options.Version, err = o.Version(ctx, m.code, options); err != nil {
			return Side{}, err
		}
	}
	if m.err != nil {
		return Side{}, m.err
	}
	privacy, err := o.privacy(ctx, m, &options, known)
	return Side{Origin: m.origin, Snapshot: m.code.WithPrivacy(privacy), Options: options, Settings: known, Stray: stray, StandInPaths: standIns}, err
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

// declareStandIns gives the options their stubs, and makes catalogs and the report say what is not real.
func (o *Opener) declareStandIns(options *engine.Options) {
	given := o.StandIns
	if len(given.Overlays)+len(given.Data)+len(given.MissingData)+len(given.Files) > 0 {
		options.StandIns = append(slices.Clip(options.StandIns), "data")
		o.Note("some data or files are stand-ins: do not deploy these catalogs")
	}
	if options.Stubs = maps.Clone(given.Stubs); len(options.Stubs) > 0 {
		options.StandIns = append(slices.Clip(options.StandIns), "functions")
	}
}

// Commit returns the side's revision, or the one that is checked out in its folder, or "".
func (s Side) Commit(ctx context.Context) string {
	folder := s.Options.Code
	if s.Origin != nil {
		if s.Origin.IsRevision() {
			return s.Origin.commit
		}
		folder = s.Origin.Folder
	}
	return (&repository{top: folder}).commit(ctx, "HEAD")
}
