package serve_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"troupe/pkg/internal/dev/agent"
	"troupe/pkg/internal/dev/pooltest"
)

// deployed says so, as r10k's postrun would.
func (s *site) deployed() {
	s.Helper()
	s.agent("puppet").do("DELETE", "/puppet-admin-api/v1/environment-cache", "").is(204)
}

// release returns files that each say which release they are of.
func release(number int) []string {
	n := strconv.Itoa(number)
	return []string{
		"manifests/site.pp", `include m notify { "site-` + n + ` ${lookup('key')} ${template('m/t.erb')} ${file('m/f')}": }`,
		"modules/m/manifests/init.pp", `class m { notify { 'class-` + n + `': } }`, "modules/m/templates/t.erb", "template-" + n,
		"modules/m/files/f", "file-" + n, "data/common.yaml", "key: data-" + n, "hiera.yaml", "version: 5\n",
	}
}

func noticesOf(number int) string {
	return fmt.Sprintf("class-%d site-%[1]d data-%[1]d template-%[1]d file-%[1]d", number)
}

func TestCodeIsServedAsItWasUntilTheServerIsTold(t *testing.T) {
	s := newSite(t, release(1)...)
	s.write("environment.conf", "config_version = /bin/cat "+s.path("modules/m/files/f")+"\n", ".r10k-deploy.json", "{}")
	web := s.start("--settle", "500ms").agent("web")
	web.get("node/web", "").is(200) // no file has been compiled yet

	// r10k has not yet written its record, so it is only pausing.
	time.Sleep(50 * time.Millisecond)
	s.write(release(2)[:4]...)
	time.Sleep(1200 * time.Millisecond)
	s.equal(web.catalog("{}").is(200, `"version":"file-1"`).notices(), noticesOf(1))
	s.write(append(release(2), ".r10k-deploy.json", "{}")...)
	pooltest.Eventually(t, "the settled code is taken", func() bool { return web.catalog("{}").notices() == noticesOf(2) })

	s.write(release(3)...)
	s.deployed()
	s.equal(web.catalog("{}").is(200, `"version":"file-3"`).notices(), noticesOf(3))
	s.write(release(4)...)
	s.server.Signal(syscall.SIGHUP)
	pooltest.Eventually(t, "a hangup takes the code", func() bool { return web.catalog("{}").notices() == noticesOf(4) })
	pooltest.Eventually(t, "one generation is alive", func() bool { return s.metric("troupe_serve_generations") == 1 })

	s.check(os.Rename(s.path(""), filepath.Join(s.dir, "gone")))
	pooltest.Eventually(t, "the environment is gone", func() bool { return web.get("node/web", "").Status == 404 })
}

func TestModulesOutsideTheEnvironmentSettleToo(t *testing.T) {
	s := newSite(t, "manifests/site.pp", "include m", "../../base/m/manifests/init.pp", "class m { notify { 'm': } }", "../../base/m/.gitkeep", "")
	s.start("--settle", "10ms", "--basemodulepath", filepath.Join(s.dir, "base"))
	s.equal(s.agent("web").catalog("{}").notices(), "m")
}

func TestADeploysWordIsNotGoodForTheNext(t *testing.T) {
	s := newSite(t, release(1)...)
	web := s.start("--settle", "1h").agent("web")
	for number, query := range []string{"?environment=production", "", "?environment=production"} {
		s.write(release(number)...)
		s.agent("puppet").do("DELETE", "/puppet-admin-api/v1/environment-cache"+query, "").is(204)
		s.write("manifests/site.pp", "")
		s.equal(web.catalog("{}").notices(), noticesOf(number))
	}
}

// Agents ask two servers without pause, while their pool and PuppetDB fail and code is rewritten in place.
func TestNoCatalogIsMixedWhileAllElseFails(t *testing.T) {
	s := newSite(t, release(0)...)
	var down atomic.Bool
	puppetDB := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, "{}")
	}))
	defer puppetDB.Close()
	address := pooltest.FreeAddress(t)
	startNATS := func() *pooltest.Process {
		_, port, _ := strings.Cut(address, ":")
		return pooltest.Start(t, pooltest.Command(t, pooltest.NATSServer, "-a", "127.0.0.1", "-p", port, "-js", "-sd", filepath.Join(s.dir, "nats")))
	}
	nats, pool := startNATS(), "--nats=nats://"+address
	if status := pooltest.Start(t, pooltest.Command(t, "dispatcher", "init", pool, "--ack-wait=1s")).Wait(); status != 0 {
		t.Fatalf("init ended with %d", status)
	}
	startWorker := func() *pooltest.Process { return pooltest.Start(t, pooltest.Command(t, "worker", pool, "--jobs=2")) }
	workers, servers := []*pooltest.Process{startWorker(), startWorker()}, []*site{s, new(*s)}
	var asking sync.WaitGroup
	var stopped atomic.Bool
	var served atomic.Int64
	defer asking.Wait()
	defer stopped.Store(true)
	for i, server := range servers {
		// The folder never counts as settled, so only a deploy's own word makes a generation.
		server.start(pool, "--puppetdb", puppetDB.URL, "--settle", "1h").deployed()
		c := server.agent("web" + strconv.Itoa(i))
		c.get("node/"+c.Name, "").is(200)
		asking.Go(func() {
			for ; !stopped.Load(); time.Sleep(10 * time.Millisecond) {
				got, err := c.Catalog(t.Context(), agent.CatalogForm(c.Name, "production", []byte("{}")))
				if err == nil && got.Status == http.StatusServiceUnavailable {
					continue
				} else if err != nil || got.Status != http.StatusOK {
					t.Errorf("got %v %v", got, err)
					return
				}
				var number int
				notices := answer{got, server}.notices()
				if _, err := fmt.Sscanf(notices, "class-%d", &number); err != nil || notices != noticesOf(number) {
					t.Errorf("a catalog has %s", notices)
				}
				served.Add(1)
			}
		})
	}
	for number := 1; number <= 100; number++ {
		s.write(release(number)...)
		for _, server := range servers {
			server.deployed()
			server.agent("web").get("file_content/modules/m/f", "").is(200, "file-"+strconv.Itoa(number))
		}
		switch number % 50 {
		case 10:
			workers[number/50].Kill()
			workers[number/50] = startWorker()
		case 20:
			nats.Kill()
			nats = startNATS()
		case 30:
			down.Store(true)
		case 31:
			down.Store(false)
		default:
			before := served.Load()
			pooltest.Eventually(t, "catalogs are served", func() bool { return served.Load() > before || t.Failed() })
		}
	}
	for _, server := range servers {
		s.equal(server.agent("web").catalog("{}").notices(), noticesOf(100))
		pooltest.Eventually(t, "old generations are freed", func() bool { return server.metric("troupe_serve_generations") == 1 })
	}
}
