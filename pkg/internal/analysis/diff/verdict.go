package diff

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// Status says what became of a node, given the job's error. It returns the error that the report gives for that, if any.
//
// Only what Puppet would refuse too is known to be broken. Any other failure hides whatever the change does to the node.
func (n *Node) Status(failure *diag.Error) (report.Status, *diag.Error) {
	refusedBefore := n.FromErr != nil && n.FromErr.Kind == diag.Compile && n.FromStandIn == ""
	refusedNow := failure != nil && failure.Kind == diag.Compile && n.ToStandIn == ""
	switch {
	case failure != nil && !n.ToFailed:
		return report.NotCompared, failure
	case refusedBefore && refusedNow:
		return report.StillFailing, failure
	case refusedNow || failure != nil && n.FromErr == nil && !n.Unknown:
		return report.Failed, failure
	case failure != nil:
		return report.NotCompared, explained(failure, "", n.ToStandIn)
	case refusedBefore:
		return report.Fixed, n.FromErr
	case n.FromErr != nil:
		return report.NotCompared, explained(n.FromErr, "on the old side: ", n.FromStandIn)
	case n.Unknown:
		return report.NotCompared, diag.Errorf(diag.Input, "the old side has no catalog of this node")
	case n.Changed():
		return report.Changed, nil
	}
	return report.Unchanged, nil
}

func explained(failure *diag.Error, side, standIn string) *diag.Error {
	cause := *failure
	cause.Message = side + cause.Message
	if standIn != "" {
		cause.Message += " (the compile rested on " + standIn + ", so Puppet may not fail)"
	}
	return &cause
}
