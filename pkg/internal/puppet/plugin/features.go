package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

// feature is what Puppet.features.add was given.
type feature struct {
	libraries []interp.Value
	test      *interp.Proc
}

var (
	// libraryFeatures are Puppet's own features that ask for a library.
	libraryFeatures = map[string]string{
		"bolt": "bolt", "cfpropertylist": "cfpropertylist", "diff": "diff/lcs", "hiera": "hiera", "hiera_eyaml": "hiera", "hocon": "hocon",
		"ldap": "ldap", "libshadow": "shadow", "minitar": "archive/tar/minitar", "msgpack": "msgpack", "openssl": "openssl",
		"pe_license": "pe_license", "selinux": "selinux", "sqlite": "sqlite3", "ssh": "net/ssh", "syslog": "syslog",
		"telnet": "net/telnet", "usage": "rdoc/usage", "zlib": "zlib",
	}
	// machineFeatures, Puppet's or its bundled modules', depend on how the server was set up.
	machineFeatures = strings.Fields("augeas libuser pson puppetserver_ca root")
)

func init() {
	features := singleton(utilModule, "Feature")
	puppetModule.DefSingleton("features", 0, 0, constant(features))
	class := interp.ClassOf(features)
	class.Def("posix? manages_symlinks?", 0, 0, onUnix(interp.True))
	class.Def("microsoft_windows? eventlog?", 0, 0, onUnix(interp.False))
	class.Def("add", 1, 2, func(c interp.Call) interp.Value {
		s := sessionOf(c)
		if s.features == nil {
			s.features = map[string]*feature{}
		}
		options, _ := c.Arg(1).(*interp.Hash)
		s.features[c.ToS(c.Args[0])] = &feature{libraries: c.Splat(option(options, "libs")), test: c.Block}
		return interp.Symbol(c.ToS(c.Args[0]) + "?")
	})
	class.Def("method_missing", 1, interp.Many, func(c interp.Call) interp.Value {
		name, isQuestion := strings.CutSuffix(c.ToName(c.Args[0]), "?")
		if !isQuestion {
			return c.Super()
		}
		if slices.Contains(machineFeatures, name) || sessionOf(c).agent != nil {
			return interp.Bool(serverOf(c, "the feature "+name).has())
		}
		return interp.Bool(sessionOf(c).hasFeature(name))
	})
}

func (s *session) hasFeature(name string) (present bool) {
	if s.features[name] == nil {
		s.autoload("puppet/feature/" + name + ".rb")
	}
	wanted := s.features[name]
	if library, known := libraryFeatures[name]; known && wanted == nil {
		wanted = &feature{libraries: []interp.Value{interp.NewString(library)}}
	}
	if wanted == nil {
		return false
	}
	s.vm.Rescue(func() { // any error means no
		if wanted.test != nil {
			present = interp.Truthy(s.vm.CallProc(wanted.test))
			return
		}
		for _, library := range wanted.libraries {
			s.vm.Require(s.vm.ToS(library))
		}
		present = true
	})
	return present
}
