package value

import (
	"runtime"
	"sync"
	"unicode/utf8"
	"unsafe"
	"weak"

	"troupe/pkg/internal/diag"
)

// Ruby can tag a string as bytes (ASCII-8BIT), as YAML's !!binary and Base64 do.
// To a manifest that is a String like any other, but a catalog holds it as a
// Binary. A second Go type would burden every use of String for this rare case,
// so the tag is kept beside the string, by its address.
//
// The invariant: a String is tagged exactly where Puppet's is ASCII-8BIT. The tag
// follows the first byte, so a String that is passed on keeps it, as does a prefix,
// and any copy or later part loses it. Code that makes a String from others therefore
// sets the tag as Ruby would, with Derived or BytesAfter, or declines. Code that keeps
// or compares strings for reuse counts the tag as part of the value.
var byteStrings sync.Map // address → weak.Pointer[byte]

// Tagged strings start at the last byte of a block of this size, where almost no
// other string does. So the table is seldom consulted.
const tagAlignment = 64

// Bytes returns text as a String for which IsBytes is true, unless it is empty.
func Bytes(text string) String {
	if text == "" {
		return ""
	}
	buffer := make([]byte, len(text)+tagAlignment)
	buffer = buffer[tagAlignment-1-addressOf(&buffer[0])%tagAlignment:]
	copy(buffer, text)
	start := &buffer[0]
	address, tag := addressOf(start), weak.Make(start)
	byteStrings.Store(address, tag)
	runtime.AddCleanup(start, func(address uintptr) { byteStrings.CompareAndDelete(address, tag) }, address)
	return String(unsafe.String(start, len(text)))
}

// IsBytes reports whether s came from Bytes.
func (s String) IsBytes() bool {
	start := unsafe.StringData(string(s))
	return addressOf(start)%tagAlignment == tagAlignment-1 && isTagged(start)
}

// RequireText declines a string that is neither UTF-8 nor tagged, as file() can give. It is for
// patterns and changes of case, in most of which Ruby refuses such a string.
func (s String) RequireText() {
	if !utf8.ValidString(string(s)) && !s.IsBytes() {
		panic(diag.Decline("searching or editing a string that is not valid UTF-8"))
	}
}

func isTagged(start *byte) bool {
	tag, found := byteStrings.Load(addressOf(start))
	return found && tag.(weak.Pointer[byte]).Value() == start
}

func addressOf(b *byte) uintptr { return uintptr(unsafe.Pointer(b)) }
