package stdlib

import (
	"fmt"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/laxjson"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

var (
	jsonModule         = module("JSON")
	jsonError          = interp.DefineClass(jsonModule, "JSONError", interp.StandardError)
	jsonParserError    = interp.DefineClass(jsonModule, "ParserError", jsonError)
	jsonNestingError   = interp.DefineClass(jsonModule, "NestingError", jsonParserError)
	jsonGeneratorError = interp.DefineClass(jsonModule, "GeneratorError", jsonError)
	jsonStateClass     = interp.DefineClass(jsonModule, "State", interp.ObjectClass)
)

// jsonStyle is the Data of a JSON::State.
type jsonStyle struct {
	indent, space, spaceBefore, objectBreak, arrayBreak string
	maxNesting, depth                                   int // a maxNesting of 0 is none
	// A closing bracket is indented if its kind of break was given, even as "".
	breaksObjects, breaksArrays      bool
	allowNaN, asciiOnly, escapeSlash bool
}

var (
	compactJSON = jsonStyle{maxNesting: laxjson.MaxDepth}
	prettyJSON  = jsonStyle{indent: "  ", space: " ", objectBreak: "\n", arrayBreak: "\n", breaksObjects: true, breaksArrays: true, maxNesting: laxjson.MaxDepth}
)

// with returns the style changed by a hash of options, or replaced by a JSON::State.
func (style jsonStyle) with(vm *interp.VM, given value) jsonStyle {
	if other, ok := interp.DataOf[jsonStyle](given); ok {
		return other
	}
	if _, isArray := given.(*interp.Array); isArray {
		vm.Decline("options of JSON in an array")
	}
	for name, option := range optionHash(vm, given) {
		text := map[string]*string{
			"indent": &style.indent, "space": &style.space, "space_before": &style.spaceBefore,
			"object_nl": &style.objectBreak, "array_nl": &style.arrayBreak,
		}[name]
		switch set := interp.Truthy(option); {
		case text != nil && set:
			*text = vm.ToStr(option).Text()
			style.breaksObjects = style.breaksObjects || name == "object_nl"
			style.breaksArrays = style.breaksArrays || name == "array_nl"
		case name == "max_nesting":
			style.maxNesting = intOrZero(vm, option)
		case name == "depth":
			style.depth = intOrZero(vm, option)
		case name == "allow_nan":
			style.allowNaN = set
		case name == "ascii_only":
			style.asciiOnly = set
		case name == "escape_slash":
			style.escapeSlash = set
		}
	}
	return style
}

func intOrZero(vm *interp.VM, option value) int {
	if !interp.Truthy(option) {
		return 0
	}
	return vm.ToInt(option)
}

type jsonWriter struct {
	jsonStyle
	vm  *interp.VM
	out []byte
}

func generateJSON(vm *interp.VM, v value, style jsonStyle) value {
	w := jsonWriter{jsonStyle: style, vm: vm, out: make([]byte, 0, 128)}
	w.write(v)
	return made(vm, string(w.out), interp.UTF8)
}

func (w *jsonWriter) text(text string) { w.out = append(w.out, text...) }

func (w *jsonWriter) write(v value) {
	w.vm.Budget.Tick()
	w.vm.Budget.GrowString(len(w.out), 0)
	switch v := v.(type) {
	case nil:
		w.text("null")
	case interp.Bool:
		w.out = strconv.AppendBool(w.out, bool(v))
	case interp.Int:
		w.out = strconv.AppendInt(w.out, int64(v), 10)
	case *interp.Bignum:
		w.out = v.Big.Append(w.out, 10)
	case interp.Float:
		text := rubyfmt.Float(float64(v))
		if !w.allowNaN && (math.IsNaN(float64(v)) || math.IsInf(float64(v), 0)) {
			interp.Raise(jsonGeneratorError, "%s not allowed in JSON", text)
		}
		w.text(text)
	case *interp.String:
		if v.Encoding() == interp.Binary && !rubyfmt.IsASCII(v.Text()) {
			w.vm.Decline("JSON of a binary string")
		}
		w.quote(v.Text())
	case *interp.Array:
		w.array(v)
	case *interp.Hash:
		w.object(v)
	default:
		w.text(w.vm.ToStr(w.vm.Send(v, "to_json", w.vm.NewObject(jsonStateClass, w.jsonStyle))).Text())
	}
}

func (w *jsonWriter) enter(bracket string) {
	w.depth++
	if w.maxNesting != 0 && w.depth > w.maxNesting {
		interp.Raise(jsonNestingError, "nesting of %d is too deep", w.depth)
	}
	budget.CheckNesting(max(w.depth, -w.depth))
	w.text(bracket)
}

func (w *jsonWriter) margin() {
	for range w.depth {
		w.text(w.indent)
		w.vm.Budget.GrowString(len(w.out), 0)
	}
}

func (w *jsonWriter) leave(breaks bool, lineBreak, bracket string) {
	w.depth--
	if breaks {
		w.text(lineBreak)
		w.margin()
	}
	w.text(bracket)
}

func (w *jsonWriter) array(array *interp.Array) {
	w.enter("[")
	w.text(w.arrayBreak)
	for i := 0; i < array.Len(); i++ {
		if i > 0 {
			w.text(",")
			w.text(w.arrayBreak)
		}
		w.margin()
		w.write(array.At(i))
	}
	w.leave(w.breaksArrays, w.arrayBreak, "]")
}

func (w *jsonWriter) object(hash *interp.Hash) {
	w.enter("{")
	separator := ""
	for key, item := range hash.All() {
		w.text(separator)
		w.text(w.objectBreak)
		w.margin()
		w.quote(w.vm.ToS(key))
		w.text(w.spaceBefore)
		w.text(":")
		w.text(w.space)
		w.write(item)
		separator = ","
	}
	w.leave(w.breaksObjects, w.objectBreak, "}")
}

var jsonEscapes = [...]string{'"': `\"`, '\\': `\\`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func (w *jsonWriter) quote(text string) {
	if !utf8.ValidString(text) {
		interp.Raise(jsonGeneratorError, "source sequence is illegal/malformed utf-8")
	}
	w.text(`"`)
	for _, r := range text {
		switch {
		case int(r) < len(jsonEscapes) && jsonEscapes[r] != "":
			w.text(jsonEscapes[r])
		case r == '/' && w.escapeSlash:
			w.text(`\/`)
		case r < ' ' || r >= utf8.RuneSelf && w.asciiOnly:
			for _, unit := range utf16.AppendRune(nil, r) {
				w.out = fmt.Appendf(w.out, `\u%04x`, unit)
			}
		default:
			w.out = utf8.AppendRune(w.out, r)
		}
	}
	w.text(`"`)
}

func init() {
	jsonModule.DefConst("VERSION", str("2.6.1"))
	for names, style := range map[string]jsonStyle{"generate unparse": compactJSON, "pretty_generate pretty_unparse": prettyJSON, "fast_generate": {}} {
		jsonModule.DefFunction(names, 1, 2, func(c call) value { return generateJSON(c.VM, c.Args[0], style.with(c.VM, c.Arg(1))) })
	}
	jsonModule.DefFunction("dump", 1, 3, func(c call) value {
		text := generateJSON(c.VM, c.Args[0], jsonStyle{allowNaN: true})
		if c.Arg(1) == nil && c.Arg(2) == nil {
			return text
		}
		if _, isObject := c.Args[1].(*interp.Object); !isObject || c.Arg(2) != nil {
			return c.Unsupported()
		}
		c.Send(c.Args[1], "write", text)
		return c.Args[1]
	})
	interp.ObjectClass.Def("to_json", 0, 1, func(c call) value {
		subject := c.Self
		switch subject.(type) {
		case interp.Symbol, *interp.Range, *interp.Proc, *interp.Class, *interp.Object:
			subject = c.Send(subject, "to_s")
		}
		return generateJSON(c.VM, subject, compactJSON.with(c.VM, c.Arg(0)))
	})
}
