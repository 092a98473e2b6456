package core

import (
	"strings"

	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

// NewRegexp returns re as a Ruby object.
func NewRegexp(vm *VM, re *regex.Regexp) Value { return vm.NewObject(interp.RegexpClass, re) }

// RegexpOf returns the expression of a Ruby Regexp.
func RegexpOf(v Value) (*regex.Regexp, bool) { return interp.DataOf[*regex.Regexp](v) }

func rex(c Call) *regex.Regexp { return dataOf[*regex.Regexp](c) }

func init() {
	class := interp.RegexpClass
	for name, flag := range map[string]regex.Flags{
		"IGNORECASE": regex.IgnoreCase, "EXTENDED": regex.Extended, "MULTILINE": regex.Multiline,
		"FIXEDENCODING": regex.FixedEncoding, "NOENCODING": regex.NoEncoding,
	} {
		class.DefConst(name, Int(flag))
	}
	class.DefSingleton("new compile", 1, 3, newRegexp)
	class.DefSingleton("union", 0, many, regexpUnion)
	class.DefSingleton("escape quote", 1, 1, func(c Call) Value {
		s := subjectOf(c.VM, c.Args[0])
		if rubyfmt.IsASCII(s.Text()) {
			return asciiString(regex.Escape(s.Text()))
		}
		return like(s, regex.Escape(s.Text()))
	})
	class.DefSingleton("last_match", 0, 1, func(c Call) Value {
		if c.LastMatch() == nil || len(c.Args) == 0 {
			return c.LastMatch()
		}
		return c.Send(c.LastMatch(), "[]", c.Args[0])
	})

	def := class.Def
	def("source", 0, 0, func(c Call) Value { return interp.NewString(rex(c).Source()) })
	def("to_s", 0, 0, func(c Call) Value { return interp.NewString(rex(c).String()) })
	def("inspect", 0, 0, func(c Call) Value { return interp.NewString(rex(c).Inspect()) })
	def("options", 0, 0, func(c Call) Value { return Int(options(rex(c))) })
	def("casefold?", 0, 0, func(c Call) Value { return Bool(rex(c).Flags()&regex.IgnoreCase != 0) })
	def("fixed_encoding?", 0, 0, func(c Call) Value { return Bool(options(rex(c))&regex.FixedEncoding != 0) })
	def("names", 0, 0, func(c Call) Value { return interp.NewStrings(rex(c).Names()) })
	def("named_captures", 0, 0, func(c Call) Value {
		named := interp.NewHash(0)
		for _, name := range rex(c).Names() {
			numbers := interp.NewArray()
			for _, number := range rex(c).Numbers(name) {
				numbers.Push(Int(number))
			}
			named.SetString(name, numbers)
		}
		return named
	})
	def("== eql?", 1, 1, func(c Call) Value {
		other, isRegexp := RegexpOf(c.Args[0])
		return Bool(isRegexp && sameRegexp(rex(c), other))
	})
	def("hash", 0, 0, func(c Call) Value { return Int(interp.HashCode(Symbol(rex(c).Source()))) })
	def("=~", 1, 1, func(c Call) Value { return matchPosition(c.VM, rex(c), c.Args[0]) })
	def("===", 1, 1, func(c Call) Value {
		subject := c.Args[0]
		if _, isSymbol := subject.(Symbol); !isSymbol {
			s, _ := c.TryStr(subject)
			subject = orNil(s)
		}
		return Bool(matchPosition(c.VM, rex(c), subject) != nil)
	})
	def("match", 1, 2, func(c Call) Value { return matchMethod(c, rex(c), c.Args[0]) })
	def("match?", 1, 2, func(c Call) Value { return matches(c, rex(c), c.Args[0]) })
}

func options(re *regex.Regexp) regex.Flags {
	if !rubyfmt.IsASCII(re.Source()) {
		return re.Flags() | regex.FixedEncoding
	}
	return re.Flags()
}

func sameRegexp(a, b *regex.Regexp) bool {
	return a.Source() == b.Source() && options(a)&^regex.NoEncoding == options(b)&^regex.NoEncoding
}

func newRegexp(c Call) Value {
	builtinOnly(c)
	if model, isRegexp := RegexpOf(c.Args[0]); isRegexp {
		return NewRegexp(c.VM, model)
	}
	var flags regex.Flags
	if given, isInt := c.Arg(1).(Int); isInt {
		flags = regex.Flags(given) & (regex.IgnoreCase | regex.Extended | regex.Multiline | regex.FixedEncoding | regex.NoEncoding)
	} else if truthy(c.Arg(1)) {
		flags = regex.IgnoreCase
	}
	if c.Arg(2) != nil && strings.HasPrefix(strings.ToLower(c.Str(2)), "n") {
		flags |= regex.NoEncoding
	}
	return NewRegexp(c.VM, c.CompileRegexp(c.ToStr(c.Args[0]), flags))
}

func regexpUnion(c Call) Value {
	parts := c.Args
	if list, isArray := c.TryAry(packed(parts)); isArray {
		parts = list.Elems()
	}
	source := builder{vm: c.VM}
	if len(parts) == 0 {
		source.write("(?!)")
	}
	for i, part := range parts {
		if i > 0 {
			source.write("|")
		}
		switch re, isRegexp := RegexpOf(part); {
		case isRegexp && len(parts) == 1:
			return part
		case isRegexp:
			source.write(re.String())
		default:
			source.write(regex.Escape(subjectOf(c.VM, part).Text()))
		}
	}
	return NewRegexp(c.VM, c.CompileRegexp(source.result(), 0))
}

func subjectOf(vm *VM, v Value) *String {
	if _, isSymbol := v.(Symbol); isSymbol {
		return symbolName(v)
	}
	return vm.ToStr(v)
}

func matchPosition(vm *VM, re *regex.Regexp, subject Value) Value {
	if subject == nil {
		vm.SetLastMatch(nil)
		return nil
	}
	return searchForPlace(vm, re, subjectOf(vm, subject)).position(0)
}

// searchForPlace is search for the methods that go by where a match was found, which only its start tells.
func searchForPlace(vm *VM, re *regex.Regexp, s *String) *matchData {
	found := search(vm, re, s, 0)
	if found != nil && found.Offsets[0] > 0 && re.MovesStart() {
		vm.Decline(`the place of a match with \K`)
	}
	return found
}

// startOf resolves the subject and the optional position of match and match?.
func startOf(c Call, subject Value) (s *String, from int, valid bool) {
	index := intOr(c, 1, 0)
	if subject == nil {
		return nil, 0, false
	}
	s = subjectOf(c.VM, subject)
	if index < 0 {
		index += length(s, s.Text())
	}
	return s, offsetOf(s, s.Text(), index), index >= 0
}

func matchMethod(c Call, re *regex.Regexp, subject Value) Value {
	s, from, valid := startOf(c, subject)
	if !valid {
		c.SetLastMatch(nil)
		return nil
	}
	found := search(c.VM, re, s, from)
	if found == nil {
		return nil
	}
	match := c.LastMatch()
	if match == nil { // Go is the caller, so there is no frame to hold $~
		match = c.NewObject(interp.MatchDataClass, (*interp.Match)(found))
	}
	if c.Block != nil {
		return c.Yield(match)
	}
	return match
}

func matches(c Call, re *regex.Regexp, subject Value) Bool {
	s, from, valid := startOf(c, subject)
	if !valid || len(c.Args) == 2 && c.Int(1) > length(s, s.Text()) {
		return false
	}
	in := haystackFor(re, s)
	if from == 0 {
		return Bool(re.Match(in.text))
	}
	return re.Find(in.text, in.widen(from)) != nil
}
