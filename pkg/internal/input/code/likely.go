package code

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/paths"
)

// searchDepth is how far above and below a folder an environment is looked for.
const searchDepth = 4

// LikelyEnvironment returns the nearest other folder that has a main manifest, or "".
func LikelyEnvironment(folder string) string {
	below, above := []string{folder}, folder
	for range searchDepth {
		below, above = foldersIn(below), filepath.Dir(above)
		// Of several environments, that of most nodes is the best guess.
		production := slices.DeleteFunc(slices.Clone(below), func(name string) bool { return filepath.Base(name) != "production" })
		for _, candidate := range slices.Concat(production, below, []string{above}) {
			if candidate != folder && hasMainManifest(candidate) {
				return candidate
			}
		}
	}
	return ""
}

func foldersIn(folders []string) (inner []string) {
	const most = 5000
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // it is only a search
		for _, entry := range entries {
			if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && !strings.HasSuffix(entry.Name(), "modules") && len(inner) < most {
				inner = append(inner, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return inner
}

func hasMainManifest(folder string) bool {
	has := func(name string) bool { return paths.Exists(filepath.Join(folder, name)) }
	return has("environment.conf") || has("manifests/site.pp") || has("manifests") && !has("manifests/init.pp") && !has("metadata.json")
}

func isModule(folder string) bool {
	return slices.ContainsFunc([]string{"metadata.json", "manifests", "lib", "files", "templates"}, func(name string) bool { return paths.Exists(filepath.Join(folder, name)) })
}
