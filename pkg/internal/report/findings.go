package report

import (
	"cmp"
	"slices"
	"strconv"

	"troupe/pkg/internal/diag"
)

// Check names a check.
type Check string

// The checks.
const (
	CycleCheck      Check = "cycle"
	SourceCheck     Check = "source"
	ValueCheck      Check = "value"
	OwnerCheck      Check = "owner"
	StaticUnitCheck Check = "static-unit"
	RuleCheck       Check = "rule"
	UnusedCheck     Check = "unused"
)

// Level says whether a finding fails the run.
type Level string

// The levels.
const (
	ErrorLevel   Level = "error"
	WarningLevel Level = "warning"
)

// Fault is what a check found in one catalog.
type Fault struct {
	Check    Check    `msgpack:"check" json:"check" redact:"safe"`
	Level    Level    `msgpack:"level" json:"level" redact:"safe"`
	Message  string   `msgpack:"message" json:"message"`
	Resource string   `msgpack:"resource" json:"resource,omitempty" redact:"ref"`
	File     string   `msgpack:"file" json:"file" redact:"safe"`
	Line     int      `msgpack:"line" json:"line" redact:"safe"`
	Holders  []Holder `msgpack:"holders,omitempty" json:"-" redact:"safe"`
	// Steps go once around a cycle, or are the parts of something unused.
	Steps []Step `msgpack:"steps,omitempty" json:"steps,omitempty"`
	// Existing says that the old side of a diff has the fault too.
	Existing bool `msgpack:"existing,omitempty" json:"existing,omitempty"`
}

// Step is one link of a cycle or of a chain of calls.
type Step struct {
	Message string `msgpack:"message" json:"message"`
	File    string `msgpack:"file" json:"file" redact:"safe"`
	Line    int    `msgpack:"line" json:"line" redact:"safe"`
}

// Fails reports whether f fails a run.
func (f *Fault) Fails() bool { return f.Level == ErrorLevel && !f.Existing }

// Finding is a fault with the nodes that share it. The wording is the first node's.
type Finding struct {
	Fault
	OwnCode *Place   `json:"own_code,omitempty"`
	Cause            // in a diff, of one that is new
	Nodes   []string `json:"nodes"` // empty for what is unused, and for a rule's fault as a whole
}

// AddFindings takes in all the findings of one node.
func (b *Builder) AddFindings(node string, findings []Fault) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, f := range findings {
		b.findings.add(groupKey{pos: diag.Pos{File: f.File, Line: f.Line}, kind: strconv.FormatBool(f.Existing), message: replaceWord(f.Message, node)}, node, f)
	}
}

func (b *Builder) sortedFindings() []Finding {
	all := []Finding{}
	for _, g := range b.findings.sorted() {
		all = append(all, Finding{Fault: g.example, Nodes: g.nodes})
	}
	sortFindings(all)
	return all
}

// AddFindings adds some that belong to no node.
func (r *Report) AddFindings(faults []Fault) {
	for _, f := range faults {
		r.Findings = append(r.Findings, Finding{Fault: f, Nodes: []string{}})
	}
	sortFindings(r.Findings)
}

// sortFindings puts those that fail the run first, then other errors, then warnings.
func sortFindings(all []Finding) {
	slices.SortStableFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(strconv.FormatBool(a.Existing), strconv.FormatBool(b.Existing)))
	})
}

// ChecksFail reports whether a finding fails the run.
func (r *Report) ChecksFail() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Fails() })
}
