package puppetdb_test

import (
	"fmt"
	"strings"
	"testing"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
)

// fleet returns the flags for nodes that have no facts, under one manifest.
func fleet(t *testing.T, manifest string, nodes ...string) []string {
	var files []string
	for _, name := range nodes {
		files = append(files, name+".json", "{}")
	}
	return []string{"--code", folder(t, "manifests/site.pp", manifest), "--facts", folder(t, files...)}
}

// flagged returns the collectors that are flagged for an exporter's failure.
func flagged(summary *report.Report, exporter string) string {
	var nodes []string
	for _, finding := range summary.Findings {
		if finding.Check == "exports" && strings.Contains(finding.Message, exporter) {
			nodes = append(nodes, finding.Nodes...)
		}
	}
	return strings.Join(nodes, " ")
}

func TestOnlyCollectorsAreCompiledAgain(t *testing.T) {
	out := t.TempDir()
	summary, _ := dispatch(t, 0, append([]string{"compile", "--exports", "fleet", "--out", out}, fleet(t, `
		define relay { @@notify { "relayed ${title}": } }
		node /^web/ { @@relay { $clientcert: } }
		node middle { Relay <<| |>> }
		node last { Notify <<| |>> notify { 'needs': require => Notify['relayed web1'] } }
		node idle { User <<| |>> }
		node plain { }`, "web1", "web2", "middle", "last", "idle", "plain")...)...)
	equal(t, "collected", notices(t, out, "last"), "needs, relayed web1, relayed web2")
	equal(t, "compiles", summary.Compiles, 6+1+1)
	equal(t, "remarks", len(summary.Findings)+len(summary.Warnings)+len(summary.Notes), 0)
}

func TestAFleetThatNeverSettles(t *testing.T) {
	summary, _ := dispatch(t, 1, append([]string{"compile", "--exports", "fleet"}, fleet(t, `
		define ping { @@pong { "${title}.": } }
		define pong { @@ping { "${title}.": } }
		node a { @@ping { 'a': } Pong <<| |>> }
		node b { @@pong { 'b': } Ping <<| |>> }
		node c { }`, "a", "b", "c")...)...)
	equal(t, "failures", len(summary.Errors), 1)
	equal(t, "nodes", fmt.Sprint(summary.Errors[0].Nodes), "[a b]")
	equal(t, "kind", summary.Errors[0].Kind, diag.Limit)
	contains(t, summary.Errors[0].Message, "never settle")
}

func TestAFailedExporterFlagsItsCollectors(t *testing.T) {
	summary, _ := dispatch(t, 1, append([]string{"compile", "--exports", "fleet"}, fleet(t, `
		node web { fail('no') }
		node lb { Notify <<| |>> }
		node plain { }`, "web", "lb", "plain")...)...)
	equal(t, "flagged", flagged(summary, "web"), "lb")
}

func TestASiteMayDefineItsOwnQueryFunction(t *testing.T) {
	flags, out := fleet(t, `function puppetdb_query($q) { ['own'] } notify { "${puppetdb_query('environments { name = "none" }')}": }`, "a"), t.TempDir()
	dispatch(t, 0, append([]string{"compile", "--out", out}, flags...)...)
	equal(t, "without PuppetDB", notices(t, out, "a"), "[own]")
	dispatch(t, 0, append([]string{"compile", "--out", out, "--puppetdb", realPuppetDB(t).URL}, flags...)...)
	equal(t, "with it", notices(t, out, "a"), "[]")
}

func TestRubyThatUsesTheTerminusIsDeclined(t *testing.T) {
	summary, _ := dispatch(t, 1, append([]string{"compile", "--engine", "native"}, fleet(t,
		`notice(inline_template('<% require "puppet/util/puppetdb" %><%= Puppet::Util::Puppetdb.query_puppetdb("nodes {}") %>'))`, "a")...)...)
	equal(t, "kind", summary.Errors[0].Kind, diag.Declined)
}

func TestWithoutASource(t *testing.T) {
	flags := fleet(t, `
		node web { @@notify { 'a': } Notify <<| |>> }
		node asks { notice(puppetdb_query('nodes {}')) }`, "web", "asks")
	for _, node := range []string{"web", "asks"} {
		out := t.TempDir()
		summary, _ := dispatch(t, map[string]int{"asks": 1}[node], append([]string{"compile", "--out", out, "--node", node}, flags...)...)
		contains(t, fmt.Sprint(summary.Notes), "no source")
		if node == "web" {
			equal(t, "collected", notices(t, out, node), "")
		} else {
			contains(t, read(t, out, "asks.error"), "unknown function 'puppetdb_query'")
		}
	}
}
