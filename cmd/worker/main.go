// Worker does the jobs of a pool that dispatchers feed through NATS.
package main

import (
	"os"
	"runtime"

	"troupe/pkg/workercli"
)

func main() {
	runtime.MemProfileRate = 0 // a library links the profiler in, and it would sample for nobody
	os.Exit(workercli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
