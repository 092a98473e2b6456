package job

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/telemetry"
)

// compileNatively also makes the compile's spans, if the job is traced.
func (j *Job) compileNatively(ctx context.Context, side Side) *engine.Result {
	if !trace.SpanFromContext(ctx).IsRecording() && !j.logsSteps {
		return j.runEngine(ctx, side)
	}
	log := &stepLog{level: j.Spec.TraceLevel, began: time.Now()}
	var tape *host.Tape
	if j.Spec.TraceSlow > 0 && log.level != TraceAll {
		tape = host.NewTape(side.Run.Host)
		side.Run.Host, log.hostCalls = tape, true
	}
	if side.Run.Observer != nil {
		side.Run.Observer = &bothObservers{first: side.Run.Observer, second: log}
	} else {
		side.Run.Observer, side.Run.PhasesOnly = log, !log.hostCalls && !log.wants(observe.Class)
	}
	result := j.runEngine(ctx, side)
	j.emitOnceHidden(ctx, log, "compile", side, result)
	if tape != nil && log.elapsed() > j.Spec.TraceSlow {
		j.replayInDetail(ctx, side, tape)
	}
	return result
}

// compileWithPuppet gives an error only if Puppet could not be asked.
func (j *Job) compileWithPuppet(ctx context.Context, side Side) (*engine.Result, error) {
	ctx, span := telemetry.Start(ctx, "puppet")
	result, err := j.askPuppet(ctx, side)
	if span.IsRecording() {
		if err != nil {
			describeCompile(span, &side, Puppet, &engine.Result{Err: diag.From(diag.Declined, err)})
		} else {
			describeCompile(span, &side, Puppet, result)
		}
		span.End()
	}
	return result, err
}

// replayInDetail compiles a slow node again, for its spans alone.
func (j *Job) replayInDetail(ctx context.Context, side Side, tape *host.Tape) {
	j.Outcome.Compiles++
	trace.SpanFromContext(ctx).SetAttributes(attribute.Bool("troupe.slow", true))
	log := &stepLog{level: TraceAll, began: time.Now()}
	side.Run = engine.Run{Host: tape.Replay(), Observer: log, StoreConfigs: side.Run.StoreConfigs}
	side.Options.NoReuse = true // or the first compile's results would stand in for the slow code
	j.emitOnceHidden(ctx, log, "replay", side, j.runEngine(ctx, side))
}

// emitOnceHidden makes a compile's spans when it is known which of their names depend on a secret.
func (j *Job) emitOnceHidden(ctx context.Context, log *stepLog, name string, side Side, result *engine.Result) {
	log.Leave(0)
	j.logs = append(j.logs, log)
	j.afterHiding = append(j.afterHiding, func() { log.emit(ctx, name, &side, result) })
}

// valuesInSpans yields the names in the job's steps that code can have computed.
func (j *Job) valuesInSpans(yield func(*string) bool) {
	for _, log := range j.logs {
		for i := range log.steps {
			step := &log.steps[i]
			if step.Kind == observe.Define && !yield(&step.Title) || (step.Kind == observe.Lookup || step.Kind == observe.Host) && !yield(&step.Name) {
				return
			}
		}
	}
}

func (j *Job) spanNames() (names []string) {
	seen := map[string]bool{}
	for name := range j.valuesInSpans {
		if !seen[*name] {
			seen[*name], names = true, append(names, *name)
		}
	}
	return names
}

func (j *Job) renameSpans(names, shown []string) {
	renamed := make(map[string]string, len(names))
	for i, name := range names {
		renamed[name] = shown[i]
	}
	for name := range j.valuesInSpans {
		*name = renamed[*name]
	}
}

// finestSpans returns the level that has all the steps which the job has logged.
func (j *Job) finestSpans() TraceLevel {
	if slices.ContainsFunc(j.logs, func(log *stepLog) bool { return log.level == TraceAll || log.hostCalls }) {
		return TraceAll
	}
	return j.Spec.TraceLevel
}

// bothObservers shows a compile to two observers, each of which counts depth in its own way.
type bothObservers struct {
	first, second observe.Observer
	depths        [][2]int
}

func (b *bothObservers) Enter(step observe.Step) int {
	b.depths = append(b.depths, [2]int{b.first.Enter(step), b.second.Enter(step)})
	return len(b.depths) - 1
}

func (b *bothObservers) Leave(depth int) {
	b.second.Leave(b.depths[depth][1])
	b.first.Leave(b.depths[depth][0])
	b.depths = b.depths[:depth]
}

func (b *bothObservers) Count(kind observe.Kind) {
	b.first.Count(kind)
	b.second.Count(kind)
}
