package render

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// markup would be obeyed by one format or another.
const markup = "</script></details><img src=x onerror=alert(1)><b>]]>&amp; `` ` **bold** @team www.example.com \x1b[2J\x00\xff\u202e\r\n```\n/close\n# end`"

// markedUp has markup in every text.
func markedUp() *report.Report {
	nodes := []string{markup}
	failure := diag.Errorf(diag.Compile, "%s", markup).WithNote(diag.Pos{File: markup, Line: 1}, "%s", markup)
	failure.Pos, failure.Source = diag.Pos{File: markup, Line: 2, Column: 1}, markup
	errors := []report.ErrorGroup{{Error: *report.ErrorOf(failure), Cause: report.Cause{Files: nodes, Keys: nodes}, Nodes: nodes, Full: failure}}
	changes := []report.Change{{
		Resource: markup, Action: report.Modified, Detail: report.Detail{Parameter: markup, Form: report.Values, Old: markup, New: markup, Diff: markup, Summary: markup},
		Builds: markup, Via: markup, File: markup, Line: 1, Cause: report.Cause{Files: nodes, Keys: nodes}, Exporters: nodes,
		OwnCode: &report.Place{File: markup}, Restarts: nodes, Nodes: nodes, Shared: markup,
	}}
	return &report.Report{
		Command: "diff", Nodes: []report.Node{{Name: markup, Status: report.Failed, Engine: "native"}}, Errors: errors, Notes: nodes, Changes: changes,
		Warnings: []report.WarningGroup{{Level: "warning", Message: markup, File: markup, Line: 1, Nodes: nodes}},
		Declined: []report.Feature{{Feature: markup, File: markup, Line: 1, Nodes: nodes}},
		Findings: []report.Finding{{Fault: report.Fault{
			Check: report.CycleCheck, Level: report.ErrorLevel, Message: markup, File: markup, Line: 1, Steps: []report.Step{{Message: markup, File: markup}},
		}, Nodes: nodes}},
		Verification: &report.Verification{Nodes: []report.VerifiedNode{{Name: markup, Differences: nodes, Unstable: nodes}}},
		Diff: &report.Diff{
			From: markup, To: markup, Problems: nodes, StillFailing: errors, Fixed: errors, Empty: nodes, Classes: changes, Minor: changes, Exports: changes,
			Plugins: []report.Plugin{{Type: markup, File: markup, Nodes: nodes}}, Unread: nodes,
			Edits:   []report.Edit{{File: markup, Key: markup, Line: 1, Effect: report.Acts, Changes: []int{0}, Findings: []int{0}, Nodes: nodes}},
			Ignored: []report.Ignored{{Rule: markup}},
		},
	}
}

// largeDiff has ten roles. The first is newly broken, the second already broken, and change i is on each node whose number i+1 divides.
func largeDiff(nodes, changes int) *report.Report {
	roles := strings.Fields("api batch cache db edge files git ldap mail web")
	r := &report.Report{Command: "diff", Seconds: 41.5, Diff: &report.Diff{From: "production (merge base 1a2b3c4)", To: ".", Compared: nodes * 8 / 10}}
	byStatus := map[report.Status][]string{}
	for i := range changes {
		r.Changes = append(r.Changes, report.Change{
			Resource: fmt.Sprintf("File[/etc/app/part%d.conf]", i), Action: report.Modified, File: "site/profile/manifests/app.pp", Line: i + 1,
			Detail:   report.Detail{Parameter: "content", Form: report.Lines, Diff: fmt.Sprintf("@@ -1,2 +1,2 @@\n driftfile /var/lib/drift\n-server old%d\n+server new%d\n", i, i)},
			Restarts: []string{"Service[app]"}, Cause: report.Cause{Keys: []string{"ntp::servers"}},
		})
	}
	for i := range nodes {
		role := i * len(roles) / nodes
		node := report.Node{Name: fmt.Sprintf("%s%05d.example.com", roles[role], i), Engine: "native", Resources: 400 + i%900, Milliseconds: 4 + float64(i%70)/10}
		node.Status = []report.Status{report.Failed, report.StillFailing, report.Unchanged, report.Unchanged, report.Changed}[min(role, 4)]
		for j := 0; j < changes && node.Status == report.Changed; j++ {
			if i%(j+1) == 0 {
				r.Changes[j].Nodes = append(r.Changes[j].Nodes, node.Name)
			}
		}
		r.Nodes, byStatus[node.Status] = append(r.Nodes, node), append(byStatus[node.Status], node.Name)
	}
	group := func(message string, status report.Status) []report.ErrorGroup {
		failure := diag.Errorf(diag.Compile, "%s", message)
		failure.Pos, failure.Source = diag.Pos{File: "site/profile/manifests/kernel.pp", Line: 15, Column: 3}, "  fail($reason)"
		return []report.ErrorGroup{{Error: *report.ErrorOf(failure), Nodes: byStatus[status], Full: failure}}
	}
	r.Errors, r.Diff.StillFailing = group("no kernel for this release", report.Failed), group("no such role", report.StillFailing)
	r.Warnings = []report.WarningGroup{{Level: "warning", Message: "validate_re is deprecated", Nodes: byStatus[report.Changed]}}
	r.Findings = []report.Finding{{Fault: report.Fault{Check: report.ValueCheck, Level: report.ErrorLevel, Message: "File[/etc/motd]: mode 644 must be a string"}, Nodes: byStatus[report.Changed][:1]}}
	return r
}

func written(t *testing.T, r *report.Report, format string) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(r, &out, format, Style{Color: format != "text"}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestNoFormatControlsTheTerminal(t *testing.T) {
	for _, format := range []string{"text", "markdown", "junit", "html"} {
		if out := written(t, markedUp(), format); strings.ContainsAny(out, "\x1b\x00\r\u202e") || out != strings.ToValidUTF8(out, "") {
			t.Errorf("%s: %q", format, out)
		}
	}
}

var codeElement = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)

// prose renders Markdown as GitHub would, and returns all that is not code.
func prose(t *testing.T, markdown string) string {
	t.Helper()
	var rendered bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &rendered); err != nil {
		t.Fatal(err)
	}
	return codeElement.ReplaceAllString(rendered.String(), "")
}

func TestMarkdownKeepsUsersTextInCode(t *testing.T) {
	markdown := written(t, markedUp(), "markdown")
	if leak := regexp.MustCompile("script|img|bold|@team|example|close|end|`").FindString(prose(t, markdown)); leak != "" || !strings.Contains(markdown, "@team") {
		t.Errorf("%q is outside code in\n%s", leak, markdown)
	}
}

func TestMarkdownHasAllOfASmallReport(t *testing.T) {
	r := largeDiff(100, 3)
	r.Changes[0].Diff = strings.Repeat("+a line\n", 300) + "+the last line\n"
	markdown := written(t, r, "markdown")
	for _, want := range []string{"Compared 80 of 100 nodes", "kernel.pp:15", "`File[/etc/app/part1.conf] content`, on **30 nodes**", "+the last line", "Restarts: `Service[app]`"} {
		if !strings.Contains(markdown, want) {
			t.Errorf("no %q in\n%s", want, markdown)
		}
	}
	if strings.Contains(markdown, "Left out") {
		t.Error(markdown)
	}
}

func TestMarkdownFitsAndCountsWhatItLeftOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 12 {
		r := largeDiff(50, 600+random.IntN(900))
		noise := func(most int) string {
			return strings.Repeat([]string{"é", "`", "x", "+😀\n"}[random.IntN(4)], 1+random.IntN(most))
		}
		for range 20 {
			c := &r.Changes[random.IntN(40)]
			c.Diff, c.Parameter = "+"+noise(30_000), noise(2_000)
			r.Notes, r.Diff.Unread = append(r.Notes, noise(5_000)), append(r.Diff.Unread, noise(500))
		}
		markdown := written(t, r, "markdown")
		var absent, total, partial int
		_, omissions, _ := strings.Cut(markdown, "\n- Changes: ")
		if _, err := fmt.Sscanf(omissions, "%d of %d left out, and %d shortened", &absent, &total, &partial); err != nil {
			t.Fatal(err)
		}
		if shown := strings.Count(markdown, "File[/etc/app/"); total != len(r.Changes) || shown+absent != total || shown < 10 {
			t.Errorf("%d shown and %d left out of %d, of %d", shown, absent, total, len(r.Changes))
		}
		if len(markdown) > 65_000 || len(markdown) < 55_000 {
			t.Errorf("%d bytes", len(markdown))
		}
		if !strings.Contains(markdown, "no kernel for") || !strings.Contains(markdown, "validate_re") || strings.ContainsAny(prose(t, markdown), "é`😀") {
			t.Errorf("a section is lost, or text is outside code:\n%s", markdown)
		}
	}
}

func TestJUnit(t *testing.T) {
	read := func(r *report.Report) (document junitDocument) {
		if err := xml.Unmarshal([]byte(written(t, r, "junit")), &document); err != nil {
			t.Fatal(err)
		}
		return document
	}
	r := largeDiff(100, 3)
	r.Diff.Problems = []string{"too few nodes were compared"}
	suite := read(r).Suite
	if suite.Tests != 101 || len(suite.Cases) != 101 || suite.Failures != 12 || suite.Skipped != 10 {
		t.Errorf("%+v, %d skipped", suite.junitCounts, suite.Skipped)
	}
	if broken := suite.Cases[1]; broken.Name != "api00000.example.com" || !strings.Contains(broken.Failure.Text, "kernel.pp:15") {
		t.Errorf("%+v", broken)
	}
	if changed := suite.Cases[100]; changed.Failure != nil || !strings.Contains(changed.Output, "part2.conf") || strings.Contains(changed.Output, "part1.conf") {
		t.Errorf("%+v", changed)
	}
	if got := read(markedUp()).Suite.Cases[1].Name; got != report.Line(markup) {
		t.Errorf("the name came back as %q", got)
	}
}

func TestJUnitStaysUnderGitLabsLimits(t *testing.T) {
	r := largeDiff(10_000, 0)
	r.Diff.StillFailing = nil
	wide := strings.Repeat("<", 600)
	for i := range r.Nodes {
		own := []string{r.Nodes[i].Name}
		change := report.Change{Resource: "File[/a]" + wide, Action: report.Modified, Detail: report.Detail{Form: report.Lines, Diff: "+" + wide}, Nodes: own}
		r.Changes = append(r.Changes, change, change)
		r.Errors = append(r.Errors, report.ErrorGroup{Error: report.Error{Message: "it fails " + wide + "\n" + wide}, Nodes: own})
	}
	text := written(t, r, "junit")
	_, summary, _ := strings.Cut(text[strings.LastIndex(text, "</testcase>"):], "<system-out>")
	if len(text) >= 30_000_000 || len(summary) >= 10_000_000 || !strings.Contains(summary, "validate_re") {
		t.Errorf("the file has %d bytes, and the suite's output %d", len(text), len(summary))
	}
	for _, part := range []string{"<failure ", "File[/a]", "... and 1 more"} {
		if count := strings.Count(text, part); count < len(r.Nodes) {
			t.Errorf("%d nodes have %q", count, part)
		}
	}
}

func TestAReportsFileIsKnownAgain(t *testing.T) {
	for _, r := range []*report.Report{largeDiff(10, 1), longTrace()} {
		for _, format := range Formats() {
			if content, err := File(r, format, ""); err != nil || !IsFile(bytes.NewReader(content)) {
				t.Errorf("%s: %v: %.500s", format, err, content)
			}
		}
	}
	for _, other := range []string{"## troupe notes\n\nmine", "<!doctype html>\n<title>troupe diff: mine", `{"command": "ls"}`, xml.Header + "<testsuites>"} {
		if IsFile(strings.NewReader(other)) {
			t.Errorf("%q is taken for a report", other)
		}
	}
}
