package cli

import (
	"context"

	"troupe/pkg/internal/fleet/inventory"
)

// openNodes lists the nodes of a run. Those that have no facts come from the sides' code.
func (r *run) openNodes(ctx context.Context, flags *nodeFlags, _ ...side) (inventory.Source, error) {
	if err := r.openSite(&flags.site); err != nil {
		return nil, err
	}
	if r.site.puppetDB != nil && flags.facts == "" {
		stored, err := r.site.nodes(ctx, flags)
		if err != nil {
			return nil, err
		}
		return flags.classify(stored)
	}
	nodes, err := flags.open()
	if err != nil {
		return nil, err
	}
	return r.site.narrow(ctx, nodes, flags.site.filter)
}
