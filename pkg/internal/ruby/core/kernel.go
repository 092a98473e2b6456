package core

import (
	"errors"
	"strings"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	def := interp.KernelModule.DefFunction
	def("Integer", 1, 3, converting(convertToInteger))
	def("Float", 1, 2, converting(func(c Call) Value {
		if len(c.Args) > 1 {
			interp.RaiseArity(len(c.Args), 1, 1)
		}
		return convertToFloat(c.VM, c.Args[0])
	}))
	def("format sprintf", 0, many, func(c Call) Value {
		if len(c.Args) == 0 {
			badArgument("too few arguments")
		}
		return sprintf(c.VM, c.ToStr(c.Args[0]), c.Args[1:])
	})
}

// converting adds the keyword `exception: false` to a conversion.
func converting(convert interp.Func) interp.Func {
	return func(c Call) (result Value) {
		if len(c.Args) == 1 || c.Options("exception")["exception"] != interp.False {
			return convert(c)
		}
		c.Rescue(func() { result = convert(c) })
		return result
	}
}

func convertToInteger(c Call) Value {
	v := c.Args[0]
	if s, isString := c.TryStr(v); isString {
		base := 0
		c.Args = c.Args[1:]
		if c.Arg(0) != nil && c.Arg(0) != Int(0) {
			if !isNumber(c.Args[0]) { // Ruby takes it for no base
				c.Unsupported()
			}
			base = radixArg(c)
		}
		if strings.Contains(s.Text(), "\x00") {
			badArgument("string contains null byte")
		}
		number, valid := rubyfmt.ParseInteger(s.Text(), base)
		if !valid {
			badArgument("invalid value for Integer(): %s", c.Inspect(s))
		}
		return interp.NewInteger(number)
	}
	if base := c.Arg(1); base != nil {
		if number, isInt := base.(Int); !isInt || number == 0 { // Ruby may take it for no base
			c.Unsupported()
		}
		badArgument("base specified for non string value")
	}
	return explicitInteger(c.VM, v)
}

func explicitInteger(vm *VM, v Value) Value {
	for _, conversion := range []string{"to_int", "to_i"} {
		if v != nil && vm.RespondTo(v, conversion) {
			if result := vm.Send(v, conversion); isInteger(result) {
				return result
			}
		}
	}
	badType("can't convert %s into Integer", interp.Describe(v))
	return nil
}

func convertToFloat(vm *VM, v Value) Value {
	if s, isString := v.(*String); isString {
		number, valid := rubyfmt.ParseFloat(s.Text())
		if !valid {
			badArgument("invalid value for Float(): %s", vm.Inspect(s))
		}
		return Float(number)
	}
	if v != nil && vm.RespondTo(v, "to_f") {
		if result := vm.Send(v, "to_f"); isFloat(result) {
			return result
		}
	}
	badType("can't convert %s into Float", interp.Describe(v))
	return nil
}

type formatArg struct {
	vm     *VM
	value  Value
	result *String // gathers the encoding
}

func (a formatArg) Inspect() string { return a.vm.Inspect(a.value) }

func (a formatArg) ToS() string {
	s := stringOf(a.vm, a.value)
	if !rubyfmt.IsASCII(s.Text()) {
		a.result.SetEncoding(joinedEncoding(a.result.Text(), a.result.Encoding(), s))
		a.result.Set(s.Text())
	}
	return s.Text()
}

func (a formatArg) Scalar() rubyfmt.Scalar {
	switch v := a.value.(type) {
	case Int, *interp.Bignum:
		return rubyfmt.Scalar{Kind: rubyfmt.KindInteger, Integer: toBig(v)}
	case Float:
		return rubyfmt.FloatArg(float64(v))
	case *String:
		return rubyfmt.StringArg(v.Text())
	case *Hash:
		return rubyfmt.Scalar{Kind: rubyfmt.KindHash, Text: "Hash"}
	case *interp.Object:
		if a.vm.RespondTo(v, "to_f") {
			a.vm.Decline("formatting a %s as a number", className(v))
		}
		a.value = explicitInteger(a.vm, v)
		return a.Scalar()
	}
	return rubyfmt.Scalar{Text: interp.Describe(a.value)}
}

func (a formatArg) Key(name string) (rubyfmt.Arg, bool) {
	hash := a.value.(*Hash)
	a.value = a.vm.Index(hash, Symbol(name))
	return a, a.value != nil || hash.Has(Symbol(name))
}

func sprintf(vm *VM, format *String, values []Value) Value {
	result := like(format, format.Text())
	args := make([]rubyfmt.Arg, len(values))
	for i, value := range values {
		args[i] = formatArg{vm, value, result}
	}
	formatted, err := rubyfmt.Sprintf(vm.Budget, format.Text(), args...)
	if raised, failed := errors.AsType[*rubyfmt.Error](err); failed {
		e := interp.NewException(vm.Const(interp.ObjectClass, raised.Class).(*interp.Class), "%s", raised.Message)
		e.Paraphrased = e.Is(interp.KeyError) // Ruby may suggest one of the keys
		panic(e)
	}
	if !rubyfmt.IsASCII(formatted) && strings.Contains(format.Text(), "c") {
		if result.Encoding() != interp.UTF8 {
			vm.Decline("%%c in a format that is not UTF-8")
		}
		vm.TrustEncoding(format)
	}
	result.Set(formatted)
	return result
}

// formatOperator is String#%. Some releases of fast_gettext, which Puppet loads, have it pass over a KeyError.
func formatOperator(c Call) (formatted Value) {
	args := c.Args
	if list, isArray := c.TryAry(args[0]); isArray {
		args = list.Elems()
	}
	if e := c.Rescue(func() { formatted = sprintf(c.VM, str(c), args) }); e != nil {
		if e.Is(interp.KeyError) {
			c.Decline("String#%% with a key that is missing")
		}
		panic(e)
	}
	return formatted
}
