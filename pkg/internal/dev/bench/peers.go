package main

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/dev/puppetserver"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/job/realpuppet"
)

// peer is a real Puppet with the nodes that it has yet to compile.
type peer struct {
	cost
	waiting []*inventory.Node
	out     string // for its answers
	each    int    // nodes in a turn
	compile func(ctx context.Context, nodes []*inventory.Node) ([]agree.Answer, time.Duration, error)
}

func (p *peer) done() bool { return len(p.waiting) == 0 }
func (p *peer) stop()      {}

// assign gives the peer a fleet's nodes, and forgets what the earlier ones cost.
func (p *peer) assign(ctx context.Context, fleet conformance.Fleet) error {
	listed, err := fleet.Nodes()
	if err != nil {
		return err
	}
	p.cost = cost{}
	for node, err := range listed.Nodes(ctx) {
		if err != nil {
			return err
		}
		p.waiting = append(p.waiting, node)
	}
	return os.MkdirAll(p.out, 0o700)
}

// run compiles a whole fleet.
func (p *peer) run(ctx context.Context, fleet conformance.Fleet) error {
	if err := p.assign(ctx, fleet); err != nil {
		return err
	}
	return inTurns(ctx, p)
}

func (p *peer) turn(ctx context.Context) error {
	nodes := p.waiting[:min(p.each, len(p.waiting))]
	p.waiting = p.waiting[len(nodes):]
	if len(nodes) == 0 {
		return nil
	}
	started := time.Now()
	answers, cpu, err := p.compile(ctx, nodes)
	p.nodes, p.cpu, p.wall = p.nodes+len(nodes), p.cpu+cpu, p.wall+time.Since(started)
	for i := 0; err == nil && i < len(nodes); i++ {
		err = conformance.WriteAnswer(p.out, nodes[i].Name, answers[i])
	}
	return err
}

// puppetPeer is Puppet in one process. Its CPU is that of the compiles, without the start of the process.
func puppetPeer(puppets *realpuppet.Pool, fleet conformance.Fleet, out string) (*peer, error) {
	environment, err := fleet.ForPuppet()
	return &peer{out: out, each: 1, compile: func(ctx context.Context, nodes []*inventory.Node) (answers []agree.Answer, cpu time.Duration, err error) {
		for _, node := range nodes {
			result, err := conformance.Ask(ctx, puppets, environment, node)
			if err != nil {
				return nil, 0, err
			}
			answers, cpu = append(answers, result.Answer()), cpu+result.CPU
		}
		return answers, cpu, nil
	}}, err
}

// serverPeer has a client for each of a server's instances.
func serverPeer(server *puppetserver.Server, instances int, out string) *peer {
	return &peer{out: out, each: instances, compile: func(ctx context.Context, nodes []*inventory.Node) ([]agree.Answer, time.Duration, error) {
		before, err := server.CPU()
		if err = errors.Join(err, server.Resume()); err != nil {
			return nil, 0, err
		}
		answers := make([]agree.Answer, len(nodes))
		var clients errgroup.Group
		for i, node := range nodes {
			clients.Go(func() (err error) {
				answers[i].Catalog, err = server.Compile(ctx, node.Name, node.Facts)
				return err
			})
		}
		err = errors.Join(clients.Wait(), server.Pause())
		after, cpuErr := server.CPU()
		return answers, after - before, errors.Join(err, cpuErr)
	}}
}
