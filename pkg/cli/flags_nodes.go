package cli

import (
	"errors"
	"runtime"
	"time"

	"troupe/pkg/internal/input/inventory"
)

// nodeFlags say which nodes are compiled.
type nodeFlags struct {
	facts      string
	globs      []string
	enc        string
	encTimeout time.Duration
	encJobs    int
	site       siteFlags
	madeUp     madeUpFlags
}

func (n *nodeFlags) define(f *flagSet) {
	f.group("Nodes")
	f.StringVar(&n.facts, "facts", "", "the `PATH` of a folder of NODE.json or NODE.yaml, of one such file, or of an export from PuppetDB")
	f.StringArrayVar(&n.globs, "node", nil, "only the nodes whose names match this `GLOB`; repeatable")
	f.StringVar(&n.enc, "enc", "", "the `COMMAND` of an external node classifier")
	f.DurationVar(&n.encTimeout, "enc-timeout", 30*time.Second, "how long the classifier may take for a node")
	f.IntVar(&n.encJobs, "enc-jobs", 0, "run `N` classifiers at once (default twice the cores)")
	n.madeUp.define(f)
	f.mark(readsPath, "facts")
	f.mark(privileged, "enc")
	n.site.define(f)
}

// hasFacts reports whether real nodes are named.
func (n *nodeFlags) hasFacts() bool { return n.facts != "" || n.site.server.URL != "" }

// open lists the nodes.
func (n *nodeFlags) open() (inventory.Source, error) {
	if n.facts == "" {
		return nil, errors.New("--facts is missing: name a folder with a NODE.json or NODE.yaml for each node, give --puppetdb, or make nodes up with --os")
	}
	files, err := inventory.Open(n.facts, n.globs)
	if err != nil {
		return nil, err
	}
	return n.classify(files)
}

// classify puts the classifier, if there is one, over a source.
func (n *nodeFlags) classify(source inventory.Source) (inventory.Source, error) {
	if n.enc == "" {
		return source, nil
	}
	if n.encTimeout <= 0 || n.encJobs < 0 {
		return nil, errors.New("--enc-timeout and --enc-jobs must be positive")
	}
	jobs := n.encJobs
	if jobs == 0 {
		jobs = 2 * runtime.GOMAXPROCS(0)
	}
	classifier, err := inventory.NewClassifier(n.enc, n.encTimeout, jobs)
	if err != nil {
		return nil, err
	}
	return classifier.Over(source), nil
}
