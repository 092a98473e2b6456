package synth

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Growth is a run whose cost would grow with the square of its size, if it were done the plain way.
type Growth struct {
	Name  string
	Size  int  // the smaller of the two that are measured
	Fleet bool // it has as many nodes as its size, and else one
	Diff  bool // it is a diff, and else a compile
	Flags []string

	// In these, COUNT is the size. In a diff, SIDE is the side's name.
	manifest, data string
	// These are repeated after them, with a number in place of #.
	eachInManifest, eachInData []string
}

const (
	twoLists = `$a = Integer[1, COUNT].map |$i| { "a${i}" } $b = Integer[1, COUNT].map |$i| { "b${i}" } `
	loop     = "Integer[1, COUNT].each |$i| "
)

// Growths lists the runs.
var Growths = []Growth{
	{Name: "nodes that collect a few exports each", Size: 400, Flags: []string{"--exports", "fleet"}, Fleet: true,
		manifest: `$pair = $facts['number'] / 2
			Integer[1, 20].each |$i| { @@host { "h${facts['number']}-${i}": ip => '192.0.2.1', tag => "pair${pair}" } }
			Host <<| tag == "pair${pair}" |>>`},
	{Name: "node patterns, and nodes", Size: 400, Fleet: true, eachInManifest: []string{`node /^node#\.\w+$/ { notify { 'n#': } }`}},
	{Name: "lookup_options patterns, and keys", Size: 800, eachInManifest: []string{"lookup('key#::a')"},
		data: "lookup_options:\n", eachInData: []string{`  "^key#::.*$": {merge: deep}`, "key#::a: #"}},
	{Name: "entries of a Hiera hash, and typed lookups of it", Size: 2000, manifest: loop + `{ $uid = lookup('users', Hash[String, Struct[{uid => Integer}]])["u${i}"]['uid'] }`,
		data: "users:\n", eachInData: []string{"  u#: {uid: #}"}},
	{Name: "require calls in one class", Size: 2000, manifest: "class all { " + loop + `{ require "c${i}" } } include all `, eachInManifest: []string{"class c# {}"}},
	{Name: "collectors that change resources", Size: 2000, manifest: loop + `{
		@user { "u${i}": uid => $i, tag => 'all' }
		User <| tag == 'all' and uid == $i |> { uid => $i + COUNT }
		User <| title == 'u1' |> { groups +> "g${i}" } }`},
	{Name: "elements of array minus array", Size: 4000, manifest: twoLists + "$c = $a - $b"},
	{Name: "searches with in", Size: 4000, manifest: twoLists + "$c = $a.filter |$x| { $x in $b }"},
	{Name: "steps of reduce", Size: 4000, manifest: twoLists +
		`$c = $a.reduce([[], {}, '']) |$all, $x| { [$all[0] << $x, $all[1] + { $x => 1 }, "${all[2]}${x}\n"] }`},
	{Name: "lines that a template adds with +=", Size: 7000,
		manifest: `$zone = inline_template('<% s = ""; COUNT.times { |i| s += "host#{i}.example.com IN A 192.0.2.1\n" } %><%= s %>')`},
	{Name: "elements that a template adds with +=", Size: 7000,
		manifest: `$size = inline_template('<% a = []; COUNT.times { |i| a += [i] } %><%= a.size %>')`},
	{Name: "users with passwords, in a diff", Size: 1200, Diff: true,
		manifest: loop + `{ user { "u${i}": password => "hash-of-${i}", shell => '/SIDE' } }`},
	{Name: "files that notify a class, in a diff", Size: 1200, Diff: true,
		manifest: "class services { " + loop + `{ service { "s${i}": } } } include services ` +
			loop + `{ file { "/f${i}": content => 'SIDE', notify => Class['services'] } }`},
}

// Write makes the folders facts, old and new.
func (g Growth) Write(folder string, size int) error {
	text := func(start string, patterns []string, side string) string {
		all := strings.NewReplacer("COUNT", strconv.Itoa(size), "SIDE", side).Replace(start)
		for _, pattern := range patterns {
			all += numbered(pattern+"\n", size)
		}
		return all
	}
	files := map[string]string{}
	for _, side := range []string{"old", "new"} {
		files[side+"/manifests/site.pp"] = text(g.manifest, g.eachInManifest, side)
		files[side+"/hiera.yaml"] = "version: 5\n"
		files[side+"/data/common.yaml"] = "first: 1\n" + text(g.data, g.eachInData, side)
	}
	for i := 1; i == 1 || g.Fleet && i <= size; i++ {
		files[fmt.Sprintf("facts/node%d.example.json", i)] = fmt.Sprintf(`{"number": %d}`, i)
	}
	return writeFiles(folder, files)
}

// numbered repeats a pattern, with 1 to count in place of #.
func numbered(pattern string, count int) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(pattern, "#", strconv.Itoa(i+1)))
	}
	return text.String()
}

func writeFiles(folder string, files map[string]string) error {
	for name, content := range files {
		file := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
