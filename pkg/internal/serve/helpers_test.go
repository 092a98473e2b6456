package serve_test

import (
	"crypto/x509/pkix"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/cli"
	"troupe/pkg/internal/dev/agent"
	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testca"
	"troupe/pkg/workercli"
)

func TestMain(m *testing.M) {
	pooltest.Main(m, map[string]func([]string) int{
		"dispatcher": func(args []string) int { return cli.Dispatcher(args, os.Stdout, os.Stderr) },
		"worker":     func(args []string) int { return workercli.Main(args, os.Stdout, os.Stderr) },
	})
}

const upstream = "https://puppet.example.com:8140"

// site is a folder with an ssldir and environments, and once it is started a server.
type site struct {
	*testing.T
	dir, address, monitor string
	ca                    *testca.Authority
	own                   *testca.Identity
	server                *pooltest.Process
}

// newSite takes pairs of a path below the environment production, and its content.
func newSite(t *testing.T, files ...string) *site {
	t.Parallel()
	s := &site{T: t, dir: t.TempDir(), ca: testca.New(testca.QuickKey)}
	s.own = s.ca.Issue("puppet", testca.QuickKey())
	s.writeSSLDir()
	s.write(append([]string{"manifests/site.pp", ""}, files...)...)
	return s
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) writeSSLDir() { s.check(s.ca.WriteSSLDir(filepath.Join(s.dir, "ssl"), s.own)) }

func (s *site) path(name string) string { return filepath.Join(s.dir, "environments/production", name) }

// write makes a link of a content that begins with "->", and a program of one that begins with "#!".
func (s *site) write(files ...string) {
	s.Helper()
	for i := 0; i < len(files); i += 2 {
		name, content, mode := s.path(files[i]), files[i+1], os.FileMode(0o644)
		s.check(os.MkdirAll(filepath.Dir(name), 0o755))
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if target, linked := strings.CutPrefix(content, "->"); linked {
			s.check(os.Symlink(target, name))
		} else {
			s.check(os.WriteFile(name, []byte(content), mode))
		}
	}
}

func (s *site) arguments(flags ...string) []string {
	s.address, s.monitor = pooltest.FreeAddress(s), pooltest.FreeAddress(s)
	return append([]string{
		"serve", "--environmentpath", filepath.Join(s.dir, "environments"), "--ssldir", filepath.Join(s.dir, "ssl"), "--certname", "puppet",
		"--listen", s.address, "--monitor", s.monitor, "--settle", "0s", "--engine", "native", "--jobs", "2",
	}, flags...)
}

func (s *site) start(flags ...string) *site {
	s.server = pooltest.Start(s, pooltest.Command(s, "dispatcher", s.arguments(flags...)...))
	pooltest.Eventually(s, "the server listens", func() bool { return strings.Contains(s.server.Output(), "msg=serving") })
	return s
}

func (s *site) metric(name string) (number float64) {
	response, err := http.Get("http://" + s.monitor + "/metrics")
	s.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	s.check(err)
	_, rest, _ := strings.Cut(string(text), "\n"+name+" ")
	_, err = fmt.Sscan(rest, &number)
	s.check(err)
	return number
}

type client struct {
	*agent.Simulated
	site     *site
	identity *testca.Identity
}

// agent returns a client with a certificate of that name, or for "" without one.
func (s *site) agent(name string, extensions ...pkix.Extension) *client {
	c := &client{site: s}
	if name != "" {
		c.identity = s.ca.Issue(name, testca.QuickKey(), extensions...)
	}
	c.Simulated = agent.Simulate(name, "https://"+s.address, s.ca.Client(c.identity))
	s.Cleanup(c.Close)
	return c
}

type answer struct {
	*agent.Answer
	site *site
}

func (c *client) got(a *agent.Answer, err error) answer {
	c.site.Helper()
	c.site.check(err)
	return answer{a, c.site}
}

func (c *client) do(method, target, body string, headers ...string) answer {
	c.site.Helper()
	return c.got(c.Do(c.site.Context(), method, target, []byte(body), headers...))
}

func (c *client) get(route, query string) answer {
	c.site.Helper()
	return c.got(c.Get(c.site.Context(), route, query))
}

func (c *client) catalog(facts string, headers ...string) answer {
	c.site.Helper()
	return c.got(c.Catalog(c.site.Context(), agent.CatalogForm(c.Name, c.Environment, []byte(facts)), headers...))
}

// is checks the status, and that the body holds some texts.
func (a answer) is(status int, texts ...string) answer {
	a.site.Helper()
	for _, text := range append(texts, "") {
		if a.Status != status || !strings.Contains(string(a.Body), text) {
			a.site.Fatalf("want %d with %q, got %d: %.1000s", status, text, a.Status, a.Body)
		}
	}
	return a
}

func (a answer) goesUpstream(target string) {
	a.site.Helper()
	if got := a.is(http.StatusTemporaryRedirect).Header.Get("Location"); got != upstream+target {
		a.site.Errorf("it is sent to %s, not %s", got, upstream+target)
	}
}

func (a answer) into(target any) {
	a.site.Helper()
	a.site.check(json.Unmarshal(a.is(http.StatusOK).Body, target))
}

// notices returns the titles of a catalog's notify resources.
func (a answer) notices() string {
	a.site.Helper()
	decoded, err := catalog.Decode(a.is(http.StatusOK).Body)
	a.site.check(err)
	var titles []string
	for _, resource := range decoded.Resources {
		if resource.Type == "Notify" {
			titles = append(titles, resource.Title)
		}
	}
	return strings.Join(titles, " ")
}

func (s *site) equal(got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("got  %s\nwant %s", got, want)
	}
}
