package fleet

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
)

// requireEach refuses a run in which one of the globs that were given chooses nothing: it is a slip, and the node that was meant would go unchecked.
func (n *Nodes) requireEach(chosen []string) error {
	idle := n.given.Missing(chosen)
	for _, glob := range n.given {
		if inventory.IsGlob(glob) && !slices.ContainsFunc(chosen, inventory.Selection{glob}.Matches) {
			idle = append(idle, glob)
		}
	}
	if len(idle) > 0 {
		return fmt.Errorf("--node: no node matches %s", report.List(idle, 5))
	}
	return nil
}

// requireCode refuses a side that would give every node an empty catalog, as the folder above the code does.
func (r *run) requireCode(wanted *Nodes, side code.Side) error {
	if side.Settings == nil || side.Environments != nil || side.Options.Settings["code"] != "" ||
		inventory.HasManifests(side.Snapshot, side.Settings.Manifest) || wanted.hasClassifier() {
		return nil
	}
	if overlaid, err := r.overlaidNodes(); err != nil || slices.ContainsFunc(overlaid, givesClasses) {
		return err
	}
	folder := side.Options.Code
	if side.Origin != nil && side.Origin.Folder != "" {
		folder = side.Origin.Folder
	}
	advice := "name the environment with --code, or classify the nodes with --enc, --nodes or --each-class"
	if likely := code.LikelyEnvironment(folder); likely != "" {
		advice = "did you mean --code " + paths.Shown(likely) + "?"
	}
	return fmt.Errorf("%s has no main manifest and the nodes have no classifier, so there is nothing to compile; %s", folder, advice)
}

func givesClasses(a inventory.Amendment) bool { return strings.Contains(a.JSON, `"classes"`) }

// hasClassifier reports whether anything but a manifest may give the nodes classes.
func (n *Nodes) hasClassifier() bool {
	amendments, err := n.amendments()
	if err != nil || n.Classifier.Command != "" || len(n.ClassGlobs) > 0 ||
		slices.ContainsFunc(amendments, givesClasses) {
		return true // an error is reported with the nodes
	}
	folder := n.Facts
	if paths.IsFile(folder) {
		folder = filepath.Dir(folder)
	}
	entries, _ := os.ReadDir(folder) // likewise
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.HasSuffix(entry.Name(), inventory.AnswerExtension) })
}
