package glob

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

func sampleTree(t *testing.T) string {
	root := t.TempDir()
	for _, name := range strings.Fields("a/a/b.yml a/b.yaml a/a.yml a/.b/a.yaml a.yaml a-b/a.yml b/a/a.yaml b/b.yml B.yml .a.yml -a/b.yml") {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{"a/b": "../b", "c": "a", "b/a.yml": "gone", "b.yaml": "a.yaml"} {
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestRandomPatternsAgreeWithRuby(t *testing.T) {
	root := sampleTree(t)
	code, err := snapshot.New(snapshot.Dir(root))
	if err != nil {
		t.Fatal(err)
	}
	pieces := strings.Fields(`a b c * * ** ** *.{yml,yaml} *.{yaml,yml} {b,a} {a,a} {b,a}.y* {a/b,b} {,a/}a* ? [ab] [!a]* [a-c].yml .* .b . a.yml b.yaml \a {a`)
	random := rand.New(rand.NewPCG(1, 2))
	patterns := make([]string, 3000)
	for i := range patterns {
		parts := make([]string, 1+random.IntN(4))
		for j := range parts {
			parts[j] = pieces[random.IntN(len(pieces))]
		}
		patterns[i] = root + "/" + strings.Join(parts, "/") + []string{"", "", "", "/"}[random.IntN(4)]
	}
	declined, wrong := 0, 0
	for i, want := range testkit.AskRuby(t, "|pattern| Dir.glob(pattern).join(' ')", patterns) {
		var got string
		failure := diag.Catch(func() {
			files := source.NewReader(source.NewTree(code, nil), host.None{}, nil, nil)
			got = strings.Join(Find(files, budget.New(t.Context()), "/", patterns[i][1:]), " ")
		})
		if failure != nil {
			declined++
		} else if got != want && wrong < 10 {
			wrong++
			t.Error(strings.ReplaceAll(patterns[i]+"\n got "+got+"\nwant "+want, root, ""))
		}
	}
	if declined > len(patterns)/20 {
		t.Errorf("%d patterns decline", declined)
	}
}
