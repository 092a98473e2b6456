package conformance

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/source"
)

var (
	randomSeed  = flag.Uint64("random-seed", 1, "the seed of the random environments")
	randomNodes = flag.Int("random-nodes", 60, "how many nodes each random environment has")
)

// randomEnvironment is code being made up. Each node is one experiment, since an error ends its compile.
type randomEnvironment struct {
	*rand.Rand
	files    map[string]string
	settings []string
}

func newRandomEnvironment() *randomEnvironment {
	return &randomEnvironment{Rand: rand.New(rand.NewPCG(*randomSeed, 0)), files: map[string]string{
		"manifests/site.pp": "$top = 'top'\n$names = ['a', 'b']\ninclude $trusted['certname']\n",
	}}
}

func (e *randomEnvironment) pick(choices ...string) string { return choices[e.IntN(len(choices))] }

func (e *randomEnvironment) chance(percent int) bool { return e.IntN(100) < percent }

// several joins from none to most results of one.
func (e *randomEnvironment) several(most int, one func() string) string {
	parts := make([]string, e.IntN(most+1))
	for i := range parts {
		parts[i] = one()
	}
	return strings.Join(parts, ", ")
}

// addNode adds a node that includes the class of its own name.
func (e *randomEnvironment) addNode(name, params, body string) {
	e.files["../facts/"+name+".json"] = `{"os": {"family": "Debian"}, "networking": {"fqdn": "` + name + `.Example.com"}, "tiers": ["b", "a"]}`
	e.files["modules/"+name+"/manifests/init.pp"] = "class " + name + "(" + params + ") {\n" + body + "\n}\n"
}

// compare compiles the nodes with troupe and with each real Puppet that is installed.
func (e *randomEnvironment) compare(t *testing.T) {
	testkit.Need(t, "puppet")
	root := t.TempDir()
	if *unpack != "" {
		root = *unpack
	}
	fleet := Fleet{Code: filepath.Join(root, "code"), Facts: filepath.Join(root, "facts")}
	for _, setting := range e.settings {
		fleet.Settings = append(fleet.Settings, strings.ReplaceAll(setting, codePlaceholder, fleet.Code))
	}
	for name, content := range e.files {
		file := filepath.Join(fleet.Code, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(strings.ReplaceAll(content, codePlaceholder, fleet.Code)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	puppets := NewPuppets(1)
	defer puppets.Close()
	compared := false
	for _, dialect := range []Dialect{Puppet8, Puppet7} {
		if _, err := puppets.Find(dialect.Version); err != nil {
			continue
		}
		fleet.Puppet, compared = dialect.Version, true
		want, err := fleet.Real(t.Context(), puppets)
		if err != nil {
			t.Fatal(err)
		}
		got, err := fleet.Native(t.Context(), source.NewCache(64<<20))
		if err != nil {
			t.Fatal(err)
		}
		e.report(t, dialect, want, got)
	}
	if !compared {
		testkit.Missing(t, "Puppet 7 or 8")
	}
}

func (e *randomEnvironment) report(t *testing.T, dialect Dialect, want, got Answers) {
	catalogs := 0
	for _, node := range want.Nodes() {
		if want[node].Error == "" {
			catalogs++
		}
		if bytes.Contains(want[node].Catalog, []byte(":0x0000")) {
			continue // Ruby has printed an object's address, which no two runs agree on
		}
		if differences := agree.Compare(want[node], got[node]); len(differences) > 0 {
			t.Errorf("Puppet %s, %s: %s\n%s", dialect.Name, node, differences[0], e.files["modules/"+node+"/manifests/init.pp"])
		}
	}
	t.Logf("Puppet %s compiles %d of %d nodes", dialect.Name, catalogs, len(want))
	if catalogs*4 < len(want) {
		t.Error("so few catalogs show too little")
	}
}
