// Dispatcher compiles, checks and compares the Puppet catalogs of a fleet.
package main

import (
	"os"

	"troupe/pkg/cli"
)

func main() { os.Exit(cli.Dispatcher(os.Args[1:], os.Stdout, os.Stderr)) }
