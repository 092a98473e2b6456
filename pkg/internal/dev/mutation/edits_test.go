package mutation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type mutation struct {
	file, what string
	undo       func()
}

func pick[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }

const edgeManifest = "site-modules/edge/manifests/init.pp"

// texts are globs of the files to edit. Each is as likely as the others, however many files it has.
var texts = []string{
	edgeManifest, edgeManifest, edgeManifest, "site-modules/accounts/manifests/*.pp", "site-modules/logging/manifests/[is]*.pp",
	"site-modules/profile/manifests/health.pp", "site-modules/profile/manifests/time.pp", "site-modules/sitelib/manifests/check.pp",
	"site-modules/logging/templates/*", "site-modules/accounts/templates/*.erb", "site-modules/accounts/data/*",
	"data/common/accounts.yaml", "data/common/base.yaml", "data/datacenters/*",
}

// swaps each replace one match in a text.
var swaps = [][2]string{
	{`\bcontain\b`, "include"}, {`\binclude\b`, "contain"}, {`\binclude\b`, "require"}, {`->`, "~>"}, {`~>`, "->"}, {`->`, "<-"},
	{`notify( *=>)`, "before$1"}, {`before( *=>)`, "notify$1"}, {`subscribe( *=>)`, "require$1"}, {`require( *=>)`, "subscribe$1"},
	{`\d\b`, "7"}, {`: (\d+)\n`, ": '$1'\n"}, {`true`, "false"}, {`\n`, " \n"}, {`\n`, "\n# a remark\n"}, {`": `, `":`}, {`(?m)^.*\n`, ""},
	{`(?m)^(.*\n)(.*\n)`, "$2$1"},
}

var classes = strings.Fields("accounts logging profile::health profile::time edge edge::repo edge::install edge::config edge::trees edge::service edge::spare")

// mutate makes one edit of a site.
func mutate(t *testing.T, code string, random *rand.Rand) mutation {
	switch kind := random.IntN(10); {
	case kind < 2:
		return mutateServed(t, code, random)
	case kind < 4:
		return rewrite(t, filepath.Join(code, edgeManifest), func(text string) string { return rewire(text, random) })
	}
	files, _ := filepath.Glob(filepath.Join(code, pick(random, texts)))
	return rewrite(t, pick(random, files), func(text string) string {
		swap := pick(random, swaps)
		pattern := regexp.MustCompile(swap[0])
		matches := pattern.FindAllStringSubmatchIndex(text, -1)
		if matches == nil {
			return text
		}
		at := pick(random, matches)
		return text[:at[0]] + string(pattern.ExpandString(nil, swap[1], text, at)) + text[at[1]:]
	})
}

// rewire draws an arrow between two classes, or moves a statement to another place.
func rewire(text string, random *rand.Rand) string {
	lines := strings.SplitAfter(text, "\n")
	statement := func() (index int) {
		for !strings.HasPrefix(lines[index], "  ") {
			index = random.IntN(len(lines))
		}
		return index
	}
	line := fmt.Sprintf("  Class['%s'] %s Class['%s']\n", pick(random, classes), pick(random, []string{"->", "~>"}), pick(random, classes))
	if random.IntN(2) == 0 {
		from := statement()
		line = lines[from]
		lines = slices.Delete(lines, from, from+1)
	}
	return strings.Join(slices.Insert(lines, statement(), line), "")
}

// rewrite tries an edit until it changes the file.
func rewrite(t *testing.T, file string, edit func(string) string) mutation {
	before, err := os.ReadFile(file)
	must(t, err)
	after := string(before)
	for after == string(before) {
		after = edit(after)
	}
	must(t, os.WriteFile(file, []byte(after), 0o644))
	at := 0
	for at < min(len(before), len(after)) && before[at] == after[at] {
		at++
	}
	at = max(0, at-30)
	what := fmt.Sprintf("%s from %q to %q", file, before[at:min(at+150, len(before))], after[at:min(at+150, len(after))])
	return mutation{file, what, func() { must(t, os.WriteFile(file, before, 0o644)) }}
}

// mutateServed puts something else, or nothing, at a place that a source may serve.
func mutateServed(t *testing.T, code string, random *rand.Rand) mutation {
	name := pick(random, strings.Fields("first unserved tree/a tree/b.bak tree/link tree/new tree/deep tree/deep/c fallback/a fallback/b fallback/new"))
	file, aside := filepath.Join(code, "site-modules/edge/files", name), filepath.Join(filepath.Dir(code), "aside")
	content, _ := os.ReadFile(file) // a new file starts empty
	existed := os.Rename(file, aside) == nil
	how := pick(random, []string{"edited", "executable", "linked", "a folder", "gone"})
	switch how {
	case "edited":
		must(t, os.WriteFile(file, append(content, "more\n"...), 0o644))
	case "executable":
		must(t, os.WriteFile(file, content, 0o755))
	case "linked":
		must(t, os.Symlink(filepath.Join(publicModules, "stdlib", "metadata.json"), file))
	case "a folder":
		must(t, os.Mkdir(file, 0o755))
		must(t, os.WriteFile(filepath.Join(file, "c"), content, 0o644))
	}
	return mutation{file, name + " is " + how, func() {
		must(t, os.RemoveAll(file))
		if existed {
			must(t, os.Rename(aside, file))
		}
	}}
}
