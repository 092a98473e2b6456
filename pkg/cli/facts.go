package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/output"
	"troupe/pkg/internal/report/render"
)

func init() {
	register(&command{name: "facts", summary: "save a fleet's facts and its classifier's answers", define: func(f *flagSet) body {
		c := &factsCommand{how: runFlags{report: "text"}}
		c.nodes.define(f)
		f.group("Output")
		f.StringVar(&c.out, "out", "", "the `DIR` to save them in, which --facts can then read")
		choice(f, &c.how.report, "report", "what goes to standard output", render.Formats()...)
		f.BoolVar(&c.how.quiet, "quiet", false, "show no progress")
		f.mark(writesPath, "out")
		f.configurable()
		return c.run
	}})
}

type factsCommand struct {
	nodes nodeFlags
	how   runFlags
	out   string
}

func (c *factsCommand) run(ctx context.Context, s *session) error {
	switch facts := c.nodes.facts; {
	case c.out == "":
		return errors.New("--out is missing: name the folder to save the facts in")
	case !c.nodes.hasFacts() || len(c.nodes.madeUp.classGlobs) > 0:
		return errors.New("only real nodes can be saved: give --puppetdb or --facts, and no --each-class")
	case facts != "" && checkPath("", facts, false) == nil && sameFile(c.out, filepath.Dir(facts)):
		return fmt.Errorf("--out %s holds %s, so each node would be there twice", c.out, facts)
	}
	r := &run{session: s, flags: &c.how}
	defer r.close() //nolint:errcheck // finish reports it
	nodes, err := r.openNodes(ctx, &c.nodes)
	if err != nil {
		return err
	}
	folder, err := output.OpenFacts(c.out)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := c.save(ctx, r, nodes, folder); err != nil {
		return err
	}
	others, err := folder.Commit()
	if err != nil {
		return err
	}
	if len(others) > 0 {
		r.Note(fmt.Sprintf("%s still holds older facts of %s", c.out, some(others)))
	}
	return r.finish(func(summary *report.Report) bool { return summary.Count(report.Failed) > 0 })
}

func (c *factsCommand) save(ctx context.Context, r *run, nodes inventory.Source, folder *output.Facts) error {
	count := func(bool) {}
	if !c.how.quiet {
		meter := render.StartMeter(r.stderr, columnsOf(r.stderr), "saving", nodes.Len())
		defer meter.Stop()
		count = meter.Add
	}
	for node, err := range nodes.Nodes(ctx) {
		switch {
		case ctx.Err() != nil:
			return errors.New("interrupted")
		case err != nil:
			return err
		case node.Err == nil:
			_, _, node.Err = inventory.Parse(node)
		}
		if len(node.Amendments) > 0 {
			r.Note("what --nodes and --fact add is not saved")
		}
		entry := report.Entry{Node: report.Node{Name: node.Name, Status: report.Failed}, Err: node.Err}
		if node.Err == nil {
			if entry.Node.Status, err = report.Saved, folder.Add(node); err != nil {
				return err
			}
		}
		r.Add(entry)
		count(node.Err != nil)
	}
	return nil
}
