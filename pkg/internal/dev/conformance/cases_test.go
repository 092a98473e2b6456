package conformance

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/source"
)

var (
	record = flag.String("record", "", "write real Puppet's answers into the cases whose names begin with one of these, between commas")
	only   = flag.String("dialects", "", "record only these, such as 8.28,9")
	unpack = flag.String("unpack", "", "keep the inputs of the cases that run in this folder")
)

func allCases(t *testing.T) []*Case {
	cases, err := LoadCases(filepath.Join(testkit.Root(t), "testdata", "cases"))
	if err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	return cases
}

// TestCases has a subtest for each dialect and case, such as TestCases/8/hiera/deep-merge.
func TestCases(t *testing.T) {
	// One cache serves all cases, which also shows that it leaks nothing between them.
	cache, cases := source.NewCache(64<<20), allCases(t)
	for _, dialect := range Dialects {
		var ran, passed, wrong int
		for _, c := range cases {
			if isOpenVox := dialect == OpenVox8 || dialect == OpenVox9; isOpenVox && underRace() && !c.Holds(dialect) {
				continue // it takes the paths that it took for Puppet 8
			}
			name := dialect.Name + "/" + c.Name
			t.Run(name, func(t *testing.T) {
				problems, isWrong := check(t, c, dialect, cache)
				ran++
				if isWrong {
					wrong++
				}
				if problems != "" {
					t.Fatal(problems)
				}
				passed++
			})
		}
		t.Logf("Puppet %s: %d/%d cases pass, %d wrong catalogs", dialect.Name, passed, ran, wrong)
	}
}

var underRace = sync.OnceValue(func() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
})

func layOut(t *testing.T, c *Case, dialect Dialect) Fleet {
	root := t.TempDir()
	if *unpack != "" {
		root = filepath.Join(*unpack, dialect.Name, c.Name)
	}
	fleet, err := c.Unpack(root, dialect)
	if err != nil {
		t.Fatal(err)
	}
	return fleet
}

func check(t *testing.T, c *Case, dialect Dialect, cache *source.Cache) (problems string, wrong bool) {
	fleet, want := layOut(t, c, dialect), c.Want(dialect)
	if len(want) == 0 {
		t.Fatal("the case holds no answer: record one with -run Record -record " + c.Name)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	got, err := fleet.Native(ctx, cache)
	if err != nil {
		t.Fatal(err)
	}
	got = got.Replace(fleet.Code, codePlaceholder)
	var lines []string
	for _, node := range want.Nodes() {
		if c.MayDecline() && strings.HasPrefix(got[node].Error, "declined") {
			continue
		}
		differences := agree.Compare(want[node], got[node])
		for _, difference := range differences[:min(3, len(differences))] {
			difference.Sensitive = false
			lines, wrong = append(lines, fmt.Sprintf("%s: %s", node, difference)), wrong || difference.Wrong
		}
	}
	return strings.Join(lines, "\n"), wrong
}

// TestRecord is a tool: go test -run Record -record hiera/my-case
func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("nothing to record without -record")
	}
	puppets := NewPuppets(1)
	defer puppets.Close()
	cases := slices.DeleteFunc(allCases(t), func(c *Case) bool {
		return !slices.ContainsFunc(strings.Split(*record, ","), func(start string) bool { return strings.HasPrefix(c.Name, start) })
	})
	if len(cases) == 0 {
		t.Fatalf("no case's name begins with %q", *record)
	}
	for _, dialect := range Dialects {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), dialect.Name) {
			continue
		}
		if install, err := puppets.Find(dialect.Version); install.Version != dialect.Version {
			t.Fatalf("the cases hold the answers of Puppet %s; name its lib folder in TROUPE_PUPPET_LIB (%v)", dialect.Version, err)
		}
		for _, c := range cases {
			fleet := layOut(t, c, dialect)
			answers, err := fleet.Real(t.Context(), puppets)
			if err == nil {
				for _, lib := range filepath.SplitList(os.Getenv("TROUPE_PUPPET_LIB")) { // some errors name Puppet's own files
					answers = answers.Replace(lib, "$PUPPET")
				}
				err = c.Record(dialect, answers, fleet.Code)
			}
			if err != nil {
				t.Fatalf("%s: %v", c.Name, err)
			}
			for _, node := range answers.Nodes() {
				if message := answers[node].Error; message != "" {
					t.Logf("Puppet %s refuses %s: %s", dialect.Name, c.Name, message)
				}
			}
		}
	}
}
