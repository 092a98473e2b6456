package stdlib

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/glob"
	"troupe/pkg/internal/ruby/interp"
)

// The flags of File.fnmatch.
const (
	matchPathname = 2
	matchDots     = 4
	matchFolded   = 8
	matchBraces   = 16
)

// topAlternatives expands a pattern that starts with a brace, as each alternative may have its own root.
func topAlternatives(b *budget.Budget, pattern string) []string {
	if strings.HasPrefix(pattern, "{") {
		return glob.ExpandBraces(b, pattern)
	}
	return []string{pattern}
}

func dirGlob(c call) value {
	declineBytes(c.VM, c.Args...)
	base := c.Options("base", "sort")["base"]
	if c.Name() == "glob" && len(c.Args) > 1 {
		return c.Unsupported()
	}
	var all []string
	for _, given := range c.Splat(c.Send(interp.ArrayOf(c.Args...), "flatten")) {
		for _, pattern := range topAlternatives(c.Budget, pathOf(c.VM, given)) {
			prefix := ""
			if base != nil && !strings.HasPrefix(pattern, "/") {
				prefix = strings.TrimSuffix(pathOf(c.VM, base), "/") + "/"
			}
			prefix = strings.TrimSuffix(absolute(c.VM, prefix+pattern), pattern)
			if strings.Contains(prefix+pattern, "//") {
				return c.Unsupported()
			}
			for _, name := range glob.Find(worldOf(c.VM).Files(), c.Budget, cmp.Or(prefix, "/"), strings.TrimPrefix(pattern, "/")) {
				all = append(all, cmp.Or(strings.TrimPrefix(name, prefix), "/"))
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
		patterns = glob.ExpandBraces(c.Budget, patterns[0])
	}
	match := func(pattern, name string) bool { return glob.Match(c.Budget, pattern, name, flags&matchDots != 0) }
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
	dir.DefSingleton("glob []", 1, many, dirGlob)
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
