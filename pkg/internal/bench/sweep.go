package main

import "fmt"

func (b *bench) sweep() {
	_, b.err = b.maker.WriteSweep(*modules, b.path("sweep"), *every)
	fleet := b.fleetOf(b.path("sweep/code"), b.path("sweep/facts"))
	ours, puppet := newCommand("compile", fleet, slots).writing(b.path("got")), b.puppet(fleet)
	ours.mayFail, puppet.each = true, 10
	b.step("", func() error { return puppet.assign(b.ctx, fleet) })
	b.inTurns("the sweep", ours, puppet)
	b.row(fmt.Sprintf("CPU a node, %d nodes of the sweep", puppet.nodes), ms(ours.msPerNode()), ms(puppet.msPerNode())+" Puppet", ratio(puppet.msPerNode(), ours.msPerNode()), "")
	b.compared = append(b.compared, comparison{"Puppet", puppet.out, ours.out})
}
