package check

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
)

// A node that fails stops short of some of what it uses, and real Puppet does not say what it reads. All that
// the code which such nodes reached names may be used, and so on from there, whatever conditions stand around it.

// Doubt is what is known of such nodes.
type Doubt struct {
	reached Usage
	chains  map[diag.Pos]bool // the places that led to their errors
	nowhere bool              // of some node it is not known which node block is its own
}

// Add takes in a node, with what it is known to have used. Its failure may be nil.
func (d *Doubt) Add(s *Survey, used Usage, failure *diag.Error) {
	d.reached.Add(used)
	if d.chains == nil {
		d.chains = map[diag.Pos]bool{}
	}
	if failure == nil {
		return
	}
	placed := false
	for _, call := range append([]diag.Note{{Pos: failure.Pos}}, failure.Stack...) {
		if slices.ContainsFunc(s.main, func(p passage) bool { return p.isNode && p.holds(call.Pos) }) {
			d.chains[call.Pos], placed = true, true
		}
	}
	d.nowhere = d.nowhere || !placed
}

// passage is the lines of a main manifest from one definition to the next.
type passage struct {
	file        string
	first, last int
	text        string
	isNode      bool
}

func (p *passage) holds(pos diag.Pos) bool {
	return pos.File == p.file && p.first <= pos.Line && pos.Line <= p.last
}

// mention finds what may name a class, a type, a function, a template or a key. With a $ it goes on with a variable.
var mention = regexp.MustCompile(`\w[\w:/.+-]*\$?`)

// Spared returns the candidates that the nodes in doubt may use.
func (d *Doubt) Spared(s *Survey) Usage {
	if d.chains == nil {
		return nil
	}
	w := &mentions{Survey: s, names: slices.Sorted(maps.Keys(s.texts)), seen: map[string]bool{}}
	for _, p := range s.main {
		if !p.isNode || d.nowhere || slices.ContainsFunc(slices.Collect(maps.Keys(d.chains)), p.holds) {
			w.read(p.text)
		}
	}
	for i, candidate := range s.Candidates {
		if d.reached.has(i) {
			w.visit(candidate.written())
		}
	}
	for len(w.unread) > 0 {
		text := w.unread[0]
		w.unread = w.unread[1:]
		w.read(text)
	}
	spared := make(Usage, (len(s.Candidates)+7)/8)
	for i, candidate := range s.Candidates {
		if w.seen[candidate.written()] {
			spared.set(i)
		}
	}
	return spared
}

type mentions struct {
	*Survey
	names  []string // of the survey's texts, sorted
	seen   map[string]bool
	unread []string
}

func (w *mentions) read(text string) {
	for _, name := range mention.FindAllString(text, -1) {
		if start, goesOn := strings.CutSuffix(name, "$"); !goesOn {
			root, _, _ := strings.Cut(name, ".") // of a dotted key
			w.visit(name, strings.ToLower(strings.TrimRight(root, ":")), root)
		} else if strings.ContainsAny(start, ":/") {
			w.visit(w.startingWith(start)...)
		}
	}
}

func (w *mentions) startingWith(start string) []string {
	first, _ := slices.BinarySearch(w.names, start)
	last, _ := slices.BinarySearch(w.names, start+"\xff")
	return w.names[first:last]
}

// visit takes a class to look up its parameters. What a module from elsewhere declares is not known, so there it is all of that module's keys.
func (w *mentions) visit(names ...string) {
	for _, name := range names {
		if w.seen[name] {
			continue
		}
		w.seen[name], w.unread = true, append(w.unread, w.texts[name]...)
		module, _, _ := strings.Cut(name, "::")
		if w.foreign[module] && !w.seen[module+"::"] {
			w.seen[module+"::"] = true
			w.visit(w.startingWith(module + "::")...)
		}
		for _, inner := range w.startingWith(name + "::") {
			if w.isKey[inner] && !strings.Contains(inner[len(name)+2:], "::") {
				w.visit(inner)
			}
		}
	}
}
