package interp

import (
	"math"
	"slices"
	"strconv"
)

// ToS is what "#{v}" gives.
func (vm *VM) ToS(v Value) string {
	held, text := vm.Interpolated(v)
	if held != nil {
		return held.text
	}
	return text
}

// Interpolated is ToS where the encoding counts. It gives v if that is a string, or its text if that is bytes, or else plain text.
func (vm *VM) Interpolated(v Value) (held *String, text string) {
	switch v := v.(type) {
	case *String:
		return v, ""
	case nil:
		return nil, ""
	case Int:
		return nil, strconv.FormatInt(int64(v), 10)
	case Symbol:
		return nil, string(v)
	case Bool:
		return nil, strconv.FormatBool(bool(v))
	}
	switch s, ok := vm.send(v, toSSelector, nil, nil, false).(*String); {
	case !ok:
		return nil, vm.defaultToS(v)
	case s.enc == Binary:
		return s, ""
	default:
		return nil, s.text
	}
}

// Inspect calls v.inspect.
func (vm *VM) Inspect(v Value) string { return vm.ToS(vm.send(v, inspectSelector, nil, nil, false)) }

// defaultToS is Kernel#to_s. Ruby shows an address, which no two runs share.
func (vm *VM) defaultToS(v Value) string {
	return "#<" + vm.className(ClassOf(v)) + ":" + vm.address(v) + ">"
}

func (vm *VM) className(class *Class) string {
	switch {
	case class.name != "" && !class.anonymous:
		return class.name
	case class.attached != nil:
		return "#<Class:" + vm.Inspect(class.attached) + ">"
	}
	return vm.defaultToS(class)
}

func (vm *VM) address(v Value) string {
	digits := strconv.FormatInt(int64(vm.objectID(v)), 16)
	return "0x0000000000000000"[:18-len(digits)] + digits
}

func (vm *VM) objectID(v Value) Int {
	vm.Entangle()
	if vm.objectIDs == nil {
		vm.objectIDs = map[Value]Int{}
	}
	if vm.objectIDs[v] == 0 {
		vm.objectIDs[v] = Int(60 + 20*len(vm.objectIDs))
	}
	return vm.objectIDs[v]
}

type visit struct {
	method string
	value  Value
}

// Visit runs body, unless v is being visited for the same method already, as happens
// when a collection holds itself. It reports whether body ran.
func (vm *VM) Visit(method string, v Value, body func()) bool {
	if slices.Contains(vm.visits, visit{method, v}) {
		return false
	}
	vm.Budget.Enter()
	vm.visits = append(vm.visits, visit{method, v})
	body()
	vm.visits = vm.visits[:len(vm.visits)-1]
	vm.Budget.Leave()
	return true
}

// Describe names v as Ruby's conversion errors do: nil, true, false, or its class.
func Describe(v Value) string {
	switch v := v.(type) {
	case nil:
		return "nil"
	case Bool:
		return strconv.FormatBool(bool(v))
	}
	return ClassOf(v).name
}

// tryConvert calls an implicit conversion such as to_str, if v has it.
func tryConvert[T Value](vm *VM, v Value, method string, class *Class) (T, bool) {
	if same, ok := v.(T); ok {
		return same, true
	}
	var result Value
	if found := vm.MethodOf(v, method); found != nil {
		result = vm.Invoke(found, v, nil)
	} else if missing := vm.customMethodMissing(v); missing != nil && !missing.IsNative() {
		vm.Decline("an implicit conversion through method_missing")
	}
	converted, ok := result.(T)
	if !ok && result != nil {
		from := ClassOf(v).name
		Raise(TypeError, "can't convert %s to %s (%s#%s gives %s)", from, class.name, from, method, ClassOf(result).name)
	}
	return converted, ok
}

func mustConvert[T Value](vm *VM, v Value, method string, class *Class) T {
	converted, ok := tryConvert[T](vm, v, method, class)
	if !ok {
		Raise(TypeError, "no implicit conversion of %s into %s", Describe(v), class.name)
	}
	return converted
}

// ToStr converts v implicitly (by to_str), or raises TypeError.
func (vm *VM) ToStr(v Value) *String {
	if s, ok := v.(*String); ok {
		return s
	}
	return mustConvert[*String](vm, v, "to_str", StringClass)
}

// ToAry converts v implicitly (by to_ary), or raises TypeError.
func (vm *VM) ToAry(v Value) *Array { return mustConvert[*Array](vm, v, "to_ary", ArrayClass) }

// ToHash converts v implicitly (by to_hash), or raises TypeError.
func (vm *VM) ToHash(v Value) *Hash { return mustConvert[*Hash](vm, v, "to_hash", HashClass) }

// TryStr is ToStr that reports failure.
func (vm *VM) TryStr(v Value) (*String, bool) {
	if object, ok := v.(*Object); ok {
		return tryConvert[*String](vm, object, "to_str", StringClass)
	}
	s, ok := v.(*String)
	return s, ok
}

// TryAry is ToAry that reports failure.
func (vm *VM) TryAry(v Value) (*Array, bool) {
	if object, ok := v.(*Object); ok {
		return tryConvert[*Array](vm, object, "to_ary", ArrayClass)
	}
	array, ok := v.(*Array)
	return array, ok
}

// TryHash is ToHash that reports failure.
func (vm *VM) TryHash(v Value) (*Hash, bool) {
	if object, ok := v.(*Object); ok {
		return tryConvert[*Hash](vm, object, "to_hash", HashClass)
	}
	hash, ok := v.(*Hash)
	return hash, ok
}

// ToInt converts v implicitly (by to_int, so a Float is cut), or raises.
func (vm *VM) ToInt(v Value) int {
	switch v := v.(type) {
	case Int:
		return int(v)
	case nil:
		Raise(TypeError, "no implicit conversion from nil to integer")
	case *Bignum:
		Raise(RangeError, "bignum too big to convert into `long'")
	case Float:
		if !(v >= math.MinInt64 && v < math.MaxInt64) {
			Raise(RangeError, "float %s out of range of integer", vm.ToS(v))
		}
		return int(v)
	}
	return int(mustConvert[Int](vm, v, "to_int", IntegerClass))
}

// ToName returns the text of a symbol or string, or raises TypeError.
func (vm *VM) ToName(v Value) string {
	if symbol, ok := v.(Symbol); ok {
		return string(symbol)
	}
	s, ok := vm.TryStr(v)
	if !ok {
		Raise(TypeError, "%s is not a symbol nor a string", vm.Inspect(v))
	}
	return s.text
}

// Splat returns the elements of [*v], for reading only.
func (vm *VM) Splat(v Value) []Value {
	if array, ok := tryConvert[*Array](vm, v, "to_a", ArrayClass); ok {
		return array.Elems()
	}
	vm.declineIfReal(dispatchClass(v), "to_a")
	return []Value{v}
}

// Index is Ruby's hash[key], which falls back on the default.
func (vm *VM) Index(hash *Hash, key Value) Value {
	if value, ok := hash.Get(key); ok {
		return value
	}
	if hash.DefaultProc != nil {
		return vm.CallProc(hash.DefaultProc, hash, key)
	}
	return hash.Default
}
