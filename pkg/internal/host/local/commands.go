package local

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/process"
)

// plainVariables are what a granted command gets of a worker's environment,
// besides those that are granted. The rest may hold the worker's credentials.
var plainVariables = []string{"PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR"}

// Run runs a program to its end, or until ctx ends.
func (h *Host) Run(ctx context.Context, command host.Command) (host.Output, error) {
	if len(command.Args) == 0 {
		return host.Output{}, errors.New("the command is empty")
	}
	program := command.Args[0]
	if !h.grants.All {
		if found, err := exec.LookPath(program); err == nil {
			program = found
		}
		var granted bool
		if program, granted = h.permit(program, h.grants.Commands); !granted {
			return host.Output{}, h.refuse("run", command.Args[0], diag.CommandNotGranted)
		}
	}
	for _, variable := range command.Env {
		// LD_PRELOAD and its like would turn a granted program into any other.
		if name, _, _ := strings.Cut(variable, "="); !h.grantsVariable(name) {
			return host.Output{}, h.refuse("set the environment variable", name, diag.VariableNotGranted)
		}
	}
	if name := unseenFile(command); name != "" {
		return host.Output{}, diag.Decline("a command that names %s, which is not on this machine as the code sees it", name)
	}
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !h.grantsVariable(name) && !slices.Contains(plainVariables, name)
	})

	stdout, stderr := process.Buffer{Limit: budget.MaxFile}, process.Buffer{Limit: budget.MaxFile}
	running := process.Command(ctx, program, command.Args[1:]...)
	running.Args[0] = command.Args[0]
	running.Dir, running.Env = command.Dir, append(inherited, command.Env...)
	running.Stdin, running.Stdout, running.Stderr = bytes.NewReader(command.Stdin), &stdout, &stderr
	if command.Combined {
		running.Stderr = &stdout
	}
	err := running.Run()
	switch {
	case stdout.Overflowed() || stderr.Overflowed():
		return host.Output{}, diag.Errorf(diag.Limit, "%s printed more than %d MiB", command.Args[0], budget.MaxFile>>20)
	case ctx.Err() != nil:
		return host.Output{}, outOfTime("waiting for " + command.Args[0])
	case running.ProcessState == nil:
		return host.Output{}, err
	}
	return host.Output{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Status: running.ProcessState.ExitCode()}, nil
}

func outOfTime(doing string) error {
	return diag.Errorf(diag.Limit, "the compile ran out of time while %s", doing).Coded(diag.OutOfTime, "")
}
