package serve

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/serve/fileserver"
	"troupe/pkg/internal/serve/frozen"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

// clockTick is the most by which two writes with the same time of change lie apart.
const clockTick = 20 * time.Millisecond

// A generation is an environment as it was at one moment, with its modules and Hiera's global layer. It never changes.
type generation struct {
	tree *frozen.Tree
	side code.Side
	// files is nil, with the reason in filesErr, if the code does not say where its modules are.
	files    *fileserver.Server
	filesErr error
	listings *lru.Cache[string, []byte] // compressed, by request

	// users counts the requests that have it, and its environment while it is the current one.
	users atomic.Int64
	free  func()
}

func (g *generation) release() {
	if g.users.Add(-1) == 0 {
		g.free()
	}
}

// take makes a generation of a scan. The contents, environment.conf and config_version are all read
// between that scan and a second one. If the two differ there is no generation, but the second scan.
func (e *environment) take(folder string, found *frozen.Tree) (_ *generation, again *frozen.Tree, err error) {
	time.Sleep(min(clockTick, time.Until(found.Changed.Add(clockTick))))
	var earlier *frozen.Tree
	if e.current != nil {
		earlier = e.current.tree
	}
	if err := found.Read(earlier); err != nil {
		return nil, nil, err
	}
	// Other requests wait for this too, so no one request's end may cancel it.
	side, err := e.service.Open(context.Background(), e.name, folder)
	if err != nil {
		return nil, nil, err
	}
	places, links := split(side)
	if again = frozen.Scan(places); !again.Same(found) {
		return nil, again, nil
	}
	copied, err := snapshot.New(append(links, found.Mounts()...)...)
	if err != nil {
		return nil, nil, err
	}
	side.Snapshot = secretThroughLinks(side.AsPrivate(copied), found)
	g := &generation{tree: found, side: side}
	g.files, g.filesErr = newFileServer(found, side)
	g.listings, _ = lru.New[string, []byte](64) // the size is positive
	g.users.Store(1)
	e.alive.Add(1)
	g.free = func() {
		e.service.Forget(side)
		e.alive.Add(-1)
	}
	return g, nil, nil
}

// secretThroughLinks keeps a file secret that is so by the link that leads to it, such as one that git
// ignores. A generation has the file at the link's target, where no rule would know it.
func secretThroughLinks(copied *snapshot.Snapshot, tree *frozen.Tree) *snapshot.Snapshot {
	privacy := copied.Privacy()
	if secret := privacy.Secret; secret != nil {
		privacy.Secret = func(name, onDisk string) bool {
			return secret(name, onDisk) || slices.ContainsFunc(tree.Aliases(name), func(alias string) bool { return secret(alias, onDisk) })
		}
	}
	return copied.WithPrivacy(privacy)
}

// split parts the mounts of a side that lie on the disk from the links between them.
func split(side code.Side) (places []string, links []snapshot.Mount) {
	places = []string{side.Options.Code}
	for _, mount := range side.Snapshot.Mounts() {
		if _, linked := mount.Target(); linked {
			links = append(links, mount)
		} else if mount.Path != side.Options.Code {
			places = append(places, mount.Path)
		}
	}
	return places, links
}

func newFileServer(tree *frozen.Tree, side code.Side) (*fileserver.Server, error) {
	environment, err := engine.Open(side.Snapshot, side.Options, engine.Extensions{}, source.NewCache(1<<20))
	if err != nil {
		return nil, err
	}
	var modules []fileserver.Module
	failure := environment.Inspect(host.None{}, func(found *loader.Loader, files *source.Reader) {
		for _, module := range found.Modules(files) {
			modules = append(modules, fileserver.Module{Name: module.Name, Path: code.Follow(side.Snapshot, module.Path)})
		}
	})
	if failure != nil {
		return nil, failure
	}
	return fileserver.New(tree, modules, side.Options.Code), nil
}
