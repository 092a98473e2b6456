package engine

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

type files = map[string]string

func open(options Options, code files) (*Environment, error) {
	tree := fstest.MapFS{"README": {}}
	for name, content := range code {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	options.Code = "/my code/repo"
	mounted, err := snapshot.New(snapshot.Mount{Path: options.Code, FS: tree})
	if err != nil {
		return nil, err
	}
	return Open(mounted, options, Extensions{}, source.NewCache(64<<20))
}

func mustOpen(t testing.TB, options Options, code files) *Environment {
	t.Helper()
	environment, err := open(options, code)
	if err != nil {
		t.Fatal(err)
	}
	return environment
}

func site(manifest string) files { return files{"manifests/site.pp": manifest} }

func whole(err *diag.Error) string {
	if err == nil {
		return "no error"
	}
	text := fmt.Sprintf("%s %v | %s", err.Kind, err, err.Source)
	for _, note := range slices.Concat(err.Notes, err.Stack) {
		text += fmt.Sprintf(" | %s %s", note.Message, note.Pos)
	}
	return strings.ReplaceAll(text, "/my code/repo/", "")
}

func TestErrorsSayWhereWhyAndHowItCameToThat(t *testing.T) {
	for _, test := range []struct {
		code files
		want []string
	}{
		{files{
			"manifests/site.pp":             "include web",
			"modules/web/manifests/init.pp": "class web {\n  web::site { 'a': }\n}",
			"modules/web/manifests/site.pp": "define web::site($port = 80) {\n  notice($prot)\n}",
		}, []string{
			"modules/web/manifests/site.pp:2:10: unknown variable $prot", "|   notice($prot)", "did you mean 'port'?",
			"Web::Site[a], declared modules/web/manifests/init.pp:2:3 | class web, included manifests/site.pp:1:1",
		}},
		{files{"manifests/site.pp": "include web::sever", "modules/web/manifests/server.pp": "class web::server {}"},
			[]string{"unknown class 'web::sever'", "did you mean 'web::server'?"}},
		{site("include absent::thing"), []string{"there is no module 'absent'"}},
		{site("notice(uppcase('a'))"), []string{"site.pp:1:8: unknown function 'uppcase'", "did you mean 'upcase'?"}},
		{site("file { '/a':\n  ownr => 'root' }"), []string{"site.pp:1:1: File[/a] has no parameter 'ownr'", "'owner'", "site.pp:2:3"}},
		{site("class c (Integer $n) {}\nclass { 'c': n => '1' }"), []string{"site.pp:2:1: Class[C]: parameter 'n' expects an Integer", "site.pp:1:18"}},
		{site("notify { 'a': }\nnotify { 'a': }"), []string{"site.pp:2:1: Notify[a] is declared twice", "first declared here manifests/site.pp:1:1"}},
		{site("class a inherits b {}\nclass b inherits a {}\ninclude a"), []string{"compile", "inherits from itself"}},
		{site("notice(file('/etc/passwd'))"), []string{"refused", "site.pp:1:8"}},
	} {
		got := whole(mustOpen(t, Options{}, test.code).Compile(t.Context(), &Node{Name: "n"}, Run{}).Err)
		for _, want := range test.want {
			if !strings.Contains(got, want) {
				t.Errorf("the error lacks %q:\n%s", want, got)
			}
		}
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	for _, manifest := range []string{
		"class c (Integer $n) {} class { 'c': n => $secret }",
		"$x = $secret ? { 1 => 2 }",
		"notify { $secret: }",
		"exec { 'a': command => $secret } file { 'a': path => $secret } file { 'b': path => $secret }",
		"notice($secret + 1)",
	} {
		err := mustOpen(t, Options{}, site("$secret = Sensitive('hunter2')\n"+manifest)).Compile(t.Context(), &Node{Name: "n"}, Run{}).Err
		if err == nil || strings.Contains(whole(err), "hunter2") {
			t.Errorf("%s gave: %s", manifest, whole(err))
		}
	}
}

func TestRunawayCodeMeetsALimit(t *testing.T) {
	for name, manifest := range map[string]string{
		"recursion":             "function f() { f() } f()",
		"doubling string":       `function f($s) { f("${s}${s}") } f('x')`,
		"doubling array":        "function f($a) { f($a + $a) } f([1])",
		"nesting":               `$deep = Integer[1, 5000].reduce([]) |$memo, $i| { [$memo] } notify { 'a': message => $deep }`,
		"shared parts printed":  `$wide = Integer[1, 60].reduce(['xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx']) |$memo, $i| { [$memo, $memo] } notice("${wide}")`,
		"shared parts copied":   `$wide = Integer[1, 60].reduce([1]) |$memo, $i| { [$memo, $memo] } notify { 'a': message => $wide }`,
		"shared parts equal":    `function w() { Integer[1, 60].reduce([1]) |$memo, $i| { [$memo, $memo] } } notice(w() == w())`,
		"Ruby fills a list":     `$c = [[1]] inline_template('<% @c[0] << 60.times.inject([1]) { |l| [l, l] } %>') notice([$c] =~ Data)`,
		"Ruby fills a hash":     `$c = [{}] inline_template('<% @c[0]["k"] = 60.times.inject([1]) { |l| [l, l] } %>') notice([$c] =~ Data)`,
		"Ruby gives a list":     `inline_template('<% scope.call_function("assert_type", ["Data", 60.times.inject([1]) { |l| [l, l] }]) %>')`,
		"one text many times":   `$s = sprintf('%1000000s', 'x') notify { 'a': message => Integer[1, 90000].map |$i| { $s } }`,
		"one binary many times": `$b = Binary(sprintf('%1000000s', 'x'), '%s') notify { 'a': message => Integer[1, 90000].map |$i| { $b } }`,
		"all require all":       `$all = Integer[1, 30000].map |$i| { "n$i" } package { $all: } notify { $all: require => Package[$all] }`,
		"endless loop":          "Integer[1, 9000000000000].each |$i| { $i }",
		"endless template":      "notice(inline_template('<% loop { } %>'))",
		"template in itself":    `$t = '<%= inline_epp($t) %>' notice(inline_epp($t))`,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if err := mustOpen(t, Options{}, site(manifest)).Compile(ctx, &Node{Name: "n"}, Run{}).Err; err == nil || err.Kind != diag.Limit {
				t.Error(whole(err))
			}
		})
	}
}

func TestLongMessagesAreCutShort(t *testing.T) {
	manifest := `$s = sprintf('%2000000s', 'x') Integer[1, 50].each |$i| { warning($s) } fail($s)`
	result := mustOpen(t, Options{}, site(manifest)).Compile(t.Context(), &Node{Name: "n"}, Run{})
	if len(result.Warnings) != 4 || len(result.Warnings[0].Message) != diag.MaxMessage || len(result.Err.Message) != diag.MaxMessage {
		t.Errorf("got %d warnings, and an error of %d bytes", len(result.Warnings), len(result.Err.Message))
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, options := range map[string]Options{
		"must be 7, 8":            {Puppet: "6"},
		"did you mean 'strict'?":  {Settings: map[string]string{"strcit": "off"}},
		"off, warning or error":   {Settings: map[string]string{"strict": "very"}},
		"must be true or false":   {Settings: map[string]string{"strict_variables": "yes"}},
		"not implement the setti": {Settings: map[string]string{"freeze_main": "true"}},
		"not a name for an env":   {Environment: "a/b"},
		"stub of f is not JSON":   {Stubs: map[string]string{"f": "{"}},
	} {
		if _, err := open(options, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEnvironmentConfSettlesThePaths(t *testing.T) {
	s := mustOpen(t, Options{BaseModulePath: []string{"/base"}}, files{
		"environment.conf": "# ours\r\nmodulepath = 'site:vendor/*:$basemodulepath'\r\nmanifest=main.pp\r\n",
		"vendor/b/x":       "", "vendor/a/x": "",
	}).Settings()
	want := []string{"/my code/repo/site", "/my code/repo/vendor/a", "/my code/repo/vendor/b", "/base"}
	if !slices.Equal(s.ModulePath, want) || s.Manifest != "/my code/repo/main.pp" {
		t.Errorf("got %q and %q", s.ModulePath, s.Manifest)
	}
}

type commandHost struct {
	host.None
	lines *[]string
}

func (h commandHost) Run(_ context.Context, command host.Command) (host.Output, error) {
	*h.lines = append(*h.lines, command.Args[2])
	return host.Output{Stdout: []byte("abc123\n")}, nil
}

func TestConfigVersionRunsOnceAndNamesTheRealFolder(t *testing.T) {
	environment := mustOpen(t, Options{StandIns: []string{"facts"}}, files{
		"environment.conf": "config_version = scripts/version.sh $environmentpath $environment",
	})
	if got := whole(environment.Compile(t.Context(), &Node{Name: "n"}, Run{}).Err); !strings.Contains(got, "refused") || !strings.Contains(got, "config_version") {
		t.Errorf("with no host: %s", got)
	}
	var lines []string
	for range 2 {
		compiled, err := catalog.Decode(environment.Compile(t.Context(), &Node{Name: "n"}, Run{Host: commandHost{lines: &lines}}).Catalog)
		if err != nil || compiled.Version != "abc123 (stand-in facts)" {
			t.Fatalf("got %v, %v", compiled, err)
		}
	}
	if want := []string{"'/my code'/repo/scripts/version.sh '/my code' repo"}; !slices.Equal(lines, want) {
		t.Errorf("it ran %q", lines)
	}
}

// Any manifest gives a catalog or an error that is the code's fault, never ours.
func FuzzCompile(f *testing.F) {
	for _, seed := range []string{
		"class a ($x = [1, { b => /c/ }]) inherits b { notify { $title: message => \"${x[1]['b']}\" } } class b {} include a",
		"define d (String $p = $name) { @file { \"/$p\": } } d { ['a', 'b']: } -> File <| title != '/a' |> { mode +> '0644' }",
		"function f(Integer *$n) >> Any { $n.reduce |$a, $b| { if $a > 2 { return($a) } $a << $b % 3 } } notice(f(1, 2, 3))",
		"[$a, $b] = ['x', -1.5] case $a { /(x)/, *['y']: { notice($1) } default: {} } $c = $b ? { Float => $a[0, -1] }",
		"notice(inline_epp('<%- |$n = 1| -%><%= [$n].map |$x| { next($x) } %>')) stage { 's': } node /n/ { tag('t') }",
		"type T = Variant[Array[T], Enum[a]] notify { 'n': message => [Sensitive(1), Deferred('join', [[1]]), [] =~ T] }",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, manifest string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		result := mustOpen(t, Options{Puppet: "7"}, site(manifest)).Compile(ctx, &Node{Name: "n"}, Run{Relationships: true})
		if result.Err == nil {
			if _, err := catalog.Decode(result.Catalog); err != nil {
				t.Fatal(err)
			}
		} else if result.Err.Kind == diag.Internal {
			t.Fatal(whole(result.Err))
		}
	})
}

// moduleHost has the given files, and counts the questions about them.
type moduleHost struct {
	host.None
	files fstest.MapFS
	asked int
}

func (h *moduleHost) Stat(name string) (fs.FileInfo, error) {
	h.asked++
	return h.files.Stat(name[1:])
}

func (h *moduleHost) ReadDir(name string) ([]fs.DirEntry, error) {
	h.asked++
	return h.files.ReadDir(name[1:])
}

func (h *moduleHost) ReadFile(name string) ([]byte, error) { return h.files.ReadFile(name[1:]) }

func TestAbsentFolderOfTheModulePathCostsOneQuestion(t *testing.T) {
	environment := mustOpen(t, Options{}, files{
		"environment.conf":  "modulepath = modules:/opt/modules",
		"manifests/site.pp": `Integer[1, 50].each |$i| { notify { "n$i": before => Notify[last] } } notify { last: } if defined(extra) { include extra }`,
	})
	bare := &moduleHost{files: fstest.MapFS{}}
	server := &moduleHost{files: fstest.MapFS{"opt/modules/extra/manifests/init.pp": {Data: []byte("class extra { fail('found') }")}}}
	for _, outside := range []*moduleHost{bare, bare, server, bare} {
		outside.asked = 0
		result := environment.Compile(t.Context(), &Node{Name: "n"}, Run{Host: outside})
		if result.Used.Outside != (outside == server) {
			t.Errorf("with %d files on the host, Outside is %v", len(outside.files), result.Used.Outside)
		}
		got := whole(result.Err)
		if outside == server && !strings.Contains(got, "found") {
			t.Errorf("with the module on the host: %s", got)
		} else if outside == bare && (got != "no error" || bare.asked != 1) {
			t.Errorf("without it: %s, after %d questions", got, bare.asked)
		}
	}
}
