package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"troupe/pkg/internal/input/inventory"
)

// openFleet opens the code and the nodes of a run that has one side.
func (r *run) openFleet(ctx context.Context, codeFlags *codeFlags, nodeFlags *nodeFlags) (side, inventory.Source, error) {
	code, err := r.openCode(codeFlags)
	if err != nil {
		return side{}, nil, err
	}
	nodes, err := r.openNodes(ctx, nodeFlags, code)
	return code, nodes, err
}

// openNodes lists the nodes of a run. Those that have no facts come from the sides' code.
func (r *run) openNodes(ctx context.Context, flags *nodeFlags, sides ...side) (inventory.Source, error) {
	if err := r.openSite(&flags.site); err != nil {
		return nil, err
	}
	if len(sides) > 0 {
		r.noteClassifier(flags.enc, sides[0].options.Code)
	}
	amendments, err := flags.madeUp.amendments()
	if err != nil {
		return nil, err
	}
	r.standIns.amended = slices.ContainsFunc(amendments, func(a inventory.Amendment) bool { return strings.Contains(a.JSON, `"facts": `) })
	hasSystem := flags.madeUp.hasSystem(amendments)
	var source inventory.Source
	switch each := len(flags.madeUp.classGlobs) > 0; {
	case each && !hasSystem:
		return nil, errors.New("--each-class needs --os, such as --os debian-12")
	case each || hasSystem && !flags.hasFacts():
		r.standIns.synthetic = true
		if source, err = r.makeUpNodes(flags, amendments, sides); err == nil {
			source, err = flags.classify(source)
		}
	case r.site.puppetDB != nil && flags.facts == "":
		if source, err = r.site.nodes(ctx, flags); err == nil {
			source, err = flags.classify(source)
		}
	default:
		if source, err = flags.open(); err == nil {
			source, err = r.site.narrow(ctx, source, flags.site.filter)
		}
	}
	if err != nil {
		return nil, err
	}
	return inventory.Amended(source, amendments), nil
}
