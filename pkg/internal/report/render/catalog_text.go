package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

const hidden = "Sensitive [value redacted]"

// WriteText writes the selected resources much as a manifest would declare them.
func (d *Document) WriteText(w io.Writer, style Style, showSensitive bool) error {
	out := bufio.NewWriter(w)
	if c := d.catalog; c != nil {
		fmt.Fprintf(out, "# %s\n", report.Line(fmt.Sprintf("%s in %s, version %v: %s", c.Name, c.Environment, c.Version, report.Count(len(c.Resources), "resource"))))
	}
	for i, resource := range d.selected {
		if i > 0 || d.catalog != nil {
			fmt.Fprintln(out)
		}
		fmt.Fprint(out, style.Bold(report.Line(resource.Ref())))
		if resource.File != "" {
			fmt.Fprintf(out, "  # %s", style.Pos(diag.Pos{File: resource.File, Line: resource.Line}))
		}
		fmt.Fprintln(out)
		width := 0
		for _, parameter := range resource.Parameters {
			width = max(width, len(parameter.Key))
		}
		for _, parameter := range resource.Parameters {
			fmt.Fprintf(out, "  %-*s => ", width, report.Line(parameter.Key))
			switch text, _ := parameter.Value.(string); {
			case !showSensitive && slices.Contains(resource.SensitiveParameters, parameter.Key):
				fmt.Fprintln(out, hidden)
			case strings.Contains(text, "\n"):
				fmt.Fprintln(out, "|")
				for line := range strings.Lines(report.Printable(text)) {
					fmt.Fprintln(out, "    | "+strings.TrimSuffix(line, "\n"))
				}
			default:
				fmt.Fprintln(out, report.Line(literal(parameter.Value, showSensitive)))
			}
		}
	}
	return out.Flush()
}

var quoter = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func literal(value any, showSensitive bool) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return "undef"
	case string:
		return "'" + quoter.Replace(value) + "'"
	case []any:
		for _, element := range value {
			parts = append(parts, literal(element, showSensitive))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case catalog.Hash:
		kind, inner := rich(value)
		switch {
		case kind == "Sensitive" && !showSensitive:
			return hidden
		case kind != "" && inner != nil:
			return kind + "(" + literal(inner, showSensitive) + ")"
		}
		for _, entry := range value {
			if kind == "" || entry.Key != "__ptype" {
				parts = append(parts, literal(entry.Key, true)+" => "+literal(entry.Value, showSensitive))
			}
		}
		if kind != "" {
			return kind + "({" + strings.Join(parts, ", ") + "})"
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if text, err := catalog.Encode(value, catalog.JSON); err == nil {
		return string(text)
	}
	return fmt.Sprint(value)
}
