// Bench measures a built dispatcher beside real Puppet, and makes the fleets for
// that. Run it from the repository's top folder; bench/README.md describes it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"

	"github.com/spf13/pflag"

	"troupe/pkg/internal/dev/bench/synth"
	"troupe/pkg/internal/dev/conformance"
)

const usage = `usage: bench fleet [flags]           measure the fleet
       bench site --site FILE        measure the site that a troupe.yaml describes
       bench sweep [flags]           measure the sweep of the modules
       bench make-facts N OUT        write the facts of N nodes of the fleet
       bench make-sweep OUT [flags]  write the sweep's code and facts
       bench oracle CODE FACTS OUT   write real Puppet's answers
`

var (
	dispatcher = pflag.String("dispatcher", "bin/dispatcher", "the program to measure")
	fleetDir   = pflag.String("fleet", "bench/fleet", "the fleet's folder")
	modules    = pflag.String("modules", "/usr/share/puppet/modules", "the public modules")
	puppet     = pflag.String("puppet", "7", "the version of real Puppet")
	nodes      = pflag.Int("nodes", 2000, "the size of the timed fleet")
	only       = pflag.StringSlice("only", nil, "some of peers, slots, large, diffs, causes, hiding, tracing, shapes, growth, requests, serving, checks, rules and settling")
	agents     = pflag.Int("agents", 10_000, "how many agents are served")
	peerNodes  = pflag.Int("peer-nodes", 2*variety, "on how many nodes the peers are timed")
	warmup     = pflag.Int("warmup", 500, "how many compiles warm Puppet Server up; 0 leaves it out")
	siteFile   = pflag.String("site", "troupe.yaml", "the site's configuration file")
	siteNodes  = pflag.Int("site-nodes", 16, "how many of its nodes Puppet compiles")
	siteFrom   = pflag.String("site-from", "HEAD", "the old side of its diff")
	every      = pflag.Int("every", 4, "sweep only one node in so many")
)

func main() {
	pflag.Usage = func() { fmt.Fprint(os.Stderr, usage, "\n", pflag.CommandLine.FlagUsages()) }
	pflag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, pflag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	is := func(name string, operands int) bool { return len(args) == 1+operands && args[0] == name }
	maker, err := synth.NewFleet(filepath.Join(*fleetDir, "base-facts"))
	switch {
	case err != nil:
		return err
	case is("fleet", 0):
		return measure(ctx, maker, (*bench).fleet)
	case is("site", 0):
		return measure(ctx, maker, (*bench).site)
	case is("sweep", 0):
		return measure(ctx, maker, (*bench).sweep)
	case is("make-facts", 2):
		count, err := strconv.Atoi(args[1])
		if err != nil {
			return err
		}
		return maker.WriteFacts(args[2], 0, count)
	case is("make-sweep", 1):
		count, err := maker.WriteSweep(*modules, args[1], *every)
		fmt.Println(count, "nodes")
		return err
	case is("oracle", 3):
		return oracle(ctx, fleetOf(args[1], args[2]), args[3])
	}
	pflag.Usage()
	return errors.New("no such command")
}

func fleetOf(code, facts string) conformance.Fleet {
	code, _ = filepath.Abs(code)
	public, _ := filepath.Abs(*modules)
	return conformance.Fleet{Code: code, Facts: facts, BaseModulePath: []string{public}, Puppet: *puppet}
}

func oracle(ctx context.Context, fleet conformance.Fleet, out string) error {
	puppets := conformance.NewPuppets(1)
	defer puppets.Close()
	p, err := puppetPeer(puppets, fleet, out)
	if err != nil {
		return err
	}
	return p.run(ctx, fleet)
}
