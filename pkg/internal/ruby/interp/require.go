package interp

import (
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
)

// Loader is how a VM finds Ruby files.
type Loader interface {
	// LoadPath returns the folders that $LOAD_PATH starts with.
	LoadPath() []string
	// Find returns the first file at a path relative to those folders, or "".
	Find(relative string) string
	// Load returns the program in the file at an absolute path, or nil if there is
	// no such file. It may unwind.
	Load(path string) *Program
}

var provided = map[string]bool{}

// Provide makes `require` succeed for features that are native, as it does for all
// of Ruby's standard library. "name/" stands for every feature under name that is
// not on the load path. It is for the initialisation of a package.
func Provide(features ...string) {
	for _, feature := range features {
		provided[feature] = true
	}
}

// LoadPath returns $LOAD_PATH.
func (vm *VM) LoadPath() *Array {
	if vm.loadPath == nil {
		vm.loadPath = NewArray()
		if vm.Loader != nil {
			vm.loadPath = NewStrings(vm.Loader.LoadPath())
		}
	}
	return vm.loadPath
}

// Require is Ruby's require. A feature that is not found may be a gem, and so declines.
// But if it is no gem that we know of, code that can do without it may rescue LoadError.
func (vm *VM) Require(feature string) bool {
	feature = strings.TrimSuffix(feature, ".rb")
	if standard, _ := isRealName("require", feature); standard || provided[feature] {
		return false
	}
	vm.Entangle()
	if path.IsAbs(feature) {
		loaded, found := vm.requireFile(path.Clean(feature) + ".rb")
		if !found {
			Raise(LoadError, "cannot load such file -- %s", feature)
		}
		return loaded
	}
	if vm.required[feature] {
		return false
	}
	if loaded, found := vm.requireFile(vm.searchLoadPath(feature + ".rb")); found {
		vm.required[feature] = true
		return loaded
	}
	for i := range feature {
		if feature[i] == '/' && provided[feature[:i+1]] {
			return false
		}
	}
	decline := vm.Declined("the library '%s'", feature).Coded(diag.MissingLibrary, feature)
	gem, _, _ := strings.Cut(feature, "/")
	if known, _ := isRealName("gem", gem); known || slices.Contains(commonGems, gem) {
		panic(decline)
	}
	vm.assume("the Ruby library '" + feature + "' is taken not to be installed")
	e := NewException(LoadError, "cannot load such file -- %s", feature)
	e.unlessHandled = decline
	panic(e)
}

// commonGems are libraries that sites often install for their own code.
var commonGems = strings.Fields(`active_support addressable augeas aws-sdk bcrypt diplomat faraday hiera hocon
	httpclient inifile ipaddress java jwt ldap mysql2 netaddr nokogiri oj pg puppetdb redis rest-client rest_client
	retries rgen sequel sqlite3 toml toml-rb tomlrb vault xmlsimple`)

func (vm *VM) searchLoadPath(relative string) string {
	if vm.Loader != nil && (vm.loadPath == nil || !vm.loadPath.changed) {
		return vm.Loader.Find(path.Clean(relative))
	}
	for _, folder := range vm.LoadPath().Elems() {
		if file := path.Join(vm.toPath(folder), relative); vm.findProgram(file) != nil {
			return file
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
	if vm.required == nil {
		vm.required = map[string]bool{}
	}
	vm.required[file] = true // before it runs, to end a circle of requires
	if e := vm.rescue(func() { vm.Run(program, file) }); e != nil {
		delete(vm.required, file)
		panic(e)
	}
	return true, true
}

func (vm *VM) toPath(v Value) string {
	if vm.MethodOf(v, "to_path") != nil {
		v = vm.Send(v, "to_path")
	}
	return vm.ToStr(v).text
}

func init() {
	KernelModule.DefFunction("require", 1, 1, func(c Call) Value { return Bool(c.Require(c.toPath(c.Args[0]))) })
	KernelModule.DefFunction("require_relative", 1, 1, func(c Call) Value {
		feature := c.toPath(c.Args[0])
		if !path.IsAbs(feature) {
			if !path.IsAbs(c.Pos().File) {
				Raise(LoadError, "cannot infer basepath")
			}
			feature = path.Join(path.Dir(c.Pos().File), feature)
		}
		return Bool(c.Require(feature))
	})
	KernelModule.DefFunction("load", 1, 1, func(c Call) Value {
		file := path.Clean(c.toPath(c.Args[0]))
		program := c.findProgram(file)
		if program == nil {
			return c.Unsupported()
		}
		c.Run(program, file)
		return True
	})
	KernelModule.DefFunction("__dir__", 0, 0, func(c Call) Value { return NewString(path.Dir(c.Pos().File)) })
	autoload := func(c Call, class *Class) Value {
		name := c.ToName(c.Args[0])
		if _, exists := c.ownConstant(class, name); !exists {
			c.editable(class).constants.set(name, &autoloaded{c.toPath(c.Args[1])})
		}
		return nil
	}
	KernelModule.DefPrivate("autoload", 2, 2, func(c Call) Value { return autoload(c, ObjectClass) })
	ModuleClass.Def("autoload", 2, 2, func(c Call) Value { return autoload(c, c.Self.(*Class)) })
}
