package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
)

// openFleet opens the code and the nodes of a run that has one side.
func (r *run) openFleet(ctx context.Context) (code.Side, inventory.Source, error) {
	side, err := r.opener.Open(ctx, r.request.Code)
	if err != nil {
		return code.Side{}, nil, err
	}
	nodes, err := r.openNodes(ctx, &r.request.Nodes, side)
	if err == nil {
		err = r.requireCode(&r.request.Nodes, side)
	}
	return side, nodes, err
}

// openNodes lists the nodes of a run. Those that have no facts come from the sides' code.
func (r *run) openNodes(ctx context.Context, wanted *Nodes, sides ...code.Side) (inventory.Source, error) {
	if err := r.openSite(&wanted.Site); err != nil {
		return nil, err
	}
	if len(sides) > 0 {
		r.noteClassifier(wanted.Classifier.Command, sides[0].Options.Code)
	}
	written, err := wanted.written()
	if err != nil {
		return nil, err
	}
	if wanted, err = wanted.narrowed(written.Listed); err != nil {
		return nil, err
	}
	overlaid, err := r.overlaidNodes()
	if err != nil {
		return nil, err
	}
	overlaid = append(overlaid, wanted.proposed...)
	amendments := slices.Concat(overlaid, written.Amendments)
	if wanted.File != "" && len(written.Listed)+len(amendments) == len(wanted.Added) {
		r.Note("--nodes: " + wanted.File + " names no node, so it has no effect")
	}
	r.standIns.amended = slices.ContainsFunc(amendments, func(a inventory.Amendment) bool { return strings.Contains(a.JSON, `"facts": `) })
	hasSystem := wanted.hasSystem(amendments)
	var source inventory.Source
	switch each := len(wanted.ClassGlobs) > 0; {
	case len(wanted.Crossed) > 0 && (!hasSystem || wanted.hasFacts() && !each):
		return nil, errors.New("--each-fact is for made-up nodes: it needs --os, and no real facts")
	case each && !hasSystem:
		return nil, errors.New("--each-class needs --os, such as --os debian-12")
	case each || hasSystem && !wanted.hasFacts():
		r.standIns.synthetic = true
		if source, err = r.makeUpNodes(wanted, overlaid, written.Amendments, sides); err == nil {
			source, err = wanted.classify(source)
		}
	case r.site.puppetDB != nil && wanted.Facts == "":
		if source, err = r.site.nodes(ctx, wanted, r.Note); err == nil {
			source, err = wanted.classify(source)
		}
	default:
		source, err = r.readNodes(ctx, wanted)
	}
	if err != nil {
		return nil, err
	}
	return inventory.Amended(inventory.Amended(source, overlaid), written.Amendments), nil
}

// overlaidNodes reads what the overlays add to nodes. All that the user says of a node ranks above it.
func (r *run) overlaidNodes() (all []inventory.Amendment, err error) {
	for _, overlay := range r.request.StandIns.Overlays {
		file := filepath.Join(overlay, code.OverlayNodesFile)
		if !paths.Exists(file) {
			continue
		} else if r.request.Sandbox && !paths.StaysIn(overlay, file) {
			return nil, fmt.Errorf("--sandbox does not follow the link at %s", file)
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("--overlay: %w", err)
		}
		nodes, err := inventory.ParseNodesFile(file, text)
		if err != nil {
			return nil, err
		} else if len(nodes.Listed) > 0 {
			return nil, fmt.Errorf("%s must be a hash of nodes; a list of them belongs in --nodes", file)
		}
		all = append(all, nodes.Amendments...)
	}
	return all, nil
}

// hasFacts reports whether real nodes are named.
func (n *Nodes) hasFacts() bool { return n.Facts != "" || n.Site.PuppetDB.URL != "" }

// readNodes lists the nodes whose facts are in files.
func (r *run) readNodes(ctx context.Context, wanted *Nodes) (inventory.Source, error) {
	if wanted.Facts == "" {
		return nil, errors.New("--facts is missing: name a folder with a NODE.json or NODE.yaml for each node, give --puppetdb, or make nodes up with --os")
	}
	files, err := inventory.Open(wanted.Facts, wanted.Globs)
	if err != nil {
		return nil, err
	}
	if err := wanted.requireEach(files.Names()); err != nil {
		return nil, err
	}
	for _, note := range files.Notes {
		r.Note(note)
	}
	classified, err := wanted.classify(files)
	if err != nil {
		return nil, err
	}
	return r.site.narrow(ctx, classified, wanted.Site.Filter)
}

// classify puts the classifier, if there is one, over a source.
func (n *Nodes) classify(source inventory.Source) (inventory.Source, error) {
	if n.Classifier.Command == "" {
		return source, nil
	}
	classifier, err := n.Classifier.open()
	if err != nil {
		return nil, err
	}
	return classifier.Over(source), nil
}

func (c Classifier) open() (*inventory.Classifier, error) {
	if c.Timeout <= 0 || c.Jobs < 0 {
		return nil, errors.New("--enc-timeout and --enc-jobs must be positive")
	}
	return inventory.NewClassifier(c.Command, c.Timeout, cmp.Or(c.Jobs, 2*runtime.GOMAXPROCS(0)))
}

// noteClassifier warns of a classifier that the change under review could have written.
func (r *run) noteClassifier(command, root string) {
	inCode := func(word string) bool { return paths.Within(root, paths.Absolute(word)) && paths.Exists(word) }
	if r.request.Sandbox && slices.ContainsFunc(strings.Fields(command), inCode) {
		r.Note("warning: --enc lies in the code, and --sandbox does not confine it; name a copy that you trust")
	}
}

// amendments returns what Added and File add to nodes.
func (n *Nodes) amendments() ([]inventory.Amendment, error) {
	written, err := n.written()
	return written.Amendments, err
}

// readAhead has File read while the code is opened. It may have a line for each node of a large fleet.
func (n *Nodes) readAhead() {
	file := n.File
	early := sync.OnceValues(func() (inventory.NodesFile, error) { return readNodesFile(file) })
	n.early = early
	go func() { _, _ = early() }() // it keeps its answer
}

func readNodesFile(file string) (inventory.NodesFile, error) {
	if file == "" {
		return inventory.NodesFile{}, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return inventory.NodesFile{}, fmt.Errorf("--nodes: %w", err)
	}
	return inventory.ParseNodesFile(file, text)
}

// written reads File, and puts the facts of Added before what that adds.
func (n *Nodes) written() (file inventory.NodesFile, err error) {
	if n.early != nil {
		file, err = n.early()
	} else {
		file, err = readNodesFile(n.File)
	}
	if err != nil {
		return file, err
	}
	var facts []inventory.Amendment
	for _, name := range slices.Sorted(maps.Keys(n.Added)) {
		fact, err := inventory.Fact(name, n.Added[name])
		if err != nil {
			return file, fmt.Errorf("--fact: %w", err)
		}
		facts = append(facts, fact)
	}
	file.Amendments = append(facts, file.Amendments...)
	return file, nil
}

// narrowed returns a copy whose Globs alone choose the nodes. A list in File
// stands for the fleet, of which the Globs that were given choose a part.
func (n Nodes) narrowed(listed inventory.Selection) (*Nodes, error) {
	var given inventory.Selection
	for _, globs := range n.Globs {
		for glob := range strings.SplitSeq(globs, ",") {
			if glob = strings.TrimSpace(glob); glob != "" {
				given = append(given, glob)
			}
		}
	}
	if len(given) == 0 && len(n.Globs) > 0 {
		return nil, errors.New("--node names no node")
	}
	n.Globs, n.given = given, given
	if len(listed) == 0 {
		return &n, nil
	}
	isGiven, isListed := given.Matcher(), listed.Matcher()
	n.Globs = slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return !isGiven(name) })
	for _, name := range given {
		if certname, _, _ := strings.Cut(name, "@"); isListed(certname) && !slices.Contains(n.Globs, name) {
			n.Globs = append(n.Globs, name)
		}
	}
	if len(n.Globs) == 0 {
		return nil, fmt.Errorf("none of the %d nodes in %s, such as %q, matches %q", len(listed), n.File, listed[0], given)
	}
	return &n, nil
}
