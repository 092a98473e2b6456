// Package render writes a report, a catalog or a run's progress, for people and for programs.
// Each format of a report has a file of its own, which registers its writer.
package render

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"troupe/pkg/internal/report"
)

var writers = map[string]func(io.Writer, *report.Report, Style) error{"json": writeJSON}

// Formats returns the names of the formats, sorted.
func Formats() []string { return slices.Sorted(maps.Keys(writers)) }

// Write writes the report in one of the Formats.
func Write(r *report.Report, w io.Writer, format string, style Style) error {
	if style.Actions && format == "text" {
		defer stopCommands(w)()
	}
	return writers[format](w, r, style)
}

// stopCommands keeps GitHub Actions from obeying what follows.
func stopCommands(w io.Writer) (resume func()) {
	token := rand.Text()
	fmt.Fprintf(w, "::stop-commands::%s\n", token)
	return func() { fmt.Fprintf(w, "::%s::\n", token) }
}

func writeJSON(w io.Writer, r *report.Report, _ Style) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
