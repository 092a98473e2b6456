package render

import (
	"bytes"
	"io"
	"regexp"

	"troupe/pkg/internal/report"
)

// File returns a report as a file holds it, so that IsFile knows it again. Text gains a first line for that.
func File(r *report.Report, format, root string) ([]byte, error) {
	var content bytes.Buffer
	if format == "text" {
		content.WriteString("Report of troupe " + r.Command + "\n\n")
	}
	err := Write(r, &content, format, Style{Root: root})
	return content.Bytes(), err
}

var fileStart = regexp.MustCompile(`\A(?:` +
	`Report of troupe [a-z]+\n\n` +
	`|\{\n  "command": "[a-z]+",\n  "compiles": \d` +
	`|## troupe [a-z]+\n\n\*\*` +
	`|<\?xml .*\n<testsuites name="troupe\.` +
	`|<!doctype html>\n(?:.*\n){3}.*default-src 'none'.*\n.*\n<title>(?:troupe [a-z]+:|Trace of) ` +
	`)`)

// IsFile reports whether content is a report, in any format.
func IsFile(content io.Reader) bool {
	start, _ := io.ReadAll(io.LimitReader(content, 1<<10)) // what cannot be read is none
	return fileStart.Match(start)
}
