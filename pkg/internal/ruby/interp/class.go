package interp

import (
	"slices"
	"sync/atomic"
)

// Class is a class or a module. A native one is made while packages are
// initialised, and is then shared; what Ruby code adds to it stays in that VM.
type Class struct {
	// Data is for whoever made the class, such as the members of a Struct.
	Data any

	members
	name     string
	super    *Class
	meta     *Class // the singleton class
	attached Value  // the only instance of a singleton class
	allocate func(vm *VM, class *Class) Value
	module   bool
	native   bool
	frozen   bool
	settled  bool // see Outline.Fits

	// For native classes only.
	anonymous       bool     // see DefineAnonymous
	raisedByC       bool     // see RaisedByC
	scratch         bool     // see Scratch
	prependable     bool     // see Prependable
	driven          bool     // see Driven
	internals       []string // see Internals
	nativeConstants map[string]Value
	complete        bool                      // what it lacks, the real class lacks too
	lacks           map[string]bool           // methods and constants that only the real class has
	table           atomic.Pointer[[]*Method] // by selector id, inherited methods included
}

// members is what Ruby code can add to a class.
type members struct {
	methods   map[string]*Method
	constants variables
	ivars     variables
	classVars variables
	includes  []*Class // in the order of search, with the modules that they include
	prepends  []*Class

	privateConstants map[string]bool
}

func (c *Class) dispatchClass() *Class {
	if c.meta == nil {
		return ClassClass
	}
	return c.meta
}

// The classes that the language itself needs. Other packages add most of their methods.
var (
	BasicObjectClass, ObjectClass, ModuleClass, ClassClass = bootstrap()

	KernelModule     = DefineModule(ObjectClass, "Kernel")
	ComparableModule = DefineModule(ObjectClass, "Comparable")
	EnumerableModule = DefineModule(ObjectClass, "Enumerable")

	NilClass       = defineBuiltin("NilClass", ObjectClass)
	TrueClass      = defineBuiltin("TrueClass", ObjectClass)
	FalseClass     = defineBuiltin("FalseClass", ObjectClass)
	NumericClass   = defineBuiltin("Numeric", ObjectClass).Include(ComparableModule)
	IntegerClass   = defineBuiltin("Integer", NumericClass)
	FloatClass     = defineBuiltin("Float", NumericClass)
	StringClass    = defineBuiltin("String", ObjectClass).Include(ComparableModule)
	SymbolClass    = defineBuiltin("Symbol", ObjectClass).Include(ComparableModule)
	ArrayClass     = defineBuiltin("Array", ObjectClass).Include(EnumerableModule)
	HashClass      = defineBuiltin("Hash", ObjectClass).Include(EnumerableModule)
	RangeClass     = defineBuiltin("Range", ObjectClass).Include(EnumerableModule)
	ProcClass      = defineBuiltin("Proc", ObjectClass)
	MatchDataClass = defineBuiltin("MatchData", ObjectClass)
	// RegexpClass has instances whose Data is a *regex.Regexp, which all VMs may share.
	RegexpClass = defineBuiltin("Regexp", ObjectClass)
)

func bootstrap() (basic, object, module, class *Class) {
	basic = &Class{name: "BasicObject", allocate: allocateObject}
	object = &Class{name: "Object", super: basic, allocate: allocateObject}
	module = &Class{name: "Module", super: object}
	class = &Class{name: "Class", super: module}
	parent := class
	for _, c := range []*Class{basic, object, module, class} {
		c.native = true
		c.meta = &Class{super: parent, attached: c, native: true}
		parent = c.meta
		object.DefConst(c.name, c)
	}
	return basic, object, module, class
}

func allocateObject(vm *VM, class *Class) Value { return vm.NewObject(class, nil) }

func defineBuiltin(name string, super *Class) *Class {
	class := DefineClass(ObjectClass, name, super)
	class.allocate = nil
	return class
}

func newClass(super *Class, native bool) *Class {
	pair := new([2]Class)
	class, meta := &pair[0], &pair[1]
	class.meta, class.native = meta, native
	meta.attached, meta.native = class, native
	if super == nil {
		class.module, meta.super = true, ModuleClass
	} else {
		class.super, class.allocate, meta.super = super, super.allocate, super.meta
	}
	return class
}

func qualified(outer *Class, name string) string {
	if outer == ObjectClass {
		return name
	}
	return outer.name + "::" + name
}

// DefineClass makes the native class outer::name. Like Def, DefSingleton and the other
// methods that build a native class, it is only for the initialisation of a package.
//
// The class's `new` makes an *Object and calls initialize, which can set its Data.
// A method or constant that the class lacks declines, unless Ruby's own class of that
// name is known to lack it too, or the class is marked Complete.
func DefineClass(outer *Class, name string, super *Class) *Class {
	class := newClass(super, true)
	class.name = qualified(outer, name)
	outer.DefConst(name, class)
	return class
}

// DefineAnonymous makes a native class whose real one has no name. The label is for declines.
func DefineAnonymous(label string, super *Class) *Class {
	class := newClass(super, true)
	class.name, class.anonymous = label+" (as a value)", true
	return class
}

// DefineModule makes the native module outer::name, or returns it if it exists.
func DefineModule(outer *Class, name string) *Class {
	if existing, ok := outer.nativeConstants[name]; ok {
		return existing.(*Class)
	}
	return DefineClass(outer, name, nil)
}

// Include mixes a native module into a native class.
func (c *Class) Include(module *Class) *Class {
	c.includes = slices.Concat([]*Class{module}, module.includes, c.includes)
	return c
}

// Complete declares that the real class has no method or constant beyond those
// defined here and those in except, so that any other raises and does not decline.
func (c *Class) Complete(except ...string) *Class {
	c.complete, c.meta.complete = true, true
	return c.Lacks(except...)
}

// Lacks names methods or constants that the real class has, and that must decline.
func (c *Class) Lacks(names ...string) *Class {
	if c.lacks == nil {
		c.lacks = map[string]bool{}
		c.meta.lacks = c.lacks
	}
	for _, name := range names {
		c.lacks[name], nestedConstants[name] = true, true
	}
	return c
}

// DefConst defines a constant of a native class. All VMs share it, so it is frozen
// here, and so must be all that it holds.
func (c *Class) DefConst(name string, value Value) {
	if _, isClass := value.(*Class); !isClass {
		Freeze(value)
	}
	if c.nativeConstants == nil {
		c.nativeConstants = map[string]Value{}
	}
	c.nativeConstants[name] = value
	if c.name != "Object" {
		nestedConstants[name] = true
	}
}

// DefLazyConst defines a constant that each VM makes when it first reads it.
func (c *Class) DefLazyConst(name string, build func(vm *VM) Value) {
	c.DefConst(name, &lazyConstant{build})
}

type lazyConstant struct{ build func(vm *VM) Value }

// ConstOnlyIf makes a constant of c exist only where present says so, which may decline.
// Unless present entangles, it must say the same in all VMs that share results.
func (c *Class) ConstOnlyIf(name string, present func(vm *VM) bool) {
	c.nativeConstants[name] = &optionalConstant{c.nativeConstants[name], present}
}

// MethodOnlyIf is ConstOnlyIf for a method.
func (c *Class) MethodOnlyIf(name string, present func(vm *VM) bool) {
	method := c.methods[name]
	body := method.fn
	method.present, method.fn = present, func(c Call) Value {
		if !present(c.VM) {
			return c.methodMissing(c.Self, name, c.Args, c.Block, c.HasKeywords, missingMethod)
		}
		return body(c)
	}
}

type optionalConstant struct {
	value   Value
	present func(vm *VM) bool
}

func (*optionalConstant) dispatchClass() *Class { return nil }

func (*lazyConstant) dispatchClass() *Class { return nil }

// NewClass returns an anonymous class of this VM. It does not call `inherited`.
func (vm *VM) NewClass(super *Class) *Class { return newClass(super, false) }

// NewModule returns an anonymous module of this VM.
func (vm *VM) NewModule() *Class { return newClass(nil, false) }

// Name returns the full name, or "" if the class is anonymous.
func (c *Class) Name() string { return c.name }

// Super returns the superclass, or nil.
func (c *Class) Super() *Class { return c.super }

// IsNative reports whether c was defined in Go, for all VMs.
func (c *Class) IsNative() bool { return c.native }

// Inherits is Ruby's c <= other, without what a VM has mixed into native classes.
func (c *Class) Inherits(other *Class) bool {
	for ; c != nil; c = c.super {
		if c == other || other.module && (slices.Contains(c.includes, other) || slices.Contains(c.prepends, other)) {
			return true
		}
	}
	return false
}

// ancestors yields the classes and modules in which a method is sought, in order.
func (c *Class) ancestors(yield func(*Class) bool) {
	for ; c != nil; c = c.super {
		for _, module := range c.prepends {
			if !yield(module) {
				return
			}
		}
		if !yield(c) {
			return
		}
		for _, module := range c.includes {
			if !yield(module) {
				return
			}
		}
	}
}

var noMembers members

// additions returns, for reading, what this VM has put in class.
func (vm *VM) additions(class *Class) *members {
	if !class.native {
		return &class.members
	}
	if added := vm.overlay[class]; added != nil {
		return added
	}
	return &noMembers
}

// editable is additions, for writing.
func (vm *VM) editable(class *Class) *members {
	vm.Entangle()
	if class.frozen {
		RaiseFrozen(class)
	}
	added := vm.additions(class)
	if added == &noMembers {
		if vm.overlay == nil {
			vm.overlay = map[*Class]*members{}
		}
		added = new(members)
		vm.overlay[class] = added
	}
	return added
}

// SingletonClass is Ruby's v.singleton_class.
func (vm *VM) SingletonClass(v Value) *Class {
	vm.Entangle()
	switch v := v.(type) {
	case *Class:
		if v.meta != nil {
			return v.meta
		}
	case *Object:
		if v.class.attached == nil {
			if v.vm == nil && v.class.driven {
				vm.Decline("the singleton class of a %s", v.class.name)
			}
			v.CheckFrozen()
			v.class = &Class{super: v.class, attached: v, settled: v.outlives}
		}
		return v.class
	case *String, *Array, *Hash:
		return vm.collectionSingleton(v)
	case Int, *Bignum, Float, Symbol:
		Raise(TypeError, "can't define singleton")
	}
	panic(vm.Declined("the singleton class of a %s", ClassOf(v).name))
}
