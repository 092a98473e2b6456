package source

import (
	"slices"

	"troupe/pkg/internal/diag"
)

// Recorder listens to a Reader, for work that rests on the node and so cannot be a memo's. The compile
// gets all that is read and said as usual. The recorder also keeps it, so that another compile can go
// through the same without doing the work.
type Recorder struct {
	reader *Reader
	heard  trail
	seen   map[*trail]bool
}

// Excerpt is what a recorder heard between two cuts. Nil is the empty one.
type Excerpt struct {
	entry Entry[struct{}]
	loud  []*trail // those of the entries that were used which have warnings or effects
}

// Filling reports whether a memo's work is running, which cannot be recorded.
func (r *Reader) Filling() bool { return r.filling != nil }

// Record starts to listen. A reader has one recorder at a time.
func (r *Reader) Record() *Recorder {
	r.recorder, r.stamp = &Recorder{reader: r}, recording
	return r.recorder
}

// Close ends the listening. If that was during a memo's work, the reader is slower until it is called again.
func (t *Recorder) Close() {
	r := t.reader
	if r.recorder == t {
		r.recorder = nil
	}
	if r.recorder == nil && r.filling == nil {
		r.stamp = r.usualStamp()
	}
}

// Cut returns what was heard since the last cut, without the entries that earlier cuts have used.
// It reports false if that cannot be repeated: the host was asked, or the log grew other than by WarnOnce.
func (t *Recorder) Cut() (*Excerpt, bool) {
	heard := &t.heard
	if heard.volatile {
		return nil, false
	}
	if heard.used == nil && heard.reads == nil && heard.keys == nil && heard.warnings == nil {
		return nil, true
	}
	e, kept := &Excerpt{}, &trail{}
	kept.reads, kept.keys, kept.warnings, kept.used = heard.reads, heard.keys, heard.warnings, slices.Clip(heard.used)
	for _, used := range kept.used {
		if !used.silent() {
			e.loud = append(e.loud, used)
		}
	}
	e.entry.trail, e.entry.silent, t.heard = kept.shortest(), kept.silent(), trail{}
	return e, true
}

// Size estimates its bytes.
func (e *Excerpt) Size() int {
	if e == nil {
		return 0
	}
	t := e.entry.trail
	return entrySize + 8*len(t.used) + 32*(len(t.reads)+len(t.keys)) + 128*len(t.warnings)
}

// Repeatable reports whether Repeat would run no effect, which could fail.
func (e *Excerpt) Repeatable(r *Reader) bool {
	return e == nil || !slices.ContainsFunc(e.loud, func(t *trail) bool { return !r.hasReplayed(t) })
}

// Repeat counts it as read and said by r.
func (e *Excerpt) Repeat(r *Reader) {
	if e != nil {
		e.entry.Use(r)
	}
}

// Plain reports whether it holds only reads. It is then of no concern to a reader that is Heedless.
func (e *Excerpt) Plain() bool { return e == nil || e.entry.silent && e.loud == nil }

// Heedless reports whether nobody wants to know what r reads.
func (r *Reader) Heedless() bool { return r.stamp == heedless }

func (r *Reader) hasReplayed(t *trail) bool {
	_, done := r.replayed[t]
	return done
}

// use is replay for a reader that is recorded.
func (t *Recorder) use(used *trail) {
	r := t.reader
	t.heard.volatile = t.heard.volatile || used.volatile || !used.silent() && !r.hasReplayed(used)
	if !t.seen[used] {
		if t.seen == nil {
			t.seen = map[*trail]bool{}
		}
		t.seen[used], t.heard.used = true, append(t.heard.used, used)
	}
	r.recorder = nil
	defer func() { r.recorder = t }()
	r.replay(used)
}

func (t *Recorder) warnOnce(warning diag.Warning) {
	if !slices.Contains(t.heard.warnings, warning) {
		t.heard.warnings = append(t.heard.warnings, warning)
	}
}
