package plugin

import (
	"strings"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/stdlib"
)

// exitStatus is the origin of a command's output, which in Puppet is a String that knows it.
type exitStatus int

func (exitStatus) WillChange(interp.Value) {}

func init() {
	interp.DefineModule(utilModule, "Execution").DefSingleton("execute", 1, 2, execute)
}

func execute(c interp.Call) interp.Value {
	command, mustSucceed := commandToExecute(c)
	var output host.Output
	if c.Rescue(func() { output = stdlib.Execute(c.VM, command) }) != nil {
		if !mustSucceed {
			c.Decline("the output of a command that cannot be started")
		}
		output = host.Output{Status: 1, Stdout: []byte("Error: Could not execute posix command: No such file or directory - " + command.Args[0])}
	}
	if mustSucceed && output.Status != 0 {
		// The words are Puppet's, since Ruby can rescue the error and read them.
		interp.Raise(c.Const(puppetModule, "ExecutionFailure").(*interp.Class), "Execution of '%s' returned %d: %s",
			strings.Join(command.Args, " "), output.Status, strings.TrimSpace(string(output.Stdout)))
	}
	c.DefineMethod(interp.StringClass, "exitstatus", 0, 0, func(c interp.Call) interp.Value {
		status, ok := c.Self.(*interp.String).Origin().(exitStatus)
		if !ok {
			interp.Raise(interp.NoMethodError, "undefined method `exitstatus' for %s:String", c.Inspect(c.Self))
		}
		return interp.Int(status)
	})
	return interp.NewForeignString(string(output.Stdout), &interp.StringOrigin{Origin: exitStatus(output.Status)})
}

// commandToExecute reads the arguments. To give any options changes the defaults of two.
func commandToExecute(c interp.Call) (command host.Command, mustSucceed bool) {
	for _, word := range c.ToAry(c.Send(interp.NewArray(c.Args[0]), "flatten")).Elems() {
		command.Args = append(command.Args, c.ToS(word))
	}
	if len(command.Args) == 0 || command.Args[0] == "" {
		c.Unsupported()
	}
	command.Env = []string{"LANG=C", "LC_ALL=C"}
	if len(c.Args) == 1 {
		command.Combined = true
		return command, true
	}
	for key, given := range c.ToHash(c.Args[1]).All() {
		switch name := c.ToName(key); {
		case name == "failonfail":
			mustSucceed = interp.Truthy(given)
		case name == "combine":
			command.Combined = interp.Truthy(given)
		case name == "cwd" && given != nil:
			command.Dir = c.ToS(given)
		case name == "custom_environment":
			for variable, text := range c.ToHash(given).All() {
				command.Env = append(command.Env, c.ToS(variable)+"="+c.ToS(text))
			}
		case interp.Truthy(given) != (name == "override_locale"):
			c.Decline("the option %s of Puppet::Util::Execution.execute", name)
		}
	}
	return command, mustSucceed
}
