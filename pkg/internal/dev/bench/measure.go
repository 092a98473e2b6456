package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"troupe/pkg/internal/dev/bench/synth"
	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/dev/puppetserver"
	"troupe/pkg/internal/job/realpuppet"
)

const slots = 2

// bench is one run of measurements. After its first error, its steps do nothing.
type bench struct {
	ctx        context.Context
	maker      *synth.Fleet
	scratch    string
	puppets    *realpuppet.Pool
	version    string               // of real Puppet
	warmServer *puppetserver.Server // or nil
	table      *tabwriter.Writer
	notes      []string
	compared   []comparison
	cleanups   []func()
	err        error
}

// measure prints the table of some steps, and compares the catalogs that they timed.
func measure(ctx context.Context, maker *synth.Fleet, steps func(*bench)) error {
	puppets := conformance.NewPuppets(1)
	defer puppets.Close()
	install, err := puppets.Find(*puppet)
	if err != nil {
		return fmt.Errorf("the peer is missing: %w", err)
	}
	if _, err := os.Stat(*modules); err != nil && pflag.Arg(0) != "site" {
		return fmt.Errorf("the public modules are missing; bench/README.md says how to install them: %w", err)
	}
	scratch, err := os.MkdirTemp("", "troupe-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := &bench{ctx: ctx, maker: maker, scratch: scratch, puppets: puppets, version: install.Version, table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	defer func() {
		for _, cleanup := range b.cleanups {
			cleanup()
		}
	}()
	b.row("", "troupe", "beside", "ratio", "target")
	steps(b)
	if b.err != nil {
		return b.err
	}
	fmt.Printf("\n%s/%s, %d cores, Puppet %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.version)
	if err := b.table.Flush(); err != nil {
		return err
	}
	fmt.Println()
	for _, note := range b.notes {
		fmt.Println(note)
	}
	for _, c := range b.compared {
		err = errors.Join(err, c.run())
	}
	return err
}

func (b *bench) path(name string) string { return filepath.Join(b.scratch, name) }
func (b *bench) row(cells ...string)     { fmt.Fprintln(b.table, strings.Join(cells, "\t")) }

func (b *bench) step(doing string, work func() error) {
	if b.err != nil {
		return
	}
	if doing != "" {
		fmt.Fprintln(os.Stderr, "bench:", doing)
	}
	b.err = cmp.Or(work(), b.err)
}

func (b *bench) inTurns(doing string, runners ...runner) {
	b.step(doing, func() error { return inTurns(b.ctx, runners...) })
}

func (b *bench) puppet(fleet conformance.Fleet) *peer {
	p, err := puppetPeer(b.puppets, fleet, b.path("want"))
	b.err = cmp.Or(b.err, err)
	return p
}

func (b *bench) fleetOf(code, facts string) conformance.Fleet {
	fleet := fleetOf(code, facts)
	fleet.Puppet = b.version
	return fleet
}

func ratio(a, b float64) string {
	if a/b >= 20 {
		return fmt.Sprintf("%.0f", a/b)
	}
	return fmt.Sprintf("%.2f", a/b)
}

func ms(value float64) string { return fmt.Sprintf("%.1f ms", value) }
func mb(value float64) string { return fmt.Sprintf("%.0f MB", value) }

func nodeOf(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// comparison is of a peer's answers with ours, each in a folder.
type comparison struct{ peer, want, got string }

func (c comparison) run() error {
	files, err := os.ReadDir(c.want)
	if err != nil {
		return err
	}
	var tally conformance.Tally
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".exports" {
			continue
		}
		node := nodeOf(file.Name())
		want, wantErr := conformance.ReadAnswer(c.want, node)
		got, gotErr := conformance.ReadAnswer(c.got, node)
		if err := errors.Join(wantErr, gotErr); err != nil {
			return err
		}
		tally.Add(node, want, got)
	}
	fmt.Print(c.peer, ": ")
	tally.Write(os.Stdout, 10, 4)
	if !tally.Agreed() {
		return fmt.Errorf("%s: not all of the timed catalogs agree", c.peer)
	}
	return nil
}
