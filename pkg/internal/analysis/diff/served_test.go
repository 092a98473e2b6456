package diff

import (
	"slices"
	"testing"

	"troupe/pkg/internal/source"
)

func TestServedFiles(t *testing.T) {
	const tree = `source => 'puppet:///modules/m/x', recurse => true`
	const edited = "File[/x] source | (the file behind the source changed) |-1 |+2"
	for _, c := range []struct{ parameters, name, before, after, want string }{
		{`source => 'puppet:///modules/m/x'`, "files/x", "1", "2", edited},
		{`source => 'puppet://server:8140/modules/m//x/'`, "files/x", "1", "2", edited},
		{`source => 'puppet:/modules/m/x'`, "files/x", "1", "2", edited},
		{`source => ['puppet:///modules/m/none', 'puppet:///modules/m/x']`, "files/x", "1", "2", edited},
		{`source => ['puppet:///modules/m/same', 'puppet:///modules/m/x']`, "files/x", "1", "2", ""},
		{`source => 'puppet:///scripts/m/x'`, "scripts/x", "1", "2", edited},
		{`source => 'puppet:///modules/m/x', ensure => absent`, "files/x", "1", "2", ""},
		{`source => 'puppet:///modules/m/x'`, "files/x", "1", "/", "File[/x] source | (the file behind the source is now a folder: a folder)"},
		{`source => 'puppet:///modules/m/x'`, "files/x", "1", "-> same", "File[/x] source | (the file behind the source is now a link: a link) |+'same'"},
		{`source => 'puppet:///modules/m/x', links => follow`, "files/x", "1", "-> same", ""},
		{`source => 'puppet:///modules/m/x'`, "files/x/a", "1", "2", ""},
		{tree, "files/x/l", "-> /opt/one", "-> /opt/two", "File[/x] source | (l in the folder behind the source changed: a link) |-'/opt/one' |+'/opt/two'"},
		{tree, "files/x/a", "+x", "", ""},
		{tree + ", source_permissions => use, mode => '0644'", "files/x/a", "+x", "", ""},
		{tree + ", source_permissions => use", "files/x/a", "+x", "", "File[/x] source | (a in the folder behind the source has another mode) |-executable |+not executable"},
		{tree + ", recurselimit => 1", "files/x/d/a", "1", "2", ""},
		{tree + ", recurselimit => 2", "files/x/d/a", "1", "2", "File[/x] source | (d/a in the folder behind the source changed) |-1 |+2"},
		{tree + ", ignore => '*.bak'", "files/x/a.bak", "1", "2", ""},
		{tree + ", ignore => '*.bak'", "files/x/.a.bak", "1", "2", "File[/x] source | (.a.bak in the folder behind the source changed) |-1 |+2"},
	} {
		side := func(content string) Code {
			return codeOf(t, "file { '/x': "+c.parameters+" }", "modules/m/files/same", "1", "modules/m/"+c.name, content)
		}
		want(t, c.parameters+" with "+c.name, said(t, comparisonOf(t, side(c.before), side(c.after)), Changes), c.want)
	}
}

func TestAnEmptyFolderCountsOnlyOutsideGit(t *testing.T) {
	const manifest = `file { '/x': source => 'puppet:///modules/m', recurse => true }`
	from, to := codeOf(t, manifest, "modules/m/files/a", ""), codeOf(t, manifest, "modules/m/files/a", "", "modules/m/files/d", "/")
	want(t, "folders", said(t, comparisonOf(t, from, to), Changes), "File[/x] source | (d in the folder behind the source is new: a folder)")
	from.InGit = true
	want(t, "git", said(t, comparisonOf(t, from, to), Changes), "")
}

func TestTheSkipTellsAllValuesApart(t *testing.T) {
	values := []string{
		"hello", "!!binary aGVsbG8=", "1", "'1'", "1.0", "0.0", "-0.0", "true", "'true'", "~", "''", ":hello", "[]", "{}", "[[]]", "[a, b]", `["a, b"]`,
		"{a: 1, b: 2}", "{b: 2, a: 1}", "{1: a}", "{'1': a}", "[[1], [1]]", "[hello]", "[!!binary aGVsbG8=]",
	}
	var sides []Code
	for _, text := range values {
		sides = append(sides, codeOf(t, "", "data/common.yaml", "idle: 1\nkey: "+text))
	}
	for i := range sides {
		for j := range sides {
			var causes Causes
			reads := &source.Reads{Files: map[string]source.Aspect{"/code/data/common.yaml": source.Data}, Keys: map[string]struct{}{"key": {}}}
			delta := NewDelta(sides[i], sides[j], []string{"key"})
			delta.Trace(reads, &causes)
			edits := delta.Edits(reads, reads)
			if (len(causes.Files) == 0) != (i == j) || slices.Equal(edits, []Edit{{File: "/code/data/common.yaml", Key: "key"}}) == (i == j) {
				t.Errorf("from %s to %s, the changed files are %q and the edits %q", values[i], values[j], causes.Files, edits)
			}
		}
	}
}
