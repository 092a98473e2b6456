package job

import (
	"context"
	"reflect"
	"slices"

	"troupe/pkg/internal/analysis/packed"
)

// answerSaved puts the spec's queries to an old side that is a saved catalog, and no compile. Before may be nil.
func (d *differ) answerSaved(ctx context.Context, before, after *packed.Catalog) error {
	if d.Spec.Queries == nil || len(d.Spec.Sides) > 1 || before == nil || d.secrets.Shape() != 0 {
		return nil
	}
	side := d.Side(0) // with the facts as they were
	node, err := d.storedNode(&side, d.to.Compiled)
	if err != nil {
		return err
	}
	stored := node.Stored
	if node.Stored, err = d.savedAsStored(before, after, stored); err != nil {
		return err
	}
	node.Catalog = before
	veil := d.veil(ctx, &d.to.side, d.to.Compiled, before)
	if veil != nil && veil.Masked != nil {
		maskNew := veil.Masked
		veil.Masked = func() (*packed.Catalog, *packed.Catalog, error) {
			masked, maskedStored, err := maskNew()
			if err != nil {
				return nil, nil, err
			}
			return maskedLike(before, after, masked), maskedLike(node.Stored, stored, maskedStored), nil
		}
	}
	d.Outcome.OldAnswers, err = d.filter(node, veil)
	return err
}

func isAlike(a, b *packed.Resource) bool {
	return a.Key == b.Key && reflect.DeepEqual(a.Parameters.Decode(), b.Parameters.Decode())
}

// savedAsStored returns the old side's exports, and what storing makes of its resources. That is known only of those that the new side has too.
func (d *differ) savedAsStored(before, after, stored *packed.Catalog) (*packed.Catalog, error) {
	oldExports, err := packed.IndexResources(d.from.Exports)
	if err != nil {
		return nil, err
	}
	newExports, err := packed.IndexResources(d.to.Exports)
	if err != nil {
		return nil, err
	}
	if d.from.Exports == nil && !d.spec.FromPuppetDB { // they were not saved
		oldExports = newExports
	}
	kept := &packed.Catalog{}
	keep := func(old, now *packed.Catalog) {
		for _, r := range old.Resources {
			if at, storedAt := now.Find(r.Key), stored.Find(r.Key); at >= 0 && storedAt >= 0 && isAlike(&r, &now.Resources[at]) {
				kept.Resources = append(kept.Resources, stored.Resources[storedAt])
			} else if old == oldExports {
				kept.Resources = append(kept.Resources, r)
			}
		}
	}
	keep(before, after)
	keep(oldExports, newExports)
	return kept, nil
}

// maskedLike puts the masked form in the place of each old resource whose new version holds a secret.
func maskedLike(old, now, masked *packed.Catalog) *packed.Catalog {
	like := &packed.Catalog{Resources: slices.Clone(old.Resources)}
	for i, r := range like.Resources {
		if at := now.Find(r.Key); at >= 0 && !isAlike(&now.Resources[at], &masked.Resources[at]) {
			like.Resources[i] = masked.Resources[at]
		}
	}
	return like
}
