package local

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/process"
	"troupe/pkg/snapshot"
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

// pathInLine finds absolute paths in a shell line or an option.
var pathInLine = regexp.MustCompile(`(?:^|[^\w./-])(/[^\s'"` + "`" + `;|&<>()=:,*?]+)`)

// unseenFile returns a path among a command's arguments at which the machine differs from the code, or "".
func unseenFile(command host.Command) string {
	if command.Code == nil {
		return ""
	}
	for _, arg := range command.Args {
		var names []string
		if path.IsAbs(arg) {
			names = append(names, arg)
		}
		for _, found := range pathInLine.FindAllStringSubmatch(arg, -1) {
			names = append(names, found[1])
		}
		for _, name := range names {
			if name = path.Clean(name); command.Code.Covers(name) && !isOnMachine(command.Code, name) {
				return name
			}
		}
	}
	return ""
}

func isOnMachine(code *snapshot.Snapshot, name string) bool {
	wanted, wantedErr := code.Stat(name)
	present, presentErr := os.Stat(name)
	switch {
	case wantedErr != nil || presentErr != nil:
		return wantedErr != nil && presentErr != nil
	case os.SameFile(wanted, present):
		return !code.LeadsToMount(name)
	case !wanted.Mode().IsRegular() || !present.Mode().IsRegular():
		return false
	}
	content, err := code.ReadFile(name)
	if errors.Is(err, fs.ErrPermission) {
		return true // a key is never sent, so the worker has its own
	}
	own, ownErr := os.ReadFile(name)
	return err == nil && ownErr == nil && bytes.Equal(content, own)
}

func outOfTime(doing string) error {
	return diag.Errorf(diag.Limit, "the compile ran out of time while %s", doing).Coded(diag.OutOfTime, "")
}
