package code

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/git"
	"troupe/pkg/internal/paths"
)

// repository is the git repository that holds the code.
type repository struct {
	// top is its working tree as git names it, and code and inner are --code as given and as seen from there.
	top, code, inner string
	ignored          []string // what git ignores, from the top; a folder stands for all in it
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
	listing, err := g.ask(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for name := range strings.SplitSeq(listing, "\x00") {
		if name != "" {
			g.ignored = append(g.ignored, name)
		}
	}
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

func (g *repository) ignores(name string) bool {
	inner, inside := g.nameOf(name)
	return inside && slices.ContainsFunc(g.ignored, func(ignored string) bool { return paths.Within(strings.TrimSuffix(ignored, "/"), inner) })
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
