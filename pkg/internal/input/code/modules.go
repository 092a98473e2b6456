package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/input/puppetfile"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/report"
	"troupe/pkg/snapshot"
)

// mountModules puts the modules of a side's Puppetfile where they would be deployed.
func (o *Opener) mountModules(ctx context.Context, m *mounter, options *engine.Options) error {
	modules, err := o.readPuppetfile(ctx, o.forPuppetfile(ctx, m, options.Code), options.Code)
	if err != nil {
		return err
	}
	o.owned.add(options.Code, modules)
	m.listed = pathSet{}
	if !o.StandIns.Puppetfile && m.has(path.Join(options.Code, "Puppetfile")) {
		m.listed.add(options.Code)
	}
	given := map[string]string{}
	for title, folder := range o.StandIns.Modules {
		given[title[strings.LastIndexAny(title, "-/")+1:]] = folder
	}
	o.noteUnlisted(m.code, options.Code, modules)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(modules, func(module puppetfile.Module) bool { return module.Name == name }) {
			modules = append(modules, puppetfile.Module{Name: name, Folder: path.Join(moduleFolder(m.code, *options), name)})
		}
	}
	var wanted []puppetfile.Module
	for _, module := range modules {
		m.listed[module.In(options.Code)] = module.Kind != puppetfile.Local
		switch folder := given[module.Name]; {
		case folder == SkipModule || folder == "" && module.Kind == puppetfile.Local:
		case folder == "":
			wanted = append(wanted, module)
		default:
			if err := m.place("--module "+module.Name, module.In(options.Code), folder, options.Code); err != nil {
				return err
			}
		}
	}
	return o.download(ctx, m, options, wanted)
}

func (o *Opener) readPuppetfile(ctx context.Context, code *snapshot.Snapshot, root string) ([]puppetfile.Module, error) {
	file := path.Join(root, "Puppetfile")
	if _, err := code.Stat(file); !o.StandIns.Puppetfile || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	outside := local.User()
	if o.Sandbox {
		outside = local.Sandbox()
	}
	modules, err := puppetfile.Parse(ctx, code, file, outside)
	if err != nil {
		return nil, fmt.Errorf("%w; --puppetfile=false does without the Puppetfile", err)
	}
	for _, module := range modules {
		if o.Sandbox && path.IsAbs(module.Folder) {
			return nil, fmt.Errorf("%s: --sandbox keeps modules in the code, and moduledir puts %s at %s", paths.Shown(module.Pos.String()), module.Name, module.Folder)
		}
	}
	return modules, nil
}

// controlBranch returns what :control_branch stands for in an environment.
func (o *Opener) controlBranch(m *mounter, options *engine.Options) string {
	if m.origin != nil && m.origin.Branch != "" {
		return m.origin.Branch
	}
	return cmp.Or(o.StandIns.ControlBranch, puppetfile.DeployedBranch(m.code, options.Code), options.Environment)
}

// moduleFolder returns the place for a module that no Puppetfile lists: the first of the module path's inside the code.
func moduleFolder(code *snapshot.Snapshot, options engine.Options) string {
	if known, _ := settingsOf(code, options); known != nil {
		for _, folder := range known.ModulePath {
			if inner, inside := strings.CutPrefix(folder, options.Code+"/"); inside {
				return inner
			}
		}
	}
	return "modules"
}

// noteUnlisted names the modules that r10k would remove from where it deploys.
func (o *Opener) noteUnlisted(code *snapshot.Snapshot, root string, modules []puppetfile.Module) {
	if len(modules) == 0 {
		return
	}
	folder := path.Dir(modules[0].Folder)
	entries, _ := code.ReadDir(path.Dir(modules[0].In(root))) // a fresh clone has no such folder
	var unlisted []string
	for _, entry := range entries {
		if entry.IsDir() && !slices.ContainsFunc(modules, func(m puppetfile.Module) bool { return m.Folder == path.Join(folder, entry.Name()) }) {
			unlisted = append(unlisted, entry.Name())
		}
	}
	if len(unlisted) > 0 && folder != "." {
		o.Note(fmt.Sprintf("%s/ holds modules that the Puppetfile does not list, which are used although a deploy may remove them: %s", folder, report.List(unlisted, 10)))
	}
}

func (o *Opener) download(ctx context.Context, m *mounter, options *engine.Options, modules []puppetfile.Module) error {
	if len(modules) == 0 {
		return nil
	}
	if given := o.StandIns; o.modules == nil {
		if given.cacheFolder() == "" {
			return errors.New("the Puppetfile's modules need a cache, and the user has no home: name a folder with --module-cache")
		}
		if given.ForgeToken != "" && given.Forge == "" {
			return errors.New("--forge-token needs --forge: it is not sent to a Forge that only the Puppetfile names")
		}
		o.modules = &puppetfile.Cache{
			Folder: given.cacheFolder(), Forge: given.Forge, Token: given.ForgeToken,
			Offline: given.Offline, Sandbox: o.Sandbox, TrustedSources: given.TrustedSources, Note: o.Note,
		}
	}
	if m.origin != nil && m.origin.Trusted {
		o.modules.Trust(modules)
	}
	var faults []string
	for _, got := range o.modules.Get(ctx, modules, puppetfile.Environment{Folder: options.Code, Branch: o.controlBranch(m, options)}) {
		at := got.In(options.Code)
		switch {
		case got.Err != nil && o.Missing != nil:
			o.Missing[got.Name] = got
		case got.Err != nil:
			faults = append(faults, fmt.Sprintf("  %s: %s: %v", report.Line(paths.Shown(got.Pos.String())), got.Title(), got.Err))
		case got.Files == at && m.sandbox && !paths.StaysIn(options.Code, at):
			return fmt.Errorf("--sandbox: %s leads out of the code", got.Folder)
		case got.Files != at || path.IsAbs(got.Folder) || !m.fromDisk(options.Code):
			m.put(snapshot.Mount{Path: at, FS: snapshot.Dir(got.Files).FS})
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("cannot get %s:\n%s\nreplace one with --module NAME=DIR, leave it out with --module NAME=skip, or use only what is there with --puppetfile=false",
			report.Count(len(faults), "module"), strings.Join(faults, "\n"))
	}
	m.build()
	return m.err
}
