package query

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"troupe/pkg/internal/diag"
)

// maxBacktracking is how long one match may take. Only a pattern with a lookaround, a word boundary or a back reference can be slow.
const maxBacktracking = 2 * time.Second

// pattern is one of PostgreSQL's regular expressions.
type pattern struct {
	matches func(text string) bool
	literal string // which every match holds, or ""
	// backtracks says that a match may run out of time.
	backtracks bool
}

func compilePattern(source string) pattern {
	t := &translation{source: source, rest: source}
	t.translate()
	if !t.backtracks {
		linear, err := regexp.Compile(t.out.String())
		if err != nil {
			t.invalid(string(err.(*syntax.Error).Code))
		}
		return pattern{matches: linear.MatchString, literal: longestLiteral(t.out.String())}
	}
	engine, err := regexp2.Compile(t.out.String())
	if err != nil {
		t.invalid("it is malformed")
	}
	engine.MatchTimeout = maxBacktracking
	return pattern{backtracks: true, matches: func(text string) bool {
		found, err := engine.MatchString(text)
		if err != nil { // which quotes the text
			panic(diag.Errorf(diag.Limit, "the regular expression %q takes more than %v for one value", source, maxBacktracking))
		}
		return found
	}}
}

func longestLiteral(valid string) (longest string) {
	tree, _ := syntax.Parse(valid, syntax.Perl)
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	for _, part := range parts {
		if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && len(part.Rune) > len(longest) {
			longest = string(part.Rune)
		}
	}
	return longest
}

// translation rewrites a pattern in the syntax that Go's engine and regexp2 share.
type translation struct {
	source, rest string
	out          strings.Builder
	backtracks   bool

	// The embedded options.
	quoted, expanded          bool
	lineAnchors, stopsAtLines bool
}

func (t *translation) invalid(why string) {
	diag.Failf("%q is not a regular expression of PostgreSQL's: %s", t.source, why)
}

func (t *translation) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translation) token(pattern *regexp.Regexp) string {
	found := pattern.FindString(t.rest)
	t.rest = t.rest[len(found):]
	return found
}

func (t *translation) next() rune {
	if t.rest == "" {
		t.invalid("it ends too early")
	}
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

var (
	optionsToken    = regexp.MustCompile(`\A\(\?[a-z]+\)`)
	quantifierToken = regexp.MustCompile(`\A(?:[*+?]|\{\d+(?:,\d*)?\})\??`)
	boundStart      = regexp.MustCompile(`\A\{\d`)
	groupToken      = regexp.MustCompile(`\A\((?:\?:|\?<?[=!])?`)
	commentToken    = regexp.MustCompile(`\A\(\?#[^)]*\)`)
	blankToken      = regexp.MustCompile(`\A(?:\s|#.*)+`)
	classToken      = regexp.MustCompile(`\A\[:\w*:\]`)
	codeToken       = regexp.MustCompile(`\A(?:x[[:xdigit:]]+|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|0[0-7]{0,2}|[1-3][0-7]{2})`)
	referenceToken  = regexp.MustCompile(`\A[1-9]\d?`)

	classes = map[string]string{
		"alpha": `\p{L}`, "upper": `\p{Lu}`, "lower": `\p{Ll}`, "digit": "0-9", "xdigit": "0-9a-fA-F", "alnum": `\p{L}\p{Nd}`, "word": `\p{L}\p{Nd}_`,
		"space": `\x09-\x0d\x20`, "blank": `\x09\x20`, "cntrl": `\p{Cc}`, "punct": `\p{P}\p{S}`, "ascii": `\x00-\x7f`,
		"graph": `\p{L}\p{M}\p{N}\p{P}\p{S}`, "print": `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`,
	}
	shorthands  = map[rune]string{'d': "digit", 's': "space", 'w': "word"}
	controls    = map[rune]rune{'a': '\a', 'b': '\b', 'B': '\\', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}
	constraints = map[string]string{`\m`: `\b(?=\w)`, `[[:<:]]`: `\b(?=\w)`, `\M`: `\b(?<=\w)`, `[[:>:]]`: `\b(?<=\w)`, `\y`: `\b`, `\Y`: `\B`}
)

func (t *translation) options() {
	if t.quoted = t.take("***="); t.quoted {
		return
	}
	t.take("***:")
	ignoreCase := false
	for _, option := range strings.Trim(t.token(optionsToken), "(?)") {
		switch option {
		case 'i', 'c':
			ignoreCase = option == 'i'
		case 'n', 'm', 'p', 'w', 's':
			t.lineAnchors, t.stopsAtLines = strings.ContainsRune("nmw", option), strings.ContainsRune("nmp", option)
		case 'x', 't':
			t.expanded = option == 'x'
		case 'q':
			t.quoted = true
		default:
			diag.Failf("the option (?%c) of a regular expression is not supported", option)
		}
	}
	if ignoreCase {
		t.out.WriteString("(?i)")
	}
	if t.lineAnchors {
		t.out.WriteString("(?m)")
	}
	if !t.stopsAtLines {
		t.out.WriteString("(?s)")
	}
}

func (t *translation) translate() {
	t.options()
	for repeatable := false; t.rest != ""; {
		if t.quoted {
			t.out.WriteString(character(t.next()))
		} else if t.token(commentToken) != "" || t.expanded && t.token(blankToken) != "" {
			continue
		} else if quantifier := t.token(quantifierToken); quantifier == "" {
			var atom string
			atom, repeatable = t.atom()
			t.out.WriteString(atom)
		} else {
			t.checkQuantifier(quantifier, repeatable)
			t.out.WriteString(quantifier)
			repeatable = false
		}
	}
}

func (t *translation) checkQuantifier(quantifier string, repeatable bool) {
	if !repeatable {
		t.invalid(quantifier + " has nothing to repeat")
	}
	for digits := range strings.FieldsFuncSeq(quantifier, func(r rune) bool { return !unicode.IsDigit(r) }) {
		if bound, err := strconv.Atoi(digits); err != nil || bound > 255 {
			t.invalid("a bound is over 255")
		}
	}
}

func (t *translation) atom() (translated string, repeatable bool) {
	for written, meant := range constraints {
		if t.take(written) {
			t.backtracks = true
			return meant, false
		}
	}
	if group := t.token(groupToken); group != "" {
		t.backtracks = t.backtracks || strings.ContainsAny(group, "=!")
		return group, false
	}
	switch {
	case boundStart.MatchString(t.rest):
		t.invalid("a bound has no end")
	case t.take(`\A`):
		return `\A`, false
	case t.take(`\Z`), !t.lineAnchors && t.take("$"):
		return `\z`, false
	}
	switch r := t.next(); r {
	case '^', '$', '|':
		return string(r), false
	case '.', ')':
		return string(r), true
	case '[':
		return t.bracket(), true
	case '\\':
		return t.escape(), true
	default:
		return character(r), true
	}
}

func character(r rune) string {
	if r < utf8.RuneSelf && !isWordByte(byte(r)) {
		return fmt.Sprintf(`\x%02x`, r)
	}
	return string(r)
}

func (t *translation) escape() string {
	if !codeToken.MatchString(t.rest) && referenceToken.MatchString(t.rest) {
		t.backtracks = true
		return `(?:\` + t.token(referenceToken) + ")"
	}
	first, _ := utf8.DecodeRuneInString(t.rest)
	class := classes[shorthands[unicode.ToLower(first)]]
	switch {
	case class == "":
		return character(t.escaped())
	case unicode.IsUpper(t.next()):
		return "[^" + class + "]"
	}
	return "[" + class + "]"
}

// escaped reads what follows a backslash, and stands for one character.
func (t *translation) escaped() rune {
	if code := t.token(codeToken); code != "" {
		base := 8
		if code[0] > '9' {
			code, base = code[1:], 16
		}
		number, err := strconv.ParseInt(code, base, 32)
		if err != nil || !utf8.ValidRune(rune(number)) {
			t.invalid("an escape names no character")
		}
		return rune(number)
	}
	r := t.next()
	switch control, known := controls[r]; {
	case known:
		return control
	case r == 'c':
		return t.next() & 31
	case unicode.IsLetter(r) || unicode.IsDigit(r):
		t.invalid(`\` + string(r) + " is no escape")
	}
	return r
}

func (t *translation) bracket() string {
	var set strings.Builder
	set.WriteByte('[')
	if t.take("^") {
		set.WriteByte('^')
		if t.stopsAtLines {
			set.WriteString(`\n`)
		}
	}
	for first := true; first || !t.take("]"); first = false {
		if class := t.class(); class != "" {
			set.WriteString(class)
			continue
		}
		set.WriteString(t.setMember())
		if !strings.HasPrefix(t.rest, "-]") && t.take("-") {
			set.WriteString("-" + t.setMember())
		}
	}
	return set.String() + "]"
}

// class reads a named class or a shorthand within brackets, if one comes next.
func (t *translation) class() string {
	if name := t.token(classToken); name != "" {
		if classes[strings.Trim(name, "[:]")] == "" {
			t.invalid(name + " is no class")
		}
		return classes[strings.Trim(name, "[:]")]
	}
	for letter, name := range shorthands {
		if t.take(`\` + string(letter)) {
			return classes[name]
		}
		if opposite := `\` + string(unicode.ToUpper(letter)); t.take(opposite) {
			return opposite
		}
	}
	return ""
}

func (t *translation) setMember() string {
	if t.take("[.") || t.take("[=") {
		diag.Failf("the collating elements of %q are not supported", t.source)
	}
	if t.take(`\`) {
		return character(t.escaped())
	}
	return character(t.next())
}
