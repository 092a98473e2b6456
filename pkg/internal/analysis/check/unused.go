package check

import (
	"strings"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/source"
)

// Kind is what a Candidate is.
type Kind string

// The kinds, as messages name them.
const (
	Class       Kind = "class"
	DefinedType Kind = "defined type"
	Template    Kind = "template"
	HieraKey    Kind = "Hiera key"
)

// Candidate is something in the code that no node may use.
type Candidate struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // every job carries the list

	Kind Kind
	Name string // of a class or a type, capitalized as in a catalog
	File string
	Line int
}

// Usage has a bit for each of a list of candidates, which is set if it was used.
type Usage []byte

// Add adds another node's usage.
func (u *Usage) Add(other Usage) {
	*u = append(*u, make(Usage, max(0, len(other)-len(*u)))...)
	for i, bits := range other {
		(*u)[i] |= bits
	}
}

// Use returns what one node used. Without reads, it knows only of classes and defined types.
func Use(candidates []Candidate, catalog *packed.Catalog, exports []byte, reads *source.Reads) Usage {
	if len(candidates) == 0 {
		return nil
	}
	if reads == nil {
		reads = &source.Reads{}
	}
	types := map[string]bool{}
	for i := range catalog.Resources {
		types[catalog.Resources[i].Type] = true
	}
	for exported := range packed.Value(exports).Items() {
		types[exported.Get("type").Text()] = true
	}
	usage := make(Usage, (len(candidates)+7)/8)
	for i, candidate := range candidates {
		var used bool
		switch candidate.Kind {
		case Class:
			used = catalog.Find(packed.Key{Type: "Class", Title: candidate.Name}) >= 0
		case DefinedType:
			used = types[candidate.Name]
		case Template:
			used = reads.Files[candidate.File]&source.Content != 0
		case HieraKey:
			// A file that was read whole, as by loadyaml, may have any key used.
			_, used = reads.Keys[candidate.Name]
			used = used || reads.Files[candidate.File]&source.Content != 0
		}
		if used {
			usage[i/8] |= 1 << (i % 8)
		}
	}
	return usage
}

// Unused returns a warning for each candidate that was not used.
func (u Usage) Unused(candidates []Candidate) (faults []report.Fault) {
	for i, candidate := range candidates {
		if i/8 < len(u) && u[i/8]&(1<<(i%8)) != 0 {
			continue
		}
		name := candidate.Name
		if candidate.Kind == Class || candidate.Kind == DefinedType {
			name = strings.ToLower(name)
		}
		faults = append(faults, report.Fault{
			Check: report.UnusedCheck, Level: report.WarningLevel, Message: "no node uses the " + string(candidate.Kind) + " " + name, File: candidate.File, Line: candidate.Line,
		})
	}
	return faults
}
