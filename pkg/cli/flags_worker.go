package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/job/realpuppet"
	"troupe/pkg/internal/pool/worker"
	"troupe/proto"
)

const maxJobs = 4096

// workerFlags size a worker, whether it is embedded or a program of its own.
type workerFlags struct {
	jobs, puppetJobs int
	cacheSize        byteSize
	puppetLib        string
}

func (w *workerFlags) define(f *flagSet, puppetJobsUsage string) {
	f.IntVar(&w.jobs, "jobs", 0, "compile `N` nodes at once (default the cores)")
	w.cacheSize = byteSize(worker.DefaultCacheBytes())
	f.Var(&w.cacheSize, "cache-size", "how much parsed code to keep")
	f.IntVar(&w.puppetJobs, "puppet-jobs", 0, puppetJobsUsage)
	f.StringVar(&w.puppetLib, "puppet-lib", "", "the lib folders of real Puppets that Ruby does not find by itself, as a `PATH`")
	f.mark(privileged|readsPath|pathList, "puppet-lib")
}

func (w *workerFlags) check() error {
	if min(w.jobs, w.puppetJobs) < 0 || max(w.jobs, w.puppetJobs) > maxJobs {
		return fmt.Errorf("--jobs and --puppet-jobs must be between 1 and %d", maxJobs)
	}
	return nil
}

func (w *workerFlags) slots() int { return cmp.Or(w.jobs, worker.DefaultSlots()) }

// puppets returns a pool of real Puppets, none of which has started.
func (w *workerFlags) puppets(size int) *realpuppet.Pool {
	var libraries []string
	for _, folder := range filepath.SplitList(w.puppetLib) {
		libraries = append(libraries, absolute(folder))
	}
	return realpuppet.New(size, libraries...)
}

// config describes a worker. Without puppets it does not serve the fallback lane.
func (w *workerFlags) config(outside host.Host, puppets *realpuppet.Pool) worker.Config {
	config := worker.Config{
		Executor: job.New(job.Config{Host: outside, Puppets: puppets, CacheBytes: int64(w.cacheSize), BeforeJob: paceCollector(w.slots())}),
		Product:  productVersion(),
		Slots:    map[proto.Lane]int{proto.Native: w.slots()},
	}
	if puppets != nil {
		config.Slots[proto.Fallback] = puppets.Size()
	}
	return config
}
