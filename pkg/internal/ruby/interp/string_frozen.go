package interp

import "troupe/pkg/internal/ruby/syntax"

// Of some of its strings the embedder knows only the text. Code that could tell whether
// one is frozen declines, unless it only makes sure of a string that is not.

func (s *String) mayBeFrozen() bool { return !s.frozen && s.origin != nil && s.origin.MayBeFrozen }

func (s *String) checkChangeable() {
	if s.frozen {
		RaiseFrozen(s)
	} else if s.mayBeFrozen() {
		s.origin.WillChange(s) // even a change that leaves the text as it is fails on a frozen string
	}
}

// Thawed is Ruby's +s.
func (s *String) Thawed() *String {
	switch {
	case s.frozen:
		return NewEncoded(s.text, s.enc)
	case s.mayBeFrozen(): // the result may be s itself, so it keeps the origin
		return &String{text: s.text, enc: s.enc, origin: &StringOrigin{Origin: s.origin.Origin}}
	}
	return s
}

func askFrozen(c Call) Value {
	if s, ok := c.Self.(*String); ok && s.mayBeFrozen() {
		c.Decline("asking whether a string that Ruby was given is frozen")
	}
	return Bool(Frozen(c.Self))
}

// mayBeSame reports whether two strings that are apart here can be one in the real program.
func mayBeSame(a, b Value) bool {
	x, _ := a.(*String)
	y, _ := b.(*String)
	return x != nil && y != nil && x != y && x.text == y.text && (x.origin != nil || x.frozen) && (y.origin != nil || y.frozen)
}

// thawing compiles `x.frozen? ? x.dup : x` and `x = x.dup if x.frozen?`, which are +x for a string.
// It returns usual for any other conditional.
func (c *compiler) thawing(n *syntax.If, usual expr) expr {
	variable, then := receiverOf(n.Cond, "frozen?"), n.Then
	assignment, assigns := then.(*syntax.Assign)
	if assigns {
		then = assignment.Value
	}
	if !sameVariable(variable, receiverOf(then, "dup")) ||
		assigns && (n.Else != nil || !sameVariable(variable, assignment.Target)) || !assigns && !sameVariable(variable, n.Else) {
		return usual
	}
	var thawed syntax.Node = &syntax.Call{Pos: n.Pos, Recv: variable, Name: "+@"}
	if assigns {
		thawed = &syntax.Assign{Pos: n.Pos, Target: assignment.Target, Value: thawed}
	}
	read, thaw := c.value(variable), c.value(thawed)
	return func(f *frame) Value {
		if s, ok := read(f).(*String); ok && s.mayBeFrozen() {
			return thaw(f)
		}
		return usual(f)
	}
}

// receiverOf returns x for the node x.name, and else nil.
func receiverOf(node syntax.Node, name string) syntax.Node {
	if call, ok := node.(*syntax.Call); ok && call.Name == name && len(call.Args) == 0 && isPlainCall(call) {
		return call.Recv
	}
	return nil
}

func sameVariable(a, b syntax.Node) bool {
	switch a := a.(type) {
	case *syntax.LocalVar:
		b, ok := b.(*syntax.LocalVar)
		return ok && a.Name == b.Name
	case *syntax.InstanceVar:
		b, ok := b.(*syntax.InstanceVar)
		return ok && a.Name == b.Name
	}
	return false
}
