package core

import (
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

func str(c Call) *String { return c.Self.(*String) }
func text(c Call) string { return str(c).Text() }

// like returns a new string in the encoding of model.
func like(model *String, text string) *String { return interp.NewEncoded(text, model.Encoding()) }

func stringsLike(model *String, texts []string) *Array {
	array := interp.NewStrings(texts)
	if model.Encoding() != interp.UTF8 {
		for i, text := range texts {
			array.Set(i, like(model, text))
		}
	}
	return array
}

// assign gives the receiver the contents of s.
func assign(c Call, s *String) Value {
	str(c).Set(s.Text())
	str(c).SetEncoding(s.Encoding())
	return c.Self
}

func init() {
	class := interp.StringClass
	class.DefSingleton("new", 0, 2, newString)
	class.DefSingleton("try_convert", 1, 1, func(c Call) Value {
		s, _ := c.TryStr(c.Args[0])
		return orNil(s)
	})

	def := class.Def
	def("to_s to_str", 0, 0, itself)
	def("to_sym intern", 0, 0, toSymbol)
	def("to_i", 0, 1, func(c Call) Value {
		if c.Arg(0) == Int(0) {
			return interp.NewInteger(rubyfmt.ToI(text(c), 0))
		}
		return interp.NewInteger(rubyfmt.ToI(text(c), radixArg(c)))
	})
	def("hex", 0, 0, func(c Call) Value { return interp.NewInteger(rubyfmt.ToI(text(c), 16)) })
	def("oct", 0, 0, func(c Call) Value {
		if strings.HasPrefix(strings.TrimLeft(text(c), " \t\n\v\f\r+-"), "0") {
			return interp.NewInteger(rubyfmt.ToI(text(c), 0))
		}
		return interp.NewInteger(rubyfmt.ToI(text(c), 8))
	})
	def("to_f", 0, 0, func(c Call) Value { return Float(rubyfmt.ToF(text(c))) })
	def("inspect", 0, 0, func(c Call) Value { return quoted(c, rubyfmt.Inspect) })
	def("dump", 0, 0, func(c Call) Value { return like(str(c), c.ToS(quoted(c, rubyfmt.Dump))) })
	def("%", 1, 1, formatOperator)

	def("length size", 0, 0, func(c Call) Value { return Int(length(str(c), text(c))) })
	def("bytesize", 0, 0, func(c Call) Value { return Int(len(text(c))) })
	def("empty?", 0, 0, func(c Call) Value { return Bool(text(c) == "") })
	def("ord", 0, 0, func(c Call) Value {
		if text(c) == "" {
			badArgument("empty string")
		}
		head := like(str(c), text(c)[:offsetOf(str(c), text(c), 1)])
		checkValid(head)
		return Int(codeOf(head.Text()))
	})
	def("chr", 0, 0, func(c Call) Value { return like(str(c), text(c)[:offsetOf(str(c), text(c), 1)]) })
	def("sum", 0, 1, func(c Call) Value {
		var total Int
		for _, b := range []byte(text(c)) {
			total += Int(b)
		}
		if bits := intOr(c, 0, 16); bits > 0 {
			total &= 1<<bits - 1
		}
		return total
	})

	def("== ===", 1, 1, equals)
	def("<=>", 1, 1, comparingText(func(_ Call, a, b *String) Value { return Int(compareStrings(a, b)) }))
	def("casecmp", 1, 1, comparingText(func(_ Call, a, b *String) Value {
		return Int(strings.Compare(mapASCII(a.Text(), rubyfmt.Downcase), mapASCII(b.Text(), rubyfmt.Downcase)))
	}))
	def("casecmp?", 1, 1, comparingText(func(_ Call, a, b *String) Value { return Bool(mapCase(a, rubyfmt.Fold) == mapCase(b, rubyfmt.Fold)) }))

	def("+", 1, 1, func(c Call) Value {
		tail := c.ToStr(c.Args[0])
		c.Budget.String(len(text(c)) + len(tail.Text()))
		return str(c).Plus(tail.Text(), joinedEncoding(text(c), str(c).Encoding(), tail))
	})
	def("*", 1, 1, func(c Call) Value {
		times := countArg(c, "negative argument")
		c.Budget.String(product(len(text(c)), times))
		return like(str(c), strings.Repeat(text(c), times))
	})
	def("+@", 0, 0, func(c Call) Value { return str(c).Thawed() })
	def("-@", 0, 0, func(c Call) Value { return interp.Freeze(like(str(c), text(c))) })
	def("ljust", 1, 2, func(c Call) Value { return justify(c, 0) })
	def("center", 1, 2, func(c Call) Value { return justify(c, 1) })
	def("rjust", 1, 2, func(c Call) Value { return justify(c, 2) })

	def("<<", 1, 1, func(c Call) Value { return appendTo(c, c.Args[0]) })
	def("concat", 0, many, func(c Call) Value { return appendTo(c, concatenated(c)) })
	def("prepend", 0, many, func(c Call) Value {
		for i, arg := range c.Args {
			c.Args[i] = c.ToStr(arg)
		}
		return replaceBytes(c, window{}, concatenated(c))
	})
	def("replace", 1, 1, func(c Call) Value { return assign(c, c.ToStr(c.Args[0])) })
	def("clear", 0, 0, func(c Call) Value { return assign(c, like(str(c), "")) })

	definePieces("chars", "each_char", 0, func(c Call) *Array { return stringsLike(str(c), characters(c.VM, str(c))) })
	definePieces("lines", "each_line", 2, lines)
	definePieces("bytes", "each_byte", 0, func(c Call) *Array { return byteCodes(c.VM, text(c)) })
	definePieces("codepoints", "each_codepoint", 0, func(c Call) *Array { return codes(c.VM, str(c)) })
	def("upto", 1, 2, Enumerating(func(c Call) Value {
		walkStrings(c.VM, str(c), c.Str(0), truthy(c.Arg(1)), yielding(c))
		return c.Self
	}))
}

func newString(c Call) Value {
	builtinOnly(c)
	options := c.Options("encoding", "capacity")
	made := interp.NewEncoded("", interp.Binary)
	if len(c.Args) > 0 {
		made = like(c.ToStr(c.Args[0]), c.Str(0))
	}
	if encoding := options["encoding"]; encoding != nil {
		c.Send(made, "force_encoding", encoding)
	}
	return made
}

func toSymbol(c Call) Value {
	if str(c).Encoding() != interp.UTF8 && !rubyfmt.IsASCII(text(c)) {
		c.Decline("a binary Symbol")
	}
	if !isValid(str(c)) {
		interp.Raise(interp.EncodingError, "invalid symbol in encoding UTF-8 :%s", rubyfmt.Inspect(text(c)))
	}
	return Symbol(text(c))
}

func quoted(c Call, quote func(string) string) Value {
	c.Budget.String(len(text(c)))
	if str(c).Encoding() != interp.UTF8 {
		quote = rubyfmt.InspectBytes
	}
	return interp.NewString(quote(text(c)))
}

func comparingText(compare func(c Call, a, b *String) Value) interp.Func {
	return func(c Call) Value {
		if other, isString := c.TryStr(c.Args[0]); isString {
			if c.Name() != "<=>" && !compatible(str(c), other) {
				return nil
			}
			return compare(c, str(c), other)
		}
		if _, isObject := c.Args[0].(*interp.Object); isObject && !c.MethodOf(c.Args[0], "<=>").IsNative() {
			return c.Unsupported() // Ruby asks the other side
		}
		return nil
	}
}

// justify pads the receiver, with so many halves of the padding on its left.
func justify(c Call, halves int) Value {
	missing, pad := c.Int(0)-length(str(c), text(c)), like(str(c), " ")
	if len(c.Args) == 2 {
		pad = c.ToStr(c.Args[1])
	}
	if pad.Text() == "" {
		badArgument("zero width padding")
	}
	missing = max(missing, 0)
	c.Budget.String(missing)
	padding := func(count int) string {
		size := length(pad, pad.Text())
		return strings.Repeat(pad.Text(), count/size) + pad.Text()[:offsetOf(pad, pad.Text(), count%size)]
	}
	left := missing * halves / 2
	return interp.NewEncoded(padding(left)+text(c)+padding(missing-left), joinedEncoding(text(c), str(c).Encoding(), pad))
}

// appendable converts what << accepts: a string, or the code of a character.
func appendable(c Call, v Value) *String {
	if !isInteger(v) {
		return c.ToStr(v)
	}
	if code, small := v.(Int); !small || code >= utf8.RuneSelf {
		c.TrustEncoding(str(c))
	}
	if str(c).Encoding() == interp.UTF8 {
		return character(v, interp.UTF8)
	}
	return character(v, interp.Binary)
}

func appendTo(c Call, v Value) Value {
	s, tail := str(c), appendable(c, v)
	c.Budget.GrowString(len(s.Text())+len(tail.Text()), len(tail.Text()))
	s.SetEncoding(joinedEncoding(s.Text(), s.Encoding(), tail))
	s.Append(tail.Text())
	return s
}

func concatenated(c Call) *String {
	out := builder{vm: c.VM, encoding: str(c).Encoding()}
	for _, arg := range c.Args {
		out.add(appendable(c, arg))
	}
	return out.result()
}

// definePieces defines a method that lists parts of a string, and its twin that yields them.
func definePieces(lister, iterator string, mostArgs int, pieces func(c Call) *Array) {
	method := func(c Call) Value { return listOrYield(c, pieces(c)) }
	interp.StringClass.Def(lister, 0, mostArgs, method)
	interp.StringClass.Def(iterator, 0, mostArgs, Enumerating(method))
}

func listOrYield(c Call, pieces *Array) Value {
	if c.Block == nil {
		return pieces
	}
	for _, piece := range pieces.Elems() {
		c.Yield(piece)
	}
	return c.Self
}

func byteCodes(vm *VM, text string) *Array {
	vm.Budget.Collection(len(text))
	list := make([]Value, len(text))
	for i := range list {
		list[i] = Int(text[i])
	}
	return interp.NewArray(list...)
}

func codes(vm *VM, s *String) *Array {
	checkValid(s)
	var list []Value
	for _, character := range characters(vm, s) {
		list = append(list, Int(codeOf(character)))
	}
	return interp.NewArray(list...)
}

func lines(c Call) *Array {
	chomps := truthy(c.Options("chomp")["chomp"])
	separator := "\n"
	if len(c.Args) > 1 {
		interp.RaiseArity(len(c.Args), 0, 1)
	}
	if len(c.Args) == 1 && (text(c) != "" || c.Args[0] == nil) {
		if c.Args[0] == nil {
			return interp.NewArray(like(str(c), text(c)))
		}
		separator = textArg(c, 0)
	}
	if separator == "" {
		c.Unsupported()
	}
	var list []string
	for line := range strings.SplitAfterSeq(text(c), separator) {
		if line == "" {
			break
		}
		if chomps && strings.HasSuffix(line, separator) {
			line = chomp(line, separator)
		}
		c.Budget.GrowCollection(len(list), 1)
		list = append(list, line)
	}
	return stringsLike(str(c), list)
}
