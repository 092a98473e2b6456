package render

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"troupe/pkg/internal/report"
)

func init() { writers["markdown"] = writeMarkdown }

const (
	// markdownLimit is what a pull request's comment holds. It is counted in bytes, which no way of counting characters exceeds.
	markdownLimit = 65_000
	// sectionRoom is kept for a section's heading, its fold, and its line in the list of what was left out.
	sectionRoom = 300
	// How much of an item is shown when the whole report does not fit.
	clippedLines, clippedWidth, clippedValues = 40, 300, 8
)

// entry is an item with the ways to show it.
type entry struct {
	*item
	shown   string // "" if it is left out
	clipped bool
}

// writeMarkdown puts all of a user's text in code spans and blocks, where it can
// be neither markup nor a link, a mention or one of GitLab's quick actions.
func writeMarkdown(w io.Writer, r *report.Report, style Style) error {
	o := outlineOf(r, style)
	o.Sections = append(o.Sections, profileSections(r, style)...)
	opening := "## troupe " + r.Command + "\n\n**" + o.Headline + "**\n"
	if o.Sides != nil {
		opening += "\nFrom " + codeSpan(clip(o.Sides[0], clippedWidth)) + " to " + codeSpan(clip(o.Sides[1], clippedWidth)) + ".\n"
	}
	entries := fit(o.Sections, markdownLimit-len(opening)-sectionRoom*(len(o.Sections)+1))

	var text, omissions strings.Builder
	for i, section := range o.Sections {
		if section.Minor {
			fmt.Fprintf(&text, "\n<details><summary>%s (%d)</summary>\n\n", section.Title, len(section.Items))
		} else {
			fmt.Fprintf(&text, "\n### %s (%d)\n\n", section.Title, len(section.Items))
		}
		absent, partial := 0, 0
		for _, e := range entries[i] {
			text.WriteString(e.shown)
			if e.shown == "" {
				absent++
			} else if e.clipped {
				partial++
			}
		}
		if absent > 0 {
			fmt.Fprintf(&text, "- … and %d more\n", absent)
		}
		if section.Minor {
			text.WriteString("\n</details>\n")
		}
		if absent+partial > 0 {
			fmt.Fprintf(&omissions, "- %s: %d of %d left out, and %d shortened\n", section.Title, absent, len(section.Items), partial)
		}
	}
	if omissions.Len() > 0 {
		fmt.Fprintf(&text, "\n### Left out to fit a comment\n\n%s\n`--report html` and `--report json` have everything.\n", &omissions)
	}
	_, err := io.WriteString(w, opening+text.String())
	return err
}

// fit chooses how much of each item to show in so many bytes.
func fit(sections []section, room int) [][]entry {
	entries := make([][]entry, len(sections))
	for i, section := range sections {
		for _, it := range section.Items {
			entries[i] = append(entries[i], entry{item: it})
		}
	}
	// show leaves at least spare bytes, or else changes nothing.
	show := func(e *entry, lines, width, values, spare int) bool {
		text, clipped := e.markdown(lines, width, values)
		if len(text)-len(e.shown) > room-spare {
			return false
		}
		room -= len(text) - len(e.shown)
		e.shown, e.clipped = text, clipped
		return true
	}
	// First some titles from every section, so that a long one hides no other.
	half := room / 2
	for i, section := range sections {
		spare := room - half/len(sections)
		if section.Minor {
			spare = room - half/len(sections)/2
		}
		for j := 0; j < len(entries[i]) && show(&entries[i][j], 0, clippedWidth, 0, spare); j++ {
		}
	}
	// Then, by rank, each section's other titles in half of the room, its details, and the rest of its titles.
	for i := range entries {
		titles := func(spare int) {
			for j := range entries[i] {
				if e := &entries[i][j]; e.shown == "" && !show(e, 0, clippedWidth, 0, spare) {
					break
				}
			}
		}
		titles(room / 2)
		for j := range entries[i] {
			if e := &entries[i][j]; e.shown != "" && e.clipped {
				show(e, clippedLines, clippedWidth, clippedValues, 0)
			}
		}
		titles(0)
	}
	for i := range entries {
		for j := range entries[i] {
			if e := &entries[i][j]; e.clipped {
				show(e, math.MaxInt, math.MaxInt, math.MaxInt, 0)
			}
		}
	}
	return entries
}

// markdown writes an item of a list, with so many lines of its body and values of each fact.
func (it *item) markdown(lines, width, values int) (_ string, clipped bool) {
	short := func(text string) string {
		clipped = clipped || len(text) > width
		return clip(text, width)
	}
	var text strings.Builder
	text.WriteString("- ")
	if it.Label != "" {
		text.WriteString(codeSpan(short(it.Label)) + " ")
	}
	text.WriteString(codeSpan(short(it.Title)))
	if len(it.Nodes) > 0 {
		text.WriteString(", on **" + report.Count(len(it.Nodes), "node") + "**")
	}
	if it.Place != "" {
		text.WriteString(", at " + codeSpan(short(it.Place)))
	}
	text.WriteString("\n")
	if lines == 0 {
		return text.String(), clipped || len(it.Body)+len(it.Facts)+len(it.Nodes) > 0
	}
	if len(it.Body) > 0 {
		var body strings.Builder
		for _, line := range it.Body[:min(lines, len(it.Body))] {
			body.WriteString("  " + short(line) + "\n")
		}
		if len(it.Body) > lines {
			clipped = true
			fmt.Fprintf(&body, "   … and %s\n", report.Count(len(it.Body)-lines, "more line"))
		}
		fence, language := strings.Repeat("`", max(3, longestBackticks(body.String())+1)), "text"
		if it.Diff {
			language = "diff"
		}
		fmt.Fprintf(&text, "  %s%s\n%s  %s\n", fence, language, &body, fence)
	}
	facts := it.Facts
	if len(it.Nodes) > 0 {
		facts = append(slices.Clip(facts), fact{"On", []string{report.Names(it.Nodes)}})
	}
	for _, f := range facts {
		var spans []string
		for _, value := range f.Values[:min(values, len(f.Values))] {
			spans = append(spans, codeSpan(short(value)))
		}
		if len(f.Values) > values {
			clipped, spans = true, append(spans, fmt.Sprintf("and %d more", len(f.Values)-values))
		}
		fmt.Fprintf(&text, "  - %s: %s\n", f.Name, strings.Join(spans, ", "))
	}
	return text.String(), clipped
}

// codeSpan quotes one line.
func codeSpan(text string) string {
	ticks := strings.Repeat("`", longestBackticks(text)+1)
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func longestBackticks(text string) (longest int) {
	run := 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// profileSections holds a trace's tables, as the terminal shows them.
func profileSections(r *report.Report, style Style) []section {
	if r.Profile == nil {
		return nil
	}
	var laidOut strings.Builder
	t := text{bufio.NewWriter(&laidOut), Style{Root: style.Root}, r}
	t.profile()
	_ = t.Flush() // a Builder takes everything
	var items []*item
	for part := range strings.SplitSeq(strings.TrimSpace(laidOut.String()), "\n\n") {
		items = append(items, sentence(remark, part))
	}
	return []section{{Title: "Where the time goes", Items: items}}
}
