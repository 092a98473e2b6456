package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"troupe/pkg/internal/analysis/query"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/report"
)

// QueryRequest asks what PuppetDB would answer once it had stored the run's nodes.
type QueryRequest struct {
	CompileRequest
	Query string // in PQL or in the JSON form
}

// Query compiles a fleet, unless its facts are enough, and answers a query. A node that fails has only its facts.
func (s *Session) Query(ctx context.Context, request QueryRequest) (*query.Table, *report.Report, error) {
	parsed, err := query.Parse(request.Query)
	if err != nil {
		return nil, nil, err
	}
	asked := newInquiry([]string{request.Query}, false)
	summary, err := s.compile(ctx, request.CompileRequest, "query", func(b batch) batch {
		if !parsed.ReadsCatalogs && request.Out.Folder == "" && request.Verify == 0 {
			b.verb, b.spec.Work = "reading", job.FactsWork
		}
		return asked.over(b)
	}, func(r *run, side code.Side) { r.noteMisnamed(parsed.Names, side) })
	if summary == nil {
		return nil, nil, err
	}
	table, failure := parsed.Reduce(asked.parts[0])
	if failure != nil {
		return nil, nil, failure
	}
	return table, summary, err
}

// noteMisnamed tells an answer that is empty for a misspelling from one that is so in truth.
func (r *run) noteMisnamed(names []query.Name, side code.Side) {
	if len(names) == 0 {
		return
	}
	environments := environmentsOf(side)
	for _, name := range names {
		if complaint := misnamed(environments, name); complaint != "" {
			r.Note(complaint)
		}
	}
}

// maxParts is how many bytes of rows a run's queries may bring to the dispatcher.
const maxParts = 128 << 20

// inquiry gathers the nodes' parts of the answers to some queries.
type inquiry struct {
	spec job.Queries

	mu              sync.Mutex
	parts, oldParts []map[string][]byte // by query and node
	size            int
	failed          bool // some node has no catalog on the last side
}

func newInquiry(texts []string, rules bool) *inquiry {
	i := &inquiry{spec: job.Queries{ID: rand.Text(), Texts: texts, Rules: rules, Now: time.Now()}}
	for range texts {
		i.parts, i.oldParts = append(i.parts, map[string][]byte{}), append(i.oldParts, map[string][]byte{})
	}
	return i
}

// over has a batch answer the queries beside its own work.
func (i *inquiry) over(b batch) batch {
	handle := b.handle
	b.spec.Queries, b.handle = &i.spec, func(result *nodeResult) error {
		if err := i.take(result); err != nil {
			return err
		}
		return handle(result)
	}
	return b
}

func (i *inquiry) take(result *nodeResult) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	keep := func(answers *job.Answers, parts []map[string][]byte) {
		// A node without a catalog would break every rule that asks for a resource.
		if answers == nil || answers.Uncompiled && i.spec.Rules {
			return
		}
		for index := range parts {
			if part := answers.Parts[index]; part != nil {
				parts[index][result.name], i.size = part, i.size+len(part)
			}
		}
	}
	keep(result.Answers, i.parts)
	keep(result.OldAnswers, i.oldParts)
	i.failed = i.failed || result.Err != nil
	if i.size <= maxParts {
		return nil
	}
	return fmt.Errorf("the rows of %s take more than %d MiB: narrow the condition, or name fewer columns", i.largest(), maxParts>>20)
}

func (i *inquiry) largest() (text string) {
	most := 0
	for index, parts := range i.parts {
		size := 0
		for _, part := range parts {
			size += len(part)
		}
		if size >= most {
			most, text = size, fmt.Sprintf("%.100q", i.spec.Texts[index])
		}
	}
	return text
}
