package render

import (
	"bufio"
	"io"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/report"
)

// widestColumn keeps one long value from pushing all other rows apart. No value is cut.
const widestColumn = 60

// Table writes some rows in columns, below their names. Each row stays on one line.
func Table(w io.Writer, style Style, columns []string, rows int, cell func(row, column int) string) error {
	if style.Actions {
		defer stopCommands(w)()
	}
	text := func(row, column int) string {
		if row < 0 {
			return report.Line(columns[column])
		}
		return report.Line(cell(row, column))
	}
	widths := make([]int, len(columns))
	for row := -1; row < rows; row++ {
		for column := range columns {
			widths[column] = min(max(widths[column], utf8.RuneCountInString(text(row, column))), widestColumn)
		}
	}
	out := bufio.NewWriter(w)
	for row := -1; row < rows; row++ {
		var line strings.Builder
		for column := range columns {
			value := text(row, column)
			line.WriteString(value + strings.Repeat(" ", 2+max(widths[column]-utf8.RuneCountInString(value), 0)))
		}
		shown := strings.TrimRight(line.String(), " ")
		if row < 0 {
			shown = style.Bold(shown)
		}
		_, _ = out.WriteString(shown + "\n") // Flush has the error
	}
	return out.Flush()
}
