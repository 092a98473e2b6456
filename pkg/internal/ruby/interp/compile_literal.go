package interp

import (
	"slices"
	"strings"
	"sync/atomic"

	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/ruby/syntax"
	"troupe/pkg/internal/rubyfmt"
)

func (c *compiler) str(n *syntax.Str) expr {
	text, encoding := n.Value, c.encoding
	if c.frozenStrings {
		return constant(c.frozen(text))
	}
	return func(*frame) Value { return NewEncoded(text, encoding) }
}

func (c *compiler) frozen(text string) *String { return Freeze(NewEncoded(text, c.encoding)) }

// readOnly is value for a result that is neither changed nor kept as it is, so that
// a string literal need not be made anew.
func (c *compiler) readOnly(node syntax.Node) expr {
	if n, ok := node.(*syntax.Str); ok {
		return constant(c.frozen(n.Value))
	}
	return c.value(node)
}

func (c *compiler) rational(n *syntax.Rational) expr {
	numerator, denominator := NewInteger(n.Value.Num()), NewInteger(n.Value.Denom())
	return func(f *frame) Value {
		f.line = int32(n.Pos)
		return f.vm.Send(KernelModule, "Rational", numerator, denominator)
	}
}

// message is an interpolated string.
type message struct {
	parts    []expr
	line     int32
	encoding Encoding
}

// usualParts is how many parts of a message are held on the stack.
const usualParts = 12

func (c *compiler) message(line syntax.Pos, nodes []syntax.Node) *message {
	m := &message{parts: make([]expr, len(nodes)), line: int32(line), encoding: c.encoding}
	for i, node := range nodes {
		m.parts[i] = c.unbroken(node, c.readOnly)
	}
	return m
}

// finish joins the parts, of which the first may have been evaluated. As in Ruby, a part that is
// a string is read only at the end, so a later part may still change it.
func (m *message) finish(f *frame, evaluated []Value) *String {
	type piece struct {
		held *String
		text string // if nothing is held
	}
	var room [usualParts]piece
	vm, pieces := f.vm, room[:0]
	for i, part := range m.parts {
		var v Value
		if i < len(evaluated) {
			v = evaluated[i]
		} else {
			v = part(f)
		}
		f.line = m.line
		vm.BreakSeal(v)
		held, text := vm.Interpolated(v)
		pieces = append(pieces, piece{held, text})
	}
	size, plain := 0, true
	for _, p := range pieces {
		if size += len(p.text); p.held != nil {
			size, plain = size+len(p.held.text), plain && p.held.enc == m.encoding
		}
	}
	if len(pieces) == 1 && pieces[0].held != nil && pieces[0].held.enc == m.encoding {
		return NewEncoded(pieces[0].held.text, m.encoding)
	}
	if plain && size < longText {
		var text strings.Builder
		text.Grow(size)
		for _, p := range pieces {
			if p.held != nil {
				p.text = p.held.text
			}
			text.WriteString(p.text)
		}
		return NewEncoded(text.String(), m.encoding)
	}
	s := NewEncoded("", m.encoding)
	if len(pieces) > 1 && pieces[0].held != nil && pieces[0].held.enc != ASCII {
		s.enc = pieces[0].held.enc // Ruby starts from a copy of the first part
	}
	if size < longText { // a long start is continued in place
		s.reserve(size)
	}
	for _, p := range pieces {
		if p.held != nil {
			if p.held.enc == Binary { // a string in US-ASCII takes the encoding of any part
				vm.TrustEncoding(s)
			}
			vm.appendValue(s, p.held)
		} else {
			vm.appendText(s, p.text)
		}
	}
	return s
}

// peek is finish for a result that is only read, at once.
func (m *message) peek(f *frame) *String {
	if len(m.parts) != 1 {
		return m.finish(f, nil)
	}
	v := m.parts[0](f)
	if s, ok := v.(*String); ok && s.enc == m.encoding {
		f.vm.BreakSeal(s)
		return s
	}
	return m.finish(f, []Value{v})
}

func (c *compiler) interpolation(line syntax.Pos, nodes []syntax.Node) expr {
	m := c.message(line, nodes)
	return func(f *frame) Value { return m.finish(f, nil) }
}

// appendValue is s << "#{v}".
func (vm *VM) appendValue(s *String, v Value) {
	other, text := vm.Interpolated(v)
	if other == nil {
		vm.appendText(s, text)
		return
	}
	if other.enc != s.enc && !rubyfmt.IsASCII(other.text) {
		if !rubyfmt.IsASCII(s.text) {
			vm.Decline("joining strings of different encodings")
		}
		s.SetEncoding(other.enc)
	}
	if s.text == "" && len(other.text) >= longText {
		s.willChange(s, s.Origin())
		s.continueFrom(other)
		return
	}
	vm.appendText(s, other.text)
}

func (vm *VM) appendText(s *String, text string) {
	vm.Budget.GrowString(len(s.text)+len(text), len(text))
	s.Append(text)
}

// usualOutput bounds the room that a template gets before it needs it.
const usualOutput = 2 << 10

func (c *compiler) emit(n *syntax.Emit) expr {
	buffer, text, line := localVar(n.Buffer), n.Text, int32(n.Pos)
	if n.Value == nil {
		literal, ascii := c.frozen(text), rubyfmt.IsASCII(text)
		*c.emitted += len(text)
		emitted := c.emitted
		return func(f *frame) Value {
			s, ok := buffer(f).(*String)
			switch {
			case !ok:
				return f.vm.Send(buffer(f), "<<", literal)
			case ascii:
				if len(text) > s.spare() && len(s.text) < longText && !s.frozen { // spares the output its first doublings
					s.reserve(min(*emitted+*emitted/4+minGrowth, usualOutput))
				}
				f.vm.appendText(s, text)
			default:
				f.vm.appendValue(s, literal)
			}
			return s
		}
	}
	value := c.readOnly(n.Value)
	return func(f *frame) Value {
		target, v := buffer(f), value(f)
		f.line = line
		s, ok := target.(*String)
		if !ok {
			return f.vm.Send(target, "<<", f.vm.Send(v, "to_s"))
		}
		f.vm.appendValue(s, v)
		return s
	}
}

// regexp compiles a literal. If it has parts that vary, lent gives the VM's one object for lending in place of a new one.
func (c *compiler) regexp(n *syntax.Regexp) (given, lent expr) {
	if strings.ContainsAny(n.Flags, "es") {
		return declining(n, "a regular expression in a Japanese encoding"), nil
	}
	var flags regex.Flags
	for _, letter := range n.Flags {
		flags |= regexpFlags[letter]
	}
	source := c.message(n.Pos, n.Parts)
	build := func(f *frame) *regex.Regexp {
		text := source.peek(f)
		f.line = source.line
		return f.vm.CompileRegexp(text, flags)
	}
	if areStrings(n.Parts) {
		var shared atomic.Pointer[Object]
		return func(f *frame) Value {
			if shared.Load() == nil {
				shared.CompareAndSwap(nil, NewSharedObject(RegexpClass, build(f)))
			}
			return shared.Load()
		}, nil
	}
	if strings.Contains(n.Flags, "o") {
		return declining(n, "the o flag of a regular expression"), nil
	}
	given = func(f *frame) Value { return Freeze(f.vm.NewObject(RegexpClass, build(f))) }
	return given, func(f *frame) Value {
		re, vm := build(f), f.vm
		if vm.lentRegexp == nil {
			vm.lentRegexp = NewSharedObject(RegexpClass, nil)
		}
		vm.lentRegexp.Data = re
		return vm.lentRegexp
	}
}

var regexpFlags = map[rune]regex.Flags{
	'i': regex.IgnoreCase, 'x': regex.Extended, 'm': regex.Multiline, 'u': regex.FixedEncoding, 'n': regex.NoEncoding,
}

// usualSplat is the room on the stack for what splats add.
const usualSplat = 4

// list compiles values that may be splats. The result lies on the stack, and the caller releases it.
func (c *compiler) list(nodes []syntax.Node) func(f *frame) []Value {
	items, splats := make([]expr, len(nodes)), make([]bool, len(nodes))
	for i, node := range nodes {
		if splat, ok := node.(*syntax.Splat); ok {
			node, splats[i] = splat.Value, true
		}
		items[i] = c.value(node)
	}
	if !slices.Contains(splats, true) {
		return func(f *frame) []Value { return f.pushEvaluated(items) }
	}
	return func(f *frame) []Value {
		values := f.vm.push(len(items) + usualSplat)[:0]
		for i, item := range items {
			if !splats[i] {
				values = append(values, item(f))
				continue
			}
			spread := f.vm.Splat(item(f))
			f.vm.Budget.GrowCollection(len(values)+len(spread), len(spread))
			values = append(values, spread...)
		}
		return values
	}
}

func (c *compiler) array(n *syntax.Array) expr {
	elems := c.list(n.Elems)
	return func(f *frame) Value {
		mark := f.vm.top
		return f.vm.release(mark, ArrayOf(elems(f)...))
	}
}

func (c *compiler) hash(n *syntax.Hash) expr {
	type pair struct{ key, value expr }
	pairs := make([]pair, len(n.Pairs))
	for i, p := range n.Pairs {
		if p.Key != nil {
			pairs[i].key = c.readOnly(p.Key)
		}
		pairs[i].value = c.value(p.Value)
	}
	return func(f *frame) Value {
		hash := NewHash(len(pairs))
		for _, p := range pairs {
			if p.key != nil {
				hash.Set(p.key(f), p.value(f))
				continue
			}
			for key, value := range f.vm.ToHash(p.value(f)).All() {
				hash.Set(key, value)
			}
		}
		return hash
	}
}

func (c *compiler) rangeLiteral(n *syntax.Range) expr {
	from, to, exclusive, line := c.value(n.From), c.value(n.To), n.Exclusive, int32(n.Pos)
	return func(f *frame) Value {
		first, last := from(f), to(f)
		f.line = line
		return f.vm.NewRange(first, last, exclusive)
	}
}

// NewRange returns a range, or raises if its ends cannot be compared.
func (vm *VM) NewRange(from, to Value, exclusive bool) *Range {
	_, fromInt := from.(Int)
	_, toInt := to.(Int)
	if from != nil && to != nil && (!fromInt || !toInt) && vm.Send(from, "<=>", to) == nil {
		Raise(ArgumentError, "bad value for range")
	}
	return &Range{from, to, exclusive}
}
