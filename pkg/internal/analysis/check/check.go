// Package check finds what compiles, but fails on the agent.
//
// An error must be one that the agent gives too. So whatever depends on the
// agent's machine, or on a value that only the agent knows, is let pass.
package check

import (
	"slices"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/report"
)

// Names lists the checks of one catalog, and Defaults those that run unasked.
var (
	Names    = []report.Check{report.CycleCheck, report.SourceCheck, report.ValueCheck, report.OwnerCheck, report.StaticUnitCheck}
	Defaults = []report.Check{report.CycleCheck, report.SourceCheck, report.ValueCheck, report.StaticUnitCheck}
)

// Options say what to check.
type Options struct {
	Checks []report.Check `msgpack:"checks"`
	// Accounts are users and groups that exist without Puppet, besides the usual ones.
	Accounts []string `msgpack:"accounts,omitempty"`
	// HideValues keeps parameters' values out of messages, as any may be a secret.
	HideValues bool `msgpack:"hide_values,omitempty"`
	// ShowValues puts even Sensitive ones in.
	ShowValues bool `msgpack:"-"`
}

// Finding is a fault with what it takes to know it again on the other side of a diff.
type Finding struct {
	report.Fault
	loop, tangle []packed.Key // a cycle's resources, and those of all the loops that it is tied to
}

// Faults returns the form that is sent and reported.
func Faults(findings []Finding) (faults []report.Fault) {
	for i := range findings {
		faults = append(faults, findings[i].Fault)
	}
	return faults
}

// Code is what the checks ask of the code that made a catalog.
type Code interface {
	// HasFile reports whether "MODULE/PATH" is in a module's files. In doubt it is.
	HasFile(reference string) bool
	// ReadFile returns the content of such a file.
	ReadFile(reference string) (content string, ok bool)
	// Place returns where one resource is put before another, if it knows. It is asked only about cycles.
	Place(first, then string) diag.Pos
	// Agent returns what runs the modules' types for the node, or nil if the code cannot be opened.
	Agent() restype.Agent
}

type checker struct {
	*Options
	*index
	code     Code
	agent    restype.Agent // or nil
	findings []Finding
}

// Run checks one catalog, and says which types it has passed over.
func Run(catalog *packed.Catalog, code Code, options *Options) ([]Finding, []Gap) {
	if len(options.Checks) == 0 {
		return nil, nil
	}
	c := &checker{Options: options, code: code}
	if slices.Contains(options.Checks, report.ValueCheck) || slices.Contains(options.Checks, report.CycleCheck) {
		c.agent = code.Agent()
	}
	c.index = newIndex(catalog, c.agent)
	defer c.release()
	for _, name := range options.Checks {
		switch name {
		case report.CycleCheck:
			c.cycles()
		case report.SourceCheck:
			c.sources()
		case report.ValueCheck:
			c.values()
		case report.OwnerCheck:
			c.owners()
		case report.StaticUnitCheck:
			c.staticUnits()
		}
	}
	return c.findings, c.gaps
}

func (c *checker) found(check report.Check, level report.Level, r *resource, message string) {
	ref := r.Ref()
	c.findings = append(c.findings, Finding{Fault: report.Fault{Check: check, Level: level, Message: ref + ": " + message, Resource: ref, File: r.File, Line: r.Line, Holders: Holders(c.catalog.Holders(r.Resource))}})
}

// Holders returns where some containers are declared, as far as they say.
func Holders(containers []*packed.Resource) (holders []report.Holder) {
	for _, r := range containers {
		if r.File != "" {
			holders = append(holders, report.Holder{Place: report.Place{File: r.File, Line: r.Line}, Defined: r.IsDefined()})
		}
	}
	return holders
}

// shown returns a space and a parameter's text, or nothing if that may be a secret.
func (c *checker) shown(r *resource, parameter, text string) string {
	const longest = 200
	if c.HideValues || len(text) > longest || !c.ShowValues && slices.Contains(slices.Collect(r.Sensitive.Texts()), parameter) {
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
