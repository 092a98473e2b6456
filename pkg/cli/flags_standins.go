package cli

import (
	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
)

func defineStandIns(f *command.Flags, request *fleet.Request) {
	s := &request.StandIns
	f.Group("Modules")
	f.BoolVar(&s.Puppetfile, "puppetfile", s.Puppetfile, "get the modules that the Puppetfile lists")
	f.Var((*command.Pairs)(&s.Modules), "module", "take a module from a folder, or leave it out, as `NAME=DIR|skip`; repeatable")
	f.StringVar(&s.Forge, "forge", "", "the `URL` of the Forge, whichever the Puppetfile names")
	f.StringVar(&s.ForgeToken, "forge-token", "", "a `TOKEN` for the Forge of --forge, which is safer in a variable")
	f.StringVar(&s.ModuleCache, "module-cache", "", "keep downloads in this `DIR` (default troupe/modules in the user's cache)")
	f.StringVar(&s.ControlBranch, "control-branch", "", "the `NAME` that :control_branch stands for (default the environment's)")
	f.StringArrayVar(&s.TrustedSources, "trusted-source", nil, "under --sandbox, use your git credentials for the addresses that match this `GLOB`; repeatable")
	f.Mark(command.Privileged, "trusted-source")
	f.BoolVar(&s.Offline, "offline", false, "download nothing")
	f.Mark(command.PairPath, "module", "mount")
	f.Mark(command.Privileged, "forge", "forge-token", "module-cache")
	f.Mark(command.WritesPath, "module-cache", "record")

	f.Group("Stand-ins for the server")
	f.Var((*command.Pairs)(&s.Mounts), "mount", "put a folder of the code where the server has it, as `SERVER_PATH=FOLDER`; repeatable")
	f.StringArrayVar(&s.Overlays, "overlay", nil, "a `DIR` of stand-in Hiera data and files; repeatable")
	f.Var((*command.ValuePairs)(&s.Data), "stand-in-data", "a Hiera key with its value, as `KEY=YAML`; repeatable")
	f.Var((*command.ValuePairs)(&s.MissingData), "missing-data", "a value for a Hiera key, only where its lookup would fail, as `KEY=YAML`; repeatable")
	f.Var((*command.Pairs)(&s.Files), "stand-in-file", "a file with its content, as `PATH=TEXT`; repeatable")
	f.StringArrayVar(&s.Private, "private", nil, "a `PATH` whose files are secrets, which reports hide; repeatable")
	f.Var((*command.ValuePairs)(&s.Stubs), "stub", "a function that only gives a value, as `NAME=YAML`; NAME may be a glob, or NAME(GLOB) for some arguments; repeatable")
	f.StringVar(&request.Record, "record", "", "write the answers of commands, DNS and PuppetDB to this `FILE`")
	f.StringVar(&request.Replay, "replay", "", "take those answers from this `FILE`")
	f.Mark(command.ReadsPath, "overlay", "private", "replay")
}
