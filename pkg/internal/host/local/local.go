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
	sandbox bool // it was asked for, so no flag of a worker would help
}

// User returns the host that acts for the user, as Puppet itself does.
func User() *Host { return &Host{grants: Grants{All: true}} }

// Sandbox returns the host of --sandbox, which grants nothing.
func Sandbox() *Host { return &Host{sandbox: true} }

// New returns a worker's host. Its refusals name the flag that would grant the access.
func New(grants Grants) *Host { return &Host{grants: grants} }

func (h *Host) refuse(action, subject, flag string) error {
	if h.sandbox {
		return diag.Errorf(diag.Refused, "--sandbox does not allow code to %s %s", action, subject)
	}
	return diag.Errorf(diag.Refused, "the worker does not allow code to %s %s: start it with %s", action, subject, flag)
}

// Getenv reads a variable of the process's environment. One that is not set needs
// no grant: stdlib asks for such a one in most compiles. One that is set and not
// granted is refused, since to call it unset could give another catalog than Puppet's.
func (h *Host) Getenv(name string) (string, bool, error) {
	text, set := os.LookupEnv(name)
	if set && !h.grantsVariable(name) {
		return "", false, h.refuse("read the environment variable", name, "--allow-env")
	}
	return text, set, nil
}

func (h *Host) grantsVariable(name string) bool {
	return h.grants.All || slices.ContainsFunc(h.grants.Variables, func(glob string) bool {
		matched, _ := path.Match(glob, name)
		return matched
	})
}
