package plugin

import (
	"flag"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
)

var updateFiles = flag.Bool("update-files", false, "add the files of the installed Puppets to puppetfiles.txt")

func TestPuppetsFilesAreListed(t *testing.T) {
	testkit.Need(t, "puppet")
	folders := map[string][]string{}
	for folder := range puppetFolders() {
		folders[folder] = puppetFilesIn(folder)
	}
	seen := 0
	for _, lib := range append(filepath.SplitList(os.Getenv("TROUPE_PUPPET_LIB")), "/usr/lib/ruby/vendor_ruby") {
		_ = fs.WalkDir(os.DirFS(lib), "puppet", func(file string, _ fs.DirEntry, _ error) error {
			feature, isRuby := strings.CutSuffix(file, ".rb")
			if !isRuby || strings.Contains(feature, "puppetdb") || within(extensions, feature) {
				return nil
			}
			seen++
			if folder, name := path.Dir(feature), path.Base(feature); !slices.Contains(folders[folder], name) {
				folders[folder] = append(folders[folder], name)
				if !*updateFiles {
					t.Errorf("%s is missing: run with -update-files", feature)
				}
			}
			return nil
		})
	}
	if seen == 0 {
		testkit.Missing(t, "Puppet's files")
	}
	if *updateFiles {
		var text strings.Builder
		for _, folder := range slices.Sorted(maps.Keys(folders)) {
			text.WriteString(folder + " " + strings.Join(slices.Sorted(slices.Values(folders[folder])), " ") + "\n")
		}
		if err := os.WriteFile("puppetfiles.txt", []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
