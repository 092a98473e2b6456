package code

import (
	"context"
	"path"
	"sync"

	"troupe/pkg/internal/git"
	"troupe/pkg/internal/paths"
)

// Ignorer asks git about files that are not there, each once. The zero value is ready, and safe for concurrent use.
type Ignorer struct{ answers sync.Map }

// KeepsOut reports whether git would ignore an absent file, which the server may then have: secrets are deployed
// beside the code. Folder is the nearest one that is there. If git ignores that too, it is taken to be whole.
func (i *Ignorer) KeepsOut(ctx context.Context, name, folder string) bool {
	return !i.ignores(ctx, paths.Real(folder)+"/") && i.ignores(ctx, paths.Real(name))
}

func (i *Ignorer) ignores(ctx context.Context, name string) bool {
	if known, asked := i.answers.Load(name); asked {
		return known.(bool)
	}
	top := git.Top(path.Clean(name))
	if top == "" {
		return false
	}
	_, err := git.In(top).Ask(ctx, "check-ignore", "--quiet", "--", name)
	i.answers.Store(name, err == nil)
	return err == nil
}
