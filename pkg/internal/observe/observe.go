// Package observe defines the one hook on which tracing and profiling hang.
package observe

import "troupe/pkg/internal/diag"

// Kind is what a step of a compile is doing. The names are part of troupe's output.
type Kind string

// The kinds of step.
const (
	Phase     Kind = "phase"
	Parse     Kind = "parse" // first use: parsing, translating and resolving, which later nodes do not pay for
	Class     Kind = "class"
	Define    Kind = "define"
	Function  Kind = "function"
	Template  Kind = "template"
	Lookup    Kind = "lookup"
	Collector Kind = "collector"
	Host      Kind = "host"
)

// Step is a part of a compile. It holds names and places, never other values.
type Step struct {
	Kind  Kind
	Name  string   // of the phase, class, type, function, template, key or host call
	Title string   // of a defined resource
	Pos   diag.Pos // where the thing is defined, or else where it is used
	Waits bool     // for another program, so its cost is the time that passes
}

// Observer watches one compile, from the goroutine that runs it. A nil Observer
// means that nobody watches; check that before building a Step.
type Observer interface {
	// Enter starts a step inside the current one, and returns its depth.
	Enter(step Step) (depth int)
	// Leave ends the step at depth, and any inside it that a failure left open.
	Leave(depth int)
	// Count notes work that is too small to be a step: the call of a built-in
	// Function, or the Lookup of a parameter that no file can hold.
	Count(kind Kind)
}
