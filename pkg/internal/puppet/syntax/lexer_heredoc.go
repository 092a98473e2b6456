package syntax

import (
	"regexp"
	"sort"
	"strings"
)

var heredocHeader = regexp.MustCompile(
	`@\(([^:/\r\n)]+)(?::[\t\p{Zs}]*([a-z][\w+]+)[\t\p{Zs}]*)?(/[\w$]*)?[\t\p{Zs}]*\)`)

// rubySpace is what String#strip removes.
const rubySpace = " \t\n\v\f\r\x00"

// heredoc reads @(TAG) and the text below it, and goes on after the tag.
func (l *lexer) heredoc() {
	start := l.at
	length := strings.IndexByte(l.src[start:], ')')
	if length < 0 {
		l.failf(start, "this heredoc's tag has no closing ')'")
	}
	l.at += length + 1
	header := heredocHeader.FindStringSubmatch(l.src[start:l.at])
	if header == nil {
		l.failf(l.at, "a heredoc starts with @(TAG), @(TAG:syntax) or @(TAG:syntax/escapes)")
	}
	tag := strings.Trim(header[1], rubySpace)
	interpolates := len(tag) > 1 && tag[0] == '"' && tag[len(tag)-1] == '"'
	if interpolates {
		tag = strings.Trim(tag[1:len(tag)-1], rubySpace)
	}
	if tag == "" {
		l.failf(l.at, "this heredoc's tag is empty")
	}
	q := quoting{escapes: l.heredocEscapes(header[3])}
	l.emit(tHeredoc, start, strings.ToLower(header[2]))

	text := l.heredocText(tag)
	if interpolates {
		text.interpolated(0, q)
		return
	}
	text.at = len(text.src)
	text.emit(tString, 0, text.unescape(text.src, q))
}

func (l *lexer) heredocEscapes(flags string) string {
	switch flags {
	case "":
		return ""
	case "/":
		flags = "/trnsuL$"
	}
	for i, flag := range flags[1:] {
		if !strings.ContainsRune("trnsuL$", flag) {
			l.failf(l.at, "'%c' is not an escape that a heredoc can switch on: use t, r, n, s, u, L or $", flag)
		}
		if strings.ContainsRune(flags[:i+1], flag) {
			l.failf(l.at, "this heredoc switches on the escape '%c' twice", flag)
		}
	}
	return `\` + strings.ReplaceAll(flags[1:], "L", "\n")
}

// heredocText returns a lexer for the lines up to the one that ends in tag.
func (l *lexer) heredocText(tag string) *lexer {
	first := l.heredocEnd
	if first == 0 {
		if first = l.lineEnd(l.at) + 1; first > len(l.src) {
			l.failf(l.at, "no text follows this heredoc's tag")
		}
	}
	first = max(first, l.at)
	for at := first; at < len(l.src); {
		end := l.lineEnd(at)
		if margin, trim, found := heredocEnding(l.src[at:end], tag); found {
			l.heredocEnd = min(end+1, len(l.src))
			return l.withoutMargin(first, at, margin, trim)
		}
		at = end + 1
	}
	l.failf(first, "no line ends this heredoc with '%s'", tag)
	return nil
}

// heredocEnding reads "|- TAG" from the right: Puppet ignores what precedes it.
func heredocEnding(line, tag string) (margin string, trim, found bool) {
	line = strings.TrimRightFunc(strings.TrimSuffix(line, "\r"), isBlank)
	if line, found = strings.CutSuffix(line, tag); !found {
		return "", false, false
	}
	line, trim = strings.CutSuffix(strings.TrimRightFunc(line, isBlank), "-")
	if line, hasMargin := strings.CutSuffix(strings.TrimRightFunc(line, isBlank), "|"); hasMargin {
		margin = line[len(strings.TrimRightFunc(line, isBlank)):]
	}
	return margin, trim, true
}

func (l *lexer) withoutMargin(from, to int, margin string, trim bool) *lexer {
	var text strings.Builder
	starts, origins := []int{0}, []int{from} // of each line, in text and in l.src
	for line := range strings.Lines(l.src[from:to]) {
		from += len(line)
		line = strings.TrimPrefix(line, margin)
		starts, origins = append(starts, text.Len()), append(origins, from-len(line))
		text.WriteString(line)
	}
	src := text.String()
	if trim {
		src = strings.TrimSuffix(strings.TrimSuffix(src, "\n"), "\r")
	}
	return &lexer{tokenList: l.tokenList, src: src, locate: func(offset int) Pos {
		line := sort.SearchInts(starts, offset+1) - 1
		return l.pos(origins[line] + offset - starts[line])
	}}
}
