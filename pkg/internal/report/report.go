// Package report sums up a run. A Report is plain data, whose JSON form is promised.
package report

import (
	"troupe/pkg/internal/diag"
)

// Report is what a command found. Its lists are sorted, so the same input gives
// the same report, times and workers aside.
type Report struct {
	Command  string  `json:"command"`
	Compiles int     `json:"compiles"`
	Seconds  float64 `json:"seconds"`
	Nodes    []Node  `json:"nodes"`
	// Errors, Warnings and Declined come with the most nodes first.
	Errors   []ErrorGroup   `json:"errors"`
	Warnings []WarningGroup `json:"warnings"`
	Declined []Feature      `json:"declined"`
	// Findings come with those that fail the run first.
	Findings []Finding `json:"findings"`
	// Notes say what a reader must know to trust the rest, such as that secrets were stand-ins.
	Notes       []string     `json:"notes"`
	AbsentFacts []AbsentFact `json:"absent_facts"`
	// Stubs names the functions that only gave a declared value.
	Stubs        []string      `json:"stubs"`
	Verification *Verification `json:"verification,omitempty"`
	Doctor       *Doctor       `json:"doctor,omitempty"`
	// Hotspots and Profile are set by a trace. Hotspots come with the most self time first.
	Hotspots []Hotspot `json:"hotspots,omitzero"`
	Profile  *Profile  `json:"profile,omitempty"`
	// Changes and Diff are set by a diff. Changes come with the most nodes first, and those of one file together.
	Changes []Change `json:"changes,omitzero"`
	Diff    *Diff    `json:"diff,omitempty"`
}

// Status is how a node ended.
type Status string

// The statuses of a compile.
const (
	Compiled Status = "compiled"
	Failed   Status = "failed"
)

// Saved is the status of a node whose facts were written to a folder.
const Saved Status = "saved"

// Node is one node's part of a report.
type Node struct {
	Name         string  `json:"name"`
	Status       Status  `json:"status"`
	Engine       string  `json:"engine"`
	Worker       string  `json:"worker"`
	Resources    int     `json:"resources"`
	Milliseconds float64 `json:"ms"`
	Error        *Error  `json:"error,omitempty"`
	// PuppetMilliseconds is the CPU time of real Puppet, without the start of its process.
	PuppetMilliseconds float64 `json:"puppet_cpu_ms,omitempty"`
	// Synthetic says that the node's facts are made up.
	Synthetic bool `json:"synthetic,omitempty"`
	// Calls, Lookups and Costliest, the kind and name of the code with the most self time, are set by a trace.
	Calls     int    `json:"calls,omitempty"`
	Lookups   int    `json:"lookups,omitempty"`
	Costliest string `json:"costliest,omitempty"`
}

// AbsentFact is a fact that code read, with the nodes that lack it.
type AbsentFact struct {
	Fact  string   `json:"fact"`
	Nodes []string `json:"nodes"`
}

// Error is an error as reports hold it.
type Error struct {
	Kind    diag.Kind `json:"kind"`
	Message string    `json:"message"`
	File    string    `json:"file"`
	Line    int       `json:"line"`
	Column  int       `json:"column"`
	OwnCode *Place    `json:"own_code,omitempty"`
	// Notes are hints and related places. Calls are the calls, declarations and includes that led there, innermost first.
	Notes []Step `json:"notes,omitempty"`
	Calls []Step `json:"calls,omitempty"`
}

// ErrorOf returns the form that reports hold, or nil for nil.
func ErrorOf(failure *diag.Error) *Error {
	if failure == nil {
		return nil
	}
	e := &Error{
		Kind: failure.Kind, Message: failure.Message, File: failure.Pos.File, Line: failure.Pos.Line, Column: failure.Pos.Column,
		Notes: stepsOf(failure.Notes), Calls: stepsOf(failure.Stack),
	}
	if failure.Own.Known() {
		e.OwnCode = &Place{failure.Own.File, failure.Own.Line}
	}
	return e
}

func stepsOf(notes []diag.Note) (steps []Step) {
	for _, note := range notes {
		steps = append(steps, Step{note.Message, note.Pos.File, note.Pos.Line})
	}
	return steps
}

// ErrorGroup is an error with the nodes that share it. The wording is the first node's.
type ErrorGroup struct {
	Error
	Cause             // in a diff, of a node that broke or was fixed
	Nodes []string    `json:"nodes"`
	Full  *diag.Error `json:"-"`
}

// WarningGroup is a logged message with the nodes that share it.
type WarningGroup struct {
	Level   diag.Level `json:"level"`
	Message string     `json:"message"`
	File    string     `json:"file"`
	Line    int        `json:"line"`
	Nodes   []string   `json:"nodes"`
}

// Feature is something that the native engine declined, with the nodes that it cost.
type Feature struct {
	Feature string   `json:"feature"`
	File    string   `json:"file"` // where the first node met it
	Line    int      `json:"line"`
	Nodes   []string `json:"nodes"`
}

// Verification is the comparison of some nodes with real Puppet.
type Verification struct {
	Classes        int            `json:"classes"` // in the whole fleet
	ClassesCovered int            `json:"classes_covered"`
	Nodes          []VerifiedNode `json:"nodes"`
}

// VerifiedNode is one node that real Puppet compiled as well.
type VerifiedNode struct {
	Name        string   `json:"name"`
	Differences []string `json:"differences"`
	// Unstable names the values that also differ between two runs of Puppet.
	Unstable []string `json:"unstable"`
}

// Differing counts the nodes that do not agree with Puppet.
func (v *Verification) Differing() (count int) {
	for _, node := range v.Nodes {
		if len(node.Differences) > 0 {
			count++
		}
	}
	return count
}

// Fails reports whether a node, a check, a verification or the run as a whole has failed.
func (r *Report) Fails() bool {
	return r.Count(Failed) > 0 || r.ChecksFail() || r.Verification != nil && r.Verification.Differing() > 0 ||
		r.Diff != nil && len(r.Diff.Problems) > 0 || r.Doctor != nil && len(r.Doctor.Obstacles) > 0
}

// Differs reports whether a diff found something that an agent would act on.
func (r *Report) Differs() bool {
	return r.Count(Changed)+r.Count(Fixed) > 0 || r.Diff != nil && len(r.Diff.Exports)+len(r.Diff.Plugins) > 0
}

// Count returns the number of nodes with a status.
func (r *Report) Count(status Status) (count int) {
	for i := range r.Nodes {
		if r.Nodes[i].Status == status {
			count++
		}
	}
	return count
}
