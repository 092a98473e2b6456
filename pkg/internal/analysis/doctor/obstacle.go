package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/report"
)

// The kinds of obstacle.
const (
	Facts    = "missing facts"
	Fact     = "missing fact"
	System   = "other system"
	Version  = "other Puppet"
	Code     = "missing code"
	Module   = "missing module"
	Data     = "missing data"
	Key      = "missing key"
	File     = "missing file"
	Function = "missing function"
	Secrets  = "missing eyaml key"
	Host     = "host call"
	Declined = "declined"
	Broken   = "error"
)

// Obstacle is one thing that keeps nodes from compiling, with what would mend it.
type Obstacle struct {
	Kind, Name, Message, Advice string
	Pos                         diag.Pos
	Mends                       []Mend
	Nodes                       []string // none stands for all that fail

	failure string // that it mended, as Result.failure gives it
}

// withoutWords say what a failure is due to, where its own message was not worth a second compile.
var withoutWords = map[string]string{
	Fact: "a value is missing", System: "this compiles only on another system, such as", Version: "this compiles only with Puppet",
	Module: "the code needs", Function: "there is no answer from", Host: "there is no answer from", Secrets: "there is no key for",
}

func obstacleOf(kind, name string, failure *diag.Error, mends ...Mend) Obstacle {
	o := Obstacle{Kind: kind, Name: name, Message: failure.Message, Pos: failure.Pos, Mends: mends}
	if strings.HasPrefix(o.Message, wordless) {
		o.Message = cmp.Or(withoutWords[kind], o.Message)
		if kind != Fact && withoutWords[kind] != "" {
			o.Message += " " + name
		}
	}
	return o
}

func declined(failure *diag.Error) Obstacle {
	o := obstacleOf(Declined, cmp.Or(failure.Feature, failure.Message), failure)
	o.Advice = "real Puppet compiles such nodes, where it is installed and there is no --sandbox"
	return o
}

// lasting describes a failure for which no remedy was found.
func (d *doctor) lasting(p *patient) Obstacle {
	failure := p.best.Err
	for _, t := range d.remedies(p) {
		if d.withhold(&t.Obstacle) {
			return t.Obstacle
		}
	}
	o := obstacleOf(Broken, "", failure)
	switch {
	case failure.Kind == diag.Declined:
		o = declined(failure)
		if call := p.best.failedCall(); call != nil {
			o.Mends = []Mend{{Flag: "stub", Key: call.Path[0], Value: quote(types.MadeUp), Untried: true}}
		}
	case failure.Kind == diag.Refused:
		o.Kind, o.Name = Host, failure.Message
		o.Advice = "record the answer with --record where the call works, or write it by hand, and give it with --replay"
	case d.absentModule(failure) != "":
		o.Kind, o.Name = Module, d.absentModule(failure)
		o.Message += ": there is no module '" + o.Name + "' on the module path"
		o.Mends = []Mend{{Flag: "module", Key: o.Name, Value: "path/to/" + o.Name, Untried: true}}
	case d.asIs[p.name].failure() != p.best.failure() && (len(p.best.Keys) > 0 || len(p.cures) > 0 || d.facts.Len() > 0):
		o.Advice = "this shows only with the stand-ins, so one of them may need a truer value"
	}
	return o
}

// conclude gathers what the treatment has come to.
func (d *doctor) conclude() *Outcome {
	outcome := &Outcome{Nodes: slices.Sorted(maps.Keys(d.asIs)), Mended: len(d.healthy)}
	blocked := slices.DeleteFunc(slices.Clone(outcome.Nodes), func(name string) bool { return d.healthy[name] != nil })
	for _, o := range d.found {
		whole := *o
		whole.Nodes = blocked
		if o.Kind == Module {
			whole.Nodes = outcome.Nodes // no run can be made
		}
		outcome.Obstacles = append(outcome.Obstacles, whole)
	}
	places := map[string]int{}
	add := func(o Obstacle, identity, node string) {
		at, known := places[identity]
		if !known {
			at, places[identity] = len(outcome.Obstacles), len(outcome.Obstacles)
			outcome.Obstacles = append(outcome.Obstacles, o)
		}
		outcome.Obstacles[at].Nodes = append(outcome.Obstacles[at].Nodes, node)
	}
	used := map[string]bool{}
	cures := map[string]Obstacle{}
	for _, p := range d.patients {
		for _, cure := range p.cures {
			add(cure, cure.Kind+cure.Name, p.name)
			cures[cure.failure] = cure
		}
	}
	// Those that came later got the remedy without asking.
	for _, p := range d.patients {
		if first := d.asIs[p.name].failure(); first != "" && first != p.best.failure() {
			if cure, known := cures[first]; known && cure.Kind != System {
				add(cure, cure.Kind+cure.Name, p.name)
			}
		}
	}
	for _, p := range d.patients {
		for _, file := range p.best.Files {
			name := d.index.shown(file)
			add(Obstacle{Kind: File, Name: name, Message: "there is no file " + name, Mends: []Mend{d.fileMend(file)}}, File+file, p.name)
		}
		for _, gap := range p.best.Gaps {
			if key := gap.Path[0]; gap.Kind == gaps.Key && len(gap.Path) == 1 {
				used[key] = true
				add(d.missingKey(key, gap.Pos), Key+key, p.name)
			}
		}
	}
	for _, p := range d.patients {
		outcome.Alike += len(p.twins)
		if p.best.Err == nil {
			outcome.Mended++
		} else {
			o := d.lasting(p)
			add(o, o.Kind+cmp.Or(o.Name, p.best.failure()), p.name)
		}
	}
	for _, name := range outcome.Nodes {
		if result := d.healthy[name]; result != nil && result.Declined != nil {
			o := declined(result.Declined)
			add(o, o.Kind+o.Name, name)
		}
	}
	for i := range outcome.Obstacles {
		outcome.Obstacles[i].Nodes = slices.Compact(slices.Sorted(slices.Values(outcome.Obstacles[i].Nodes)))
	}
	outcome.Mends = slices.Concat(d.setup, d.nodeMends())
	for _, key := range slices.Sorted(maps.Keys(used)) {
		outcome.Mends = append(outcome.Mends, Mend{Flag: "missing-data", Key: key, Value: d.keys[key]})
	}
	return outcome
}

func (d *doctor) missingKey(key string, at diag.Pos) Obstacle {
	o := Obstacle{
		Kind: Key, Name: key, Pos: at, Message: "Hiera has no value for '" + key + "'",
		Mends: []Mend{{Flag: "missing-data", Key: key, Value: d.keys[key]}},
	}
	var holders []string
	for _, file := range d.index.holders(key) {
		holders = append(holders, d.index.shown(file))
	}
	if len(holders) > 0 {
		o.Advice = "it is in " + report.List(holders, 3) + ", which the hierarchy does not reach for these nodes"
	}
	return o
}

// nodeMends writes the facts and the systems down: what all nodes share, and each node's own.
func (d *doctor) nodeMends() (mends []Mend) {
	// Code can read the facts whole, so a node that was no patient must get none.
	forAll, forEach := d.facts, (*value.Hash)(nil)
	if len(d.healthy) > 0 || d.given.Part {
		forAll, forEach = nil, d.facts
	}
	facts, _ := forAll.Field("facts").(*value.Hash)
	for _, fact := range facts.Entries() {
		mends = append(mends, Mend{Flag: "fact", Key: value.Text(fact.Key), Value: types.ExampleJSON(fact.Value)})
	}
	if trusted := forAll.Field("trusted"); trusted != nil {
		mends = append(mends, nodeMend("*", with(nil, []string{"trusted"}, trusted)))
	}
	for _, p := range d.patients {
		own := merged(forEach, p.facts)
		if p.system != d.asIs[p.name].System {
			own = with(own, []string{"os"}, value.String(p.system))
		}
		for _, name := range append([]string{p.name}, p.twins...) {
			if own.Len() > 0 {
				mends = append(mends, nodeMend(name, own))
			}
			if certname, _, _ := strings.Cut(name, "@"); p.data.Len() > 0 {
				mends = append(mends, Mend{Flag: NodeData, Key: certname, Value: types.ExampleJSON(nested(p.data))})
			}
		}
	}
	return mends
}

func nodeMend(name string, entry *value.Hash) Mend {
	return Mend{Flag: NodeEntry, Key: name, Value: types.ExampleJSON(entry.Copy(0))}
}
