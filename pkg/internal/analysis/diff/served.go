package diff

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"troupe/pkg/snapshot"
)

// Source is what a resource asks of Puppet's file server. Its lists have a NUL after each element, so that it can be a key.
type Source struct {
	Addresses string `msgpack:"addresses"`
	All       bool   `msgpack:"all,omitempty"`    // every address counts, not the first that exists
	Depth     int    `msgpack:"depth,omitempty"`  // of the recursion into a folder
	Ignore    string `msgpack:"ignore,omitempty"` // patterns of names
	Follow    bool   `msgpack:"follow,omitempty"` // links stand for their targets
	Modes     bool   `msgpack:"modes,omitempty"`  // the agent copies permissions
}

func elementsOf(list string) []string {
	elements := strings.Split(list, "\x00")
	return elements[:len(elements)-1]
}

// ServedFile is what the server has at one place of a source. The zero one is nothing.
type ServedFile struct {
	Name string     `msgpack:"name,omitempty"`
	Kind ServedKind `msgpack:"kind,omitempty"`
	Size int64      `msgpack:"size,omitempty"`
	// Target is a link's. Runs is set only where the mode counts; git keeps no more of a mode than that.
	Target string `msgpack:"target,omitempty"`
	Runs   bool   `msgpack:"runs,omitempty"`
}

// ServedKind is a type of file, as a report names it.
type ServedKind string

const (
	servedFile   ServedKind = "file"
	servedFolder ServedKind = "folder"
	servedLink   ServedKind = "link"
)

// ServedChange is a place of a source at which the sides serve different things.
type ServedChange struct {
	Inner   string     `msgpack:"inner,omitempty"` // in a folder that is served whole, or ""
	Old     ServedFile `msgpack:"old"`
	New     ServedFile `msgpack:"new"`
	Content bool       `msgpack:"content,omitempty"` // they are two files with other bytes
}

// names leaves out the side that serves nothing there.
func (s ServedChange) names() []string {
	return slices.DeleteFunc(sortedSet([]string{s.Old.Name, s.New.Name}), func(name string) bool { return name == "" })
}

// Served compares what the sides would serve for each of some sources. It needs the files where they lie:
// a pool's workers get no links, and nothing that is kept back from them.
func (d *Delta) Served(sources []Source) ([][]ServedChange, error) {
	return d.servedBy(sources, func(unknown []Source) (answers [][]ServedChange, err error) {
		answers = make([][]ServedChange, len(unknown))
		faults := make([]error, len(unknown))
		var comparers errgroup.Group // a job is waiting
		comparers.SetLimit(runtime.GOMAXPROCS(0))
		for i, source := range unknown {
			comparers.Go(func() error {
				answers[i], faults[i] = d.compareServed(source)
				return nil
			})
		}
		_ = comparers.Wait() // the fault to report is the first source's, not the quickest's
		if err := cmp.Or(faults...); err != nil {
			return nil, fmt.Errorf("cannot compare the files behind a source: %w", err)
		}
		return answers, nil
	})
}

// servedBy puts one question about all the sources that have no answer yet.
func (d *Delta) servedBy(sources []Source, ask func([]Source) ([][]ServedChange, error)) ([][]ServedChange, error) {
	var unknown []Source
	for _, source := range sources {
		if _, known := d.served.Load(source); !known {
			unknown = append(unknown, source)
		}
	}
	if len(unknown) > 0 {
		answers, err := ask(unknown)
		if err != nil {
			return nil, err
		}
		if len(answers) != len(unknown) {
			return nil, fmt.Errorf("%d sources got %d answers", len(unknown), len(answers))
		}
		for i, source := range unknown {
			d.served.LoadOrStore(source, answers[i])
		}
	}
	answers := make([][]ServedChange, len(sources))
	for i, source := range sources {
		answers[i], _ = d.served.Load(source)
	}
	return answers, nil
}

func (d *Delta) compareServed(source Source) (changes []ServedChange, err error) {
	oldRoots, newRoots := d.from.rootsOf(source), d.to.rootsOf(source)
	if slices.Equal(oldRoots, newRoots) && !slices.ContainsFunc(newRoots, func(root string) bool { return !d.shared(root) }) {
		return nil, nil
	}
	keepsEmpty := !d.from.InGit && !d.to.InGit
	before, oldErr := d.from.listServed(source, oldRoots, keepsEmpty)
	after, newErr := d.to.listServed(source, newRoots, keepsEmpty)
	if err := errors.Join(oldErr, newErr); err != nil {
		return nil, err
	}
	for _, inner := range sortedSet(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))) {
		change := ServedChange{Inner: inner, Old: before[inner], New: after[inner]}
		if change.Old.Kind == servedFile && change.New.Kind == servedFile {
			if change.Content, err = d.contentsDiffer(change.Old.Name, change.New.Name); err != nil {
				return nil, err
			}
		}
		if change.Content || change.Old.Kind != change.New.Kind || change.Old.Target != change.New.Target || change.Old.Runs != change.New.Runs {
			change.Old.Size, change.New.Size = d.from.sizeOf(change.Old), d.to.sizeOf(change.New)
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// sizeOf is asked only of what changed, as it may take a filter of git's to tell.
func (c Code) sizeOf(file ServedFile) int64 {
	if info, _ := statOf(c.Snapshot, file.Name); file.Kind == servedFile && info != nil {
		return info.Size()
	}
	return 0
}

// moduleMounts are the file server's mounts that lie in each module, with their folders.
var moduleMounts = map[string]string{"modules": "files", "scripts": "scripts", "tasks": "tasks"}

// splitAddress takes a URL of Puppet's file server apart, whichever server it names.
func splitAddress(address string) (mount, rest string, isPuppets bool) {
	const scheme = "puppet:/"
	if len(address) < len(scheme) || !strings.EqualFold(address[:len(scheme)], scheme) {
		return "", "", false
	}
	rest, _, _ = strings.Cut(address[len(scheme):], "?")
	if withServer, found := strings.CutPrefix(rest, "/"); found {
		_, rest, _ = strings.Cut(withServer, "/")
	}
	mount, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
	return mount, strings.TrimLeft(rest, "/"), true
}

// rootsOf lists the files or folders from which a source is served.
func (c Code) rootsOf(source Source) (roots []string) {
	for _, address := range elementsOf(source.Addresses) {
		if root := c.serve(address); root != "" && (source.All || roots == nil) {
			roots = append(roots, root)
		}
	}
	return roots
}

// serve returns the file or folder that Puppet's file server has at an address, or "".
func (c Code) serve(address string) string {
	mount, rest, _ := splitAddress(address)
	name, inner, _ := strings.Cut(rest, "/")
	if moduleMounts[mount] == "" || name == "." || !fs.ValidPath(name) {
		return ""
	}
	module := c.module(name)
	if module == "" {
		return ""
	}
	spellings := []string{inner}
	if unescaped, err := url.PathUnescape(inner); err == nil {
		spellings = append(spellings, unescaped)
	}
	for _, spelling := range spellings {
		name := path.Join(module, moduleMounts[mount], path.Clean("/"+spelling))
		// What cannot be read is there, and a link that leads nowhere here may do so on the server.
		if info, err := statOf(c.Snapshot, name); info != nil || err != nil || path.IsAbs(c.LinkTarget(name)) {
			return name
		}
	}
	return ""
}

// maxServed ends a walk through links that multiply.
const maxServed = 1 << 20

// servedList is what a side serves for a source, by the place within it.
type servedList struct {
	Code
	source     Source
	keepsEmpty bool // folders without files count; git holds none
	files      map[string]ServedFile
	visited    int
}

func (c Code) listServed(source Source, roots []string, keepsEmpty bool) (map[string]ServedFile, error) {
	list := &servedList{Code: c, source: source, keepsEmpty: keepsEmpty, files: map[string]ServedFile{}}
	for _, root := range roots {
		if err := list.visit(root, "", 0); err != nil {
			return nil, err
		}
	}
	return list.files, nil
}

func (l *servedList) visit(name, inner string, depth int) error {
	l.visited++
	if l.visited > maxServed {
		return fmt.Errorf("%s is one of more than %d files", name, maxServed)
	}
	file, err := l.describe(name)
	if err != nil {
		return err
	}
	count := len(l.files)
	if file.Kind == servedFolder && depth < l.source.Depth {
		entries, err := l.ReadDir(name)
		if err != nil {
			return err
		}
		for _, entry := range withoutGit(entries) {
			if l.source.ignores(entry.Name()) {
				continue
			}
			if err := l.visit(path.Join(name, entry.Name()), path.Join(inner, entry.Name()), depth+1); err != nil {
				return err
			}
		}
	}
	hollow := file.Kind == servedFolder && inner != "" && len(l.files) == count && !l.keepsEmpty && !l.holdsFiles(name, 0)
	// Of several folders, the first that has a name serves it.
	if _, taken := l.files[inner]; !taken && !hollow && file.Kind != "" {
		l.files[inner] = file
	}
	return nil
}

func (l *servedList) holdsFiles(folder string, depth int) bool {
	entries, _ := l.ReadDir(folder) // what cannot be listed is served as empty
	return depth > maxWalkDepth || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !entry.IsDir() || l.holdsFiles(path.Join(folder, entry.Name()), depth+1)
	})
}

func (l *servedList) describe(name string) (ServedFile, error) {
	target := l.LinkTarget(name)
	info, err := statOf(l.Snapshot, name)
	switch {
	// What lies behind a link that leads out of the code is no part of either side.
	case target != "" && (!l.source.Follow || info == nil && (err == nil || errors.Is(err, snapshot.ErrOutside))):
		return ServedFile{Name: name, Kind: servedLink, Target: target}, nil
	case info == nil:
		return ServedFile{}, err
	case info.IsDir():
		return ServedFile{Name: name, Kind: servedFolder}, nil
	}
	return ServedFile{Name: name, Kind: servedFile, Runs: l.source.Modes && info.Mode()&0o100 != 0}, nil
}

// ignores matches as Ruby's File.fnmatch does, in which no wildcard stands for a leading dot.
func (s Source) ignores(name string) bool {
	return slices.ContainsFunc(elementsOf(s.Ignore), func(pattern string) bool {
		matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name) // a malformed pattern matches nothing
		return matched && (name[0] != '.' || strings.HasPrefix(strings.TrimPrefix(pattern, `\`), "."))
	})
}
