package job

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/source"
)

// DiffWork compiles each node on an old side and a new one, and compares the catalogs. With
// one side only, the old catalog comes with the node. Its spec's Detail is a DiffSpec, and its
// outcome's a Diffed. The rest of the outcome is the new side's, with only the warnings that are new.
const DiffWork = "diff"

// DiffSpec says how to compare.
type DiffSpec struct {
	Now     time.Time         `msgpack:"now"` // what every compile's clock says
	ToFacts map[string]string `msgpack:"to_facts,omitempty"`
	Rules   []diff.Rule       `msgpack:"rules,omitempty"`
	// Keys are the Hiera keys that changed, and NewKeys some of those that a file has gained.
	Keys    []string `msgpack:"keys,omitempty"`
	NewKeys []string `msgpack:"new_keys,omitempty"`
	// Types are those whose Ruby changed, in lower case.
	Types []string `msgpack:"types,omitempty"`
	// AgentRuby says that some Ruby changed which agents get from the modules.
	AgentRuby bool          `msgpack:"agent_ruby,omitempty"`
	Withhold  bool          `msgpack:"withhold,omitempty"`
	NoSkip    bool          `msgpack:"no_skip,omitempty"`
	Checks    check.Options `msgpack:"checks"`
	// FromPuppetDB says that the old catalog is the one that PuppetDB has.
	FromPuppetDB bool `msgpack:"from_puppetdb,omitempty"`
	// StandInPaths hold the snapshots' stand-in data and files. SkipsModules says that the sides lack some of the server's.
	StandInPaths []string `msgpack:"stand_in_paths,omitempty"`
	SkipsModules bool     `msgpack:"skips_modules,omitempty"`
	// SkipsPuppetfile says that nothing has seen to it that a Puppetfile's modules are there.
	SkipsPuppetfile bool `msgpack:"skips_puppetfile,omitempty"`
	// Assignments are those of CausesWork, by the node's name.
	Assignments map[string]*diff.Assignment `msgpack:"assignments,omitempty"`
}

// Diffed is what a diff found on one node.
type Diffed struct {
	Node     diff.Node      `msgpack:"node"`
	Findings []report.Fault `msgpack:"findings,omitempty"`
	Gaps     []check.Gap    `msgpack:"gaps,omitempty"`
}

func init() {
	works[DiffWork] = func(ctx context.Context, job *Job) error {
		spec, err := Decode[DiffSpec](job.Spec.Detail)
		if err != nil {
			job.Outcome.Err = diag.Errorf(diag.Internal, "the worker cannot read the job: %v", err)
			return nil
		}
		spec.Checks.ShowValues = job.ShowsValues()
		d := &differ{Job: job, spec: spec, seed: newSeed()}
		if err := d.run(ctx); err != nil {
			job.Outcome.Err = diag.From(diag.Internal, err)
		}
		job.Detail = &d.found
		return nil
	}
}

// differ is one node's diff in progress.
type differ struct {
	*Job
	spec     *DiffSpec
	seed     seed
	from, to version
	delta    *diff.Delta // nil without the old side's code
	identity diff.Identity
	parsed   *engine.Node // if both sides can start from it
	found    Diffed
}

// version is a side with its compile.
type version struct {
	side Side
	*Compiled
	// asked says that a command or DNS gave answers, which may vary, and lacked that the host had no answer.
	asked, lacked bool
	// catalogs and exports come from further compiles, with other random numbers.
	catalogs, exports []*packed.Catalog
	allReads          *source.Reads // nil until a failure asks for them
}

func (d *differ) run(ctx context.Context) error {
	node := &d.found.Node
	d.compileBoth(ctx)
	if d.reroute {
		return nil
	}
	d.Keep(d.to.Compiled)
	d.Outcome.Declined = cmp.Or(d.to.Declined, d.from.Declined)
	if d.from.Engine == Puppet {
		d.Outcome.Engine = Puppet
	}
	d.noteEdits()
	known := map[string]bool{}
	for _, warning := range d.from.Warnings {
		known[warning.Message] = true
	}
	d.Outcome.Warnings = slices.DeleteFunc(slices.Clone(d.to.Warnings), func(w diag.Warning) bool { return known[w.Message] })
	node.FromErr, node.FromStandIn, node.ToFailed = d.from.Err, d.standInOf(ctx, &d.from), d.to.Err != nil
	node.FromAbsent = d.absentFor(ctx, &d.from)
	if node.ToFailed {
		node.ToStandIn = d.standInOf(ctx, &d.to)
		if node.FromErr != nil {
			node.ToAbsent = d.absentFor(ctx, &d.to)
		}
		return nil
	}
	if d.spec.FromPuppetDB {
		if err := d.readStored(ctx); err != nil {
			return err
		}
	}
	if d.delta == nil {
		if err := d.distrust(d.from.Result, d.to.Result); err != nil {
			return err
		}
	}
	after, err := d.to.index()
	if err != nil {
		return err
	}
	d.survey(after)
	before := after
	if d.from.Catalog == nil {
		before = nil
	} else if d.from.Compiled != d.to.Compiled {
		if before, err = packed.IndexBeside(d.from.Catalog, after); err != nil {
			return err
		}
	}
	if err := d.answerSaved(ctx, before, after); err != nil {
		return err
	}
	if before != nil {
		err = d.compare(ctx, before, after)
	}
	// With the same catalog, and the same files, facts and Ruby behind it, no finding can be new.
	if !bytes.Equal(d.from.Catalog, d.to.Catalog) || len(node.Served) > 0 || len(d.spec.ToFacts) > 0 || d.spec.AgentRuby {
		d.check(ctx, before, after)
	}
	return err
}

// compileBoth skips the second compile where it would repeat the first.
func (d *differ) compileBoth(ctx context.Context) {
	last := len(d.Spec.Sides) - 1
	var cold bool
	var begun *headStart
	if last > 0 {
		d.delta, cold = d.executor.deltas.get(d.executor.environments, d.task.Code, d.Spec.Sides, d.spec)
	}
	d.to.side = d.Side(last)
	d.to.side.verdicts = check.Verdicts{}
	if d.spec.FromPuppetDB {
		d.to.side.Run.Store = engine.StoreAll
	}
	failure := d.changeFacts(&d.to.side.Node)
	before := cmp.Or(d.Node.Before, &inventory.Before{})
	switch {
	case last == 0:
		d.from.Compiled = saved(before)
		d.found.Node.Unknown = before.Catalog == nil && before.Err == nil
	case before.Err != nil:
		d.from.Compiled = &Compiled{Result: &engine.Result{Err: before.Err}}
	default:
		d.from.side = d.Side(0)
		d.from.side.verdicts = check.Verdicts{}
		if before.Classification != nil {
			d.from.side.Node.Classification = before.Classification
		}
		if cold && failure == nil {
			begun = d.giveHeadStart(ctx, d.recording(d.to.side))
			defer begun.drop()
		}
		d.compile(ctx, &d.from, nil)
		if d.reroute {
			d.Keep(d.from.Compiled)
			return
		}
	}
	causes := &d.found.Node.Causes
	if last > 0 {
		d.delta.Trace(d.from.Reads, causes)
	}
	switch {
	case failure != nil:
		d.to.Compiled = &Compiled{Result: &engine.Result{Err: failure}, Engine: Native}
	case last > 0 && len(causes.Files) == 0 && d.repeats():
		d.to.Compiled = d.from.Compiled
		d.share(ctx, &d.to.side, d.to.Compiled)
	default:
		d.compile(ctx, &d.to, begun)
		if d.reroute {
			d.Keep(d.to.Compiled)
		} else if d.delta != nil {
			d.delta.Trace(d.to.Reads, causes)
		}
	}
}

// repeats reports whether the first compile rests on nothing but its reads, and the second would start alike.
// An error is not taken over, as it may name a line of data that has only moved.
func (d *differ) repeats() bool {
	from := &d.from
	return !d.spec.NoSkip && from.Engine == Native && from.Err == nil && !from.Used.Outside && !from.Used.Random &&
		(d.Spec.Site == nil || len(from.Collected) == 0) && d.startsAlike()
}

// startsAlike reports whether the sides differ in nothing but their files, and the other nodes.
func (d *differ) startsAlike() bool {
	from, to := &d.from.side, &d.to.side
	return len(d.spec.ToFacts) == 0 && bytes.Equal(from.Node.Classification, to.Node.Classification) && bytes.Equal(Encode(&from.Options), Encode(&to.Options))
}

// noteEdits lists all that may be behind what the node shows.
func (d *differ) noteEdits() {
	node, causes := &d.found.Node, &d.found.Node.Causes
	if causes.Blind = d.from.Engine == Puppet || d.to.Engine == Puppet; d.delta == nil || causes.Blind {
		return
	}
	causes.Keys, node.NearKeys = d.delta.LookedUp(d.to.Reads)
	causes.Edits = d.delta.Edits(d.from.Reads, d.to.Reads)
	if !d.startsAlike() {
		causes.Edits = append(causes.Edits, diff.Edit{Other: report.NodeInputs})
	}
}

func (d *differ) changeFacts(node *inventory.Node) *diag.Error {
	if len(d.spec.ToFacts) == 0 {
		return nil
	}
	parsed, _, failure := inventory.Parse(node)
	if failure != nil {
		return failure
	}
	amendment, err := diff.Amendment(parsed.Facts, d.spec.ToFacts)
	if err != nil {
		return diag.From(diag.Input, err)
	}
	node.Amendments = append(slices.Clip(node.Amendments), amendment)
	return nil
}

// compile gives both sides the same clock and the same random numbers. Begun may be nil.
func (d *differ) compile(ctx context.Context, v *version, begun *headStart) {
	side, outside := d.recording(v.side), newSteadyHost(v.side.Run.Host, d.spec.Now, d.seed)
	side.Run.Host, side.begun = outside, begun
	if d.identity.Traits == nil {
		side.parsed = func(node *engine.Node) {
			d.identity = diff.Identify(node)
			if hasOnlyFacts(&v.side.Node) {
				d.parsed = node
			}
		}
	} else if hasOnlyFacts(&side.Node) {
		side.ready = d.parsed
	}
	v.Compiled = d.Compile(ctx, side)
	v.asked, v.lacked = outside.asked, outside.lacked
}

// recording has a side note what it reads of the change.
func (d *differ) recording(side Side) Side {
	if d.delta != nil {
		side.Run.RecordReads, side.Run.Sieve = true, d.delta.Sieve()
	}
	return side
}

// hasOnlyFacts reports whether a node may be compiled twice. Facts are frozen, but code can change a classifier's values.
func hasOnlyFacts(node *inventory.Node) bool {
	return node.Classification == nil && len(node.Amendments) == 0
}

// deferredMark is the start of a Deferred value in msgpack.
var deferredMark = []byte("\xa7__ptype\xa8Deferred")

// survey notes what the new catalog holds, whatever the old one did.
func (d *differ) survey(after *packed.Catalog) {
	node := &d.found.Node
	node.Empty = !slices.ContainsFunc(after.Resources, func(r packed.Resource) bool { return !r.IsContainer() })
	for _, name := range d.spec.Types {
		if slices.ContainsFunc(after.Resources, func(r packed.Resource) bool { return strings.EqualFold(r.Type, name) }) {
			node.Types = append(node.Types, name)
		}
	}
	readChange := d.delta == nil || node.Causes.Blind || len(node.Causes.Edits) > 0
	node.Uncollected = readChange && (d.from.lackedPuppetDB() || d.to.lackedPuppetDB())
	node.Defers = bytes.Contains(d.to.Catalog, deferredMark)
	d.identity.AddRoles(d.to.Classes)
	node.Traits = d.identity.Traits
}

func (d *differ) check(ctx context.Context, before, after *packed.Catalog) {
	options := &d.spec.Checks
	side := d.to.side
	side.Run.Host = newSteadyHost(side.Run.Host, d.spec.Now, d.seed)
	findings, gaps := d.Check(ctx, side, d.to.Engine, after, options, side.ready)
	if len(findings) > 0 && before != nil {
		if d.delta != nil {
			side = d.from.side
		}
		// Only the findings' wording is needed, so Puppet is named to save the compile that finds their lines.
		existing, _ := d.Check(ctx, side, Puppet, before, options, d.parsed)
		check.MarkExisting(findings, existing)
	}
	d.found.Findings, d.found.Gaps = check.Faults(findings), gaps
}
