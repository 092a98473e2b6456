// Package decode reads JSON, YAML and HOCON into Puppet values, as Ruby reads them.
package decode

import (
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// maxJSONDepth is the limit of Ruby's parser.
const maxJSONDepth = 100

// JSON reads one value. Like Ruby, it allows comments and unknown escapes. The
// strings of the result are parts of text, and keep all of it alive. An error
// is a *diag.Error with a line and a column, and quotes nothing of the text.
func JSON(text string) (value.Value, error) {
	d := jsonDecoder{text: text, stack: make([]value.Value, 0, min(len(text)/2, 256))}
	var root value.Value
	if err := diag.Catch(func() {
		root = d.value(0)
		if d.next(); d.at < len(text) {
			d.fail("the end of the JSON text")
		}
	}); err != nil {
		return nil, err
	}
	return root, nil
}

type jsonDecoder struct {
	text  string
	at    int
	stack []value.Value // the parts of unfinished arrays and objects, so that each is allocated once
}

func (d *jsonDecoder) fail(expected string) {
	before := d.text[:min(d.at, len(d.text))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	at := diag.Pos{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1}
	panic(diag.Errorf(diag.Compile, "expected %s here", expected).At(at))
}

func (d *jsonDecoder) peek() byte {
	if d.at < len(d.text) {
		return d.text[d.at]
	}
	return 0
}

// next passes space and comments, and returns the byte after them, or 0.
func (d *jsonDecoder) next() byte {
	for ; d.at < len(d.text); d.at++ {
		switch c := d.text[d.at]; c {
		case ' ', '\n', '\t', '\r':
		case '/':
			d.skipComment()
		default:
			return c
		}
	}
	return 0
}

// skipComment stops at the comment's last byte.
func (d *jsonDecoder) skipComment() {
	rest, closer := d.text[d.at:], "\n"
	if strings.HasPrefix(rest, "/*") {
		closer = "*/"
	} else if !strings.HasPrefix(rest, "//") {
		d.fail("a comment")
	}
	length := strings.Index(rest[2:], closer)
	if length < 0 {
		d.fail("a comment that ends")
	}
	d.at += 1 + length + len(closer)
}

func (d *jsonDecoder) value(depth int) value.Value {
	switch c := d.next(); {
	case c == '"':
		return value.String(d.string())
	case (c == '{' || c == '[') && depth == maxJSONDepth:
		d.fail("JSON that nests at most 100 deep")
	case c == '{':
		return d.object(depth + 1)
	case c == '[':
		return d.array(depth + 1)
	case c == '-' || c >= '0' && c <= '9':
		return d.number()
	case d.word("true"):
		return value.Bool(true)
	case d.word("false"):
		return value.Bool(false)
	case !d.word("null"):
		d.fail("a JSON value")
	}
	return value.Undef
}

func (d *jsonDecoder) word(word string) bool {
	found := strings.HasPrefix(d.text[d.at:], word)
	if found {
		d.at += len(word)
	}
	return found
}

// more passes the opening bracket or a comma and reports true, or passes the closer.
func (d *jsonDecoder) more(first bool, closer byte) bool {
	if first {
		d.at++
	}
	switch c := d.next(); {
	case c == closer:
		d.at++
		return false
	case first:
	case c == ',':
		d.at++
	default:
		d.fail("',' or '" + string(closer) + "'")
	}
	return true
}

func (d *jsonDecoder) array(depth int) value.Value {
	base := len(d.stack)
	for d.more(len(d.stack) == base, ']') {
		item := d.value(depth)
		d.stack = append(d.stack, item)
	}
	items := make([]value.Value, len(d.stack)-base)
	copy(items, d.stack[base:])
	d.stack = d.stack[:base]
	return value.NewArray(items...)
}

func (d *jsonDecoder) object(depth int) value.Value {
	base := len(d.stack)
	for d.more(len(d.stack) == base, '}') {
		if d.next() != '"' {
			d.fail("a key in double quotes")
		}
		key := value.String(d.string())
		if d.next() != ':' {
			d.fail("':'")
		}
		d.at++
		entry := d.value(depth)
		d.stack = append(d.stack, key, entry)
	}
	hash := value.NewHash((len(d.stack) - base) / 2)
	for i := base; i < len(d.stack); i += 2 {
		hash.Put(d.stack[i], d.stack[i+1])
	}
	d.stack = d.stack[:base]
	return hash
}

func (d *jsonDecoder) digits() {
	start := d.at
	for c := d.peek(); c >= '0' && c <= '9'; c = d.peek() {
		d.at++
	}
	if d.at == start {
		d.fail("a digit")
	}
}

func (d *jsonDecoder) number() value.Value {
	start := d.at
	if d.word("-"); !d.word("0") {
		d.digits()
	}
	whole := d.at
	if d.word(".") {
		d.digits()
	}
	if d.word("e") || d.word("E") {
		if !d.word("+") {
			d.word("-")
		}
		d.digits()
	}
	text := d.text[start:d.at]
	if d.at > whole {
		number, _ := strconv.ParseFloat(text, 64) // out of range is an infinity, in Ruby too
		return value.Float(number)
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value.Int(number)
	}
	number, _ := new(big.Int).SetString(text, 10)
	return bigInteger(number)
}

func bigInteger(number *big.Int) value.Value {
	return &value.Opaque{Class: "Integer", Text: number.String(), Payload: number}
}

func (d *jsonDecoder) string() string {
	var unescaped []byte
	for d.at++; ; {
		text, start, end := d.text, d.at, d.at
		for end < len(text) && text[end] >= ' ' && text[end] != '"' && text[end] != '\\' {
			end++
		}
		switch d.at = end; d.peek() {
		case '"':
			d.at++
			if unescaped == nil {
				return text[start:end]
			}
			return string(unescaped) + text[start:end]
		case '\\':
			unescaped = d.escape(append(unescaped, text[start:end]...))
		default:
			d.fail("the closing quote")
		}
	}
}

func (d *jsonDecoder) escape(to []byte) []byte {
	d.at++
	c := d.peek()
	if c < ' ' {
		d.fail("an escape")
	}
	d.at++
	if known := strings.IndexByte("bfnrt", c); known >= 0 {
		return append(to, "\b\f\n\r\t"[known])
	}
	if c != 'u' {
		return append(to, c)
	}
	code := d.hex()
	if code&0xfc00 == 0xd800 && d.word(`\u`) {
		code = utf16.DecodeRune(code, 0xdc00|d.hex()&0x3ff)
	}
	if utf16.IsSurrogate(code) { // Ruby encodes a lone one like any other character
		return append(to, 0xed, 0x80|byte(code>>6)&0x3f, 0x80|byte(code)&0x3f)
	}
	return utf8.AppendRune(to, code)
}

func (d *jsonDecoder) hex() rune {
	code, err := strconv.ParseUint(d.text[d.at:min(d.at+4, len(d.text))], 16, 16)
	if err != nil {
		d.fail("four hexadecimal digits")
	}
	d.at = min(d.at+4, len(d.text))
	return rune(code)
}
