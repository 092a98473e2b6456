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

	"troupe/pkg/internal/git"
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
	references := m.references()
	switch {
	case m.Source == "" || strings.HasPrefix(m.Source, "-"):
		return "", fmt.Errorf("%q is no address of a repository", m.Source)
	case c.Sandbox && !remoteForm.MatchString(m.Source):
		return "", fmt.Errorf("--sandbox allows only https and ssh addresses, not %s", shown(m.Source))
	case c.isAnonymous(m.Source) && !strings.HasPrefix(m.Source, "https://"):
		return "", fmt.Errorf("%s needs your ssh key, %s", shown(m.Source), noCredentials)
	case slices.ContainsFunc(references, func(reference string) bool { return !referenceForm.MatchString(reference) }):
		return "", errors.New("its reference is no name of a tag, a branch or a commit")
	}
	if c.isDeployed(ctx, m.Version, deployed) {
		return deployed, nil
	}
	repository := c.place(Git, m.Source)
	if c.isAnonymous(m.Source) {
		repository += "-anonymous" // the other holds what credentials have fetched
	}
	commit, err := c.once(repository+" "+strings.Join(references, " "), func() (string, error) { return c.resolve(ctx, repository, m) })
	if err != nil {
		return "", err
	}
	if m.Version == "" && len(m.Fallbacks) == 0 && cmp.Or(c.commitOf(ctx, []string{"GIT_DIR=" + repository}, "refs/heads/master"), commit) != commit {
		c.note("%s has no reference, so it is at its default branch; r10k takes its own default_ref, or master before version 4", m.Name)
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
	status := []string{"status", "--porcelain"}
	if !isFolder(filepath.Join(folder, "spec")) {
		status = append(status, "--", ":(top)", ":(top,exclude)spec") // r10k deletes it
	}
	changes, err := c.git(ctx, in, status...)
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

// resolve returns the commit of the first of a module's references that its repository has.
func (c *Cache) resolve(ctx context.Context, repository string, m Module) (string, error) {
	in := []string{"GIT_DIR=" + repository}
	if isFolder(repository) && m.Version != "" {
		if commit := c.pinned(ctx, in, m.Version); commit != "" {
			return commit, nil
		}
	}
	fetch := func(refspecs ...string) error {
		_, err := c.once(repository+" :"+refspecs[0], func() (string, error) { return "", c.fetch(ctx, repository, m.Source, refspecs) })
		return err
	}
	fetchErr := fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	if !isFolder(repository) {
		return "", fetchErr
	}
	for _, reference := range m.references() {
		// r10k mirrors every reference. Those of merge requests can be most of a repository, so they wait until one is needed.
		if fetchErr == nil && c.mayLieElsewhere(ctx, in, reference) {
			fetchErr = fetch("+refs/*:refs/*")
		}
		if reference == "HEAD" {
			reference = defaultBranchRef
		}
		commit := c.commitOf(ctx, in, reference)
		if commit == "" {
			continue
		}
		if fetchErr != nil {
			c.note("the repository of %s was not fetched, so it is at %.12s, which may be out of date", m.Name, commit)
		}
		return commit, nil
	}
	return "", cmp.Or(fetchErr, fmt.Errorf("%s has no %s", shown(m.Source), strings.Join(m.references(), " and no ")))
}

// mayLieElsewhere reports whether a reference may name what no branch or tag leads to.
func (c *Cache) mayLieElsewhere(ctx context.Context, in []string, reference string) bool {
	if hashForm.MatchString(reference) {
		return c.commitOf(ctx, in, reference) == ""
	}
	name := strings.TrimPrefix(reference, "refs/")
	if !strings.Contains(name, "/") || strings.HasPrefix(name, "heads/") || strings.HasPrefix(name, "tags/") {
		return false
	}
	return c.commitOf(ctx, in, "refs/heads/"+name) == "" && c.commitOf(ctx, in, "refs/tags/"+name) == ""
}

func (c *Cache) fetch(ctx context.Context, repository, address string, refspecs []string) error {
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
	in, fetch := []string{"GIT_DIR=" + repository}, append([]string{"-c", "gc.auto=0", "fetch", "--quiet", "--no-write-fetch-head", "--prune", "--", address}, refspecs...)
	var advice string
	if c.isAnonymous(address) {
		variables, options := c.withoutCredentials(ctx)
		in, fetch, advice = append(in, variables...), append(options, fetch...), "; it was tried without your credentials, "+noCredentials
	}
	if _, err = c.git(ctx, in, append(fetch, "+HEAD:"+defaultBranchRef)...); err != nil && strings.Contains(err.Error(), "HEAD") {
		_, err = c.git(ctx, in, fetch...) // its default branch may not exist
	}
	if err != nil {
		return fmt.Errorf("cannot fetch %s: %s%s", shown(address), strings.ReplaceAll(err.Error(), address, shown(address)), advice)
	}
	return nil
}

func (c *Cache) commitOf(ctx context.Context, in []string, reference string) string {
	commit, _ := c.git(ctx, in, "rev-parse", "--quiet", "--verify", reference+"^{commit}") // it prints nothing if there is none
	return commit
}

// git returns what a command prints. Its error is the first line of git's complaint, which has the cause.
func (c *Cache) git(ctx context.Context, variables []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	output, err := git.Runner{Variables: variables}.Ask(ctx, args...)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return "", errors.New(cause)
	}
	return output, nil
}
