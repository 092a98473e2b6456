package plugin

import (
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// serverFacts describes an imagined server, to find out whether a resource type
// depends on the real one.
type serverFacts struct {
	known *value.Hash
	other value.Value // the answer for every other fact
	asked bool
}

func debianServer() *serverFacts { return linuxServer("Debian", "12", value.Undef) }
func redHatServer() *serverFacts { return linuxServer("RedHat", "9", value.String("99.0.0")) }

func linuxServer(family, major string, other value.Value) *serverFacts {
	release, os, known := value.NewHash(2), value.NewHash(3), value.NewHash(0)
	release.PutField("major", value.String(major))
	release.PutField("full", value.String(major+".0"))
	os.PutField("release", release)
	known.PutField("os", os)
	known.PutField("kernel", value.String("Linux"))
	for _, name := range []string{"name", "family"} {
		os.PutField(name, value.String(family))
	}
	for _, name := range []string{"osfamily", "operatingsystem", "os.name", "os.family"} {
		known.PutField(name, value.String(family))
	}
	return &serverFacts{known: known, other: other}
}

func init() {
	facter := interp.DefineModule(interp.ObjectClass, "Facter")
	facter.DefSingleton("value", 1, 1, func(c interp.Call) interp.Value {
		s := sessionOf(c)
		if s.server == nil {
			c.Decline("Facter, which describes the server")
		}
		s.server.asked = true
		if v := s.server.known.Field(c.ToS(c.Args[0])); v != nil {
			return s.toRuby(v)
		}
		return s.toRuby(s.server.other)
	})
	runtime := singleton(puppetModule, "Runtime")
	puppetModule.DefSingleton("runtime", 0, 0, constant(runtime))
	interp.ClassOf(runtime).Def("[]", 1, 1, func(c interp.Call) interp.Value {
		if c.Args[0] != interp.Symbol("facter") {
			return c.Unsupported()
		}
		return facter
	})
}
