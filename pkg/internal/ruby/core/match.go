package core

import (
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

// A haystack is a string as the engines read it, which is as UTF-8: each byte
// of a binary string is widened to the character of that code.
type haystack struct {
	text   string
	narrow []int // the string's offset for each offset in text; nil if they are the same
}

func haystackFor(re *regex.Regexp, s *String) haystack {
	checkValid(s)
	if s.Encoding() == interp.UTF8 || rubyfmt.IsASCII(s.Text()) {
		return haystack{text: s.Text()}
	}
	if options(re)&regex.FixedEncoding != 0 {
		interp.Raise(compatibilityError, "incompatible encoding regexp match (UTF-8 regexp with ASCII-8BIT string)")
	}
	var widened strings.Builder
	var narrow []int
	for offset, b := range []byte(s.Text()) {
		for widened.WriteRune(rune(b)); len(narrow) < widened.Len(); {
			narrow = append(narrow, offset)
		}
	}
	return haystack{widened.String(), append(narrow, len(s.Text()))}
}

func (h haystack) widen(offset int) int {
	if h.narrow != nil {
		offset, _ = slices.BinarySearch(h.narrow, offset)
	}
	return offset
}

func (h haystack) narrowed(offsets []int) []int {
	if h.narrow != nil {
		offsets = slices.Clone(offsets)
		for i, offset := range offsets {
			if offset >= 0 {
				offsets[i] = h.narrow[offset]
			}
		}
	}
	return offsets
}

// matchData is the state of a MatchData. Its methods accept nil, for no match.
type matchData interp.Match

// record sets $~. Its result holds until Ruby code runs.
func (h haystack) record(vm *VM, re *regex.Regexp, s *String, offsets []int) *matchData {
	if offsets == nil {
		vm.SetLastMatch(nil)
		return nil
	}
	return (*matchData)(vm.RecordMatch(re, s.Text(), s.Encoding(), h.narrowed(offsets)))
}

func search(vm *VM, re *regex.Regexp, s *String, from int) *matchData {
	return searchWith(vm, (*regex.Regexp).Find, re, s, from)
}

func searchWith(vm *VM, find func(*regex.Regexp, string, int) []int, re *regex.Regexp, s *String, from int) *matchData {
	in := haystackFor(re, s)
	return in.record(vm, re, s, find(re, in.text, in.widen(from)))
}

// plainText stands for the expression of any match of a plain string, and itself matches everywhere.
var plainText = regex.Literal("")

// pattern returns the expression that has matched. As in Ruby, that of a plain string is made on first need.
func (m *matchData) pattern() *regex.Regexp {
	if m.Regexp == plainText {
		m.Regexp = regex.Literal(m.Text[m.Offsets[0]:m.Offsets[1]])
	}
	return m.Regexp
}

// eachMatch gives next each match in s of the first argument, an expression or a plain string, with $~ set to it.
func eachMatch(c Call, s *String, next func(matchData) bool) {
	var last matchData
	report := func(in haystack, re *regex.Regexp, offsets []int) bool {
		c.Budget.Tick()
		last = matchData{re, s.Text(), s.Encoding(), in.narrowed(offsets)}
		c.RecordMatch(re, last.Text, last.Encoding, last.Offsets)
		return next(last)
	}
	re, isRegexp := RegexpOf(c.Args[0])
	part := ""
	if !isRegexp {
		checkPattern(c)
		if plain := c.ToStr(c.Args[0]); !isValid(plain) { // it could match within a character
			shown := c.Inspect(plain)
			interp.Raise(interp.RegexpError, "invalid multibyte character: /%s/", shown[1:len(shown)-1])
		}
		re, part = plainText, textArg(c, 0)
	}
	if part == "" {
		in := haystackFor(re, s)
		for offsets := range re.All(in.text) {
			if !report(in, re, offsets) {
				break
			}
		}
	} else {
		_, rest, found := strings.Cut(s.Text(), part)
		for ; found; _, rest, found = strings.Cut(rest, part) {
			end := len(s.Text()) - len(rest)
			if !report(haystack{}, re, []int{end - len(part), end}) {
				break
			}
		}
	}
	haystack{}.record(c.VM, last.Regexp, s, last.Offsets) // a block may have changed it
}

func (m *matchData) size() int { return len(m.Offsets) / 2 }

func (m *matchData) window(number int) (window, bool) {
	if m == nil || number < 0 || number >= m.size() || m.Offsets[2*number] < 0 {
		return window{}, false
	}
	return window{m.Offsets[2*number], m.Offsets[2*number+1] - m.Offsets[2*number]}, true
}

func (m *matchData) part(text string) *String { return interp.NewEncoded(text, m.Encoding) }

func (m *matchData) group(number int) Value {
	return (*interp.Match)(m).Group(number)
}

func (m *matchData) groups(first int) *Array {
	list := make([]Value, m.size()-first)
	for i := range list {
		list[i] = m.group(first + i)
	}
	return interp.NewArray(list...)
}

// position gives offset i in characters.
func (m *matchData) position(i int) Value {
	if m == nil || m.Offsets[i] < 0 {
		return nil
	}
	return Int(length(m.part(""), m.Text[:m.Offsets[i]]))
}

func isName(v Value) bool {
	switch v.(type) {
	case Symbol, *String:
		return true
	}
	return false
}

// number resolves a group's name, or its number, which may count from the end.
func (m *matchData) number(vm *VM, selector Value) int {
	if isName(selector) {
		number := m.Regexp.Named(vm.ToName(selector), m.Offsets)
		if number < 0 {
			badIndex("undefined group name reference: %s", vm.ToName(selector))
		}
		return number
	}
	number := vm.ToInt(selector)
	if number < 0 && number+m.size() > 0 {
		return number + m.size()
	}
	return number
}

func mat(c Call) *matchData { return (*matchData)(dataOf[*interp.Match](c)) }

// existingGroup returns the number of the group that the argument names.
func existingGroup(c Call) int {
	number := mat(c).number(c.VM, c.Args[0])
	if !isName(c.Args[0]) && (c.Int(0) < 0 || number >= mat(c).size()) {
		badIndex("index %d out of matches", c.Int(0))
	}
	return number
}

func init() {
	interp.MatchDataClass.UndefSingleton("new")
	def := interp.MatchDataClass.Def
	def("[]", 1, 2, func(c Call) Value {
		if c.Arg(1) != nil {
			return indexArray(c.VM, mat(c).groups(0), c.Args)
		}
		if isName(c.Args[0]) || isInteger(c.Args[0]) && c.Int(0) >= 0 {
			return mat(c).group(mat(c).number(c.VM, c.Args[0]))
		}
		return indexArray(c.VM, mat(c).groups(0), c.Args[:1])
	})
	def("values_at", 0, many, func(c Call) Value {
		for i, selector := range c.Args {
			if isName(selector) {
				c.Args[i] = Int(mat(c).number(c.VM, selector))
			}
		}
		return valuesAt(c.VM, mat(c).groups(0), c.Args)
	})
	def("match", 1, 1, func(c Call) Value { return mat(c).group(existingGroup(c)) })
	def("to_a", 0, 0, func(c Call) Value { return mat(c).groups(0) })
	def("captures", 0, 0, func(c Call) Value { return mat(c).groups(1) })
	def("to_s", 0, 0, func(c Call) Value { return mat(c).group(0) })
	def("size length", 0, 0, func(c Call) Value { return Int(mat(c).size()) })
	def("names", 0, 0, func(c Call) Value { return interp.NewStrings(mat(c).Regexp.Names()) })
	def("named_captures", 0, 0, func(c Call) Value {
		m, named := mat(c), interp.NewHash(0)
		for _, name := range m.Regexp.Names() {
			named.SetString(name, m.group(m.Regexp.Named(name, m.Offsets)))
		}
		return named
	})
	def("pre_match", 0, 0, func(c Call) Value { return mat(c).part(mat(c).Text[:mat(c).Offsets[0]]) })
	def("post_match", 0, 0, func(c Call) Value { return mat(c).part(mat(c).Text[mat(c).Offsets[1]:]) })
	def("string", 0, 0, func(c Call) Value { return interp.Freeze(mat(c).part(mat(c).Text)) })
	def("regexp", 0, 0, func(c Call) Value { return NewRegexp(c.VM, mat(c).pattern()) })
	def("begin", 1, 1, func(c Call) Value { return mat(c).position(2 * existingGroup(c)) })
	def("end", 1, 1, func(c Call) Value { return mat(c).position(2*existingGroup(c) + 1) })
	def("offset", 1, 1, func(c Call) Value {
		return pair(mat(c).position(2*existingGroup(c)), mat(c).position(2*existingGroup(c)+1))
	})
	def("== eql?", 1, 1, func(c Call) Value {
		m := mat(c)
		other, isMatch := interp.DataOf[*interp.Match](c.Args[0])
		return Bool(isMatch && m.Text == other.Text && sameRegexp(m.pattern(), (*matchData)(other).pattern()) && slices.Equal(m.Offsets, other.Offsets))
	})
	def("hash", 0, 0, func(c Call) Value { return Int(interp.HashCode(Symbol(mat(c).Text))) })
	def("inspect", 0, 0, inBuffer(inspectMatch))
}

func inspectMatch(c Call) Value {
	m := mat(c)
	if m.Regexp == plainText {
		return m.part("#<MatchData: " + m.Text[m.Offsets[0]:m.Offsets[1]] + ">")
	}
	shown := "#<MatchData " + c.Inspect(m.group(0))
	for number := 1; number < m.size(); number++ {
		label := strconv.Itoa(number)
		for _, name := range m.Regexp.Names() {
			if slices.Contains(m.Regexp.Numbers(name), number) {
				label = name
			}
		}
		shown += " " + label + ":" + c.Inspect(m.group(number))
	}
	return interp.NewString(shown + ">")
}
