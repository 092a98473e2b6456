package syntax

import (
	"bytes"
	"strings"
)

// tagKind says which tag of a template the lexer is in.
type tagKind uint8

const (
	noTag tagKind = iota
	codeTag
	expressionTag
)

func (l *lexer) closeTag(trim bool) {
	end := l.at + choose(trim, len("-%>"), len("%>"))
	if l.tag == expressionTag {
		l.take(tRenderEnd, end)
	}
	l.at = end
	l.templateText(trim)
}

// templateText reads up to the code of the next tag.
func (l *lexer) templateText(trim bool) {
	start := l.at
	l.tag = noTag
	var text []byte
	// As in Puppet (epp_support.rb), the pending text is lost if the very last
	// bytes of the template are a comment or <%%.
	for l.at < len(l.src) {
		part, _, opens := strings.Cut(l.src[l.at:], "<%")
		l.at += len(part)
		if trim {
			part = strings.TrimPrefix(strings.TrimPrefix(strings.TrimLeft(part, " \t"), "\r"), "\n")
			trim = false
		}
		text = append(text, strings.ReplaceAll(part, "%%>", "%>")...)
		if opens {
			l.at += len("<%")
		}
		if l.at == len(l.src) {
			if opens || bytes.HasSuffix(text, []byte("<%")) {
				l.failf(l.at, "this template ends inside a tag")
			}
			l.emit(tRenderText, start, string(text))
			return
		}
		switch l.src[l.at] {
		case '%':
			text = append(text, "<%"...)
			l.at++
		case '#':
			if l.byteAt(l.at+1) == '-' {
				text = bytes.TrimRight(text, " \t")
			}
			trim = l.templateComment()
		default:
			l.openTag(start, text)
			return
		}
	}
}

func (l *lexer) openTag(start int, text []byte) {
	l.tag = codeTag
	switch l.src[l.at] {
	case '-':
		text = bytes.TrimRight(text, " \t")
		l.at++
	case '=':
		l.tag = expressionTag
		l.at++
	}
	if len(text) > 0 {
		l.emit(tRenderText, start, string(text))
	}
	if l.tag == expressionTag {
		l.emit(tRenderStart, start, "<%=")
	}
}

// templateComment skips a comment and reports whether it ends in -%>.
func (l *lexer) templateComment() bool {
	for at := l.at; at < len(l.src); at++ {
		if l.src[at] != '%' && l.has(at+1, "%>") {
			l.at = at + 3
			return l.src[at] == '-'
		}
	}
	l.failf(l.at, "this comment has no closing '%%>'")
	return false
}
