package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/check"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/awake"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job/realpuppet"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/snapshot"
	"troupe/proto"
)

// Side is one compile of a job's node. A work may change it before it calls Compile.
type Side struct {
	Code    *snapshot.Snapshot
	Options engine.Options
	Node    inventory.Node
	Run     engine.Run

	index   int        // in the spec's Sides
	fleet   *fleetHost // or nil
	trusted bool       // it is not the change under review
	placed  bool       // the dispatcher has chosen the environment, whichever the classifier names
	former  string     // a name of its environment that the classifier may use too
	afresh  bool       // real Puppet must not have compiled another node
	// parsed, if set, sees the node before the compile takes its values over.
	parsed func(*engine.Node)
	ready  *engine.Node // if set, it stands for Node, which need not be parsed
	// verdicts, if set, serve all the checks of this Code and Node.
	verdicts check.Verdicts
	begun    *headStart // if set, it is this compile
}

// Side returns the compile that the job's snapshot of that index stands for.
func (j *Job) Side(index int) Side {
	side := Side{Code: j.task.Code[index], Options: j.Spec.Sides[index], Node: *j.Node, Run: engine.Run{Host: j.Host}}
	if index == len(j.Spec.Sides)-1 {
		side.former = j.Spec.FormerEnvironment
	}
	j.joinSite(&side, index)
	return side
}

// Compiled is the result of either engine. Puppet's has no record of reads.
type Compiled struct {
	*engine.Result
	Engine   Engine
	Declined *diag.Error

	indexed *packed.Catalog
}

// index reads the catalog once, for queries and checks alike.
func (c *Compiled) index() (_ *packed.Catalog, err error) {
	if c.indexed == nil {
		c.indexed, err = packed.Index(c.Catalog)
	}
	return c.indexed, err
}

// Compile compiles a side with the engine that the spec asks for.
//
// Real Puppet runs only in the fallback lane. In the other, a decline is the
// result, and marks the job to be done again there, from its start.
func (j *Job) Compile(ctx context.Context, side Side) *Compiled {
	j.Outcome.Compiles++
	watched := side
	watched.parsed = func(node *engine.Node) {
		if side.parsed != nil {
			side.parsed(node)
		}
		side.ready = node // for its facts
	}
	compiled := j.compile(ctx, watched)
	outcome, unseen := &j.Outcome, compiled.Engine == Puppet
	outcome.UsedPlaceholders = outcome.UsedPlaceholders || compiled.Placeholders
	outcome.UsedStubs = outcome.UsedStubs || compiled.Stubbed || unseen
	outcome.UsedHost = outcome.UsedHost || compiled.Used.Outside || unseen
	j.share(ctx, &side, compiled)
	return compiled
}

func (j *Job) compile(ctx context.Context, side Side) *Compiled {
	if j.Spec.Engine == Puppet {
		result, err := j.compileWithPuppet(ctx, side)
		if err != nil {
			result = &engine.Result{Err: diag.From(diag.Declined, err)}
		}
		return &Compiled{Result: result, Engine: Puppet}
	}
	vardir := j.scratch.Changes()
	compiled := &Compiled{Result: j.compileNatively(ctx, side), Engine: Native}
	j.Outcome.AbsentFacts = append(j.Outcome.AbsentFacts, compiled.AbsentFacts...)
	if compiled.Err == nil || compiled.Err.Kind != diag.Declined {
		return compiled
	}
	compiled.Declined = compiled.Err
	if j.Spec.Engine == Native {
		return compiled
	}
	obstacle := cmp.Or(j.obstacleToPuppet(), j.lastingEffect(&compiled.Used))
	if err := j.scratch.Restore(vardir); err != nil {
		compiled.Err = diag.Errorf(diag.Internal, "cannot reset the scratch vardir: %v", err)
		return compiled
	}
	switch {
	case obstacle != nil && obstacle.Code == diag.PuppetTooLate:
		compiled.Err = compiled.Err.Coded(obstacle.Code, "")
		compiled.Err.Message += "; " + obstacle.Message
	case obstacle != nil:
		compiled.Err = compiled.Err.Coded(obstacle.Code, "")
	case j.task.Lane != proto.Fallback:
		j.reroute = true
	default:
		result, err := j.compileWithPuppet(ctx, side)
		if err != nil {
			compiled.Err = compiled.Err.WithNote(diag.Pos{}, "%v", err)
			break
		}
		compiled.Result, compiled.Engine = result, Puppet
	}
	return compiled
}

func environmentName(options *engine.Options) string {
	return cmp.Or(options.Environment, "production")
}

func parseNode(side *Side) (*engine.Node, *diag.Error) {
	if side.ready != nil {
		return side.ready, nil
	}
	node, named, failure := inventory.Parse(&side.Node)
	if name := environmentName(&side.Options); named != "" && named != name && named != side.former && !side.placed {
		return nil, diag.Errorf(diag.Input, "the classifier puts the node in the environment %q, but the code is that of %q", named, name).Coded(diag.OtherEnvironment, named)
	}
	if node != nil && side.parsed != nil {
		side.parsed(node)
	}
	return node, failure
}

func parseObserved(side *Side) (*engine.Node, *diag.Error) {
	if observer := side.Run.Observer; observer != nil {
		defer observer.Leave(observer.Enter(observe.Step{Kind: observe.Phase, Name: "facts"}))
	}
	return parseNode(side)
}

func (j *Job) runEngine(ctx context.Context, side Side) *engine.Result {
	node, failure := parseObserved(&side)
	if failure != nil {
		return &engine.Result{Err: failure}
	}
	environment, err := j.executor.environments.get(side.Code, &side.Options)
	if err != nil {
		return &engine.Result{Err: diag.From(diag.Compile, err)}
	}
	ctx, cancel := awake.WithTimeout(ctx, j.Spec.Timeout)
	defer cancel()
	j.gate.enter(&side)
	side.Run.Buffer, side.Run.Secrets = spareBuffer(), j.secrets
	var result *engine.Result
	if side.begun != nil {
		result = side.begun.finish(&side.Run)
	} else {
		result = environment.Compile(ctx, node, side.Run)
	}
	if result.Catalog != nil {
		side.Run.Buffer = result.Catalog
	}
	j.borrowed = append(j.borrowed, side.Run.Buffer)
	result.Err = j.noteFailure(side.Code, result.Err)
	return result
}

func (j *Job) obstacleToPuppet() *diag.Error {
	switch {
	case j.Spec.Sandbox:
		return diag.Errorf(diag.Refused, "real Puppet may not compile this node").Coded(diag.PuppetSandboxed, "")
	case j.Spec.Host.Replay && !j.Spec.Host.Record:
		return diag.Errorf(diag.Declined, "real Puppet cannot compile this node").Coded(diag.PuppetInReplay, "")
	}
	return nil
}

func (j *Job) askPuppet(ctx context.Context, side Side) (*engine.Result, error) {
	if obstacle := j.obstacleToPuppet(); obstacle != nil {
		return nil, obstacle
	}
	puppets := j.executor.config.Puppets
	if puppets == nil || j.task.Lane != proto.Fallback {
		return nil, diag.Errorf(diag.Refused, "the worker may not run real Puppet").Coded(diag.PuppetNotGranted, "")
	}
	if _, failure := parseNode(&side); failure != nil {
		return &engine.Result{Err: failure}, nil
	}
	outside := realpuppet.Outside{Host: side.Run.Host, Store: side.Run.Store, Secrets: j.secrets, Vardir: j.scratch.Changes(), Afresh: side.afresh}
	answer, err := puppets.CompileWith(ctx, outside, j.forPuppet(side), &side.Node, j.Spec.Timeout)
	if _, missing := errors.AsType[*realpuppet.NotInstalledError](err); missing {
		return nil, fmt.Errorf("to have real Puppet compile it, %w", err)
	}
	if err == nil && answer.Vardir != nil {
		err = j.scratch.Restore(answer.Vardir)
	}
	if err != nil {
		return nil, err
	}
	j.Outcome.PuppetCPU += answer.CPU
	result := &engine.Result{Err: answer.Err, Warnings: answer.Warnings, Collected: answer.Collected, Placeholders: answer.StandInSecrets, Used: engine.HostUse{PuppetDB: answer.NoPuppetDB}}
	if answer.Err != nil {
		answer.Err.Source = sourceLine(side.Code, answer.Err.Pos)
		result.Err = j.noteFailure(side.Code, answer.Err)
	} else if err := repack(answer, side.Options.StandIns, result); err != nil {
		result = &engine.Result{Err: diag.Errorf(diag.Internal, "cannot read Puppet's catalog: %v", err)}
	}
	return result, nil
}

func (j *Job) forPuppet(side Side) realpuppet.Environment {
	options := &side.Options
	settings := map[string]string{"basemodulepath": strings.Join(options.BaseModulePath, ":")}
	maps.Copy(settings, options.Settings)
	if side.Run.StoreConfigs {
		settings["storeconfigs"] = "true"
	}
	if j.scratch != nil {
		settings["vardir"] = j.Spec.Host.Vardir
	}
	if options.HieraConfig != "" {
		settings["hiera_config"] = options.HieraConfig
	}
	return realpuppet.Environment{
		Code: side.Code, Dir: options.Code, Name: environmentName(options), Version: cmp.Or(options.Puppet, "8"),
		Settings: settings, ServerFacts: options.ServerFacts, Stubs: options.Stubs, PrivatePaths: j.Spec.PrivatePaths, MissingData: options.MissingData, TemporaryVardir: j.scratch != nil,
		TimeZone: options.TimeZone, IPv6: options.IPv6,
		Eyaml: realpuppet.Eyaml{Placeholder: options.EyamlPlaceholder, PrivateKey: options.EyamlPrivateKey, PublicKey: options.EyamlPublicKey},
	}
}

// repack puts Puppet's JSON into the form that the native engine gives.
func repack(answer *realpuppet.Result, standIns []string, result *engine.Result) error {
	decoded, err := catalog.Decode(answer.Catalog)
	if err != nil {
		return err
	}
	if answer.StandInSecrets {
		standIns = append(standIns[:len(standIns):len(standIns)], "secrets")
	}
	if len(standIns) > 0 {
		decoded.Version = fmt.Sprintf("%v (stand-in %s)", decoded.Version, strings.Join(standIns, ", "))
	}
	result.Resources, result.Classes = len(decoded.Resources), decoded.Classes
	result.Catalog, err = catalog.Encode(decoded, catalog.Msgpack)
	pack := func(text []byte) (packed []byte) {
		var resources any
		if text != nil && err == nil {
			if resources, err = catalog.DecodeValue(text, catalog.JSON); err == nil {
				packed, err = catalog.Encode(resources, catalog.Msgpack)
			}
		}
		return packed
	}
	result.Exports, result.Stored = pack(answer.Exports), pack(answer.Stored)
	return err
}

// sourceLine shows only manifests: a line of a data file may hold a secret.
func sourceLine(code *snapshot.Snapshot, pos diag.Pos) string {
	if !strings.HasSuffix(pos.File, ".pp") && !strings.HasSuffix(pos.File, ".epp") {
		return ""
	}
	content, _ := code.ReadFile(pos.File) // without it there is no line to show
	if lines := strings.Split(string(content), "\n"); pos.Line >= 1 && pos.Line <= len(lines) {
		return lines[pos.Line-1]
	}
	return ""
}
