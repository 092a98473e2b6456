package stdlib

import (
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
)

// The flags of File.fnmatch.
const (
	matchPathname = 2
	matchDots     = 4
	matchFolded   = 8
	matchBraces   = 16
)

// expandBraces turns a{b,c} into ab and ac.
func expandBraces(b *budget.Budget, pattern string, nesting int) (patterns []string) {
	budget.CheckNesting(nesting)
	b.Tick()
	var marks []int // the opening brace and its commas
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				marks = append(marks, i)
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth > 0:
			if depth--; depth > 0 {
				continue
			}
			marks = append(marks, i)
			for n, end := range marks[1:] {
				more := expandBraces(b, pattern[:marks[0]]+pattern[marks[n]+1:end]+pattern[i+1:], nesting+1)
				b.GrowCollection(len(patterns)+len(more), len(more))
				patterns = append(patterns, more...)
			}
			return patterns
		}
	}
	if marks != nil {
		return nil
	}
	return []string{pattern}
}

func firstRune(pattern string) (r rune, rest string) {
	if len(pattern) > 1 && pattern[0] == '\\' {
		pattern = pattern[1:]
	}
	r, size := utf8.DecodeRuneInString(pattern)
	return r, pattern[size:]
}

// matchOne matches one character against the start of a pattern that is not a star.
func matchOne(pattern string, r rune) (rest string, matched bool) {
	if pattern[0] == '?' {
		return pattern[1:], true
	}
	if pattern[0] != '[' {
		want, rest := firstRune(pattern)
		return rest, r == want
	}
	rest = pattern[1:]
	negated := strings.HasPrefix(rest, "!") || strings.HasPrefix(rest, "^")
	if negated {
		rest = rest[1:]
	}
	for rest != "" && rest[0] != ']' {
		var low, high rune
		low, rest = firstRune(rest)
		if high = low; len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
			high, rest = firstRune(rest[1:])
		}
		matched = matched || r == low || r == high || low < r && r < high
	}
	return strings.TrimPrefix(rest, "]"), rest != "" && matched != negated
}

func wildcardMatch(b *budget.Budget, pattern, name string, dots bool) bool {
	if first, _ := firstRune(pattern); !dots && strings.HasPrefix(name, ".") && first != '.' {
		return false
	}
	var afterStar, skipped string
	for starred := false; name != ""; b.Tick() {
		r, size := utf8.DecodeRuneInString(name)
		if strings.HasPrefix(pattern, "*") {
			pattern = pattern[1:]
			starred, afterStar, skipped = true, pattern, name
			continue
		}
		if pattern != "" {
			if rest, ok := matchOne(pattern, r); ok {
				pattern, name = rest, name[size:]
				continue
			}
		}
		if !starred {
			return false
		}
		_, size = utf8.DecodeRuneInString(skipped)
		skipped = skipped[size:]
		pattern, name = afterStar, skipped
	}
	return strings.Trim(pattern, "*") == ""
}

// globber collects the paths that match, in Ruby's order: sorted, depth first.
type globber struct {
	vm    *interp.VM
	found []string
}

// walk matches the segments that may come next against what is in dir, which ends in a slash.
func (g *globber) walk(dir string, segments []string, positions []int, depth int) {
	budget.CheckNesting(depth)
	last := len(segments) - 1
	for i := 0; i < len(positions); i++ {
		if at := positions[i]; segments[at] == "**" && at < last && !slices.Contains(positions, at+1) {
			positions = append(positions, at+1)
		}
	}
	if segments[last] == "" && slices.Contains(positions, last) {
		g.found = append(g.found, dir)
	}
	for _, entry := range g.candidates(dir, segments, positions) {
		var next []int
		matchesAll := false
		for _, at := range positions {
			switch segment := segments[at]; {
			case segment == "**" && at < last:
				if entry.Name[0] != '.' {
					next = append(next, at)
				}
			case !wildcardMatch(g.vm.Budget, segment, entry.Name, false):
			case at == last:
				matchesAll = true
			default:
				next = append(next, at+1)
			}
		}
		if matchesAll {
			g.vm.Budget.GrowCollection(len(g.found)+1, 1)
			g.found = append(g.found, dir+entry.Name)
		}
		if slices.Sort(next); next != nil && entry.Kind == source.Folder {
			g.walk(dir+entry.Name+"/", segments, slices.Compact(next), depth+1)
		}
	}
}

// candidates lists dir only if it must, since the folders above a mount may be closed to us.
func (g *globber) candidates(dir string, segments []string, positions []int) []source.DirEntry {
	files, name := worldOf(g.vm).Files(), segments[positions[0]]
	if len(positions) > 1 || strings.ContainsAny(name, `*?[\`) {
		entries, _ := files.List(dir)
		return entries
	}
	kind := source.Folder
	if positions[0] == len(segments)-1 || segments[positions[0]+1] == "" {
		kind = files.Kind(dir + name)
	}
	if name == "" || kind == source.Absent {
		return nil
	}
	return []source.DirEntry{{Name: name, Kind: kind}}
}

func glob(c call) value {
	base := c.Options("base", "sort")["base"]
	if c.Name() == "glob" && len(c.Args) > 1 {
		return c.Unsupported()
	}
	var all []string
	for _, given := range c.Splat(c.Send(interp.NewArray(c.Args...), "flatten")) {
		for _, pattern := range expandBraces(c.Budget, pathOf(c.VM, given), 0) {
			root := ""
			if base != nil && !strings.HasPrefix(pattern, "/") {
				root = strings.TrimSuffix(pathOf(c.VM, base), "/") + "/"
			}
			root = strings.TrimSuffix(absolute(c.VM, root+pattern), pattern)
			if strings.Contains(root+pattern, "//") || strings.Contains(root+pattern, "/.*") || strings.ContainsAny(root, `*?[\`) {
				return c.Unsupported()
			}
			g := globber{vm: c.VM}
			g.walk("/", strings.Split((root + pattern)[1:], "/"), []int{0}, 0)
			for _, name := range g.found {
				if name == root {
					name += "/"
				}
				all = append(all, strings.TrimPrefix(name, root))
			}
		}
	}
	return yieldOrReturn(c, all)
}

// listFolder gives the names in a folder. Ruby leaves their order open, and we sort them.
func listFolder(vm *interp.VM, name string) (names []string) {
	entries, err := worldOf(vm).Files().List(absolute(vm, name))
	checkSystem(vm, err, "dir_initialize", name)
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}

func fnmatch(c call) value {
	patterns, name, flags := []string{c.Str(0)}, pathOf(c.VM, c.Args[1]), intOrZero(c.VM, c.Arg(2))
	if flags&^(matchPathname|matchDots|matchFolded|matchBraces) != 0 || flags&matchPathname != 0 && strings.Contains(patterns[0], "**/") {
		return c.Unsupported()
	}
	if flags&matchFolded != 0 {
		patterns[0], name = strings.ToLower(patterns[0]), strings.ToLower(name)
	}
	if flags&matchBraces != 0 {
		patterns = expandBraces(c.Budget, patterns[0], 0)
	}
	match := func(pattern, name string) bool { return wildcardMatch(c.Budget, pattern, name, flags&matchDots != 0) }
	return interp.Bool(slices.ContainsFunc(patterns, func(pattern string) bool {
		if flags&matchPathname != 0 {
			return slices.EqualFunc(strings.Split(pattern, "/"), strings.Split(name, "/"), match)
		}
		return match(pattern, name)
	}))
}

func init() {
	for name, flag := range map[string]interp.Int{"PATHNAME": matchPathname, "DOTMATCH": matchDots, "CASEFOLD": matchFolded, "EXTGLOB": matchBraces} {
		fileClass.DefConst("FNM_"+name, flag)
	}
	fileClass.DefSingleton("fnmatch fnmatch?", 2, 3, fnmatch)
	dir := class("Dir")
	dir.DefPrivate("initialize", 0, many, call.Unsupported)
	dir.DefSingleton("glob []", 1, many, glob)
	dir.DefSingleton("exist? exists?", 1, 1, func(c call) value { return interp.Bool(isFolder(c.VM, pathOf(c.VM, c.Args[0]))) })
	dir.DefSingleton("empty?", 1, 1, func(c call) value { return interp.Bool(listFolder(c.VM, pathOf(c.VM, c.Args[0])) == nil) })
	dir.DefSingleton("home", 0, 0, func(c call) value { return str(expandPath(c.VM, "~", nil, true)) })
	dir.DefSingleton("entries foreach children each_child", 1, 1, func(c call) value {
		names := listFolder(c.VM, pathOf(c.VM, c.Args[0]))
		if c.Name() == "entries" || c.Name() == "foreach" {
			names = append([]string{".", ".."}, names...)
		}
		if c.Name() == "entries" || c.Name() == "children" {
			return interp.NewStrings(names)
		} else if c.Block == nil {
			return enumerator(c)
		}
		return yieldOrReturn(c, names)
	})
	dir.DefSingleton("mkdir", 1, 2, func(c call) value {
		mode := fs.FileMode(0o777)
		if len(c.Args) > 1 {
			mode = permissionsOf(c.VM, c.Args[1])
		}
		makeFolder(c.VM, pathOf(c.VM, c.Args[0]), mode)
		return interp.Int(0)
	})
}
