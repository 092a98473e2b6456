package diff

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// An edit replaces one text of a manifest.
type edit struct{ name, manifest, old, new, want string }

func (e edit) sides(t *testing.T, files ...string) (from, to Code) {
	if !strings.Contains(e.manifest, e.old) {
		t.Fatalf("%s: there is no %q", e.name, e.old)
	}
	return codeOf(t, e.manifest, files...), codeOf(t, strings.Replace(e.manifest, e.old, e.new, 1), files...)
}

func tryEdits(t *testing.T, edits []edit, files ...string) {
	for _, e := range edits {
		from, to := e.sides(t, files...)
		want(t, e.name, said(t, comparisonOf(t, from, to), Changes), e.want)
	}
}

func TestValues(t *testing.T) {
	tryEdits(t, []edit{
		{"a type", `notify { a: message => 1 }`, "1", "'1'", "Notify[a] message | (Integer to String) |-1 |+'1'"},
		{"a tag", `notify { a: tag => x }`, "x", "y", ""},
		{"the order of keys", `notify { a: message => {x => 1, y => 2} }`, "x => 1, y => 2", "y => 2, x => 1", ""},
		{"a comment in YAML", `file { '/a.yaml': content => "#cloud-config\na: 1\n" }`, `#cloud-config\n`, "",
			"File[/a.yaml] content | (the same YAML data, reformatted) |-#cloud-config | a: 1"},
		{"Latin-1", `file { '/a': content => Binary('Y2Fm6Qo=') }`, "6Qo", "6Ao", `File[/a] content |-caf\xe9 |+caf\xe8`},
		{"a NUL", `file { '/a': content => Binary('YQBi') }`, "YQBi", "YQBj", "File[/a] content | (binary content, 3 to 3 bytes)"},
		{"a password", `user { a: password => 'hush-old' }`, "old", "new", "User[a] password | (a sensitive value, which is not shown)"},
		{"the file that a fragment's tag chooses", `concat_file { '/a': tag => a } concat_fragment { f: target => none, tag => 'a' }`, "'a'", "'b'", "Concat_fragment[f] tag |-'a' |+'b'"},
		{"a fragment's idle tag", `concat_file { '/a': tag => a } concat_fragment { f: target => '/a', tag => 'a' }`, "'a'", "'b'", ""},
	}, "modules/concat/lib/puppet/type/concat_file.rb", "Puppet::Type.newtype(:concat_file) { newparam(:name) }",
		"modules/concat/lib/puppet/type/concat_fragment.rb", "Puppet::Type.newtype(:concat_fragment) { newparam(:name); newparam(:target) }")
}

func TestRelations(t *testing.T) {
	const classes = `class inner { file { '/c': } } class outer { contain inner } class svc { service { s: } } include svc, outer Class[outer] ~> Class[svc]`
	const stages = `stage { pre: before => Stage[main] } class repo { package { p: } } class { repo: stage => pre } exec { '/e': }`
	tryEdits(t, []edit{
		{"contain to include", classes, "contain", "include", "File[/c] no longer restarts Service[s]"},
		{"an arrow is dropped", classes, "Class[outer] ~> Class[svc]", "", "File[/c] no longer restarts Service[s]"},
		{"an arrow only orders", classes, "~>", "->", "File[/c] no longer restarts Service[s]"},
		{"an arrow is turned", strings.Replace(classes, "~>", "->", 1), "->", "<-", "File[/c] no longer comes before Service[s]\nService[s] now comes before File[/c]"},
		{"an arrow moves to the class inside", classes, "Class[outer] ~>", "Class[inner] ~>", ""},
		{"an arrow that was implied", classes, "include svc,", "Class[inner] -> Class[svc] include svc,", ""},
		{"a file moves to another class", `class a { file { '/x': } } class b { } service { s: subscribe => Class[a] } include a, b`,
			"file { '/x': } } class b {", "} class b { file { '/x': }", "File[/x] no longer restarts Service[s]"},
		{"a file moves between classes that relate alike", `class a { file { '/x': } } class b { } service { s: subscribe => Class[a, b] } include a, b`,
			"file { '/x': } } class b {", "} class b { file { '/x': }", ""},
		{"a class leaves its stage", stages, "stage => pre", "", "Package[p] no longer comes before Exec[/e]"},
		{"a stage is turned", stages, "before", "require", "Package[p] no longer comes before Exec[/e]\nExec[/e] now comes before Package[p]"},
		{"an empty instance bridges", `define d { } notify { [a, b]: }`, "notify", "d { x: require => Notify[a], before => Notify[b] } notify", "Notify[a] now comes before Notify[b]"},
		{"an order that is automatic anyway", `class a { file { '/d': } } class b { file { '/d/f': } } include a, b Class[a] -> Class[b]`, "Class[a] -> Class[b]", "", ""},
		{"a refresh that a file ignores", `class a { file { '/a': } } class b { file { '/b': } } include a, b Class[a] -> Class[b]`, "->", "~>", ""},
		{"a resource's own parameter is said once", `notify { a: before => Notify[b] } notify { b: }`, "before => Notify[b]", "", "Notify[a] before |-Notify[b]"},
		{"many are one change", `class a { file { ['/a', '/b', '/c']: } } class b { service { s: } exec { '/e': } } include a, b Class[a] -> Class[b]`, "->", "~>",
			"File[/a] now restarts Service[s], Exec[/e]; likewise File[/b], File[/c]"},
		{"a cycle", classes, "include svc,", "Class[svc] -> Class[inner] include svc,", "Service[s] now comes before File[/c]"},
	})
}

func TestRelationsBeyondOnePass(t *testing.T) {
	manifest := `class a { 100.each |$i| { notify { "a${i}": } } } class b { 100.each |$i| { notify { "b${i}": } } }
		class c { notify { last: } } class d { contain b, c } include a, d Class[a] -> Class[d]`
	tryEdits(t, []edit{
		{"the same order", manifest, "-> Class[d]", "-> Class[b, c]", ""},
		{"one is left out", manifest, "-> Class[d]", "-> Class[b]",
			"Notify[a0] no longer comes before Notify[last]; likewise Notify[a1], Notify[a10], Notify[a11], Notify[a12], Notify[a13] and 94 more"},
	})
}

func TestARuleHidesARelation(t *testing.T) {
	from, to := edit{manifest: `class a { file { '/a': } } service { s: } include a Class[a] ~> Service[s]`, old: "~>", new: "->"}.sides(t)
	c := comparisonOf(t, from, to)
	c.Rules = []Rule{{Type: "File", Parameter: "notify"}}
	want(t, "changes", said(t, c, Changes), "")
}

func TestRestarts(t *testing.T) {
	from, to := edit{manifest: `class a { file { '/a': content => one } } class b { 150.each |$i| { service { "s${i}": } } }
		include a, b Class[a] ~> Class[b] file { '/b': content => two } ~> exec { '/e': } ~> service { far: }`, old: "one", new: "1"}.sides(t)
	c := comparisonOf(t, from, to)
	side := &view{Catalog: c.To}
	for title, wanted := range map[string]string{"/a": "100 true Service[s0]", "/b": "2 false Exec[/e]"} {
		refs, more := side.restarts(&c.To.Resources[slices.IndexFunc(c.To.Resources, func(r packed.Resource) bool { return r.Title == title })])
		want(t, title, fmt.Sprint(len(refs), more, " ", refs[0]), wanted)
	}
}

func TestAnExportsTags(t *testing.T) {
	for _, e := range []edit{
		{"its own", `@@file { '/a': tag => prod }`, "prod", "staging", "@@File[/a] tag |-prod |+staging"},
		{"its class's", `class one { @@file { '/a': } } class two { } include one, two`, "@@file { '/a': } } class two {", "} class two { @@file { '/a': }", "@@File[/a] tag |-one |+two"},
		{"their order", `@@file { '/a': tag => [a, b] }`, "a, b", "b, a", ""},
	} {
		from, to := e.sides(t)
		c := &Comparison{Exports: true}
		_, c.From = compile(t, from, 0)
		_, c.To = compile(t, to, 0)
		want(t, e.name, said(t, c, Exports), e.want)
	}
}

func TestOnlyTheRandomPartIsMasked(t *testing.T) {
	content := func(template string) string {
		return `$first = 1 file { '/a': content => inline_template('` + template + `') }`
	}
	const draw = `$first = inline_template('<%= SecureRandom.hex(3) %>')`
	json := content(`<%= {token: SecureRandom.base64(30), tls: true, id: SecureRandom.uuid}.to_json %>`)
	for _, e := range []edit{
		{"one more draw", json, "$first = 1", draw, ""},
		{"compact JSON", content(`<%= {token: SecureRandom.hex(8), tls: true}.to_json %>`), "true", "false",
			`File[/a] content |-{"token":"<random>","tls":true} |+{"token":"<random>","tls":false}`},
		{"within a word", content(`v1<%= SecureRandom.hex(8) %>`), "v1", "v2", `File[/a] content |-v1<random> |+v2<random>`},
		{"between two", content(`<%= rand(10**9) %>,1,1,<%= rand(10**9) %>`), "1,1", "2,2", `File[/a] content |-<random>,1,1,<random> |+<random>,2,2,<random>`},
		{"its length", content(`<%= SecureRandom.hex(8) %>`), "hex(8)", "hex(16)", "File[/a] content | (its random part has another length)"},
		{"a title", `$first = 1 notify { inline_template('<%= SecureRandom.hex(8) %>'): message => a }`, "$first = 1", draw, ""},
	} {
		from, to := e.sides(t)
		c := comparisonOf(t, from, to)
		for seed := range byte(FineSamples) {
			before, _ := compile(t, from, 1+seed)
			after, _ := compile(t, to, 100+seed)
			c.FromAgain, c.ToAgain = append(c.FromAgain, before), append(c.ToAgain, after)
		}
		want(t, e.name, said(t, c, Changes), e.want)
	}
}

func TestTwoSamplesMaskWords(t *testing.T) {
	for _, c := range [][3]string{
		{`{"a":"x1+y2/z3","b":1}`, `{"a":"x4+y5","b":1}`, `{"a":"<random>","b":1}`},
		{"ab+cd=", "ef+gh=", "<random>="},
		{"one\nkey ab12\ntwo\n", "one\nkey ab34\ntwo\n", "one\nkey <random>\ntwo\n"},
		{"a\nb\nend\n", "c\nend\n", "<random>\nend\n"},
	} {
		want(t, c[0], maskText(c[0], c[1:2], false), c[2])
	}
}

func TestASavedValueMustFitTheSamples(t *testing.T) {
	s := sampled{"key ab12\nport 1\n", []any{"key cd34\nport 1\n"}}
	for saved, fits := range map[string]bool{"key ef56\nport 1\n": true, "key ef56\nport 2\n": false, "key ef56 weak\nport 1\n": false, "key ef56\nport 1\nmore\n": false} {
		if s.admits(saved) != fits {
			t.Errorf("%q must fit: %v", saved, fits)
		}
	}
}

func TestStatus(t *testing.T) {
	refused, declined := diag.Errorf(diag.Compile, "no"), diag.Decline("it")
	for _, c := range []struct {
		node    Node
		failure *diag.Error
		want    report.Status
	}{
		{Node{}, nil, report.Unchanged},
		{Node{ToFailed: true}, declined, report.Failed},
		{Node{ToFailed: true, ToStandIn: "a stub"}, refused, report.Failed},
		{Node{ToFailed: true, FromErr: declined}, refused, report.Failed},
		{Node{ToFailed: true, FromErr: refused}, refused, report.StillFailing},
		{Node{FromErr: refused}, nil, report.Fixed},
		{Node{}, refused, report.NotCompared},
		{Node{ToFailed: true, FromErr: declined}, declined, report.NotCompared},
		{Node{ToFailed: true, FromErr: refused}, declined, report.NotCompared},
		{Node{ToFailed: true, FromErr: refused, FromStandIn: "a stub", ToStandIn: "a stub"}, refused, report.NotCompared},
		{Node{FromErr: refused, FromStandIn: "a stub"}, nil, report.NotCompared},
		{Node{FromErr: declined}, nil, report.NotCompared},
		{Node{Unknown: true}, nil, report.NotCompared},
	} {
		if got, cause := c.node.Status(c.failure); got != c.want || (cause == nil) != (got == report.Unchanged) {
			t.Errorf("%+v with %v: %s, because of %v", c.node, c.failure, got, cause)
		}
	}
}

// BenchmarkOneLargeNode shows how the comparison grows: each size is ten times the last.
func BenchmarkOneLargeNode(b *testing.B) {
	for _, shape := range [][4]string{
		{"passwords", `%d.each |$i| { user { "u${i}": password => "hash-of-${i}", shell => '/old' } }`, "/old", "/new"},
		{"restarts", `class s { service { s: } } include s %d.each |$i| { file { "/f${i}": content => old, notify => Class[s] } }`, "old", "new"},
		{"relations", `class f { %d.each |$i| { file { "/f${i}": } } } class s { service { s: } } include f, s Class[f] ~> Class[s]`, "~>", "->"},
	} {
		for _, size := range []int{1200, 12000} {
			b.Run(fmt.Sprint(shape[0], size), func(b *testing.B) {
				manifest := fmt.Sprintf(shape[1], size)
				c := comparisonOf(b, codeOf(b, manifest), codeOf(b, strings.Replace(manifest, shape[2], shape[3], 1)))
				for b.Loop() {
					must(b, new(Result).Add(c))
				}
			})
		}
	}
}

func TestEndlessDifferencesMeetALimit(t *testing.T) {
	many := fmt.Sprintf(`Integer[0, %d].each |$i| { notify { "n$i": } }`, MaxDifferences)
	var result Result
	err := result.Add(comparisonOf(t, codeOf(t, ""), codeOf(t, many)))
	if failure, ok := errors.AsType[*diag.Error](err); !ok || failure.Kind != diag.Limit || result.Differences != nil {
		t.Errorf("got %v, and %d differences", err, len(result.Differences))
	}
}
