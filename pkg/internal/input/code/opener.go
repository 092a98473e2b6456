// Package code turns a folder or a git revision into a Side: the snapshot that a
// server would hold after a deploy of it, with the options to compile it.
package code

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"troupe/pkg/internal/input/puppetfile"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/snapshot"
)

// An Opener opens the sides of one run, which share their downloads and their secrets.
// It is not safe for concurrent use.
type Opener struct {
	StandIns *StandIns
	Sandbox  bool
	// Compared says that the sides are those of a diff, which is blind to what lies outside them.
	Compared bool
	// Version, if set, answers for an environment's config_version. With "" the worker runs the command.
	Version func(context.Context, *snapshot.Snapshot, engine.Options) (string, error)
	// Keys gains the keys that the sides name.
	Keys *Keys
	// Note gets what a reader of the report must know. Under an environment path it is called until the run ends.
	Note func(string)
	// Missing, if not nil, gathers the modules that cannot be had, which are otherwise an error.
	Missing map[string]puppetfile.Got
	// PrivateOnHost gathers the secret files and folders that lie outside the sides.
	PrivateOnHost []string

	modules *puppetfile.Cache
	secrets secretFiles
	owned   ownership
}

// Open returns the side that the options describe, read from this machine's disk.
func (o *Opener) Open(ctx context.Context, given Options) (Side, error) {
	if given.EnvironmentPath != "" {
		return o.openEnvironments(ctx, given)
	}
	options := given.Engine()
	if err := paths.WantFolder("--code", options.Code); err != nil {
		return Side{}, err
	}
	if options.HieraConfig != "" && !o.StandIns.MovesFiles() {
		if err := paths.WantFile("--hiera-config", options.HieraConfig); err != nil {
			return Side{}, err
		}
	}
	for _, folder := range options.BaseModulePath {
		// Puppet passes over a folder that is not there.
		if err := paths.WantFolder("--basemodulepath", folder); err != nil {
			o.Note(err.Error())
		}
	}
	if !IsEnvironment(options.Code) {
		o.Note(fmt.Sprintf("%s has no manifests, modules or environment.conf: is --code right?", options.Code))
	}
	return o.OpenAt(ctx, nil, options)
}

// IsEnvironment reports whether a folder on the disk looks like code.
func IsEnvironment(folder string) bool {
	return slices.ContainsFunc([]string{"environment.conf", "manifests", "modules"}, func(name string) bool { return paths.Exists(filepath.Join(folder, name)) })
}
