package job

import (
	"context"
	"errors"
	"maps"
	"slices"

	"troupe/pkg/internal/analysis/query"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/host/recording"
	"troupe/pkg/internal/input/exports"
	"troupe/pkg/internal/input/puppetdb"
)

// fleetHost lays the batch's exports, facts and catalogs over the stored ones.
type fleetHost struct {
	host.Host
	job  *Job
	side int

	sawStored, sawStoredRows bool
	asked                    map[string]bool
	passedOn                 bool // a query went to PuppetDB alone
}

func (h *fleetHost) question(topic Topic, subject string) runQuestion {
	site := h.job.Spec.Site
	return runQuestion{site.ID, Question{Topic: topic, Subject: subject, Side: site.Fleet[h.side]}}
}

func (h *fleetHost) Exports(ctx context.Context, typeName, _ string) (*host.ExportList, error) {
	stored, err := h.Host.Exports(ctx, typeName, "") // the result serves other nodes too
	if err != nil && !errors.Is(err, host.ErrNoPuppetDB) {
		return nil, err
	}
	h.sawStored = h.sawStored || len(stored.All()) > 0
	round := h.job.Spec.Site.Round
	if round == 0 {
		return stored, nil
	}
	subject, err := h.subjectFor(ctx, typeName)
	if err != nil {
		return nil, err
	}
	question := h.question(AskFleet, subject)
	return h.job.executor.site.exports.get(question, round, func() (*host.ExportList, error) {
		offer, err := askFor[exports.Offer](ctx, h.job, question.Question)
		if err != nil {
			return nil, err
		}
		all, err := offer.Over(stored.All())
		if err != nil {
			return nil, diag.From(diag.Input, err)
		}
		puppetdb.SortExports(all)
		return host.NewExportList(all), nil
	})
}

// fleetAnswer is what becomes of a query in one round.
type fleetAnswer struct {
	passOn    bool     // only PuppetDB can answer it
	scans     []string // what PuppetDB was asked
	sawStored bool

	rows   reduced
	decoys *reduced // if the rows depend on a secret
}

// reduced is an answer's JSON, or else why it has none. Another round's rows may mend that.
type reduced struct {
	text    []byte
	failure error
}

func reduce(parsed *query.Query, parts map[string][]byte) reduced {
	table, err := parsed.Reduce(parts)
	if err != nil {
		return reduced{failure: err}
	}
	return reduced{text: table.JSON()}
}

func (h *fleetHost) Query(ctx context.Context, text string) ([]byte, error) {
	if recording.HasRows(h.job.Spec.Host.Reads, text) {
		return h.Host.Query(ctx, text)
	}
	answer, err := h.sharedAnswer(ctx, text)
	if err != nil {
		return nil, err
	}
	if answer.passOn {
		h.passedOn = true
		return h.Host.Query(ctx, text)
	}
	if h.asked == nil {
		h.asked = map[string]bool{}
	}
	h.asked[text], h.sawStoredRows = true, h.sawStoredRows || answer.sawStored
	rows := answer.rows
	if secrets := h.job.secrets; secrets != nil && answer.decoys != nil {
		secrets.Met = true
		if secrets.Shape() != 0 {
			rows = *answer.decoys
		}
	}
	return rows.text, rows.failure
}

// sharedAnswer spares a worker's other jobs the work, but not the sandbox's judgement.
func (h *fleetHost) sharedAnswer(ctx context.Context, text string) (*fleetAnswer, error) {
	spec := h.job.Spec
	if spec.Host.Record { // each job must note what it reads
		return h.answer(ctx, text)
	}
	answer, err := h.job.executor.site.answers.get(h.question(AskParts, text), spec.Site.Round, func() (*fleetAnswer, error) { return h.answer(ctx, text) })
	for i := 0; err == nil && i < len(answer.scans); i++ {
		err = h.job.gate.admit(Question{Topic: AskQuery, Subject: answer.scans[i]})
	}
	return answer, err
}

func (h *fleetHost) answer(ctx context.Context, text string) (*fleetAnswer, error) {
	parsed, err := query.Parse(text)
	switch needsStore := err != nil && diag.From(diag.Compile, err).Code == diag.OnlyInPuppetDB || err == nil && parsed.ReadsReports; {
	case needsStore && h.job.Spec.Site.PuppetDB:
		return &fleetAnswer{passOn: true}, nil
	case err != nil:
		return nil, err
	case parsed.Unportable != "":
		return nil, diag.Errorf(diag.Compile, "PuppetDB refuses a query with %s", parsed.Unportable)
	}
	answer := &fleetAnswer{}
	parts, err := parsed.StoredParts(func(scan string) ([]byte, error) {
		answer.scans = append(answer.scans, scan)
		return h.Host.Query(ctx, scan)
	})
	hasStore := !errors.Is(err, host.ErrNoPuppetDB)
	if !hasStore {
		parts, answer.scans = map[string][]byte{}, nil
	} else if err != nil {
		return nil, err
	}
	own := &exports.Answer{}
	answer.sawStored = len(parts) > 0
	if h.job.Spec.Site.Round > 0 {
		if own, err = askFor[exports.Answer](ctx, h.job, h.question(AskParts, text).Question); err != nil {
			return nil, err
		}
	}
	if !hasStore {
		maps.Copy(parts, own.Uncompiled)
	} else if own.Surveyed && answer.sawStored {
		if err := h.dropKnown(ctx, parts); err != nil {
			return nil, err
		}
	}
	maps.Copy(parts, own.ByNode)
	answer.rows = reduce(parsed, parts)
	if len(own.Decoys) > 0 {
		maps.Copy(parts, own.Decoys)
		maps.DeleteFunc(parts, func(_ string, part []byte) bool { return len(part) == 0 })
		answer.decoys = new(reduce(parsed, parts))
	}
	return answer, nil
}

// dropKnown takes out the stored parts of the nodes that have compiled.
func (h *fleetHost) dropKnown(ctx context.Context, stored map[string][]byte) error {
	question := h.question(AskKnown, "")
	known, err := h.job.executor.site.known.get(question, h.job.Spec.Site.Round, func() (*map[string]bool, error) {
		return askFor[map[string]bool](ctx, h.job, question.Question)
	})
	if err == nil {
		maps.DeleteFunc(stored, func(certname string, _ []byte) bool { return (*known)[certname] })
	}
	return err
}

// fill completes a compile's share. The node is nil if it has no facts.
func (h *fleetHost) fill(ctx context.Context, share *exports.Share, compiled *Compiled, node *query.Node) (err error) {
	share.Collects, share.SawStored = compiled.Collected, h.sawStored
	share.Asks, share.SawStoredRows = slices.Sorted(maps.Keys(h.asked)), h.sawStoredRows
	if h.passedOn {
		const message = "a query that needs more than facts and catalogs goes to PuppetDB alone, and does not see the code being compiled"
		compiled.Warnings = append(slices.Clip(compiled.Warnings), diag.Warning{Level: diag.Warn, Message: message})
	}
	if node == nil {
		return nil
	}
	if compiled.Exports != nil {
		if share.Exports, err = exports.ByType(compiled.Stored); err != nil {
			return diag.Errorf(diag.Internal, "cannot read the node's exports: %v", err)
		}
	}
	site := h.job.Spec.Site
	share.Sketch = node.Sketch()
	if site.Queries == 0 {
		return nil
	}
	question := runQuestion{site.ID, Question{Topic: AskQueries}}
	asked, err := h.job.executor.site.sets.get(question, site.Queries, func() (*querySet, error) {
		texts, err := askFor[[]string](ctx, h.job, question.Question)
		if err != nil {
			return nil, err
		}
		return newQuerySet(*texts, query.Parse)
	})
	if err != nil {
		return err
	}
	node.Time, node.Veil = site.Now, nil // catalogs are made of true values
	share.Parts, err = asked.Filter(node)
	return err
}
