package doctor

// What a repository's files tell without a compile: where its code, its modules and its data are.

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/types/semver"
	"troupe/pkg/internal/report"
)

// nearFolders lists those up to two levels below the code, but for the tests' and the modules' own.
func (x *index) nearFolders() (folders []string) {
	for _, outer := range x.folders(x.Options.Code) {
		if !forTests.MatchString(x.shown(outer)) {
			folders = append(folders, outer)
			if !slices.Contains(x.modulePath(), outer) {
				folders = append(folders, slices.DeleteFunc(x.folders(outer), func(inner string) bool { return forTests.MatchString(path.Base(inner)) })...)
			}
		}
	}
	return folders
}

// findCode looks for the environment below a folder that is none.
func (d *doctor) findCode() {
	x := d.index
	signs := func(folder string) (count int) {
		for _, name := range []string{"environment.conf", "manifests/site.pp", "manifests", "hiera.yaml", "Puppetfile"} {
			if x.exists(path.Join(folder, name)) {
				count++
			}
		}
		if count > 0 && path.Base(folder) == "production" {
			count++
		}
		return count
	}
	folders := x.nearFolders()
	if len(folders) == 0 || x.exists(x.Options.Code+"/environment.conf") || x.exists(x.Options.Code+"/manifests") || d.given.Facts && x.exists(x.Options.Code+"/modules") {
		return
	}
	best := slices.MaxFunc(folders, func(a, b string) int { return signs(a) - signs(b) })
	if signs(best) >= max(2, signs(x.Options.Code)+1) {
		d.prescribe(Obstacle{Kind: Code, Name: x.shown(best), Message: "the environment is in " + x.shown(best), Mends: []Mend{{Flag: "code", Value: best}}})
	}
}

// findManifest takes the usual folder if environment.conf names a main manifest that is not there.
func (d *doctor) findManifest() {
	x := d.index
	usual := path.Join(x.Options.Code, "manifests")
	if _, set := x.Options.Settings["manifest"]; set || x.Settings == nil || x.exists(x.Settings.Manifest) || !slices.ContainsFunc(x.below(usual, maxDepth), isManifest) {
		return
	}
	d.prescribe(Obstacle{
		Kind: Code, Name: "manifest", Pos: diag.Pos{File: path.Join(x.Options.Code, "environment.conf")},
		Message: "there is no main manifest at " + x.shown(x.Settings.Manifest), Mends: []Mend{{Flag: "set", Key: "manifest", Value: "manifests"}},
	})
}

// findData puts Hiera's global layer and its folders in their places.
func (d *doctor) findData(ctx context.Context) error {
	for changed := true; changed; {
		if err := d.open(ctx); err != nil {
			return err
		}
		changed = d.site.Settings != nil && (d.findVersion() || d.findConfig() || d.findDatadirs())
	}
	return nil
}

// findVersion chooses Puppet 7 for a site most of whose modules rule a later one out.
func (d *doctor) findVersion() bool {
	if d.given.Puppet || d.site.Settings.Major <= 7 {
		return false
	}
	version, _ := semver.Parse(d.site.Settings.Version) // it is one that troupe knows
	var old []string
	stated := 0
	for _, module := range d.index.modules() {
		var metadata struct {
			Requirements []struct {
				Name  string
				Range string `json:"version_requirement"`
			}
		}
		_ = json.Unmarshal([]byte(d.index.text(module+"/metadata.json")), &metadata) // most of a site's own have none
		for _, requirement := range metadata.Requirements {
			if allowed, err := semver.ParseRange(requirement.Range); err == nil && (requirement.Name == "puppet" || requirement.Name == "openvox") {
				stated++
				if !allowed.Contains(version) {
					old = append(old, path.Base(module))
				}
			}
		}
	}
	return len(old) >= 3 && 2*len(old) > stated && d.prescribe(Obstacle{
		Kind: Version, Name: "7", Message: "most modules rule Puppet " + d.site.Settings.Version + " out, such as " + report.List(old, 3),
		Advice: "give --puppet if the site runs another version", Mends: []Mend{{Flag: "puppet", Value: "7"}},
	})
}

// findConfig looks for the server's global hiera.yaml, if the environment has none that Puppet would use.
func (d *doctor) findConfig() bool {
	x := d.index
	own := path.Join(x.Options.Code, "hiera.yaml")
	if version := x.document(own).Get("version"); x.Settings.HieraConfig != "" || version != nil && version.Int >= 4 {
		return false
	}
	if x.configs == nil {
		x.configs = append([]string{}, x.hieraConfigs()...)
	}
	configs := slices.Clone(x.configs)
	if len(configs) == 0 {
		return false
	}
	config := configs[0]
	o := Obstacle{
		Kind: Data, Name: x.shown(config), Pos: diag.Pos{File: config}, Mends: []Mend{{Flag: "hiera-config", Value: config}},
		Message: "the environment has no hiera.yaml of version 5, and this looks like the server's global one",
	}
	if len(configs) > 1 {
		for i, other := range configs {
			configs[i] = x.shown(other)
		}
		o.Advice = "it could also be " + report.List(configs[1:], 5)
	}
	// A relative datadir starts from where the file is deployed.
	datadirs := code.HieraOption(x.Snapshot, config, "datadir")
	if slices.ContainsFunc(datadirs, func(folder string) bool {
		first, _, _ := strings.Cut(folder, "/")
		return first != "" && !x.exists(path.Join(path.Dir(config), first))
	}) {
		deployed := path.Join(code.ServerFolders[0], "hiera.yaml")
		o.Mends = []Mend{{Flag: "mount", Key: deployed, Value: x.shown(config)}, {Flag: "hiera-config", Value: deployed}}
	}
	if config == own && !d.given.Puppet && x.Settings.Major > 7 { // later ones refuse such a file in an environment
		o.Mends = append(o.Mends, Mend{Flag: "puppet", Value: "7"})
	}
	return d.prescribe(o)
}

var (
	hasHierarchy = regexp.MustCompile(`(?m)^:?hierarchy:`)
	forServers   = regexp.MustCompile(`prod|live|master|server`)
)

// hieraConfigs lists the files that could be a global hiera.yaml, the likeliest first.
func (x *index) hieraConfigs() (configs []string) {
	scores := map[string]int{}
	all := slices.DeleteFunc(x.below(x.Options.Code, 6), func(name string) bool { return !paths.IsData(name) })
	for _, file := range all {
		name := x.shown(file)
		if !strings.Contains(name, "hiera") || !hasHierarchy.MatchString(x.text(file)) ||
			path.Base(file) == "hiera.yaml" && path.Dir(file) != x.Options.Code && (x.isModule(path.Dir(file)) || x.isModuleData(path.Dir(file))) || strings.Contains(name, "/spec/") {
			continue
		}
		configs = append(configs, file)
		// The server's reaches the most data, and names no test's.
		reached := map[string]bool{}
		for _, l := range x.levelsOf(file) {
			_, rest, _ := strings.Cut(l.pattern.String(), regexp.QuoteMeta(l.datadir))
			own := cmp.Or(x.ownFolder(l.datadir), x.shown(l.datadir))
			pattern, err := regexp.Compile("^" + rest)
			folder := path.Join(x.Options.Code, own)
			for _, data := range all {
				if inner, below := strings.CutPrefix(data, folder); below && err == nil && pattern.MatchString(inner) {
					reached[data] = true
				}
			}
		}
		scores[file] = 4 * (1 + len(reached))
		if forServers.MatchString(path.Base(file)) || name == "hiera.yaml" {
			scores[file] *= 2
		}
		if forTests.MatchString(name) || slices.ContainsFunc(code.HieraOption(x.Snapshot, file, "datadir"), forTests.MatchString) {
			scores[file] -= 1 << 30
		}
	}
	slices.SortStableFunc(configs, func(a, b string) int { return cmp.Or(scores[b]-scores[a], len(a)-len(b)) })
	return configs
}

func (x *index) isModuleData(folder string) bool {
	return path.Base(folder) == "data" && path.Dir(folder) != x.Options.Code && x.isModule(path.Dir(folder))
}

var forSecrets = regexp.MustCompile(`(?i)private|secret|secure|vault`)

// ownFolder returns the folder of the code whose path is the longest end of a server's, or "". What
// the server keeps apart as private is not the repository's folder of the same last name.
func (x *index) ownFolder(folder string) string {
	for rest, more := folder, true; more; {
		var dropped string
		if dropped, rest, more = strings.Cut(rest, "/"); forSecrets.MatchString(dropped) && !paths.Within(path.Join(folder, ".."), x.Options.Code) {
			break
		} else if rest != "" && x.isFolder(path.Join(x.Options.Code, rest)) {
			return rest
		}
	}
	return ""
}

// findDatadirs mounts the repository's data where the server has it. A folder that a level has already would turn the order around.
func (d *doctor) findDatadirs() bool {
	x := d.index
	strays := slices.SortedStableFunc(slices.Values(x.Stray), func(a, b code.StrayData) int { return len(a.Folder) - len(b.Folder) })
	for _, stray := range strays {
		if paths.Within(x.Options.Code, stray.Folder) || !stray.Missing && (x.Snapshot.Covers(stray.Folder) || !paths.Within(x.Options.Code, code.Follow(x.Snapshot, stray.Config))) {
			continue
		}
		o, own := Obstacle{Kind: Data, Name: stray.Folder, Pos: diag.Pos{File: stray.Config}}, x.ownFolder(stray.Folder)
		taken := slices.ContainsFunc(x.hierarchy(), func(l *level) bool {
			return paths.Within(path.Join(x.Options.Code, own), code.Follow(x.Snapshot, l.datadir))
		})
		if own == "" || taken {
			o.Message, o.Advice = "the datadir "+stray.Folder+" is not in the repository", "its keys get stand-ins, unless you have a copy to mount"
			o.Mends = []Mend{{Flag: "mount", Key: stray.Folder, Value: "path/to/" + path.Base(stray.Folder), Untried: true}}
		} else {
			o.Message = fmt.Sprintf("the datadir %s is the server's path for the repository's %s", stray.Folder, own)
			o.Mends = []Mend{{Flag: "mount", Key: stray.Folder, Value: own}}
		}
		if (stray.Missing || !o.Mends[0].Untried) && d.prescribe(o) {
			return true
		}
	}
	return false
}
