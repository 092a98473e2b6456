package stdlib

import (
	"errors"
	"io/fs"
	"os/exec"
	"slices"
	"strings"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/ruby/interp"
)

var (
	processModule = module("Process")
	timeoutModule = module("Timeout")
	timeoutError  = interp.DefineClass(timeoutModule, "Error", interp.RuntimeError)
	statusClass   = interp.DefineClass(processModule, "Status", interp.ObjectClass)
)

// lastCommand holds $?.
type lastCommand struct{ status value }

var shellWords = strings.Fields("! . : alias bg break case cd command continue do done elif else esac eval exec exit export " +
	"fc fg fi for getopts hash if in jobs read readonly return set shift then times trap type ulimit umask unalias unset until wait while")

// commandLine uses a shell only where Ruby would: without one, a missing program raises.
func commandLine(line string) []string {
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if len(words) == 0 || strings.ContainsAny(line, "*?{}[]<>()~&|\\$;'`\"\n#") || strings.Contains(words[0], "=") || slices.Contains(shellWords, words[0]) {
		return []string{"/bin/sh", "-c", line}
	}
	return words
}

// commandOf reads the arguments of spawn: any variables, then a line or words, then options.
func commandOf(c call, options map[string]value) (command host.Command) {
	args := c.Args
	if variables, ok := c.Arg(0).(*interp.Hash); ok {
		for name, text := range variables.All() {
			if text == nil {
				c.Unsupported()
			}
			command.Env = append(command.Env, c.ToStr(name).Text()+"="+c.ToStr(text).Text())
		}
		args = args[1:]
	}
	for _, arg := range args {
		word, ok := arg.(*interp.String)
		if !ok {
			c.Unsupported()
		}
		command.Args = append(command.Args, word.Text())
	}
	if len(args) == 0 || command.Args[0] == "" {
		c.Unsupported()
	} else if len(args) == 1 {
		command.Args = commandLine(command.Args[0])
	}
	if options["chdir"] != nil {
		command.Dir = absolute(c.VM, pathOf(c.VM, options["chdir"]))
	}
	if options["stdin_data"] != nil {
		command.Stdin = []byte(c.ToS(options["stdin_data"]))
	}
	return command
}

// run sets $?, and returns it with the output. It raises if the program cannot be started.
func run(vm *interp.VM, command host.Command) (host.Output, value) {
	output, err := runOrImagine(vm, command)
	vm.Budget.CheckDeadline()
	if errors.Is(err, exec.ErrNotFound) {
		err = fs.ErrNotExist
	}
	if err != nil {
		output.Status = 127
	} else if output.Status < 0 {
		vm.Decline("a command that was ended by a signal")
	}
	last := interp.State[lastCommand](vm)
	last.status = vm.NewObject(statusClass, output.Status)
	checkSystem(vm, err, "", command.Args[0])
	return output, last.status
}

func init() {
	interp.DefGlobal("$?", func(vm *interp.VM) value { return interp.State[lastCommand](vm).status })
	interp.DefGlobal("$CHILD_STATUS", func(vm *interp.VM) value { return interp.State[lastCommand](vm).status })
	reader(statusClass, "exitstatus", func(status int) value { return interp.Int(status) })
	reader(statusClass, "to_i", func(status int) value { return interp.Int(status << 8) })
	reader(statusClass, "success?", func(status int) value { return interp.Bool(status == 0) })
	reader(statusClass, "exited?", func(int) value { return interp.True })
	statusClass.Def("==", 1, 1, func(c call) value { return c.Send(c.Send(c.Self, "to_i"), "==", c.Args[0]) })
	statusClass.Def("to_s inspect", 0, 0, call.Unsupported)

	interp.KernelModule.DefFunction("`", 1, 1, func(c call) value {
		output, _ := run(c.VM, commandOf(c, nil))
		return made(c.VM, string(output.Stdout), interp.UTF8)
	})
	interp.KernelModule.DefFunction("system", 1, many, func(c call) (succeeded value) {
		options := c.Options("chdir")
		command := commandOf(c, options)
		c.Rescue(func() {
			output, _ := run(c.VM, command)
			succeeded = interp.Bool(output.Status == 0)
		})
		return succeeded
	})
	module("Open3").DefFunction("capture2 capture2e capture3", 1, many, func(c call) value {
		options := c.Options("chdir", "stdin_data")
		command, last := commandOf(c, options), interp.State[lastCommand](c.VM)
		command.Combined = c.Name() == "capture2e"
		defer func(before value) { last.status = before }(last.status) // Open3 waits in a thread, which has its own $?
		output, status := run(c.VM, command)
		stdout := made(c.VM, string(output.Stdout), interp.UTF8)
		if c.Name() == "capture3" {
			return interp.NewArray(stdout, made(c.VM, string(output.Stderr), interp.UTF8), status)
		}
		return interp.NewArray(stdout, status)
	})
	ioClass.DefSingleton("popen", 1, 1, func(c call) value {
		words, isList := c.Args[0].(*interp.Array)
		if isList {
			c.Args = words.Elems()
		}
		command := commandOf(c, nil)
		if isList && len(command.Args) != len(c.Args)-min(1, len(command.Env)) {
			return c.Unsupported()
		}
		output, _ := run(c.VM, command)
		return closing(c, c.NewObject(ioClass, &stream{buffer: interp.NewString(string(output.Stdout)), readable: true}))
	})

	// Only the compile's own deadline interrupts the block.
	timeoutModule.DefFunction("timeout", 1, 3, func(c call) value {
		if limit := c.Args[0]; limit == nil || c.Equal(limit, interp.Int(0)) {
			return c.Yield(limit)
		}
		started := now(c.VM)
		result := c.Yield(c.Args[0])
		if now(c.VM).After(addSeconds(c.VM, started, c.Args[0], 1)) {
			c.Decline("a Timeout that expires")
		}
		return result
	})
}

// Execute runs a line or a list of words as Ruby's exec does, and sets $?. It
// raises if the program cannot be started.
func Execute(vm *interp.VM, command host.Command) host.Output {
	if len(command.Args) == 1 {
		command.Args = commandLine(command.Args[0])
	}
	output, _ := run(vm, command)
	vm.Budget.String(len(output.Stdout))
	return output
}

// runOrImagine runs no command for a file that only loads. The two answers show whether it matters.
func runOrImagine(vm *interp.VM, command host.Command) (host.Output, error) {
	switch {
	case !vm.OnlyLoads:
		return hostOf(vm).Run(vm.Budget.Context(), command)
	case imagined(vm):
		return host.Output{Stdout: []byte("99.0.0\n")}, nil
	}
	return host.Output{Status: 1}, nil
}
