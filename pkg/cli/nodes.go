package cli

import "troupe/pkg/internal/fleet/inventory"

// openNodes lists the nodes of a run. Those that have no facts come from the sides' code.
func (r *run) openNodes(flags *nodeFlags, _ ...side) (inventory.Source, error) {
	return flags.open()
}
