// Package git runs the program git.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"troupe/pkg/internal/process"
)

// repositoryVariables are what git sets for a hook. They would lead every command into the hook's repository.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
}

// Runner runs git in one repository. It never asks the terminal.
type Runner struct {
	Options   []string // git's own, before the command's name
	Variables []string // as NAME=VALUE
}

// In returns the runner for the repository that holds a folder.
func In(folder string) Runner { return Runner{Options: []string{"-C", folder}} }

// Command returns a process that has not started.
func (r Runner) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := process.Command(ctx, "git", slices.Concat(r.Options, args)...)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	command.Env = slices.Concat(inherited, r.Variables, []string{"GIT_TERMINAL_PROMPT=0"})
	return command
}

// Ask returns what a command prints, without the last newline. Its error holds git's complaint.
func (r Runner) Ask(ctx context.Context, args ...string) (string, error) {
	output, err := Output(r.Command(ctx, args...))
	return strings.TrimSuffix(string(output), "\n"), err
}

// Output runs a command of git's. Its error holds git's complaint.
func Output(command *exec.Cmd) ([]byte, error) {
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, fmt.Errorf("git: %s", bytes.TrimSpace(exit.Stderr))
	}
	return output, err
}
