package interp

import (
	"strings"
)

// Func is the body of a native method.
type Func func(c Call) Value

// Many, as the most arguments that a method takes, means any number.
const Many = -1

type visibility uint8

const (
	public visibility = iota
	protected
	private
	moduleFunction // only as the default of a scope
)

// Method is a method. It never changes once it is defined.
type Method struct {
	name       string // as first defined, whatever its aliases
	owner      *Class
	visibility visibility
	undefined  bool // it hides an inherited method
	quotes     bool // see Quoting
	discards   bool // see DefDiscarding
	keepsSeals bool // see KeepingSeals
	borrows    borrowing
	present    func(*VM) bool   // see MethodOnlyIf
	throws     func(Call) Value // see DefThrowing

	// The body is one of fn, code with scope, and proc.
	fn       Func
	min, max int
	code     *code
	scope    *lexicalScope
	proc     *Proc
}

func (m *Method) isAbsent(vm *VM) bool { return m.present != nil && !m.present(vm) }

// selector is a method's name, with its place in the tables of native classes.
type selector struct {
	name string
	id   int // 0 if no native method has this name
}

// selectorIDs numbers the names of native methods. Only initialisation writes it.
var selectorIDs = map[string]int{}

// reserveSelector is newSelector for a package's variable.
func reserveSelector(name string) selector {
	if selectorIDs[name] == 0 {
		selectorIDs[name] = len(selectorIDs) + 1
	}
	return newSelector(name)
}

// The methods that the interpreter itself calls most.
var (
	caseEqualSelector  = reserveSelector("===")
	hashSelector       = reserveSelector("hash")
	initializeSelector = reserveSelector("initialize")
	inspectSelector    = reserveSelector("inspect")
	missingSelector    = reserveSelector("method_missing")
	toPathSelector     = reserveSelector("to_path")
	toSSelector        = reserveSelector("to_s")
)

func newSelector(name string) selector { return selector{name, selectorIDs[name]} }

// Def defines a method of a native class that takes from min to max arguments.
// names holds its name and any aliases, with spaces between: "map collect".
func (c *Class) Def(names string, min, max int, fn Func) { c.define(names, public, min, max, fn) }

// DefPrivate is Def for a method that takes no receiver, such as Kernel#format.
func (c *Class) DefPrivate(names string, min, max int, fn Func) {
	c.define(names, private, min, max, fn)
}

// DefSingleton is Def for a method of the class itself.
func (c *Class) DefSingleton(names string, min, max int, fn Func) { c.meta.Def(names, min, max, fn) }

// DefFunction is Ruby's module_function: both DefSingleton and DefPrivate.
func (c *Class) DefFunction(names string, min, max int, fn Func) {
	c.DefSingleton(names, min, max, fn)
	c.DefPrivate(names, min, max, fn)
}

// DefAttributes is Ruby's attr_accessor.
func (c *Class) DefAttributes(names string) {
	for name := range strings.FieldsSeq(names) {
		c.Def(name, 0, 0, attributeReader(name))
		c.Def(name+"=", 1, 1, attributeWriter(name))
	}
}

// DefSingletonAttributes is DefAttributes for the class itself.
func (c *Class) DefSingletonAttributes(names string) { c.meta.DefAttributes(names) }

// Undef hides inherited methods, as Ruby's undef_method does.
func (c *Class) Undef(names string) { c.define(names, public, 0, 0, nil) }

// UndefSingleton is Undef for methods of the class itself, such as "new".
func (c *Class) UndefSingleton(names string) { c.meta.Undef(names) }

func (c *Class) define(names string, access visibility, min, max int, fn Func) {
	if c.methods == nil {
		c.methods = map[string]*Method{}
	}
	for name := range strings.FieldsSeq(names) {
		reserveSelector(name)
		c.methods[name] = &Method{
			name: name, owner: c, visibility: visibilityOf(name, access), undefined: fn == nil,
			fn: fn, min: min, max: max,
		}
	}
}

func visibilityOf(name string, asked visibility) visibility {
	switch name {
	case "initialize", "initialize_copy", "initialize_dup", "initialize_clone", "respond_to_missing?":
		return private
	}
	return asked
}

// DefineMethod is Def at run time: only this VM sees the method.
func (vm *VM) DefineMethod(class *Class, name string, min, max int, fn Func) {
	vm.addMethod(class, name, &Method{name: name, owner: class, fn: fn, min: min, max: max})
}

// DefineProcMethod is Ruby's define_method.
func (vm *VM) DefineProcMethod(class *Class, name string, body *Proc) {
	vm.addMethod(class, name, &Method{name: name, owner: class, proc: body})
}

// addMethod never lets Ruby code replace a native method, so the tables of native
// classes, and shortcuts such as integer addition, hold in every VM.
func (vm *VM) addMethod(class *Class, name string, method *Method) {
	vm.checkHiding(class, name)
	for _, h := range vm.mixedInto[class] {
		vm.checkMixedMethod(h, name)
	}
	vm.patched = vm.patched || class.native && !class.scratch || class.settled || vm.frame != nil && vm.frame.method != nil
	added := vm.editable(class)
	if added.methods == nil {
		added.methods = map[string]*Method{}
	}
	added.methods[name] = method
}

func methodLabel(class *Class, name string) string {
	for class.name == "" && class.super != nil {
		if attached, ok := class.attached.(*Class); ok && attached.name != "" {
			return attached.name + "." + name
		}
		class = class.super
	}
	return class.name + "#" + name
}

// nativeMethod finds a method of a native class without regard to any VM.
func (c *Class) nativeMethod(sel selector) *Method {
	table := c.table.Load()
	if table == nil || sel.id >= len(*table) {
		table = c.buildTable()
	}
	return (*table)[sel.id]
}

func (c *Class) buildTable() *[]*Method {
	table := make([]*Method, len(selectorIDs)+1)
	for ancestor := range c.ancestors {
		for name, method := range ancestor.methods {
			if id := selectorIDs[name]; table[id] == nil {
				table[id] = method
			}
		}
	}
	c.table.Store(&table)
	return &table
}

// findMethod returns the method that instances of class have, or nil.
func (vm *VM) findMethod(class *Class, sel selector) *Method {
	method := vm.searchMethod(class, sel)
	if method == nil || method.undefined {
		return nil
	}
	return method
}

func (vm *VM) searchMethod(class *Class, sel selector) *Method {
	for ; class != nil && !class.native; class = class.super {
		if method := vm.searchModules(class.prepends, sel.name); method != nil {
			return method
		}
		if method := class.methods[sel.name]; method != nil {
			return method
		}
		if method := vm.searchModules(class.includes, sel.name); method != nil {
			return method
		}
	}
	if class == nil {
		return nil
	}
	if method := class.nativeMethod(sel); method != nil {
		return method
	}
	if class.scratch {
		vm.Entangle()
	} else if !vm.patched { // then nothing was added to these classes
		return nil
	}
	for ancestor := range vm.ancestry(class) {
		if method := vm.ownMethod(ancestor, sel.name); method != nil {
			return method
		}
	}
	return nil
}

func (vm *VM) searchModules(modules []*Class, name string) *Method {
	for _, module := range modules {
		if method := vm.ownMethod(module, name); method != nil {
			return method
		}
	}
	return nil
}

func (vm *VM) ownMethod(class *Class, name string) *Method {
	if method := class.methods[name]; method != nil || !class.native {
		return method
	}
	return vm.additions(class).methods[name]
}

// findSuper returns the next method of that name after the one in owner.
func (vm *VM) findSuper(class, owner *Class, name string) *Method {
	passed := false
	for ancestor := range vm.ancestry(class) {
		if ancestor == owner {
			passed = true
		} else if method := vm.ownMethod(ancestor, name); passed && method != nil {
			if method.undefined {
				return nil
			}
			return method
		}
	}
	return nil
}

// InstanceMethod returns the method that instances of class have, of any
// visibility, or nil. It never declines.
func (vm *VM) InstanceMethod(class *Class, name string) *Method {
	return vm.findMethod(class, newSelector(name))
}

// MethodOf is InstanceMethod for one receiver, whose singleton methods count.
func (vm *VM) MethodOf(recv Value, name string) *Method {
	return vm.findMethod(vm.classOf(recv), newSelector(name))
}

// Owner returns the class or module that defines m.
func (m *Method) Owner() *Class { return m.owner }

// IsNative reports whether m is written in Go.
func (m *Method) IsNative() bool { return m.fn != nil }
