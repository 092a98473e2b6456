package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"troupe/pkg/internal/conformance"
	"troupe/pkg/internal/fleet/report"
	"troupe/pkg/internal/pool/fallback"
)

// cost is what compiling some nodes took.
type cost struct {
	nodes     int
	cpu, wall time.Duration
	megabytes float64 // at the peak
	fastest   float64 // milliseconds for a node
}

func (c cost) msPerNode() float64 { return c.cpu.Seconds() * 1000 / float64(c.nodes) }
func (c cost) rate() float64      { return float64(c.nodes) / c.wall.Seconds() }

// compile runs the dispatcher from a cold start, on as many cores as it has slots.
// Unless nodes may fail, a failure ends the benchmark, as it would flatter the figures.
func compile(ctx context.Context, fleet conformance.Fleet, slots int, mayFail bool, flags ...string) (cost, error) {
	return dispatch(ctx, "compile", fleet, slots, mayFail, flags...)
}

func dispatch(ctx context.Context, verb string, fleet conformance.Fleet, slots int, mayFail bool, flags ...string) (cost, error) {
	args := append([]string{verb, "--engine", "native", "--quiet", "--report", "json", "--jobs", strconv.Itoa(slots)}, fleet.Flags()...)
	command := exec.CommandContext(ctx, *dispatcher, append(args, flags...)...)
	var stdout bytes.Buffer
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(slots)), &stdout, os.Stderr
	started := time.Now()
	err := command.Run()
	spent := cost{wall: time.Since(started)}
	var summary struct {
		Nodes  []report.Node
		Errors []report.Error
	}
	if parseErr := json.Unmarshal(stdout.Bytes(), &summary); parseErr != nil {
		return spent, fmt.Errorf("%s gave no report: %v", *dispatcher, err)
	}
	if len(summary.Errors) > 0 && !mayFail {
		first := summary.Errors[0]
		return spent, fmt.Errorf("nodes failed: %s:%d: %s", first.File, first.Line, first.Message)
	}
	spent.nodes, spent.fastest = len(summary.Nodes), summary.Nodes[0].Milliseconds
	for _, node := range summary.Nodes {
		spent.fastest = min(spent.fastest, node.Milliseconds)
	}
	state := command.ProcessState
	spent.cpu = state.UserTime() + state.SystemTime()
	if spent.megabytes = float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024; runtime.GOOS == "darwin" {
		spent.megabytes /= 1024 // it counts bytes there
	}
	return spent, nil
}

// askPuppet writes real Puppet's answers to a folder. The CPU that it returns is
// that of the compiles alone, without the start of the process.
func askPuppet(ctx context.Context, puppets *fallback.Pool, fleet conformance.Fleet, out string) (cost, error) {
	environment, err := fleet.ForPuppet()
	if err != nil {
		return cost{}, err
	}
	return askPuppetIn(ctx, puppets, environment, fleet, out)
}

func askPuppetIn(ctx context.Context, puppets *fallback.Pool, environment fallback.Environment, fleet conformance.Fleet, out string) (spent cost, err error) {
	listed, err := fleet.Nodes()
	if err == nil {
		err = os.MkdirAll(out, 0o700)
	}
	if err != nil {
		return spent, err
	}
	started := time.Now()
	for node, err := range listed.Nodes(ctx) {
		var result *fallback.Result
		if err == nil {
			result, err = conformance.Ask(ctx, puppets, environment, node)
		}
		if err == nil {
			err = conformance.WriteAnswer(out, node.Name, result.Answer())
		}
		if err != nil {
			return spent, err
		}
		spent.nodes++
		spent.cpu += result.CPU
	}
	spent.wall = time.Since(started)
	return spent, nil
}
