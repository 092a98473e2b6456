package job

import (
	"context"
	"errors"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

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
	// Queries counts those that nodes have put to the fleet. A share has the node's part of their answers.
	Queries int `msgpack:"queries,omitempty"`
	// Decoys lists the exported types for which a share may not owe its decoys.
	Decoys []string `msgpack:"decoys,omitempty"`
	// Now is when the fleet's facts and catalogs count as stored.
	Now time.Time `msgpack:"now,omitempty"`
}

// A Topic is what a Question is about.
type Topic string

// The topics. Each is followed by the question's subject, and the body of its reply.
const (
	AskQuery   Topic = "query"   // a query; JSON rows
	AskExports Topic = "exports" // a type; JSON rows
	AskCatalog Topic = "catalog" // a certname; JSON rows
	AskFleet   Topic = "fleet"   // a type; an exports.Offer
	AskQueries Topic = "queries" // nothing; the texts of the queries that nodes have put to the fleet
	AskParts   Topic = "parts"   // one of those; an exports.Answer
	AskKnown   Topic = "known"   // nothing; the certnames whose rows take the place of PuppetDB's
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

// siteCaches hold what a worker has made of the dispatcher's answers, for its next jobs.
type siteCaches struct {
	exports *roundCache[*host.ExportList]
	offers  *roundCache[bool] // whether there are decoys
	answers *roundCache[*fleetAnswer]
	known   *roundCache[*map[string]bool]
	sets    *roundCache[*querySet]
}

func newSiteCaches() siteCaches {
	const runs, topics = 16, 256
	return siteCaches{
		newRoundCache[*host.ExportList](topics), newRoundCache[bool](topics),
		newRoundCache[*fleetAnswer](topics), newRoundCache[*map[string]bool](runs), newRoundCache[*querySet](runs),
	}
}

// roundCache keeps what a question gave in a run's latest round.
type roundCache[T any] struct {
	kept *lru.Cache[runQuestion, ofRound[T]]
}

type runQuestion struct {
	run string
	Question
}

type ofRound[T any] struct {
	round int
	value T
}

func newRoundCache[T any](size int) *roundCache[T] {
	kept, _ := lru.New[runQuestion, ofRound[T]](size) // the size is positive
	return &roundCache[T]{kept}
}

func (c *roundCache[T]) get(question runQuestion, round int, work func() (T, error)) (T, error) {
	if kept, found := c.kept.Get(question); found && kept.round == round {
		return kept.value, nil
	}
	value, err := work()
	if err == nil {
		c.kept.Add(question, ofRound[T]{round, value})
	}
	return value, err
}

func (c *roundCache[T]) forget(run string) {
	for _, question := range c.kept.Keys() {
		if question.run == run {
			c.kept.Remove(question)
		}
	}
}

// askFor is ask for a reply whose body is a message.
func askFor[T any](ctx context.Context, j *Job, question Question) (*T, error) {
	body, err := j.ask(ctx, question)
	if err != nil {
		return nil, err
	}
	message, err := Decode[T](body)
	if err != nil {
		return nil, diag.Errorf(diag.Internal, "cannot read the dispatcher's answer: %v", err)
	}
	return message, nil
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

func (h puppetDBHost) Exports(ctx context.Context, typeName, _ string) (*host.ExportList, error) {
	question := Question{Topic: AskExports, Subject: typeName}
	if err := h.job.gate.admit(question); err != nil {
		return nil, err
	}
	return h.job.executor.site.exports.get(runQuestion{h.job.Spec.Site.ID, question}, 0, func() (*host.ExportList, error) {
		answer, err := h.job.ask(ctx, question)
		if err != nil {
			return nil, err
		}
		stored, err := puppetdb.ParseExports(answer)
		if err != nil {
			return nil, diag.From(diag.Input, err)
		}
		return host.NewExportList(stored), nil
	})
}

// joinSite gives a side the other nodes' exports, if the run has a source of them.
func (j *Job) joinSite(side *Side, index int) {
	site := j.Spec.Site
	side.index, side.Run.StoreConfigs = index, site != nil || j.Spec.Host.replaysPuppetDB()
	side.trusted = site != nil && site.TrustsFirst && index == 0
	if site != nil && index < len(site.Fleet) {
		side.fleet = &fleetHost{Host: side.Run.Host, job: j, side: index}
		side.Run.Host, side.Run.Store = side.fleet, engine.StoreExports
	}
	if side.fleet != nil && site.Share && site.Queries > 0 {
		side.Run.Store = engine.StoreAltered
	} else if j.Spec.Queries != nil {
		side.Run.Store = engine.StoreAltered
		if set, err := j.querySet(); err == nil { // filter reports it
			side.Run.StoreOnly = set.Parameters
		}
	}
}

// sharedCompile is a side's first.
type sharedCompile struct {
	side     int
	compiled *Compiled
}

// share notes what the first compile of a side gives to the rest of the fleet, and to the spec's queries.
func (j *Job) share(ctx context.Context, side *Side, compiled *Compiled) {
	inRounds := side.fleet != nil && j.Spec.Site.Share
	if !inRounds && j.Spec.Queries == nil || j.reroute || slices.ContainsFunc(j.shared, func(s sharedCompile) bool { return s.side == side.index }) {
		return
	}
	node, err := j.storedNode(side, compiled)
	if err == nil && j.Spec.Queries != nil && j.secrets.Shape() == 0 {
		err = j.answer(ctx, side, compiled, node)
	}
	j.shared = append(j.shared, sharedCompile{side.index, compiled})
	share := exports.Share{Side: side.index, Certname: side.Node.Cert()}
	if err == nil && inRounds {
		err = side.fleet.fill(ctx, &share, compiled, node)
	}
	if err != nil && compiled.Err == nil {
		compiled.Err = diag.From(diag.Internal, err)
	}
	share.Failed = compiled.Err != nil
	if inRounds {
		j.Outcome.Shares = append(j.Outcome.Shares, share)
	}
}
