package interp

import (
	"hash/maphash"
	"math"
	"math/big"
	"slices"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/rubyfmt"
)

var hashSeed = maphash.MakeSeed()

func hashText(text string) uint64 { return maphash.String(hashSeed, text) }

func sameString(a, b *String) bool {
	return a.text == b.text && (a.enc == b.enc || rubyfmt.IsASCII(a.text))
}

// Equal is Ruby's a == b, except that an object always equals itself, as it does for
// include? and its kin. It compares numbers, strings, arrays, hashes and ranges
// itself, so their == methods can be written with it.
func (vm *VM) Equal(a, b Value) bool { return vm.equal(a, b, 0) }

func (vm *VM) equal(a, b Value, depth int) bool {
	switch a := a.(type) {
	case *String:
		if b, ok := b.(*String); ok {
			return sameString(a, b)
		}
		return vm.equalReversed(a, b, "to_str")
	case Int, Float, *Bignum:
		if b, ok := b.(*Object); ok {
			return Truthy(vm.Send(b, "==", a))
		}
		return sameNumber(a, b)
	case *Array:
		if b, ok := b.(*Array); ok {
			return sameArray(a, b, depth, vm.equalElements)
		}
		return vm.equalReversed(a, b, "to_ary")
	case *Hash:
		if b, ok := b.(*Hash); ok {
			return sameHash(a, b, depth, vm.equalElements)
		}
		return vm.equalReversed(a, b, "to_hash")
	case *Range:
		b, ok := b.(*Range)
		return ok && a.Exclusive == b.Exclusive && sameEnds(a, b, depth, vm.equal)
	case *Object, *Class:
		return a == b || Truthy(vm.Send(a, "==", b))
	}
	return a == b
}

func (vm *VM) equalElements(a, b Value, depth int) bool {
	vm.Budget.Tick()
	return vm.equal(a, b, depth)
}

// equalReversed lets an object that can stand for a's class decide.
func (vm *VM) equalReversed(a, b Value, conversion string) bool {
	object, ok := b.(*Object)
	return ok && vm.MethodOf(object, conversion) != nil && Truthy(vm.Send(b, "==", a))
}

func sameNumber(a, b Value) bool {
	switch a := a.(type) {
	case Int:
		if f, ok := b.(Float); ok {
			return f >= math.MinInt64 && f < math.MaxInt64 && Float(a) == f && Int(f) == a
		}
	case Float:
		if _, ok := b.(Float); !ok {
			return IsA(b, IntegerClass) && sameNumber(b, a)
		}
	case *Bignum:
		switch b := b.(type) {
		case *Bignum:
			return a.Big.Cmp(b.Big) == 0
		case Float:
			return !math.IsNaN(float64(b)) && new(big.Float).SetInt(a.Big).Cmp(big.NewFloat(float64(b))) == 0
		}
	}
	return a == b
}

func sameArray(a, b *Array, depth int, same func(a, b Value, depth int) bool) bool {
	budget.CheckNesting(depth)
	return a == b || a.Len() == b.Len() &&
		slices.EqualFunc(a.Elems(), b.Elems(), func(x, y Value) bool { return same(x, y, depth+1) })
}

func sameEnds(a, b *Range, depth int, same func(a, b Value, depth int) bool) bool {
	budget.CheckNesting(depth)
	return same(a.From, b.From, depth+1) && same(a.To, b.To, depth+1)
}

func sameHash(a, b *Hash, depth int, same func(a, b Value, depth int) bool) bool {
	budget.CheckNesting(depth)
	if a.Len() != b.Len() || a == b { // in this order, a foreign hash learns that it was read
		return a == b
	}
	for key, value := range a.All() {
		if other, ok := b.Get(key); !ok || !same(value, other, depth+1) {
			return false
		}
	}
	return true
}

// Eql is Ruby's a.eql?(b), by which a Hash compares keys.
func Eql(a, b Value) bool { return eql(a, b, 0) }

func eql(a, b Value, depth int) bool {
	switch a := a.(type) {
	case *String:
		b, ok := b.(*String)
		return ok && sameString(a, b)
	case *Bignum:
		b, ok := b.(*Bignum)
		return ok && a.Big.Cmp(b.Big) == 0
	case *Array:
		b, ok := b.(*Array)
		return ok && sameArray(a, b, depth, eql)
	case *Hash:
		b, ok := b.(*Hash)
		return ok && sameHash(a, b, depth, eql)
	case *Range:
		b, ok := b.(*Range)
		return ok && a.Exclusive == b.Exclusive && sameEnds(a, b, depth, eql)
	case *Object:
		b, ok := b.(*Object)
		return ok && (a == b || HashCode(a) == HashCode(b) && Truthy(a.owner().Send(a, "eql?", b)))
	}
	return a == b
}

// HashCode is the basis of Ruby's v.hash: values that are Eql have the same code.
// It differs from one process to the next, as in Ruby.
func HashCode(v Value) uint64 { return hashCode(v, 0) }

// hashDepth bounds the work on collections that are deep or hold themselves.
const hashDepth = 4

func hashCode(v Value, depth int) uint64 {
	const prime = 0x9e3779b97f4a7c15
	var code uint64
	switch v := v.(type) {
	case *String:
		return hashText(v.text)
	case Symbol:
		return hashText(string(v)) + 1
	case *Bignum:
		return maphash.Bytes(hashSeed, v.Big.Bytes())
	case *Range:
		if depth < hashDepth {
			code = hashCode(v.From, depth+1)*prime + hashCode(v.To, depth+1)
		}
		return code
	case *Array:
		for i := 0; depth < hashDepth && i < v.Len(); i++ {
			code = (code+1)*prime + hashCode(v.At(i), depth+1)
		}
		return code
	case *Hash:
		if depth < hashDepth {
			for key, value := range v.All() {
				code += hashCode(key, depth+1) ^ hashCode(value, depth+1)*prime
			}
		}
		return code
	case *Object:
		vm := v.owner()
		if method := vm.findMethod(v.class, hashSelector); method != nil && method.owner != KernelModule {
			if code, ok := vm.Invoke(method, v, nil).(Int); ok {
				return maphash.Comparable(hashSeed, Value(code))
			}
			return 0
		}
	}
	return maphash.Comparable(hashSeed, v)
}

// CaseEqual is Ruby's pattern === v.
func (vm *VM) CaseEqual(pattern, v Value) bool {
	switch pattern := pattern.(type) {
	case nil, Bool, Symbol:
		return pattern == v
	case *String, Int:
		return vm.Equal(pattern, v)
	case *Class:
		if pattern.native && pattern.meta != nil && pattern.meta.nativeMethod(caseEqualSelector).owner == ModuleClass {
			return vm.isA(v, pattern)
		}
	}
	return Truthy(vm.sendCopy(pattern, caseEqualSelector, []Value{v}, nil, false))
}
