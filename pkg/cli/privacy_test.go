package cli_test

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
)

const oneNode = `{"certname": "web1", "facts": {}}` + "\n"

func commitAll(t *testing.T, dir string) {
	for _, args := range []string{"init -q -b main", "add -A", "-c user.name=t -c user.email=t@example.com commit -qm first", "update-server-info"} {
		if output, err := exec.Command(testkit.Need(t, "git"), append([]string{"-C", dir}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", args, err, output)
		}
	}
}

func TestThePoolStoresOnlyWhatCompilesNeed(t *testing.T) {
	t.Parallel()
	store := t.TempDir()
	url := pooltest.Server(t, func(options *server.Options) { options.StoreDir = store }).ClientURL()
	pooltest.Start(t, exec.Command("worker", "--nats", url, "--jobs", "1"))
	// Noise keeps a pack from being compressed, which would hide a mark from the search.
	noise := make([]byte, 70_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	marked := func(mark string) string { return string(noise[:35_000]) + mark + string(noise[35_000:]) }
	dir := plant(t, t.TempDir(), map[string]string{
		"nodes.jsonl": oneNode, ".gitignore": ".env\nasked\nhome\ndata/\n", "hiera.yaml": "version: 5", "tracked": marked("MARK-tracked"),
		"manifests/site.pp": `warning("it is ${file('$HOME_DIR/asked')} and ${lookup('key')}") notify { 'n': message => md5(binary_file('$HOME_DIR/home/wanted').convert_to(String)) }`,
	})
	commitAll(t, dir)
	elsewhere := plant(t, t.TempDir(), map[string]string{".aws/credentials": marked("MARK-linked"), "wanted": marked("MARK-wanted")})
	plant(t, dir, map[string]string{
		".env": marked("MARK-ignored"), "untracked": marked("MARK-untracked"), "asked": "hunter2", "data/common.yaml": "key: hunter3",
		"modules/m/files/new": marked("MARK-module"), "modules/out/old.error": "compile " + marked("MARK-out"),
	})
	for _, link := range []string{"home", "modules/m/files/link"} {
		if err := os.Symlink(elsewhere, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	if report := dispatchIn(t, dir, 0, "compile", "--nats", url, "--out", "modules/out"); !bytes.Contains(report, []byte("it is [redacted] and [redacted]")) {
		t.Errorf("the report is:\n%s", report)
	}
	var stored []byte
	pooltest.Eventually(t, "the server has written the code", func() bool {
		stored = nil
		_ = filepath.WalkDir(store, func(name string, _ fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(name)
			stored = append(stored, content...)
			return nil
		})
		return bytes.Contains(stored, []byte("MARK-tracked")) && bytes.Contains(stored, []byte("MARK-module"))
	})
	for _, mark := range []string{"MARK-ignored", "MARK-untracked", "MARK-linked", "MARK-wanted", "MARK-out"} {
		if bytes.Contains(stored, []byte(mark)) {
			t.Errorf("the server stores %s", mark)
		}
	}
}

func TestASandboxAsksPuppetDBOnlyWhatTheTrustedSideDoes(t *testing.T) {
	t.Parallel()
	var pried atomic.Bool
	puppetDB := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if asked := r.URL.String() + string(body); strings.Contains(asked, "facts") || strings.Contains(asked, "User") {
			pried.Store(true)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, "[]")
	}))
	defer puppetDB.Close()
	const known = "notify { 'n': message => puppetdb_query('nodes {}') } Host <<| |>>\n"
	dir := plant(t, t.TempDir(), map[string]string{
		"nodes.jsonl": oneNode, "old/manifests/site.pp": known, "same/manifests/site.pp": known + "notify { 'more': }",
		"query/manifests/site.pp": known + "puppetdb_query('facts {}')", "exports/manifests/site.pp": known + "User <<| |>>",
	})
	flags := []string{"--sandbox", "--puppetdb", puppetDB.URL}
	dispatchIn(t, dir, 0, append([]string{"diff", "--from", "./old", "--to", "./same"}, flags...)...)
	for _, args := range []string{"diff --from ./old --to ./query", "diff --from ./old --to ./exports", "diff --code query --to-puppet 7", "compile --code query"} {
		if report := dispatchIn(t, dir, 1, append(strings.Fields(args), flags...)...); !bytes.Contains(report, []byte("--sandbox does not allow code to")) {
			t.Errorf("%s reports:\n%s", args, report)
		}
	}
	if pried.Load() {
		t.Error("PuppetDB was asked")
	}
}

func TestASandboxLendsCredentialsOnlyToTrustedSources(t *testing.T) {
	t.Parallel()
	served := t.TempDir()
	for _, name := range []string{"known", "private", "public"} {
		commitAll(t, plant(t, filepath.Join(served, name), map[string]string{"files/text": name}))
	}
	forge := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" && !strings.HasPrefix(r.URL.Path, "/public/") {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.ServeFile(w, r, filepath.Join(served, r.URL.Path))
	}))
	defer forge.Close()
	mod := func(name string) string { return fmt.Sprintf("mod '%s', git: '%s/%[1]s/.git'\n", name, forge.URL) }
	dir := plant(t, t.TempDir(), map[string]string{
		"nodes.jsonl": oneNode, "ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: forge.Certificate().Raw})),
		"home/.gitconfig": "[credential]\nhelper = \"!f() { echo username=u; echo password=hunter2; }; f\"\n", "home/.netrc": "machine 127.0.0.1 login u password hunter2\n",
		"old/Puppetfile": mod("known"), "public/Puppetfile": mod("known") + mod("public"), "private/Puppetfile": mod("known") + mod("private"),
		"old/manifests/site.pp": "notify { 'n': }", "public/manifests/site.pp": "warning(file('public/text'))", "private/manifests/site.pp": "warning(file('private/text'))",
	})
	for _, c := range []struct {
		args, says string
		status     int
	}{
		{"diff --sandbox --from ./old --to ./public", "warning: public", 0},
		{"diff --sandbox --from ./old --to ./private --trusted-source " + forge.URL + "/priv*", "warning: private", 0},
		// What credentials have put in the cache is no way round.
		{"diff --sandbox --from ./old --to ./private", "without your credentials", 2},
		{"compile --sandbox --code old", "without your credentials", 2},
	} {
		command := exec.CommandContext(t.Context(), "dispatcher", append(strings.Fields(c.args), "--facts", "nodes.jsonl", "--module-cache", "cache")...)
		command.Dir, command.Env = dir, append(os.Environ(), "HOME="+dir+"/home", "GIT_CONFIG_GLOBAL="+dir+"/home/.gitconfig", "GIT_SSL_CAINFO="+dir+"/ca.pem", "no_proxy=127.0.0.1")
		if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != c.status || !bytes.Contains(output, []byte(c.says)) {
			t.Errorf("%s exits with %d:\n%s", c.args, command.ProcessState.ExitCode(), output)
		}
	}
}
