package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/exports"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/input/puppetdb"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
)

// site is what a run knows of the nodes around the one that is compiled.
type site struct {
	id       string
	puppetDB *puppetdb.Client // or nil
	memo     *puppetdb.Memo

	fleet  bool            // --exports fleet
	ledger *exports.Ledger // nil until the first batch
	sides  []code.Side     // the ledger's
	rounds int
	now    time.Time

	served      func(subject string) ([]byte, error) // set by a diff
	trustsFirst bool                                 // the first side of a batch is a diff's trusted one
}

func (r *run) openSite(given *Site) (err error) {
	r.close() // a doctor opens the site for each round
	r.site = site{id: rand.Text(), now: r.started, fleet: given.Exports == FleetExports}
	r.site.puppetDB, err = given.client()
	if r.site.puppetDB != nil {
		r.site.memo = puppetdb.NewMemo(r.site.puppetDB)
	}
	for _, secret := range []string{given.PuppetDB.Key, given.TokenFile} {
		r.session.keys.Add(paths.Absolute(secret))
	}
	return err
}

// client returns nil if there is no PuppetDB.
func (s *Site) client() (*puppetdb.Client, error) {
	config := s.PuppetDB
	switch {
	case config.URL == "" && !s.Filter.IsZero():
		return nil, errors.New("--query and --class need --puppetdb")
	case config.URL == "":
		return nil, nil
	case config.Timeout <= 0:
		return nil, errors.New("--puppetdb-timeout must be positive")
	case config.Token != "" && s.TokenFile != "":
		return nil, errors.New("--puppetdb-token rules out --puppetdb-token-file")
	case s.TokenFile != "":
		text, err := os.ReadFile(s.TokenFile)
		if err != nil {
			return nil, fmt.Errorf("--puppetdb-token-file: %w", err)
		}
		config.Token = string(inventory.ToUTF8(text))
	}
	config.Token, config.Pause = strings.TrimSpace(config.Token), 250*time.Millisecond
	client, err := puppetdb.New(config)
	if err != nil {
		return nil, fmt.Errorf("--puppetdb: %w", err)
	}
	return client, nil
}

// nodes returns those of PuppetDB's nodes that are wanted.
func (s *site) nodes(ctx context.Context, wanted *Nodes, note func(string)) (inventory.Source, error) {
	selection := inventory.Selection(wanted.Globs)
	if err := selection.Check(); err != nil {
		return nil, err
	}
	names, err := s.names(ctx, wanted.Site.Filter)
	if err != nil {
		return nil, err
	}
	total, example, chosen := len(names), names[0], selection.Matcher()
	if names = slices.DeleteFunc(names, func(name string) bool { return !chosen(name) }); len(names) == 0 {
		return nil, fmt.Errorf("none of the %d nodes from PuppetDB, such as %q, matches %q", total, example, wanted.Globs)
	}
	if err := wanted.requireEach(names); err != nil {
		return nil, err
	}
	if missing := selection.Missing(names); len(missing) > 0 {
		note("these are not among the nodes from PuppetDB: " + report.List(missing, 5))
	}
	return s.puppetDB.Fleet(names), nil
}

func (s *site) names(ctx context.Context, filter puppetdb.Filter) ([]string, error) {
	names, err := s.puppetDB.Names(ctx, filter)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot list the nodes: %w", err)
	case len(names) == 0 && filter.IsZero():
		return nil, fmt.Errorf("PuppetDB at %s has no active node with facts", s.puppetDB)
	case len(names) == 0:
		return nil, fmt.Errorf("--query and --class choose none of the nodes in PuppetDB at %s", s.puppetDB)
	}
	return names, nil
}

// narrow applies --query and --class to nodes whose facts come from elsewhere.
func (s *site) narrow(ctx context.Context, source inventory.Source, filter puppetdb.Filter) (inventory.Source, error) {
	if filter.IsZero() {
		return source, nil
	}
	names, err := s.names(ctx, filter)
	if err != nil {
		return nil, err
	}
	if source = inventory.Only(source, names); source.Len() == 0 {
		return nil, fmt.Errorf("none of the %d nodes that --query and --class choose, such as %q, is among those with facts", len(names), names[0])
	}
	return source, nil
}

// spec tells the workers what they may ask. It is nil if that is nothing.
func (s *site) spec(sides []code.Side) *job.Site {
	if s.puppetDB == nil && !s.fleet {
		return nil
	}
	spec := &job.Site{ID: s.id, PuppetDB: s.puppetDB != nil, TrustsFirst: s.trustsFirst, Round: s.rounds}
	if !s.fleet {
		return spec
	}
	spec.Now = s.now
	if s.ledger != nil {
		spec.Queries, spec.Decoys = len(s.ledger.Queries()), s.ledger.WantedDecoys()
	}
	for i, given := range sides {
		same := func(other code.Side) bool { return other.Snapshot == given.Snapshot }
		if i >= len(s.sides) || !same(s.sides[i]) {
			if i = slices.IndexFunc(s.sides, same); i < 0 {
				i = len(s.sides) - 1
			}
		}
		spec.Fleet = append(spec.Fleet, i)
	}
	return spec
}

// answer replies to a worker.
func (s *site) answer(ctx context.Context, encoded []byte) ([]byte, error) {
	question, err := job.Decode[job.Question](encoded)
	if err != nil {
		return nil, err
	}
	var reply job.Reply
	asksFleet := question.Side >= 0 && question.Side < len(s.sides)
	switch topic, asksPuppetDB := question.Topic, s.puppetDB != nil; {
	case topic == job.AskQuery && asksPuppetDB:
		reply.Body, err = s.memo.Query(ctx, question.Subject)
	case topic == job.AskExports && asksPuppetDB:
		reply.Body, err = s.memo.Exports(ctx, question.Subject)
	case topic == job.AskCatalog && asksPuppetDB:
		reply.Body, err = s.puppetDB.Catalog(ctx, question.Subject)
	case topic == job.AskFleet && asksFleet:
		reply.Body = job.Encode(s.ledger.Offer(question.Side, question.Subject))
	case topic == job.AskQueries && asksFleet:
		reply.Body = job.Encode(s.ledger.Queries())
	case topic == job.AskParts && asksFleet:
		reply.Body = job.Encode(s.ledger.Answer(question.Side, question.Subject))
	case topic == job.AskKnown && asksFleet:
		reply.Body = job.Encode(s.ledger.Known(question.Side))
	case topic == job.AskServed && s.served != nil:
		reply.Body, err = s.served(question.Subject)
	default:
		return nil, fmt.Errorf("the dispatcher has no answer on %q", topic)
	}
	if _, refused := errors.AsType[*puppetdb.QueryError](err); refused && question.Topic == job.AskQuery {
		reply.Err = diag.Errorf(diag.Compile, "%v", err)
	} else if err != nil {
		reply.Err = diag.Errorf(diag.Input, "%v", err)
	}
	return job.Encode(&reply), nil
}
