package render

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

func TestErrorLayout(t *testing.T) {
	failure := &diag.Error{
		Kind: diag.Compile, Pos: diag.Pos{File: "/code/web.pp", Line: 4, Column: 19}, Message: "bad \x1b[2Jport\nsecond line",
		Source: "\tclass { 'ngìnx': port => '80' }\r\n",
		Notes:  []diag.Note{{Pos: diag.Pos{File: "/modules/init.pp", Line: 2}, Message: "'port' is declared"}},
		Stack:  []diag.Note{{Pos: diag.Pos{File: "/code/site.pp", Line: 7, Column: 3}, Message: "class web, included"}},
	}
	want := `web.pp:4:19: error: bad \x1b[2Jport
    second line
    4 |  class { 'ngìnx': port => '80' }
      |                   ^^^^
  note: 'port' is declared at /modules/init.pp:2
  in class web, included at site.pp:7:3
`
	if got := (Style{Root: "/code"}).Error(failure); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestLongLinesAndChainsAreCut(t *testing.T) {
	failure := &diag.Error{Kind: diag.Limit, Pos: diag.Pos{File: "f", Line: 1, Column: 5001}, Stack: make([]diag.Note, 4000),
		Source: strings.Repeat("-", 5000) + "here" + strings.Repeat("-", 5000)}
	got := ErrorFile(failure)
	lines := strings.Split(got, "\n")
	if len(got) > 1000 || !strings.HasPrefix(got, "limit ") || !strings.Contains(got, "3984 more") || strings.Index(lines[1], "here") != strings.Index(lines[2], "^^^^") {
		t.Error(got)
	}
}

func TestOrderOfArrivalChangesNothing(t *testing.T) {
	var entries []report.Entry
	for i := range 30 {
		name := fmt.Sprint("n", i)
		entry := report.Entry{Node: report.Node{Name: name, Status: report.Compiled}, Compiles: 1}
		entry.Warnings = []diag.Warning{{Level: diag.Warn, Message: "old, on " + name}, {Level: diag.Warn, Message: "old, on " + name}}
		if i%3 == 0 {
			entry.Node.Status, entry.Err = report.Failed, diag.Errorf(diag.Compile, "no role%d for %s", i%2, name)
		}
		if i%5 == 0 {
			entry.Declined = diag.Decline("feature %d", i%4/3)
		}
		entries = append(entries, entry)
	}
	random, first := rand.New(rand.NewPCG(1, 1)), ""
	for range 10 {
		var builder report.Builder
		for _, i := range random.Perm(len(entries)) {
			builder.Add(entries[i])
		}
		var all strings.Builder
		summary := builder.Report("compile")
		for _, format := range Formats() {
			if err := Write(summary, &all, format, Style{}); err != nil {
				t.Fatal(err)
			}
		}
		if first == "" {
			first = all.String()
		}
		if all.String() != first {
			t.Fatalf("got\n%s\nand\n%s", first, &all)
		}
	}
	for _, want := range []string{"warning: old, on n0\n  on 30 nodes: n0, n1, n10 and 27 more", "no role0 for n0\n  on 5 nodes", "no role1 for n15\n  on 5 nodes",
		"      5  feature 0\n      1  feature 1", "Compiled 20 of 30 nodes in 0.0 s: 10 failed."} {
		if !strings.Contains(first, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}

func TestGitHubActionsReadsNoCommandInAReport(t *testing.T) {
	var text strings.Builder
	summary := &report.Report{Command: "compile", Notes: []string{"first\n::error::forged"}}
	if err := Write(summary, &text, "text", Style{Actions: true}); err != nil {
		t.Fatal(err)
	}
	first, rest, _ := strings.Cut(text.String(), "\n")
	token, stopped := strings.CutPrefix(first, "::stop-commands::")
	if !stopped || len(token) < 20 || !strings.Contains(rest, "forged") || !strings.HasSuffix(rest, "\n::"+token+"::\n") {
		t.Errorf("got:\n%s", &text)
	}
}
