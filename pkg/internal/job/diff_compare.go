package job

import (
	"bytes"
	"context"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/awake"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/engine"
)

// compare compiles the sides again as far as it takes to tell what is random from what changed.
func (d *differ) compare(ctx context.Context, before, after *packed.Catalog) error {
	result, from, to := &d.found.Node.Result, &d.from, &d.to
	if err := d.compareSamples(ctx, before, after); err != nil {
		return err
	}
	differs := result.Changed() || result.Has(diff.Exports)
	// Real Puppet does not say whether it drew a random number.
	if to.Used.Random || differs && (to.Engine == Puppet || to.asked) {
		d.sample(ctx, to, 1)
	}
	if differs && d.delta != nil && (from.Used.Random || from.asked || from.Engine == Puppet && (result.Has(diff.Exports) || !diff.Alike(after, to.catalogs))) {
		d.sample(ctx, from, 1)
	}
	if len(from.catalogs)+len(to.catalogs) > 0 {
		if err := d.compareSamples(ctx, before, after); err != nil {
			return err
		}
	}
	// A value that follows a clock would not hold still for so many compiles.
	if result.Doubtful && from.Engine != Puppet && to.Engine != Puppet && !from.asked && !to.asked {
		if d.delta != nil {
			d.sample(ctx, from, diff.FineSamples)
		}
		d.sample(ctx, to, diff.FineSamples)
		if err := d.compareSamples(ctx, before, after); err != nil {
			return err
		}
	}
	d.identity.Generalize(result.Differences)
	if result.Has(diff.Exports) {
		d.found.Node.Words = d.identity.Words
	}
	return nil
}

// sample compiles a side with other random numbers until it has so many samples. One that fails gives none.
func (d *differ) sample(ctx context.Context, v *version, count int) {
	for range count - len(v.catalogs) {
		side := v.side
		side.Run.Host = newSteadyHost(side.Run.Host, d.spec.Now, newSeed())
		compiled := d.Compile(host.Afresh(ctx), side)
		catalog, catalogErr := packed.Index(compiled.Catalog)
		exports, exportsErr := packed.IndexResources(compiled.Exports)
		if catalogErr == nil && exportsErr == nil {
			v.catalogs, v.exports = append(v.catalogs, catalog), append(v.exports, exports)
		}
	}
}

// compareSamples replaces the node's result.
func (d *differ) compareSamples(ctx context.Context, before, after *packed.Catalog) (err error) {
	result := &d.found.Node.Result
	*result = diff.Result{}
	comparison := diff.Comparison{
		From: before, To: after, FromAgain: d.from.catalogs, ToAgain: d.to.catalogs, FromLikeTo: d.delta == nil,
		SameDraws: d.delta != nil && d.from.Engine == Native && d.to.Engine == Native && !d.from.Used.Outside && !d.to.Used.Outside,
		Delta:     d.delta, Ask: func(sources []diff.Source) ([][]diff.ServedChange, error) { return d.askServed(ctx, sources) },
		Arrows: d.arrows(ctx, before, &d.to),
		Rules:  d.spec.Rules, Untrusted: d.Spec.Sandbox, Withhold: d.spec.Withhold, ShowValues: d.ShowsValues(),
	}
	if err := result.Add(&comparison); err != nil {
		return err
	}
	serves := d.delta != nil && bytes.Contains(d.to.Exports, []byte("uppet:/"))
	if known := d.delta != nil || d.from.Exports != nil; !known || !serves && bytes.Equal(d.from.Exports, d.to.Exports) {
		result.UnseenExports = !known && d.to.Exports != nil
		return nil
	}
	comparison.FromAgain, comparison.ToAgain = d.from.exports, d.to.exports
	comparison.Private = diff.Secrets(comparison.Private, before, after)
	return addExports(result, comparison, d.from.Result, d.to.Result)
}

// arrows returns what gives the agent's graph of the old catalog, or of another side's. A saved catalog
// has no code, so the new side's types stand for its own.
func (d *differ) arrows(ctx context.Context, before *packed.Catalog, other *version) func(*packed.Catalog) []check.Arrow {
	return func(catalog *packed.Catalog) []check.Arrow {
		side := other.side
		if catalog == before && d.from.side.Code != nil {
			side = d.from.side
		}
		limited, cancel := awake.WithTimeout(ctx, d.Spec.Timeout)
		defer cancel()
		code := &checkedCode{ctx: limited, job: d.Job, side: side}
		return check.Arrows(catalog, code.Agent())
	}
}

// addExports follows the comparison of two compiles' catalogs with that of their exports.
func addExports(result *diff.Result, comparison diff.Comparison, from, to *engine.Result) (err error) {
	comparison.Exports, comparison.FromHome, comparison.ToHome = true, comparison.From, comparison.To
	if comparison.From, err = indexExports(from); err != nil {
		return err
	}
	if comparison.To, err = indexExports(to); err != nil {
		return err
	}
	return result.Add(&comparison)
}

func indexExports(compiled *engine.Result) (*packed.Catalog, error) {
	exports, err := packed.IndexResources(compiled.Exports)
	if err == nil && len(compiled.ExportedIn) == len(exports.Resources) {
		for i, container := range compiled.ExportedIn {
			exports.Resources[i].UncollectedIn = container
		}
	}
	return exports, err
}

// ServedQuestion is the subject of AskServed.
type ServedQuestion struct {
	// From and To name the node's environment on each side.
	From    string        `msgpack:"from"`
	To      string        `msgpack:"to"`
	Sources []diff.Source `msgpack:"sources"`
}

func (d *differ) askServed(ctx context.Context, sources []diff.Source) ([][]diff.ServedChange, error) {
	question := ServedQuestion{d.Spec.Sides[0].Environment, d.to.side.Options.Environment, sources}
	answer, err := d.ask(ctx, Question{Topic: AskServed, Subject: string(Encode(&question))})
	if err != nil {
		return nil, err
	}
	changes, err := Decode[[][]diff.ServedChange](answer)
	if err != nil {
		return nil, diag.Errorf(diag.Internal, "cannot read the dispatcher's answer: %v", err)
	}
	return *changes, nil
}
