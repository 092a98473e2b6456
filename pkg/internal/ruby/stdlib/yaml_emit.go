package stdlib

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
)

type yamlKind uint8

const (
	yamlScalar yamlKind = iota
	yamlAlias
	yamlSequence
	yamlMapping
)

type yamlStyle uint8

const (
	yamlPlain yamlStyle = iota
	yamlSingleQuoted
	yamlDoubleQuoted
	yamlLiteral
	yamlFolded
)

type yamlNode struct {
	kind              yamlKind
	style             yamlStyle // a wish, which the text may not allow
	isString          bool      // quoting does not change its type
	anchor, tag, text string
	items             []*yamlNode // of a mapping: key, value, key, value
}

// yamlEmitter lays nodes out as libyaml 0.2.5 does. The text ends up in files
// on the nodes, so every choice of quotes and line breaks has to be the same.
type yamlEmitter struct {
	budget         *budget.Budget
	out            []byte
	step, width    int
	indent, column int
	afterSpace     bool
	inMargin       bool // the line holds only indentation and the marks - ? :
	openEnded      bool // the last block scalar keeps its final blank lines
}

// yamlPlace is where a node stands.
type yamlPlace uint8

const (
	yamlItem yamlPlace = iota
	yamlInMapping
	yamlSimpleKey
)

func (e *yamlEmitter) stream(roots []*yamlNode) string {
	for _, root := range roots {
		e.margin()
		e.mark("---")
		e.openEnded = false
		e.node(root, yamlItem)
		e.margin()
	}
	if e.openEnded {
		e.put("...\n")
	}
	return string(e.out)
}

func (e *yamlEmitter) put(text string) {
	e.out = append(e.out, text...)
	e.column += len(text)
}

func (e *yamlEmitter) putRune(r rune) {
	e.out = utf8.AppendRune(e.out, r)
	e.column++
	if isYAMLBreak(r) {
		e.column = 0
	}
	e.inMargin = isYAMLBreak(r)
}

// mark writes an indicator, with a space before it if there is none.
func (e *yamlEmitter) mark(text string) {
	if !e.afterSpace {
		e.put(" ")
	}
	e.attach(text)
}

func (e *yamlEmitter) attach(text string) {
	e.put(text)
	e.afterSpace, e.inMargin = false, false
}

// bullet starts a line with a mark that counts as indentation.
func (e *yamlEmitter) bullet(text string) {
	e.margin()
	e.mark(text)
	e.inMargin = true
}

// margin goes to the current indentation, on a new line unless this one is still empty.
func (e *yamlEmitter) margin() {
	indent := max(e.indent, 0)
	if !e.inMargin || e.column > indent || e.column == indent && !e.afterSpace {
		e.putRune('\n')
	}
	for e.column < indent {
		e.put(" ")
	}
	e.afterSpace, e.inMargin = true, true
	e.budget.GrowString(len(e.out), 0)
}

func (e *yamlEmitter) node(node *yamlNode, place yamlPlace) {
	if node.kind == yamlAlias {
		e.mark("*" + node.anchor)
		if place == yamlSimpleKey {
			e.put(" ")
		}
		return
	}
	if node.anchor != "" {
		e.mark("&" + node.anchor)
	}
	outer := e.indent
	switch {
	case node.kind == yamlScalar:
		e.indent = max(outer, 0) + e.step
		e.scalar(node, place == yamlSimpleKey)
	case len(node.items) == 0 && node.kind == yamlSequence:
		e.mark("[]")
	case len(node.items) == 0:
		e.mark("{}")
	default:
		if outer < 0 {
			e.indent = 0
		} else if node.kind == yamlMapping || place == yamlItem || e.inMargin {
			e.indent += e.step
		}
		e.entries(node)
	}
	e.indent = outer
}

func (e *yamlEmitter) entries(node *yamlNode) {
	for i, item := range node.items {
		switch {
		case node.kind == yamlSequence:
			e.bullet("-")
			e.node(item, yamlItem)
		case i%2 == 1:
			e.node(item, yamlInMapping)
		case len(item.items) == 0 && len(item.anchor)+len(item.tag)+len(item.text) <= 128 && !strings.ContainsFunc(item.text, isYAMLBreak):
			e.margin()
			e.node(item, yamlSimpleKey)
			e.attach(":")
		default:
			e.bullet("?")
			e.node(item, yamlInMapping)
			e.bullet(":")
		}
	}
}

func isYAMLBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func isYAMLBlank(r rune) bool { return r == ' ' || r == '\t' || r == 0 || isYAMLBreak(r) }

func isYAMLPrintable(r rune) bool {
	return r == '\n' || ' ' <= r && r <= '~' || 0xa0 <= r && r <= 0xfffd && r != 0xfeff
}

// runeAt returns 0 beyond either end.
func runeAt(text []rune, i int) rune {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// allowedStyles says which ways of writing text would read back as the same.
func allowedStyles(text []rune) (plain, single, block bool) {
	last := len(text) - 1
	plain, single, block = true, true, last >= 0
	if start := string(text[:min(3, len(text))]); start == "---" || start == "..." {
		plain = false
	}
	for i, r := range text {
		before, after := runeAt(text, i-1), runeAt(text, i+1)
		switch {
		case !isYAMLPrintable(r), isYAMLBreak(r) && before == ' ':
			return false, false, false
		case r == ' ':
			plain = plain && i > 0 && i < last
			single = single && !isYAMLBreak(before)
			block = block && i < last
		case isYAMLBreak(r), r == ':' && isYAMLBlank(after), r == '#' && isYAMLBlank(before):
			plain = false
		case i == 0 && (strings.ContainsRune(",[]{}&*!|>'\"%@`", r) || (r == '?' || r == '-') && isYAMLBlank(after)):
			plain = false
		}
	}
	return plain, single, block
}

func (e *yamlEmitter) scalar(node *yamlNode, isKey bool) {
	text, style := []rune(node.text), node.style
	plain, single, block := allowedStyles(text)
	if style == yamlPlain && (!plain || isKey && len(text) == 0) {
		style = yamlSingleQuoted
	}
	if style == yamlSingleQuoted && !single || style >= yamlLiteral && (!block || isKey) {
		style = yamlDoubleQuoted
	}
	if node.tag != "" {
		e.mark(node.tag)
	} else if !node.isString && style != yamlPlain {
		e.mark("!")
	}
	switch {
	case style == yamlSingleQuoted:
		e.mark("'")
		e.flowing(text, !isKey, true)
		if isYAMLBreak(runeAt(text, len(text)-1)) {
			e.margin()
		}
		e.attach("'")
	case style == yamlDoubleQuoted:
		e.doubleQuoted(text, !isKey)
	case style != yamlPlain:
		e.block(text, style == yamlFolded)
	case len(text) > 0:
		e.mark("")
		e.flowing(text, !isKey, false)
		e.attach("")
	}
}

// flowing writes plain or single-quoted text, breaking long lines at single spaces.
func (e *yamlEmitter) flowing(text []rune, mayWrap, quoted bool) {
	for i, r := range text {
		before := runeAt(text, i-1)
		switch {
		case r == ' ' && mayWrap && e.column > e.width && before != ' ' && runeAt(text, i+1) != ' ' && i > 0 && i < len(text)-1:
			e.margin()
			continue
		case r == '\n' && !isYAMLBreak(before):
			e.putRune('\n')
		case !isYAMLBreak(r) && isYAMLBreak(before):
			e.margin()
		}
		e.putRune(r)
		if r == '\'' && quoted {
			e.putRune(r)
		}
	}
}

var yamlEscapes = map[rune]string{
	0: `\0`, 7: `\a`, 8: `\b`, 9: `\t`, 10: `\n`, 11: `\v`, 12: `\f`, 13: `\r`, 27: `\e`,
	'"': `\"`, '\\': `\\`, 0x85: `\N`, 0x2028: `\L`, 0x2029: `\P`,
}

func (e *yamlEmitter) doubleQuoted(text []rune, mayWrap bool) {
	e.mark(`"`)
	for i, r := range text {
		switch {
		case r == ' ' && mayWrap && e.column > e.width && runeAt(text, i-1) != ' ' && i > 0 && i < len(text)-1:
			e.margin()
			if text[i+1] == ' ' {
				e.attach(`\`)
			}
		case isYAMLPrintable(r) && !isYAMLBreak(r) && r != '"' && r != '\\':
			e.putRune(r)
		case yamlEscapes[r] != "":
			e.attach(yamlEscapes[r])
		case r <= 0xff:
			e.attach(fmt.Sprintf(`\x%02X`, r))
		case r <= 0xffff:
			e.attach(fmt.Sprintf(`\u%04X`, r))
		default:
			e.attach(fmt.Sprintf(`\U%08X`, r))
		}
	}
	e.attach(`"`)
}

func (e *yamlEmitter) blockHeader(text []rune, folded bool) {
	e.openEnded = false
	if folded {
		e.mark(">")
	} else {
		e.mark("|")
	}
	if text[0] == ' ' || isYAMLBreak(text[0]) {
		e.attach(strconv.Itoa(e.step))
	}
	if last := len(text) - 1; !isYAMLBreak(text[last]) {
		e.attach("-")
	} else if last == 0 || isYAMLBreak(text[last-1]) {
		e.attach("+")
		e.openEnded = true
	}
	e.putRune('\n')
	e.afterSpace = true
}

func (e *yamlEmitter) block(text []rune, folded bool) {
	e.blockHeader(text, folded)
	lineIsIndented := true
	for i, r := range text {
		startsLine := i == 0 || isYAMLBreak(text[i-1])
		switch {
		case isYAMLBreak(r):
			if folded && r == '\n' && !startsLine && !lineIsIndented {
				next := i
				for isYAMLBreak(runeAt(text, next)) {
					next++
				}
				if !isYAMLBlank(runeAt(text, next)) {
					e.putRune('\n')
				}
			}
		case startsLine:
			e.margin()
			lineIsIndented = r == ' '
		case folded && r == ' ' && runeAt(text, i+1) != ' ' && e.column > e.width:
			e.margin()
			continue
		}
		e.putRune(r)
	}
}
