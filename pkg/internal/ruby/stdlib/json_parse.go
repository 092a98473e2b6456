package stdlib

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/interp"
)

// jsonReader parses what Ruby's json library does: JSON with comments and lax escapes.
type jsonReader struct {
	vm                                     *interp.VM
	rest                                   string
	maxNesting                             int
	allowNaN, symbolize, freeze, additions bool
}

func (r jsonReader) parse(text, given value) value {
	options := optionHash(r.vm, given)
	declineOptions(r.vm, options, "JSON.parse", "object_class array_class decimal_class create_additions match_string")
	if option, ok := options["max_nesting"]; ok {
		r.maxNesting = intOrZero(r.vm, option)
	}
	if option, ok := options["allow_nan"]; ok {
		r.allowNaN = interp.Truthy(option)
	}
	if _, ok := options["create_additions"]; ok {
		r.additions = false
	}
	r.symbolize, r.freeze = interp.Truthy(options["symbolize_names"]), interp.Truthy(options["freeze"])
	if r.symbolize && r.additions {
		interp.Raise(interp.ArgumentError, "options :symbolize_names and :create_additions cannot be  used in conjunction")
	}
	r.rest = r.vm.ToStr(text).Text()
	r.vm.Budget.String(len(r.rest))
	result := r.value(0)
	if r.rest != "" {
		r.fail()
	}
	return result
}

func (r *jsonReader) fail() { interp.Raise(jsonParserError, "unexpected token at '%s'", r.rest) }

func (r *jsonReader) take(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *jsonReader) skipSpace() {
	for closed := true; closed; {
		r.rest = strings.TrimLeft(r.rest, " \t\r\n")
		switch {
		case r.take("//"):
			_, r.rest, closed = strings.Cut(r.rest, "\n")
		case r.take("/*"):
			_, r.rest, closed = strings.Cut(r.rest, "*/")
		default:
			return
		}
	}
	r.fail()
}

// value reads a value and the space around it.
func (r *jsonReader) value(depth int) (result value) {
	r.vm.Budget.Tick()
	switch r.skipSpace(); {
	case r.take(`"`):
		result = str(r.string())
	case r.take("["):
		array := interp.NewArray()
		r.items(depth+1, "]", func() { array.Push(r.value(depth + 1)) })
		result = array
	case r.take("{"):
		result = r.object(depth + 1)
	case r.take("null"):
	case r.take("true"):
		result = interp.True
	case r.take("false"):
		result = interp.False
	case r.allowNaN && r.take("NaN"):
		result = interp.Float(math.NaN())
	case r.allowNaN && r.take("Infinity"):
		result = interp.Float(math.Inf(1))
	case r.allowNaN && r.take("-Infinity"):
		result = interp.Float(math.Inf(-1))
	default:
		result = r.number()
	}
	if r.skipSpace(); r.freeze {
		interp.Freeze(result)
	}
	return result
}

func (r *jsonReader) items(depth int, closer string, item func()) {
	if r.maxNesting != 0 && depth > r.maxNesting {
		interp.Raise(jsonNestingError, "nesting of %d is too deep", depth)
	}
	budget.CheckNesting(depth)
	if r.skipSpace(); r.take(closer) {
		return
	}
	for count := 1; count == 1 || r.take(","); count++ {
		r.vm.Budget.GrowCollection(count, 1)
		item()
	}
	if !r.take(closer) {
		r.fail()
	}
}

func (r *jsonReader) object(depth int) value {
	hash := interp.NewHash(0)
	r.items(depth, "}", func() {
		if r.skipSpace(); !r.take(`"`) {
			r.fail()
		}
		key := r.string()
		if r.skipSpace(); !r.take(":") {
			r.fail()
		}
		switch {
		case r.additions && key == "json_class":
			r.vm.Decline("JSON.load of a json_class")
		case r.symbolize:
			hash.Set(interp.Symbol(key), r.value(depth))
		default:
			hash.SetString(key, r.value(depth))
		}
	})
	return hash
}

func (r *jsonReader) digits() string {
	digits := r.rest[:len(r.rest)-len(strings.TrimLeft(r.rest, "0123456789"))]
	if digits == "" {
		r.fail()
	}
	r.rest = r.rest[len(digits):]
	return digits
}

func (r *jsonReader) number() value {
	start, isFloat := r.rest, false
	r.take("-")
	if whole := r.digits(); len(whole) > 1 && whole[0] == '0' {
		r.fail()
	}
	if r.take(".") {
		r.digits()
		isFloat = true
	}
	if r.take("e") || r.take("E") {
		_ = r.take("+") || r.take("-")
		r.digits()
		isFloat = true
	}
	text := start[:len(start)-len(r.rest)]
	if isFloat {
		number, _ := strconv.ParseFloat(text, 64) // out of range gives infinity, as in Ruby
		return interp.Float(number)
	}
	return decimalInteger(text)
}

// decimalInteger converts digits with an optional sign.
func decimalInteger(text string) value {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return interp.Int(number)
	}
	number, _ := new(big.Int).SetString(text, 10)
	return interp.NewInteger(number)
}

// string reads what follows an opening quote.
func (r *jsonReader) string() string {
	var out []byte
	for {
		end := strings.IndexFunc(r.rest, func(c rune) bool { return c == '"' || c == '\\' || c < ' ' })
		if end < 0 || r.rest[end] < ' ' {
			r.fail()
		}
		plain := r.rest[:end]
		if r.rest = r.rest[end:]; r.take(`"`) {
			if out == nil {
				return plain
			}
			return string(out) + plain
		}
		out = r.escape(append(out, plain...))
	}
}

func (r *jsonReader) escape(out []byte) []byte {
	if r.take(`\u`) {
		point := r.codeUnit()
		if utf16.IsSurrogate(point) {
			if !r.take(`\u`) {
				r.vm.Decline("JSON with half a surrogate pair")
			}
			if point = utf16.DecodeRune(point, r.codeUnit()); point == utf8.RuneError {
				r.vm.Decline("JSON with half a surrogate pair")
			}
		}
		return utf8.AppendRune(out, point)
	}
	if len(r.rest) < 2 || r.rest[1] < ' ' {
		r.fail()
	}
	c := r.rest[1]
	if index := strings.IndexByte("bfnrt", c); index >= 0 {
		c = "\b\f\n\r\t"[index]
	}
	r.rest = r.rest[2:]
	return append(out, c)
}

func (r *jsonReader) codeUnit() rune {
	unit, err := strconv.ParseUint(r.rest[:min(4, len(r.rest))], 16, 16)
	if err != nil || len(r.rest) < 4 {
		r.fail()
	}
	r.rest = r.rest[4:]
	return rune(unit)
}

// textOrRead returns the text of a string, or all that an IO holds.
func textOrRead(vm *interp.VM, source value) value {
	if _, isObject := source.(*interp.Object); isObject && vm.MethodOf(source, "read") != nil {
		return vm.Send(source, "read")
	}
	return source
}

func init() {
	parse := func(c call, text value) value {
		return jsonReader{vm: c.VM, maxNesting: jsonMaxNesting}.parse(text, c.Arg(1))
	}
	jsonModule.DefFunction("parse", 1, 2, func(c call) value { return parse(c, c.Args[0]) })
	jsonModule.DefFunction("load_file", 1, 2, func(c call) value { return parse(c, str(readFile(c.VM, pathOf(c.VM, c.Args[0])))) })
	jsonModule.DefFunction("parse!", 1, 2, func(c call) value { return jsonReader{vm: c.VM, allowNaN: true}.parse(c.Args[0], c.Arg(1)) })
	jsonModule.DefFunction("load restore", 1, 3, func(c call) value {
		if c.Arg(1) != nil {
			return c.Unsupported()
		}
		text := textOrRead(c.VM, c.Args[0])
		if text == nil || c.ToStr(text).Text() == "" {
			return nil
		}
		return jsonReader{vm: c.VM, allowNaN: true, additions: true}.parse(text, c.Arg(2))
	})
	either := func(c call) value {
		if text, ok := c.TryStr(c.Args[0]); ok {
			return parse(c, text)
		}
		return generateJSON(c.VM, c.Args[0], compactJSON.with(c.VM, c.Arg(1)))
	}
	jsonModule.DefSingleton("[]", 1, 2, either)
	interp.KernelModule.DefPrivate("JSON", 1, 2, either)
}
