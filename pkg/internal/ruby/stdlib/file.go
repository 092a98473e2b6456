package stdlib

import (
	"io/fs"
	"path"
	"strings"
	"syscall"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/source"
)

var (
	fileClass = interp.DefineClass(interp.ObjectClass, "File", ioClass)
	fileTest  = module("FileTest")
)

func statFile(vm *interp.VM, name string) (fs.FileInfo, error) {
	if name == "" {
		return nil, syscall.ENOENT
	}
	info, err := worldOf(vm).Files().Stat(absolute(vm, name))
	if err == nil && !info.IsDir() && strings.HasSuffix(name, "/") {
		return nil, syscall.ENOTDIR
	}
	return info, err
}

func isFolder(vm *interp.VM, name string) bool {
	info, err := statFile(vm, name)
	return err == nil && info.IsDir()
}

func readFile(vm *interp.VM, name string) string {
	if name == "" {
		checkSystem(vm, syscall.ENOENT, "rb_sysopen", name)
	}
	content, err := worldOf(vm).Files().Read(absolute(vm, name))
	if err != nil && isFolder(vm, name) {
		checkSystem(vm, syscall.EISDIR, "io_fread", name)
	}
	if files, dir := worldOf(vm).Files(), path.Dir(name); err != nil && files.Covers(dir) && files.Kind(dir) == source.File {
		err = syscall.ENOTDIR
	}
	checkSystem(vm, err, "rb_sysopen", name)
	return content
}

// changeFile declines a change to the code itself, which later reads would not see.
func changeFile(vm *interp.VM, change host.Change) error {
	if worldOf(vm).Files().Covers(absolute(vm, change.Path)) {
		vm.Decline("changing a file among the code")
	}
	return host.Guard(hostOf(vm).Change(change))
}

// openMode is how a file is opened.
type openMode struct {
	access   byte // r, w or a
	encoding interp.Encoding
	skipBOM  bool
}

// takeOpenMode reads the mode at the given argument, if there is one, and in the options.
func takeOpenMode(c call, given value, options map[string]value, usual string) openMode {
	if given == nil {
		given = options["mode"]
	}
	text := usual
	if _, isText := given.(*interp.String); given != nil && !isText {
		c.Unsupported()
	} else if isText {
		text = c.ToS(given)
	}
	access, encoding, _ := strings.Cut(text, ":")
	if options["encoding"] != nil {
		encoding = c.ToS(options["encoding"])
	}
	if access == "" || strings.IndexByte("rwa", access[0]) < 0 || strings.Trim(access[1:], "bt") != "" {
		c.Decline("opening a file in the mode %s", text)
	}
	mode := openMode{access: access[0]}
	switch encoding, mode.skipBOM = strings.CutPrefix(strings.ToUpper(encoding), "BOM|"); {
	case encoding == "BINARY" || encoding == "ASCII-8BIT" || encoding == "" && strings.Contains(access, "b"):
		mode.encoding = interp.Binary
	case encoding != "" && encoding != "UTF-8":
		c.Decline("a file in the encoding %s", encoding)
	}
	return mode
}

func openFile(vm *interp.VM, name string, mode openMode, permissions value) *stream {
	file := &stream{path: name, readable: mode.access == 'r', writable: mode.access != 'r'}
	var content string
	if file.readable {
		content = readFile(vm, name)
		if mode.skipBOM {
			var err error
			if content, err = source.WithoutMark(content); err != nil {
				vm.Decline("a file in UTF-16 or UTF-32")
			}
		}
	} else {
		change := host.Change{Op: host.Write, Path: name, Mode: 0o666}
		if mode.access == 'a' {
			change.Op = host.Append
		}
		if permissions != nil {
			change.Mode = permissionsOf(vm, permissions)
		}
		checkSystem(vm, changeFile(vm, change), "rb_sysopen", name)
	}
	file.buffer = interp.NewEncoded(content, mode.encoding)
	return file
}

func permissionsOf(vm *interp.VM, v value) fs.FileMode {
	bits, ok := v.(interp.Int)
	if !ok || bits&^0o777 != 0 {
		vm.Decline("the file mode %s", vm.Inspect(v))
	}
	return fs.FileMode(bits)
}

// closing runs the call's block with an open file or stream, or returns that if there is none.
func closing(c call, opened value) (result value) {
	if c.Block == nil {
		return opened
	}
	c.Ensure(func() { result = c.Yield(opened) }, func() { c.Send(opened, "close") })
	return result
}

func init() {
	open := func(c call) value {
		options := c.Options("mode", "encoding")
		arity(c, 1, 3)
		return c.NewObject(fileClass, openFile(c.VM, pathOf(c.VM, c.Args[0]), takeOpenMode(c, c.Arg(1), options, "r"), c.Arg(2)))
	}
	fileClass.DefSingleton("new", 1, 4, open)
	fileClass.DefSingleton("open", 1, 4, func(c call) value { return closing(c, open(c)) })
	interp.KernelModule.DefFunction("open", 1, 4, func(c call) value { return closing(c, open(c)) })
	reader(fileClass, "path to_path", func(s *stream) value { return str(s.path) })
	fileClass.Def("chmod", 1, 1, func(c call) value {
		c.Send(fileClass, "chmod", c.Args[0], c.Self)
		return interp.Int(0)
	})
	defineWholeFileMethods()
	defineFileTests()
	defineFileChanges()
}

func defineWholeFileMethods() {
	open := func(c *call, usual string) (*stream, map[string]value) {
		options := c.Options("mode", "encoding", "chomp", "perm")
		arity(*c, 1, 3)
		if strings.HasPrefix(c.Name(), "bin") {
			usual += "b"
		}
		name := pathOf(c.VM, c.Args[0])
		c.Args = c.Args[1:]
		return openFile(c.VM, name, takeOpenMode(*c, nil, options, usual), options["perm"]), options
	}
	ioClass.DefSingleton("read binread", 1, 4, func(c call) value {
		file, _ := open(&c, "r")
		if len(c.Args) > 1 {
			file.position = max(0, intOrZero(c.VM, c.Args[1]))
		}
		return file.read(c.VM, c.Arg(0))
	})
	ioClass.DefSingleton("readlines foreach", 1, 4, func(c call) value {
		file, options := open(&c, "r")
		if c.Name() == "readlines" {
			c.Block = nil
		}
		lines := file.lines(c, options)
		if c.Name() == "foreach" && c.Block == nil {
			return c.Send(lines, "each")
		}
		return lines
	})
	ioClass.DefSingleton("write binwrite", 2, 3, func(c call) value {
		if len(c.Args) > 2 && !c.HasKeywords {
			return c.Unsupported()
		}
		file, _ := open(&c, "w")
		return interp.Int(file.write(c.VM, c.ToS(c.Arg(0))))
	})
}

func defineFileTests() {
	for names, test := range map[string]func(info fs.FileInfo) bool{
		"exist? exists?": func(fs.FileInfo) bool { return true },
		"file?":          func(info fs.FileInfo) bool { return info.Mode().IsRegular() },
		"directory?":     fs.FileInfo.IsDir,
		"zero? empty?":   func(info fs.FileInfo) bool { return !info.IsDir() && info.Size() == 0 },
		"executable?":    func(info fs.FileInfo) bool { return info.Mode()&0o111 != 0 },
	} {
		defineFileTest(names, func(c call, name string) value {
			info, err := statFile(c.VM, name)
			return interp.Bool(err == nil && test(info))
		})
	}
	defineFileTest("readable?", func(c call, name string) value {
		info, err := statFile(c.VM, name)
		if err == nil && info.Mode()&0o444 != 0o444 && !info.IsDir() {
			_, err = worldOf(c.VM).Files().Read(name)
		}
		return interp.Bool(err == nil)
	})
	defineFileTest("size size?", func(c call, name string) value {
		info, err := statFile(c.VM, name)
		if c.Name() == "size?" && (err != nil || info.Size() == 0) {
			return nil
		}
		checkSystem(c.VM, err, "rb_file_s_size", name)
		if info.IsDir() {
			return c.Unsupported()
		}
		return interp.Int(info.Size())
	})
}

func defineFileTest(names string, test func(c call, name string) value) {
	body := func(c call) value {
		name := pathOf(c.VM, c.Args[0])
		if c.OnlyLoads && !strings.HasPrefix(c.Name(), "size") && (!path.IsAbs(name) || !worldOf(c.VM).Files().Covers(name)) {
			return interp.Bool(imagined(c.VM))
		}
		return test(c, name)
	}
	fileClass.DefSingleton(names, 1, 1, body)
	fileTest.DefFunction(names, 1, 1, body)
}

// makeFolder makes one folder, as mkdir(2) does.
func makeFolder(vm *interp.VM, name string, mode fs.FileMode) {
	_, err := statFile(vm, name)
	switch {
	case err == nil:
		err = syscall.EEXIST
	case isFolder(vm, path.Dir(path.Clean(name))):
		err = changeFile(vm, host.Change{Op: host.Mkdir, Path: name, Mode: mode})
	}
	checkSystem(vm, err, "dir_s_mkdir", name)
}

func removeFile(vm *interp.VM, name string) error {
	if isFolder(vm, name) {
		return syscall.EISDIR
	}
	return changeFile(vm, host.Change{Op: host.Remove, Path: name})
}

func defineFileChanges() {
	fileClass.DefSingleton("delete unlink", 0, many, func(c call) value {
		for _, each := range c.Args {
			name := pathOf(c.VM, each)
			checkSystem(c.VM, removeFile(c.VM, name), "apply2files", name)
		}
		return interp.Int(len(c.Args))
	})
	fileClass.DefSingleton("chmod", 1, many, func(c call) value {
		for _, each := range c.Args[1:] {
			change := host.Change{Op: host.Chmod, Path: pathOf(c.VM, each), Mode: permissionsOf(c.VM, c.Args[0])}
			checkSystem(c.VM, changeFile(c.VM, change), "apply2files", change.Path)
		}
		return interp.Int(len(c.Args) - 1)
	})

	utilities := module("FileUtils")
	forEachPath := func(c call, list value, visit func(name string)) value {
		names := interp.NewArray()
		for _, each := range c.Splat(list) {
			name := pathOf(c.VM, each)
			visit(name)
			names.Push(str(name))
		}
		return names
	}
	utilities.DefFunction("mkdir_p makedirs mkpath mkdir", 1, 2, func(c call) value {
		mode := fs.FileMode(0o777)
		if given := c.Options("mode")["mode"]; given != nil {
			mode = permissionsOf(c.VM, given)
		}
		return forEachPath(c, c.Arg(0), func(name string) {
			if c.Name() == "mkdir" {
				makeFolder(c.VM, name, mode)
			} else if !isFolder(c.VM, name) {
				checkSystem(c.VM, changeFile(c.VM, host.Change{Op: host.Mkdir, Path: name, Mode: mode}), "dir_s_mkdir", name)
			}
		})
	})
	utilities.DefFunction("touch", 1, 1, func(c call) value {
		return forEachPath(c, c.Args[0], func(name string) { openFile(c.VM, name, openMode{access: 'a'}, nil) })
	})
	utilities.DefFunction("rm rm_f", 1, 1, func(c call) value {
		return forEachPath(c, c.Args[0], func(name string) {
			if err := removeFile(c.VM, name); c.Name() == "rm" {
				checkSystem(c.VM, err, "apply2files", name)
			}
		})
	})
	utilities.DefFunction("chmod", 2, 2, func(c call) value {
		return forEachPath(c, c.Args[1], func(name string) { c.Send(fileClass, "chmod", c.Args[0], str(name)) })
	})
}
