package fileserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"slices"
	"strconv"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/glob"
	"troupe/pkg/internal/paths"
)

// maxListed bounds a listing, which links that lead to each other's folders could make endless.
const maxListed = 200_000

// lister lists folders as Puppet does (file_serving/fileset.rb).
type lister struct {
	request
	style
	depth, maxFiles int
	ignored         []string
	budget          *budget.Budget

	listed []Metadata
	seen   map[string]bool // by relative path: the first module to have one wins
}

// Listing describes a folder and what is below it. An agent deletes the plugins that a listing
// lacks, so it is whole or an error, and fs.ErrNotExist is only ever about the folder itself.
func (s *Server) Listing(ctx context.Context, key string, query url.Values) (_ []Metadata, err error) {
	l := &lister{ignored: query["ignore"], budget: budget.New(ctx), seen: map[string]bool{}}
	if l.style, err = styleOf(query); err != nil {
		return nil, err
	}
	if l.request, err = s.split(key); err != nil {
		return nil, err
	}
	if err := l.readLimits(query); err != nil {
		return nil, err
	}
	tops, err := l.tops()
	if err != nil {
		return nil, err
	}
	if len(tops) == 0 {
		entry, real, err := s.tree.Find(s.blank, true)
		if err != nil {
			return nil, err
		}
		tops, l.depth = []place{{entry, s.blank, real}}, 0
	}
	for _, top := range tops {
		if failure := diag.Catch(func() { err = l.list(top) }); failure != nil {
			return nil, failure
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("a link leads nowhere: %v", err)
		} else if err != nil {
			return nil, err
		}
	}
	return l.listed, nil
}

func (l *lister) readLimits(query url.Values) error {
	for name, limit := range map[string]*int{"recurselimit": &l.depth, "max_files": &l.maxFiles} {
		*limit = math.MaxInt
		if given := query.Get(name); given != "" {
			number, err := strconv.Atoi(given)
			if err != nil {
				return fmt.Errorf("%w: %s cannot be %q", ErrInvalid, name, given)
			}
			*limit = number
		}
	}
	if recurse := query.Get("recurse"); recurse == "" || recurse == "false" {
		l.depth = 0
	}
	return nil
}

// tops returns the folders to list. A merged mount is always listed whole.
func (l *lister) tops() (tops []place, err error) {
	if !l.merged {
		top, err := l.find()
		return []place{top}, err
	}
	for _, module := range l.modules {
		top, err := l.at(module, "")
		if err == nil {
			tops = append(tops, top)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return tops, nil
}

// list goes breadth first, so that a folder comes before what it holds.
func (l *lister) list(top place) error {
	type step struct {
		place
		depth int
	}
	for queue, count := []step{{place: top}}, 0; len(queue) > 0; queue, count = queue[1:], count+1 {
		next := queue[0]
		if l.maxFiles > 0 && count > l.maxFiles {
			return fmt.Errorf("%s has more than the %d entries that the resource's max_files allows", top.path, l.maxFiles)
		} else if count+len(queue) > maxListed {
			return fmt.Errorf("%s has more than %d entries", top.path, maxListed)
		}
		if err := l.add(top, next.place); err != nil {
			return err
		}
		if next.depth >= l.depth {
			continue
		}
		children, err := l.children(next.place)
		if err != nil {
			return err
		}
		for _, child := range children {
			queue = append(queue, step{child, next.depth + 1})
		}
	}
	return nil
}

func (l *lister) add(top, p place) error {
	relative, _ := paths.Below(top.path, p.path)
	if l.seen[relative] {
		return nil
	}
	described, err := l.describe(p, l.style)
	described.Path, described.RelativePath = top.path, &relative
	l.seen[relative], l.listed = true, append(l.listed, described)
	return err
}

func (l *lister) children(p place) (children []place, err error) {
	if link := p; p.IsLink() && l.links == "follow" {
		if p, err = l.follow(link); err != nil {
			return nil, err
		} else if paths.Within(p.real, link.real) {
			return nil, fmt.Errorf("%s is a link to a folder that holds it", link.path)
		}
	}
	if !p.IsDir() {
		return nil, nil
	}
	entries, err := p.Children()
	for _, entry := range entries {
		if !slices.ContainsFunc(l.ignored, func(pattern string) bool { return glob.Match(l.budget, pattern, entry.Name(), false) }) {
			children = append(children, place{entry, p.path + "/" + entry.Name(), p.real + "/" + entry.Name()})
		}
	}
	return children, err
}
