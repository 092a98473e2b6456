package engine

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/source"
)

// Inspect lets look see the environment's files and modules as a compile does,
// with the same caches. It returns the failure that unwound look, if any.
func (e *Environment) Inspect(outside host.Host, look func(*loader.Loader, *source.Reader)) *diag.Error {
	shared := e.tablesFor(outside)
	return diag.Catch(func() { look(shared.program.Loader(), source.NewReader(shared.tree, outside, nil, nil)) })
}
