package plugin

import (
	"path"
	"strings"

	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/stdlib"
)

// imaginedServer answers what types and providers ask about their machine while they load. That is
// normally to choose how the agent works. Two unlike servers show whether a compile depends on it.
type imaginedServer struct {
	family, release string
	// equipped gives it every command, variable, fact and feature that a server may or may not have.
	equipped bool
	asked    bool
	library  string     // a gem that was required, and whose constants we lack
	agent    *agentSide // nil unless it stands for an agent's machine
}

func bareServer() *imaginedServer { return &imaginedServer{family: "Debian", release: "12"} }

func equippedServer() *imaginedServer {
	return &imaginedServer{family: "RedHat", release: "9", equipped: true}
}

func (m *imaginedServer) has() bool {
	m.agent.askMachine()
	m.asked = true
	return m.equipped
}

func (m *imaginedServer) getenv(name string) (text string, set bool) {
	if m.has() {
		return "/opt/" + name, true
	}
	return "/usr/" + name, name == "PATH" || name == "HOME"
}

func (m *imaginedServer) fact(name string) value.Value {
	equipped := m.has()
	section := func(names string) value.Value {
		hash := value.NewHash(0)
		for field := range strings.FieldsSeq(names) {
			hash.PutField(field, m.fact(name+"."+field))
		}
		return hash
	}
	switch name {
	case "os":
		return section("name family release")
	case "os.release":
		return section("major full")
	case "kernel":
		return value.String("Linux")
	case "osfamily", "operatingsystem", "os.name", "os.family":
		return value.String(m.family)
	case "os.release.major", "operatingsystemmajrelease":
		return value.String(m.release)
	case "os.release.full", "operatingsystemrelease", "kernelversion", "kernelrelease", "kernelmajversion":
		return value.String(m.release + ".0")
	}
	if equipped {
		return value.String("99.0.0")
	}
	return value.Undef
}

// serverOf declines outside the loading of a type, where the answer could reach a catalog.
func serverOf(c interp.Call, subject string) *imaginedServer {
	server := sessionOf(c).server
	if server == nil {
		c.Decline("%s, which describes the server", subject)
	}
	return server
}

// Server is the same for all compiles of an environment, so an answer that rests on it may be reused.
func (s *session) Server() stdlib.Server {
	return stdlib.Server{Zone: s.settings.TimeZone, IPv6: s.settings.IPv6}
}

// IsEquipped answers for the files and commands outside the code, while a type loads.
func (s *session) IsEquipped() bool { return s.server.has() }

// forwardToEnv is Puppet::Util.get_env and set_env.
func forwardToEnv(c interp.Call) interp.Value {
	method := map[string]string{"get_env": "[]", "set_env": "[]="}[c.Name()]
	return c.Send(c.Const(interp.ObjectClass, "ENV"), method, c.Args...)
}

// which is Puppet::Util.which.
func which(c interp.Call) interp.Value {
	if serverOf(c, "Puppet::Util.which").has() {
		return interp.NewString(path.Join("/usr/bin", path.Base(c.ToS(c.Args[0]))))
	}
	return nil
}

func init() {
	facter := interp.DefineModule(interp.ObjectClass, "Facter")
	factClass := interp.DefineClass(interp.DefineModule(facter, "Util"), "Fact", interp.ObjectClass)
	fact := func(c interp.Call) value.Value {
		if agent := sessionOf(c).agent; agent.judging() {
			return agent.fact(c.ToS(c.Args[0]))
		}
		return serverOf(c, "Facter").fact(c.ToS(c.Args[0]))
	}
	facter.DefSingleton("value", 1, 1, func(c interp.Call) interp.Value { return sessionOf(c).toRuby(fact(c)) })
	facter.DefSingleton("fact []", 1, 1, func(c interp.Call) interp.Value { return c.NewObject(factClass, fact(c)) })
	factClass.Def("value", 0, 0, func(c interp.Call) interp.Value { return sessionOf(c).toRuby(self[value.Value](c)) })
	interp.DefineModule(interp.DefineModule(facter, "Util"), "Resolution").DefSingleton("which", 1, 1, which)
	interp.DefineModule(interp.DefineModule(facter, "Core"), "Execution").DefSingleton("which", 1, 1, which)
	for _, define := range []func(string, int, int, interp.Func){utilModule.DefFunction, providerClass.DefSingleton} {
		define("which", 1, 1, which)
		define("get_env", 1, 1, forwardToEnv)
		define("set_env", 2, 2, forwardToEnv)
	}

	config := interp.DefineModule(interp.ObjectClass, "RbConfig")
	table := singleton(config, "Table")
	config.DefConst("CONFIG", table)
	interp.ClassOf(table).Def("[]", 1, 1, func(c interp.Call) interp.Value {
		if name := c.ToS(c.Args[0]); name != "host_os" && name != "target_os" {
			c.Decline("RbConfig::CONFIG['%s'], which describes the server", name)
		}
		return interp.NewString("linux-gnu")
	})

	runtime := singleton(puppetModule, "Runtime")
	puppetModule.DefSingleton("runtime", 0, 0, constant(runtime))
	interp.ClassOf(runtime).Def("[]", 1, 1, func(c interp.Call) interp.Value {
		if c.Args[0] != interp.Symbol("facter") {
			return c.Unsupported()
		}
		return facter
	})
	// The server is taken to run on Linux, under the standard Ruby.
	interp.DefineModule(utilModule, "Platform").DefFunction("windows? solaris?", 0, 0, onUnix(interp.False))
}
