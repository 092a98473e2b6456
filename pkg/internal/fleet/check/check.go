// Package check finds what compiles, but fails on the agent.
//
// An error must be one that the agent gives too. So whatever depends on the
// agent's machine, or on a value that only the agent knows, is let pass.
package check

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/fleet/packed"
)

// Name names a check.
type Name string

// The checks.
const (
	Cycle      Name = "cycle"
	Source     Name = "source"
	Value      Name = "value"
	Owner      Name = "owner"
	StaticUnit Name = "static-unit"
	Unused     Name = "unused"
)

// Names lists the checks of one catalog, and Defaults those that run unasked.
var (
	Names    = []Name{Cycle, Source, Value, Owner, StaticUnit}
	Defaults = []Name{Cycle, Source, Value, StaticUnit}
)

// Level says whether a finding fails the run.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// Options say what to check.
type Options struct {
	Checks []Name `msgpack:"checks"`
	// Accounts are users and groups that exist without Puppet, besides the usual ones.
	Accounts []string `msgpack:"accounts,omitempty"`
	// HideValues keeps parameters' values out of messages, as any may be a secret.
	HideValues bool `msgpack:"hide_values,omitempty"`
}

// Finding is one fault of one catalog.
type Finding struct {
	Check    Name   `msgpack:"check" json:"check"`
	Level    Level  `msgpack:"level" json:"level"`
	Message  string `msgpack:"message" json:"message"`
	Resource string `msgpack:"resource" json:"resource,omitempty"`
	File     string `msgpack:"file" json:"file"`
	Line     int    `msgpack:"line" json:"line"`
	// Steps go once around a cycle.
	Steps []Step `msgpack:"steps,omitempty" json:"steps,omitempty"`
	// Existing says that the old side of a diff has the fault too.
	Existing bool `msgpack:"existing,omitempty" json:"existing,omitempty"`

	loop, tangle []packed.Key // a cycle's resources, and those of all the loops that it is tied to
}

// Step is one link of a cycle.
type Step struct {
	Message string `msgpack:"message" json:"message"`
	File    string `msgpack:"file" json:"file"`
	Line    int    `msgpack:"line" json:"line"`
}

// Fails reports whether f fails a run.
func (f *Finding) Fails() bool { return f.Level == Error && !f.Existing }

// Code is what the checks ask of the code that made a catalog.
type Code interface {
	// HasFile reports whether "MODULE/PATH" is in a module's files. In doubt it is.
	HasFile(reference string) bool
	// ReadFile returns the content of such a file.
	ReadFile(reference string) (content string, ok bool)
	// Place returns where one resource is put before another, if it knows. It is asked only about cycles.
	Place(first, then string) diag.Pos
}

type checker struct {
	*Options
	*index
	code     Code
	findings []Finding
}

// Run checks one catalog.
func Run(catalog *packed.Catalog, code Code, options *Options) []Finding {
	if len(options.Checks) == 0 {
		return nil
	}
	c := &checker{Options: options, index: newIndex(catalog), code: code}
	defer c.release()
	for _, name := range options.Checks {
		switch name {
		case Cycle:
			c.cycles()
		case Source:
			c.sources()
		case Value:
			c.values()
		case Owner:
			c.owners()
		case StaticUnit:
			c.staticUnits()
		}
	}
	return c.findings
}

func (c *checker) report(check Name, level Level, r *resource, message string) {
	ref := r.Ref()
	c.findings = append(c.findings, Finding{Check: check, Level: level, Message: ref + ": " + message, Resource: ref, File: r.File, Line: r.Line})
}

// shown returns a space and a parameter's text, or nothing if that may be a secret.
func (c *checker) shown(r *resource, parameter, text string) string {
	const longest = 200
	if c.HideValues || len(text) > longest || slices.Contains(slices.Collect(r.Sensitive.Texts()), parameter) {
		return ""
	}
	return " '" + text + "'"
}

// MarkExisting marks those of a node's findings that it had before, wherever the code has moved.
func MarkExisting(findings, before []Finding) {
	known := make(map[string]bool, len(before))
	tangles := map[packed.Key]int{}
	for i := range before {
		known[before[i].Message] = true
		for _, key := range before[i].tangle {
			tangles[key] = i + 1
		}
	}
	for i := range findings {
		f := &findings[i]
		// Which of several loops is shown may change with the order of the code.
		f.Existing = known[f.Message] || len(f.loop) > 0 &&
			!slices.ContainsFunc(f.loop, func(key packed.Key) bool { return tangles[key] == 0 || tangles[key] != tangles[f.loop[0]] })
	}
}
