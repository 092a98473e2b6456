package job

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/telemetry"
)

// TraceLevel says which steps of a compile become spans.
type TraceLevel string

// The levels. Each holds all that those before it do.
const (
	TracePhases  TraceLevel = "phases"
	TraceClasses TraceLevel = "classes" // and defined resources
	TraceAll     TraceLevel = "all"
)

// maxSteps bounds the spans of one compile. Those beyond it are counted.
const maxSteps = 50_000

// stepLog notes a compile's steps, and makes spans of them afterwards: a span
// costs more than most steps do, and would distort their times.
type stepLog struct {
	level TraceLevel
	// hostCalls keeps those at any level. They take no time in a replay.
	hostCalls bool

	began   time.Time
	steps   []loggedStep
	open    []int
	loading int // the depth of the open step of first use, plus one
	dropped int
}

type loggedStep struct {
	observe.Step
	parent   int // or -1
	from, to time.Duration
}

func (l *stepLog) wants(kind observe.Kind) bool {
	switch kind {
	case observe.Phase:
		return true
	case observe.Class, observe.Define:
		return l.level == TraceClasses || l.level == TraceAll
	case observe.Host:
		return l.hostCalls || l.level == TraceAll
	}
	return l.level == TraceAll
}

func (*stepLog) Count(observe.Kind) {}

func (l *stepLog) Enter(step observe.Step) int {
	depth, parent := len(l.open), -1
	switch {
	case !l.wants(step.Kind), l.loading > 0 && step.Name == "":
		return depth
	case len(l.steps) >= maxSteps && step.Kind != observe.Phase:
		l.dropped++
		return depth
	case depth > 0:
		parent = l.open[depth-1]
	}
	if step.Kind == observe.Parse && l.loading == 0 {
		l.loading = depth + 1
	}
	l.open = append(l.open, len(l.steps))
	l.steps = append(l.steps, loggedStep{Step: step, parent: parent, from: time.Since(l.began)})
	return depth
}

func (l *stepLog) Leave(depth int) {
	if depth == len(l.open) {
		return
	}
	now := time.Since(l.began)
	for _, index := range l.open[depth:] {
		l.steps[index].to = now
	}
	l.open = l.open[:depth]
	if depth < l.loading {
		l.loading = 0
	}
}

// elapsed is the time from the start of the compile to the end of its last phase.
func (l *stepLog) elapsed() (latest time.Duration) {
	for i := range l.steps {
		latest = max(latest, l.steps[i].to)
	}
	return latest
}

// emit makes the span of the compile, and those of its steps below it.
func (l *stepLog) emit(ctx context.Context, name string, side *Side, result *engine.Result) {
	ctx, span := telemetry.Start(ctx, name, trace.WithTimestamp(l.began), trace.WithAttributes(
		attribute.Int("troupe.cache.hits", result.FilesReused), attribute.Int("troupe.cache.misses", result.FilesParsed)))
	describeCompile(span, side, Native, result)
	contexts := make([]context.Context, len(l.steps))
	for i := range l.steps {
		step, parent := &l.steps[i], ctx
		if step.parent >= 0 {
			parent = contexts[step.parent]
		}
		name, attributes := describeStep(step.Step)
		contexts[i], _ = telemetry.Start(parent, name, trace.WithTimestamp(l.began.Add(step.from)), trace.WithAttributes(attributes...))
	}
	for i, started := range contexts {
		trace.SpanFromContext(started).End(trace.WithTimestamp(l.began.Add(l.steps[i].to)))
	}
	span.End(trace.WithTimestamp(l.began.Add(l.elapsed())))
	telemetry.CountDropped(ctx, l.dropped)
}

func describeStep(step observe.Step) (name string, attributes []attribute.KeyValue) {
	switch step.Kind {
	case observe.Phase:
		return step.Name, nil
	case observe.Parse:
		return "first use", placeAttributes(diag.Pos{File: step.Name})
	case observe.Define:
		attributes = append(attributes, attribute.String("puppet.title", step.Title))
	}
	attributes = append(attributes, attribute.String("troupe.step", string(step.Kind)), attribute.String("code.function.name", step.Name))
	return string(step.Kind) + " " + step.Name, append(attributes, placeAttributes(step.Pos)...)
}

func placeAttributes(pos diag.Pos) []attribute.KeyValue {
	switch {
	case pos.File == "":
		return nil
	case pos.Line == 0:
		return []attribute.KeyValue{attribute.String("code.file.path", pos.File)}
	}
	return []attribute.KeyValue{attribute.String("code.file.path", pos.File), attribute.Int("code.line.number", pos.Line)}
}

func describeCompile(span trace.Span, side *Side, by Engine, result *engine.Result) {
	span.SetAttributes(attribute.String("troupe.node", side.Node.Name), attribute.String("puppet.environment", environmentName(&side.Options)))
	Describe(span, &Outcome{Engine: by, Resources: result.Resources, Err: result.Err})
}

// Describe puts an outcome on a span, without the error's text, which may hold any value.
func Describe(span trace.Span, outcome *Outcome) {
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(attribute.String("troupe.engine", string(outcome.Engine)), attribute.Int("puppet.resources", outcome.Resources))
	if failure := outcome.Err; failure != nil {
		span.SetStatus(codes.Error, string(failure.Kind))
		span.SetAttributes(append(placeAttributes(failure.Pos), attribute.String("error.type", string(failure.Kind)))...)
	}
}
