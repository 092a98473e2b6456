package job

import (
	"cmp"
	"fmt"
	"path/filepath"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/job/realpuppet"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/pool/worker"
	"troupe/proto"
)

const maxJobs = 4096

// Capacity sizes a worker, whether it is embedded or a program of its own.
type Capacity struct {
	Jobs       int // 0 means one for each core
	PuppetJobs int
	CacheBytes int64
	PuppetLib  string // the lib folders of real Puppets, with colons between
}

// Check refuses sizes that no machine has.
func (c Capacity) Check() error {
	if min(c.Jobs, c.PuppetJobs) < 0 || max(c.Jobs, c.PuppetJobs) > maxJobs {
		return fmt.Errorf("--jobs and --puppet-jobs must be between 1 and %d", maxJobs)
	}
	return nil
}

// Slots is how many nodes are compiled at once.
func (c Capacity) Slots() int { return cmp.Or(c.Jobs, worker.DefaultSlots()) }

// Puppets returns a pool of PuppetJobs real Puppets, none of which has started.
func (c Capacity) Puppets() *realpuppet.Pool {
	var libraries []string
	for _, folder := range filepath.SplitList(c.PuppetLib) {
		libraries = append(libraries, paths.Absolute(folder))
	}
	return realpuppet.New(c.PuppetJobs, libraries...)
}

// Worker describes a worker. Without puppets it does not serve the fallback lane.
func (c Capacity) Worker(outside host.Host, puppets *realpuppet.Pool, product string) worker.Config {
	config := worker.Config{
		Executor: New(Config{Host: outside, Puppets: puppets, CacheBytes: cmp.Or(c.CacheBytes, worker.DefaultCacheBytes()), CollectGarbage: worker.PaceGC(c.Slots())}),
		Product:  product,
		Slots:    map[proto.Lane]int{proto.Native: c.Slots()},
	}
	if puppets != nil {
		config.Slots[proto.Fallback] = puppets.Size()
	}
	return config
}
