package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// rules sets a check with twenty rules beside one without.
func (b *bench) rules() {
	config, count := b.path("rules.yaml"), 5**nodes
	b.step("", func() error {
		shipped, err := os.ReadFile("examples/rules.yaml")
		own, ownErr := os.ReadFile(filepath.Join(*fleetDir, "rules.yaml"))
		_, own, _ = bytes.Cut(own, []byte("\nrules:\n"))
		return errors.Join(err, ownErr, os.WriteFile(config, append(shipped, own...), 0o600))
	})
	plain, ruled := newCommand("check", b.sized(count), slots), newCommand("check", b.sized(count), slots, "--config", config)
	b.inTurns("twenty rules", plain, ruled)
	label := fmt.Sprintf("twenty rules over %d nodes: ", count)
	b.row(label+"CPU a node", ms(ruled.msPerNode()), ms(plain.msPerNode())+" check", ratio(ruled.msPerNode(), plain.msPerNode()), "1.3 or less")
	b.row(label+"memory", mb(ruled.megabytes), mb(plain.megabytes)+" check", "", "500 MB or less")
}

// pairs declares 20 hosts on each node, for it and its partner.
const pairs = `$pair = "pair${$facts['i'] / 2}" Integer[1, 20].each |$j| { @@host { "h${facts['i']}-${j}": ip => '192.0.2.1', tag => $pair } } `

// settling measures --exports fleet where a node's own work does not grow with the fleet.
func (b *bench) settling() {
	for _, way := range []struct{ name, code string }{
		{"collect", pairs + `Host <<| tag == $pair |>>`},
		{"query", pairs + `puppetdb_query("resources[title] { type = 'Host' and tag = '${pair}' }").each |$row| { notify { $row['title']: } }`},
	} {
		few, many := b.paired(way.name, way.code, *nodes/5), b.paired(way.name, way.code, 2**nodes)
		b.inTurns("ten times the nodes that "+way.name, few.repeated(3), many)
		label := fmt.Sprintf("CPU of %d nodes that %s each other, against %d", 2**nodes, way.name, *nodes/5)
		b.row(label, ms(many.msPerNode())+" a node", ms(few.msPerNode()), ratio(10*many.msPerNode(), few.msPerNode()), "12 or less")
	}
}

func (b *bench) paired(name, manifest string, count int) *command {
	code, facts := b.path(name), b.path(fmt.Sprint("numbered-", count))
	b.step("", func() error {
		err := errors.Join(os.MkdirAll(filepath.Join(code, "manifests"), 0o700), os.MkdirAll(facts, 0o700),
			os.WriteFile(filepath.Join(code, "manifests", "site.pp"), []byte(manifest), 0o600))
		for i := 0; i < count && err == nil; i++ {
			err = os.WriteFile(filepath.Join(facts, fmt.Sprintf("n%d.json", i)), fmt.Appendf(nil, `{"i": %d}`, i), 0o600)
		}
		return err
	})
	return newCommand("compile", b.fleetOf(code, facts), slots, "--exports", "fleet")
}
