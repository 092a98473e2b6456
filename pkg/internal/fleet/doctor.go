package fleet

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"troupe/pkg/internal/analysis/doctor"
	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/host/recording"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/input/puppetfile"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
)

// DoctorRequest asks what stands between a repository and a clean compile.
type DoctorRequest struct {
	Request
	// PuppetGiven says that the version is the user's choice, and no default.
	PuppetGiven bool
	// Folder is that of the configuration, from which the mends' paths start.
	Folder string
	// Tell, if set, hears of the progress.
	Tell func(message string)
}

// Doctor examines a repository. The draft holds the mends that it tried, on its own copy of the request.
func (s *Session) Doctor(ctx context.Context, request DoctorRequest) (*report.Report, doctor.Draft, error) {
	r, err := s.newRun(request.Request)
	if err != nil {
		return nil, doctor.Draft{}, err
	}
	defer r.close()
	r.opener.Version = r.configVersion
	c := &clinic{run: r, given: request, replayed: r.standIns.replayed, asIs: map[string]*nodeResult{}}
	given, err := c.settled()
	if err != nil {
		return nil, doctor.Draft{}, err
	}
	outcome, err := doctor.Examine(ctx, c, given)
	if err == nil {
		err = r.requireCode(&r.request.Nodes, c.side)
	}
	if err != nil {
		return nil, doctor.Draft{}, err
	}

	// The report is of the nodes as they are.
	r.request, r.standIns.replayed, r.standIns.absent = request.Request, c.replayed, nil
	for _, name := range outcome.Nodes {
		r.learn(c.asIs[name])
		r.record(c.asIs[name], c.asIs[name].status())
	}
	for _, note := range c.notes {
		r.Note(note)
	}
	r.AddCompiles(c.compiles - len(outcome.Nodes))
	folder := paths.Absolute(request.Folder + "/.")
	draft := doctor.NewDraft(outcome.Mends, folder, paths.Absolute(request.Replay))
	summary, err := r.finish("doctor", func(summary *report.Report) { summary.Doctor = describe(outcome, draft, folder) })
	return summary, draft, err
}

func describe(outcome *doctor.Outcome, draft doctor.Draft, folder string) *report.Doctor {
	described := &report.Doctor{
		Obstacles: []report.Obstacle{}, Config: doctor.Lines(draft.Config, folder), Files: append([]string{}, slices.Sorted(maps.Keys(draft.Others))...),
		Mended: outcome.Mended, Alike: outcome.Alike,
	}
	for _, o := range outcome.Obstacles {
		described.Obstacles = append(described.Obstacles, report.Obstacle{
			Kind: o.Kind, Name: o.Name, Message: o.Message, File: o.Pos.File, Line: o.Pos.Line, Advice: o.Advice,
			Nodes: append([]string{}, o.Nodes...), Config: doctor.Lines(o.Mends, folder),
		})
	}
	return described
}

// clinic implements doctor.Clinic. It changes its run's request for each site.
type clinic struct {
	run      *run
	given    DoctorRequest
	replayed []recording.Read // the user's own
	// systemOf returns the system that the user has given a node by its name, or "".
	systemOf func(names ...string) string

	side  code.Side
	nodes inventory.Source // nil until a visit needs them

	asIs     map[string]*nodeResult
	notes    []string // of the side that those were compiled with
	opening  []string
	compiles int
}

// settled tells what the user has left to the doctor.
func (c *clinic) settled() (doctor.Given, error) {
	nodes := &c.given.Nodes
	written, err := nodes.written()
	if err != nil {
		return doctor.Given{}, err
	}
	overlaid, err := c.run.overlaidNodes()
	amendments := slices.Concat(overlaid, written.Amendments)
	c.systemOf = systemsIn(amendments)
	each, part := len(nodes.ClassGlobs) > 0, len(nodes.Globs)+len(written.Listed) > 0 || !nodes.Site.Filter.IsZero()
	given := doctor.Given{
		Facts: nodes.hasSystem(amendments) || nodes.hasFacts() && !each, MadeUp: each || !nodes.hasFacts(), Part: part,
		Fleet:  each || part || nodes.Classifier.Command != "" || slices.ContainsFunc(amendments, func(a inventory.Amendment) bool { return !inventory.IsGlob(a.Glob) }),
		Puppet: c.given.PuppetGiven, Replay: c.given.Replay != "",
	}
	for _, amendment := range amendments {
		given.Amendments = append(given.Amendments, amendment.JSON)
	}
	if !c.given.Sandbox {
		given.Packaged = packagedModules
	}
	return given, err
}

// packagedModules are the folders of Puppet's own packages, and of Debian's.
var packagedModules = []string{"/opt/puppetlabs/puppet/modules", "/usr/share/puppet/modules"}

func (c *clinic) Tell(message string) {
	if c.given.Tell != nil {
		c.given.Tell(message)
	}
}

func (c *clinic) Open(ctx context.Context, mends []doctor.Mend) (site doctor.Site, err error) {
	r := c.run
	r.request, r.standIns.replayed = c.given.Request, c.replayed
	for _, mend := range mends {
		if err := r.try(mend); err != nil {
			return site, fmt.Errorf("the doctor cannot try %s: %w", mend.Flag, err)
		}
	}
	var mu sync.Mutex // environments are opened while jobs are sent
	c.opening, c.nodes, r.opener.Missing = nil, nil, map[string]puppetfile.Got{}
	r.opener.Note = func(note string) {
		mu.Lock()
		defer mu.Unlock()
		c.opening = append(c.opening, note)
	}
	if c.side, err = r.opener.Open(ctx, r.request.Code); err != nil {
		return site, err
	}
	site.Side = c.side
	for _, name := range slices.Sorted(maps.Keys(r.opener.Missing)) {
		site.Unavailable = append(site.Unavailable, r.opener.Missing[name])
	}
	return site, nil
}

func (c *clinic) Examine(ctx context.Context, visit doctor.Visit) (_ map[string]*doctor.Result, err error) {
	r := c.run
	if c.nodes == nil {
		if c.nodes, err = r.openNodes(ctx, &r.request.Nodes, c.side); err != nil {
			return nil, err
		}
	}
	cases := &cases{Source: c.nodes, clinic: c, visit: visit, results: map[string]*doctor.Result{}}
	b := batch{
		verb: "examining", sides: []code.Side{c.side}, nodes: cases,
		spec: job.Spec{Work: job.ExamineWork, Engine: job.Native, Detail: job.Encode(&visit.Request)},
	}
	if visit.Fallback && r.request.Engine != job.Native {
		b.spec.Engine = job.Auto
	}
	if visit.Cases != nil {
		b.verb, cases.Source = "", inventory.Only(c.nodes, slices.Collect(maps.Keys(visit.Cases)))
	}
	b.handle = func(result *nodeResult) error {
		trail := &gaps.Trail{}
		if result.Detail != nil {
			var err error
			if trail, err = job.Decode[gaps.Trail](result.Detail); err != nil {
				return fmt.Errorf("cannot read the worker's answer: %w", err)
			}
		}
		cases.mu.Lock()
		defer cases.mu.Unlock()
		found := cases.results[result.name]
		found.Trail, found.Err, found.Declined = *trail, result.Err, result.Declined
		c.compiles++
		if visit.Cases == nil {
			result.Detail, c.asIs[result.name] = nil, result
		}
		return nil
	}
	// What the nodes export is not passed on: it is the first compile that must get through.
	b.spec.Site = r.site.spec(b.sides)
	err = r.sendRound(ctx, b)
	if visit.Cases == nil {
		c.notes = slices.Clone(c.opening)
	}
	return cases.results, err
}

// cases is a source with what a visit gives each node. It starts the result of each that it passes.
type cases struct {
	inventory.Source
	clinic *clinic
	visit  doctor.Visit

	mu      sync.Mutex
	results map[string]*doctor.Result
}

func (s *cases) Nodes(ctx context.Context) iter.Seq2[*inventory.Node, error] {
	return func(yield func(*inventory.Node, error) bool) {
		for node, err := range s.Source.Nodes(ctx) {
			if (err != nil || s.admit(node)) && !yield(node, err) {
				return
			}
		}
	}
}

// admit reports whether the node is to be compiled.
func (s *cases) admit(node *inventory.Node) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.visit.Seen[node.Name] != nil {
		s.results[node.Name] = nil
		return false
	}
	c, own, result := s.clinic, s.visit.Cases[node.Name], &doctor.Result{}
	s.results[node.Name] = result
	if c.run.standIns.synthetic && len(c.run.request.Nodes.Systems) == 1 && c.systemOf(node.Name, node.Cert()) == "" && slices.Contains(inventory.StockSystems(), node.Origin) {
		result.System = node.Origin
	}
	if own.System != "" && own.System != node.Origin {
		node.Facts, node.Origin = inventory.StockFacts(own.System, agentVersion([]code.Side{c.side})), own.System
	}
	if own.Amendment != "" {
		node.Amendments = append(slices.Clip(node.Amendments), own.Amendment)
	}
	return true
}
