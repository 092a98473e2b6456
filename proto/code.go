package proto

// A Manifest describes a snapshot. Like its indexes, it is stored as a pack of its own.
type Manifest struct {
	// Mounts are the absolute paths of the snapshot's mounts.
	Mounts []string `msgpack:"mounts"`
	// Indexes are the keys of the packs that list the entries.
	Indexes []string `msgpack:"indexes"`
}

// An Index lists entries of a snapshot. A folder comes before what it holds.
type Index struct {
	// Packs are the keys that the entries' pieces refer to.
	Packs   []string `msgpack:"packs,omitempty"`
	Entries []Entry  `msgpack:"entries"`
}

// An Entry is a file, a folder or a symbolic link.
type Entry struct {
	Path       string    `msgpack:"path"`
	Kind       EntryKind `msgpack:"kind"`
	Executable bool      `msgpack:"executable,omitempty"`
	// Digest is the SHA-256 of a file, whose content is its Pieces one after another.
	Digest []byte  `msgpack:"digest,omitempty"`
	Pieces []Piece `msgpack:"pieces,omitempty"`
	// Target is the absolute path that a link leads to.
	Target string `msgpack:"target,omitempty"`
	// WasLink says that the code has a symbolic link here, whatever Kind it travels as.
	WasLink bool `msgpack:"was_link,omitempty"`
	// Withheld says why the content is not there.
	Withheld Withholding `msgpack:"withheld,omitempty"`
	// Secret says that no report may show what comes of the file.
	Secret bool `msgpack:"secret,omitempty"`
}

// An EntryKind classifies an Entry.
type EntryKind string

// The kinds of entry.
const (
	FileEntry   EntryKind = "file"
	FolderEntry EntryKind = "folder"
	LinkEntry   EntryKind = "link"
)

// A Withholding is a reason for which an entry has no content.
type Withholding string

const (
	// Ignored entries match the ignore file.
	Ignored Withholding = "ignored"
	// Denied entries could not be read by the dispatcher.
	Denied Withholding = "denied"
	// Kept entries hold keys or credentials, or the sandbox withholds them.
	Kept Withholding = "kept"
	// Outside links lead out of a confined snapshot.
	Outside Withholding = "outside"
	// Dangling links lead nowhere.
	Dangling Withholding = "dangling"
)

// A Piece is a range of a pack's content.
type Piece struct {
	Pack   int `msgpack:"pack"`
	Offset int `msgpack:"offset"`
	Length int `msgpack:"length"`
}
