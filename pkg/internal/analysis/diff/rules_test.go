package diff

import (
	"strings"
	"testing"
)

// headings has what the rules leave of an edit, without the bodies.
func headings(t *testing.T, c *Comparison) string {
	var left []string
	for line := range strings.Lines(said(t, c, Changes)) {
		heading, _, _ := strings.Cut(strings.TrimSpace(line), " |")
		left = append(left, heading)
	}
	return strings.Join(left, "; ")
}

func TestARuleByTag(t *testing.T) {
	const tagged, changed = `notify { a: message => old, tag => noisy }`, "Notify[a] message"
	for _, e := range []struct {
		edit
		untrusted string
	}{
		{edit{"its own", tagged, "old", "new", ""}, ""},
		{edit{"its class's", `class noisy { notify { a: message => old } } include noisy`, "old", "new", ""}, ""},
		{edit{"another", `notify { a: message => old, tag => quiet }`, "old", "new", changed}, changed},
		{edit{"gained", `notify { a: message => old }`, "old", "new, tag => noisy", changed}, changed},
		{edit{"lost", tagged, "old, tag => noisy", "new", changed}, changed},
		{edit{"removed", tagged, tagged, "", ""}, ""},
		{edit{"added", "#", "#", tagged, ""}, "Notify[a] added"},
	} {
		from, to := e.sides(t)
		c := comparisonOf(t, from, to)
		c.Rules = []Rule{{Tag: "Nois*"}}
		want(t, e.name, headings(t, c), e.want)
		c.Untrusted = true
		want(t, e.name+", not trusted", headings(t, c), e.untrusted)
	}
}

func TestARuleByValue(t *testing.T) {
	const file, changed = `file { '/a': content => "a\n  build 1\nb\n" }`, "File[/a] content"
	for _, e := range []edit{
		{"a line", file, "build 1", "build 2", ""},
		{"a new line", file, `b\n"`, `b\nbuild 3\n"`, ""},
		{"a line and more", file, `build 1\nb`, `build 2\nc`, changed},
		{"a line within the star", file, "build 1", `build 2\nrm -r`, changed},
		{"to a line that does not match", file, "build 1", "other", changed},
		{"lines that change places", file, `a\n  build 1\nb`, `b\n  build 2\na`, changed},
		{"a word", `notify { a: message => 'build 1' }`, "1", "2", ""},
		{"from one that does not match", `notify { a: message => 'none' }`, "none", "build 2", "Notify[a] message"},
		{"deep inside", `notify { a: message => {k => [x, 'build 1']} }`, "1", "2", ""},
		{"beside it", `notify { a: message => {k => [x, 'build 1']} }`, "x", "y", "Notify[a] message"},
		{"a number", `notify { a: message => 1701 }`, "01", "02", ""},
		{"a new resource", "#", "#", `notify { a: message => 'build 1' }`, "Notify[a] added"},
		{"only marked", `file { '/a': content => 'build 1' }`, "'build 1'", "Sensitive('build 1')", changed},
	} {
		from, to := e.sides(t)
		c := comparisonOf(t, from, to)
		c.Rules = []Rule{{Value: "build *"}, {Value: "17*"}}
		want(t, e.name, headings(t, c), e.want)
	}
}

func TestARuleByValueReadsServedFiles(t *testing.T) {
	side := func(content string) Code {
		return codeOf(t, `file { '/a': source => 'puppet:///modules/m/a' }`, "modules/m/files/a", content)
	}
	for content, left := range map[string]string{"build 2\nx\n": "", "build 2\ny\n": "File[/a] source"} {
		c := comparisonOf(t, side("build 1\nx\n"), side(content))
		c.Rules = []Rule{{Value: "build *"}}
		want(t, content, headings(t, c), left)
	}
}
