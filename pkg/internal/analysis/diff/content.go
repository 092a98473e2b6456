package diff

import (
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	linediff "github.com/rogpeppe/go-internal/diff"

	"troupe/pkg/internal/report"
	"troupe/pkg/internal/yaml"
)

const (
	maxOneLine = 100       // a longer array or hash is compared line by line
	maxDiff    = 256 << 10 // of one parameter, since every node sends its own
)

// describe says how two values differ. A value that is not set is nil.
func describe(before, after any, isContent bool) report.Detail {
	oldText, wasText := bytesOf(before)
	newText, isText := bytesOf(after)
	if (wasText || before == nil) && (isText || after == nil) && oldText != newText {
		multiline := strings.Contains(oldText, "\n") || strings.Contains(newText, "\n")
		if isContent || multiline || isBinary(oldText) || isBinary(newText) {
			return describeContent(oldText, newText)
		}
	}
	detail := report.Detail{Form: report.Values}
	if before != nil {
		detail.Old = literal(before)
	}
	if after != nil {
		detail.New = literal(after)
	}
	switch {
	case before == nil || after == nil:
	case typeOf(before) != typeOf(after):
		detail.Summary = typeOf(before) + " to " + typeOf(after)
	case !isText && max(len(detail.Old), len(detail.New)) > maxOneLine:
		return unified(spread(before), spread(after))
	}
	if len(detail.Old)+len(detail.New) > maxDiff {
		return report.Detail{Form: report.Values, Summary: "too long to show: " + sizes(detail.Old, detail.New)}
	}
	return detail
}

// isBinary decides as git does, so that text in an old encoding is still text.
func isBinary(content string) bool { return strings.Contains(content, "\x00") }

// withBytesEscaped spells out what is not UTF-8, which a report would blur into one sign.
func withBytesEscaped(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&escaped, `\x%02x`, text[0])
		} else {
			escaped.WriteString(text[:size])
		}
		text = text[size:]
	}
	return escaped.String()
}

func sizes(before, after string) string {
	if before == "" {
		return report.Count(len(after), "byte")
	}
	return fmt.Sprintf("%d to %s", len(before), report.Count(len(after), "byte"))
}

func describeContent(before, after string) report.Detail {
	switch {
	case isBinary(before) || isBinary(after):
		return report.Detail{Form: report.Binary, Summary: "binary content, " + sizes(before, after)}
	case strings.ReplaceAll(before, "\r\n", "\n") == strings.ReplaceAll(after, "\r\n", "\n"):
		return report.Detail{Form: report.LineEndings, Summary: "line endings only: " + lineEndings(before) + " to " + lineEndings(after)}
	case before != "" && after != "" && !strings.HasSuffix(before, "\n") && !strings.HasSuffix(after, "\n"):
		return unified(before+"\n", after+"\n") // that neither ends a line is no news
	}
	return unified(before, after)
}

func lineEndings(content string) string {
	switch strings.Count(content, "\r\n") {
	case 0:
		return "LF"
	case strings.Count(content, "\n"):
		return "CRLF"
	}
	return "mixed"
}

func unified(before, after string) report.Detail {
	text := string(linediff.Diff("old", []byte(before), "new", []byte(after)))
	detail := report.Detail{Form: report.Lines, Diff: withBytesEscaped(text[max(0, strings.Index(text, "@@")):])}
	if len(detail.Diff) > maxDiff {
		kept := strings.LastIndexByte(detail.Diff[:maxDiff], '\n') + 1
		detail.Summary = report.Count(strings.Count(detail.Diff[kept:], "\n"), "more line") + " of this diff left out"
		detail.Diff = detail.Diff[:kept]
	}
	return detail
}

// labelled says of a change of content that the data in it is the same. It stays a change: the agent writes the file, and restarts what follows.
func labelled(detail report.Detail, name, before, after string) report.Detail {
	if detail.Form != report.Lines || detail.Summary != "" {
		return detail
	}
	if format := reformatted(name, before, after); format != "" {
		detail.Form, detail.Summary = report.Reformatted, "the same "+format+" data, reformatted"
	}
	return detail
}

// reformatted returns "JSON" or "YAML" if two contents of a file hold the same data.
// Much plain text is valid YAML, so that takes the file's name too.
func reformatted(name, before, after string) string {
	if a, b := parseJSON(before), parseJSON(after); a != nil && reflect.DeepEqual(a, b) {
		return "JSON"
	}
	if extension := path.Ext(name); extension != ".yaml" && extension != ".yml" {
		return ""
	}
	a, errA := yaml.ParseAll([]byte(before), yaml.Options{})
	b, errB := yaml.ParseAll([]byte(after), yaml.Options{})
	if errA == nil && errB == nil && len(a) > 0 && slices.EqualFunc(a, b, sameYAML{}.equal) && sameTags(before, after) {
		return "YAML"
	}
	return ""
}

// sameTags guards against tags such as !secret, which the parser passes over and the file's reader does not.
func sameTags(before, after string) bool {
	tags := func(text string) []string {
		return slices.DeleteFunc(strings.Fields(text), func(word string) bool { return !strings.HasPrefix(strings.TrimLeft(word, "[{"), "!") })
	}
	return slices.Equal(tags(before), tags(after))
}

// parseJSON returns an object or an array, or nil.
func parseJSON(text string) (document any) {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") || !json.Valid([]byte(text)) {
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&document) // it is valid
	return document
}

// sameYAML remembers the anchored nodes that were found equal, so that aliases cost nothing.
type sameYAML map[[2]*yaml.Value]bool

func (known sameYAML) equal(a, b *yaml.Value) bool {
	if a == nil || b == nil || known[[2]*yaml.Value{a, b}] {
		return a == b || a != nil && b != nil
	}
	same := a.Kind == b.Kind && a.Bool == b.Bool && a.Int == b.Int && a.Float == b.Float && a.Text == b.Text && a.Class == b.Class &&
		a.Big.String() == b.Big.String() && slices.EqualFunc(a.Items, b.Items, known.equal) &&
		slices.EqualFunc(sortedPairs(a), sortedPairs(b), func(x, y yaml.Pair) bool { return known.equal(x.Key, y.Key) && known.equal(x.Value, y.Value) })
	if same && (a.Anchored || b.Anchored) {
		known[[2]*yaml.Value{a, b}] = true
	}
	return same
}

func sortedPairs(node *yaml.Value) []yaml.Pair {
	return slices.SortedStableFunc(slices.Values(node.Pairs), func(a, b yaml.Pair) int { return strings.Compare(a.Key.Text, b.Key.Text) })
}
