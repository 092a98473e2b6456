package code

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/git"
	"troupe/pkg/internal/paths"
	"troupe/pkg/snapshot"
)

// repository is the git repository that holds the code.
type repository struct {
	// top is its working tree as git names it, and code and inner are --code as given and as seen from there.
	top, code, inner string
	ignored          []string // what git ignores, from the top and sorted; a folder stands for all in it
	tree             *git.WorkingTree
}

// findRepository gives an error if the code is in none. The folder itself need not be checked out.
func findRepository(ctx context.Context, code string) (*repository, error) {
	near := code
	for !paths.Exists(near) && near != path.Dir(near) {
		near = path.Dir(near)
	}
	g := &repository{top: near, code: code}
	answer, err := g.ask(ctx, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return nil, err
	}
	top, prefix, _ := strings.Cut(answer, "\n")
	g.top, g.inner = top, path.Join(".", prefix, strings.TrimPrefix(code, near))
	g.tree = git.NewWorkingTree(ctx, top)
	return g, nil
}

// open reads a commit. Meanwhile git lists what every side needs to know of the working tree.
func (g *repository) open(ctx context.Context, commit string) (*snapshot.Revision, error) {
	var listings sync.WaitGroup
	defer listings.Wait()
	for _, listing := range []git.Listing{g.tree.Ignored, g.tree.Filtered} {
		listings.Go(func() { _, _ = listing() }) // it keeps its error
	}
	revision, err := snapshot.Git(ctx, g.top, commit)
	if err != nil {
		return nil, err
	}
	ignored, err := g.tree.Ignored()
	if err != nil {
		revision.Close()
		return nil, fmt.Errorf("cannot list what git ignores: %w", err)
	}
	g.ignored = make([]string, len(ignored))
	for i, name := range ignored {
		g.ignored[i], _ = paths.Below(g.top, name)
	}
	slices.Sort(g.ignored)
	return revision, nil
}

func (g *repository) ask(ctx context.Context, args ...string) (string, error) {
	return git.In(g.top).Ask(ctx, args...)
}

// nameOf returns the name in the repository of a path on the disk.
func (g *repository) nameOf(name string) (inner string, inside bool) {
	if rest, err := filepath.Rel(g.code, name); err == nil {
		inner = path.Join(g.inner, filepath.ToSlash(rest))
		if paths.Within(g.code, name) || filepath.IsLocal(inner) && (g.inner == "." || strings.HasSuffix(g.code, "/"+g.inner)) {
			return inner, true
		}
	}
	return path.Join(".", strings.TrimPrefix(name, g.top)), paths.Within(g.top, name)
}

// pathOf is the reverse of nameOf.
func (g *repository) pathOf(inner string) string {
	if rest, err := filepath.Rel(g.inner, inner); err == nil && (filepath.IsLocal(rest) || strings.HasSuffix(g.code, "/"+g.inner)) {
		return path.Join(g.code, filepath.ToSlash(rest))
	}
	return path.Join(g.top, inner)
}

// differs reports whether git has other things at a path in two commits, or in one and the working tree. In doubt it has.
func (g *repository) differs(ctx context.Context, commits []string, inner string) bool {
	_, err := g.ask(ctx, slices.Concat([]string{"--literal-pathspecs", "diff", "--quiet", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}, commits, []string{"--", inner})...)
	return err != nil
}

// branchOf returns the branch in a revision such as origin/production~1, without its remote, or "".
func (g *repository) branchOf(ctx context.Context, revision string) string {
	if end := strings.IndexAny(revision, "^~"); end >= 0 {
		revision = revision[:end]
	}
	name, _ := g.ask(ctx, "rev-parse", "--symbolic-full-name", revision) // a commit has none
	if remote, found := strings.CutPrefix(name, "refs/remotes/"); found {
		_, branch, _ := strings.Cut(remote, "/")
		return branch
	}
	if branch, found := strings.CutPrefix(name, "refs/heads/"); found {
		return branch
	}
	return ""
}

func (g *repository) ignores(name string) bool {
	inner, inside := g.nameOf(name)
	for ; inside && inner != "." && inner != "/"; inner = path.Dir(inner) {
		if _, found := slices.BinarySearch(g.ignored, inner); found {
			return true
		}
	}
	return false
}

// commit returns the commit that a revision names, or "".
func (g *repository) commit(ctx context.Context, revision string) string {
	if strings.HasPrefix(revision, "-") {
		return ""
	}
	commit, err := g.ask(ctx, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	if err != nil {
		return ""
	}
	return commit
}

func (g *repository) isBranch(ctx context.Context, revision string) bool {
	name, _ := g.ask(ctx, "rev-parse", "--symbolic-full-name", revision)
	return revision != "HEAD" && revision != "@" && (strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/remotes/"))
}

func (g *repository) isShallow(ctx context.Context) bool {
	answer, _ := g.ask(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true"
}

const deepenInCI = "in GitHub Actions set fetch-depth: 0, and in GitLab CI GIT_DEPTH: 0"

// fetchAdvice says how to get a revision with its history.
func (g *repository) fetchAdvice(ctx context.Context, revision string) string {
	command, shallow := "git fetch", g.isShallow(ctx)
	if shallow {
		command += " --unshallow"
	}
	remotes, _ := g.ask(ctx, "remote")
	name, _, _ := strings.Cut(strings.ReplaceAll(revision, "^", "~"), "~")
	if remote, branch, found := strings.Cut(name, "/"); found && slices.Contains(strings.Fields(remotes), remote) {
		command += fmt.Sprintf(" %s +refs/heads/%s:refs/remotes/%s", remote, branch, name)
	} else if g.commit(ctx, "origin/"+name) != "" && g.commit(ctx, name) == "" {
		return "did you mean origin/" + revision + "?"
	}
	if shallow {
		return "this is a shallow clone: run `" + command + "`; " + deepenInCI
	}
	return "if it is a revision, run `" + command + "`"
}

func (g *repository) mergeBase(ctx context.Context, branch, other string) (string, error) {
	base, err := g.ask(ctx, "merge-base", branch, other)
	switch {
	case err == nil:
		return base, nil
	case g.isShallow(ctx):
		return "", fmt.Errorf("cannot find the merge base of %s and %s; %s", branch, other, g.fetchAdvice(ctx, branch))
	}
	return "", fmt.Errorf("%s and %s have no merge base; --from %s^0 compares with the branch's tip", branch, other, branch)
}

// commitHas reports whether a path is among the files that are checked in.
func (g *repository) commitHas(ctx context.Context, name string) bool {
	inner, inside := g.nameOf(name)
	_, err := g.ask(ctx, "cat-file", "-e", "HEAD:"+inner)
	return inside && err == nil
}
