package code

import (
	"slices"
	"sync"

	"troupe/pkg/internal/input/puppetfile"
	"troupe/pkg/internal/paths"
)

// ownership is where the sides that have been opened hold their code, and the modules that are installed into it.
type ownership struct {
	mu               sync.Mutex
	roots, installed []string
}

func (o *ownership) add(root string, modules []puppetfile.Module) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.roots = append(o.roots, root)
	for _, module := range modules {
		if module.Kind != puppetfile.Local {
			o.installed = append(o.installed, module.In(root))
		}
	}
}

// IsOwn reports whether a file lies in some side's code, and not in a module that a Puppetfile installs. It is safe for concurrent use.
func (o *Opener) IsOwn(file string) bool {
	o.owned.mu.Lock()
	defer o.owned.mu.Unlock()
	holds := func(folder string) bool { return paths.Within(folder, file) }
	return slices.ContainsFunc(o.owned.roots, holds) && !slices.ContainsFunc(o.owned.installed, holds)
}
