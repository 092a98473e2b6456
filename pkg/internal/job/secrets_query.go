package job

import (
	"cmp"
	"context"
	"slices"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/redact"
)

// masked returns the resources of a compile's Catalog and Stored, in their order, with redact.Mask for
// all that depends on a secret, and for each Sensitive value. It costs another compile.
func (j *Job) masked(ctx context.Context, side *Side, compiled *Compiled) (whole, stored *packed.Catalog, err error) {
	if whole, stored, err = compiled.indexStored(); err != nil {
		return nil, nil, err
	}
	j.hasMasked = true
	decoys := map[*Job]*Compiled{}
	second := j.secondRun(func(second *Job) error {
		again := second.Side(side.index)
		again.Node, again.Options = side.Node, side.Options
		decoys[second] = second.Compile(untraced(ctx), again)
		return nil
	})
	defer second.returnBuffers()
	hider, decoy := redact.NewHider(j.secrets.Sensitive()), cmp.Or(decoys[second], &Compiled{Result: &engine.Result{}})
	// Without a decoy, all is hidden.
	decoyWhole, _ := packed.IndexBeside(decoy.Catalog, whole)
	decoyStored, _ := packed.IndexResources(decoy.Stored)
	if whole, err = maskResources(hider, whole, cmp.Or(decoyWhole, &packed.Catalog{})); err != nil {
		return nil, nil, err
	}
	stored, err = maskResources(hider, stored, cmp.Or(decoyStored, &packed.Catalog{}))
	return whole, stored, err
}

// maskResources decodes only those that may hold a secret, as to decode all costs more than the compile.
func maskResources(hider *redact.Hider, found, decoy *packed.Catalog) (*packed.Catalog, error) {
	var suspects, spare []int
	isTwin := make([]bool, len(decoy.Resources))
	for i := range found.Resources {
		r := &found.Resources[i]
		at := decoy.Find(r.Key)
		if at >= 0 && decoy.Resources[at].Bytes() == r.Bytes() && r.Sensitive == "" && !r.MayHoldRich() && !hider.Knows(r.Bytes()) {
			isTwin[at] = true
		} else {
			suspects = append(suspects, i)
		}
	}
	if suspects == nil {
		return found, nil
	}
	for at, taken := range isTwin {
		if !taken {
			spare = append(spare, at)
		}
	}
	encoded, err := hideCatalog(hider, found.Pack(suspects), decoy.Pack(spare))
	if err != nil {
		return nil, err
	}
	hidden, err := packed.IndexResources(encoded)
	if err != nil {
		return nil, err
	}
	masked := &packed.Catalog{Resources: slices.Clone(found.Resources)}
	for i, at := range suspects {
		masked.Resources[at] = hidden.Resources[i]
	}
	return masked, nil
}
