package check

import (
	"cmp"
	"math/bits"
	"slices"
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

var kinds = []Kind{Class, DefinedType, Template, HieraKey}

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
	for i, eight := range other {
		(*u)[i] |= eight
	}
}

// Count returns how many were used.
func (u Usage) Count() (count int) {
	for _, eight := range u {
		count += bits.OnesCount8(eight)
	}
	return count
}

func (u Usage) has(index int) bool { return index/8 < len(u) && u[index/8]&(1<<(index%8)) != 0 }

func (u Usage) set(index int) { u[index/8] |= 1 << (index % 8) }

// Use returns what one node used. Without reads it knows only of classes and defined types, and without a catalog those by their files.
func Use(candidates []Candidate, catalog *packed.Catalog, exports []byte, reads *source.Reads) Usage {
	if len(candidates) == 0 {
		return nil
	}
	if reads == nil {
		reads = &source.Reads{}
	}
	types := map[string]bool{}
	for i := 0; catalog != nil && i < len(catalog.Resources); i++ {
		types[catalog.Resources[i].Type] = true
	}
	for exported := range packed.Value(exports).Items() {
		types[exported.Get("type").Text()] = true
	}
	usage := make(Usage, (len(candidates)+7)/8)
	for i, candidate := range candidates {
		// A data file that was read whole, as by loadyaml, may have any key used.
		used := reads.Files[candidate.File]&source.Content != 0
		switch {
		case candidate.Kind == HieraKey:
			_, lookedUp := reads.Keys[candidate.Name]
			used = used || lookedUp
		case catalog == nil:
		case candidate.Kind == Class:
			used = catalog.Find(packed.Key{Type: "Class", Title: candidate.Name}) >= 0
		case candidate.Kind == DefinedType:
			used = types[candidate.Name]
		}
		if used {
			usage.set(i)
		}
	}
	return usage
}

// written returns the name as code has it.
func (c Candidate) written() string {
	if c.Kind == Class || c.Kind == DefinedType {
		return strings.ToLower(c.Name)
	}
	return c.Name
}

// Unused returns a warning for each module with something that was not used, and for each such key. The keys of a module that is unused whole count as part of it.
func (s *Survey) Unused(used Usage) (faults []report.Fault) {
	isUsed := map[string]bool{} // by the module
	for i, candidate := range s.Candidates {
		isUsed[s.moduleOf[candidate]] = isUsed[s.moduleOf[candidate]] || used.has(i)
	}
	type subject struct {
		module string
		kind   Kind
		name   string
	}
	var order []subject
	parts := map[subject][]Candidate{}
	for i, candidate := range s.Candidates {
		of := subject{module: s.moduleOf[candidate]}
		namespace, _, isQualified := strings.Cut(candidate.Name, "::")
		if inUse, known := isUsed[namespace]; candidate.Kind == HieraKey && isQualified && namespace != "" && known && !inUse {
			of.module = namespace
		} else if of.module == "" {
			of = subject{kind: candidate.Kind, name: candidate.Name}
		}
		if used.has(i) {
			continue
		}
		if parts[of] == nil {
			order = append(order, of)
		}
		parts[of] = append(parts[of], candidate)
	}
	// Modules come first, and of each kind the largest.
	slices.SortStableFunc(order, func(a, b subject) int {
		return cmp.Or(min(len(b.module), 1)-min(len(a.module), 1), len(parts[b])-len(parts[a]))
	})
	for _, of := range order {
		faults = append(faults, unusedFault(of.module, !isUsed[of.module], parts[of]))
	}
	return faults
}

// unusedFault takes the parts of a module, or else the places of one name.
func unusedFault(module string, whole bool, parts []Candidate) report.Fault {
	// A module's own files come before the data that is set for it.
	slices.SortStableFunc(parts, func(a, b Candidate) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), strings.Compare(a.Name, b.Name))
	})
	first := parts[0]
	fault := report.Fault{Check: report.UnusedCheck, Level: report.WarningLevel, Message: "no node uses " + first.described(), File: first.File, Line: first.Line}
	if len(parts) == 1 {
		return fault
	}
	counts := map[Kind]int{}
	for _, part := range parts {
		counts[part.Kind]++
		fault.Steps = append(fault.Steps, report.Step{Message: part.described(), File: part.File, Line: part.Line})
	}
	var sums []string
	for _, kind := range kinds {
		if counts[kind] > 0 {
			sums = append(sums, report.Count(counts[kind], string(kind)))
		}
	}
	switch {
	case module == "":
		fault.Message += ", which stands in " + report.Count(len(parts), "place")
	case whole:
		fault.Message = "no node uses the module " + module + ": " + strings.Join(sums, ", ")
	default:
		fault.Message = "no node uses these of the module " + module + ": " + strings.Join(sums, ", ")
	}
	return fault
}

func (c Candidate) described() string { return "the " + string(c.Kind) + " " + c.written() }
