package interp

import "troupe/pkg/internal/ruby/syntax"

// defined compiles defined?(node).
func (c *compiler) defined(node syntax.Node) expr {
	label, exists := c.existence(node)
	answer, line := Value(Freeze(NewEncoded(label, ASCII))), int32(0)
	if node != nil {
		line = int32(node.Line())
	}
	return func(f *frame) Value {
		f.line = line
		if exists(f) {
			return answer
		}
		return nil
	}
}

type condition func(f *frame) bool

func always(*frame) bool { return true }

// existence returns what defined? calls node, and the test of whether it is defined.
func (c *compiler) existence(node syntax.Node) (string, condition) {
	switch n := node.(type) {
	case nil, *syntax.Nil:
		return "nil", always
	case *syntax.Self:
		return "self", always
	case *syntax.Bool:
		return Describe(Bool(n.Value)), always
	case *syntax.LocalVar:
		return "local-variable", always
	case *syntax.Assign, *syntax.OpAssign:
		return "assignment", always
	case *syntax.InstanceVar:
		return "instance-variable", func(f *frame) bool { return found(f.vm.Ivar(f.self, n.Name)) }
	case *syntax.ClassVar:
		return "class variable", func(f *frame) bool {
			return f.scope.parent != nil && found(f.vm.classVar(f.scope.classVarScope(), n.Name))
		}
	case *syntax.GlobalVar:
		return "global-variable", func(f *frame) bool {
			value, ok := f.vm.global(n.Name)
			switch n.Name {
			case "$&", "$`", "$'", "$+":
				return value != nil
			}
			return ok
		}
	case *syntax.NthRef:
		group := nthRef(n)
		return "global-variable", func(f *frame) bool { return group(f) != nil }
	case *syntax.Const:
		return "constant", c.constantExists(n)
	case *syntax.MatchAssign:
		return "expression", always
	case *syntax.Call:
		if n.Block == nil {
			return "method", c.methodExists(n)
		}
	case *syntax.Yield:
		return "yield", func(f *frame) bool { return f.home.block != nil }
	case *syntax.Super:
		return "super", func(f *frame) bool {
			return f.method != nil && f.vm.findSuper(f.vm.classOf(f.self), f.method.owner, f.method.name) != nil
		}
	case *syntax.Array:
		return "expression", c.allExist(n.Elems...)
	}
	return "expression", always
}

func found(_ Value, ok bool) bool { return ok }

func (c *compiler) allExist(nodes ...syntax.Node) condition {
	conditions := make([]condition, len(nodes))
	for i, node := range nodes {
		_, conditions[i] = c.existence(node)
	}
	return func(f *frame) bool {
		for _, exists := range conditions {
			if !exists(f) {
				return false
			}
		}
		return true
	}
}

// unlessRaised is false where test raises, as defined? is.
func unlessRaised(test condition) condition {
	return func(f *frame) (result bool) {
		f.vm.Rescue(func() { result = test(f) })
		return result
	}
}

func (c *compiler) constantExists(n *syntax.Const) condition {
	owner, scopeExists := c.constantOwner(n), c.allExist(n.Scope)
	if owner == nil {
		return func(f *frame) bool { return found(f.vm.lexicalConstant(f.scope, n.Name)) }
	}
	return unlessRaised(func(f *frame) bool {
		if !scopeExists(f) {
			return false
		}
		class := owner(f)
		return found(f.vm.scopedConstant(class, n.Name, false)) && !f.vm.isPrivateConstant(class, n.Name)
	})
}

func (c *compiler) methodExists(n *syntax.Call) condition {
	argsExist := c.allExist(n.Args...)
	if n.Recv == nil {
		return func(f *frame) bool { return argsExist(f) && f.vm.responds(f.self, n.Name, true) }
	}
	recvExists, recv := c.allExist(n.Recv), c.value(n.Recv)
	return unlessRaised(func(f *frame) bool {
		if !argsExist(f) || !recvExists(f) {
			return false
		}
		self := recv(f)
		if method := f.vm.MethodOf(self, n.Name); method != nil && method.visibility == protected {
			return IsA(f.self, method.owner)
		}
		return f.vm.responds(self, n.Name, false)
	})
}
