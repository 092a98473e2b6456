package diff

import (
	"fmt"
	"strings"
	"testing"

	"troupe/pkg/internal/report"
)

func TestAClassShowsItsValues(t *testing.T) {
	const (
		hidden = "Class[C] v | (not shown, as a sensitive value changed too)"
		users  = `$v.each |$u| { user { $u[name]: password => sha1($u[word]), shell => $u[shell] } }`
	)
	class := func(body, value string) string {
		return fmt.Sprintf("class c($v) { %s } class { c: v => %s }", body, value)
	}
	for _, e := range []edit{
		{"a number", class("", "80"), "80", "81", "Class[C] v |-80 |+81"},
		{"a list", class("", "[ntp1, ntp2]"), "ntp1", "ntp3", "Class[C] v |-['ntp1', 'ntp2'] |+['ntp3', 'ntp2']"},
		{"a hash", class("", "{a => {b => 1, kept => 2}, gone => 3}"), "1, kept => 2}, gone", "4, kept => 2}, came",
			"Class[C] v | (only what differs) |-{'a' => {'b' => 1}, 'gone' => 3} |+{'a' => {'b' => 4}, 'came' => 3}"},
		{"an order", class("", "[[1], [2]]"), "[1], [2]", "[2], [1]", "Class[C] v | (the same items, in another order or number)"},
		{"a Sensitive", class("", "Sensitive(hush1)"), "hush1", "hush2", "Class[C] v | (a sensitive value, which is not shown)"},
		{"what makes a password", class(users, "[{name => a, word => hush1, shell => sh}]"), "hush1", "hush2", hidden},
		{"beside what makes a password", class(users, "[{name => a, word => hush1, shell => bash}]"), "bash", "zsh",
			"Class[C] v | (only what differs) |-[{'shell' => 'bash'}] |+[{'shell' => 'zsh'}]"},
		{"in a file that shows no diff", class(`file { '/a': content => "key ${v}", show_diff => false }`, "hush1"), "hush1", "hush2", hidden},
	} {
		from, to := e.sides(t)
		want(t, e.name, said(t, comparisonOf(t, from, to), Classes), e.want)
	}
}

func TestAnExportedSecretHidesTheValuesOfClasses(t *testing.T) {
	from, to := edit{manifest: `class c($v) { @@user { a: password => sha1($v) } } class { c: v => hush1 }`, old: "hush1", new: "hush2"}.sides(t)
	exports := &Comparison{Exports: true}
	_, exports.From = compile(t, from, 0)
	_, exports.To = compile(t, to, 0)
	var result Result
	must(t, result.Add(comparisonOf(t, from, to)))
	must(t, result.Add(exports))
	want(t, "the class", fmt.Sprint(result.Differences[0].Change.Body()), "[ (not shown, as a sensitive value changed too)]")
}

func TestNodesKeepTheirOwnRestarts(t *testing.T) {
	fleet := NewFleet(nil, nil, nil)
	for node, service := range map[string]string{"a": "ssh", "b": "sshd", "c": "ssh"} {
		manifest := fmt.Sprintf(`file { '/a': content => old } ~> service { %s: } file { '/b': content => old }`, service)
		from, to := codeOf(t, manifest), codeOf(t, strings.ReplaceAll(manifest, "old", "new"))
		var found Node
		must(t, found.Add(comparisonOf(t, from, to)))
		_, _ = fleet.Add(node, &found, nil, nil)
	}
	var r report.Report
	fleet.Complete(&r, nil)
	var got []any
	for _, change := range r.Changes {
		got = append(got, change.Resource)
		for _, v := range change.Variants {
			got = append(got, v.Nodes, v.Restarts)
		}
	}
	want(t, "the variants", fmt.Sprint(got), "[File[/a] [a c] [Service[ssh]] [b] [Service[sshd]] File[/b]]")
}
