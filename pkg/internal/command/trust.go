package command

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/paths"

	"github.com/spf13/pflag"
)

// vet applies the rule of trust to a value, and makes its paths relative to the file.
func (c *Config) vet(flags *Flags, name, value string) (string, error) {
	traits, sandboxed := flags.traits[name], flags.sandboxed()
	if sandboxed && traits&ChoosesSide != 0 {
		if err := c.requireTrust("choose the sides under --sandbox"); err != nil {
			return "", err
		}
	}
	if grants := flags.grants[name]; traits&Privileged != 0 || grants != nil && grants(value) {
		if err := c.requireTrust("grant host access, run a command or name a server"); err != nil {
			return "", err
		}
	}
	if traits&PairPath != 0 && traits&WritesPath != 0 {
		name, given, _ := strings.Cut(value, "=")
		if given == "" || given == "-" {
			return value, nil
		}
		path, err := c.path(given, true)
		return name + "=" + path, err
	}
	if traits&(PairPath|WordOrPath) != 0 {
		prefix, given := "", value
		if traits&PairPath != 0 {
			_, given, _ = strings.Cut(value, "=")
			prefix = strings.TrimSuffix(value, given)
		}
		path, err := c.path(given, sandboxed)
		if paths.Exists(path) && given != "" {
			value = prefix + paths.Absolute(path)
		}
		return value, err
	}
	if traits&(ReadsPath|WritesPath) == 0 || value == "" {
		return value, nil
	}
	names := []string{value}
	if traits&PathList != 0 {
		names = filepath.SplitList(value)
	}
	for i := range names {
		var err error
		if names[i], err = c.path(names[i], traits&WritesPath != 0 || sandboxed); err != nil {
			return "", err
		}
	}
	return strings.Join(names, string(filepath.ListSeparator)), nil
}

// path resolves a path that the file gives. If confined, a file that was only found cannot lead out of its folder.
func (c *Config) path(given string, confined bool) (string, error) {
	folder, path := filepath.Dir(c.file), filepath.Clean(given)
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	if confined && !paths.StaysIn(folder, path) {
		return path, c.requireTrust("lead out of its folder, as " + given + " does")
	}
	if confined && (paths.StaysIn(filepath.Join(folder, ".git"), path) || paths.InGit(strings.TrimPrefix(path, folder+"/"))) {
		return path, c.requireTrust("lead into .git, as " + given + " does")
	}
	return path, nil
}

func (c *Config) requireTrust(to string) error {
	if c.trusted {
		return nil
	}
	return fmt.Errorf("a %s that is only found may belong to the change under review, so it cannot %s; use the flag, or trust the file with --config %s", ConfigName, to, c.file)
}

func (f *Flags) sandboxed() bool {
	sandbox := f.Lookup("sandbox")
	return sandbox != nil && sandbox.Value.String() == "true"
}

// checkLinks refuses, under --sandbox, a path that lies in the change under review and leads
// out of it. Whoever wrote --facts nodes did not mean the link that the change put there.
func (c *Call) checkLinks() error {
	if !c.Flags.sandboxed() {
		return nil
	}
	reviewed := c.reviewedFolders()
	for _, flag := range c.Flags.all() {
		for _, given := range c.Flags.pathsOf(flag.Name) {
			names := []string{given}
			if links := c.Flags.links[flag.Name]; links != nil {
				names = append(names, links(given)...)
			}
			for _, name := range names {
				at := slices.IndexFunc(reviewed, func(folder string) bool { return paths.Within(folder, paths.Absolute(name)) })
				if at >= 0 && !paths.StaysIn(reviewed[at], name) {
					return fmt.Errorf("--%s: --sandbox does not follow the link that leads %s out of %s; if you trust its target, name that", flag.Name, name, reviewed[at])
				}
			}
		}
	}
	return nil
}

// reviewedFolders are those that the change may have written to, the outermost first.
func (c *Call) reviewedFolders() (folders []string) {
	if paths.Exists(".git") || c.Config != nil && !c.Config.trusted {
		folders = []string{"."}
	}
	if environments := c.Flags.pathsOf("environmentpath"); len(environments) > 0 {
		folders = append(folders, environments...)
	} else {
		folders = append(folders, c.Flags.pathsOf("code")...)
	}
	for i := range folders {
		folders[i] = paths.Absolute(folders[i])
	}
	return folders
}

// pathsOf returns the paths in a flag's value.
func (f *Flags) pathsOf(name string) []string {
	if f.traits[name]&(ReadsPath|WritesPath|PairPath|WordOrPath) == 0 {
		return nil
	}
	switch value := f.Lookup(name).Value.(type) {
	case *Pairs:
		return slices.Sorted(maps.Values(*value))
	case pflag.SliceValue:
		if f.traits[name]&PairPath == 0 {
			return value.GetSlice()
		}
		var names []string
		for _, pair := range value.GetSlice() {
			if _, given, found := strings.Cut(pair, "="); found {
				names = append(names, given)
			}
		}
		return names
	default:
		if text := value.String(); text != "" && f.traits[name]&PathList == 0 {
			return []string{text}
		}
		return filepath.SplitList(value.String())
	}
}

// Written returns the paths that all flags but one write to.
func (f *Flags) Written(except string) (names []string) {
	for _, flag := range f.all() {
		if flag.Name != except && f.Has(flag.Name, WritesPath) {
			names = append(names, f.pathsOf(flag.Name)...)
		}
	}
	return names
}

// LinksIn lists the links in a folder whose names end with a suffix.
func LinksIn(folder, suffix string) (links []string) {
	entries, _ := os.ReadDir(folder) // whoever reads it reports the fault
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 && strings.HasSuffix(entry.Name(), suffix) {
			links = append(links, filepath.Join(folder, entry.Name()))
		}
	}
	return links
}
