package interp

import "troupe/pkg/internal/ruby/syntax"

// definee returns the class to which `def` and `alias` add.
func (f *frame) definee() *Class {
	if f.scope.class == nil {
		return f.vm.SingletonClass(f.scope.self)
	}
	return f.scope.class
}

// defaultVisibility is what a bare `private` or its kin has set. It does not reach into methods.
func (f *frame) defaultVisibility() visibility {
	if f.method != nil && f.method.scope == f.scope {
		return public
	}
	return f.scope.visibility
}

func (c *compiler) def(n *syntax.Def) expr {
	code, name, line := c.code(n.Line(), n.Scope, &n.Params, n.Body), n.Name, int32(n.Pos)
	result := Value(Symbol(name))
	if n.Singleton == nil {
		return func(f *frame) Value {
			f.line = line
			f.vm.define(f.definee(), &Method{name: name, code: code, scope: f.scope}, f.defaultVisibility())
			return result
		}
	}
	object := c.value(n.Singleton)
	return func(f *frame) Value {
		self := object(f)
		f.line = line
		f.vm.define(f.vm.SingletonClass(self), &Method{name: name, code: code, scope: f.scope}, public)
		return result
	}
}

// define adds a new method that Ruby code wrote.
func (vm *VM) define(class *Class, method *Method, access visibility) {
	if access == moduleFunction {
		copied := *method
		vm.define(vm.SingletonClass(class), &copied, public)
		access = private
	}
	method.owner, method.visibility = class, access
	if class.attached == nil {
		method.visibility = visibilityOf(method.name, access)
	}
	switch method.name {
	case "method_added", "singleton_method_added", "method_removed", "method_undefined":
		vm.Decline("the hook %s", method.name)
	}
	vm.addMethod(class, method.name, method)
}

func (f *frame) runClassBody(class *Class, body *code) Value {
	f.vm.enterBody(class)
	scope := &lexicalScope{class: class, parent: f.scope, file: f.scope.file}
	return f.vm.enter(f.vm.newFrame(body, class, scope), nil, nil, false)
}

// reopened returns the class or module that a definition names, if it exists.
func (vm *VM) reopened(home *Class, name string, module bool) *Class {
	value, ok := vm.ownConstant(home, name)
	if !ok {
		return nil
	}
	class, ok := value.(*Class)
	switch {
	case module && (!ok || !class.module):
		Raise(TypeError, "%s is not a module", name)
	case !ok || class.module != module:
		Raise(TypeError, "%s is not a class", name)
	}
	return class
}

func (vm *VM) checkSuperclass(v Value) *Class {
	super, ok := v.(*Class)
	switch {
	case !ok || super.module:
		Raise(TypeError, "superclass must be an instance of Class (given an instance of %s)", ClassOf(v).name)
	case super.attached != nil:
		Raise(TypeError, "can't make subclass of singleton class")
	}
	return super
}

// Subclass is Ruby's Class.new(super).
func (vm *VM) Subclass(super Value) *Class {
	class := vm.subclass(vm.checkSuperclass(super))
	vm.Send(super, "inherited", class)
	return class
}

// subclass makes a class for Ruby code. A string, array or hash cannot carry a class
// of its own, so a subclass of those may be defined, but making an instance declines.
func (vm *VM) subclass(super *Class) *Class {
	class := vm.NewClass(super)
	if super.native && super.allocate == nil {
		decline := func(c Call) Value { panic(c.Declined("a subclass of %s", super.name)) }
		for name := range super.meta.methods {
			vm.DefineMethod(class.meta, name, 0, Many, decline)
		}
	}
	return class
}

func (c *compiler) class(n *syntax.Class) expr {
	home, parent, body := c.constantHome(n.Path), c.value(n.Super), c.code(n.Line(), n.Scope, nil, n.Body)
	name, line, hasSuper := n.Path.Name, int32(n.Pos), n.Super != nil
	return func(f *frame) Value {
		vm, outer, given := f.vm, home(f), parent(f)
		f.line = line
		class := vm.reopened(outer, name, false)
		if class == nil {
			super := ObjectClass
			if hasSuper {
				super = vm.checkSuperclass(given)
			}
			class = vm.subclass(super)
			vm.SetConst(outer, name, class)
			vm.Send(super, "inherited", class)
		} else if hasSuper && given != Value(class.super) {
			Raise(TypeError, "superclass mismatch for class %s", name)
		}
		return f.runClassBody(class, body)
	}
}

func (c *compiler) module(n *syntax.Module) expr {
	home, body := c.constantHome(n.Path), c.code(n.Line(), n.Scope, nil, n.Body)
	name, line := n.Path.Name, int32(n.Pos)
	return func(f *frame) Value {
		outer := home(f)
		f.line = line
		module := f.vm.reopened(outer, name, true)
		if module == nil {
			module = f.vm.NewModule()
			f.vm.SetConst(outer, name, module)
		}
		return f.runClassBody(module, body)
	}
}

func (c *compiler) singletonClass(n *syntax.SingletonClass) expr {
	object, body, line := c.value(n.Object), c.code(n.Line(), n.Scope, nil, n.Body), int32(n.Pos)
	return func(f *frame) Value {
		self := object(f)
		f.line = line
		return f.runClassBody(f.vm.SingletonClass(self), body)
	}
}

func (c *compiler) alias(n *syntax.Alias) expr {
	if _, global := n.New.(*syntax.GlobalVar); global {
		return declining(n, "an alias of a global variable")
	}
	alias, original, line := c.value(n.New), c.value(n.Old), int32(n.Pos)
	return func(f *frame) Value {
		f.line = line
		f.vm.aliasMethod(f.definee(), f.vm.ToName(alias(f)), f.vm.ToName(original(f)))
		return nil
	}
}

func (c *compiler) undef(n *syntax.Undef) expr {
	names, line := c.list(n.Names), int32(n.Pos)
	return func(f *frame) Value {
		f.line = line
		mark := f.vm.top
		for _, name := range names(f) {
			f.vm.undefMethod(f.definee(), f.vm.ToName(name))
		}
		return f.vm.release(mark, nil)
	}
}

// mustFindMethod finds the method that alias, private and their kin refer to.
func (vm *VM) mustFindMethod(class *Class, name string) *Method {
	method := vm.InstanceMethod(class, name)
	kind := "class"
	if class.module {
		kind = "module"
		if method == nil {
			method = vm.InstanceMethod(ObjectClass, name)
		}
	}
	if method == nil {
		vm.declineIfReal(class, name)
		vm.declineIfReal(ObjectClass, name)
		panic(NewException(NameError, "undefined method `%s' for %s `%s'", name, kind, vm.className(class)).With("name", Symbol(name)))
	}
	return method
}

func (vm *VM) aliasMethod(class *Class, alias, original string) {
	vm.addMethod(class, alias, vm.mustFindMethod(class, original))
}

func (vm *VM) undefMethod(class *Class, name string) {
	vm.mustFindMethod(class, name)
	vm.addMethod(class, name, &Method{name: name, owner: class, undefined: true})
}
