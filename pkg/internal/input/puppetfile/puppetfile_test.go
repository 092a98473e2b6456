package puppetfile

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func parse(t *testing.T, text string) []Module {
	t.Helper()
	modules, err := Parse(t.Context(), "/code/Puppetfile", text)
	if err != nil {
		t.Fatal(err)
	}
	return modules
}

func TestParse(t *testing.T) {
	var got []string
	for _, m := range parse(t, `forge 'https://forge.example.com'
mod 'a/one', '1.0.0'
mod 'a-two', :latest
moduledir 'vendor'
%w[x y].each { |name| mod name, git: "https://git.example.com/#{name}", tag: 'v1' }
mod 'data', :git => 'host:data', :branch => :control_branch, :default_branch => 'main', :install_path => ''
mod 'a/typed', type: 'git', source: 'host:typed', version: 'abc1234', install_path: 'site'
mod 'own', local: true
mod 'old', svn: 'svn://example.com/old'
`) {
		got = append(got, fmt.Sprint(m.Pos.Line, " ", m.Kind, " ", m.Folder, " ", m.Source, " ", m.Version, " ", m.ControlBranch, " ", m.DefaultBranch))
	}
	want := `2 forge modules/one https://forge.example.com 1.0.0 false |3 forge modules/two https://forge.example.com  false |` +
		`5 git vendor/x https://git.example.com/x v1 false |5 git vendor/y https://git.example.com/y v1 false |6 git data host:data  true main|` +
		`7 git site/typed host:typed abc1234 false |8 local vendor/own   false |9 other vendor/old   false `
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestBadPuppetfiles(t *testing.T) {
	for text, want := range map[string]string{
		"mod '../x'":                          "Puppetfile:1",
		"mod 'x', '1.0.0'":                    "needs its owner",
		"mod 'a/x'\nmod 'b/x'":                "already listed on line 1",
		"mod 'a/x', install_path: '../up'":    "outside the environment",
		"moduledir '/etc'; mod 'a/x'":         "outside the environment",
		"mod 'a/x',":                          "cannot parse",
		"raise 'no'":                          "no",
		"`true`":                              "Puppetfile",
		"File.read('/code/environment.conf')": "Puppetfile",
		"def f = f; f":                        "Puppetfile",
	} {
		if _, err := Parse(t.Context(), "/code/Puppetfile", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// get returns the content of each module's file "id", or its error.
func get(t *testing.T, cache *Cache, environment, text string) string {
	t.Helper()
	var results []string
	for _, got := range cache.Get(t.Context(), parse(t, text), environment) {
		content, _ := os.ReadFile(filepath.Join(got.Files, "id"))
		if got.Err != nil {
			content = []byte(got.Err.Error())
		}
		results = append(results, string(content))
	}
	return strings.Join(results, " ")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func write(t *testing.T, name, content string) {
	t.Helper()
	if err := writeFile(name, strings.NewReader(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func archiveOf(name, content string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	_ = files.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o644})
	_, _ = files.Write([]byte(content))
	_, _ = files.Close(), zipped.Close()
	return packed.Bytes()
}

func TestForge(t *testing.T) {
	var requests, latest atomic.Int32
	archive := func(release string) []byte {
		if strings.Contains(release, "escape") {
			return archiveOf(release+"/../../id", "")
		}
		return archiveOf(release+"/id", release)
	}
	api := http.NewServeMux()
	api.HandleFunc("/v3/modules/a-one", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"current_release": {"version": "2.0.%d"}}`, latest.Add(1))
	})
	api.HandleFunc("/v3/releases/{name}", func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if name := r.PathValue("name"); strings.Contains(name, "gone") {
			http.NotFound(w, r)
		} else {
			fmt.Fprintf(w, `{"file_uri": "/v3/files/%s", "file_sha256": "%x"}`, name, sha256.Sum256(archive(strings.Replace(name, "damaged", "", 1))))
		}
	})
	api.HandleFunc("/v3/files/{name}", func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(archive(r.PathValue("name"))) })
	forge := httptest.NewServer(api)
	defer forge.Close()
	folder, environment := t.TempDir(), t.TempDir()
	cache := &Cache{Folder: folder, Forge: forge.URL}

	expect(t, get(t, cache, environment, "mod 'a/one', '1.0.0'; mod 'a/two', '1.1.0'"), "a-one-1.0.0 a-two-1.1.0")
	expect(t, get(t, cache, environment, "mod 'a/one'")+get(t, cache, environment, "mod 'a/one', :latest"), "a-one-2.0.1a-one-2.0.1")
	expect(t, get(t, cache, environment, "mod 'a/gone', '1.0.0'"), "the Forge does not have it")
	expect(t, get(t, cache, environment, "mod 'a/damaged', '1.0.0'"), "does not match the Forge's checksum")
	expect(t, get(t, cache, environment, "mod 'a/escape', '1.0.0'"), "leads out of the module")
	expect(t, get(t, cache, environment, "mod 'a/one', '../1'"), "no exact version")
	expect(t, get(t, &Cache{Folder: folder, Sandbox: true}, environment, "forge '"+forge.URL+"'; mod 'a/one', '1.0.0'"), "only an https Forge")

	write(t, environment+"/modules/two/metadata.json", `{"name": "a-two", "version": "1.2.0"}`)
	write(t, environment+"/modules/two/id", "deployed")
	before, notes := requests.Load(), ""
	cache = &Cache{Folder: folder, Forge: forge.URL, Offline: true, Note: func(note string) { notes += note }}
	expect(t, get(t, cache, environment, "mod 'a/one'; mod 'a/two', '1.1.0'"), "a-one-2.0.1 a-two-1.1.0")
	expect(t, notes, "may not be the latest")
	expect(t, get(t, cache, environment, "mod 'a/two', '1.2.0'"), "deployed")
	expect(t, get(t, cache, environment, "mod 'a/damaged', '1.0.0'"), "not in the cache")
	if requests.Load() != before {
		t.Error("an offline cache asked the Forge")
	}
}

func TestGit(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	origin, folder, environment := t.TempDir(), t.TempDir(), t.TempDir()
	git := func(args ...string) string {
		output, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", origin, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %v: %s", args, err, output)
		}
		return strings.TrimSpace(string(output))
	}
	commit := func(id string) string {
		write(t, origin+"/id", id)
		git("add", ".")
		git("commit", "-m", id)
		return git("rev-parse", "--short=7", "HEAD")
	}
	git("init", "-b", "trunk")
	write(t, origin+"/.gitattributes", "id export-ignore")
	commit("tagged")
	git("tag", "-am", "v1", "v1")
	short := commit("hashed")
	commit("branched")
	git("branch", "staging")
	commit("newest")
	from := func(cache *Cache, pins ...string) string {
		var text string
		for i, pin := range pins {
			text += fmt.Sprintf("mod 'm%d', git: '%s', %s\n", i, origin, pin)
		}
		return get(t, cache, environment, text)
	}

	cache := &Cache{Folder: folder, Branch: "staging"}
	expect(t, from(cache, "tag: 'v1'", "ref: '"+short+"'", "branch: 'staging'", "other: 1", "branch: :control_branch", "ref: 'none', default_branch: 'trunk'"),
		"tagged hashed branched newest branched newest")
	expect(t, from(cache, "ref: 'none'"), "has no none")
	expect(t, from(cache, "ref: '--all'"), "no name of a tag")
	commit("later")
	expect(t, from(cache, "branch: 'trunk'"), "newest")
	expect(t, from(&Cache{Folder: folder, Offline: true}, "branch: 'trunk'"), "newest")
	expect(t, from(&Cache{Folder: folder}, "branch: 'trunk'"), "later")
	expect(t, from(&Cache{Folder: folder, Sandbox: true}, "tag: 'v1'"), "only https and ssh")

	git("clone", "-b", "v1", origin, environment+"/modules/m0")
	empty := &Cache{Folder: t.TempDir(), Offline: true}
	expect(t, from(empty, "tag: 'v1'"), "tagged")
	expect(t, from(empty, "ref: '"+short+"'"), "not in the cache")
	write(t, environment+"/modules/m0/id", "edited")
	expect(t, from(empty, "tag: 'v1'"), "not in the cache")
}

func TestAddresses(t *testing.T) {
	for address, remote := range map[string]bool{
		"https://example.com/a": true, "ssh://git@example.com/a": true, "git@example.com:a/b.git": true, "example.com:/srv/a": true,
		"http://example.com/a": false, "file:///a": false, "git://example.com/a": false, "ext::true": false, "/srv/a:b": false, "./a:b": false, "a": false,
	} {
		if remoteForm.MatchString(address) != remote {
			t.Errorf("%s: want %v", address, remote)
		}
	}
	expect(t, shown("https://user:token@example.com/a@b"), "https://example.com/a@b")
	expect(t, shown("ssh://git:token@example.com/a"), "ssh://example.com/a")
	expect(t, shown("ssh://git@example.com/a"), "ssh://git@example.com/a")
	expect(t, shown("HTTPS://token@example.com/a.tgz?signature=x"), "HTTPS://example.com/a.tgz")
}
