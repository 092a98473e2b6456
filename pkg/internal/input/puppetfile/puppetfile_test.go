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
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// get returns the content of each module's file "id", or its error.
func get(t *testing.T, cache *Cache, environment Environment, text string) string {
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
	folder, environment := t.TempDir(), Environment{Folder: t.TempDir()}
	cache := &Cache{Folder: folder, Forge: forge.URL}

	expect(t, get(t, cache, environment, "mod 'a/one', '1.0.0'; mod 'a/two', '1.1.0'"), "a-one-1.0.0 a-two-1.1.0")
	expect(t, get(t, cache, environment, "mod 'a/one'")+get(t, cache, environment, "mod 'a/one', :latest"), "a-one-2.0.1a-one-2.0.1")
	expect(t, get(t, cache, environment, "mod 'a/gone', '1.0.0'"), "the Forge does not have it")
	expect(t, get(t, cache, environment, "mod 'a/damaged', '1.0.0'"), "does not match the Forge's checksum")
	expect(t, get(t, cache, environment, "mod 'a/escape', '1.0.0'"), "leads out of the module")
	expect(t, get(t, cache, environment, "mod 'a/one', '../1'"), "no exact version")
	expect(t, get(t, &Cache{Folder: folder, Sandbox: true}, environment, "forge '"+forge.URL+"'; mod 'a/one', '1.0.0'"), "only an https Forge")

	write(t, environment.Folder+"/modules/two/metadata.json", `{"name": "a-two", "version": "1.2.0"}`)
	write(t, environment.Folder+"/modules/two/id", "deployed")
	before, notes := requests.Load(), ""
	cache = &Cache{Folder: folder, Forge: forge.URL, Offline: true, Note: func(note string) { notes += note }}
	expect(t, get(t, cache, environment, "mod 'a/one'; mod 'a/two', '1.1.0'"), "a-one-2.0.1 a-two-1.1.0")
	expect(t, notes, "may not be the latest")
	expect(t, get(t, cache, environment, "mod 'a/two', '1.2.0'"), "deployed")
	expect(t, get(t, cache, environment, "mod 'a/damaged', '1.0.0'"), "not in the cache")
	write(t, environment.Folder+"/modules/one/metadata.json", `{"name": "a/one", "version": "0.9.0"}`)
	write(t, environment.Folder+"/modules/one/id", "left as it is")
	expect(t, get(t, cache, environment, "mod 'a/one'"), "left as it is")
	expect(t, get(t, cache, environment, "mod 'a/one', :latest"), "a-one-2.0.1")
	write(t, environment.Folder+"/modules/one/.git/HEAD", "")
	expect(t, get(t, cache, environment, "mod 'a/one'"), "a-one-2.0.1")
	if requests.Load() != before {
		t.Error("an offline cache asked the Forge")
	}
}

func TestTheTokenGoesOnlyToTheUsersForge(t *testing.T) {
	archive := archiveOf("release/id", "private")
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := r.Header.Get("Authorization"); token != "" {
			t.Errorf("%s was sent %s", r.URL, token)
		}
		_, _ = w.Write(archive)
	}))
	defer elsewhere.Close()
	forge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file := map[string]string{"/v3/releases/a-moved-1.0.0": "/moved", "/v3/releases/a-far-1.0.0": elsewhere.URL}[r.URL.Path]
		switch {
		case r.Header.Get("Authorization") != "Bearer key":
			w.WriteHeader(http.StatusUnauthorized)
		case file == "":
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		default:
			fmt.Fprintf(w, `{"file_uri": %q, "file_sha256": "%x"}`, file, sha256.Sum256(archive))
		}
	}))
	defer forge.Close()
	for token, want := range map[string]string{"key\n": "private private", "Bearer key": "private private", "": "--forge-token"} {
		expect(t, get(t, &Cache{Folder: t.TempDir(), Forge: forge.URL, Token: token}, Environment{}, "mod 'a/moved', '1.0.0'; mod 'a/far', '1.0.0'"), want)
	}
	expect(t, get(t, &Cache{Folder: t.TempDir(), Token: "key"}, Environment{}, "forge '"+elsewhere.URL+"'; mod 'a/m', '1.0.0'"), "does not answer as a Forge does")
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
