// Worker does the jobs of a pool that dispatchers feed through NATS.
package main

import (
	"os"

	"troupe/pkg/cli"
)

func main() { os.Exit(cli.Worker(os.Args[1:], os.Stdout, os.Stderr)) }
