package cli

import (
	"context"
	"errors"
	"os"

	"troupe/pkg/internal/host/local"
	"troupe/pkg/internal/job/realpuppet"
	"troupe/pkg/internal/pool/worker"
)

// workerCommand is the whole of the program worker.
var workerCommand = &command{summary: "do the jobs of a pool, in a sandbox but for what the flags grant"}

func init() { workerCommand.define = defineWorker }

func defineWorker(f *flagSet) body {
	var (
		server  serverFlags
		service serviceFlags
		name    string
		size    workerFlags
		grants  local.Grants
		version bool
	)
	f.group("Worker")
	f.StringVar(&name, "name", "", "the worker's `NAME` in reports (default the host's name and the process's number)")
	size.define(f, "keep `N` processes of real Puppet for declined nodes; they have no sandbox")
	f.configurable()
	f.BoolVar(&version, "version", false, "print the versions and exit")
	f.mark(commandLineOnly, "version")
	service.define(f)
	server.define(f, "the `URL` of the pool's NATS server")
	defineGrants(f, &grants)

	return func(ctx context.Context, s *session) error {
		if version {
			return printVersions(s, "text")
		}
		if server.URL == "" {
			return errNoServer
		}
		if err := size.check(); err != nil {
			return err
		}
		var puppets *realpuppet.Pool
		if size.puppetJobs > 0 {
			puppets = size.puppets(size.puppetJobs)
			defer puppets.Close()
			if !puppets.Installed() {
				return errors.New("--puppet-jobs needs real Puppet: install the agent package of Puppet or OpenVox, or name its lib folder with --puppet-lib")
			}
		}
		// The code as it was fetched takes a share of the cache.
		fetched := size.cacheSize / 4
		size.cacheSize -= fetched
		config := size.config(local.New(grants), puppets)
		config.Name, config.CacheBytes = name, int64(fetched)
		if err := service.apply(&config, s.stderr); err != nil {
			return err
		}
		if program, err := os.Executable(); err == nil {
			config.Isolate = append([]string{program}, s.args...)
		}
		return worker.Serve(ctx, server.options(), config)
	}
}

func defineGrants(f *flagSet, grants *local.Grants) {
	f.group("What compiled code may reach")
	f.StringArrayVar(&grants.Read, "allow-read", nil, "read this `PATH` and all below it; repeatable, as are the next four")
	f.StringArrayVar(&grants.Write, "allow-write", nil, "read and change this `PATH` and all below it")
	f.StringArrayVar(&grants.Keys, "allow-key", nil, "decrypt with the eyaml keys at this `PATH`, without reading them")
	f.StringArrayVar(&grants.Commands, "allow-run", nil, "run the program at this `PATH`, or those below it")
	f.StringArrayVar(&grants.Variables, "allow-env", nil, "read the environment variables that match this `GLOB`")
	f.BoolVar(&grants.DNS, "allow-dns", false, "resolve names")
	f.BoolVar(&grants.All, "allow-all", false, "do all that the worker's user can")
	f.mark(readsPath, "allow-read", "allow-write", "allow-key", "allow-run")
}
