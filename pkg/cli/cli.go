// Package cli is the program dispatcher. docs/commands.md describes it.
package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/diag"
)

// Each command has a file of its own, which registers it. A command binds its flags to the fields of
// a request, mostly by whole groups (flags_*.go). Its body hands the request to package fleet (run.go).

var commands = map[string]*command.Command{}

func register(c *command.Command) { commands[c.Name] = c }

// Dispatcher runs the program with the given arguments, which leave
// out its own name, and returns its exit status.
func Dispatcher(args []string, stdout, stderr io.Writer) int {
	call := &command.Call{Program: "dispatcher", Stdout: stdout, Stderr: stderr}
	if len(args) == 0 {
		listCommands(stderr)
		return int(command.ExitNoRun)
	}
	name, args := args[0], args[1:]
	switch {
	case name == "help" && len(args) == 1:
		name, args = args[0], []string{"--help"}
	case name == "help", name == "--help", name == "-h":
		listCommands(stdout)
		return 0
	case name == "--version":
		name = "version"
	}
	if commands[name] == nil {
		return call.Exit(fmt.Errorf("there is no command %q%s; see dispatcher help", name, diag.DidYouMean(name, slices.Collect(maps.Keys(commands)))))
	}
	return call.Run(commands[name], args)
}

func listCommands(w io.Writer) {
	fmt.Fprint(w, "dispatcher compiles the Puppet catalogs of a whole fleet.\n\nUsage: dispatcher COMMAND [flags]\n\n")
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		fmt.Fprintf(w, "  %-9s %s\n", name, commands[name].Summary)
	}
	fmt.Fprint(w, "\nSee dispatcher COMMAND --help for a command's flags.\n")
}
