// Package laxjson reads what Ruby's json library does: JSON with comments and unknown escapes.
package laxjson

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"troupe/pkg/internal/budget"
)

// MaxDepth is the usual limit of Ruby's parser.
const MaxDepth = 100

// Options adjust Parse.
type Options struct {
	MaxDepth int  // 0 leaves only the limit of package budget
	AllowNaN bool // and the infinities
}

// Builder makes the caller's values. The strings that it gets may be parts of the text.
// It must not keep the slices.
type Builder[V any] interface {
	Null() V
	Bool(bool) V
	Int(int64) V
	BigInt(*big.Int) V
	Float(float64) V
	String(string) V
	Key(string) V
	Array(items []V) V
	Object(keysAndValues []V) V
}

// Error is a fault in the text, of which it quotes nothing.
type Error struct {
	Offset   int
	Expected string
	TooDeep  bool
}

func (e *Error) Error() string { return "expected " + e.Expected + " here" }

// Parse reads one value. Past a limit of package budget it unwinds.
func Parse[V any](text string, options Options, build Builder[V]) (root V, fault *Error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			fault = cause
		default:
			panic(cause)
		}
	}()
	p := parser[V]{scanner: scanner{text: text}, Options: options, build: build, stack: make([]V, 0, min(len(text)/2, 256))}
	root = p.value(0)
	p.next()
	if p.at < len(text) {
		p.fail("the end of the JSON text")
	}
	return root, nil
}

type parser[V any] struct {
	scanner
	Options
	build Builder[V]
	parts int // of all arrays and objects so far
	stack []V // the parts of unfinished arrays and objects, so that each is allocated once
}

func (p *parser[V]) value(depth int) V {
	switch c := p.next(); {
	case c == '"':
		return p.build.String(p.string())
	case c == '{':
		return p.object(p.deeper(depth))
	case c == '[':
		return p.array(p.deeper(depth))
	case p.AllowNaN && p.word("NaN"):
		return p.build.Float(math.NaN())
	case p.AllowNaN && p.word("Infinity"):
		return p.build.Float(math.Inf(1))
	case p.AllowNaN && p.word("-Infinity"):
		return p.build.Float(math.Inf(-1))
	case c == '-' || c >= '0' && c <= '9':
		return p.number()
	case p.word("true"):
		return p.build.Bool(true)
	case p.word("false"):
		return p.build.Bool(false)
	case !p.word("null"):
		p.fail("a JSON value")
	}
	return p.build.Null()
}

func (p *parser[V]) deeper(depth int) int {
	if p.MaxDepth != 0 && depth >= p.MaxDepth {
		panic(&Error{Offset: p.at, Expected: fmt.Sprintf("JSON that nests at most %d deep", p.MaxDepth), TooDeep: true})
	}
	budget.CheckNesting(depth + 1)
	return depth + 1
}

func (p *parser[V]) array(depth int) V {
	base := len(p.stack)
	for p.more(len(p.stack) == base, ']') {
		item := p.value(depth)
		p.stack = append(p.stack, item)
		p.count()
	}
	return p.build.Array(p.pop(base))
}

func (p *parser[V]) object(depth int) V {
	base := len(p.stack)
	for p.more(len(p.stack) == base, '}') {
		if p.next() != '"' {
			p.fail("a key in double quotes")
		}
		key := p.build.Key(p.string())
		if p.next() != ':' {
			p.fail("':'")
		}
		p.at++
		entry := p.value(depth)
		p.stack = append(p.stack, key, entry)
		p.count()
	}
	return p.build.Object(p.pop(base))
}

func (p *parser[V]) count() {
	p.parts++
	budget.CheckCollection(p.parts)
}

func (p *parser[V]) pop(base int) (parts []V) {
	parts, p.stack = p.stack[base:], p.stack[:base]
	return parts
}

func (p *parser[V]) number() V {
	start := p.at
	p.word("-")
	if !p.word("0") {
		p.digits()
	}
	whole := p.at
	if p.word(".") {
		p.digits()
	}
	if p.word("e") || p.word("E") {
		if !p.word("+") {
			p.word("-")
		}
		p.digits()
	}
	text := p.text[start:p.at]
	if p.at > whole {
		number, _ := strconv.ParseFloat(text, 64) // out of range is an infinity, in Ruby too
		return p.build.Float(number)
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return p.build.Int(number)
	}
	number, _ := new(big.Int).SetString(text, 10)
	return p.build.BigInt(number)
}
