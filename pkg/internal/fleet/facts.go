package fleet

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/output"
)

// FactsRequest asks to save a fleet's facts, and its classifier's answers, in a folder.
type FactsRequest struct {
	Nodes Nodes
	Out   string
}

// SaveFacts compiles nothing, and needs no pool.
func (s *Session) SaveFacts(ctx context.Context, request FactsRequest) (*report.Report, error) {
	switch facts := request.Nodes.Facts; {
	case request.Out == "":
		return nil, errors.New("--out is missing: name the folder to save the facts in")
	case !request.Nodes.hasFacts() || len(request.Nodes.ClassGlobs) > 0:
		return nil, errors.New("only real nodes can be saved: give --puppetdb or --facts, and no --each-class")
	case paths.IsFile(facts) && paths.Same(request.Out, filepath.Dir(facts)):
		return nil, fmt.Errorf("--out %s holds %s, so each node would be there twice", request.Out, facts)
	}
	r := &run{session: s, request: Request{Nodes: request.Nodes}, started: time.Now()}
	defer r.close()
	nodes, err := r.openNodes(ctx, &request.Nodes)
	if err != nil {
		return nil, err
	}
	folder, err := output.OpenFacts(request.Out)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	if err := r.saveFacts(ctx, nodes, folder); err != nil {
		return nil, err
	}
	others, err := folder.Commit()
	if err != nil {
		return nil, err
	}
	if len(others) > 0 {
		r.Note(fmt.Sprintf("%s still holds older facts of %s", request.Out, someNodes(others)))
	}
	return r.finish("facts", func(*report.Report) {})
}

func (r *run) saveFacts(ctx context.Context, nodes inventory.Source, folder *output.Facts) error {
	meter := r.session.config.Progress("saving", nodes.Len())
	defer meter.Stop()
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
		entry := report.Entry{Node: report.Node{Name: node.Name, Status: report.Failed}, Err: r.advise(node.Err)}
		if node.Err == nil {
			if entry.Node.Status, err = report.Saved, folder.Add(node); err != nil {
				return err
			}
		}
		r.Add(entry)
		meter.Add(node.Err != nil)
	}
	return nil
}
