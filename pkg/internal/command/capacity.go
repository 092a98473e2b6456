package command

import (
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/pool/worker"
)

// Capacity declares the size of a worker.
func (f *Flags) Capacity(c *job.Capacity, puppetJobsUsage string) {
	f.IntVar(&c.Jobs, "jobs", 0, "compile `N` nodes at once (default the cores)")
	c.CacheBytes = worker.DefaultCacheBytes()
	f.Var((*ByteSize)(&c.CacheBytes), "cache-size", "how much parsed code to keep")
	f.IntVar(&c.PuppetJobs, "puppet-jobs", 0, puppetJobsUsage)
	f.StringVar(&c.PuppetLib, "puppet-lib", "", "the lib folders of real Puppets that Ruby does not find by itself, as a `PATH`")
	f.Mark(Privileged|ReadsPath|PathList, "puppet-lib")
}
