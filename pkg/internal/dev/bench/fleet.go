package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"troupe/pkg/internal/dev/bench/synth"
	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/dev/puppetserver"
)

// variety is how many nodes it takes to have every role on each of its systems.
const variety = 36

// parts are the measurements of the fleet, which --only names.
var parts = []struct {
	name    string
	measure func(*bench)
}{
	{"peers", (*bench).peers}, {"slots", (*bench).slots}, {"large", (*bench).large},
	{"diffs", (*bench).diffs}, {"causes", (*bench).causes}, {"hiding", (*bench).hiding}, {"tracing", (*bench).tracing}, {"shapes", (*bench).shapes}, {"growth", (*bench).growth},
	{"requests", (*bench).requests}, {"serving", (*bench).serving}, {"checks", (*bench).checks}, {"rules", (*bench).rules}, {"settling", (*bench).settling},
}

func (b *bench) fleet() {
	for _, part := range parts {
		if len(*only) == 0 || slices.Contains(*only, part.name) {
			part.measure(b)
		}
	}
}

// sized makes the fleet's first so many nodes.
func (b *bench) sized(count int) conformance.Fleet { return b.slice(0, count) }

func (b *bench) slice(first, end int) conformance.Fleet {
	facts := b.path(fmt.Sprintf("facts-%d-%d", first, end))
	if _, err := os.Stat(facts); err != nil && b.err == nil {
		b.err = b.maker.WriteFacts(facts, first, end)
	}
	return b.fleetOf(filepath.Join(*fleetDir, "code"), facts)
}

// peers times real Puppet on nodes that it has not seen, once others have made it parse all the code.
func (b *bench) peers() {
	whole, unseen := b.sized(*nodes), b.slice(min(variety, *nodes/2), min(variety+*peerNodes, *nodes))
	puppet := b.puppet(whole)
	b.oneNode(puppet)
	b.step("warming Puppet up", func() error { return puppet.run(b.ctx, b.sized(min(variety, *nodes/2))) })
	peers, names := []*peer{puppet}, []string{"Puppet"}
	if server := b.server(whole); server != nil {
		peers, names = append(peers, server), append(names, "Puppet Server")
	}
	ours := newCommand("compile", whole, slots).writing(b.path("got"))
	afresh := newCommand("compile", whole, slots, "--no-reuse").writing(b.path("afresh"))
	runners := []runner{ours, afresh}
	for _, p := range peers {
		b.step("", func() error { return p.assign(b.ctx, unseen) })
		runners = append(runners, p)
	}
	b.inTurns(fmt.Sprint(*nodes, " nodes, beside the peers"), runners...)

	fastest := 0
	for i, p := range peers {
		if p.msPerNode() < peers[fastest].msPerNode() {
			fastest = i
		}
	}
	row := func(label string, of *command, i int, target string) {
		b.row(label, ms(of.msPerNode()), ms(peers[i].msPerNode())+" "+names[i], ratio(peers[i].msPerNode(), of.msPerNode()), target)
	}
	row(fmt.Sprintf("CPU a node, %d nodes from a cold start", *nodes), ours, fastest, "200 or more; the goal is 300")
	if len(peers) > 1 {
		row("  beside the slower peer", ours, 1-fastest, "")
	}
	row("  with --no-reuse", afresh, fastest, "")
	b.row(fmt.Sprintf("peak memory, %d slots", slots), mb(ours.megabytes), "", "", "300 MB or less")
	for i, p := range peers {
		b.compared = append(b.compared, comparison{names[i], p.out, ours.out})
	}
	b.compared = append(b.compared, comparison{"Puppet, with --no-reuse", puppet.out, afresh.out})
}

// oneNode is the first use of Puppet, so that its process has yet to start.
func (b *bench) oneNode(puppet *peer) {
	one, starts := b.sized(1), make([]float64, 5)
	b.step("one node", func() error { return puppet.run(b.ctx, one) })
	for i := range starts {
		ours := newCommand("compile", one, slots).writing(b.path("one"))
		b.step("", func() error { return ours.alone(b.ctx) })
		starts[i] = ours.wall.Seconds() * 1000
	}
	soon, late := median(starts), puppet.wall.Seconds()*1000
	b.row("one node from a cold start", ms(soon), ms(late)+" Puppet", ratio(late, soon), "20 or more")
}

// server returns a warm Puppet Server, or nil if there is to be none. All parts share one.
func (b *bench) server(fleet conformance.Fleet) (warm *peer) {
	if !puppetserver.Installed() || *warmup == 0 {
		b.notes = append(b.notes, "Puppet Server was not measured; bench/README.md says how to include it.")
		return nil
	}
	if b.warmServer != nil {
		return serverPeer(b.warmServer, slots, b.path("served"))
	}
	b.step("warming Puppet Server up", func() error {
		server, err := puppetserver.Start(b.ctx, puppetserver.Options{
			Root: b.path("server"), Code: fleet.Code, BaseModulePath: fleet.BaseModulePath, Instances: slots,
			ServerFacts: map[string]string{"fqdn": conformance.ServerName, "ipaddress": conformance.ServerIP},
		})
		if err != nil {
			return err
		}
		b.warmServer, b.cleanups = server, append(b.cleanups, server.Stop)
		warm = serverPeer(server, slots, b.path("served"))
		for done := 0; done < *warmup && err == nil; done += warm.nodes {
			err = warm.run(b.ctx, b.sized(min(variety, *nodes/2)))
		}
		return err
	})
	return warm
}

// These parts keep no catalogs: those of the large fleet would fill many a disk.

func (b *bench) slots() {
	both, single := newCommand("compile", b.sized(*nodes), 2), newCommand("compile", b.sized(*nodes), 1).repeated(2)
	b.inTurns("two slots and one", both, single)
	b.row("two slots against one", fmt.Sprintf("%.0f nodes/s", both.rate()), fmt.Sprintf("%.0f nodes/s", single.rate()), ratio(both.rate(), single.rate()), "1.8 or more")
}

func (b *bench) large() {
	few, many := newCommand("compile", b.sized(*nodes), slots), newCommand("compile", b.sized(10**nodes), slots)
	b.inTurns(fmt.Sprint(10**nodes, " nodes"), few, many)
	against := fmt.Sprintf("%d nodes against %d: ", 10**nodes, *nodes)
	b.row(against+"CPU a node", ms(many.msPerNode()), ms(few.msPerNode()), ratio(many.msPerNode(), few.msPerNode()), "1 or less")
	b.row(against+"memory", mb(many.megabytes), mb(few.megabytes), ratio(many.megabytes, few.megabytes), "1.25 or less")
}

func (b *bench) tracing() {
	fleet := b.sized(*nodes / 2)
	plain, spans, profile := newCommand("compile", fleet, slots), newCommand("compile", fleet, slots, "--trace", b.path("spans")), newCommand("trace", fleet, slots)
	b.inTurns("tracing", plain, spans, profile.repeated(4))
	b.besideCompile("CPU a node with --trace", spans, plain, "under 1.05")
	b.besideCompile("CPU a node of dispatcher trace", profile, plain, "2 or less")
}

func (b *bench) checks() {
	fleet := b.sized(*nodes)
	plain, checked := newCommand("compile", fleet, slots), newCommand("check", fleet, slots)
	b.inTurns("checks", plain, checked)
	b.besideCompile("CPU a node of dispatcher check", checked, plain, "1.3 or less")
}

func (b *bench) besideCompile(label string, spent, plain *command, target string) {
	b.row(label, ms(spent.msPerNode()), ms(plain.msPerNode())+" compile", ratio(spent.msPerNode(), plain.msPerNode()), target)
}

func (b *bench) shapes() {
	for _, shape := range synth.Shapes {
		small, big := b.shaped(shape, 1000), b.shaped(shape, 10_000).repeated(3)
		b.inTurns("ten times the "+shape.Name, small, big)
		b.row("CPU a node, ten times the "+shape.Name, ms(big.msPerNode()), ms(small.msPerNode()), ratio(big.msPerNode(), small.msPerNode()), "12 or less")
		b.row("  a warm compile alone", ms(big.usual), ms(small.usual), ratio(big.usual, small.usual), "")
	}
}

func (b *bench) shaped(shape synth.Shape, size int) *command {
	code := b.path(fmt.Sprint(shape.Name, size))
	b.step("", func() error { return shape.Write(code, size) })
	return newCommand("compile", b.fleetOf(code, b.sized(100).Facts), 1).writing(code + "-out")
}
