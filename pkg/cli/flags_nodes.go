package cli

import (
	"path/filepath"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
)

func defineNodes(f *command.Flags, n *fleet.Nodes) {
	f.Group("Nodes")
	f.StringVar(&n.Facts, "facts", "", "the `PATH` of a folder of NODE.json or NODE.yaml, of one such file, or of an export or an archive of PuppetDB")
	f.StringArrayVar(&n.Globs, "node", nil, "only the nodes whose names match this `GLOB`; repeatable")
	defineClassifier(f, &n.Classifier)
	defineMadeUpNodes(f, n)
	f.Mark(command.ReadsPath, "facts")
	f.ReadsLinks("facts", func(facts string) []string {
		if paths.IsFile(facts) {
			return command.LinksIn(filepath.Dir(facts), inventory.AnswerExtension)
		}
		return command.LinksIn(facts, "")
	})
	defineSite(f, &n.Site)
}

func defineClassifier(f *command.Flags, c *fleet.Classifier) {
	f.StringVar(&c.Command, "enc", "", "the `COMMAND` of an external node classifier")
	f.DurationVar(&c.Timeout, "enc-timeout", c.Timeout, "how long the classifier may take for a node")
	f.IntVar(&c.Jobs, "enc-jobs", 0, "run `N` classifiers at once (default twice the cores)")
	f.Mark(command.Privileged, "enc")
}

func defineMadeUpNodes(f *command.Flags, n *fleet.Nodes) {
	f.StringArrayVar(&n.Systems, "os", nil, "without real facts, make up nodes with those of this `SYSTEM`, such as debian-12, or of a FacterDB file; repeatable")
	f.StringArrayVar(&n.ClassGlobs, "each-class", nil, "make up a node for each class that matches this `GLOB`; repeatable")
	f.Var((*command.Pairs)(&n.Crossed), "each-fact", "make up each node once for each value of a fact, as `NAME=A,B`; repeatable")
	f.StringVar(&n.File, "nodes", "", "a `FILE` that lists the nodes, or has classes, parameters, trusted data and facts, by node or by glob")
	f.Var((*command.WrittenPairs)(&n.Added), "fact", "a fact of every node, as `NAME=YAML`, with dots in NAME for one inside another; repeatable")
	f.Mark(command.ReadsPath, "nodes")
	f.Mark(command.WordOrPath, "os")
}

func defineSite(f *command.Flags, s *fleet.Site) {
	f.Group("PuppetDB")
	definePuppetDB(f, s)
	f.StringVar(&s.Filter.Query, "query", "", "only the nodes that this `PQL` query or condition gives")
	f.StringArrayVar(&s.Filter.Classes, "class", nil, "only the nodes whose last catalog has the class `NAME`; repeatable")
	command.Choice(f, &s.Exports, "exports", "fleet has nodes collect what the run's other nodes export", fleet.StoredExports, fleet.FleetExports)
}

func definePuppetDB(f *command.Flags, s *fleet.Site) {
	f.StringVar(&s.PuppetDB.URL, "puppetdb", "", "the `URL` to ask for nodes, exports and queries, or several with commas between them")
	f.StringVar(&s.PuppetDB.CA, "puppetdb-ca", "", "the `FILE` with the authority that signed PuppetDB's certificate")
	f.StringVar(&s.PuppetDB.Cert, "puppetdb-cert", "", "the `FILE` with a client certificate")
	f.StringVar(&s.PuppetDB.Key, "puppetdb-key", "", "the `FILE` with that certificate's key")
	f.StringVar(&s.PuppetDB.Token, "puppetdb-token", "", "a `TOKEN`, which is safer in a variable or a file")
	f.StringVar(&s.TokenFile, "puppetdb-token-file", "", "the `FILE` with a token")
	f.DurationVar(&s.PuppetDB.Timeout, "puppetdb-timeout", s.PuppetDB.Timeout, "how long one request may take")
	files := []string{"puppetdb-ca", "puppetdb-cert", "puppetdb-key", "puppetdb-token-file"}
	f.Mark(command.Privileged|command.ReadsPath, files...)
	f.Mark(command.Privileged, "puppetdb", "puppetdb-token")
}
