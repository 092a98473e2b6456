//go:build !linux

package realpuppet

import (
	"context"
	"errors"
	"os/exec"
)

type namespaces struct{}

var errNoNamespaces = errors.New("only Linux has them")

func findNamespaces() (namespaces, error) { return namespaces{}, errNoNamespaces }

func (namespaces) command(context.Context, string, []bind, ...string) (*exec.Cmd, error) {
	return nil, errNoNamespaces
}
