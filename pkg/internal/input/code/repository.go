package code

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"troupe/pkg/internal/git"
	"troupe/pkg/internal/paths"
)

// repository is the git repository that holds the code.
type repository struct {
	// top is its working tree as git names it, and code and inner are --code as given and as seen from there.
	top, code, inner string
	ignored          []string // what git ignores, from the top and sorted; a folder stands for all in it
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
	ignored, err := git.List(ctx, top, git.Ignored)
	for _, name := range ignored {
		inner, _ := paths.Below(top, name)
		g.ignored = append(g.ignored, inner)
	}
	slices.Sort(g.ignored)
	return g, err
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

// converts reports whether a checkout of the working tree's files might not give them as they are.
func (g *repository) converts(ctx context.Context) (bool, error) {
	var losesCR bool
	var lines errgroup.Group
	lines.Go(func() (err error) {
		losesCR, err = g.commitTakesOutCR(ctx)
		return err
	})
	var conversions map[string]git.Conversion
	listing, err := g.ask(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err == nil && listing != "" {
		conversions, err = git.In(g.top).AsDeployed().Conversions(ctx, strings.Split(strings.TrimSuffix(listing, "\x00"), "\x00"))
	}
	err = errors.Join(err, lines.Wait())
	return losesCR || len(conversions) > 0, err
}

// commitTakesOutCR reports whether some file would have other line ends in a commit. Git reads each file to tell.
func (g *repository) commitTakesOutCR(ctx context.Context) (bool, error) {
	setting, _ := g.ask(ctx, "config", "core.autocrlf")
	byAttributes := setting == "" || setting == "false"
	tracked := []string{"--no-literal-pathspecs", "ls-files", "-z", "--eol", "--cached"}
	if byAttributes {
		tracked = append(tracked, "--", ":(exclude,attr:!text !eol !crlf)")
	}
	// Among untracked files that pathspec would leave out whole folders, since those have no attributes.
	untracked := []string{"ls-files", "-z", "--eol", "--others", "--exclude-standard"}
	for _, question := range [][]string{tracked, untracked} {
		listing, err := g.ask(ctx, question...)
		if err != nil {
			return false, err
		}
		for line := range strings.SplitSeq(listing, "\x00") {
			endings := strings.Fields(line) // in the index, in the working tree, and by the attributes
			if len(endings) < 3 || byAttributes && endings[2] == "attr/" {
				continue
			}
			if (endings[1] == "w/crlf" || endings[1] == "w/mixed") && endings[0][2:] != endings[1][2:] {
				return true, nil
			}
		}
	}
	return false, nil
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
