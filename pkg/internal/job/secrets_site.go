package job

import (
	"bytes"
	"context"
	"hash/maphash"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/exports"
)

// shareDecoys gives the fleet, beside each export or part of an answer that depends on a secret, the one that decoys make. A collector's second run gets that.
func (j *Job) shareDecoys(ctx context.Context) {
	for i := range j.Outcome.Shares {
		share := &j.Outcome.Shares[i]
		if len(share.Parts) == 0 && !share.ExportsAny(j.Spec.Site.Decoys) {
			share.Owe()
			continue
		}
		// Most nodes give the same in each round.
		given := statement{spec: maphash.String(specSeed, j.Spec.Site.ID), text: share.Fingerprint(specSeed)}
		if _, isPublic := j.executor.shown.Get(given); isPublic {
			continue
		}
		second := j.secondRun(func(second *Job) error {
			second.Compile(untraced(ctx), second.Side(share.Side))
			return nil
		})
		var decoy exports.Share
		if len(second.Outcome.Shares) > 0 {
			decoy = second.Outcome.Shares[0]
		}
		share.AddDecoyParts(decoy.Parts)
		decoys := decoy.Exports
		var moved []string
		for typeName, resources := range share.Exports {
			if !bytes.Equal(resources, decoys[typeName]) {
				moved = append(moved, typeName)
			}
		}
		for _, typeName := range moved {
			share.AddDecoys(typeName, decoys[typeName])
		}
		share.WantsDecoys = len(moved)+len(share.DecoyParts) > 0
		if !share.WantsDecoys {
			j.executor.shown.Add(given, struct{}{})
		}
		second.returnBuffers()
	}
}

// wantDecoys asks for those of all that the job has collected, if it has hidden anything.
func (j *Job) wantDecoys() {
	for i := range j.Outcome.Shares {
		share := &j.Outcome.Shares[i]
		share.WantsDecoys = share.WantsDecoys || j.Outcome.Redacted || j.hasMasked
	}
}

// subjectFor returns the subject under which this run finds the exports of a type.
func (h *fleetHost) subjectFor(ctx context.Context, typeName string) (string, error) {
	secrets, site := h.job.secrets, h.job.Spec.Site
	if secrets == nil {
		return typeName, nil
	}
	decoys, err := h.offered(ctx, Question{Topic: AskFleet, Subject: exports.DecoysOf(typeName), Side: site.Fleet[h.side]})
	if err != nil || !decoys {
		return typeName, err
	}
	secrets.Met = true
	if secrets.Shape() == 0 {
		return typeName, nil
	}
	return exports.DecoysOf(typeName), nil
}

// offered reports whether the fleet has anything to say to a question.
func (h *fleetHost) offered(ctx context.Context, question Question) (bool, error) {
	site := h.job.Spec.Site
	return h.job.executor.site.offers.get(runQuestion{site.ID, question}, site.Round, func() (bool, error) {
		offer, err := askFor[exports.Offer](ctx, h.job, question)
		return err == nil && offer.HasDecoys, err
	})
}

// queryGate keeps sandboxed code from reading PuppetDB at will. The nil gate lets all through.
type queryGate struct {
	trusting bool // the trusted side is being compiled
	asked    map[Question]bool
}

func (g *queryGate) enter(side *Side) {
	if g != nil {
		g.trusting = side.trusted
	}
}

func (g *queryGate) admit(question Question) error {
	switch {
	case g == nil || g.asked[question]:
	case g.trusting:
		g.asked[question] = true
	case question.Topic == AskExports:
		return diag.Refuse(diag.UntrustedQuery, "collect from PuppetDB the exports of", question.Subject)
	default:
		return diag.Refuse(diag.UntrustedQuery, "ask PuppetDB", strings.TrimSpace(question.Subject))
	}
	return nil
}
