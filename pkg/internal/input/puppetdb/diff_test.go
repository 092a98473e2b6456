package puppetdb_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/report"
)

func statuses(summary *report.Report) string {
	var all []string
	for _, node := range summary.Nodes {
		all = append(all, node.Name+" "+string(node.Status))
	}
	return strings.Join(all, ", ")
}

func TestADiffShowsWhatCollectorsGet(t *testing.T) {
	side := func(web string) string {
		return folder(t, "modules/web/manifests/init.pp", "class web { "+web+" }", "manifests/site.pp", `
			node /^web/ { include web }
			node lb { File <<| |>> }
			node monitor { User <<| |>> }`)
	}
	member := `@@file { "/pool/${clientcert}": content => '%d' }`
	facts := folder(t, "web1.json", "{}", "lb.json", "{}", "monitor.json", "{}")
	flags := []string{"diff", "--facts", facts, "--exports", "fleet", "--from", side(fmt.Sprintf(member, 80)), "--to"}

	summary, _ := dispatch(t, 0, append(flags, side(fmt.Sprintf(member, 81)))...)
	equal(t, "changes", changes(summary), "File[/pool/web1] changed content [lb]")

	summary, _ = dispatch(t, 1, append(flags, side("fail('no')"))...)
	equal(t, "statuses", statuses(summary), "lb unchanged, monitor unchanged, web1 failed")
	equal(t, "flagged", flagged(summary, "web1"), "lb")
}

func TestADiffOfEnvironments(t *testing.T) {
	git := testkit.Need(t, "git")
	files := []string{"envs/production/manifests/site.pp", "notify { 'p': }", "envs/staging/manifests/site.pp", "notify { 'old': }", "envs/gone/manifests/site.pp", ""}
	repository, copied := folder(t, files...), folder(t, files...)
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "a"}} {
		if said, err := exec.Command(git, append([]string{"-C", repository}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
	}
	environments := filepath.Join(repository, "envs")
	if err := os.Rename(environments+"/gone", environments+"/added"); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(environments+"/staging/manifests/site.pp", []byte("notify { 'new': }"), 0o600); err != nil {
		t.Fatal(err)
	}
	facts := folder(t, "plain.json", "{}", "a.json", "{}", "a.enc", "environment: added", "g.json", "{}", "g.enc", "environment: gone",
		"n.json", "{}", "n.enc", "environment: never", "s.json", "{}", "s.enc", "environment: staging")
	for _, from := range []string{"HEAD", copied + "/envs"} {
		summary, _ := dispatch(t, 1, "diff", "--environmentpath", environments, "--from", from, "--facts", facts)
		equal(t, "statuses", statuses(summary), "a not_compared, g failed, n not_compared, plain unchanged, s changed")
		equal(t, "changes", changes(summary), "Notify[new] added  [s]; Notify[old] removed  [s]")
	}
}

func TestADiffWithoutAStoredCatalog(t *testing.T) {
	db := realPuppetDB(t)
	db.storeFacts(t, "new.uncompared", "production", object{"a": 1})
	flags := []string{"diff", "--from", "puppetdb", "--code", folder(t, "manifests/site.pp", ""), "--node", "*.uncompared", "--puppetdb"}
	summary, _ := dispatch(t, 1, append(flags, db.URL)...)
	contains(t, fmt.Sprint(summary.Diff.NotCompared), "no catalog of this node")

	broken := watch(t, db, func(w http.ResponseWriter, body string) bool {
		refused := strings.Contains(body, "catalogs")
		if refused {
			w.WriteHeader(http.StatusForbidden)
		}
		return refused
	})
	summary, _ = dispatch(t, 1, append(flags, broken.URL)...)
	equal(t, "statuses", statuses(summary), "new.uncompared not_compared")
}
