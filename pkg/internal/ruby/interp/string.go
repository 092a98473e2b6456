package interp

import (
	"unsafe"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/rubyfmt"
)

// Encoding is the encoding of a String. Code that needs any other declines.
//
// A string is Binary exactly where Ruby's is, even if it is empty or all ASCII, since
// a catalog shows that. A native method that cannot tell for its result declines.
type Encoding uint8

// The encodings.
const (
	UTF8   Encoding = iota
	Binary          // ASCII-8BIT
	ASCII           // US-ASCII
)

// String is a Ruby string. Its bytes are a Go string, so reading and copying are free.
type String struct {
	text   string
	origin *StringOrigin
	state  uint32 // knownASCII, and how many bytes after text this String alone may append into
	enc    Encoding
	mutable
}

const knownASCII = 1 << 31

func (s *String) spare() int { return int(s.state &^ knownASCII) }

// StringOrigin holds the Origin of any number of strings, which keeps each as small as can be.
type StringOrigin struct {
	Origin
	MayBeFrozen bool // the embedder does not know whether the real strings are
}

func (*String) dispatchClass() *Class { return StringClass }

// NewString returns a UTF-8 string.
func NewString(text string) *String { return &String{text: text} }

// NewEncoded returns a string in the given encoding.
func NewEncoded(text string, enc Encoding) *String { return &String{text: text, enc: enc} }

// NewFrozenString returns a frozen UTF-8 string, which VMs may share.
func NewFrozenString(text string) *String {
	return &String{text: text, mutable: mutable{frozen: true}}
}

// NewForeignString returns a string that reports a change to origin.
func NewForeignString(text string, origin *StringOrigin) *String {
	return &String{text: text, origin: origin}
}

// Text returns the bytes. Later changes to s do not affect the result.
func (s *String) Text() string { return s.text }

// Encoding returns the encoding.
func (s *String) Encoding() Encoding { return s.enc }

// Origin returns what NewForeignString or Adopt was given, or nil.
func (s *String) Origin() Origin {
	if s.origin == nil {
		return nil
	}
	return s.origin.Origin
}

// EncodingOf returns that of a String, and UTF8 for any other value.
func EncodingOf(v Value) Encoding {
	if s, ok := v.(*String); ok {
		return s.enc
	}
	return UTF8
}

// Adopt makes s report its next change to origin.
func (s *String) Adopt(origin *StringOrigin) { s.origin, s.changed = origin, false }

// CheckFrozen raises FrozenError if s is frozen, as every method below does.
func (s *String) CheckFrozen() {
	if s.frozen || s.origin != nil {
		s.checkChangeable()
	}
}

// Set replaces the bytes.
func (s *String) Set(text string) {
	s.CheckFrozen()
	if text == s.text {
		return
	}
	s.willChange(s, s.Origin())
	s.text, s.state = text, s.asciiIn(text)
}

// SetEncoding relabels the bytes.
func (s *String) SetEncoding(enc Encoding) {
	s.CheckFrozen()
	if enc == s.enc {
		return
	}
	s.willChange(s, s.Origin())
	s.enc = enc
}

// longText is the size from which it pays not to read or copy a whole string for each step of a loop.
const longText = 256

// IsLongASCII reports whether s is long and all ASCII. If so, asking again reads nothing.
func (s *String) IsLongASCII() bool {
	if len(s.text) < longText {
		return false
	}
	if s.state&knownASCII != 0 {
		return true
	}
	ascii := rubyfmt.IsASCII(s.text)
	if ascii && !s.frozen { // a frozen string may be shared
		s.state |= knownASCII
	}
	return ascii
}

// asciiIn returns knownASCII if s has that and text lies within it, and else 0.
func (s *String) asciiIn(text string) uint32 {
	offset := uintptr(unsafe.Pointer(unsafe.StringData(text))) - uintptr(unsafe.Pointer(unsafe.StringData(s.text)))
	if size := uintptr(len(s.text)); offset < size && uintptr(len(text)) <= size-offset {
		return s.state & knownASCII
	}
	return 0
}

// Slice returns a new string of the bytes from start to end.
func (s *String) Slice(start, end int) *String {
	part := s.text[start:end]
	return &String{text: part, state: s.asciiIn(part), enc: s.enc}
}

// Plus returns a new string of s and tail. A loop of += costs no more than one of <<.
func (s *String) Plus(tail string, enc Encoding) *String {
	if len(s.text) < longText {
		return NewEncoded(s.text+tail, enc)
	}
	joined := &String{enc: enc}
	joined.continueFrom(s)
	if len(tail) > joined.spare() {
		joined.reserve(len(tail) + len(s.text)/4)
	}
	joined.Append(tail)
	return joined
}

// continueFrom gives an empty string the text of head, and takes over the room after it.
func (s *String) continueFrom(head *String) {
	s.text, s.state = head.text, head.state&knownASCII
	if !head.frozen {
		s.state, head.state = head.state, s.state
	}
}

// minGrowth is the least room that a growing string gains beyond what it needs.
const minGrowth = 32

// Append adds bytes, in amortised constant time for each.
func (s *String) Append(text string) {
	s.CheckFrozen()
	if text == "" {
		return
	}
	s.willChange(s, s.Origin())
	size := len(s.text)
	if len(text) > s.spare() {
		s.reserve(len(text) + min(max(size, minGrowth), budget.MaxString/2))
	}
	// As in strings.Builder, bytes that a Go string can see are never written again.
	buffer := unsafe.Slice(unsafe.StringData(s.text), size+len(text))
	copy(buffer[size:], text)
	s.text, s.state = unsafe.String(&buffer[0], len(buffer)), s.state-uint32(len(text))
	if s.state&knownASCII != 0 && !rubyfmt.IsASCII(text) {
		s.state &^= knownASCII
	}
}

// reserve moves the text to a buffer that has room for spare more bytes.
func (s *String) reserve(spare int) {
	if len(s.text)+spare > 2*budget.MaxString {
		panic(diag.Errorf(diag.Limit, "a string grew beyond %d MiB", budget.MaxString>>20))
	}
	buffer := make([]byte, len(s.text)+spare)
	copy(buffer, s.text)
	s.text, s.state = unsafe.String(unsafe.SliceData(buffer), len(s.text)), s.state&knownASCII|uint32(spare)
}
