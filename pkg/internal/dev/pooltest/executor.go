// Package pooltest holds the means to test the pool: an executor that does what a job's input
// says, and real NATS servers.
package pooltest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"troupe/pkg/internal/pool/worker"
	"troupe/pkg/internal/telemetry"
	"troupe/proto"
)

// Executor runs a job's input as a script, one command a line. The outcome is what they print.
//
//	say TEXT      print the text
//	read PATH     print the file, from each snapshot
//	ask TEXT      print the dispatcher's answer
//	file SIZE     return a file with Content of that size
//	sleep TIME    wait, but not beyond the job's context
//	hang TIME     wait regardless
//	spin TIME     use the processor
//	span NAME     record a span
//	decline       in the native lane, reroute
//	stumble       report a passing fault
//	panic, crash  the second kills the process
//
// A line that starts with "#" is ballast.
type Executor struct{ Offers []string }

// Features implements worker.Executor.
func (e Executor) Features() []string { return e.Offers }

// Caches implements worker.Executor.
func (Executor) Caches() []proto.CacheStats { return nil }

// Execute implements worker.Executor.
func (Executor) Execute(ctx context.Context, task *worker.Task) (output worker.Output, err error) {
	say := func(text []byte, err error) {
		output.Outcome = append(output.Outcome, text...)
		if err != nil {
			output.Outcome = append(output.Outcome, "error: "+err.Error()...)
		}
	}
	for line := range strings.Lines(string(task.Input)) {
		command, argument, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		duration, _ := time.ParseDuration(argument[:min(len(argument), 20)])
		switch command {
		case "#":
		case "say":
			say([]byte(argument), nil)
		case "read":
			for _, code := range task.Code {
				say(code.ReadFile(argument))
			}
		case "ask":
			say(task.Ask(ctx, []byte(argument)))
		case "file":
			size, _ := strconv.Atoi(argument)
			output.Files = append(output.Files, proto.File{Name: task.Node, Data: Content(task.Node, size)})
		case "sleep":
			select {
			case <-ctx.Done():
				return output, ctx.Err()
			case <-time.After(duration):
			}
		case "hang":
			time.Sleep(duration)
		case "spin":
			for until := time.Now().Add(duration); time.Now().Before(until); {
			}
		case "span":
			_, span := telemetry.Start(ctx, argument)
			span.End()
		case "decline":
			if task.Lane == proto.Native {
				return worker.Output{Outcome: []byte("declined"), Reroute: true}, nil
			}
			say(fmt.Appendf(nil, "%s after %s", task.Lane, task.Previous), nil)
		case "stumble":
			return output, errors.New("stumbled")
		case "panic":
			panic("as the script says")
		case "crash":
			fmt.Fprintln(os.Stderr, "fatal error: as the script says")
			os.Exit(2)
		default:
			say(nil, fmt.Errorf("unknown command %q", command))
		}
	}
	return output, nil
}

// Content returns bytes that do not compress, the same for the same name.
func Content(name string, size int) []byte {
	var seed [32]byte
	copy(seed[:], name)
	content := make([]byte, size)
	// It never fails.
	_, _ = rand.NewChaCha8(seed).Read(content)
	return content
}
