package source

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/observe"
	"troupe/pkg/snapshot"
)

// Reader is one compile's view of the files. Its methods take absolute paths.
// They unwind the compile when the host refuses, or the snapshot cannot be read.
type Reader struct {
	tree     *Tree
	host     host.Host
	observer observe.Observer

	reads    *Reads // nil unless they are recorded
	stamp    uint64 // see Cell
	warnings []diag.Warning
	logged   int // the bytes of their messages
	warned   map[diag.Warning]struct{}
	filling  *trail    // of the memo entry that is being worked out
	recorder *Recorder // or nil
	replayed map[*trail]struct{}
	tap      *Tap // or nil

	// OnAbsent, if set, hears of each file that is asked about and is not there or is refused, and may
	// give it a content. It hears nothing that a memo entry asks, so other compiles never see that.
	OnAbsent func(name string) (content string, found bool)
	// Budget, if set, is that of the compile. Large files are parsed under it.
	Budget *budget.Budget

	// LoadPath holds the folders that this compile's Ruby has put on $LOAD_PATH so far.
	LoadPath []string

	// Parsed counts the files that this compile had to parse, and Reused those that it found parsed.
	Parsed, Reused int
	// Stubbed says that a stub has answered for a function.
	Stubbed bool
}

// NewReader returns a view of tree. If reads is not nil, all that is read is added to it.
func NewReader(tree *Tree, outside host.Host, observer observe.Observer, reads *Reads) *Reader {
	r := &Reader{tree: tree, host: outside, observer: observer, reads: reads}
	r.stamp = r.usualStamp()
	return r
}

func (r *Reader) usualStamp() uint64 {
	if r.reads == nil {
		return heedless
	}
	return r.reads.sieve.stamp()
}

// Covers reports whether name lies in the snapshot, not on the host.
func (r *Reader) Covers(name string) bool { return r.tree.snapshot.Covers(name) }

// Kind says what is at name.
func (r *Reader) Kind(name string) Kind {
	switch info, err := r.stat(name, Existence); {
	case err != nil:
		return Absent
	case info.IsDir():
		return Folder
	}
	return File
}

// Exists is for names that may be one node's own. The tree learns of one only when it is asked again.
func (r *Reader) Exists(name string) bool {
	f, known := r.tree.files.Load(name)
	if known {
		if info := f.info.known.Load(); info != nil {
			r.note(Read{f.path, Existence})
			return info.err == nil
		}
	} else if name = r.clean(name); r.Covers(name) && !r.tree.probed.Again(name) {
		r.note(Read{name, Existence})
		_, err := r.tree.snapshot.Stat(name)
		return guard(err) == nil
	}
	if r.OnAbsent != nil {
		defer r.Unheard()()
	}
	return r.Kind(name) != Absent
}

// IsLink reports whether the last element of name is a symbolic link.
func (r *Reader) IsLink(name string) bool {
	if f := r.open(name, Linking); f != nil {
		return r.tree.snapshot.IsLink(f.path)
	}
	name = path.Clean(name)
	siblings, err := r.host.ReadDir(path.Dir(name))
	return host.Guard(err) == nil && slices.ContainsFunc(siblings, func(entry fs.DirEntry) bool {
		return entry.Name() == path.Base(name) && entry.Type()&fs.ModeSymlink != 0
	})
}

// clean tidies a path as the system walks it: only a folder that is there has a parent
// or a trailing slash. A path through anything else becomes one below that, which is absent.
func (r *Reader) clean(name string) string {
	if !strings.Contains(name, "/..") && !strings.HasSuffix(name, "/") && !strings.HasSuffix(name, "/.") {
		return path.Clean(name)
	}
	at := "/"
	for element := range strings.SplitSeq(name, "/") {
		if (element == ".." || element == "." || element == "") && r.Covers(at) {
			if r.Kind(at) != Folder {
				return path.Join(at, path.Base(path.Join(at, name)))
			}
			if element == ".." && r.IsLink(at) {
				panic(diag.Decline("'..' after a link to a folder"))
			}
		}
		at = path.Join(at, element)
	}
	return at
}

// Judge records, in place of all that work reads, that the verdict on name was asked for.
func (r *Reader) Judge(name string, work func()) {
	outer, stamp := r.filling, r.stamp
	var hidden trail
	r.filling, r.stamp = &hidden, recording
	defer func() {
		r.filling, r.stamp = outer, stamp
		if hidden.volatile {
			r.Volatile()
		}
		r.note(Read{name, Verdict})
	}()
	work()
}

// Stat describes name, following links.
func (r *Reader) Stat(name string) (fs.FileInfo, error) { return r.stat(name, Existence|Metadata) }

func (r *Reader) stat(name string, aspect Aspect) (fs.FileInfo, error) {
	f := r.open(name, aspect)
	if f == nil {
		info, err := r.host.Stat(path.Clean(name))
		if (err != nil || !info.IsDir()) && r.tree.snapshot.LeadsToMount(name) {
			return r.tree.snapshot.Stat(name)
		}
		if standIn := r.standIn(name, err); standIn != nil {
			return fs.Stat(standIn, ".")
		}
		return info, host.Guard(err)
	}
	info, err := f.info.get(func() (fs.FileInfo, error) { return r.tree.snapshot.Stat(f.path) })
	if standIn := r.standIn(name, err); standIn != nil {
		return fs.Stat(standIn, ".")
	}
	return info, guard(err)
}

// standIn returns the file that OnAbsent gives in place of an error, or nil.
func (r *Reader) standIn(name string, err error) fs.FS {
	if r.tap != nil && err != nil {
		r.tap.Missed = true
	}
	if r.OnAbsent == nil || r.filling != nil || err == nil {
		return nil
	}
	if refusal, ours := errors.AsType[*diag.Error](err); errors.Is(err, fs.ErrNotExist) || ours && refusal.Kind == diag.Refused {
		if content, found := r.OnAbsent(path.Clean(name)); found {
			return snapshot.File(name, []byte(content)).FS
		}
	}
	return nil
}

func readStandIn(file fs.FS) (string, error) {
	content, err := fs.ReadFile(file, ".")
	return string(content), err
}

// Unheard keeps OnAbsent out of what is read until the result is called.
func (r *Reader) Unheard() (end func()) {
	hears := r.OnAbsent
	r.OnAbsent = nil
	return func() { r.OnAbsent = hears }
}

// Read returns the content of a file.
func (r *Reader) Read(name string) (string, error) {
	f := r.open(name, Content)
	if f == nil {
		return r.readHost(name)
	}
	content, err := f.content.get(func() (string, error) {
		content, err := r.readSnapshot(f)
		r.tree.size.Add(int64(len(content)))
		return content, err
	})
	if standIn := r.standIn(name, err); standIn != nil {
		return readStandIn(standIn)
	}
	return content, err
}

// List returns the entries of a folder, sorted by name. The caller must not change them.
func (r *Reader) List(name string) ([]DirEntry, error) {
	f := r.open(name, Listing)
	if f == nil {
		listed, err := r.listHost(path.Clean(name))
		return entriesOf(listed, func(child string) Kind { return r.Kind(name + "/" + child) }), host.Guard(err)
	}
	entries, err := f.entries.get(func() ([]DirEntry, error) {
		listed, err := r.tree.snapshot.ReadDir(f.path)
		r.tree.size.Add(int64(len(listed)) * 64)
		return entriesOf(listed, func(string) Kind { return Absent }), err
	})
	return entries, guard(err)
}

// listHost lists a folder of the host, with the mounts that lie in it.
func (r *Reader) listHost(name string) ([]fs.DirEntry, error) {
	listed, err := r.host.ReadDir(name)
	if host.Guard(err) != nil && !errors.Is(err, fs.ErrNotExist) || !r.tree.snapshot.LeadsToMount(name) {
		return listed, err
	}
	mounted, err := r.tree.snapshot.ReadDir(name)
	listed = append(mounted, listed...)
	slices.SortStableFunc(listed, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(listed, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), err
}

func entriesOf(listed []fs.DirEntry, followLink func(name string) Kind) []DirEntry {
	entries := make([]DirEntry, len(listed))
	for i, entry := range listed {
		kind := File
		if entry.IsDir() {
			kind = Folder
		} else if entry.Type()&fs.ModeSymlink != 0 {
			kind = followLink(entry.Name())
		}
		entries[i] = DirEntry{entry.Name(), kind}
	}
	return entries
}

// open records a read, and returns the snapshot's file, or nil if name is the host's.
func (r *Reader) open(name string, aspect Aspect) *file {
	var f *file
	if known, found := r.tree.files.Load(name); found {
		f = known
	} else if name = r.clean(name); r.tree.answersFor(name) {
		f = r.tree.file(name)
	} else {
		r.Volatile()
		return nil
	}
	r.note(Read{f.path, aspect})
	return f
}

func (r *Reader) readSnapshot(f *file) (string, error) {
	info, err := f.info.get(func() (fs.FileInfo, error) { return r.tree.snapshot.Stat(f.path) })
	if err != nil {
		return "", guard(err)
	}
	checkSize(f.path, info.Size())
	if info.IsDir() {
		return "", &fs.PathError{Op: "read", Path: f.path, Err: syscall.EISDIR}
	}
	content, err := r.tree.snapshot.ReadFile(f.path)
	return string(content), guard(err)
}

func (r *Reader) readHost(name string) (string, error) {
	content, err := r.host.ReadFile(path.Clean(name))
	checkSize(name, int64(len(content)))
	if standIn := r.standIn(name, err); standIn != nil {
		return readStandIn(standIn)
	}
	return string(content), host.Guard(err)
}

func checkSize(name string, size int64) {
	if size > budget.MaxFile {
		panic(diag.Errorf(diag.Limit, "%s is larger than %d MiB", name, budget.MaxFile>>20))
	}
}

// lasting reports whether err is an answer about the files, not a fault in reaching them.
func lasting(err error) bool {
	return err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.ELOOP)
}

// guard keeps a file that could not be reached from passing for an absent one.
func guard(err error) error {
	if errors.Is(err, snapshot.ErrOutside) {
		panic(diag.Errorf(diag.Refused, "%v", err).Coded(diag.SandboxedLink, ""))
	}
	if withheld, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, snapshot.ErrWithheld) {
		panic(diag.Refuse(diag.Sandboxed, "read", withheld.Path).WithNote(diag.Pos{}, "%v", withheld.Err))
	}
	if !lasting(err) {
		panic(diag.From(diag.Input, err))
	}
	return err
}

// Warn adds a message to the compile's log.
func (r *Reader) Warn(warning diag.Warning) {
	if r.filling != nil {
		r.filling.warnings = append(r.filling.warnings, warning)
		return
	}
	r.Volatile()
	r.log(warning)
}

func (r *Reader) log(warning diag.Warning) {
	if len(r.warnings) < maxWarnings && r.logged < maxLogged {
		warning.Message = diag.Shortened(warning.Message)
		r.logged += len(warning.Message)
		r.warnings = append(r.warnings, warning)
	}
}

// WarnOnce is Warn, unless the compile has had that same message from WarnOnce.
func (r *Reader) WarnOnce(warning diag.Warning) {
	if r.filling != nil {
		r.Warn(warning)
		return
	}
	if r.recorder != nil {
		r.recorder.warnOnce(warning)
	}
	if _, seen := r.warned[warning]; seen {
		return
	}
	if r.warned == nil {
		r.warned = map[diag.Warning]struct{}{}
	}
	r.warned[warning] = struct{}{}
	r.log(warning)
}

// These keep a loop that logs from filling the memory.
const maxWarnings, maxLogged = 10_000, 4 << 20

// Warnings returns the log so far.
func (r *Reader) Warnings() []diag.Warning { return r.warnings }
