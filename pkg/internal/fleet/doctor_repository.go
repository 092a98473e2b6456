package fleet

// What the doctor can tell from a repository's files, without a compile.

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/doctor"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/input/puppetfile"
	"troupe/pkg/internal/paths"
	"troupe/pkg/snapshot"
)

// findNodes makes nodes up if nothing names any.
func (d *examination) findNodes(side code.Side) {
	amendments, _ := d.request.Nodes.amendments() // opening the nodes reports it
	if d.request.Nodes.hasSystem(amendments) || d.request.Nodes.hasFacts() && len(d.request.Nodes.ClassGlobs) == 0 {
		return
	}
	diagnosis := doctor.Diagnosis{
		Kind: doctor.Facts, Message: "nothing gives the nodes' facts", Mends: []doctor.Mend{{Flag: "os", Value: "debian-12"}},
		Advice: "name the systems that the fleet runs, or real facts with --facts or --puppetdb",
	}
	if side.Settings != nil && len(amendments)+len(d.request.Nodes.Globs)+len(d.request.Nodes.ClassGlobs) == 0 && d.request.Nodes.Classifier.Command == "" {
		names, _ := inventory.NodeBlocks(side.Snapshot, side.Settings.Manifest, defaultNode)
		for _, glob := range []string{"role::*", "roles::*"} {
			if len(diagnosis.Mends) == 1 && !slices.ContainsFunc(names, func(name string) bool { return name != defaultNode }) && len(inventory.Classes(side.Snapshot, side.Settings.ModulePath, glob)) > 0 {
				diagnosis.Mends = append(diagnosis.Mends, doctor.Mend{Flag: "each-class", Value: glob})
			}
		}
	}
	d.add(diagnosis)
	d.found[len(d.found)-1].all = true
}

func missingModule(got puppetfile.Got) doctor.Diagnosis {
	return doctor.Diagnosis{
		Kind: doctor.Module, Name: got.Name, Pos: got.Pos, Message: fmt.Sprintf("cannot get %s: %v", got.Title(), got.Err),
		Advice: "if nodes need it, name a folder with a copy in place of skip",
		Mends:  []doctor.Mend{{Flag: "module", Key: got.Name, Value: code.SkipModule}},
	}
}

// findData looks for Hiera data that the repository has and the compiles do not reach.
func (d *examination) findData(side code.Side) (found []doctor.Diagnosis) {
	root := side.Options.Code
	for _, stray := range side.Stray {
		own := ownFolder(side.Snapshot, root, stray.Folder)
		if own != "" && !paths.Within(root, stray.Folder) && d.request.StandIns.Mounts[stray.Folder] == "" && (stray.Missing || paths.Within(root, code.Follow(side.Snapshot, stray.Config))) {
			found = append(found, doctor.Diagnosis{
				Kind: doctor.Data, Name: stray.Folder, Pos: diag.Pos{File: stray.Config},
				Message: fmt.Sprintf("the datadir %s is the server's path for the repository's %s", stray.Folder, own),
				Mends:   []doctor.Mend{{Flag: "mount", Key: stray.Folder, Value: own}},
			})
		}
	}
	if _, err := side.Snapshot.Stat(path.Join(root, "hiera.yaml")); err == nil || side.Settings == nil || side.Settings.HieraConfig != "" {
		return found
	}
	if configs := hieraConfigs(side.Snapshot, root, 0); len(configs) > 0 {
		config := slices.MinFunc(configs, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		own := strings.TrimPrefix(config, root+"/")
		mends := []doctor.Mend{{Flag: "hiera-config", Value: path.Join(d.request.Code.Folder, own)}}
		if slices.ContainsFunc(code.HieraOption(side.Snapshot, config, "datadir"), func(folder string) bool { return strings.HasPrefix(folder, "environments/") }) {
			deployed := path.Join(code.ServerFolders[0], "hiera.yaml")
			mends = []doctor.Mend{{Flag: "mount", Key: deployed, Value: own}, {Flag: "hiera-config", Value: deployed}}
		}
		found = append(found, doctor.Diagnosis{
			Kind: doctor.Data, Name: own, Pos: diag.Pos{File: config}, Mends: mends,
			Message: "the environment has no hiera.yaml, and this looks like the server's global one",
		})
	}
	return found
}

// ownFolder returns the folder of the code whose path is the longest end of a server's, or "".
func ownFolder(files *snapshot.Snapshot, root, folder string) string {
	for rest, more := folder, true; more; {
		if _, rest, more = strings.Cut(rest, "/"); rest != "" {
			if info, err := files.Stat(path.Join(root, rest)); err == nil && info.IsDir() {
				return rest
			}
		}
	}
	return ""
}

var notDeployed = regexp.MustCompile(`^(\.|spec$|tests?$|examples?$|.*vagrant)`)

// hieraConfigs finds the files called hiera.yaml that are no module's own and no test's.
func hieraConfigs(files *snapshot.Snapshot, folder string, depth int) (found []string) {
	const maxDepth = 5
	entries, _ := files.ReadDir(folder) // what cannot be read has none
	isModule := false
	for _, entry := range entries {
		isModule = isModule || slices.Contains([]string{"metadata.json", "manifests"}, entry.Name())
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if entry.IsDir() && depth < maxDepth && !notDeployed.MatchString(entry.Name()) {
			found = append(found, hieraConfigs(files, name, depth+1)...)
		} else if entry.Name() == "hiera.yaml" && !isModule {
			found = append(found, name)
		}
	}
	return found
}
