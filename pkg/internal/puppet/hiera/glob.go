package hiera

import (
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/source"
)

// maxGlobDepth ends a ** that a link leads in a circle.
const maxGlobDepth = 32

// glob returns the files that an absolute pattern matches, in the order of Ruby's Dir.glob.
func glob(files *source.Reader, b *budget.Budget, pattern string) []string {
	g := globber{files: files, budget: b}
	g.expand(pattern)
	return g.found
}

type globber struct {
	files  *source.Reader
	budget *budget.Budget
	found  []string
}

// expand searches once for each alternative of the first {a,b}.
func (g *globber) expand(pattern string) {
	g.budget.Tick()
	var marks []int // the brace and the commas
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{' && depth == 0, c == ',' && depth == 1:
			marks, depth = append(marks, i), 1
		case c == '{':
			depth++
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			for n, end := range append(slices.Clone(marks[1:]), i) {
				g.expand(pattern[:marks[0]] + pattern[marks[n]+1:end] + pattern[i+1:])
			}
			return
		}
	}
	if marks == nil {
		g.walk("", [][]string{strings.Split(pattern[1:], "/")}, 0)
	}
}

// walk matches what lies in dir against the rests of the pattern that have led there.
func (g *globber) walk(dir string, rests [][]string, depth int) {
	if rest := rests[0]; len(rests) == 1 && !strings.ContainsAny(rest[0], `*?[\`) {
		if name := dir + "/" + rest[0]; len(rest) > 1 {
			g.walk(name, [][]string{rest[1:]}, depth)
		} else if rest[0] != "" && g.files.Kind(name) == source.File {
			g.found = append(g.found, name)
		}
		return
	}
	entries, _ := g.files.List(path.Clean(dir + "/"))
	for _, entry := range entries {
		g.budget.Tick()
		deeper, complete := matchEntry(rests, entry.Name)
		if complete && entry.Kind == source.File {
			g.found = append(g.found, dir+"/"+entry.Name)
		} else if deeper != nil && entry.Kind == source.Folder && depth < maxGlobDepth {
			g.walk(dir+"/"+entry.Name, deeper, depth+1)
		}
	}
}

func matchEntry(rests [][]string, name string) (deeper [][]string, complete bool) {
	descend := func(rest []string) {
		if !slices.ContainsFunc(deeper, func(known []string) bool { return len(known) == len(rest) }) {
			deeper = append(deeper, rest)
		}
	}
	for _, rest := range rests {
		for ; len(rest) > 1 && (rest[0] == "**" || rest[0] == ""); rest = rest[1:] {
			if rest[0] != "" && name[0] != '.' {
				descend(rest)
			}
		}
		if matched, _ := path.Match(strings.ReplaceAll(rest[0], "[!", "[^"), name); !matched || name[0] == '.' && rest[0][0] != '.' {
			continue
		}
		if len(rest) == 1 {
			complete = true
		} else {
			descend(rest[1:])
		}
	}
	return deeper, complete
}
