package render

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/report"
)

// GitLab reads no file of 30 MB, and no text of 10 MB in one. These are the bytes that each kind of
// text may take in all, once it is escaped. Each node repeats what it shares with the others.
const (
	junitFailuresRoom = 12 << 20
	junitOutputsRoom  = 6 << 20
	junitSuiteRoom    = 2 << 20
)

// What one test case holds at most, however much room there is.
const (
	junitCaseRoom = 64 << 10
	junitLines    = 40 // of an item's body
	junitWidth    = 500
)

// shareOf divides some room among test cases.
func shareOf(room, cases int) int { return min(room/max(cases, 1), junitCaseRoom) }

// junitText has as many items as fit, and counts the rest. Their bodies get the room that their titles leave.
func junitText(items []*item, room int, title func(*item) string, hasBody func(*item) bool) string {
	const tally = 40 // the room for a line that counts
	var titles []string
	room -= tally
	for _, it := range items {
		line := title(it)
		if escapedSize(line) > room && len(titles) > 0 {
			break
		}
		line = clipEscaped(line, room) + "\n"
		titles, room = append(titles, line), room-escapedSize(line)
	}
	var text strings.Builder
	for i, line := range titles {
		text.WriteString(line)
		if !hasBody(items[i]) || room < tally {
			continue
		}
		body, shown := items[i].Body, 0
		for ; shown < min(len(body), junitLines); shown++ {
			line := "  " + clip(body[shown], junitWidth) + "\n"
			if escapedSize(line) > room-tally {
				break
			}
			text.WriteString(line)
			room -= escapedSize(line)
		}
		if shown < len(body) {
			fmt.Fprintf(&text, "  ... and %s\n", report.Count(len(body)-shown, "more line"))
			room -= tally
		}
	}
	if len(titles) < len(items) {
		fmt.Fprintf(&text, "... and %d more\n", len(items)-len(titles))
	}
	return text.String()
}

// line names an item with its place.
func (it *item) line() string {
	var text strings.Builder
	for _, part := range []string{it.Place, it.Label} {
		if part != "" {
			text.WriteString(clip(part, junitWidth) + ": ")
		}
	}
	return text.String() + clip(it.Title, junitWidth)
}

func (it *item) lineWithNodes() string {
	if len(it.Nodes) == 0 {
		return it.line()
	}
	return fmt.Sprintf("%s\n  on %s: %s", it.line(), report.Count(len(it.Nodes), "node"), report.Names(it.Nodes))
}

// escapedWidth is at least what a character takes in XML.
func escapedWidth(r rune) int {
	switch r {
	case '"', '\'', '&', '<', '>', '\t', '\n', '\r':
		return len("&amp;")
	}
	return utf8.RuneLen(r)
}

func escapedSize(text string) (size int) {
	for _, r := range text {
		size += escapedWidth(r)
	}
	return size
}

// clipEscaped is clip by the size in XML.
func clipEscaped(text string, most int) string {
	for i, r := range text {
		if most -= escapedWidth(r); most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
