package cli

import (
	"slices"
	"strings"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/input/code"
)

// commandSettings are Puppet's settings that name a command or a server.
var commandSettings = []string{"config_version", "external_nodes", "node_terminus", "trusted_external_command", "autosign",
	"prerun_command", "postrun_command", "storeconfigs_backend", "libdir", "config", "confdir"}

func defineCode(f *command.Flags, c *code.Options) {
	f.Group("Code")
	f.StringVar(&c.Folder, "code", c.Folder, "the environment's `DIR`, such as a control repo")
	f.StringVar(&c.BaseModulePath, "basemodulepath", "", "more folders of modules, as a `PATH` with colons between")
	f.StringVar(&c.Environment, "environment", c.Environment, "the environment's `NAME`")
	f.StringVar(&c.EnvironmentPath, "environmentpath", "", "in place of --code, a `PATH` of folders of environments: each node is compiled in its own")
	f.StringVar(&c.Puppet, "puppet", c.Puppet, "the `VERSION` of Puppet or OpenVox: 7, 8, 9, X.Y or X.Y.Z")
	f.Var((*command.Pairs)(&c.Settings), "set", "a setting of Puppet's; repeatable")
	f.Var((*command.Pairs)(&c.ServerFacts), "server-fact", "a fact of the server's; repeatable")
	f.StringArrayVar(&c.Gems, "gem", nil, "a library that the server has beyond its package's, by the `NAME` that Ruby requires; repeatable")
	f.StringVar(&c.TimeZone, "server-timezone", "", "the server's time `ZONE`, such as Europe/Berlin, if it is not UTC")
	f.BoolVar(&c.IPv6, "server-ipv6", false, "the server has an IPv6 address, so Ruby's resolver asks for such addresses too")
	f.StringVar(&c.HieraConfig, "hiera-config", "", "the `FILE` of Hiera's global layer")
	command.Choice(f, &c.Eyaml, "eyaml", "decrypt secrets, or put stand-ins in their place", code.Decrypt, code.Placeholder)
	f.StringVar(&c.EyamlPrivateKey, "eyaml-private-key", "", "use this `FILE` of the worker's in place of the key that hiera.yaml names")
	f.StringVar(&c.EyamlPublicKey, "eyaml-public-key", "", "the `FILE` with that key's certificate")
	f.BoolVar(&c.NoReuse, "no-reuse", false, "run every statement, template and Ruby function, even with inputs seen before")
	f.Mark(command.ReadsPath, "code", "basemodulepath", "hiera-config", "eyaml-private-key", "eyaml-public-key")
	f.Mark(command.ReadsPath|command.PathList, "basemodulepath", "environmentpath")
	f.Mark(command.Privileged, "eyaml-private-key", "eyaml-public-key")
	f.PrivilegedIf("set", func(pair string) bool {
		setting, value, _ := strings.Cut(pair, "=")
		return value != "" && slices.Contains(commandSettings, setting)
	})
	if c.Eyaml != code.Decrypt {
		f.PrivilegedIf("eyaml", func(value string) bool { return code.Eyaml(value) == code.Decrypt })
	}
	f.ReadsLinks("environmentpath", func(folder string) []string { return command.LinksIn(folder, "") })
}
