package rubyfmt

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
)

// Arg is an argument of Sprintf.
type Arg interface {
	ToS() string     // for %s
	Inspect() string // for %p
	Scalar() Scalar  // for the numeric formats and %c
	// Key is for %{name} and %<name>. Sprintf calls it only on KindHash.
	Key(name string) (Arg, bool)
}

// Kind is what Sprintf needs to know of an argument's class.
type Kind uint8

// The kinds of argument.
const (
	KindOther Kind = iota
	KindInteger
	KindFloat
	KindString
	KindHash
)

// Scalar is an argument's plain value. It is itself an Arg, for the three kinds that have one.
type Scalar struct {
	Kind    Kind
	Integer *big.Int
	Float   float64
	Text    string // the string; for KindOther and KindHash, the class, or "nil"
}

// FloatArg returns f as an argument.
func FloatArg(f float64) Scalar { return Scalar{Kind: KindFloat, Float: f} }

// StringArg returns s as an argument.
func StringArg(s string) Scalar { return Scalar{Kind: KindString, Text: s} }

// ToS implements Arg.
func (s Scalar) ToS() string {
	switch s.Kind {
	case KindInteger:
		return s.Integer.String()
	case KindFloat:
		return Float(s.Float)
	}
	return s.Text
}

// Inspect implements Arg.
func (s Scalar) Inspect() string {
	if s.Kind == KindString {
		return Inspect(s.Text)
	}
	return s.ToS()
}

// Scalar implements Arg.
func (s Scalar) Scalar() Scalar { return s }

// Key implements Arg.
func (s Scalar) Key(string) (Arg, bool) { return nil, false }

// Error is the exception that Ruby would raise, in Ruby's words, which rescuing code can read.
type Error struct {
	Class   string // such as "ArgumentError"
	Message string
}

func (e *Error) Error() string { return e.Message }

func raise(class, format string, args ...any) { panic(&Error{class, fmt.Sprintf(format, args...)}) }

func badFormat(format string, args ...any) { raise("ArgumentError", format, args...) }

// Sprintf is Ruby's sprintf. Its error is an *Error.
func Sprintf(b *budget.Budget, format string, args ...Arg) (text string, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	f := formatter{budget: b, rest: format, args: args}
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(f.rest, "%")
		out.WriteString(plain)
		if !found {
			return out.String(), nil
		}
		f.rest = rest
		field := f.field()
		b.GrowString(out.Len()+len(field), len(field))
		out.WriteString(field)
	}
}

type formatter struct {
	budget     *budget.Budget
	rest       string
	args       []Arg
	taken      int
	addressing string // "unnumbered", "numbered" or "named", which cannot be mixed
}

type directive struct {
	left, zero, plus, space, alternate bool
	width, precision                   int // -1 when absent
	arg                                Arg
}

func (f *formatter) field() string {
	if f.rest == "" {
		badFormat("incomplete format specifier; use %%%% (double %%) instead")
	}
	d := directive{width: -1, precision: -1}
	for {
		if f.rest == "" {
			return f.bare(&d, "%")
		}
		letter := f.rest[0]
		if letter >= '1' && letter <= '9' {
			f.positionOrWidth(&d)
			continue
		}
		f.rest = f.rest[1:]
		switch letter {
		case '-', '0', '+', ' ', '#':
			d.setFlag(letter)
		case '*':
			width := f.star()
			d.left = d.left || width < 0
			f.setWidth(&d, max(width, -width))
		case '.':
			f.setPrecision(&d)
		case '<':
			d.arg = f.named("<", ">")
		case '{':
			return d.text(f.named("{", "}").ToS())
		case '%':
			return f.bare(&d, "%")
		case '\n', 0:
			return f.bare(&d, "%"+string(letter))
		default:
			return f.convert(&d, letter)
		}
	}
}

func (f *formatter) bare(d *directive, text string) string {
	if d.left || d.zero || d.plus || d.space || d.alternate || d.width >= 0 || d.precision >= 0 {
		badFormat("invalid format character - %%")
	}
	return text
}

func (d *directive) setFlag(letter byte) {
	if d.precision >= 0 {
		badFormat("flag after precision")
	}
	if d.width >= 0 {
		badFormat("flag after width")
	}
	d.left, d.zero, d.plus = d.left || letter == '-', d.zero || letter == '0', d.plus || letter == '+'
	d.space, d.alternate = d.space || letter == ' ', d.alternate || letter == '#'
}

func (f *formatter) number(what string) (number int) {
	for ; f.rest != "" && isDigit(rune(f.rest[0])); f.rest = f.rest[1:] {
		if number = number*10 + int(f.rest[0]-'0'); number > math.MaxInt32 {
			badFormat("%s too big", what)
		}
	}
	if f.rest == "" {
		badFormat("malformed format string - %%*[0-9]")
	}
	return number
}

func (f *formatter) take(prefix string) (found bool) {
	f.rest, found = strings.CutPrefix(f.rest, prefix)
	return found
}

func (f *formatter) positionOrWidth(d *directive) {
	switch number := f.number("width"); {
	case !f.take("$"):
		f.setWidth(d, number)
	case d.arg != nil:
		badFormat("value given twice - %d$", number)
	default:
		d.arg = f.numbered("numbered", number)
	}
}

func (f *formatter) setWidth(d *directive, width int) {
	if d.width >= 0 {
		badFormat("width given twice")
	}
	if d.precision >= 0 {
		badFormat("width after precision")
	}
	f.budget.String(width)
	d.width = width
}

func (f *formatter) setPrecision(d *directive) {
	if d.precision >= 0 {
		badFormat("precision given twice")
	}
	if f.take("*") {
		d.precision = max(f.star(), -1)
	} else {
		d.precision = f.number("precision")
	}
	f.budget.String(max(d.precision, 0))
}

func (f *formatter) star() int {
	start := f.rest
	if number := f.number("val"); f.take("$") {
		return smallInteger(f.numbered("numbered", number).Scalar())
	}
	f.rest = start
	return smallInteger(f.next().Scalar())
}

func (f *formatter) address(by string) {
	if f.addressing != "" && f.addressing != by {
		badFormat("%s arguments mixed with %s", by, f.addressing)
	}
	f.addressing = by
}

func (f *formatter) next() Arg {
	f.taken++
	return f.numbered("unnumbered", f.taken)
}

func (f *formatter) numbered(by string, position int) Arg {
	f.address(by)
	if position < 1 || position > len(f.args) {
		badFormat("too few arguments")
	}
	return f.args[position-1]
}

func (f *formatter) named(opening, closing string) Arg {
	name, rest, closed := strings.Cut(f.rest, closing)
	if !closed {
		badFormat("malformed name - unmatched parenthesis")
	}
	f.rest = rest
	f.address("named")
	if len(f.args) != 1 || f.args[0].Scalar().Kind != KindHash {
		badFormat("one hash required")
	}
	arg, found := f.args[0].Key(name)
	if !found {
		raise("KeyError", "key%s not found", opening+name+closing)
	}
	return arg
}

func (f *formatter) convert(d *directive, verb byte) string {
	if strings.IndexByte("spcdiuxXobBfeEgGaA", verb) < 0 {
		badFormat("malformed format string - %%%c", verb)
	}
	if d.arg == nil {
		d.arg = f.next()
	}
	switch verb {
	case 's':
		return d.text(d.arg.ToS())
	case 'p':
		return d.text(d.arg.Inspect())
	case 'c':
		return d.pad(character(d.arg.Scalar()))
	case 'd', 'i', 'u', 'x', 'X', 'o', 'b', 'B':
		return d.integer(d.arg.Scalar().toInteger(), verb)
	}
	return d.float(d.arg.Scalar(), verb)
}

func (d *directive) text(s string) string {
	count := 0
	for offset := range s {
		if count == d.precision {
			return d.pad(s[:offset])
		}
		count++
	}
	return d.pad(s)
}

func (d *directive) pad(s string) string {
	if d.width <= 0 {
		return s
	}
	padding := strings.Repeat(" ", max(d.width-utf8.RuneCountInString(s), 0))
	if d.left {
		return s + padding
	}
	return padding + s
}

func character(s Scalar) string {
	if s.Kind == KindString {
		if utf8.RuneCountInString(s.Text) != 1 {
			badFormat("%%c requires a character")
		}
		return s.Text
	}
	code := rune(smallInteger(s))
	if code == -1 || code == -2 { // Ruby 3.1 takes them for bytes
		panic(diag.Decline("%%c of a negative number"))
	} else if !utf8.ValidRune(code) {
		badFormat("invalid character")
	}
	return string(code)
}
