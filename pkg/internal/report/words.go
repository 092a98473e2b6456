package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Count returns "1 node" or "2 nodes".
func Count(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "s") {
		noun += "e"
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// Names lists the first few of some sorted names on one line, and counts the rest.
func Names(names []string) string {
	const shown = 3
	if len(names) == shown+1 {
		return Line(List(names, shown+1)) // "and 1 more" would be no shorter
	}
	return Line(List(names, shown))
}

// List names so many at most, and counts the rest.
func List(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Printable escapes all that a terminal would obey, but for newlines and tabs.
func Printable(text string) string {
	return escape(text, func(r rune) bool { return r != '\n' && r != '\t' && isControl(r) })
}

// Line is Printable for text that must stay on one line, such as a name.
func Line(text string) string { return escape(text, isControl) }

func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func escape(text string, unsafe func(rune) bool) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unsafe(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
