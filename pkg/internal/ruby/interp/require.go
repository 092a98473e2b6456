package interp

import (
	"path"
	"strings"
)

// Loader is how a VM finds Ruby files.
type Loader interface {
	// Load returns the program in the file at an absolute path, or nil if there is
	// no such file. It may unwind.
	Load(path string) *Program
	// Folders returns those that code in other VMs has put on $LOAD_PATH.
	Folders() []string
	// Installed reports whether the embedder supplies a feature that is neither in Ruby's
	// standard library nor on $LOAD_PATH. It may unwind.
	Installed(feature string) bool
}

var provided = map[string]bool{}

// Provide makes `require` succeed for features that are native, as it does for all
// of Ruby's standard library. It is for the initialisation of a package.
func Provide(features ...string) {
	for _, feature := range features {
		provided[feature] = true
	}
}

// LoadPath returns $LOAD_PATH, which holds only what Ruby code has put there.
func (vm *VM) LoadPath() *Array {
	if vm.loadPath == nil {
		vm.loadPath = NewArray()
	}
	return vm.loadPath
}

// AddedFolders returns the absolute folders on $LOAD_PATH.
func (vm *VM) AddedFolders() (folders []string) {
	if vm.loadPath == nil {
		return nil
	}
	for _, entry := range vm.loadPath.Elems() {
		var folder string
		if vm.Rescue(func() { folder = vm.ToPath(entry) }) == nil && path.IsAbs(folder) {
			folders = append(folders, path.Clean(folder))
		}
	}
	return folders
}

// Require is Ruby's require.
func (vm *VM) Require(feature string) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(feature, ".rb"), ".so")
	if isStandard(name) || provided[name] {
		return false
	}
	vm.Entangle()
	file := path.Clean(name) + ".rb"
	if !path.IsAbs(file) {
		file = vm.searchLoadPath(file)
	}
	loaded, found := vm.requireFile(file)
	if !found && (path.IsAbs(name) || vm.Loader == nil || !vm.Loader.Installed(name)) {
		missing := NewException(LoadError, "cannot load such file -- %s", feature).With("path", NewString(feature))
		missing.Paraphrased = !path.IsAbs(name) // Ruby may suggest one of the server's libraries
		panic(missing)
	}
	return loaded
}

func isStandard(feature string) bool {
	library, _, _ := strings.Cut(feature, "/")
	standard := realNamesOf("require")
	return standard[feature] || standard[library+"/"]
}

// RunOnce runs a file, which from then on counts as required.
func (vm *VM) RunOnce(program *Program, file string) {
	if vm.required == nil {
		vm.required = map[string]bool{}
	}
	vm.required[file] = true // before it runs, to end a circle of requires
	if e := vm.Rescue(func() { vm.Run(program, file) }); e != nil {
		delete(vm.required, file)
		panic(e)
	}
}

func (vm *VM) searchLoadPath(relative string) string {
	for _, folder := range vm.LoadPath().Elems() {
		if file := path.Join(vm.ToPath(folder), relative); vm.findProgram(file) != nil {
			return file
		}
	}
	if vm.Loader != nil {
		for _, folder := range vm.Loader.Folders() {
			if file := path.Join(folder, relative); vm.findProgram(file) != nil {
				return file
			}
		}
	}
	return ""
}

func (vm *VM) findProgram(file string) *Program {
	if vm.Loader == nil || !path.IsAbs(file) {
		return nil
	}
	return vm.Loader.Load(file)
}

func (vm *VM) requireFile(file string) (loaded, found bool) {
	if vm.required[file] {
		return false, true
	}
	program := vm.findProgram(file)
	if program == nil {
		return false, false
	}
	vm.RunOnce(program, file)
	return true, true
}

// ToPath converts a string, or anything with to_path.
func (vm *VM) ToPath(v Value) string {
	if vm.findMethod(vm.classOf(v), toPathSelector) != nil {
		v = vm.Send(v, "to_path")
	}
	return vm.ToStr(v).text
}

func init() {
	KernelModule.DefFunction("require", 1, 1, func(c Call) Value { return Bool(c.Require(c.ToPath(c.Args[0]))) })
	KernelModule.DefFunction("require_relative", 1, 1, func(c Call) Value {
		feature := c.ToPath(c.Args[0])
		if !path.IsAbs(feature) {
			if !path.IsAbs(c.Pos().File) {
				Raise(LoadError, "cannot infer basepath")
			}
			feature = path.Join(path.Dir(c.Pos().File), feature)
		}
		return Bool(c.Require(feature))
	})
	KernelModule.DefFunction("load", 1, 1, func(c Call) Value {
		file := path.Clean(c.ToPath(c.Args[0]))
		program := c.findProgram(file)
		if program == nil {
			if path.IsAbs(file) {
				Raise(LoadError, "cannot load such file -- %s", file)
			}
			return c.Unsupported()
		}
		c.Run(program, file)
		return True
	})
	KernelModule.DefFunction("__dir__", 0, 0, func(c Call) Value { return NewString(path.Dir(c.Pos().File)) })
	autoload := func(c Call, class *Class) Value {
		name := c.ToName(c.Args[0])
		if _, exists := c.ownConstant(class, name); !exists {
			c.addConstant(class, name, &autoloaded{c.ToPath(c.Args[1])})
		}
		return nil
	}
	KernelModule.DefPrivate("autoload", 2, 2, func(c Call) Value { return autoload(c, ObjectClass) })
	ModuleClass.Def("autoload", 2, 2, func(c Call) Value { return autoload(c, c.Self.(*Class)) })
}
