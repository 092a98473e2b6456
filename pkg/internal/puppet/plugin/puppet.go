package plugin

import (
	"math/big"
	"path"
	"regexp"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/mtrand"
	"troupe/pkg/internal/puppet/builtin"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

var (
	puppetModule = interp.DefineModule(interp.ObjectClass, "Puppet")
	parserModule = interp.DefineModule(puppetModule, "Parser")
	popsModule   = interp.DefineModule(puppetModule, "Pops")
	utilModule   = interp.DefineModule(puppetModule, "Util")

	puppetError        = interp.DefineClass(puppetModule, "Error", interp.RuntimeError)
	parseError         = interp.DefineClass(puppetModule, "ParseError", puppetError)
	devError           = interp.DefineClass(puppetModule, "DevError", puppetError)
	typeAssertionError = interp.DefineClass(typesModule, "TypeAssertionError", puppetError)

	settingsObject = singleton(puppetModule, "Settings")
	moduleClass    = interp.DefineClass(puppetModule, "Module", interp.ObjectClass).Driven()
)

var logLevels = strings.Fields("debug info notice warning err alert emerg crit")

func init() {
	defineErrors()
	defineLogging()
	defineSettings()
	defineUtilities()
	defineFiles()

	// Puppet's translation helpers give the text back.
	interp.ObjectClass.DefPrivate("_ N_", 1, 1, func(c interp.Call) interp.Value { return c.Args[0] })
	interp.ObjectClass.DefPrivate("n_", 3, 3, func(c interp.Call) interp.Value {
		if c.Args[2] == interp.Int(1) {
			return c.Args[0]
		}
		return c.Args[1]
	})
	puppetModule.DefSingleton("lookup", 1, 1, func(c interp.Call) interp.Value {
		switch s := sessionOf(c); c.ToName(c.Args[0]) {
		case "current_environment":
			return environmentObject
		case "global_scope":
			return s.scopeObject(s.compile.TopScope())
		}
		panic(c.Declined("Puppet.lookup(%s)", c.Inspect(c.Args[0])))
	})
	stack := interp.DefineModule(popsModule, "PuppetStack")
	frame := func(pos diag.Pos) interp.Value {
		return interp.NewArray(interp.NewString(pos.File), interp.Int(pos.Line))
	}
	stack.DefSingleton("top_of_stack", 0, 0, func(c interp.Call) interp.Value { return frame(sessionOf(c).compile.Position()) })
	stack.DefSingleton("stacktrace", 0, 0, func(c interp.Call) interp.Value {
		s, frames := sessionForReading(c), interp.NewArray()
		s.consult(readStack, "")
		for _, pos := range s.compile.Stack() {
			frames.Push(frame(pos))
		}
		return frames
	})
}

func defineErrors() {
	for _, name := range strings.Fields("ResourceError ExecutionFailure MissingCommand") {
		interp.DefineClass(puppetModule, name, puppetError).Complete("file", "line", "pos", "original")
	}
	preformatted := interp.DefineClass(puppetModule, "PreformattedError", interp.DefineClass(puppetModule, "ParseErrorWithIssue", parseError))
	interp.DefineClass(interp.DefineModule(puppetModule, "DataBinding"), "LookupError", preformatted)
	// The further arguments are the cause, or the file and line.
	puppetError.Def("initialize", 1, 5, func(c interp.Call) interp.Value {
		c.Args = c.Args[:1]
		return c.Super()
	})
	puppetError.Complete("original")
	devError.Complete()
	parseError.Complete("file", "line", "pos", "file=", "line=", "pos=", "puppetstack")
}

func defineLogMethods(class *interp.Class, define func(class *interp.Class, names string, least, most int, body interp.Func)) {
	defer class.Quoting(strings.Join(logLevels, " "))
	define(class, "debug info", 0, interp.Many, constant(nil)) // below the level that a server logs
	class.Discarding("debug info")
	define(class, strings.Join(logLevels[2:], " "), 1, 1, func(c interp.Call) interp.Value {
		message := c.Args[0]
		if parts, ok := message.(*interp.Array); ok {
			message = c.Send(parts, "join", interp.NewString(" "))
		}
		sessionOf(c).log("", diag.Level(c.Name()), c.ToS(message))
		return nil
	})
}

// log writes to the node's log, unless key is set and was seen. What a file says
// while it is learnt does not count, as that is not done for every node.
func (s *session) log(key string, level diag.Level, message string) {
	switch {
	case s.learning:
	case key == "":
		s.compile.Log(level, message)
	default:
		s.compile.LogOnce(key, level, message)
	}
}

func defineLogging() {
	defineLogMethods(puppetModule, (*interp.Class).DefSingleton)
	puppetModule.DefSingleton("deprecation_warning", 1, 2, func(c interp.Call) interp.Value {
		if s := sessionForReading(c); !s.warningsDisabled("deprecations") {
			s.warnOnce("deprecation: "+c.ToS(c.Args[len(c.Args)-1]), c.ToS(c.Args[0]))
		}
		return nil
	})
	puppetModule.DefSingleton("warn_once", 3, 6, func(c interp.Call) interp.Value {
		if s := sessionForReading(c); !s.warningsDisabled(c.ToS(c.Args[0])) {
			s.warnOnce("once: "+c.ToS(c.Args[1]), c.ToS(c.Args[2]))
		}
		return nil
	})
	puppetModule.DefSingleton("log_exception", 1, 3, func(c interp.Call) interp.Value {
		exception, ok := interp.DataOf[*interp.Exception](c.Args[0])
		if !ok {
			return c.Unsupported()
		}
		message := c.Message(exception)
		if given, isText := c.Arg(1).(*interp.String); isText {
			message = given.Text()
		}
		sessionOf(c).log("", "err", message)
		return nil
	})
	puppetModule.Quoting("deprecation_warning warn_once log_exception")
}

func (s *session) warningsDisabled(kind string) bool {
	disabled := s.settings.Get("disable_warnings")
	return disabled != nil && strings.Contains(value.Text(disabled), kind)
}

func defineSettings() {
	setting := func(c interp.Call) interp.Value {
		s, name := sessionForReading(c), c.ToName(c.Args[0])
		v := s.settings.Get(name)
		text, isText := v.(value.String)
		switch {
		case name == "name": // an object of Puppet's, unless an application has set it
			c.Decline("the setting %s", name)
		case v == nil:
			return nil
		case isText && settings.IsSymbol(name):
			return interp.Symbol(text)
		}
		return s.toRuby(value.Clone(v))
	}
	version := func(vm *interp.VM) interp.Value { return interp.NewString(vm.Embedder.(*session).settings.Version) }
	puppetModule.DefSingleton("[]", 1, 1, setting)
	puppetModule.DefSingleton("settings", 0, 0, constant(settingsObject))
	interp.ClassOf(settingsObject).Def("[] value", 1, 1, setting)
	puppetModule.DefLazyConst("PUPPETVERSION", version)
	puppetModule.DefSingleton("version", 0, 0, func(c interp.Call) interp.Value { return version(c.VM) })

}

var windowsPath = regexp.MustCompile(`(?im)^(?:[A-Z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)`)

func defineUtilities() {
	utilModule.DefFunction("absolute_path?", 1, 2, func(c interp.Call) interp.Value {
		name, ok := c.Args[0].(*interp.String)
		switch {
		case !ok:
			return interp.False
		case c.Arg(1) == interp.Symbol("windows"):
			return interp.Bool(windowsPath.MatchString(name.Text()))
		}
		return interp.Bool(strings.Contains("\n"+name.Text(), "\n/"))
	})
	utilModule.DefFunction("deterministic_rand deterministic_rand_int", 2, 2, func(c interp.Call) interp.Value {
		seed, bound := bigOf(c.Args[0]), bigOf(c.Args[1])
		if seed == nil || bound == nil || bound.Sign() <= 0 {
			return c.Unsupported()
		}
		drawn := mtrand.New(seed).BelowBig(bound)
		if c.Name() == "deterministic_rand" {
			return interp.NewString(drawn.String())
		}
		return interp.NewInteger(drawn)
	})
	interp.DefineModule(utilModule, "Package").DefFunction("versioncmp", 2, 3, func(c interp.Call) interp.Value {
		s := sessionForReading(c)
		args := []value.Value{value.String(c.Str(0)), value.String(c.Str(1)), value.Bool(interp.Truthy(c.Arg(2)))}
		return s.toRuby(builtin.Find("versioncmp", s.settings.Major).Call(&function.Call{Compile: s.compile, Name: "versioncmp", Args: args}))
	})
}

func bigOf(v interp.Value) *big.Int {
	switch v := v.(type) {
	case interp.Int:
		return big.NewInt(int64(v))
	case *interp.Bignum:
		return v.Big
	}
	return nil
}

func (s *session) moduleObject(name string) interp.Value {
	if module := s.compile.Module(name); module != nil {
		return s.vm.NewObject(moduleClass, module)
	}
	return nil
}

func defineFiles() {
	moduleClass.DefSingleton("find", 1, 2, func(c interp.Call) interp.Value {
		s := sessionOf(c)
		if c.Arg(1) != nil && c.ToS(c.Args[1]) != s.settings.Environment {
			return c.Unsupported()
		}
		return s.moduleObject(c.ToS(c.Args[0]))
	})
	moduleClass.Def("name", 0, 0, func(c interp.Call) interp.Value { return interp.NewString(self[*function.Module](c).Name) })
	moduleClass.Def("metadata version", 0, 0, func(c interp.Call) interp.Value {
		text, err := sessionOf(c).compile.Files().Read(self[*function.Module](c).Path + "/metadata.json")
		var metadata interp.Value = interp.NewHash(0)
		if err == nil && c.Rescue(func() { metadata = c.Send(c.Const(interp.ObjectClass, "JSON"), "parse", interp.NewString(text)) }) != nil {
			return c.Unsupported()
		}
		if c.Name() == "version" {
			return c.Send(metadata, "[]", interp.NewString("version"))
		}
		return metadata
	})
	moduleClass.Def("path", 0, 0, func(c interp.Call) interp.Value { return interp.NewString(self[*function.Module](c).Path) })
	moduleClass.Def("file template", 1, 1, func(c interp.Call) interp.Value {
		name := path.Join(self[*function.Module](c).Path, c.Name()+"s", c.ToS(c.Args[0]))
		if _, err := sessionOf(c).compile.Files().Stat(name); err != nil {
			return nil
		}
		return interp.NewString(name)
	})

	files := interp.DefineModule(parserModule, "Files")
	files.DefFunction("find_file", 2, 2, func(c interp.Call) interp.Value { return stringOrNil(sessionOf(c).compile.FindFile(c.Str(0))) })
	files.DefFunction("find_template", 2, 2, func(c interp.Call) interp.Value {
		return stringOrNil(sessionOf(c).compile.FindTemplate(c.Str(0)))
	})
	fileSystem := interp.DefineModule(puppetModule, "FileSystem")
	forward := func(names, method string, most int) {
		fileSystem.DefSingleton(names, 1, most, func(c interp.Call) interp.Value {
			return c.Send(c.Const(interp.ObjectClass, "File"), method, c.Args[0])
		})
	}
	for _, name := range strings.Fields("exist? file? directory? binread") {
		forward(name, name, 1)
	}
	forward("read read_preserve_line_endings", "read", 2)
}
