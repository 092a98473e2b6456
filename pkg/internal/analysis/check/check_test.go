package check

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

const publicModules = "/usr/share/puppet/modules"

var (
	cache       = source.NewCache(1 << 26)
	moduleFiles = fstest.MapFS{
		"m/files/there": {}, "m/files/a folder/inside": {}, "m/files/static": {Data: []byte("[Service]\n")},
	}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// modules returns a folder with moduleFiles.
func modules(t *testing.T) string {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, moduleFiles))
	return folder
}

type testCode struct{ agent restype.Agent }

func (testCode) HasFile(reference string) bool {
	module, rest, _ := strings.Cut(reference, "/")
	_, err := fs.Stat(moduleFiles, strings.TrimRight(module+"/files/"+rest, "/"))
	return err == nil
}

func (testCode) ReadFile(reference string) (string, bool) {
	content, err := moduleFiles.ReadFile(strings.Replace(reference, "/", "/files/", 1))
	return string(content), err == nil
}

func (testCode) Place(string, string) diag.Pos { return diag.Pos{} }

func (c testCode) Agent() restype.Agent { return c.agent }

func needModules(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := os.Stat(publicModules + "/" + name); err != nil {
			testkit.Missing(t, "the module "+name)
		}
	}
}

func ownModules(t testing.TB) string {
	t.Helper()
	folder, err := filepath.Abs("testdata/modules")
	must(t, err)
	return folder
}

func compile(t testing.TB, manifest string) []byte {
	t.Helper()
	var modulePath []string
	if strings.Contains(manifest, "concat") {
		needModules(t, "concat")
		modulePath = []string{publicModules}
	}
	catalog, _ := compileWith(t, manifest, modulePath...)
	return catalog
}

func compileWith(t testing.TB, manifest string, modulePath ...string) ([]byte, *engine.Environment) {
	t.Helper()
	mounts := []snapshot.Mount{{Path: "/code", FS: fstest.MapFS{"manifests/site.pp": {Data: []byte(manifest)}}}}
	for _, folder := range modulePath {
		mounts = append(mounts, snapshot.Dir(folder))
	}
	code, err := snapshot.New(mounts...)
	must(t, err)
	environment, err := engine.Open(code, engine.Options{Code: "/code", BaseModulePath: modulePath}, engine.Extensions{}, cache)
	must(t, err)
	result := environment.Compile(t.Context(), &engine.Node{Name: "n", Facts: &value.Hash{}}, engine.Run{})
	if result.Err != nil {
		t.Fatalf("%s: %v", manifest, result.Err)
	}
	return result.Catalog, environment
}

func run(t testing.TB, catalog []byte, options Options) []Finding {
	index, err := packed.Index(catalog)
	must(t, err)
	findings, _ := Run(index, testCode{}, &options)
	return findings
}

func messages(findings []Finding) (all []string) {
	for _, f := range findings {
		all = append(all, f.Message)
	}
	return all
}

func TestMessages(t *testing.T) {
	const (
		service = "service { 's': enable => true } "
		unit    = "file { '/etc/systemd/system/s.service': "
		static  = "enable does nothing"
	)
	for manifest, want := range map[string]string{
		"file { '/n': owner => app } file { '/o': owner => app }":                               "the owner 'app' is no system account",
		"file { '/n': group => app } user { 'app': gid => 7 }":                                  "the group 'app'",
		"file { '/n': owner => app } user { 'app': ensure => absent }":                          "the owner 'app'",
		"file { '/n': owner => app, group => app } user { 'app': }":                             "",
		"file { '/n': owner => root, group => '7'; '/o': owner => given, group => 'www-data' }": "",
		"file { '/n': owner => app, ensure => absent }":                                         "",

		service + unit + "content => \"[Service]\n#[Install]\" }":                                                    static,
		service + unit + "source => 'puppet:///modules/m/static' }":                                                  static,
		service + unit + "content => '' } file { '/lib/systemd/system/s.service': content => '[Install]' }":          static,
		"service { 's@1': enable => true } file { '/usr/lib/systemd/system/s@.service': content => '' }":             static,
		"service { 't': name => 't.timer', enable => true } file { '/etc/systemd/system/t.timer': content => '' }":   static,
		service + unit + "content => \"[Service]\n[Install]\r\n\" }":                                                 "",
		service + unit + "content => '' } file { '/etc/systemd/system/s.service.d/a.conf': content => '[Install]' }": "",
		service + unit + "content => '.include /lib/systemd/system/s.service' }":                                     "",
		service + unit + "ensure => link, target => '/n' }":                                                          "",
		service + unit + "content => '', ensure => absent }":                                                         "",
		"service { 's': ensure => running } " + unit + "content => '' }":                                             "",

		"file { '/n': mode => 644 }":                                       "File[/n]: mode 644 must be a string",
		"file { '/n': mode => Sensitive('secret') }":                       "File[/n]: mode must be",
		"file { '/n': source => 'ftp://u:secret@n/a' }":                    "File[/n]: source must be",
		"file { '/n': source => Sensitive('puppet:///modules/m/secret') }": "File[/n]: the source does not exist",
		"file { '/n': mode => Deferred('f'), content => Deferred('f') }":   "",
		"file { '/n': mode => 'eyaml-placeholder-0123' }":                  "",
		"file { '/n': source => 'puppet://elsewhere/modules/m/gone' }":     "",
		`exec { 'C:\n\a.exe': cwd => 'C:/n' } file { 'C:\n\a.exe': }`:      "",

		`file { 'C:\n\a': } -> notify { 'n': } -> file { 'C:/n': }`:                                 `File[C:/n] -> File[C:\n\a] -> Notify[n] -> File[C:/n]`,
		"notify { [a, b, c, d]: } Notify[a] -> Notify[b] -> Notify[c] -> Notify[d] -> Notify[a, c]": "cycle: Notify[c] -> Notify[d] -> Notify[c]",
	} {
		got := messages(run(t, compile(t, manifest), Options{Checks: Names, Accounts: []string{"given"}}))
		if len(got) != min(1, len(want)) || want != "" && !strings.Contains(got[0], want) {
			t.Errorf("%s\ngave %q, want %q", manifest, got, want)
		}
	}
}

func TestHiddenValues(t *testing.T) {
	catalog := compile(t, "file { '/n': mode => secret, owner => secret, backup => secret, source => 'puppet:///modules/m/secret' }")
	if got := messages(run(t, catalog, Options{Checks: Names, HideValues: true})); len(got) != 4 || strings.Contains(fmt.Sprint(got), "secret") {
		t.Error(got)
	}
}

func TestMarkExisting(t *testing.T) {
	const notices = "notify { [a, b, c, x, y]: } Notify[a] -> Notify[b] -> Notify[c] -> Notify[a] "
	check := func(manifest string) []Finding { return run(t, compile(t, manifest), Options{Checks: Defaults}) }
	before := check(notices + "file { '/n': mode => 1 }")
	after := check(notices + "Notify[b] -> Notify[a] Notify[x] -> Notify[y] -> Notify[x]\n\nfile { ['/n', '/o']: mode => 1 }")
	MarkExisting(after, before)
	var failing []string
	for _, f := range after {
		if f.Fails() {
			failing = append(failing, f.Resource)
		}
	}
	if len(after) != 4 || !slices.Equal(failing, []string{"Notify[x]", "File[/o]"}) {
		t.Errorf("%v fail, of %v", failing, messages(after))
	}
}

// Floyd and Warshall's distances say which vertices are on a loop, and how short it can be.
func TestLoopsAreShortest(t *testing.T) {
	const size, far = 14, 1000
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 2000 {
		var g graph
		g.reset(size)
		var distance [size][size]int
		for i := range size * size {
			distance[i/size][i%size] = far
		}
		for range 8 + random.IntN(16) {
			if from, to := random.Int32N(size), random.Int32N(size); from != to || round%8 == 0 {
				g.add(from, to, byBefore)
				distance[from][to] = 1
			}
		}
		for i := range size * size * size {
			via, from, to := i/size/size, i/size%size, i%size
			distance[from][to] = min(distance[from][to], distance[from][via]+distance[via][to])
		}
		drained, finder, tangled := g.drain(), newLoopFinder(&g), map[int32]bool{}
		for _, tangle := range g.tangles() {
			want := far
			for _, v := range tangle {
				want, tangled[v] = min(want, distance[v][v]), distance[v][tangle[0]]+distance[tangle[0]][v] < far
			}
			loop := finder.shortest(tangle)
			for i, e := range loop {
				if len(loop) != want || e.to != loop[(i+1)%len(loop)].from {
					t.Fatalf("round %d: %v, want a loop of %d", round, loop, want)
				}
			}
		}
		for v := range int32(size) {
			if onLoop := distance[v][v] < far; tangled[v] != onLoop || onLoop && drained {
				t.Fatalf("round %d: vertex %d", round, v)
			}
		}
	}
}

func TestALongLoop(t *testing.T) {
	findings := run(t, compile(t, `Integer[0, 19999].each |$i| { notify { "n$i": before => Notify["n${($i + 1) % 20000}"] } }`), Options{Checks: Defaults})
	if len(findings) != 1 || len(findings[0].Steps) != 20000 || !strings.HasSuffix(findings[0].Message, "(19989 more) -> Notify[n0]") {
		t.Errorf("%.300v", messages(findings))
	}
}
