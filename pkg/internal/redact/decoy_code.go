package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A language says where its code holds values. What is misread becomes a decoy that does not run, and then all is hidden.
type language struct {
	// piece matches what is kept, a quoted text, the start of a heredoc, or a word. Its groups are the constants below.
	piece *regexp.Regexp
	// bareWords says that a word without quotes may be a string.
	bareWords bool
}

const (
	quoteGroup = iota + 1
	heredocGroup
	wordGroup
)

const (
	quoted  = `'(?:[^'\\]|\\.)*'|"(?:[$#]\{[^}]*\}|[^"\\]|\\.)*"`
	pattern = `(?:[=!]~|\bnode|\bwhen|\()\s*/(?:[^/\\\n]|\\.)*/`
)

var (
	puppetCode = language{bareWords: true, piece: regexp.MustCompile(
		`(?s)#[^\n]*|/\*.*?\*/|\$[\w:]+|` + pattern + `|(` + quoted + `)|@\(\s*"?([^":/)\n]*[^":/)\s])[^)\n]*\)|(\w(?:[\w-]*\w)?(?:::\w+)*)`)}
	rubyCode = language{piece: regexp.MustCompile(
		`(?s)#[^\n]*|\$.\w*|` + pattern + `|(` + quoted + `|%[qQwW]?(?:\([^)]*\)|\{[^}]*\}|\[[^\]]*\]|<[^>]*>|\|[^|]*\||![^!]*!|/[^/]*/))|<<[~-]?['"]?([A-Za-z_]\w*)['"]?|(\w+)`)}

	stringCode = regexp.MustCompile(`(?s)\\.|[$#]\{[^}]*\}|\$[\w:]+`)
	// beforeName matches the code before a text that names other code or data, and so is no value.
	beforeName = regexp.MustCompile(`(\b(include|require|require_relative|contain|inherits|lookup|hiera\w*|template|epp|create_resources|create_function|\w*param)[\s(]*|` +
		`\b(class|define|function)[\s{]*|\bClass\[|(\$[\w:]+|\])\[|\bensure\s*=>\s*)$`)
	beforeValue = regexp.MustCompile(`[=>\[,({;]\s*$`)
	afterCode   = regexp.MustCompile(`^(\s*[({]|\s*[=+]>)`)
	keywords    = strings.Fields("and case class contain default define else elsif false function if in include inherits node or require true type undef unless")
)

// code replaces the strings and numbers of a program. Like the keys of data, the closer shapes spare those of its hashes.
func (s Shape) code(l language, code string) string {
	const lookBehind = 80
	var decoy strings.Builder
	var open []string // the tags of the heredocs that begin on the next line
	for at := 0; at < len(code); {
		match := l.piece.FindStringSubmatchIndex(code[at:])
		if line := strings.IndexByte(code[at:], '\n') + 1; len(open) > 0 && line > 0 && (match == nil || match[0] >= line) {
			text, end := cutHeredoc(code[at+line:], open[0])
			decoy.WriteString(code[at:at+line] + s.around(stringCode, text) + end)
			at, open = at+line+len(text)+len(end), open[1:]
			continue
		}
		if match == nil {
			return decoy.String() + code[at:]
		}
		from, to := at+match[0], at+match[1]
		before, piece, after := code[max(0, from-lookBehind):from], code[from:to], code[to:]
		switch {
		case match[2*heredocGroup] >= 0:
			open = append(open, code[at+match[2*heredocGroup]:at+match[2*heredocGroup+1]])
		case beforeName.MatchString(before):
		case match[2*quoteGroup] >= 0:
			piece = s.quotedText(piece, strings.HasPrefix(strings.TrimLeft(after, " \t"), "=>"))
		case match[2*wordGroup] < 0:
		case piece[0] <= '9':
			piece = s.number(piece)
		case l.bareWords && piece[0] >= '_' && !slices.Contains(keywords, piece) && beforeValue.MatchString(before) && !afterCode.MatchString(after):
			piece = "'" + s.Text(piece) + "'"
		}
		decoy.WriteString(code[at:from] + piece)
		at = to
	}
	return decoy.String()
}

func (s Shape) quotedText(piece string, isKey bool) string {
	start := strings.IndexFunc(piece, func(r rune) bool { return r != '%' && !inWord(byte(r)) }) + 1
	text := piece[start : len(piece)-1]
	if isKey && s.Key(text) == text {
		return piece
	}
	return piece[:start] + s.around(stringCode, text) + piece[len(piece)-1:]
}

// number lets the closer shapes keep a small one, by which code counts.
func (s Shape) number(word string) string {
	switch {
	case s != Unlike && len(word) < Shortest-1:
		return word
	case strings.HasPrefix(word, "0x"):
		return "0x" + max(s, Longer).line(word[2:])
	}
	return max(s, Longer).line(word)
}

// cutHeredoc returns the text of a heredoc, and the line that ends it without its newline.
func cutHeredoc(rest, tag string) (text, end string) {
	size := 0
	for line := range strings.Lines(rest) {
		if strings.Trim(line, " \t\r\n|-") == tag {
			return rest[:size], strings.TrimSuffix(line, "\n")
		}
		size += len(line)
	}
	return rest, ""
}

var templateTag = regexp.MustCompile(`(?s)<%(.*?)%>`)

// template replaces the text between the tags, and the values within them.
func (s Shape) template(l language, text string) string {
	var decoy strings.Builder
	done := 0
	for _, match := range templateTag.FindAllStringSubmatchIndex(text, -1) {
		decoy.WriteString(s.Text(text[done:match[0]]) + "<%" + s.code(l, text[match[2]:match[3]]) + "%>")
		done = match[1]
	}
	return decoy.String() + s.Text(text[done:])
}
