package builtin

import (
	"path"
	"regexp"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

func init() {
	defineSearch("find_file", function.Compile.FindFile)
	defineSearch("find_template", function.Compile.FindTemplate)
	defineSearch("module_directory", func(c function.Compile, name string) string {
		if module := c.Module(name); module != nil {
			return module.Path
		}
		return ""
	})
	Define("file", Overload{Params: "Any $path, Any *$other_paths", Run: legacy(readText)})
	Define("binary_file", Overload{Params: "String $path", Run: func(c *function.Call) value.Value { return value.Binary(readFirst(c)) }})
	Define("generate", Overload{Params: "Any $command, Any *$arguments", Run: legacy(generate)})
}

// defineSearch defines a function that gives the first path that find has for any of some names.
func defineSearch(name string, find func(function.Compile, string) string) {
	first := func(c *function.Call) value.Value {
		for _, candidate := range value.Flatten(c.Args) {
			if found := find(c.Compile, value.Text(candidate)); found != "" {
				return value.String(found)
			}
		}
		return value.Undef
	}
	Define(name, Overload{Params: "String *$names", Run: first}, Overload{Params: "Array[String] $names", Run: first})
}

func readText(c *function.Call) value.Value {
	text, err := source.WithoutMark(readFirst(c))
	if err != nil {
		diag.Failf("file(): %v; binary_file() can", diag.From(diag.Compile, err).Message)
	}
	return value.String(text)
}

func readFirst(c *function.Call) string {
	for _, candidate := range c.Args {
		if found := c.Compile.FindFile(textArgument(c, candidate)); found != "" {
			content, err := c.Compile.Files().Read(found)
			diag.Check(err)
			return content
		}
	}
	panic(diag.Errorf(diag.Compile, "%s() cannot find '%s'", c.Name, join(c.Compile.Budget(), c.Args, "' or '")).
		Raising("Puppet::ParseError").Coded(diag.MissingFile, value.Text(c.Args[0])))
}

var generatorForm = regexp.MustCompile(`^/[-/\w.+]*$`)

// maxQuoted is how much of a failed command's output its error shows.
const maxQuoted = 2000

func generate(c *function.Call) value.Value {
	program := textArgument(c, c.Args[0])
	if !generatorForm.MatchString(program) || strings.Contains(program, "..") {
		diag.Failf("generate() needs an absolute path made of letters, digits and '/-_.+', without '..'")
	}
	command := host.Command{Dir: path.Dir(program), Env: []string{"LANG=C", "LC_ALL=C"}, Combined: true}
	for _, arg := range value.Flatten(c.Args) {
		command.Args = append(command.Args, value.RubyText(arg))
	}
	c.Compile.Files().Volatile()
	output, err := c.Compile.Host().Run(c.Compile.Budget().Context(), command)
	c.Compile.Budget().CheckDeadline()
	if host.Guard(err) != nil {
		diag.Failf("generate() cannot run %s: %v", program, err)
	}
	if output.Status != 0 {
		said := strings.TrimSpace(string(output.Stdout))
		panic(diag.Errorf(diag.Compile, "generate(): %s ended with status %d: %.*s", program, output.Status, maxQuoted, said).Raising("Puppet::ParseError"))
	}
	c.Compile.Budget().String(len(output.Stdout))
	return value.String(output.Stdout)
}
