package source

// Aspect is what was asked about a path. Aspects combine as bits.
type Aspect uint8

// The aspects.
const (
	Existence Aspect = 1 << iota // whether a file or a folder is there
	Content
	Listing
	Data     // the values, in a data file, of the keys in Reads.Keys
	Metadata // a file's size, and whether it can be run
	Linking  // whether it is a symbolic link
	Verdict  // what loader.Verdict says of it
)

// Read is one question about the snapshot.
type Read struct {
	Path   string
	Aspect Aspect
}

// Reads is all that a compile asked of the snapshot, absent files included.
// Where another snapshot gives the same answers, it gives the same catalog.
type Reads struct {
	Files map[string]Aspect
	Keys  map[string]struct{} // top-level keys that were looked for in data files

	sieve *Sieve // or nil
}

// NewReads returns an empty record.
func NewReads() *Reads {
	return &Reads{Files: map[string]Aspect{}, Keys: map[string]struct{}{}}
}

// NoteKey records that a top-level key was looked for in the files read by ParseData.
func (r *Reader) NoteKey(key string) {
	if r.filling != nil {
		r.filling.keys = append(r.filling.keys, key)
		return
	}
	if r.recorder != nil {
		r.recorder.heard.keys = append(r.recorder.heard.keys, key)
	}
	if r.reads != nil {
		r.reads.addKey(key)
	}
}

// Tap overhears a Reader, for work whose result is kept apart from any Memo.
type Tap struct {
	Reads    []Read
	Volatile bool // the host was asked
	Missed   bool // a file was not there, which OnAbsent may want to hear
}

// Overhear adds to tap all that is asked from now on. Nil ends that.
func (r *Reader) Overhear(tap *Tap) { r.tap = tap }

// Repeat counts what a Tap has heard as read by r.
func (r *Reader) Repeat(reads []Read) {
	for _, read := range reads {
		r.note(read)
	}
}

func (r *Reader) note(read Read) {
	if r.tap != nil {
		r.tap.Reads = append(r.tap.Reads, read)
	}
	if r.filling != nil {
		r.filling.reads = append(r.filling.reads, read)
		return
	}
	if r.recorder != nil {
		r.recorder.heard.reads = append(r.recorder.heard.reads, read)
	}
	if r.reads != nil {
		r.reads.addFile(read)
	}
}
