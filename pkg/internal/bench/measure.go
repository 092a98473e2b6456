package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"troupe/pkg/internal/bench/synth"
	"troupe/pkg/internal/conformance"
	"troupe/pkg/internal/pool/fallback"
)

const slots = 2

// bench is one run of measurements. After its first error, its steps do nothing.
type bench struct {
	ctx     context.Context
	maker   *synth.Fleet
	scratch string
	puppets *fallback.Pool
	version string // of real Puppet
	table   *tabwriter.Writer
	err     error
}

// measure prints the table of some steps, and compares the catalogs that they left in got and want.
func measure(ctx context.Context, maker *synth.Fleet, steps func(*bench)) error {
	puppets := conformance.NewPuppets(1)
	defer puppets.Close()
	install, err := puppets.Find(*puppet)
	if err != nil {
		return fmt.Errorf("the peer is missing: %w", err)
	}
	if _, err := os.Stat(*modules); err != nil {
		return fmt.Errorf("the public modules are missing; bench/README.md says how to install them: %w", err)
	}
	scratch, err := os.MkdirTemp("", "troupe-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := &bench{ctx: ctx, maker: maker, scratch: scratch, puppets: puppets, version: install.Version, table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	b.row("", "troupe", "beside", "ratio", "target")
	if steps(b); b.err != nil {
		return b.err
	}
	fmt.Printf("\n%s/%s, %d cores, Puppet %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.version)
	if err := b.table.Flush(); err != nil {
		return err
	}
	fmt.Println()
	return b.compare()
}

func (b *bench) path(name string) string { return filepath.Join(b.scratch, name) }
func (b *bench) row(cells ...string)     { fmt.Fprintln(b.table, strings.Join(cells, "\t")) }

func (b *bench) step(doing string, work func() (cost, error)) (spent cost) {
	if b.err == nil {
		fmt.Fprintln(os.Stderr, "bench:", doing)
		spent, b.err = work()
	}
	return spent
}

func (b *bench) compile(doing string, fleet conformance.Fleet, slots int, flags ...string) cost {
	return b.step(doing, func() (cost, error) { return compile(b.ctx, fleet, slots, false, flags...) })
}

func (b *bench) fleetOf(code, facts string) conformance.Fleet {
	fleet := fleetOf(code, facts)
	fleet.Puppet = b.version
	return fleet
}

// sized makes the fleet's first so many nodes.
func (b *bench) sized(count int) conformance.Fleet { return b.slice(0, count) }

func (b *bench) slice(first, end int) conformance.Fleet {
	facts := b.path(fmt.Sprintf("facts-%d-%d", first, end))
	if b.err == nil {
		b.err = b.maker.WriteFacts(facts, first, end)
	}
	return b.fleetOf(filepath.Join(*fleetDir, "code"), facts)
}

func ratio(a, b float64) string {
	if a/b >= 20 {
		return fmt.Sprintf("%.0f", a/b)
	}
	return fmt.Sprintf("%.2f", a/b)
}

func ms(value float64) string { return fmt.Sprintf("%.1f ms", value) }
func mb(value float64) string { return fmt.Sprintf("%.0f MB", value) }

func (b *bench) fleet() {
	whole, one := b.sized(*nodes), b.sized(1)
	timed := b.compile(fmt.Sprint(*nodes, " nodes"), whole, slots, "--out", b.path("got"))
	starts := make([]cost, 5)
	for i := range starts {
		starts[i] = b.compile("one node", one, slots, "--out", b.path("one"))
	}
	slices.SortFunc(starts, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	cold, warm := b.peer(one)

	b.row(fmt.Sprintf("CPU a node, %d nodes from a cold start", *nodes), ms(timed.msPerNode()), ms(warm.msPerNode())+" warm Puppet", ratio(warm.msPerNode(), timed.msPerNode()), "100 or more; the goal is 250")
	soon, late := starts[len(starts)/2].wall.Seconds()*1000, cold.wall.Seconds()*1000
	b.row("one node from a cold start", ms(soon), ms(late)+" Puppet", ratio(late, soon), "20 or more")
	b.row(fmt.Sprintf("peak memory, %d slots", slots), mb(timed.megabytes), "", "", "300 MB or less")

	// These runs keep no catalogs: those of the large fleet would fill many a disk.
	both := b.compile("two slots", whole, 2)
	afresh := b.compile("no reuse", whole, slots, "--no-reuse")
	b.row("CPU a node with --no-reuse", ms(afresh.msPerNode()), ms(both.msPerNode())+" with reuse", ratio(afresh.msPerNode(), both.msPerNode()), "")
	b.diffs(whole, both)
	single := b.compile("one slot", whole, 1)
	b.row("two slots against one", fmt.Sprintf("%.0f nodes/s", both.rate()), fmt.Sprintf("%.0f nodes/s", single.rate()), ratio(both.rate(), single.rate()), "1.8 or more")
	if *large > 0 {
		many := b.compile(fmt.Sprint(*large, " nodes"), b.sized(*large), slots)
		against := fmt.Sprintf("%d nodes against %d: ", *large, *nodes)
		b.row(against+"CPU a node", ms(many.msPerNode()), ms(both.msPerNode()), ratio(many.msPerNode(), both.msPerNode()), "1 or less")
		b.row(against+"memory", mb(many.megabytes), mb(both.megabytes), ratio(many.megabytes, both.megabytes), "1.25 or less")
	}
	for _, shape := range synth.Shapes {
		small, big := b.shaped(shape, 1000), b.shaped(shape, 10_000)
		b.row("ten times the "+shape.Name, ms(big.fastest), ms(small.fastest), ratio(big.fastest, small.fastest), "12 or less")
	}
}

// peer times one Puppet process: its start with a first node, and then nodes
// that it has not seen, once others have made it parse all the code.
func (b *bench) peer(one conformance.Fleet) (cold, warm cost) {
	environment, err := one.ForPuppet()
	b.err = cmp.Or(b.err, err)
	ask := func(doing string, fleet conformance.Fleet) cost {
		return b.step(doing, func() (cost, error) { return askPuppetIn(b.ctx, b.puppets, environment, fleet, b.path("want")) })
	}
	cold = ask("Puppet, from a cold start", one)
	count := min(*peerNodes, *nodes/2)
	ask("warming Puppet up", b.sized(count))
	return cold, ask("Puppet, warm", b.slice(count, 2*count))
}

// shaped compiles the same synthetic node a few times, so that one of them finds its code parsed.
func (b *bench) shaped(shape synth.Shape, size int) cost {
	code := b.path(fmt.Sprint(shape.Name, size))
	b.err = cmp.Or(b.err, shape.Write(code, size))
	return b.compile(fmt.Sprint(size, " ", shape.Name), b.fleetOf(code, b.sized(9).Facts), 1)
}

func (b *bench) sweep() {
	_, b.err = b.maker.WriteSweep(*modules, b.path("sweep"), *every)
	fleet := b.fleetOf(b.path("sweep/code"), b.path("sweep/facts"))
	ours := b.step("the sweep", func() (cost, error) { return compile(b.ctx, fleet, slots, true, "--out", b.path("got")) })
	theirs := b.step("the sweep, in Puppet", func() (cost, error) { return askPuppet(b.ctx, b.puppets, fleet, b.path("want")) })
	b.row(fmt.Sprintf("CPU a node, %d nodes of the sweep", ours.nodes), ms(ours.msPerNode()), ms(theirs.msPerNode())+" Puppet", ratio(theirs.msPerNode(), ours.msPerNode()), "")
}

func (b *bench) compare() error {
	files, err := os.ReadDir(b.path("want"))
	if err != nil {
		return err
	}
	var tally conformance.Tally
	for _, file := range files {
		node := strings.TrimSuffix(file.Name(), filepath.Ext(file.Name()))
		want, wantErr := conformance.ReadAnswer(b.path("want"), node)
		got, gotErr := conformance.ReadAnswer(b.path("got"), node)
		if err := errors.Join(wantErr, gotErr); err != nil {
			return err
		}
		tally.Add(node, want, got)
	}
	if tally.Write(os.Stdout, 10, 4); !tally.Agreed() {
		return errors.New("the timed catalogs are not all Puppet's")
	}
	return nil
}
