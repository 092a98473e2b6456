// Dispatcher compiles, checks and compares the Puppet catalogs of a fleet.
package main

import (
	"os"
	"runtime"

	"troupe/pkg/cli"
)

func main() {
	runtime.MemProfileRate = 0 // a library links the profiler in, and it would sample for nobody
	os.Exit(cli.Dispatcher(os.Args[1:], os.Stdout, os.Stderr))
}
