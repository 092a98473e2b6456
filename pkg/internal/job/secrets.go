package job

import (
	"context"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"weak"

	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/redact"
	"troupe/pkg/snapshot"
)

// Hiding says what becomes of the texts that depend on a secret. Catalogs always hold the true values.
type Hiding string

// The values of Hiding.
const (
	// HideSecrets does a job again with decoys, if it met a secret and has text to report.
	HideSecrets Hiding = ""
	// HideUnproven spares a job that succeeds the second run. If it met a secret, its texts are hidden whole.
	HideUnproven Hiding = "unproven"
	ShowSecrets  Hiding = "show"
)

// ShowsValues reports whether the job's reports may hold secrets.
func (j *Job) ShowsValues() bool { return j.Spec.Secrets == ShowSecrets }

// reported is all of a job that reaches a report, a log or a span.
type reported struct {
	Outcome *Outcome
	Detail  any
	Names   []string // in spans
}

func (j *Job) reported() reported { return reported{&j.Outcome, j.Detail, j.spanNames()} }

// workInSecret does the job's work, and takes out of its results what depends on a secret.
func (j *Job) workInSecret(ctx context.Context) error {
	if !j.ShowsValues() {
		j.secrets = &secret.Watch{}
		j.witness = newWitness(j.Host, j.secrets, j.Spec.PrivatePaths)
		j.Host = j.witness
		for _, text := range j.Spec.Private {
			j.secrets.Met = true
			j.secrets.NoteSensitive(text)
		}
	}
	if err := works[j.Spec.Work](ctx, j); err != nil {
		return err
	}
	if j.metSecret() {
		j.shareDecoys(ctx)
		j.hide(ctx)
		j.wantDecoys()
	}
	for _, finish := range j.afterHiding {
		finish()
	}
	if j.Detail != nil {
		j.Outcome.Detail = Encode(j.Detail)
	}
	return nil
}

func (j *Job) metSecret() bool {
	return j.secrets != nil && (j.secrets.Met || slices.ContainsFunc(j.task.Code, (*snapshot.Snapshot).SecretWasRead))
}

// A statement is something that a job has reported in spite of its secrets, such as a warning that most nodes have.
type statement struct {
	code       [2]weak.Pointer[snapshot.Snapshot]
	spec, text uint64
}

// maxStatements is how many a worker remembers.
const maxStatements = 1 << 14

var specSeed = maphash.MakeSeed()

func (j *Job) hide(ctx context.Context) {
	found := j.reported()
	said := statement{spec: maphash.Bytes(specSeed, j.task.Spec)}
	said.code[0], said.code[1] = weak.Make(j.task.Code[0]), weak.Make(j.task.Code[len(j.task.Code)-1])
	statements := redact.Statements(found)
	if len(statements) == 0 {
		return
	}
	isNew := slices.ContainsFunc(statements, func(text uint64) bool {
		said.text = text
		_, known := j.executor.shown.Get(said)
		return !known
	})
	decoy := found
	switch {
	case !isNew:
	case j.Spec.Secrets == HideUnproven && j.Outcome.Err == nil:
		decoy = reported{}
	default:
		second := j.secondRun(func(second *Job) error { return works[j.Spec.Work](untraced(ctx), second) })
		defer second.returnBuffers()
		decoy = second.reported()
	}
	hider := redact.NewHider(j.secrets.Sensitive())
	shown := redact.Fields(hider, found, decoy)
	if isNew {
		for _, said.text = range redact.Statements(shown) {
			j.executor.shown.Add(said, struct{}{})
		}
	}
	j.renameSpans(found.Names, shown.Names)
	if failure := j.Outcome.Err; failure != nil && (failure.Code == diag.OutOfTime || failure.Code == diag.OutOfMemory) {
		shown.Outcome.Err.Message = failure.Message // it quotes nothing, and a second run may keep within the limit
	}
	if failure := shown.Outcome.Err; failure != nil && failure.Message == redact.Mask {
		failure.Message += " (the whole message depends on a secret)"
	}
	j.Outcome, j.Detail = *shown.Outcome, shown.Detail
	j.Outcome.Redacted = hider.Hid
}

func untraced(ctx context.Context) context.Context { return trace.ContextWithSpan(ctx, noop.Span{}) }

// secondRun does some work with decoys of each shape, until it ends as the first run did. It returns the job that came closest.
func (j *Job) secondRun(work func(second *Job) error) (closest *Job) {
	vardir := j.scratch.Changes()
	defer func() { _ = j.scratch.Restore(vardir) }() // the first run has its results either way
	for _, shape := range redact.Shapes {
		second := j.withDecoys(shape)
		// What the first run left in the vardir was made of the true secrets.
		err := j.scratch.Restore(nil)
		if err == nil {
			err = work(second)
		}
		if err != nil {
			second.Outcome, second.Detail = Outcome{}, nil // which vouches for nothing
		}
		second.Files = nil
		if second.secrets.Repeated() {
			return second
		}
		if closest == nil || closest.secrets.Strayed() {
			closest = second
		}
	}
	return closest
}

func (j *Job) withDecoys(shape redact.Shape) *Job {
	spec, task := *j.Spec, *j.task
	spec.Format, spec.TraceLevel, spec.TraceSlow = "", j.finestSpans(), 0
	task.Code = slices.Clone(task.Code)
	for i, code := range task.Code {
		if code.SecretWasRead() {
			task.Code[i] = j.executor.disguised(code, shape)
		}
	}
	return &Job{
		Spec: &spec, Node: j.Node, Host: j.witness.replay(shape), Outcome: Outcome{Engine: Native},
		task: &task, executor: j.executor, scratch: j.scratch, gate: j.gate, logsSteps: len(j.logs) > 0, secrets: j.secrets.Decoys(shape),
	}
}

type disguise struct {
	code  *snapshot.Snapshot
	shape redact.Shape
}

// maxDisguises serves a few diffs at once.
const maxDisguises = 24

// disguised gives all jobs the same view, so that they share what they make of its files.
func (e *Executor) disguised(code *snapshot.Snapshot, shape redact.Shape) *snapshot.Snapshot {
	view := code.Disguised(shape.File)
	if kept, found, _ := e.disguises.PeekOrAdd(disguise{code, shape}, view); found {
		return kept
	}
	return view
}

// sensitiveLiteral finds a secret in code that failed before it could become one.
var sensitiveLiteral = regexp.MustCompile(`Sensitive(\.new)?\(\s*('|"[^$])`)

// noteFailure takes in the error of a compile, and returns it without a line of source that spells a secret out.
func (j *Job) noteFailure(code *snapshot.Snapshot, failure *diag.Error) *diag.Error {
	j.secrets.NoteFailure(failure)
	if j.secrets == nil || failure == nil || failure.Source == "" {
		return failure
	}
	quoted := func(text string) bool {
		return strings.Contains(failure.Source, "'"+text+"'") || strings.Contains(failure.Source, `"`+text+`"`)
	}
	if !code.IsSecret(failure.Pos.File) && !sensitiveLiteral.MatchString(failure.Source) && !slices.ContainsFunc(j.secrets.Sensitive(), quoted) {
		return failure
	}
	bare := *failure
	bare.Source = ""
	return &bare
}

// distrust takes a result that was compiled elsewhere, where any of its values may have been a secret. A
// second run gets only what it shares with one of the job's own, so that no report shows the rest.
func (j *Job) distrust(foreign, own *engine.Result) (err error) {
	if j.secrets == nil || foreign.Catalog == nil {
		return nil
	}
	j.secrets.Met = true
	if j.secrets.Shape() == 0 {
		return nil
	}
	hider := redact.NewHider(nil)
	if foreign.Catalog, err = hideCatalog(hider, foreign.Catalog, own.Catalog); err == nil && foreign.Exports != nil {
		foreign.Exports, err = hideCatalog(hider, foreign.Exports, own.Exports)
	}
	return err
}

// hideCatalog also takes lists of resources. The decoy may be nil.
func hideCatalog(hider *redact.Hider, packed, decoy []byte) ([]byte, error) {
	if found, err := catalog.DecodeResources(packed); err == nil {
		others, _ := catalog.DecodeResources(decoy) // without any, all is hidden
		return catalog.Encode(hider.Resources(found, others), catalog.Msgpack)
	}
	found, err := catalog.Decode(packed)
	if err != nil {
		return nil, err
	}
	other, err := catalog.Decode(decoy)
	if err != nil {
		other = &catalog.Catalog{}
	}
	return catalog.Encode(hider.Catalog(found, other), catalog.Msgpack)
}
