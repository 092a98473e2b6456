// Package diff works out what a change does to a fleet.
//
// A Delta is how two versions of the code differ, and tells whether a compile
// read any of that. A Comparison is of one node's two catalogs. A Fleet gathers
// the nodes' results, and says each thing once.
package diff

import (
	"errors"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"syscall"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

// Code is one side's files.
type Code struct {
	*snapshot.Snapshot
	ModulePath []string
	InGit      bool // it is a revision, which holds no empty folders
}

// Delta compares two sides' files, each when it is first asked about. It is safe for concurrent use.
type Delta struct {
	from, to  Code
	judges    [2]*source.Tree // for the verdicts on each side's modules
	sieve     source.Sieve
	answers   source.Table[source.Read, *answer]
	served    source.Table[Source, []ServedChange]
	folders   source.Table[string, bool]
	dataFiles source.Table[string, *dataFile]
	mixtures  source.Table[string, *snapshot.Snapshot]
}

// NewDelta returns a delta that has read nothing yet. Keys are the Hiera keys that are known to have
// changed. A data file in which any other did counts as changed for all that read it.
func NewDelta(from, to Code, keys []string) *Delta {
	d := &Delta{from: from, to: to, judges: [2]*source.Tree{source.NewTree(from.Snapshot, nil), source.NewTree(to.Snapshot, nil)}}
	d.sieve = source.Sieve{Keys: map[string]bool{}, Wants: func(read source.Read) bool {
		found := d.ask(read)
		return found.differs || found.edited
	}}
	for _, key := range keys {
		d.sieve.Keys[key] = true
	}
	return d
}

// Sieve lets a compile record only what Trace needs.
func (d *Delta) Sieve() *source.Sieve { return &d.sieve }

// answer is how the sides differ in some aspects of a path.
type answer struct {
	differs bool     // in a way that can matter to any reader
	lone    bool     // only one side has it
	edited  bool     // the content was asked about, and is not the same
	keys    []string // the top-level keys of a data file whose values differ
}

// Causes is what a node read of a change.
type Causes struct {
	Files []string `msgpack:"files,omitempty"` // those that gave it another answer; a folder ends with a slash
	Seen  []string `msgpack:"seen,omitempty"`  // changed files that it read, whether or not they mattered
	Whole []string `msgpack:"whole,omitempty"` // those of them that it read as more than Hiera's keys
	Keys  []string `msgpack:"keys,omitempty"`  // the changed ones that its new side looked up
	Edits []Edit   `msgpack:"edits,omitempty"`
	// Blind says that real Puppet compiled a side, which does not tell what it reads.
	Blind bool `msgpack:"blind,omitempty"`
}

// Trace adds to causes the changed files that a compile of either side read. With no
// Files after that, the other side gives the same catalog.
func (d *Delta) Trace(reads *source.Reads, causes *Causes) {
	if reads == nil {
		return
	}
	for name, aspects := range reads.Files {
		found := d.ask(source.Read{Path: name, Aspect: aspects})
		matters := found.differs
		for _, key := range found.keys {
			_, wanted := reads.Keys[key]
			matters = matters || wanted
		}
		if matters || found.edited {
			name = d.to.realName(name)
			causes.Seen = append(causes.Seen, name)
			if aspects&source.Content != 0 {
				causes.Whole = append(causes.Whole, name)
			}
		}
		if matters {
			if d.isFolder(name) {
				name += "/"
			}
			causes.Files = append(causes.Files, name)
		}
	}
	causes.Files, causes.Whole, causes.Seen = sortedSet(causes.Files), sortedSet(causes.Whole), sortedSet(causes.Seen)
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

func (d *Delta) ask(read source.Read) *answer {
	if known, found := d.answers.Load(read); found {
		return known
	}
	found, err := d.compare(read.Path, read.Aspect)
	if err != nil {
		return &answer{differs: true} // the compile will meet the fault, if it lasts
	}
	return d.answers.LoadOrStore(read, &found)
}

func (d *Delta) compare(name string, aspects source.Aspect) (found answer, err error) {
	if d.from.Covers(name) != d.to.Covers(name) {
		return answer{differs: true}, nil
	}
	if aspects&source.Verdict != 0 && verdictOn(d.judges[0], name) != verdictOn(d.judges[1], name) ||
		aspects&source.Linking != 0 && d.from.IsLink(name) != d.to.IsLink(name) {
		return answer{differs: true, edited: true}, nil
	}
	if aspects&^(source.Verdict|source.Linking) == 0 || aspects&source.Listing == 0 && d.shared(name) {
		return found, nil
	}
	before, beforeErr := statOf(d.from.Snapshot, name)
	after, afterErr := statOf(d.to.Snapshot, name)
	switch err := errors.Join(beforeErr, afterErr); {
	case err != nil || before == nil && after == nil:
		return found, err
	case before == nil || after == nil || before.IsDir() != after.IsDir():
		return answer{differs: true, lone: true, edited: true, keys: d.keysOfLoneFile(name, aspects)}, nil
	case before.IsDir():
		if aspects&source.Listing != 0 {
			found.differs, err = d.listingsDiffer(name)
		}
		return found, err
	}
	if aspects&source.Metadata != 0 {
		found.differs = before.Size() != after.Size() || (before.Mode()&0o111 == 0) != (after.Mode()&0o111 == 0)
	}
	if aspects&(source.Content|source.Data) == 0 {
		return found, nil
	}
	if found.edited, err = d.contentsDiffer(name, name); !found.edited || err != nil {
		return found, err
	}
	whole := aspects&source.Content != 0
	if aspects&source.Data != 0 {
		var unsure bool
		found.keys, unsure = d.changedKeys(name)
		whole = whole || unsure || slices.ContainsFunc(found.keys, func(key string) bool { return !d.sieve.Keys[key] })
	}
	found.differs = found.differs || whole
	return found, nil
}

func verdictOn(code *source.Tree, name string) string {
	return loader.Verdict(source.NewReader(code, host.None{}, nil, nil), name)
}

// statOf gives nil for what is not there.
func statOf(code *snapshot.Snapshot, name string) (fs.FileInfo, error) {
	info, err := code.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ELOOP) {
		return nil, nil
	}
	return info, err
}

// isFolder reports whether name is one on either side.
func (d *Delta) isFolder(name string) bool {
	if known, found := d.folders.Load(name); found {
		return known
	}
	return d.folders.LoadOrStore(name, isFolder(d.from.Snapshot, name) || isFolder(d.to.Snapshot, name))
}

func isFolder(code *snapshot.Snapshot, name string) bool {
	info, err := code.Stat(name)
	return err == nil && info.IsDir()
}

// realName follows the mounts that are links, such as the server's path to the code.
func (c Code) realName(name string) string {
	for range c.Mounts() {
		mount, inner, _ := c.MountOf(name)
		target, isLink := mount.Target()
		if !isLink {
			break
		}
		name = path.Join(target, inner)
	}
	return name
}

// shared reports whether both sides take a path from one file system, whose links cannot lead into another.
func (d *Delta) shared(name string) bool {
	before, _, _ := d.from.MountOf(name)
	after, _, _ := d.to.MountOf(name)
	_, hasLinks := before.FS.(fs.ReadLinkFS)
	_, isLink := before.Target()
	return before.FS != nil && !hasLinks && !isLink && reflect.ValueOf(before.FS).Comparable() && before == after
}

func (d *Delta) listingsDiffer(name string) (bool, error) {
	before, beforeErr := d.from.ReadDir(name)
	after, afterErr := d.to.ReadDir(name)
	return !slices.EqualFunc(withoutGit(before), withoutGit(after), func(a, b fs.DirEntry) bool {
		return a.Name() == b.Name() && a.Type() == b.Type()
	}), errors.Join(beforeErr, afterErr)
}

// withoutGit leaves out what only a working tree has.
func withoutGit(entries []fs.DirEntry) []fs.DirEntry {
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ".git" })
}

func (d *Delta) contentsDiffer(oldName, newName string) (bool, error) {
	same, err := snapshot.SameContent(d.from.Snapshot, oldName, d.to.Snapshot, newName)
	return !same, err
}
