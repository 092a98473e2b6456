package puppetdb_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
)

// TestAgreesWithTheTerminus has real Puppet store and collect through the real
// PuppetDB. Each engine must then give the same catalogs, from each source of exports.
func TestAgreesWithTheTerminus(t *testing.T) {
	ruby := testkit.Need(t, "ruby")
	version, err := exec.Command(ruby, "-rpuppet", "-rpuppet/util/puppetdb", "-e", "print Puppet.version").Output()
	if err != nil {
		testkit.Missing(t, "Puppet with PuppetDB's terminus")
	}
	db, manifest := realPuppetDB(t), read(t, "testdata/site.pp")
	dir := folder(t, "puppetdb.conf", "[main]\nserver_urls = "+db.TLSURL+"\n", "environments/production/manifests/site.pp", manifest, "real/.keep", "")
	var nodes []string
	for _, match := range regexp.MustCompile(`(?m)^node '(.*?)'`).FindAllStringSubmatch(manifest, -1) {
		nodes = append(nodes, match[1])
	}
	if said, err := exec.CommandContext(t.Context(), ruby, append([]string{"testdata/terminus.rb", dir, db.Dir}, nodes...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	code := []string{"--environmentpath", filepath.Join(dir, "environments"), "--puppet", string(version), "--set", "vendormoduledir=", "--node", "*.site"}
	stored := []string{"--puppetdb", db.TLSURL, "--puppetdb-ca", db.file("ca.pem"), "--puppetdb-cert", db.file("client.pem"), "--puppetdb-key", db.file("client.key")}
	saved := t.TempDir()
	dispatch(t, 0, append([]string{"facts", "--out", saved, "--node", "*.site"}, stored...)...)

	for _, engine := range []string{"native", "puppet"} {
		for source, flags := range map[string][]string{"puppetdb": stored, "fleet": {"--facts", saved, "--exports", "fleet"}} {
			t.Run(engine+" from "+source, func(t *testing.T) {
				out := t.TempDir()
				summary, _ := dispatch(t, 1, slices.Concat([]string{"compile", "--engine", engine, "--jobs", "1", "--out", out}, code, flags)...)
				equal(t, "nodes", len(summary.Nodes), len(nodes))
				for _, node := range summary.Nodes {
					refusal, err := os.ReadFile(filepath.Join(dir, "real", node.Name+".error"))
					switch refused := err == nil; {
					case refused != strings.HasPrefix(node.Name, "bad"):
						t.Errorf("%s: real Puppet says %q", node.Name, refusal)
					case refused != (node.Error != nil) || refused && node.Error.Kind != diag.Compile:
						t.Errorf("%s: got %+v, and real Puppet says %q", node.Name, node.Error, refusal)
					case !refused:
						for _, difference := range agree.Compare(inOrder(t, dir, "real", node.Name+".json"), inOrder(t, out, node.Name+".msgpack")) {
							t.Errorf("%s: %s", node.Name, difference)
						}
					}
				}
			})
		}
		t.Run(engine+" finds no change from what is stored", func(t *testing.T) {
			summary, _ := dispatch(t, 0, slices.Concat([]string{"diff", "--from", "puppetdb", "--engine", engine, "--jobs", "1", "--query", `!(certname ~ "^bad")`}, code, stored)...)
			equal(t, "compared", summary.Diff.Compared, len(nodes)-strings.Count(manifest, "node 'bad"))
			equal(t, "changes", changes(summary), "")
			equal(t, "changes in exports", len(summary.Diff.Exports), 0)
		})
	}

	t.Run("finds changes from what is stored", func(t *testing.T) {
		changed := strings.NewReplacer(
			"port => 81", "port => 82", "'/renamed/old'", "'/renamed/new'", "'b', 'a'] # order", "'a', 'b']", "notify { 'leaves'", "notify { 'comes'",
			"Sensitive('old')", "Sensitive('new')", "user hunter2 end", "user eyaml-placeholder-0123456789abcdef end", "'was plain'", "Sensitive('was plain')",
		).Replace(manifest)
		code[1] = folder(t, "production/manifests/site.pp", changed)
		diff := slices.Concat([]string{"diff", "--from", "puppetdb", "--exports", "fleet", "--query", `certname ~ "^(ex|ok-tags|ok-stored)"`}, code, stored)
		summary, _ := dispatch(t, 0, diff...)
		contains(t, changes(summary), "Notify[[redacted]] removed") // PuppetDB does not say whether the title was a secret
		summary, _ = dispatch(t, 0, append(diff, "--show-values")...)
		equal(t, "changes", changes(summary), "File[renamed] changed path [ok-stored.site]; Notify[comes] added  [ok-stored.site]; "+
			"Notify[leaves] removed  [ok-stored.site]; Notify[marked] changed message [ok-stored.site]; Notify[member second] changed message [ok-tags.site]")
	})
}

// inOrder reads a catalog, and takes out of it the order in which PuppetDB happened to give the exports.
func inOrder(t *testing.T, path ...string) agree.Answer {
	t.Helper()
	decoded, err := catalog.Decode([]byte(read(t, path...)))
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(decoded.Resources, func(a, b catalog.Resource) int { return cmp.Compare(a.Ref(), b.Ref()) })
	slices.SortFunc(decoded.Edges, func(a, b catalog.Edge) int { return cmp.Compare(a.Source+a.Target, b.Source+b.Target) })
	slices.Sort(decoded.Tags)
	encoded, err := catalog.Encode(decoded, catalog.Msgpack)
	if err != nil {
		t.Fatal(err)
	}
	return agree.Answer{Catalog: encoded}
}
