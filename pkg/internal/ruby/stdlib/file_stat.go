package stdlib

import (
	"io/fs"

	"troupe/pkg/internal/ruby/interp"
)

var (
	statClass = interp.DefineClass(fileClass, "Stat", interp.ObjectClass)
	// serverAccount stands in for the number of a user or a group, which only the server knows.
	// Code can hand it to chown, and any other use declines.
	serverAccount = interp.NewSharedObject(interp.DefineClass(statClass, "Account", interp.BasicObjectClass), nil)
)

// fileStat is the Data of a File::Stat.
type fileStat struct {
	fs.FileInfo
	isCode bool // its times and permissions then depend on how it is deployed
}

func statOf(c call, name string) value {
	info, err := statFile(c.VM, name)
	checkSystem(c.VM, err, "rb_file_s_"+c.Name(), name)
	return c.NewObject(statClass, fileStat{info, worldOf(c.VM).Files().Covers(absolute(c.VM, name))})
}

func init() {
	fileClass.DefSingleton("stat", 1, 1, func(c call) value { return statOf(c, pathOf(c.VM, c.Args[0])) })
	fileClass.DefSingleton("mtime", 1, 1, func(c call) value { return c.Send(statOf(c, pathOf(c.VM, c.Args[0])), "mtime") })
	fileClass.Def("stat", 0, 0, func(c call) value { return statOf(c, state[*stream](c).path) })
	statClass.DefPrivate("initialize", 1, 1, call.Unsupported)
	statClass.Def("inspect", 0, 0, call.Unsupported)

	for names, read := range map[string]func(fileStat) value{
		"file?":      func(s fileStat) value { return interp.Bool(s.Mode().IsRegular()) },
		"directory?": func(s fileStat) value { return interp.Bool(s.IsDir()) },
		"symlink?":   func(fileStat) value { return interp.False },
		"zero?":      func(s fileStat) value { return interp.Bool(!s.IsDir() && s.Size() == 0) },
		"uid gid":    func(fileStat) value { return serverAccount },
	} {
		reader(statClass, names, read)
	}
	statClass.Def("size size? ftype mode mtime", 0, 0, func(c call) value {
		const regularFile, folder = 0o100000, 0o40000
		switch s, name := state[fileStat](c), c.Name(); {
		case !s.IsDir() && !s.Mode().IsRegular():
		case name == "ftype":
			return ascii(map[bool]string{true: "directory", false: "file"}[s.IsDir()])
		case name == "size?" && !s.IsDir() && s.Size() == 0:
			return nil
		case (name == "size" || name == "size?") && !s.IsDir():
			return interp.Int(s.Size())
		case name == "mode" && !s.isCode && s.Mode()&(fs.ModeSticky|fs.ModeSetuid|fs.ModeSetgid) == 0:
			return map[bool]interp.Int{true: folder, false: regularFile}[s.IsDir()] | interp.Int(s.Mode().Perm())
		case name == "mtime" && !s.isCode:
			at := c.Send(c.Const(interp.ObjectClass, "Time"), "at", interp.Int(s.ModTime().Unix()))
			return c.Send(at, "+", interp.Float(float64(s.ModTime().Nanosecond())/1e9))
		}
		panic(c.Declined("File::Stat#%s of this file, which only the server knows", c.Name()))
	})

	processModule.DefSingleton("uid gid euid egid", 0, 0, func(call) value { return serverAccount })
	fileClass.DefSingleton("chown", 2, many, func(c call) value { return keepOwners(c, c.Args[2:]) })
	module("FileUtils").DefFunction("chown", 3, 3, func(c call) value {
		keepOwners(c, c.Splat(c.Args[2]))
		return interp.ArrayOf(c.Splat(c.Args[2])...)
	})
}

// keepOwners is a chown to the server's own account, which owns all that a compile writes.
func keepOwners(c call, names []value) value {
	for _, owner := range c.Args[:2] {
		if owner != nil && owner != interp.Int(-1) && owner != value(serverAccount) {
			return c.Unsupported()
		}
	}
	for _, each := range names {
		name := pathOf(c.VM, each)
		_, err := statFile(c.VM, name)
		checkSystem(c.VM, err, "apply2files", name)
	}
	return interp.Int(len(names))
}
