package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/input/exports"
	"troupe/pkg/internal/input/puppetdb"
	"troupe/pkg/internal/puppet/engine"
)

// Site says what the dispatcher can tell of other nodes. Workers hold no
// credentials: they send it a Question, and get a Reply.
type Site struct {
	// ID is the run's own. Workers keep answers under it.
	ID       string `msgpack:"id"`
	PuppetDB bool   `msgpack:"puppetdb,omitempty"`
	// Fleet is set if nodes collect the batch's exports. For each side, it holds the side to ask about.
	Fleet []int `msgpack:"fleet,omitempty"`
	// Round counts the rounds whose exports are known.
	Round int `msgpack:"round,omitempty"`
	// TrustsFirst says that the first side is trusted. In a sandbox PuppetDB answers only what that side asks.
	TrustsFirst bool `msgpack:"trusts_first,omitempty"`
	// Share asks for Outcome.Shares.
	Share bool `msgpack:"share,omitempty"`
}

// A Topic is what a Question is about.
type Topic string

// The topics. Each is followed by the question's subject, and the body of its reply.
const (
	AskQuery   Topic = "query"   // a query; JSON rows
	AskExports Topic = "exports" // a type; JSON rows
	AskCatalog Topic = "catalog" // a certname; JSON rows
	AskFleet   Topic = "fleet"   // a type; an exports.Offer
	AskServed  Topic = "served"  // a ServedQuestion; for each source, its diff.ServedChanges
)

// Question is what a worker asks about the site.
type Question struct {
	Topic   Topic  `msgpack:"topic"`
	Subject string `msgpack:"subject"`
	Side    int    `msgpack:"side,omitempty"`
}

// Reply answers a Question.
type Reply struct {
	Body []byte      `msgpack:"body,omitempty"`
	Err  *diag.Error `msgpack:"error,omitempty"`
}

func (j *Job) ask(ctx context.Context, question Question) ([]byte, error) {
	encoded, err := j.task.Ask(ctx, Encode(&question))
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, diag.Errorf(diag.Limit, "the compile ran out of time while it waited for PuppetDB or for exports").Coded(diag.OutOfTime, "")
	case err != nil:
		return nil, diag.Errorf(diag.Input, "cannot ask the dispatcher: %v", err)
	}
	reply, err := Decode[Reply](encoded)
	switch {
	case err != nil:
		return nil, diag.Errorf(diag.Internal, "cannot read the dispatcher's answer: %v", err)
	case reply.Err != nil:
		return nil, reply.Err
	}
	return reply.Body, nil
}

// maxExportLists is how many types' exports a worker keeps, decoded, for its next jobs.
const maxExportLists = 256

type exportsKey struct {
	run      string
	round    int
	question Question
}

func (j *Job) exports(ctx context.Context, round int, question Question, parse func([]byte) ([]host.Export, error)) ([]host.Export, error) {
	key := exportsKey{j.Spec.Site.ID, round, question}
	if kept, found := j.executor.exports.Get(key); found {
		return kept, nil
	}
	answer, err := j.ask(ctx, question)
	if err != nil {
		return nil, err
	}
	parsed, err := parse(answer)
	if err != nil {
		return nil, diag.From(diag.Input, err)
	}
	for _, old := range j.executor.exports.Keys() {
		if old.run == key.run && old.question == question {
			j.executor.exports.Remove(old) // of an earlier round
		}
	}
	j.executor.exports.Add(key, parsed)
	return parsed, nil
}

// puppetDBHost reaches PuppetDB through the dispatcher.
type puppetDBHost struct {
	host.Host
	job *Job
}

func (h puppetDBHost) Query(ctx context.Context, query string) ([]byte, error) {
	question := Question{Topic: AskQuery, Subject: query}
	if err := h.job.gate.admit(question); err != nil {
		return nil, err
	}
	return h.job.ask(ctx, question)
}

func (h puppetDBHost) Exports(ctx context.Context, typeName, _ string) ([]host.Export, error) {
	question := Question{Topic: AskExports, Subject: typeName}
	if err := h.job.gate.admit(question); err != nil {
		return nil, err
	}
	return h.job.exports(ctx, 0, question, puppetdb.ParseExports)
}

// fleetHost lays the batch's exports over the stored ones.
type fleetHost struct {
	host.Host
	job       *Job
	side      int
	sawStored bool
}

func (h *fleetHost) Exports(ctx context.Context, typeName, _ string) ([]host.Export, error) {
	stored, err := h.Host.Exports(ctx, typeName, "") // the result serves other nodes too
	if err != nil && !errors.Is(err, host.ErrNoPuppetDB) {
		return nil, err
	}
	h.sawStored = h.sawStored || len(stored) > 0
	site := h.job.Spec.Site
	if site.Round == 0 {
		return stored, nil
	}
	subject, err := h.subjectFor(ctx, typeName)
	if err != nil {
		return nil, err
	}
	return h.job.exports(ctx, site.Round, Question{Topic: AskFleet, Subject: subject, Side: site.Fleet[h.side]}, func(answer []byte) ([]host.Export, error) {
		offer, err := Decode[exports.Offer](answer)
		if err != nil {
			return nil, fmt.Errorf("cannot read the fleet's exports: %w", err)
		}
		all, err := offer.Over(stored)
		puppetdb.SortExports(all)
		return all, err
	})
}

// joinSite gives a side the other nodes' exports, if the run has a source of them.
func (j *Job) joinSite(side *Side, index int) {
	site := j.Spec.Site
	side.Run.StoreConfigs = site != nil || j.Spec.Host.replaysPuppetDB()
	side.trusted = site != nil && site.TrustsFirst && index == 0
	if site != nil && index < len(site.Fleet) {
		side.fleet = &fleetHost{Host: side.Run.Host, job: j, side: index}
		side.Run.Host, side.Run.Store = side.fleet, engine.StoreExports
	}
}

// share notes what the first compile of a side exports and collects.
func (j *Job) share(side *Side, compiled *Compiled) {
	if side.fleet == nil || !j.Spec.Site.Share ||
		slices.ContainsFunc(j.Outcome.Shares, func(share exports.Share) bool { return share.Side == side.fleet.side }) {
		return
	}
	byType, err := exports.ByType(compiled.Stored)
	if err != nil {
		compiled.Err = diag.Errorf(diag.Internal, "cannot read the node's exports: %v", err)
	}
	j.Outcome.Shares = append(j.Outcome.Shares, exports.Share{
		Side: side.fleet.side, Certname: side.Node.Cert(), Failed: compiled.Err != nil,
		Exports: byType, Collects: compiled.Collected, SawStored: side.fleet.sawStored,
	})
}
