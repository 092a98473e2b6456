// Package fileserver answers for the mounts that Puppet has by itself, from one generation of the code.
//
// Any agent may ask for any file, so nothing is served from outside the folders of the mount that was named.
package fileserver

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/serve/frozen"
)

// kind says which folder of each module a mount serves.
type kind struct {
	folder string
	// merged mounts lay all the modules' folders over each other. In the others a path begins with a module's name.
	merged bool
}

var kinds = map[string]kind{
	"modules": {folder: "files"}, "scripts": {folder: "scripts"}, "tasks": {folder: "tasks"},
	"plugins": {"lib", true}, "pluginfacts": {"facts.d", true}, "locales": {"locales", true},
}

// HasMount reports whether a request's key, such as modules/ntp/ntp.conf, is in one of Puppet's own mounts.
func HasMount(key string) bool {
	mount, _, _ := strings.Cut(key, "/")
	_, known := kinds[mount]
	return known
}

// Errors beside these two and fs.ErrNotExist are the server's fault.
var (
	ErrInvalid = errors.New("invalid request")
	ErrLeaves  = errors.New("it is a link that leads out of its mount")
)

// Module is a folder on the module path.
type Module struct{ Name, Path string }

// Server serves one environment. It is safe for concurrent use.
type Server struct {
	tree    *frozen.Tree
	modules []Module
	// blank is the folder that stands for a merged mount to which no module adds.
	blank string
	// folders has each mount's real paths.
	folders map[string][]string
}

// New takes the modules in the order of the module path, and the environment's folder.
func New(tree *frozen.Tree, modules []Module, environment string) *Server {
	s := &Server{tree: tree, modules: modules, blank: environment, folders: map[string][]string{}}
	for _, module := range modules {
		if _, real, err := tree.Find(module.Path, true); err == nil {
			for name, mount := range kinds {
				s.folders[name] = append(s.folders[name], real+"/"+mount.folder)
			}
		}
	}
	return s
}

// request is a key, split.
type request struct {
	*Server
	kind
	mount, inner string
}

func (s *Server) split(key string) (request, error) {
	mount, inner, _ := strings.Cut(key, "/")
	if slices.Contains(strings.Split(inner, "/"), "..") || strings.ContainsRune(inner, 0) {
		return request{}, fmt.Errorf("%w: the path %q leaves its mount", ErrInvalid, inner)
	}
	return request{s, kinds[mount], mount, strings.TrimLeft(inner, "/")}, nil
}

// holds reports whether a real path is the mount's to serve.
func (r request) holds(real string) bool {
	return slices.ContainsFunc(r.folders[r.mount], func(folder string) bool { return paths.Within(folder, real) })
}

// place is an entry with both of its paths.
type place struct {
	*frozen.Entry
	path, real string
}

// at finds a path in a module's folder of the mount, and does not follow a link at its end.
func (r request) at(module Module, inner string) (place, error) {
	top := path.Join(module.Path, r.folder)
	name := path.Join(top, inner)
	entry, real, err := r.tree.Find(name, false)
	// What is missing behind a link that leads out is not ours to tell either.
	for above := name; errors.Is(err, fs.ErrNotExist) && above != top; {
		above = path.Dir(above)
		if _, real, found := r.tree.Find(above, true); found == nil && !r.holds(real) {
			err = ErrLeaves
		}
	}
	return r.guard(place{entry, name, real}, err)
}

func (r request) follow(p place) (_ place, err error) {
	if !p.IsLink() {
		return p, nil
	}
	p.Entry, p.real, err = r.tree.Follow(p.Entry, p.real)
	return r.guard(p, err)
}

func (r request) guard(p place, err error) (place, error) {
	if errors.Is(err, frozen.ErrOutside) || err == nil && !r.holds(p.real) {
		err = ErrLeaves
	}
	if err != nil {
		return place{}, fmt.Errorf("%s: %w", p.path, err)
	}
	return p, nil
}

// find returns the file that the request names. To Puppet a link that leads nowhere is not there.
func (r request) find() (place, error) {
	modules, inner := r.modules, r.inner
	if !r.merged {
		var name string
		if name, inner, _ = strings.Cut(inner, "/"); name == "" {
			return place{}, fmt.Errorf("%w: the path names no module", ErrInvalid)
		}
		at := slices.IndexFunc(modules, func(module Module) bool { return module.Name == name })
		modules = modules[max(at, 0) : at+1]
	}
	for _, module := range modules {
		found, err := r.at(module, inner)
		if err == nil {
			if _, leadsTo := r.follow(found); errors.Is(leadsTo, fs.ErrNotExist) {
				continue
			}
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	return place{}, fs.ErrNotExist
}

// Content returns a file's bytes.
func (s *Server) Content(key string) (*frozen.Content, error) {
	r, err := s.split(key)
	if err != nil {
		return nil, err
	}
	found, err := r.find()
	if err == nil {
		found, err = r.follow(found)
	}
	if err != nil {
		return nil, err
	}
	content, err := found.Content()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", found.path, err)
	}
	return content, nil
}
