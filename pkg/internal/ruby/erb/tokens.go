package erb

import (
	"regexp"
	"strings"
)

// For the styles that heed lines, ERB splits a text at all marks, inside a tag or not.

const tagMarks = `<%%|<%=|<%#|<%|%%>|%>`

var marksByTrim = map[string]*regexp.Regexp{
	"":   regexp.MustCompile(tagMarks + `|\n`),
	">":  regexp.MustCompile(`%>\r?\n|` + tagMarks + `|\n`),
	"<>": regexp.MustCompile(`%>\r?\n|` + tagMarks + `|\n`),
	"-":  regexp.MustCompile(`(?m)^[ \t]*<%-|<%-|-%>\r?\n|-%>|` + tagMarks),
}

func (c *compiler) byTokens(template string) {
	if !c.Percent {
		c.split(template)
		return
	}
	for line := range strings.Lines(template) {
		switch {
		case c.open != "" || line[0] != '%':
			c.split(line)
		case strings.HasPrefix(line, "%%"):
			c.split(line[1:])
		default:
			c.flushText()
			c.statement(strings.TrimSuffix(strings.TrimSuffix(line[1:], "\n"), "\r"))
			c.newline()
		}
	}
}

func (c *compiler) split(text string) {
	var first string // the first token of the line
	take := func(token string) {
		if first == "" {
			first = token
		}
		c.trimmed(token, opensTag(first))
		if token == "\n" || token == "%>\n" || token == "%>\r\n" {
			first = ""
		}
	}
	end := 0
	for _, mark := range marksByTrim[c.Trim].FindAllStringIndex(text, -1) {
		take(text[end:mark[0]])
		take(text[mark[0]:mark[1]])
		end = mark[1]
	}
	take(text[end:])
}

func opensTag(token string) bool { return token == "<%" || token == "<%=" || token == "<%#" }

// trimmed takes a token that may be a mark of the trim mode.
func (c *compiler) trimmed(token string, lineStartsWithTag bool) {
	closes := strings.TrimRight(token, "\r\n")
	switch endsLine := closes != token; {
	case c.Trim == "-" && c.open == "" && strings.HasSuffix(token, "<%-"):
		c.token("<%")
	case c.Trim == "-" && c.open != "" && closes == "-%>", closes == "%>" && endsLine:
		c.token("%>")
		if c.Trim == "<>" && !lineStartsWithTag {
			c.token("\n")
		} else if endsLine {
			c.newline()
		}
	default:
		c.token(token)
	}
}

func (c *compiler) token(token string) {
	switch {
	case c.open == "" && opensTag(token):
		c.flushText()
		c.open = token
	case c.open == "" && token == "<%%":
		c.content = append(c.content, "<%"...)
	case c.open == "":
		c.addText(token)
	case token == "%>":
		c.code(c.open, string(c.content))
		c.open, c.content = "", c.content[:0]
	case token == "%%>":
		c.content = append(c.content, "%>"...)
	default:
		c.content = append(c.content, token...)
	}
}
