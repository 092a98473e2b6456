package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"time"

	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/report"
)

// turnLength is long beside the time that the processor's caches take to fill.
const turnLength = 200 * time.Millisecond

// command runs the dispatcher again and again, each time from a cold start, on as many cores as it has slots.
type command struct {
	args  []string
	slots int
	runs  int    // how many it still needs
	out   string // where the catalogs of the latest whole run are to be, if anywhere
	// Unless nodes may fail, a failure ends the benchmark, as it would flatter the figures.
	mayFail bool

	cost     // of the whole runs
	times    []float64
	reported []report.Node // by the latest whole run
	process  *exec.Cmd     // nil between runs
	stdout   bytes.Buffer
	ended    chan error
	unpaused time.Duration
}

func newCommand(verb string, fleet conformance.Fleet, slots int, flags ...string) *command {
	args := []string{verb, "--engine", "native", "--quiet", "--report", "json", "--jobs", strconv.Itoa(slots)}
	return &command{args: slices.Concat(args, fleet.Flags(), flags), slots: slots, runs: 1}
}

func (c *command) writing(folder string) *command {
	c.out, c.args = folder, append(c.args, "--out", folder+".partial")
	return c
}

func (c *command) repeated(runs int) *command {
	c.runs = runs
	return c
}

func (c *command) done() bool { return c.runs <= 0 }

func (c *command) turn(ctx context.Context) error { return c.runFor(ctx, turnLength) }

// alone makes a whole run with no pause.
func (c *command) alone(ctx context.Context) error { return c.runFor(ctx, 24*time.Hour) }

func (c *command) runFor(ctx context.Context, length time.Duration) error {
	started := time.Now()
	if err := c.resume(ctx); err != nil {
		return err
	}
	select {
	case err := <-c.ended:
		c.unpaused += time.Since(started)
		return c.account(err)
	case <-time.After(length):
		c.unpaused += time.Since(started)
		return c.signal(syscall.SIGSTOP)
	}
}

func (c *command) resume(ctx context.Context) error {
	if c.process != nil {
		return c.signal(syscall.SIGCONT)
	}
	process, ended := exec.CommandContext(ctx, *dispatcher, c.args...), make(chan error, 1)
	process.Env, process.Stdout, process.Stderr = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(c.slots)), &c.stdout, os.Stderr
	c.stdout.Reset()
	if err := forgetOwnPeak(); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	c.process, c.ended, c.unpaused = process, ended, 0
	go func() { ended <- process.Wait() }()
	return nil
}

// forgetOwnPeak keeps the benchmark's memory out of the figures: on Linux, a child's peak starts as its parent's.
func forgetOwnPeak() error {
	if runtime.GOOS != "linux" {
		return nil
	}
	debug.FreeOSMemory()
	const resetPeak = "5"
	return os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0)
}

// signal leaves a process that has just ended to the next turn.
func (c *command) signal(signal os.Signal) error {
	if err := c.process.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

func (c *command) stop() {
	if c.process != nil && c.signal(syscall.SIGKILL) == nil {
		<-c.ended
	}
}

func (c *command) account(exit error) error {
	state := c.process.ProcessState
	c.process = nil
	var summary struct {
		Nodes  []report.Node
		Errors []report.Error
	}
	if json.Unmarshal(c.stdout.Bytes(), &summary) != nil {
		return fmt.Errorf("%s gave no report: %v", *dispatcher, exit)
	}
	if len(summary.Errors) > 0 && !c.mayFail {
		first := summary.Errors[0]
		return fmt.Errorf("nodes failed: %s:%d: %s", first.File, first.Line, first.Message)
	}
	for _, node := range summary.Nodes {
		c.times = append(c.times, node.Milliseconds)
	}
	megabytes := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		megabytes /= 1024 // it counts bytes there
	}
	c.runs, c.reported = c.runs-1, summary.Nodes
	c.cost = cost{
		nodes: c.nodes + len(summary.Nodes), cpu: c.cpu + state.UserTime() + state.SystemTime(), wall: c.wall + c.unpaused,
		megabytes: max(c.megabytes, megabytes), usual: median(c.times),
	}
	if c.out == "" {
		return nil
	}
	return errors.Join(os.RemoveAll(c.out), os.Rename(c.out+".partial", c.out))
}

func median(samples []float64) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2]
}
