package deployment

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
)

var (
	programs   = flag.String("programs", "", "the folder with the built dispatcher and worker")
	largeBatch = flag.Int("nodes", 50_000, "the size of the large batch")
)

// benchmarkSite gives a catalog of about 400 KB that is cheap to compile, as it is the pool's own
// cost that is measured.
const benchmarkSite = `
file { '/etc/a': content => file('site/a') }
notify { $trusted['certname']: message => $facts['os']['family'] }
`

// newLargeFleet has the facts of a real machine for each node, 11 KB of them.
func newLargeFleet(b *testing.B, nodes int, site string) fleet {
	f := newFleet(b, b.TempDir(), 0, site)
	var content strings.Builder
	for line := 0; content.Len() < 400_000; line++ {
		fmt.Fprintf(&content, "File[/etc/service/%x.conf] ensure=file owner=root group=root mode=0644 tags=[file, class, profile]\n", pooltest.Content(fmt.Sprint(line), 5))
	}
	writeFile(b, string(f)+"/code/modules/site/files/a", content.String())
	facts := string(must(os.ReadFile(testkit.Root(b) + "/bench/fleet/base-facts/debian-11.json")))
	for node := range nodes {
		name := func(node int) string { return fmt.Sprintf("%s/facts/n%d.json", f, node) }
		if node%1000 == 0 {
			writeFile(b, name(node), facts)
		} else if err := os.Link(name(node-1), name(node)); err != nil {
			b.Fatal(err)
		}
	}
	return f
}

func built(b *testing.B, program string, args ...string) *exec.Cmd {
	if *programs == "" {
		b.Skip("`make scale` runs this benchmark")
	}
	return exec.Command(filepath.Join(*programs, program), args...)
}

// A measured pool has processes whose use is read when they have stopped.
type measuredPool struct {
	flag             string
	servers, workers []*pooltest.Process
}

func newMeasuredPool(b *testing.B, servers, workers int, workerFlags ...string) *measuredPool {
	p := &measuredPool{}
	var urls, routes []string
	for range servers {
		urls, routes = append(urls, pooltest.FreeAddress(b)), append(routes, "nats://"+pooltest.FreeAddress(b))
	}
	for i, url := range urls {
		host, port, _ := strings.Cut(url, ":")
		args := []string{"--jetstream", "--store_dir", b.TempDir(), "--addr", host, "--port", port, "--name", fmt.Sprint("s", i)}
		if servers > 1 {
			args = append(args, "--cluster_name", "bench", "--cluster", routes[i], "--routes", strings.Join(routes, ","))
		}
		p.servers = append(p.servers, pooltest.Start(b, pooltest.Command(b, pooltest.NATSServer, args...)))
	}
	p.flag = "--nats=" + strings.Join(urls, ",")
	finish(b, built(b, "dispatcher", "init", p.flag), 0, "")
	for range workers {
		command := built(b, "worker", append(workerFlags, p.flag)...)
		command.Env = append(os.Environ(), "GOMAXPROCS=1")
		p.workers = append(p.workers, startWorker(b, command))
	}
	return p
}

type use struct {
	wall, cpu time.Duration
	peakMB    float64
}

func useOf(process *pooltest.Process) use {
	process.Wait()
	state := process.Command.ProcessState
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	return use{cpu: state.UserTime() + state.SystemTime(), peakMB: peak}
}

func (p *measuredPool) run(b *testing.B, f fleet, more ...string) use {
	started := time.Now()
	process := pooltest.Start(b, built(b, "dispatcher", append([]string{"compile", p.flag, "--code", string(f) + "/code", "--facts", string(f) + "/facts"}, more...)...))
	if process.Wait() != 0 {
		b.Fatal("the run failed")
	}
	used := useOf(process)
	used.wall = time.Since(started)
	return used
}

// stop returns the use of the busiest of some processes.
func stop(processes []*pooltest.Process) (most use) {
	for _, process := range processes {
		process.Signal(syscall.SIGTERM)
	}
	for _, process := range processes {
		if used := useOf(process); used.cpu > most.cpu {
			most = used
		}
	}
	return most
}

func BenchmarkBatch(b *testing.B) {
	for _, c := range []struct {
		name           string
		servers, nodes int
		out            bool
	}{{"large", 1, *largeBatch, false}, {"out", 1, *largeBatch / 10, true}, {"cluster-out", 3, *largeBatch / 10, true}} {
		b.Run(c.name, func(b *testing.B) {
			f, pool := newLargeFleet(b, c.nodes, benchmarkSite), newMeasuredPool(b, c.servers, 2)
			var flags []string
			if c.out {
				flags = []string{"--out", f.out()}
			}
			dispatcher := pool.run(b, f, flags...)
			stop(pool.workers)
			each := func(used use) float64 { return used.cpu.Seconds() * 1000 / float64(c.nodes) }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(c.nodes), "nodes")
			b.ReportMetric(dispatcher.peakMB, "dispatcher-MB")
			b.ReportMetric(each(dispatcher), "dispatcher-ms/node")
			b.ReportMetric(each(stop(pool.servers)), "busiest-server-ms/node")
		})
	}
}

func BenchmarkTwoWorkersAgainstOne(b *testing.B) {
	f := newLargeFleet(b, 1000, "Integer[1, 3000].each |$i| { notify { \"n${i}\": } }")
	var times []time.Duration
	for workers := 1; workers <= 2; workers++ {
		pool := newMeasuredPool(b, 1, workers)
		times = append(times, pool.run(b, f).wall)
		stop(pool.workers)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000/times[0].Seconds(), "nodes/s-with-one")
	b.ReportMetric(times[0].Seconds()/times[1].Seconds(), "times-faster-with-two")
}

// BenchmarkRevisions gives one worker revision after revision, each with a megabyte that is new.
func BenchmarkRevisions(b *testing.B) {
	for _, revisions := range []int{100, 200, 400} {
		b.Run(fmt.Sprint(revisions), func(b *testing.B) {
			f, pool := newLargeFleet(b, 2, benchmarkSite), newMeasuredPool(b, 1, 1, "--cache-size=32MB")
			for revision := range revisions {
				writeFile(b, string(f)+"/code/modules/site/files/a", fmt.Sprintf("%x", pooltest.Content(fmt.Sprint(revision), 400_000)))
				writeFile(b, string(f)+"/code/manifests/more.pp", fmt.Sprintf("class unused { $x = [%s] }", strings.Repeat(fmt.Sprintf("'revision %6d', ", revision), 10_000)))
				pool.run(b, f)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(stop(pool.workers).peakMB, "worker-MB")
		})
	}
}
