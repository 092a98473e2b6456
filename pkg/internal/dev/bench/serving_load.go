package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"troupe/pkg/internal/dev/agent"
)

const (
	runInterval = 30 * time.Minute
	// steadyFor is how much of that interval is measured.
	steadyFor = time.Minute
	// agentsPatience is how often a real one asks again.
	agentsPatience = 100
	// What an agent's run has beside its plugins and its catalog.
	filesInRun, resourcesInReport = 50, 800
)

// crowd is the agents of a fleet. Their certificates are made in advance, and they share the facts of a few hundred.
type crowd struct {
	agents          []*agent.Simulated
	forms, reports  [][]byte
	files           []string
	retries, broken atomic.Int64
}

func (b *bench) newCrowd(server *ourServer) (*crowd, error) {
	c, few := &crowd{}, &peer{out: b.path("crowd")}
	if err := few.assign(b.ctx, b.sized(min(*agents, 10*variety))); err != nil {
		return nil, err
	}
	nodes := few.waiting
	// Agents with the same facts share a certificate, as those are slow to sign.
	configs := make([]*tls.Config, len(nodes))
	for i, node := range nodes {
		configs[i] = server.ca.Client(server.ca.Issue(node.Name, server.key))
		c.forms = append(c.forms, agent.CatalogForm(node.Name, "production", node.Facts))
		c.reports = append(c.reports, agent.QuietReport(node.Name, "production", resourcesInReport))
	}
	for i := range *agents {
		client := agent.Simulate(nodes[i%len(nodes)].Name, server.url, configs[i%len(nodes)])
		client.Packed, c.agents = true, append(c.agents, client)
	}
	found, err := fs.Glob(os.DirFS(*modules), "*/files/*")
	for _, name := range found {
		if info, err := os.Lstat(filepath.Join(*modules, name)); err == nil && info.Mode().IsRegular() {
			c.files = append(c.files, "file_metadata/modules/"+strings.Replace(name, "/files/", "/", 1))
		}
	}
	return c, err
}

// run makes an agent's requests, and returns how long its catalog took. It asks again at most patience times.
func (c *crowd) run(ctx context.Context, index, patience int) (took time.Duration, err error) {
	client := c.agents[index]
	defer client.Close()
	ask := func(request func() (*agent.Answer, error)) {
		for tries := 0; err == nil; tries++ {
			answer, failure := request()
			// A connection that fails ends a real agent's run, which then comes back.
			pause := 30
			switch {
			case tries == patience || ctx.Err() != nil || failure == nil && answer.Status != http.StatusServiceUnavailable:
				err = wantOK(answer, failure)
				return
			case failure == nil:
				pause, err = strconv.Atoi(answer.Header.Get("Retry-After"))
			default:
				c.broken.Add(1)
			}
			c.retries.Add(1)
			client.Close() // an agent keeps an idle connection for only four seconds
			time.Sleep(time.Duration(pause) * time.Second)
		}
	}
	ask(func() (*agent.Answer, error) { return client.Get(ctx, "file_metadatas/plugins", "&recurse=false") })
	ask(func() (*agent.Answer, error) { return client.Plugins(ctx, "pluginfacts") })
	ask(func() (*agent.Answer, error) { return client.Plugins(ctx, "plugins") })
	form, started := c.forms[index%len(c.forms)], time.Now()
	ask(func() (*agent.Answer, error) { return client.Catalog(ctx, form) })
	took = time.Since(started)
	for i := range filesInRun {
		ask(func() (*agent.Answer, error) {
			return client.Get(ctx, c.files[(index+i)%len(c.files)], "&links=manage&checksum_type=sha256&source_permissions=ignore")
		})
	}
	ask(func() (*agent.Answer, error) { return client.Report(ctx, c.reports[index%len(c.reports)]) })
	return took, err
}

// runAll starts so many agents, a gap apart, and returns the sorted times of their catalogs.
func (c *crowd) runAll(ctx context.Context, count int, gap time.Duration, patience int) ([]time.Duration, error) {
	times, started := make([]time.Duration, count), time.Now()
	runs, ctx := errgroup.WithContext(ctx)
	for i := range count {
		time.Sleep(time.Until(started.Add(time.Duration(i) * gap)))
		runs.Go(func() (err error) {
			times[i], err = c.run(ctx, i, patience)
			return err
		})
	}
	err := runs.Wait()
	slices.Sort(times)
	return times, err
}

func (b *bench) load(server *ourServer) error {
	c, err := b.newCrowd(server)
	if err != nil {
		return err
	}
	gap := runInterval / time.Duration(*agents)
	if _, err := c.runAll(b.ctx, min(variety, *agents), 0, 0); err != nil { // all the code is parsed
		return err
	}
	before, _ := server.cpu() // the later call tells
	times, err := c.runAll(b.ctx, max(1, int(steadyFor/gap)), gap, 0)
	after, cpuErr := server.cpu()
	if err = errors.Join(err, cpuErr); err != nil {
		return err
	}
	label := fmt.Sprintf("%d agents every 30 minutes: ", *agents)
	b.row(label+"cores", fmt.Sprintf("%.2f", (after-before).Seconds()/(time.Duration(len(times))*gap).Seconds()), "", "", "under 1")
	b.row(label+"peak memory", mb(server.memory("VmHWM")), "", "", "under 1000 MB")
	b.row(label+"99% of catalogs", ms(times[len(times)*99/100].Seconds()*1000), "", "", "250 ms or less")

	started := time.Now()
	if _, err := c.runAll(b.ctx, *agents, 0, agentsPatience); err != nil {
		return err
	}
	b.row(fmt.Sprintf("%d agents at once: all served", *agents), time.Since(started).Round(time.Second).String(), "", "", "")
	b.row("  peak memory", mb(server.memory("VmHWM")), "", "", "")
	b.notes = append(b.notes, fmt.Sprintf("The agents asked again %d times, %d of them after a connection had failed.", c.retries.Load(), c.broken.Load()))
	return nil
}
