package puppetdb_test

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestNodesOutsideTheBatchKeepTheirRows(t *testing.T) {
	db := realPuppetDB(t)
	for _, name := range []string{"changed", "silent", "broken", "outside", "lb"} {
		db.storeFacts(t, name+".rows", "production", object{"role": name})
		db.storeResources(t, name+".rows", resource("Notify", "old "+name, false, "rows"))
	}
	code := folder(t, "manifests/site.pp", `case $role {
		'changed': { notify { 'new changed': tag => 'rows' } }
		'broken':  { fail('no') }
		'lb':      {
			$titles = puppetdb_query('resources[title] { tag = "rows" and certname in facts[certname] { name = "role" } order by title }').map |$row| { $row['title'] }
			$last = puppetdb_query('nodes[count()] { certname in resources[certname] { tag = "rows" order by title desc limit 2 } }')[0]['count']
			notify { "${titles} ${last} ${puppetdb_query('reports { certname = "lb.rows" }')}": }
		}
	}`)
	const want = "[new changed, old broken, old outside] 2 []"
	common, recording := []string{"compile", "--code", code, "--exports", "fleet", "--node", "[^o]*.rows"}, filepath.Join(t.TempDir(), "reads.yaml")
	out, facts := t.TempDir(), t.TempDir()
	summary, _ := dispatch(t, 1, append(common, "--out", out, "--puppetdb", db.URL, "--record", recording)...)
	equal(t, "answers", notices(t, out, "lb.rows"), want)
	equal(t, "flagged", flagged(summary, "broken.rows"), "lb.rows")
	contains(t, fmt.Sprint(summary.Warnings), "goes to PuppetDB alone")

	dispatch(t, 0, "facts", "--puppetdb", db.URL, "--node", "*.rows", "--out", facts)
	dispatch(t, 1, append(common, "--out", out, "--facts", facts, "--replay", recording)...)
	equal(t, "replayed", notices(t, out, "lb.rows"), want)
}
