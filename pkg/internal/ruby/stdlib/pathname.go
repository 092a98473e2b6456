package stdlib

import (
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

// The Data of a Pathname is its string.
var pathnameClass = class("Pathname").Internals("@path")

func newPathname(vm *interp.VM, name string) value { return vm.NewObject(pathnameClass, name) }

func pathToKeep(c call) string {
	declineBytes(c.VM, c.Args[0])
	return pathOf(c.VM, c.Args[0])
}

func pathSegments(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
}

// appendPath is Pathname#+: it resolves the dots at the seam, and leaves all others.
func appendPath(base, added string) string {
	if path.IsAbs(added) {
		return added
	}
	for {
		first, rest, _ := strings.Cut(added, "/")
		rest = strings.TrimLeft(rest, "/")
		trimmed := strings.TrimRight(base, "/")
		cut := strings.LastIndexByte(trimmed, '/') + 1
		switch last := trimmed[cut:]; {
		case first == ".", first == ".." && last == "" && base != "":
			added = rest
		case last == ".":
			base = trimmed[:cut]
		case first == ".." && last != "" && last != "..":
			base, added = trimmed[:cut], rest
		case last != "" && added != "":
			return trimmed + "/" + added
		case last != "":
			return trimmed
		case base+added == "":
			return "."
		default:
			return base + added
		}
	}
}

func relativePath(c call) value {
	target, base := path.Clean(state[string](c)), path.Clean(pathToKeep(c))
	isDot := func(segment string) bool { return segment == "." }
	to, from := slices.DeleteFunc(pathSegments(target), isDot), slices.DeleteFunc(pathSegments(base), isDot)
	for len(to) > 0 && len(from) > 0 && to[0] == from[0] {
		to, from = to[1:], from[1:]
	}
	if path.IsAbs(target) != path.IsAbs(base) || slices.Contains(from, "..") {
		panic(interp.FromRuby(interp.ArgumentError, "different prefix: %q and %q", target, base))
	}
	return newPathname(c.VM, path.Clean(strings.Repeat("../", len(from))+strings.Join(to, "/")))
}

func init() {
	pathnameClass.DefPrivate("initialize", 1, 1, func(c call) value { return setState(c, pathToKeep(c)) })
	interp.KernelModule.DefFunction("Pathname", 1, 1, func(c call) value { return newPathname(c.VM, pathToKeep(c)) })
	for names, read := range map[string]func(string) value{
		"to_s to_path": str,
		"inspect":      func(name string) value { return interp.InBuffer("#<Pathname:" + name + ">") },
		"hash":         func(name string) value { return interp.Int(interp.HashCode(str(name)) >> 2) },
		"absolute?":    func(name string) value { return interp.Bool(path.IsAbs(name)) },
		"relative?":    func(name string) value { return interp.Bool(!path.IsAbs(name)) },
		"root?":        func(name string) value { return interp.Bool(baseName(name) == "/") },
	} {
		reader(pathnameClass, names, read)
	}
	pathnameClass.Def("== === eql?", 1, 1, func(c call) value {
		return interp.Bool(interp.IsA(c.Args[0], pathnameClass) && pathOf(c.VM, c.Args[0]) == state[string](c))
	})
	pathnameClass.Def("<=>", 1, 1, func(c call) value {
		if !interp.IsA(c.Args[0], pathnameClass) {
			return nil
		}
		return interp.Int(strings.Compare(strings.ReplaceAll(state[string](c), "/", "\x00"), strings.ReplaceAll(pathOf(c.VM, c.Args[0]), "/", "\x00")))
	})
	pathnameClass.Def("relative_path_from", 1, 1, relativePath)
	definePathnameDerivations()
	definePathnameFiles()
}

func definePathnameDerivations() {
	derive := func(names string, fewest, most int, change func(c call, name string) string) {
		pathnameClass.Def(names, fewest, most, func(c call) value {
			declineBytes(c.VM, c.Args...)
			return newPathname(c.VM, change(c, state[string](c)))
		})
	}
	derive("+ /", 1, 1, func(c call, name string) string { return appendPath(name, pathOf(c.VM, c.Args[0])) })
	derive("parent", 0, 0, func(_ call, name string) string { return appendPath(name, "..") })
	derive("cleanpath", 0, 0, func(_ call, name string) string { return path.Clean(name) })
	derive("sub_ext", 1, 1, func(c call, name string) string { return strings.TrimSuffix(name, extension(name)) + c.Str(0) })
	derive("sub", 1, 2, func(c call, name string) string { return c.ToS(c.Forward(str(name), "sub", c.Args)) })
	derive("basename dirname expand_path", 0, 1, func(c call, name string) string {
		return c.ToS(c.Send(fileClass, c.Name(), append([]value{str(name)}, c.Args...)...))
	})
	derive("join", 0, many, func(c call, name string) string {
		if len(c.Args) == 0 {
			return name
		}
		tail := pathOf(c.VM, c.Args[len(c.Args)-1])
		for _, arg := range slices.Backward(c.Args[:len(c.Args)-1]) {
			if !path.IsAbs(tail) {
				tail = appendPath(pathOf(c.VM, arg), tail)
			}
		}
		return appendPath(name, tail)
	})
	pathnameClass.Def("split", 0, 0, func(c call) value { return interp.NewArray(c.Send(c.Self, "dirname"), c.Send(c.Self, "basename")) })
	pathnameClass.Def("each_filename", 0, 0, func(c call) value {
		if c.Block == nil {
			return enumerator(c)
		}
		return yieldOrReturn(c, pathSegments(state[string](c)))
	})
	pathnameClass.Def("ascend descend", 0, 0, func(c call) value {
		if c.Block == nil {
			return enumerator(c)
		}
		names := []string{state[string](c)}
		for name := names[0]; strings.Contains(strings.TrimRight(name, "/"), "/"); names = append(names, name) {
			name = dirName(name)
		}
		if c.Name() == "descend" {
			slices.Reverse(names)
		}
		for _, name := range names {
			c.Yield(newPathname(c.VM, name))
		}
		return nil
	})
}

func definePathnameFiles() {
	pathnameClass.Def("extname exist? file? directory? readable? executable? zero? size size? read binread readlines open write binwrite", 0, many, func(c call) value {
		return c.Forward(fileClass, c.Name(), append([]value{c.Self}, c.Args...))
	})
	pathnameClass.Def("each_line", 0, many, func(c call) value { return c.Forward(fileClass, "foreach", append([]value{c.Self}, c.Args...)) })
	pathnameClass.Def("fnmatch fnmatch?", 1, 2, func(c call) value { return c.Send(fileClass, "fnmatch", c.Args[0], c.Self, c.Arg(1)) })
	pathnameClass.Def("children", 0, 1, func(c call) value {
		dir, children := state[string](c), interp.NewArray()
		for _, name := range listFolder(c.VM, dir) {
			if len(c.Args) == 0 || interp.Truthy(c.Args[0]) {
				name = strings.TrimSuffix(dir, "/") + "/" + name
			}
			children.Push(newPathname(c.VM, name))
		}
		return children
	})
	pathnameClass.DefSingleton("glob", 1, 1, func(c call) value {
		if c.Block != nil {
			return c.Unsupported()
		}
		found := interp.NewArray()
		each(c.VM, dirGlob(c), func(name value) { found.Push(newPathname(c.VM, c.ToS(name))) })
		return found
	})
}
