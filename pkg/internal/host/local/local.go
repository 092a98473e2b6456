// Package local is the host that is this machine, within what was granted.
package local

import (
	"os"
	"path"
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
)

// Grants say what compiled code may reach. A path grants all that is below it.
type Grants struct {
	All       bool     // all that the user can do
	Read      []string // files and folders
	Write     []string // files and folders, which may be read too
	Keys      []string // eyaml keys, which compiled code itself cannot read
	Commands  []string // programs
	Variables []string // of the environment, as globs
	DNS       bool
}

// Host is this machine. It has no PuppetDB; wrap it to add one.
type Host struct {
	host.None
	grants  Grants
	sandbox bool // it was asked for, so no grant of a worker would help
}

// User returns the host that acts for the user, as Puppet itself does.
func User() *Host { return &Host{grants: Grants{All: true}} }

// Sandbox returns the host of code that is not trusted, which grants nothing.
func Sandbox() *Host { return &Host{sandbox: true} }

// New returns a worker's host. The code of a refusal names the grant that it lacks.
func New(grants Grants) *Host { return &Host{grants: grants} }

func (h *Host) refuse(action, subject string, lacking diag.Code) error {
	if h.sandbox {
		return diag.Refuse(diag.Sandboxed, action, subject)
	}
	return diag.Refuse(lacking, action, subject)
}

// Getenv reads a variable of the process's environment. One that is not set needs
// no grant: stdlib asks for such a one in most compiles. One that is set and not
// granted is refused, since to call it unset could give another catalog than Puppet's.
func (h *Host) Getenv(name string) (string, bool, error) {
	text, set := os.LookupEnv(name)
	if set && !h.grantsVariable(name) {
		return "", false, h.refuse("read the environment variable", name, diag.VariableNotGranted)
	}
	return text, set, nil
}

func (h *Host) grantsVariable(name string) bool {
	return h.grants.All || slices.ContainsFunc(h.grants.Variables, func(glob string) bool {
		matched, _ := path.Match(glob, name)
		return matched
	})
}
