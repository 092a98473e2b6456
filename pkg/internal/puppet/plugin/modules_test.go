package plugin

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/reuse"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

var modulePath = flag.String("modulepath", "/usr/share/puppet/modules", "the modules whose Ruby is loaded")

// loading is as much of a compile as loading a file needs.
type loading struct {
	function.Compile
	files   *source.Reader
	budget  *budget.Budget
	modules []*function.Module
}

func (l *loading) Files() *source.Reader       { return l.files }
func (l *loading) Budget() *budget.Budget      { return l.budget }
func (l *loading) Host() host.Host             { return host.None{} }
func (l *loading) Modules() []*function.Module { return l.modules }

func (l *loading) LibFolders() (folders []string) {
	for _, module := range l.modules {
		folders = append(folders, module.Path+"/lib")
	}
	return folders
}
func (l *loading) Type(string) value.Type      { return types.Any }
func (l *loading) Try(body func()) *diag.Error { return diag.Catch(body) }

func (l *loading) Module(name string) *function.Module {
	return &function.Module{Name: name, Path: *modulePath + "/" + name}
}

func openModules(t *testing.T) (*loading, function.Plugins) {
	folders, _ := filepath.Glob(*modulePath + "/*")
	if len(folders) == 0 {
		testkit.Missing(t, "Debian's Puppet modules")
	}
	code, err := snapshot.New(snapshot.Dir(*modulePath))
	if err != nil {
		t.Fatal(err)
	}
	l := &loading{budget: budget.New(t.Context())}
	l.files = source.NewReader(source.NewTree(code, source.NewCache(1<<28)), host.None{}, nil, nil)
	for _, folder := range folders {
		l.modules = append(l.modules, &function.Module{Name: filepath.Base(folder), Path: folder})
	}
	l.files.LoadPath = l.LibFolders() // as for the Puppet that describes its types
	return l, New(settings.Load(l.files, settings.Given{Code: *modulePath, Environment: "production", Puppet: "7"}), &reuse.Texts{})
}

func TestInstalledTypesAgreeWithPuppet(t *testing.T) {
	t.Parallel()
	l, ruby := openModules(t)
	testkit.Need(t, "puppet")
	args := []string{"-W0", "../restype/testdata/describe.rb"}
	for _, module := range l.modules {
		if _, err := os.Stat(module.Path + "/lib"); err == nil {
			args = append(args, module.Path)
		}
	}
	command := exec.CommandContext(t.Context(), testkit.Need(t, "ruby"), args...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	var puppet struct {
		Types []struct {
			Name                 string
			Attributes, Namevars []string
			Isomorphic           bool
			Patterns             [][]string
		}
	}
	if err := json.Unmarshal(output, &puppet); err != nil {
		t.Fatal(err)
	}
	compared := 0
	for _, want := range puppet.Types {
		paths, _ := filepath.Glob(*modulePath + "/*/lib/puppet/type/" + want.Name + ".rb")
		if len(paths) == 0 {
			continue
		}
		compared++
		if err := diag.Catch(func() {
			got := ruby.LoadType(l, want.Name, paths[0])
			var patterns [][]string
			for _, pattern := range got.TitlePatterns {
				patterns = append(patterns, append([]string{pattern.Regexp.String()}, pattern.Attributes...))
			}
			if !slices.Equal(slices.Sorted(slices.Values(got.Attributes)), want.Attributes) || !slices.Equal(got.Namevars, want.Namevars) ||
				got.NotIsomorphic == want.Isomorphic || !slices.EqualFunc(patterns, want.Patterns, slices.Equal) || got.Unsupported != "" {
				t.Errorf("got %+v %v\nwant %+v", got, patterns, want)
			}
		}); err != nil {
			t.Errorf("%s: %v %v", want.Name, err, err.Notes)
		}
	}
	if compared == 0 {
		t.Error("no type was compared")
	}
}

func TestInstalledFunctionsLoad(t *testing.T) {
	t.Parallel()
	l, ruby := openModules(t)
	for _, module := range l.modules {
		for folder, legacy := range map[string]bool{"/lib/puppet/functions/": false, "/lib/puppet/parser/functions/": true} {
			_ = fs.WalkDir(os.DirFS(module.Path+folder), ".", func(relative string, _ fs.DirEntry, _ error) error {
				if name, isRuby := strings.CutSuffix(relative, ".rb"); isRuby {
					name, path := strings.ReplaceAll(name, "/", "::"), module.Path+folder+relative
					if err := diag.Catch(func() { ruby.LoadFunction(l, name, path, legacy) }); err != nil && err.Code != diag.MissingLibrary && err.Code != diag.MissingGem {
						t.Errorf("%s: %v %v", path, err, err.Notes)
					}
				}
				return nil
			})
		}
	}
}
