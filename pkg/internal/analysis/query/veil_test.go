package query_test

import (
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/analysis/query"
	"troupe/pkg/internal/puppet/engine"
)

func TestWhichNodesNeedTheirDecoys(t *testing.T) {
	for _, c := range []struct{ query, sensitive, want string }{
		{`resources[parameters.mode] { title = "motd" }`, "hunter22", "db1.east"},
		{`resources[parameters.content] { title = "motd" }`, "hunter22", "db1.east lb1"}, // it has the host's name, which is all of lb1's
		{`resources[title] { type = "Member" and title ~ "^key" }`, "hunter22", "db1.east"},
		{`resources[parameters.content] { title = "motd" }`, "web2", "db1.east web2.west lb1"},
		{`resources[parameters.mode] { title = "motd" }`, "0644", "db1.east web1.east web2.west lb1"},
		{`resources[parameters.ensure] { type = "Package" }`, "hunter22", "web1.east web2.west"},
		{`resources[certname] { parameters.content ~ "nowhere" }`, "hunter22", ""},
	} {
		var masked []string
		fleet, public := compileFleet(engine.StoreAltered), &query.PublicValues{}
		for _, node := range fleet {
			node.Veil = &query.Veil{
				Public:     public,
				HoldsKnown: func(text string) bool { return strings.Contains(text, c.sensitive) },
				Masked: func() (_, _ *packed.Catalog, _ error) {
					masked = append(masked, node.Certname)
					return node.Catalog, node.Stored, nil
				},
			}
		}
		must(answer(must(query.Parse(c.query)), fleet))
		if !slices.Equal(masked, strings.Fields(c.want)) {
			t.Errorf("%s, where %s is Sensitive: got %v, want %s", c.query, c.sensitive, masked, c.want)
		}
	}
}
