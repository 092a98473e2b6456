// Direct compiles a fleet straight on the engine, with no pool. It is the tool
// for work on the compiler: it links fast, groups the differences from Puppet by
// cause, and writes profiles.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/pprof"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"troupe/pkg/internal/dev/conformance"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/report/render"
	"troupe/pkg/internal/source"
)

var (
	code       = pflag.String("code", "bench/fleet/code", "the environment")
	facts      = pflag.String("facts", "", "a folder of facts")
	modules    = pflag.String("basemodulepath", "/usr/share/puppet/modules", "more modules")
	puppet     = pflag.String("puppet", "7.23.0", "the language version")
	enc        = pflag.String("enc", "", "a node classifier")
	set        = pflag.StringArray("set", nil, "SETTING=VALUE")
	globs      = pflag.StringArray("node", nil, "only these nodes")
	every      = pflag.Int("every", 1, "only one node in so many")
	want       = pflag.String("want", "", "compare with this folder of Puppet's answers; a node that it lacks is left out")
	wantCode   = pflag.String("want-code", "", "where the environment was when Puppet compiled it, if not at --code")
	out        = pflag.String("out", "", "write NODE.json or NODE.error here")
	warnings   = pflag.Bool("warnings", false, "print the warnings")
	causes     = pflag.Int("causes", 25, "how many causes to print")
	lines      = pflag.Int("lines", 6, "how many lines of each cause's example to print")
	noReuse    = pflag.Bool("no-reuse", false, "run every statement, template and Ruby function, even with inputs seen before")
	shuffle    = pflag.Uint64("shuffle", 0, "unless 0, the seed of a random order of the nodes")
	jobs       = pflag.Int("jobs", 1, "compiles at once")
	rounds     = pflag.Int("rounds", 1, "compile the fleet so many times, and print the cost of each round")
	timeout    = pflag.Duration("timeout", 20*time.Second, "for each node")
	cpuProfile = pflag.String("cpuprofile", "", "write a CPU profile of the rounds after the first, or of the only one")
	memProfile = pflag.String("memprofile", "", "write a profile of all allocations")
)

func main() {
	pflag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "direct:", err)
		os.Exit(1)
	}
}

func run() error {
	fleet := conformance.Fleet{NoReuse: *noReuse, Code: paths.Absolute(*code), Facts: *facts, ENC: *enc, Puppet: *puppet, Settings: *set, Selection: *globs}
	for _, folder := range filepath.SplitList(*modules) {
		fleet.BaseModulePath = append(fleet.BaseModulePath, paths.Absolute(folder))
	}
	nodes, err := load(fleet)
	if err != nil {
		return err
	}
	environment, err := fleet.Open(source.NewCache(1 << 30))
	if err != nil {
		return err
	}
	var tally conformance.Tally
	for round := 1; round <= *rounds; round++ {
		if *cpuProfile != "" && round == min(2, *rounds) {
			if err := withFile(*cpuProfile, func(f *os.File) error { return pprof.StartCPUProfile(f) }); err != nil {
				return err
			}
			defer pprof.StopCPUProfile()
		}
		err := compileAll(environment, nodes, func(node *inventory.Node, result *engine.Result) error {
			if round > 1 {
				return nil
			}
			return examine(node.Name, result, fleet.Code, &tally)
		})
		if err != nil {
			return err
		}
	}
	if *memProfile != "" {
		runtime.GC()
		defer runtime.KeepAlive(environment)
		if err := withFile(*memProfile, func(f *os.File) error { return pprof.Lookup("allocs").WriteTo(f, 0) }); err != nil {
			return err
		}
	}
	if *want == "" {
		return nil
	}
	tally.Write(os.Stdout, *causes, *lines)
	if !tally.Agreed() {
		return errors.New("the fleet differs from Puppet's")
	}
	return nil
}

// withFile leaves the file open until the process ends, as a CPU profile needs.
func withFile(name string, write func(*os.File) error) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return write(file)
}

func load(fleet conformance.Fleet) ([]*inventory.Node, error) {
	listed, err := fleet.Nodes()
	if err != nil {
		return nil, err
	}
	var nodes []*inventory.Node
	index := 0
	for node, err := range listed.Nodes(context.Background()) {
		if err != nil {
			return nil, err
		}
		if index%max(1, *every) == 0 {
			nodes = append(nodes, node)
		}
		index++
	}
	if *shuffle != 0 {
		rand.New(rand.NewPCG(*shuffle, 0)).Shuffle(len(nodes), reflect.Swapper(nodes))
	}
	return nodes, nil
}

func compileAll(environment *engine.Environment, nodes []*inventory.Node, handle func(*inventory.Node, *engine.Result) error) error {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	started := cpuTime()
	var next, failed, resources atomic.Int64
	var group errgroup.Group
	for range max(1, *jobs) {
		group.Go(func() error {
			var buffer []byte
			for i := next.Add(1); i <= int64(len(nodes)); i = next.Add(1) {
				ctx, cancel := context.WithTimeout(context.Background(), *timeout)
				result := conformance.Compile(ctx, environment, nodes[i-1], buffer)
				cancel()
				resources.Add(int64(result.Resources))
				if result.Err != nil {
					failed.Add(1)
				} else {
					buffer = result.Catalog
				}
				if err := handle(nodes[i-1], result); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	runtime.ReadMemStats(&after)
	count := uint64(len(nodes))
	fmt.Printf("%d nodes, %d failed; a node: %d resources, %.2f ms of CPU, %d allocations, %d KB\n", count, failed.Load(), uint64(resources.Load())/count,
		(cpuTime()-started).Seconds()*1000/float64(count), (after.Mallocs-before.Mallocs)/count, (after.TotalAlloc-before.TotalAlloc)/count>>10)
	return err
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func examine(node string, result *engine.Result, code string, tally *conformance.Tally) error {
	if *warnings {
		for _, warning := range result.Warnings {
			fmt.Printf("%s: %s: %s: %s\n", node, warning.Pos, warning.Level, warning.Message)
		}
	}
	if *want == "" && result.Err != nil {
		fmt.Print(node, ": ", render.ErrorFile(result.Err))
	}
	if *want == "" && *out == "" {
		return nil
	}
	got := conformance.AnswerOf(result)
	if *out != "" {
		if err := errors.Join(os.MkdirAll(*out, 0o700), conformance.WriteAnswer(*out, node, got)); err != nil || *want == "" {
			return err
		}
	}
	answer, err := conformance.ReadAnswer(*want, node)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if *wantCode != "" {
		answer = conformance.Answers{node: answer}.Replace(*wantCode, code)[node]
	}
	tally.Add(node, answer, got)
	return err
}
