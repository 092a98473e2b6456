package interp

import "troupe/pkg/internal/ruby/syntax"

// The commonest calls on strings, numbers, arrays and hashes are done in place. That holds in every VM,
// since no code can replace a native method of theirs. Each falls back on the method for anything unusual.

// shortcut compiles hash['key'], hash[:key] and text == 'literal', the commonest calls in templates,
// so that they make no string and no arguments.
func (c *compiler) shortcut(site *callSite, recv expr, arg syntax.Node) expr {
	if symbol, ok := arg.(*syntax.Sym); ok && site.name == "[]" {
		key := Value(Symbol(symbol.Name))
		return func(f *frame) Value {
			self := recv(f)
			if hash, ok := self.(*Hash); ok && hash.DefaultProc == nil {
				return f.vm.Index(hash, key)
			}
			return site.binary(f, self, key)
		}
	}
	literal, ok := arg.(*syntax.Str)
	if !ok {
		return nil
	}
	text, fresh := literal.Value, c.str(literal)
	switch site.name {
	case "[]":
		return func(f *frame) Value {
			self := recv(f)
			if hash, ok := self.(*Hash); ok && hash.DefaultProc == nil {
				if value, found := hash.GetString(text); found {
					return value
				}
				return hash.Default
			}
			return site.binary(f, self, fresh(f))
		}
	case "==", "!=":
		wanted := site.name == "=="
		return func(f *frame) Value {
			self := recv(f)
			if s, ok := self.(*String); ok && s.enc == UTF8 {
				return Bool(s.text == text == wanted)
			}
			return site.binary(f, self, fresh(f))
		}
	}
	return nil
}

func typeTest(site *callSite, recv, arg expr) expr {
	return func(f *frame) Value {
		self, tested := recv(f), arg(f)
		if class, ok := tested.(*Class); ok {
			switch self.(type) {
			case nil, Bool, Int, *String, *Array, *Hash: // these cannot override it
				return Bool(f.vm.isA(self, class))
			}
		}
		return site.binary(f, self, tested)
	}
}

// falseness compiles !x and x.nil?.
func falseness(site *callSite, recv expr) expr {
	negates := site.name == "!"
	return func(f *frame) Value {
		switch self := recv(f).(type) {
		case nil:
			return True
		case Bool:
			return !self && Bool(negates)
		case *Object, *Class:
			return site.call(f, self, nil, nil, false)
		}
		return False
	}
}

type operator uint8

const (
	opEqual operator = iota + 1
	opUnequal
	opLess
	opAtMost
	opGreater
	opAtLeast
	opPlus
	opMinus
	opModulo
	opAnd
	opIndex
)

var operators = map[string]operator{
	"==": opEqual, "!=": opUnequal, "<": opLess, "<=": opAtMost, ">": opGreater, ">=": opAtLeast,
	"+": opPlus, "-": opMinus, "%": opModulo, "&": opAnd, "[]": opIndex,
}

// operate is binary for a site whose name may be that of an operator.
func (s *callSite) operate(f *frame, op operator, recv, arg Value) Value {
	switch a := recv.(type) {
	case Int:
		if b, ok := arg.(Int); ok {
			if result := op.onIntegers(a, b); result != nil {
				return result
			}
		}
	case *String:
		if b, ok := arg.(*String); ok && (op == opEqual || op == opUnequal) {
			f.vm.BreakSeal(b)
			return Bool(sameString(a, b) == (op == opEqual))
		}
	case *Array:
		if i, ok := arg.(Int); ok && op == opIndex && uint64(i) < uint64(len(a.elems)) {
			return a.elems[i]
		}
	}
	return s.binary(f, recv, arg)
}

// onIntegers returns nil for what it leaves to Integer's method.
func (op operator) onIntegers(a, b Int) Value {
	switch op {
	case opEqual:
		return Bool(a == b)
	case opUnequal:
		return Bool(a != b)
	case opLess:
		return Bool(a < b)
	case opAtMost:
		return Bool(a <= b)
	case opGreater:
		return Bool(a > b)
	case opAtLeast:
		return Bool(a >= b)
	case opAnd:
		return a & b
	case opPlus:
		if (a+b > a) == (b > 0) {
			return a + b
		}
	case opMinus:
		if (a-b < a) == (b > 0) {
			return a - b
		}
	case opModulo:
		if a >= 0 && b > 0 {
			return a % b
		}
	}
	return nil
}
