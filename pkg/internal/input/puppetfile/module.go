package puppetfile

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/snapshot"
)

// Kind says where a module comes from.
type Kind string

// The kinds of module, by r10k's names for them.
const (
	Forge   Kind = "forge"
	Git     Kind = "git"
	Local   Kind = "local" // it is part of the repository
	SVN     Kind = "svn"
	Tarball Kind = "tarball"
)

// Module is one line of a Puppetfile.
type Module struct {
	Owner, Name string
	Pos         diag.Pos
	Kind        Kind
	// Folder is where it is deployed: relative to the environment, or absolute if it lies outside.
	Folder string
	// Source is the address of the repository, or of a Forge other than the public one.
	Source string
	// Version is the release or the reference, if one is given.
	Version string
	// Latest says that the newest release replaces a deployed one.
	Latest bool
	// ControlBranch says that the reference is the name of the environment's branch.
	ControlBranch bool
	// Fallbacks are tried in turn if the repository lacks the reference.
	Fallbacks []string
	// Fault says why the line cannot be followed. Such a module has no Kind, and can only be skipped or replaced.
	Fault error
}

// In returns the module's folder, given the environment's.
func (m *Module) In(environment string) string {
	if path.IsAbs(m.Folder) {
		return m.Folder
	}
	return path.Join(environment, m.Folder)
}

// Title names a module with its pin, for people.
func (m *Module) Title() string {
	if m.Kind == Forge {
		return m.slug() + " " + cmp.Or(m.Version, "(latest)")
	}
	return strings.TrimSpace(m.Name + " " + m.Version)
}

func (m *Module) slug() string { return m.Owner + "-" + m.Name }

// references lists what is sought in a git repository, in order.
func (m *Module) references() []string {
	switch {
	case m.Version != "":
		return slices.Concat([]string{m.Version}, m.Fallbacks)
	case len(m.Fallbacks) > 0:
		return m.Fallbacks
	}
	return []string{"HEAD"}
}

// DeployedBranch returns the branch from which r10k deployed an environment, or "" if it did not.
// The folder's name will not do, since r10k makes feature_x of feature-x.
func DeployedBranch(code *snapshot.Snapshot, environment string) string {
	var deploy struct{ Name string }
	text, err := code.ReadFile(path.Join(environment, ".r10k-deploy.json"))
	if err != nil || json.Unmarshal(text, &deploy) != nil {
		return ""
	}
	return deploy.Name
}
