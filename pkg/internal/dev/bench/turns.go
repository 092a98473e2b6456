package main

import (
	"context"
	"slices"
	"time"
)

// cost is what compiling some nodes took.
type cost struct {
	nodes     int
	cpu, wall time.Duration
	megabytes float64 // at the peak
	usual     float64 // the median of the milliseconds that the worker took for a node
}

func (c cost) msPerNode() float64 { return c.cpu.Seconds() * 1000 / float64(c.nodes) }
func (c cost) rate() float64      { return float64(c.nodes) / c.wall.Seconds() }

// A runner is one side of a comparison.
type runner interface {
	// turn works for a moment, and uses no CPU afterwards.
	turn(ctx context.Context) error
	// done reports whether it has measured enough. It may get further turns.
	done() bool
	stop()
}

// inTurns lets runners alternate until all are done. The speed of a shared machine drifts by
// a quarter within a minute, and so each of them gets the same mix of good and bad moments.
func inTurns(ctx context.Context, runners ...runner) error {
	for _, r := range runners {
		defer r.stop()
	}
	for slices.ContainsFunc(runners, func(r runner) bool { return !r.done() }) {
		for _, r := range runners {
			if err := r.turn(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
