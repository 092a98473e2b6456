package render

import (
	"fmt"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// Style is how text is shown to people. The zero Style is plain, with whole paths.
type Style struct {
	Color bool
	Root  string // paths below this folder are shown relative to it
	// Actions says that the text goes to GitHub Actions, which would take a line of the code's that starts with :: for a command.
	Actions bool
}

// Path returns a file's name as it is shown.
func (s Style) Path(file string) string {
	if s.Root != "" {
		file = strings.TrimPrefix(file, s.Root+"/")
	}
	return report.Line(file)
}

// Pos returns a place as it is shown.
func (s Style) Pos(pos diag.Pos) string {
	if pos.File == "" && pos.Line > 0 {
		return fmt.Sprintf("line %d", pos.Line)
	}
	pos.File = s.Path(pos.File)
	return pos.String()
}

func (s Style) paint(code, text string) string {
	if !s.Color {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold marks a heading or a place.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Red marks a failure or a removal.
func (s Style) Red(text string) string { return s.paint("31", text) }

// Green marks a success or an addition.
func (s Style) Green(text string) string { return s.paint("32", text) }

// Yellow marks a warning.
func (s Style) Yellow(text string) string { return s.paint("33", text) }
