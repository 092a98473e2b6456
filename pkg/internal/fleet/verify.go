package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
	"troupe/proto"
)

// verifier has real Puppet compile some nodes again, after the fleet.
type verifier struct {
	count      int
	candidates agree.Cover
}

func (v *verifier) wanted() bool { return v.count > 0 }

// check finds what would stop the verification, before the fleet is compiled.
func (v *verifier) check(r *run, side code.Side) error {
	switch {
	case v.count < 0:
		return errors.New("--verify cannot be negative")
	case !v.wanted():
	case r.request.Sandbox:
		return errors.New("--sandbox rules out --verify: real Puppet has no sandbox")
	case r.request.Engine == job.Puppet:
		return errors.New("--verify compares the native engine with Puppet, so it makes no sense with --engine puppet")
	case r.session.puppets != nil:
		if _, err := r.session.puppets.Find(side.Options.Puppet); err != nil {
			return fmt.Errorf("--verify needs real Puppet: %w", err)
		}
	}
	return nil
}

// consider notes a node on which the native engine claims to know Puppet's answer.
func (v *verifier) consider(result *nodeResult) {
	if v.wanted() && result.Engine == job.Native && (result.Err == nil || result.Err.Kind == diag.Compile) {
		v.candidates.Add(result.name, result.Classes)
	}
}

// verify returns nil if no verification was asked for.
func (v *verifier) verify(ctx context.Context, r *run, side code.Side, nodes inventory.Source) (*report.Verification, error) {
	if !v.wanted() {
		return nil, nil
	}
	chosen, covered, classes := v.candidates.Choose(v.count)
	verification := &report.Verification{Classes: classes, ClassesCovered: covered, Nodes: []report.VerifiedNode{}}
	var mu sync.Mutex
	err := r.send(ctx, batch{
		verb: "verifying", spec: job.Spec{Work: job.VerifyWork}, lane: proto.Fallback,
		sides: []code.Side{side}, nodes: inventory.Only(nodes, chosen),
		handle: func(result *nodeResult) error {
			verdict, err := job.Decode[job.Verdict](result.Detail)
			if result.Err != nil {
				verdict.Differences = []string{"it could not be verified: " + result.Err.Message}
			} else if err != nil {
				return err
			}
			r.AddCompiles(result.Compiles)
			mu.Lock()
			defer mu.Unlock()
			verification.Nodes = append(verification.Nodes, report.VerifiedNode{
				Name: result.name, Differences: append([]string{}, verdict.Differences...), Unstable: append([]string{}, verdict.Unstable...),
			})
			return nil
		},
	})
	slices.SortFunc(verification.Nodes, func(a, b report.VerifiedNode) int { return cmp.Compare(a.Name, b.Name) })
	return verification, err
}
