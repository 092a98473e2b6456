package stdlib

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

// pathOf converts a string, or anything with to_path.
func pathOf(vm *interp.VM, v value) string {
	text := vm.ToPath(v)
	if strings.Contains(text, "\x00") {
		interp.Raise(interp.ArgumentError, "path name contains null byte")
	}
	return text
}

// absolute declines a relative path, which would depend on where Puppet's server was started,
// unless the embedder knows the current folder.
func absolute(vm *interp.VM, name string) string {
	if path.IsAbs(name) {
		return name
	}
	embedder, ok := vm.Embedder.(interface{ CurrentFolder() string })
	if !ok {
		vm.Decline("a path that is relative to the current folder")
	}
	return embedder.CurrentFolder() + "/" + name
}

func baseName(name string) string {
	if name == "" {
		return ""
	}
	return path.Base(name)
}

func dirName(name string) string {
	rest := strings.Trim(name, "/")
	dir := strings.TrimRight(rest[:max(0, strings.LastIndexByte(rest, '/'))], "/")
	switch {
	case path.IsAbs(name):
		return "/" + dir
	case dir == "":
		return "."
	}
	return dir
}

// folderLike is like for the result of dirName, whose "." is not a part of the given path.
func folderLike(given value, folder string) value {
	if text, ok := given.(*interp.String); ok && folder == "." && !strings.Contains(strings.TrimRight(text.Text(), "/"), "/") {
		return ascii(folder)
	}
	return like(given, folder)
}

func extension(name string) string { return path.Ext(strings.TrimLeft(baseName(name), ".")) }

func withoutSuffix(name, suffix string) string {
	if len(suffix) == 2 && suffix[1] == '*' {
		if start := strings.LastIndexByte(name, suffix[0]); start > 0 && strings.Trim(name[:start], ".") != "" {
			return name[:start]
		}
		return name
	}
	if name == suffix {
		return name
	}
	return strings.TrimSuffix(name, suffix)
}

func joinPaths(vm *interp.VM, parts []value, depth int) string {
	budget.CheckNesting(depth)
	const usualPath = 256
	joined := make([]byte, 0, usualPath)
	for i, part := range parts {
		var text string
		if nested, ok := part.(*interp.Array); ok {
			text = joinPaths(vm, nested.Elems(), depth+1)
		} else {
			text = pathOf(vm, part)
		}
		switch {
		case i == 0:
		case strings.HasPrefix(text, "/"):
			joined = bytes.TrimRight(joined, "/")
		case !bytes.HasSuffix(joined, []byte("/")):
			joined = append(joined, '/')
		}
		vm.Budget.String(len(joined) + len(text))
		joined = append(joined, text...)
	}
	return string(joined)
}

// expandPath is File.expand_path, or with no home, File.absolute_path.
func expandPath(vm *interp.VM, name string, base value, home bool) string {
	if home && strings.HasPrefix(name, "~") {
		folder, found := getenv(vm, "HOME")
		if !found || len(name) > 1 && name[1] != '/' {
			vm.Decline("the home folder in %s", name)
		}
		name = folder + name[1:]
	}
	if !path.IsAbs(name) && base != nil {
		name = strings.TrimSuffix(expandPath(vm, pathOf(vm, base), nil, home), "/") + "/" + name
	}
	// Ruby keeps all the slashes at the start.
	rest := strings.TrimLeft(absolute(vm, name), "/")
	return name[1:len(name)-len(rest)] + path.Clean("/"+rest)
}

func init() {
	fileClass.DefConst("SEPARATOR", str("/"))
	fileClass.DefConst("Separator", str("/"))
	fileClass.DefConst("ALT_SEPARATOR", nil)
	fileClass.DefConst("PATH_SEPARATOR", str(":"))
	fileClass.DefConst("NULL", str("/dev/null"))
	for name, convert := range map[string]func(given value, name string) value{
		"path": like,
		"extname": func(given value, name string) value {
			if ending := extension(name); ending != "" {
				return like(given, ending)
			}
			return binary("")
		},
		"split": func(given value, name string) value {
			return interp.NewArray(folderLike(given, dirName(name)), like(given, baseName(name)))
		},
		"absolute_path?": func(_ value, name string) value { return interp.Bool(path.IsAbs(name)) },
	} {
		fileClass.DefSingleton(name, 1, 1, func(c call) value { return convert(c.Args[0], pathOf(c.VM, c.Args[0])) })
	}
	fileClass.DefSingleton("basename", 1, 2, func(c call) value {
		name := baseName(pathOf(c.VM, c.Args[0]))
		if len(c.Args) > 1 {
			name = withoutSuffix(name, c.Str(1))
		}
		return like(c.Args[0], name)
	})
	fileClass.DefSingleton("dirname", 1, 2, func(c call) value {
		name, levels := pathOf(c.VM, c.Args[0]), 1
		if len(c.Args) > 1 {
			if levels = c.Int(1); levels < 1 {
				return c.Unsupported()
			}
		}
		for range min(levels, len(name)+1) {
			name = dirName(name)
		}
		return folderLike(c.Args[0], name)
	})
	fileClass.DefSingleton("join", 0, many, func(c call) value {
		joined := joinPaths(c.VM, c.Args, 0)
		parts := c.Args
		if slices.ContainsFunc(parts, func(part value) bool { _, isText := part.(*interp.String); return !isText }) {
			parts = c.ToAry(c.Send(interp.ArrayOf(parts...), "flatten")).Elems()
		}
		if len(parts) == 0 {
			return binary(joined)
		}
		if !rubyfmt.IsASCII(joined) {
			declineBytes(c.VM, parts...)
		}
		return like(parts[0], joined)
	})
	fileClass.DefSingleton("expand_path absolute_path", 1, 2, func(c call) value {
		declineBytes(c.VM, c.Args...)
		return str(expandPath(c.VM, pathOf(c.VM, c.Args[0]), c.Arg(1), c.Name() == "expand_path"))
	})
}
