package task

import (
	"context"

	"go.opentelemetry.io/otel/trace"

	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/telemetry"
)

// phaseSpans makes a span of each phase of a compile. A nil one does nothing.
type phaseSpans struct {
	contexts []context.Context // the worker's span, then each open one
}

func tracePhases(ctx context.Context) *phaseSpans {
	if !trace.SpanFromContext(ctx).IsRecording() {
		return nil
	}
	return &phaseSpans{[]context.Context{ctx}}
}

func (p *phaseSpans) begin(name string) {
	if p != nil {
		p.Enter(observe.Step{Kind: observe.Phase, Name: name})
	}
}

func (p *phaseSpans) end() {
	if p != nil {
		p.Leave(1)
	}
}

func (p *phaseSpans) Enter(step observe.Step) int {
	depth := len(p.contexts)
	ctx, _ := telemetry.Start(p.contexts[depth-1], step.Name)
	p.contexts = append(p.contexts, ctx)
	return depth
}

func (*phaseSpans) Count(observe.Kind) {}

func (p *phaseSpans) Leave(depth int) {
	for last := len(p.contexts) - 1; last >= depth; last-- {
		trace.SpanFromContext(p.contexts[last]).End()
		p.contexts = p.contexts[:last]
	}
}
