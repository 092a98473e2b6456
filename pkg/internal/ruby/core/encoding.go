package core

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

var (
	encodingClass      = interp.DefineClass(interp.ObjectClass, "Encoding", interp.ObjectClass)
	compatibilityError = interp.DefineClass(encodingClass, "CompatibilityError", interp.EncodingError)
	conversionError    = interp.DefineClass(encodingClass, "UndefinedConversionError", interp.EncodingError)
	byteSequenceError  = interp.DefineClass(encodingClass, "InvalidByteSequenceError", interp.EncodingError)
	_                  = interp.DefineClass(encodingClass, "ConverterNotFoundError", interp.EncodingError)

	encodingNames = [...][]string{
		interp.UTF8:   {"UTF-8", "CP65001"},
		interp.Binary: {"ASCII-8BIT", "BINARY"},
		interp.ASCII:  {"US-ASCII", "ASCII"},
	}
	encodings [len(encodingNames)]Value
)

func init() {
	for encoding, names := range encodingNames {
		encodings[encoding] = interp.NewSharedObject(encodingClass, interp.Encoding(encoding))
		for _, name := range names {
			encodingClass.DefConst(strings.ReplaceAll(name, "-", "_"), encodings[encoding])
		}
	}
	encodingClass.UndefSingleton("new")
	encodingClass.DefSingleton("default_external", 0, 0, constantly(encodings[interp.UTF8]))
	encodingClass.DefSingleton("default_internal", 0, 0, constantly(nil))
	encodingClass.DefSingleton("find", 1, 1, func(c Call) Value { return encodings[encodingArg(c, 0)] })
	name := func(c Call) string { return encodingNames[dataOf[interp.Encoding](c)][0] }
	encodingClass.Def("name to_s", 0, 0, func(c Call) Value { return asciiString(name(c)) })
	encodingClass.Def("inspect", 0, 0, func(c Call) Value { return asciiString("#<Encoding:" + name(c) + ">") })
	encodingClass.Def("ascii_compatible?", 0, 0, constantly(interp.True))
	encodingClass.Def("dummy?", 0, 0, constantly(interp.False))

	def := interp.StringClass.Def
	def("encoding", 0, 0, func(c Call) Value {
		c.TrustEncoding(str(c))
		return encodings[str(c).Encoding()]
	})
	def("force_encoding", 1, 1, func(c Call) Value {
		str(c).SetEncoding(encodingArg(c, 0))
		return c.Self
	})
	def("b", 0, 0, func(c Call) Value { return interp.NewEncoded(text(c), interp.Binary) })
	def("ascii_only?", 0, 0, func(c Call) Value { return Bool(rubyfmt.IsASCII(text(c))) })
	def("valid_encoding?", 0, 0, func(c Call) Value { return Bool(isValid(str(c))) })
	def("encode", 0, 3, func(c Call) Value { return encode(c) })
	def("encode!", 0, 3, func(c Call) Value { return assign(c, encode(c)) })
	def("scrub", 0, 1, func(c Call) Value { return scrub(c) })
	def("scrub!", 0, 1, func(c Call) Value {
		if scrubbed := scrub(c); !isValid(str(c)) {
			assign(c, scrubbed)
		}
		return c.Self
	})
}

func encodingArg(c Call, i int) interp.Encoding {
	if encoding, isEncoding := interp.DataOf[interp.Encoding](c.Args[i]); isEncoding {
		return encoding
	}
	name := strings.ToUpper(c.Str(i))
	found := slices.IndexFunc(encodingNames[:], func(names []string) bool { return slices.Contains(names, name) })
	if found < 0 {
		c.Decline("the encoding %s", name)
	}
	return interp.Encoding(found)
}

func inBuffer(describe interp.Func) interp.Func {
	return func(c Call) Value { return interp.InBuffer(c.ToStr(describe(c)).Text()) }
}

func isValid(s *String) bool {
	return s.Encoding() == interp.Binary || s.IsLongASCII() || rubyfmt.IsASCII(s.Text()) || s.Encoding() == interp.UTF8 && utf8.ValidString(s.Text())
}

func checkValid(s *String) {
	if !isValid(s) {
		badArgument("invalid byte sequence in %s", encodingNames[s.Encoding()][0])
	}
}

func compatible(a, b *String) bool {
	return a.Encoding() == b.Encoding() || rubyfmt.IsASCII(a.Text()) || rubyfmt.IsASCII(b.Text())
}

// joinedEncoding is the encoding of head followed by tail. It raises if they cannot be joined.
func joinedEncoding(head string, encoding interp.Encoding, tail *String) interp.Encoding {
	switch {
	case encoding == tail.Encoding() || rubyfmt.IsASCII(tail.Text()):
		return encoding
	case !rubyfmt.IsASCII(head):
		interp.Raise(compatibilityError, "incompatible character encodings: %s and %s", encodingNames[encoding][0], encodingNames[tail.Encoding()][0])
	}
	return tail.Encoding()
}

// textArg returns argument i, which must be comparable with the receiver.
func textArg(c Call, i int) string {
	arg := c.ToStr(c.Args[i])
	joinedEncoding(text(c), str(c).Encoding(), arg)
	return arg.Text()
}

func replacementFor(encoding interp.Encoding) string {
	if encoding == interp.UTF8 {
		return string(utf8.RuneError)
	}
	return "?"
}

// firstCharacter returns the size of the character, or of the broken attempt at one, that starts text.
func firstCharacter(text string, encoding interp.Encoding) (size int, valid bool) {
	if text[0] < utf8.RuneSelf || encoding != interp.UTF8 {
		return 1, text[0] < utf8.RuneSelf || encoding == interp.Binary
	}
	if _, size = utf8.DecodeRuneInString(text); size > 1 {
		return size, true
	}
	for size < len(text) && !utf8.FullRuneInString(text[:size+1]) {
		size++
	}
	return size, false
}

func scrub(c Call) *String {
	if c.Arg(0) != nil && c.Block != nil {
		badArgument("both of block and replacement given")
	}
	if c.Arg(0) != nil && str(c).Encoding() != interp.UTF8 && !rubyfmt.IsASCII(text(c)) {
		textArg(c, 0)
	}
	out := builder{vm: c.VM, encoding: str(c).Encoding()}
	for rest := text(c); rest != ""; {
		size, valid := firstCharacter(rest, str(c).Encoding())
		switch {
		case valid:
			out.write(rest[:size])
		case c.Arg(0) != nil:
			checkValid(c.ToStr(c.Args[0]))
			out.write(c.Str(0))
		case c.Block != nil:
			out.write(c.ToStr(c.Yield(like(str(c), rest[:size]))).Text())
		default:
			out.write(replacementFor(out.encoding))
		}
		rest = rest[size:]
	}
	return out.result()
}

func encode(c Call) *String {
	options := c.Options("invalid", "undef", "replace", "xml", "universal_newline", "crlf_newline", "cr_newline")
	from, to := str(c).Encoding(), str(c).Encoding()
	c.Self = like(str(c), decorate(c, options))
	if len(c.Args) > 0 {
		to = encodingArg(c, 0)
	}
	if slices.Contains(c.Args, nil) {
		c.Unsupported()
	}
	if len(c.Args) > 1 {
		from = encodingArg(c, 1)
	}
	if from == to && options["invalid"] == nil || rubyfmt.IsASCII(text(c)) {
		return interp.NewEncoded(text(c), to)
	}
	replacement := replacementFor(to)
	if options["replace"] != nil {
		replacement = c.ToStr(options["replace"]).Text()
	}
	out := builder{vm: c.VM, encoding: to}
	for rest := text(c); rest != ""; {
		size, valid := firstCharacter(rest, from)
		switch piece := rest[:size]; {
		case valid && (from == to || piece[0] < utf8.RuneSelf):
			out.write(piece)
		case valid && options["xml"] != nil && from == interp.UTF8:
			out.write(fmt.Sprintf("&#x%X;", codeOf(piece)))
		case valid && options["undef"] == Symbol("replace"), !valid && options["invalid"] == Symbol("replace"):
			out.write(replacement)
		case !valid:
			interp.Raise(byteSequenceError, "%s on %s", rubyfmt.InspectBytes(piece), encodingNames[from][0])
		case from == interp.UTF8:
			interp.Raise(conversionError, "%U from UTF-8 to %s", codeOf(piece), encodingNames[to][0])
		default:
			interp.Raise(conversionError, "%s from ASCII-8BIT to UTF-8", rubyfmt.InspectBytes(piece))
		}
		rest = rest[size:]
	}
	return out.result()
}

// decorate applies the options of encode that rewrite line ends or escape for XML.
func decorate(c Call, options map[string]Value) string {
	var changes []string
	switch {
	case truthy(options["universal_newline"]):
		changes = []string{"\r\n", "\n", "\r", "\n"}
	case truthy(options["crlf_newline"]):
		changes = []string{"\n", "\r\n"}
	case truthy(options["cr_newline"]):
		changes = []string{"\n", "\r"}
	}
	quote := ""
	switch options["xml"] {
	case nil:
	case Symbol("attr"):
		quote, changes = `"`, append(changes, `"`, "&quot;", "'", "&apos;")
		fallthrough
	case Symbol("text"):
		changes = append(changes, "&", "&amp;", "<", "&lt;", ">", "&gt;")
	default:
		badArgument("unexpected value for xml option: %s", c.ToS(options["xml"]))
	}
	if changes == nil {
		return text(c)
	}
	decorated := quote + strings.NewReplacer(changes...).Replace(text(c)) + quote
	c.Budget.String(len(decorated))
	return decorated
}

// codeOf returns the code of one character. A lone byte stands for itself.
func codeOf(character string) rune {
	if len(character) == 1 {
		return rune(character[0])
	}
	code, _ := utf8.DecodeRuneInString(character)
	return code
}

// length counts the characters in text, which is all or part of s.
func length(s *String, text string) int {
	if s.Encoding() != interp.UTF8 || s.IsLongASCII() || rubyfmt.IsASCII(text) {
		return len(text)
	}
	return utf8.RuneCountInString(text)
}

// offsetOf returns where character index starts in text, which is all or part of s, or the end.
func offsetOf(s *String, text string, index int) int {
	if s.Encoding() != interp.UTF8 || s.IsLongASCII() || index >= 0 && rubyfmt.IsASCII(text[:min(index, len(text))]) {
		return min(index, len(text))
	}
	for offset := range text {
		index--
		if index < 0 {
			return offset
		}
	}
	return len(text)
}

// characters splits s, leaving each invalid byte by itself.
func characters(vm *VM, s *String) []string {
	vm.Budget.Collection(len(s.Text()))
	if s.Encoding() == interp.UTF8 {
		return strings.Split(s.Text(), "")
	}
	list := make([]string, len(s.Text()))
	for i := range list {
		list[i] = s.Text()[i : i+1]
	}
	return list
}
