package job

import (
	"context"
	"sync"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/analysis/query"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/redact"
)

// FactsWork answers the spec's Queries from the node's facts, and compiles nothing.
const FactsWork = "facts"

func init() {
	works[FactsWork] = func(ctx context.Context, job *Job) error {
		side, nothing := job.Side(0), &Compiled{Result: &engine.Result{}, Engine: Native}
		_, nothing.Err = parseNode(&side)
		job.share(ctx, &side, nothing)
		job.Outcome.Err = nothing.Err
		return nil
	}
}

// Queries are put to each side's first compile, for a report. Their answers keep secrets hidden.
type Queries struct {
	ID    string    `msgpack:"id"` // workers keep them parsed under it
	Texts []string  `msgpack:"texts"`
	Rules bool      `msgpack:"rules,omitempty"` // they are read by query.ParseRule
	Now   time.Time `msgpack:"now"`
}

// Answers are one node's parts of the answers to some Queries.
type Answers struct {
	// Parts holds those that query.Filter gave, by the query's index.
	Parts map[int][]byte `msgpack:"parts,omitempty"`
	// Uncompiled says that the node had only its facts to give.
	Uncompiled bool `msgpack:"uncompiled,omitempty"`
}

// Size returns the bytes of the parts. A may be nil.
func (a *Answers) Size() (size int) {
	if a != nil {
		for _, part := range a.Parts {
			size += len(part)
		}
	}
	return size
}

// querySet is some queries, as all of a worker's jobs share them.
type querySet struct {
	*query.Set
	public query.PublicValues
}

func newQuerySet(texts []string, parse func(string) (*query.Query, error)) (*querySet, error) {
	queries := make([]*query.Query, len(texts))
	for i, text := range texts {
		var err error
		if queries[i], err = parse(text); err != nil {
			return nil, diag.Errorf(diag.Internal, "the worker cannot read a query: %v", err)
		}
	}
	return &querySet{Set: query.NewSet(queries)}, nil
}

// storedNode returns what PuppetDB would hold after a compile, or nil if the node's facts cannot be read.
func (j *Job) storedNode(side *Side, compiled *Compiled) (node *query.Node, err error) {
	facts := sync.OnceValue(func() catalog.Hash {
		parsed := side.ready
		if parsed == nil {
			parsed, _, _ = inventory.Parse(&side.Node) // the compile has reported a failure
		}
		environment, err := j.executor.environments.get(side.Code, &side.Options)
		if parsed == nil || err != nil {
			return nil
		}
		return environment.StoredFacts(parsed)
	})
	node = &query.Node{Certname: side.Node.Cert(), Environment: environmentName(&side.Options), Facts: facts}
	switch {
	case compiled.Err != nil && facts() == nil:
		return nil, nil
	case compiled.Err == nil && compiled.Catalog != nil:
		node.Catalog, node.Stored, err = compiled.indexStored()
	}
	return node, err
}

func (c *Compiled) indexStored() (index, storedIndex *packed.Catalog, err error) {
	if index, err = c.index(); err == nil {
		storedIndex, err = packed.IndexResources(c.Stored)
	}
	return index, storedIndex, err
}

// answer puts the spec's queries to a side's node, which may be nil.
func (j *Job) answer(ctx context.Context, side *Side, compiled *Compiled, node *query.Node) (err error) {
	answers := &j.Outcome.Answers
	if side.index < len(j.Spec.Sides)-1 {
		answers = &j.Outcome.OldAnswers
	}
	switch {
	case node == nil:
	case len(j.shared) > 0 && j.shared[0].compiled == compiled: // a diff has skipped its second compile
		*answers = j.Outcome.OldAnswers
	default:
		*answers, err = j.filter(node, j.veil(ctx, side, compiled, node.Catalog))
	}
	return err
}

func (j *Job) querySet() (*querySet, error) {
	wanted := j.Spec.Queries
	return j.executor.site.sets.get(runQuestion{run: wanted.ID}, 0, func() (*querySet, error) {
		if wanted.Rules {
			return newQuerySet(wanted.Texts, query.ParseRule)
		}
		return newQuerySet(wanted.Texts, query.Parse)
	})
}

func (j *Job) filter(node *query.Node, veil *query.Veil) (*Answers, error) {
	set, err := j.querySet()
	if err != nil {
		return nil, err
	}
	node.Time, node.Veil = j.Spec.Queries.Now, veil
	if veil != nil {
		veil.Public = &set.public
	}
	parts, err := set.Filter(node)
	return &Answers{Parts: parts, Uncompiled: node.Catalog == nil}, err
}

// veil returns what hides a compile's secrets from queries, or nil.
func (j *Job) veil(ctx context.Context, side *Side, compiled *Compiled, index *packed.Catalog) *query.Veil {
	if j.ShowsValues() || index == nil {
		return nil
	}
	veil := &query.Veil{IsSecret: diff.SecretTest(index)}
	if j.metSecret() {
		veil.HoldsKnown = redact.NewHider(j.secrets.Sensitive()).Knows
		veil.Masked = func() (*packed.Catalog, *packed.Catalog, error) { return j.masked(ctx, side, compiled) }
	}
	return veil
}
