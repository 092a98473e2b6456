package puppetfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/process"
)

var (
	hashForm      = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	referenceForm = regexp.MustCompile(`^[^-\s:^~?*\[\\][^\s:^~?*\[\\]*$`)
	// remoteForm is https, ssh, or ssh as scp writes it.
	remoteForm = regexp.MustCompile(`^((https|ssh)://\w|(\w[\w.-]*@)?\w[\w.-]*:(/?[^:/]))`)
)

// defaultBranchRef keeps the remote's HEAD, which a bare fetch does not move.
const defaultBranchRef = "refs/troupe/default"

func (c *Cache) fromGit(ctx context.Context, m Module, deployed string) (string, error) {
	if m.ControlBranch {
		m.Version = c.Branch
	}
	switch {
	case m.Source == "" || strings.HasPrefix(m.Source, "-"):
		return "", fmt.Errorf("%q is no address of a repository", m.Source)
	case c.Sandbox && !remoteForm.MatchString(m.Source):
		return "", fmt.Errorf("--sandbox allows only https and ssh addresses, not %s", shown(m.Source))
	case m.Version != "" && !referenceForm.MatchString(m.Version), m.DefaultBranch != "" && !referenceForm.MatchString(m.DefaultBranch):
		return "", errors.New("its reference is no name of a tag, a branch or a commit")
	}
	if c.isDeployed(ctx, m.Version, deployed) {
		return deployed, nil
	}
	repository := c.place(Git, m.Source)
	commit, err := c.once(repository+" "+m.Version+" "+m.DefaultBranch, func() (string, error) { return c.resolve(ctx, repository, m) })
	if err != nil {
		return "", err
	}
	folder := filepath.Join(c.Folder, "commits", commit)
	return folder, publish(folder, func(draft string) error {
		index := draft + ".index"
		defer os.Remove(index)
		_, err := c.git(ctx, []string{"GIT_DIR=" + repository, "GIT_WORK_TREE=" + draft, "GIT_INDEX_FILE=" + index},
			"-c", "core.autocrlf=false", "read-tree", "--reset", "-u", commit)
		return err
	})
}

// isDeployed reports whether a folder is a clean checkout of a pinned tag or commit.
// Under a sandbox it never is: git would obey the configuration of a repository that came with the code.
func (c *Cache) isDeployed(ctx context.Context, pin, folder string) bool {
	if c.Sandbox || pin == "" || !isFolder(folder) || !isFolder(filepath.Join(folder, ".git")) {
		return false
	}
	in := []string{"GIT_DIR=" + filepath.Join(folder, ".git"), "GIT_WORK_TREE=" + folder, "GIT_OPTIONAL_LOCKS=0"}
	head := c.commitOf(ctx, in, "HEAD")
	if head == "" || head != c.pinned(ctx, in, pin) {
		return false
	}
	changes, err := c.git(ctx, in, "status", "--porcelain")
	return err == nil && changes == ""
}

// pinned returns the commit of a tag or a hash, neither of which is expected to move, or "".
func (c *Cache) pinned(ctx context.Context, in []string, pin string) string {
	if commit := c.commitOf(ctx, in, "refs/tags/"+pin); commit != "" || !hashForm.MatchString(pin) {
		return commit
	}
	if commit := c.commitOf(ctx, in, pin); strings.HasPrefix(commit, pin) {
		return commit
	}
	return ""
}

func (c *Cache) resolve(ctx context.Context, repository string, m Module) (string, error) {
	in := []string{"GIT_DIR=" + repository}
	if isFolder(repository) && m.Version != "" {
		if commit := c.pinned(ctx, in, m.Version); commit != "" {
			return commit, nil
		}
	}
	_, fetchErr := c.once(repository, func() (string, error) { return "", c.fetch(ctx, repository, m.Source) })
	for _, reference := range []string{cmp.Or(m.Version, m.DefaultBranch, defaultBranchRef), m.DefaultBranch} {
		if reference == "" || !isFolder(repository) {
			continue
		}
		if commit := cmp.Or(c.commitOf(ctx, in, reference), c.commitOf(ctx, in, strings.TrimPrefix(reference, "origin/"))); commit != "" {
			if fetchErr != nil {
				c.note("the repository of %s was not fetched, so it is at %.12s, which may be out of date", m.Name, commit)
			}
			return commit, nil
		}
	}
	return "", cmp.Or(fetchErr, fmt.Errorf("%s has no %s", shown(m.Source), cmp.Or(m.Version, "default branch")))
}

func (c *Cache) fetch(ctx context.Context, repository, address string) error {
	if c.Offline {
		return errOffline
	}
	err := publish(repository, func(draft string) error {
		_, err := c.git(ctx, nil, "init", "--quiet", "--bare", "--template=", draft)
		return err
	})
	if err != nil {
		return err
	}
	// The address is not stored, as it may hold a password.
	in, fetch := []string{"GIT_DIR=" + repository}, []string{"-c", "gc.auto=0", "fetch", "--quiet", "--no-write-fetch-head", "--prune", "--", address, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}
	if _, err = c.git(ctx, in, append(fetch, "+HEAD:"+defaultBranchRef)...); err != nil && strings.Contains(err.Error(), "HEAD") {
		_, err = c.git(ctx, in, fetch...) // its default branch may not exist
	}
	if err != nil {
		return fmt.Errorf("cannot fetch %s: %s", shown(address), strings.ReplaceAll(err.Error(), address, shown(address)))
	}
	return nil
}

func (c *Cache) commitOf(ctx context.Context, in []string, reference string) string {
	commit, _ := c.git(ctx, in, "rev-parse", "--quiet", "--verify", reference+"^{commit}") // it prints nothing if there is none
	return commit
}

// repositoryVariables are what git sets for a hook. They would lead our commands into the user's repository.
var repositoryVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"}

func (c *Cache) git(ctx context.Context, variables []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	command, complaint := process.Command(ctx, "git", args...), process.Tail{}
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	command.Env, command.Stderr = slices.Concat(inherited, variables, []string{"GIT_TERMINAL_PROMPT=0"}), &complaint
	output, err := command.Output()
	if err != nil {
		said, _, _ := strings.Cut(complaint.String(), "\n")
		return "", errors.New(cmp.Or(strings.TrimSpace(said), err.Error()))
	}
	return strings.TrimSpace(string(output)), nil
}
