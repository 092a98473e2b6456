package render

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// maxFrames is how much of a long chain of calls is shown, from each of its ends.
const maxFrames = 8

// ErrorFile returns the content of NODE.error, whose first word is the error's kind. It starts at the place that Puppet names.
func ErrorFile(failure *diag.Error) string {
	asPuppet := *failure
	asPuppet.Own = diag.Pos{}
	return string(failure.Kind) + " " + Style{}.Error(&asPuppet)
}

// Error lays an error out with its line of source, its notes and its chain of calls.
func (s Style) Error(failure *diag.Error) string {
	var text strings.Builder
	if first := cmp.Or(failure.Own, failure.Pos); first.Known() {
		text.WriteString(s.Bold(s.Pos(first)+":") + " ")
	}
	fmt.Fprintf(&text, "%s %s\n", s.Red("error:"), indent(report.Printable(failure.Message)))
	if failure.Own.Known() && failure.Pos.File != "" {
		fmt.Fprintf(&text, "  raised at %s\n", s.Pos(failure.Pos))
	}
	if failure.Source != "" && failure.Pos.Line > 0 {
		line, caret := excerpt(failure.Source, failure.Pos.Column)
		number := fmt.Sprintf("%5d", failure.Pos.Line)
		fmt.Fprintf(&text, "%s | %s\n", number, line)
		if caret != "" {
			fmt.Fprintf(&text, "%*s | %s\n", len(number), "", s.Red(caret))
		}
	}
	for _, note := range failure.Notes {
		fmt.Fprintf(&text, "  note: %s\n", s.note(note))
	}
	for i, frame := range failure.Stack {
		switch hidden := len(failure.Stack) - 2*maxFrames; {
		case hidden <= 1 || i < maxFrames || i >= maxFrames+hidden:
			frame.Message = "in " + strings.TrimPrefix(frame.Message, "in ")
			fmt.Fprintf(&text, "  %s\n", s.note(frame))
		case i == maxFrames:
			fmt.Fprintf(&text, "  ... %d more\n", hidden)
		}
	}
	return text.String()
}

func (s Style) note(note diag.Note) string {
	if !note.Pos.Known() {
		return indent(report.Printable(note.Message))
	}
	return indent(report.Printable(note.Message)) + " at " + s.Pos(note.Pos)
}

func indent(text string) string {
	return strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n    ")
}

// excerpt returns the part of a line around a column, and a line of carets under the word there.
func excerpt(source string, column int) (line, caret string) {
	const before, width = 80, 160
	runes := []rune(strings.ReplaceAll(strings.TrimRight(source, "\r\n"), "\t", " "))
	at := min(column-1, len(runes))
	if at > before {
		runes, at = append([]rune("..."), runes[at-before:]...), before+3
	}
	if len(runes) > width {
		runes = append(runes[:width], []rune("...")...)
	}
	line = report.Line(string(runes))
	if at < 0 {
		return line, ""
	}
	end := min(at+1, len(runes))
	for end < len(runes) && (unicode.IsLetter(runes[end]) || unicode.IsDigit(runes[end]) || runes[end] == '_') {
		end++
	}
	return line, strings.Repeat(" ", utf8.RuneCountInString(report.Line(string(runes[:at])))) + strings.Repeat("^", max(1, end-at))
}
