package regex

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	shortEscape   = "too short escape sequence"
	unclosedClass = "premature end of char-class"
)

var anchors = map[rune]op{'A': opTextStart, 'z': opTextEnd, 'Z': opLastLineEnd, 'G': opSearchStart, 'K': opKeep}

// escape reads what follows a backslash outside a class.
func (p *parser) escape() *node {
	if members, found := p.classEscape(); found {
		return &node{op: opSet, set: members}
	}
	start := p.at
	letter := p.next(shortEscape)
	if anchor, found := anchors[letter]; found {
		return &node{op: anchor}
	}
	switch letter {
	case 'b', 'B':
		boundary := &node{op: opBoundary, negated: letter == 'B'}
		if p.options.charset == 'a' {
			boundary.set = asciiWord
		}
		return boundary
	case 'R':
		crlf := &node{op: opSequence, subs: []*node{p.literal('\r'), p.literal('\n')}}
		return &node{op: opAtomic, subs: []*node{{op: opChoice, subs: []*node{crlf, {op: opSet, set: lineBreaks}}}}}
	case 'X':
		return &node{op: opGrapheme}
	case 'k':
		if name, found := p.quotedName(); found {
			return p.reference(opBackreference, name)
		}
	case 'g':
		if name, found := p.quotedName(); found {
			return p.reference(opCall, name)
		}
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		p.at = start
		if number, _ := p.digits(10, 9); number <= max(9, len(p.groups)) {
			return p.reference(opBackreference, strconv.Itoa(number))
		}
	}
	p.at = start
	return p.literal(p.escapedRune())
}

// classEscape reads the likes of \d and \p{Alpha}, after the backslash.
func (p *parser) classEscape() (members set, found bool) {
	start := p.at
	letter := p.next(shortEscape)
	pick := func(ascii set, posix string) set {
		if p.options.charset == 'u' {
			return posixClasses[posix]()
		}
		return ascii
	}
	negated := unicode.IsUpper(letter)
	switch letter {
	case 'd', 'D':
		members = pick(asciiDigit, "digit")
	case 'w', 'W':
		members = pick(asciiWord, "word")
	case 's', 'S':
		members = pick(asciiSpace, "space")
	case 'h', 'H':
		members = asciiHex
	case 'p', 'P':
		if !p.take("{") {
			break
		}
		negated = negated != p.take("^")
		name := p.until("}", "invalid character property name {"+p.rest()+"}")
		if members, found = property(name); !found {
			decline(`the property \p{` + name + "}")
		}
		if p.options.Flags&IgnoreCase != 0 {
			members = members.folded()
		}
	}
	if members == nil {
		p.at = start
		return nil, false
	}
	if negated {
		members = members.negated()
	}
	return members, true
}

// escapedRune reads an escape that stands for one character, after the backslash.
func (p *parser) escapedRune() rune {
	if p.take("u") {
		return p.unicodeEscape()
	}
	first, found := p.escapedByte()
	if !found {
		return p.next(shortEscape)
	}
	if first < utf8.RuneSelf || p.options.Flags&NoEncoding != 0 {
		return rune(first)
	}
	encoded := []byte{first}
	for !utf8.FullRune(encoded) && p.take(`\`) {
		following, _ := p.escapedByte()
		encoded = append(encoded, following)
	}
	if !utf8.Valid(encoded) {
		p.fail("invalid multibyte escape")
	}
	r, _ := utf8.DecodeRune(encoded)
	return r
}

func (p *parser) escapedByte() (byte, bool) {
	if !p.more() {
		p.fail(shortEscape)
	}
	if index := strings.IndexByte("tnvfrae", p.source[p.at]); index >= 0 {
		p.at++
		return "\t\n\v\f\r\a\x1b"[index], true
	}
	switch {
	case p.take("x"):
		value, digits := p.digits(16, 2)
		if digits == 0 {
			p.fail("invalid hex escape")
		}
		return byte(value), true
	case p.take("c"), p.take("C-"):
		if p.looking(`\`) {
			decline("a control escape of an escape")
		}
		return byte(p.next("too short meta escape")) & 0x1f, true
	case p.looking("M-"):
		decline(`\M-`)
	case p.looking("M"), p.looking("C"):
		p.fail(shortEscape)
	}
	value, digits := p.digits(8, 3)
	if value > 0xff {
		p.fail("invalid escape code")
	}
	return byte(value), digits > 0
}

func (p *parser) unicodeEscape() rune {
	var value, digits int
	if p.take("{") {
		value, digits = p.digits(16, 6)
		if p.looking(" ") {
			decline(`a list in \u{}`)
		}
		if digits == 0 || !p.take("}") {
			p.fail("invalid Unicode list")
		}
	} else if value, digits = p.digits(16, 4); digits < 4 {
		p.fail("invalid Unicode escape")
	}
	if !utf8.ValidRune(rune(value)) {
		p.fail("invalid Unicode range")
	}
	return rune(value)
}

// class reads a bracketed class, after the opening bracket.
func (p *parser) class() set {
	p.descend()
	negated := p.take("^")
	if p.looking("]") && !strings.Contains(p.rest()[1:], "]") {
		p.fail("empty char-class")
	}
	members := p.classUnion(true)
	for p.take("&&") {
		members = members.intersect(p.classUnion(false))
	}
	p.next(unclosedClass)
	p.depth--
	if negated {
		return members.negated()
	}
	return members
}

// classUnion reads up to "&&" or the closing bracket.
func (p *parser) classUnion(first bool) set {
	var written, named set
	for ; (first || !p.looking("]")) && !p.looking("&&"); first = false {
		low, members, single := p.classItem()
		isRange := p.looking("-") && !p.looking("-]") && !p.looking("-&&")
		switch {
		case !single && isRange && afterNestedClass(p.source[:p.at]):
			decline("a range that starts with a class")
		case !single && isRange:
			p.fail("unmatched range specifier in char-class")
		case !single:
			named = append(named, members...)
		case !isRange:
			written = append(written, span{low, low})
		default:
			p.at++
			if p.looking("[") {
				decline("a range that ends in a class")
			}
			high, _, single := p.classItem()
			if !single {
				p.fail("char-class value at end of range")
			}
			if high < low {
				p.fail("empty range in char class")
			}
			written = append(written, span{low, high})
		}
	}
	if p.options.Flags&IgnoreCase != 0 {
		written = written.folded()
	}
	return written.union(named)
}

func (p *parser) classItem() (r rune, members set, single bool) {
	switch r = p.next(unclosedClass); r {
	case '[':
		if members, found := p.posixClass(); found {
			return 0, members, false
		}
		if body, _, _ := strings.Cut(p.rest(), "]"); len(body) > 1 && body[0] == ':' && strings.HasSuffix(body, ":") {
			p.fail("invalid POSIX bracket type")
		}
		return 0, p.class(), false
	case '\\':
		if members, found := p.classEscape(); found {
			return 0, members, false
		}
		if p.take("b") {
			return '\b', nil, true
		}
		r = p.escapedRune()
	}
	return r, nil, true
}

func (p *parser) posixClass() (set, bool) {
	body, _, closed := strings.Cut(p.rest(), ":]")
	name, opened := strings.CutPrefix(body, ":")
	name, negated := strings.CutPrefix(name, "^")
	class := posixClasses[name]
	if !opened || !closed || class == nil {
		return nil, false
	}
	p.at += len(body) + len(":]")
	members := class()
	if p.options.charset == 'a' {
		members = members.intersect(asciiRunes)
	}
	if negated {
		members = members.negated()
	}
	if p.options.Flags&IgnoreCase != 0 {
		members = members.folded()
	}
	return members, true
}

func afterNestedClass(read string) bool {
	return strings.HasSuffix(read, "]") && !strings.HasSuffix(read, ":]")
}
