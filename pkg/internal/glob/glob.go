// Package glob finds files as Dir.glob of Ruby 3.1 does, and in its order. Hiera's
// levels rank by that order, and Puppet finds its manifests and plugins so.
package glob

import (
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/source"
)

// Find returns the paths that a pattern matches below folder, which is taken literally
// and ends with a slash.
func Find(files *source.Reader, b *budget.Budget, folder, pattern string) []string {
	f := finder{files: files, budget: b}
	f.search(folder, pattern, false, 0)
	return f.found
}

// IsPattern reports whether text has a wildcard or a brace.
func IsPattern(text string) bool { return strings.ContainsAny(text, "*?[{") }

type segmentKind uint8

const (
	plain segmentKind = iota
	wildcard
	braces
	anyFolders // **/, which enters neither a link nor a name with a leading dot
	end
	endAtFolder // the pattern ends with a slash
)

// A segment is what lies between two slashes of a pattern.
type segment struct {
	kind segmentKind
	text string
	rest string // the pattern from here on
	next *segment
}

func parse(pattern string) *segment {
	first := &segment{}
	for s := first; ; s = s.next {
		s.rest, s.next = pattern, &segment{kind: end}
		if strings.HasPrefix(pattern, "**/") {
			s.kind = anyFolders
			for strings.HasPrefix(pattern, "**/") {
				pattern = strings.TrimLeft(pattern[len("**/"):], "/")
			}
		} else {
			s.text, s.kind = firstSegment(pattern)
			if len(s.text) == len(pattern) {
				return first
			}
			pattern = pattern[len(s.text)+1:]
		}
		if pattern == "" {
			s.next.kind = endAtFolder
			return first
		}
	}
}

func firstSegment(pattern string) (string, segmentKind) {
	kind, open := plain, false
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '{':
			kind, open = braces, true
		case '[':
			kind, open = max(kind, wildcard), true
		case '*', '?':
			kind = max(kind, wildcard)
		case '}', ']':
			open = false
		case '/':
			if !open {
				return pattern[:i], kind
			}
		}
	}
	return pattern, kind
}

func unescape(text string) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		}
		plain = append(plain, text[i:min(i+1, len(text))]...)
	}
	return string(plain)
}

type finder struct {
	files  *source.Reader
	budget *budget.Budget
	found  []string
}

func (f *finder) search(folder, pattern string, listed bool, depth int) {
	f.enter(folder, []*segment{parse(pattern)}, listed, depth)
}

func (f *finder) add(name string) {
	f.budget.GrowCollection(len(f.found)+1, 1)
	f.found = append(f.found, name)
}

// enter matches what is in folder against each segment that may come next. It lists the
// folder only if it must, since those above a mount may be closed to us. Listed says
// that one on the way here was, after which Ruby passes over the entry ".".
func (f *finder) enter(folder string, next []*segment, listed bool, depth int) {
	budget.CheckNesting(depth)
	f.budget.Tick()
	recursive, mustList := false, false
	for _, s := range next {
		if s.kind == anyFolders {
			recursive, s = true, s.next
		}
		switch {
		case s.kind == endAtFolder && f.files.Kind(folder) == source.Folder:
			f.add(folder)
		case s.kind == braces && recursive && strings.Contains(s.text, "/"): // Ruby's releases disagree on it
			panic(diag.Decline("a slash between braces after ** in a glob"))
		case s.kind == braces && !recursive:
			f.searchAlternatives(folder, next, listed, depth)
			return
		}
		mustList = mustList || recursive || s.kind == wildcard
	}
	if mustList {
		f.list(folder, next, !listed && !recursive, depth)
		return
	}
	for _, s := range next {
		if s.kind != plain {
			continue
		}
		name := folder + unescape(s.text)
		if s.next.kind != end {
			f.enter(name+"/", []*segment{s.next}, listed, depth+1)
		} else if f.files.Kind(name) != source.Absent || f.files.IsLink(name) {
			f.add(name)
		}
	}
}

// searchAlternatives orders by the alternatives in braces. Below ** the names decide.
func (f *finder) searchAlternatives(folder string, next []*segment, listed bool, depth int) {
	if len(next) > 1 {
		panic(diag.Decline("this use of braces after ** in a glob"))
	}
	for _, pattern := range ExpandBraces(f.budget, next[0].rest) {
		f.search(folder, pattern, listed, depth+1)
	}
}

func (f *finder) list(folder string, next []*segment, withDot bool, depth int) {
	entries, err := f.files.List(folder)
	if err != nil {
		return
	}
	if withDot {
		at, _ := slices.BinarySearchFunc(entries, ".", func(e source.DirEntry, name string) int { return strings.Compare(e.Name, name) })
		entries = slices.Insert(slices.Clone(entries), at, source.DirEntry{Name: ".", Kind: source.Folder})
	}
	for _, entry := range entries {
		name, isFolder := folder+entry.Name, entry.Kind == source.Folder
		var deeper []*segment
		for _, s := range next {
			if s.kind == anyFolders {
				if isFolder && entry.Name[0] != '.' && !f.files.IsLink(name) {
					deeper = appendNew(deeper, s)
				}
				s = s.next
			}
			if f.matches(s, entry.Name) {
				deeper = appendNew(deeper, s.next)
			}
		}
		if slices.ContainsFunc(deeper, func(s *segment) bool { return s.kind == end }) {
			f.add(name)
		}
		if isFolder && deeper != nil {
			f.enter(name+"/", deeper, true, depth+1)
		}
	}
}

func appendNew(list []*segment, s *segment) []*segment {
	if slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

func (f *finder) matches(s *segment, name string) bool {
	fits := func(pattern string) bool { return Match(f.budget, pattern, name, false) }
	switch s.kind {
	case plain, wildcard:
		return fits(s.text)
	case braces:
		return slices.ContainsFunc(ExpandBraces(f.budget, s.text), fits)
	}
	return false
}
