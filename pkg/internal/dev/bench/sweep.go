package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/dev/conformance"
)

func (b *bench) sweep() {
	_, b.err = b.maker.WriteSweep(*modules, b.path("sweep"), *every)
	fleet := b.fleetOf(b.path("sweep/code"), b.path("sweep/facts"))
	ours, puppet := newCommand("compile", fleet, slots).writing(b.path("got")), b.puppet(fleet)
	afresh := newCommand("compile", fleet, slots, "--no-reuse").writing(b.path("afresh"))
	ours.mayFail, afresh.mayFail, puppet.each = true, true, 10
	b.step("", func() error { return puppet.assign(b.ctx, fleet) })
	b.inTurns("the sweep", ours, afresh, puppet)
	row := func(label string, of *command) {
		b.row(label, ms(of.msPerNode()), ms(puppet.msPerNode())+" Puppet", ratio(puppet.msPerNode(), of.msPerNode()), "")
	}
	row(fmt.Sprintf("CPU a node, %d nodes of the sweep", puppet.nodes), ours)
	row("  with --no-reuse", afresh)
	b.step("", func() error { return b.askAgain(fleet, puppet.out, ours.out) })
	b.compared = append(b.compared, comparison{"Puppet", puppet.out, ours.out}, comparison{"Puppet, with --no-reuse", puppet.out, afresh.out})
}

// askAgain gives each node whose answers differ a Puppet of its own. After a module has failed to
// load, a process answers otherwise than a new one, and it is the new one's answer that counts.
func (b *bench) askAgain(fleet conformance.Fleet, wantFolder, gotFolder string) error {
	const mostAsked = 200 // each takes seconds
	files, err := filepath.Glob(filepath.Join(fleet.Facts, "*.json"))
	asked := 0
	for i := 0; err == nil && i < len(files) && asked < mostAsked; i++ {
		node := nodeOf(files[i])
		want, wantErr := conformance.ReadAnswer(wantFolder, node)
		got, gotErr := conformance.ReadAnswer(gotFolder, node)
		if err = errors.Join(wantErr, gotErr); err == nil && len(agree.Compare(want, got)) > 0 {
			fleet.Facts, asked = files[i], asked+1
			err = oracle(b.ctx, fleet, wantFolder)
		}
	}
	if asked > 0 {
		b.notes = append(b.notes, fmt.Sprintf("%d nodes differed from the warm Puppet, and are compared with a new one.", asked))
	}
	return err
}
