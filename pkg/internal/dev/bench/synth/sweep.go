package synth

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const sweepSite = `Exec { path => ['/usr/sbin', '/usr/bin', '/sbin', '/bin'] }

include $facts['sweep_class']
`

var classDefinition = regexp.MustCompile(`(?m)^\s*class\s+(?:::)?([a-z][\w:]*)`)

// WriteSweep writes a fleet that declares each class of a folder of modules by
// itself, on each system: out/code, and in out/facts one node of every so many.
// Many classes cannot stand alone; then Puppet's error is the answer.
func (f *Fleet) WriteSweep(modules, out string, every int) (count int, err error) {
	classes, err := classesIn(modules)
	if err != nil {
		return 0, err
	}
	manifests := filepath.Join(out, "code", "manifests")
	if err := os.MkdirAll(manifests, 0o755); err != nil {
		return 0, err
	}
	if err := os.WriteFile(filepath.Join(manifests, "site.pp"), []byte(sweepSite), 0o644); err != nil {
		return 0, err
	}
	for i := 0; i < len(classes)*len(allSystems); i += max(1, every) {
		class := classes[i/len(allSystems)]
		n, err := f.node(i % len(allSystems) * len(roles)) // the first role runs on every system
		if err != nil {
			return count, err
		}
		name := strings.ReplaceAll(class, "::", ".") + "." + strings.ToLower(get[string](n.facts, "os", "name"))
		n.set("clientcert", name, "sweep_class", class)
		if err := writeFacts(filepath.Join(out, "facts"), name, n.facts); err != nil {
			return count, err
		}
		count++
	}
	return count, nil
}

func classesIn(modules string) ([]string, error) {
	tree := os.DirFS(modules)
	folders, err := fs.Glob(tree, "*/manifests")
	if err != nil {
		return nil, err
	}
	var classes []string
	for _, folder := range folders {
		err := fs.WalkDir(tree, folder, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(name) != ".pp" {
				return err
			}
			text, err := fs.ReadFile(tree, name)
			if match := classDefinition.FindSubmatch(text); match != nil && !slices.Contains(classes, string(match[1])) {
				classes = append(classes, string(match[1]))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return classes, nil
}
