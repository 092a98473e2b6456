//go:build !linux

package agent

import (
	"errors"
	"os/exec"
)

// Isolated needs a network namespace.
func Isolated(*exec.Cmd, ...string) ([]byte, error) { return nil, errors.ErrUnsupported }
