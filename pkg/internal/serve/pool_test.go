package serve_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/pool/queue"
)

// commit makes a repository of the environment.
func (s *site) commit() {
	s.Helper()
	for _, command := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm first"} {
		git := exec.CommandContext(s.Context(), testkit.Need(s.T, "git"), append([]string{"-C", s.path("")}, strings.Fields(command)...)...)
		if said, err := git.CombinedOutput(); err != nil {
			s.Fatalf("%v: %s", err, said)
		}
	}
}

// stored returns all the code that a pool's server holds.
func (s *site) stored(url string) (all string) {
	s.Helper()
	conn, err := queue.Connect(s.Context(), queue.Options{URL: url}, queue.Client{})
	s.check(err)
	defer conn.Close()
	keys, err := conn.Bucket().Keys(s.Context())
	s.check(err)
	decoder, err := zstd.NewReader(nil)
	s.check(err)
	defer decoder.Close()
	for key := range keys {
		sealed, err := conn.Bucket().Get(s.Context(), key)
		s.check(err)
		pack, err := decoder.DecodeAll(sealed, nil)
		s.check(err)
		all += string(pack)
	}
	return all
}

// A generation is no folder on the disk, and has a link's target at another path. The rules of what travels hold all the same.
func TestAPoolGetsNoMoreOfAGenerationThanOfAFolder(t *testing.T) {
	s := newSite(t,
		"modules/m/files/plain", "is-tracked", ".gitignore", "/ignored\n/vault\n",
		"ignored", "is-ignored", "vault", "->../../vault", "../../vault/password", "is-in-the-vault",
		"modules/m/templates/out", "->../../../../../outside", "../../outside", "is-outside",
		"modules/m/templates/git", "->../../../.git/description", "modules/m/templates/tls", "->../../../../../ssl/private_keys/puppet.pem",
		"keys/private_key.pkcs7.pem", "is-a-key")
	s.write("manifests/site.pp", `notify { file("`+s.path("")+`/${facts['read']}", 'm/plain'): }`)
	s.commit()
	s.write("untracked", "is-untracked", ".git/description", "is-in-git")
	url := pooltest.Server(t).ClientURL()
	pooltest.Start(t, pooltest.Command(t, "worker", "--nats", url, "--jobs=1"))
	web := s.start("--nats", url).agent("web")
	read := func(name string) answer { return web.catalog(`{"read": "` + name + `"}`) }
	for name, want := range map[string]string{
		"modules/m/files/plain": "is-tracked", "ignored": "is-ignored", "untracked": "is-untracked",
		"vault/password": "is-in-the-vault", "modules/m/templates/out": "is-outside",
	} {
		s.equal(read(name).notices(), want)
	}
	for _, name := range []string{"keys/private_key.pkcs7.pem", "modules/m/templates/tls", "modules/m/templates/git", ".git/description"} {
		if got := read(name); got.Status == 200 {
			t.Errorf("a worker has read %s, or passed it over: %s", name, got.Body)
		}
	}
	stored := s.stored(url)
	for _, text := range []string{"is-tracked", "is-ignored", "is-untracked", "is-in-the-vault", "is-outside", "is-in-git", "is-a-key", "PRIVATE KEY"} {
		if got := strings.Contains(stored, text); got != (text == "is-tracked") {
			t.Errorf("that the server stores %q is %v", text, got)
		}
	}
}

func TestWhatGitIgnoresStaysOutOfSpansAndGitOutOfCatalogs(t *testing.T) {
	s := newSite(t, ".gitignore", "/ignored\n/vault\n", "plain", "is-tracked", "ignored", "hunter2",
		"vault", "->../../vault", "../../vault/password", "hunter3", "../../vault/further", "->../deep", "../../deep", "hunter4")
	s.write("manifests/site.pp", `define d { } d { file("`+s.path("")+`/${facts['read']}", '`+s.path("plain")+`'): }`)
	s.commit()
	spans := filepath.Join(s.dir, "spans")
	web := s.start("--trace", spans, "--trace-level", "all", "--upstream", upstream).agent("web")
	for _, name := range []string{"plain", "vault/password", "vault/further", "ignored"} {
		web.catalog(`{"read": "` + name + `"}`).is(200)
	}
	// Puppet would find that file, so to pass it over would give another catalog.
	web.catalog(`{"read": ".git/HEAD"}`).is(307)
	s.server.Signal(syscall.SIGTERM)
	s.server.Wait()
	text, err := os.ReadFile(spans)
	s.check(err)
	if !strings.Contains(string(text), "is-tracked") || strings.Contains(string(text), "hunter") {
		t.Errorf("the spans are %s", text)
	}
}
