// Package erb turns ERB templates into Ruby, as the erb library does.
package erb

import (
	"fmt"
	"regexp"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/ruby/syntax"
)

// Buffer is the variable in which a template collects its output.
const Buffer = "_erbout"

// Parse returns the program, in Puppet's style, whose value is the template's output. Its lines are
// the template's, and locals are variables that exist before it starts. The
// error is a *syntax.Error.
func Parse(template string, locals ...string) (*syntax.File, error) {
	// The program's first line is a comment that names the encoding.
	return syntax.ParseWith(Source(template), syntax.Options{Locals: locals, LineOffset: -1, Buffer: Buffer})
}

// Style is the options of ERB.new.
type Style struct {
	Trim    string // "", "-", ">" or "<>"
	Percent bool   // a line that starts with % is code
	Buffer  string
}

// Source is Style.Source in the style of Puppet's templates.
func Source(template string) string { return Style{Trim: "-", Buffer: Buffer}.Source(template) }

// Source returns what ERB#src does. Any text is a template: an unclosed tag is
// output, without its opening mark.
func (s Style) Source(template string) string {
	c := compiler{Style: s}
	c.script.Grow(2*len(template) + 64)
	c.header(template)
	c.statement(c.Buffer, " = +''")
	if s.Percent || s.Trim == ">" || s.Trim == "<>" {
		c.byTokens(template)
	} else {
		c.byTags(template)
	}
	c.flushText()
	c.statement(c.Buffer)
	return c.script.String()
}

func (c *compiler) byTags(template string) {
	for rest := template; rest != ""; {
		var tag string
		if tag, rest = c.text(rest); tag != "" {
			c.flushText()
			rest = c.tag(tag, rest)
		}
	}
}

// AsBinary returns a template that means what one in a string of bytes does.
func AsBinary(template string) string {
	if codingSetting.MatchString(firstGroup(leadingComment, template)) {
		return template
	}
	return "<%# coding: ASCII-8BIT %>" + template
}

type compiler struct {
	Style
	open    string // the mark of the tag that byTokens is in, or ""
	script  strings.Builder
	content []byte // the text or code that has been read and not yet written
	midLine bool
}

var (
	leadingComment = regexp.MustCompile(`\A<%#(.*)%>`)
	emacsSettings  = regexp.MustCompile(`-\*-\s*(.*?)\s*-*-$`)
	codingSetting  = regexp.MustCompile(`coding\s*[=:]\s*([[:alnum:]_-]+)`)
	frozenSetting  = regexp.MustCompile(`frozen[-_]string[-_]literal\s*:\s*([[:alnum:]]+)`)
	newlineStyle   = regexp.MustCompile(`(?i)-(?:mac|dos|unix)`)
)

// header passes on the magic comment that a template may start with.
func (c *compiler) header(template string) {
	encoding, frozen := "UTF-8", ""
	if strings.HasPrefix(template, "<%#") {
		comment := firstGroup(leadingComment, template)
		if inner := emacsSettings.FindStringSubmatch(comment); inner != nil {
			comment = inner[1]
		}
		if name := firstGroup(codingSetting, comment); name != "" {
			encoding = strings.ToUpper(newlineStyle.ReplaceAllString(name, ""))
		} else {
			frozen = firstGroup(frozenSetting, comment)
		}
	}
	c.script.WriteString("#coding:" + encoding + "\n")
	if frozen != "" {
		c.script.WriteString("#frozen-string-literal:" + frozen + "\n")
	}
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// text reads up to the next tag, and returns its opening mark, or "" for none.
func (c *compiler) text(src string) (tag, rest string) {
	before, rest, found := strings.Cut(src, "<%")
	switch {
	case !found:
	case strings.HasPrefix(rest, "%"):
		c.addText(before)
		c.content = append(c.content, "<%"...)
		return "", rest[1:]
	case c.Trim == "-" && strings.HasPrefix(rest, "-"):
		// To ERB's scanner, the end of the previous tag starts a line too.
		if trimmed := strings.TrimRight(before, " \t"); trimmed == "" || strings.HasSuffix(trimmed, "\n") {
			before = trimmed
		}
		tag, rest = "<%", rest[1:]
	case strings.HasPrefix(rest, "="), strings.HasPrefix(rest, "#"):
		tag, rest = "<%"+rest[:1], rest[1:]
	default:
		tag = "<%"
	}
	c.addText(before)
	return tag, rest
}

func (c *compiler) addText(text string) {
	c.content = append(c.content, text...)
	if text == "\n" {
		c.flushText()
	}
}

// tag reads the inside of a tag, and its closing mark.
func (c *compiler) tag(tag, src string) (rest string) {
	for {
		code, rest, closed := strings.Cut(src, "%>")
		if closed && strings.HasSuffix(code, "%") {
			c.content, src = append(append(c.content, code...), '>'), rest
			continue
		}
		if !closed {
			c.content = append(c.content, code...)
			return ""
		}
		trims := c.Trim == "-" && strings.HasSuffix(code, "-")
		if trims {
			code = code[:len(code)-1]
		}
		c.code(tag, string(c.content)+code)
		c.content = c.content[:0]
		if !trims {
			return rest
		}
		for _, newline := range [...]string{"\n", "\r\n"} {
			if strings.HasPrefix(rest, newline) || rest == "" {
				c.newline()
				return strings.TrimPrefix(rest, newline)
			}
		}
		return rest
	}
}

func (c *compiler) code(tag, code string) {
	switch tag {
	case "<%=":
		c.statement(c.Buffer, ".<<((", code, ").to_s)")
	case "<%":
		code, endsLine := strings.CutSuffix(code, "\n")
		if !endsLine {
			c.statement(code)
			return
		}
		c.statement(strings.TrimSuffix(code, "\r"))
		c.newline()
	}
}

func (c *compiler) statement(pieces ...string) {
	if c.midLine {
		c.script.WriteString("; ")
	}
	for _, piece := range pieces {
		c.script.WriteString(piece)
	}
	c.midLine = true
}

func (c *compiler) newline() {
	c.script.WriteByte('\n')
	c.midLine = false
}

// flushText writes the text as String#dump would, then as many newlines as it holds.
func (c *compiler) flushText() {
	budget.CheckString(c.script.Len()) // the Ruby may be many times as long as the template
	if len(c.content) == 0 {
		return
	}
	c.statement(c.Buffer, `.<< "`)
	newlines := 0
	for i, b := range c.content {
		if b == '\n' {
			newlines++
		}
		switch index := strings.IndexByte("\"\\\n\r\t\f\v\b\a\x1b", b); {
		case index >= 0:
			c.script.WriteByte('\\')
			c.script.WriteByte(`"\nrtfvbae`[index])
		case b == '#' && i+1 < len(c.content) && strings.IndexByte("{$@", c.content[i+1]) >= 0:
			c.script.WriteString(`\#`)
		case b < ' ' || b > '~':
			fmt.Fprintf(&c.script, `\x%02X`, b)
		default:
			c.script.WriteByte(b)
		}
	}
	c.script.WriteString(`".freeze` + strings.Repeat("\n", newlines))
	c.content = c.content[:0]
}
