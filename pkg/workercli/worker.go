// Package workercli is the program worker. docs/operations.md describes it.
package workercli

import (
	"context"
	"errors"
	"io"
	"os"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/job"
	"troupe/pkg/internal/job/realpuppet"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/pool/worker"
)

// Main runs the program with the given arguments, which leave out its own name, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	call := &command.Call{Program: "worker", Stdout: stdout, Stderr: stderr}
	return call.Run(&command.Command{Summary: "do the jobs of a pool, in a sandbox but for what the flags grant", Define: define}, args)
}

func define(f *command.Flags) command.Body {
	var (
		server  queue.Options
		service serviceFlags
		name    string
		size    job.Capacity
		grants  local.Grants
		version bool
	)
	f.Group("Worker")
	f.StringVar(&name, "name", "", "the worker's `NAME` in reports (default the host's name and the process's number)")
	f.Capacity(&size, "keep `N` processes of real Puppet for declined nodes; they have no sandbox")
	f.Configurable()
	f.BoolVar(&version, "version", false, "print the versions and exit")
	f.Mark(command.CommandLineOnly, "version")
	service.define(f)
	f.Server(&server, "the `URL` of the pool's NATS server")
	defineGrants(f, &grants)

	return func(ctx context.Context, call *command.Call) error {
		if version {
			return command.PrintVersions(call.Stdout, "text")
		}
		if server.URL == "" {
			return command.ErrNoServer
		}
		if err := size.Check(); err != nil {
			return err
		}
		var puppets *realpuppet.Pool
		if size.PuppetJobs > 0 {
			puppets = size.Puppets()
			defer puppets.Close()
			if !puppets.Installed() {
				return errors.New("--puppet-jobs needs real Puppet: install the agent package of Puppet or OpenVox, or name its lib folder with --puppet-lib")
			}
		}
		// The code as it was fetched takes a share of the cache.
		fetched := size.CacheBytes / 4
		size.CacheBytes -= fetched
		config := size.Worker(local.New(grants), puppets, command.Product())
		config.Name, config.CacheBytes = name, fetched
		if err := service.apply(&config, call.Stderr); err != nil {
			return err
		}
		if program, err := os.Executable(); err == nil {
			config.Isolate = append([]string{program}, call.Args...)
		}
		return worker.Serve(ctx, command.WithNATSVariables(server), config)
	}
}

func defineGrants(f *command.Flags, grants *local.Grants) {
	f.Group("What compiled code may reach")
	f.StringArrayVar(&grants.Read, "allow-read", nil, "read this `PATH` and all below it; repeatable, as are the next four")
	f.StringArrayVar(&grants.Write, "allow-write", nil, "read and change this `PATH` and all below it")
	f.StringArrayVar(&grants.Keys, "allow-key", nil, "decrypt with the eyaml keys at this `PATH`, without reading them")
	f.StringArrayVar(&grants.Commands, "allow-run", nil, "run the program at this `PATH`, or those below it")
	f.StringArrayVar(&grants.Variables, "allow-env", nil, "read the environment variables that match this `GLOB`")
	f.BoolVar(&grants.DNS, "allow-dns", false, "resolve names")
	f.BoolVar(&grants.All, "allow-all", false, "do all that the worker's user can")
	f.Mark(command.ReadsPath, "allow-read", "allow-write", "allow-key", "allow-run")
}
