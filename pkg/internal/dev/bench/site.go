package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"troupe/pkg/internal/report"
)

// siteCommand takes all but the engine from a site's configuration file. A real site has nodes that fail.
func siteCommand(verb, engine string, slots int, flags ...string) *command {
	args := []string{verb, "--config", *siteFile, "--engine", engine, "--quiet", "--report", "json", "--jobs", strconv.Itoa(slots)}
	return &command{args: append(args, flags...), slots: slots, runs: 1, mayFail: true}
}

// site has the dispatcher drive real Puppet, so that both get the same stand-ins.
func (b *bench) site() {
	ours, afresh := siteCommand("compile", "native", slots).writing(b.path("got")), siteCommand("compile", "native", slots, "--no-reuse").writing(b.path("afresh"))
	b.step("the site", func() error { return ours.alone(b.ctx) })
	sample := spread(ours.reported, *siteNodes)
	if b.err == nil && len(sample) < 2 {
		b.err = errors.New("the site needs two nodes that compile")
	}
	if b.err != nil {
		return
	}
	// Puppet is spared the second run that hides secrets.
	puppet := siteCommand("compile", "puppet", 1, slices.Concat(nodeFlags(sample), []string{"--show-values", "--timeout", "10m"})...).writing(b.path("want"))
	puppet.mayFail = false // these nodes compile natively, and a failure would cut Puppet's time short
	b.step("real Puppet", func() error { return puppet.alone(b.ctx) })
	b.step("the site again", func() error { return ours.alone(b.ctx) })
	b.step("the site without reuse", func() error { return afresh.alone(b.ctx) })
	// The sample collects other exports than the whole site.
	few := siteCommand("compile", "native", slots, nodeFlags(sample)...).writing(b.path("few"))
	b.step("", func() error { return few.alone(b.ctx) })
	if b.err != nil {
		return
	}

	// Nodes run in the order of their names. The first quarter makes Puppet parse the code that they share.
	var warm float64
	timed := puppet.reported[max(1, len(puppet.reported)/4):]
	for _, node := range timed {
		warm += node.PuppetMilliseconds / float64(len(timed))
	}
	b.row(fmt.Sprintf("CPU a node, %d nodes from a cold start", len(ours.reported)), ms(ours.msPerNode()), ms(warm)+" Puppet", ratio(warm, ours.msPerNode()), "100 or more")
	b.row("  with --no-reuse", ms(afresh.msPerNode()), ms(warm)+" Puppet", ratio(warm, afresh.msPerNode()), "")
	b.row(fmt.Sprintf("peak memory, %d slots", slots), mb(ours.megabytes), "", "", "500 MB or less")
	b.coldDiff(sample[0])
	b.compared = append(b.compared, comparison{"Puppet", puppet.out, few.out}, comparison{"--no-reuse", afresh.out, ours.out})
}

// coldDiff gives Puppet a run of its own: among other nodes, a collector's time is that of its last round, which is warm.
func (b *bench) coldDiff(name string) {
	puppet := siteCommand("compile", "puppet", 1, "--node", name, "--show-values", "--timeout", "10m")
	puppet.mayFail = false
	b.step("one node", func() error { return puppet.alone(b.ctx) })
	if b.err != nil {
		return
	}
	node, starts := puppet.reported[0], make([]float64, 3)
	for i := range starts {
		diff := siteCommand("diff", "native", slots, "--from", *siteFrom, "--no-skip", "--node", node.Name)
		b.step("", func() error { return diff.alone(b.ctx) })
		starts[i] = diff.wall.Seconds() * 1000
	}
	soon := median(starts)
	b.row("a diff of one node from a cold start", ms(soon), ms(node.Milliseconds)+" Puppet, one compile", ratio(node.Milliseconds, soon), "10 or more")
}

// spread picks some of the nodes that compiled, at even steps.
func spread(nodes []report.Node, count int) (names []string) {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node report.Node) bool { return node.Status != report.Compiled })
	count = min(count, len(nodes))
	for i := range count {
		names = append(names, nodes[i*len(nodes)/count].Name)
	}
	return names
}

func nodeFlags(names []string) (flags []string) {
	for _, name := range names {
		flags = append(flags, "--node", name)
	}
	return flags
}
