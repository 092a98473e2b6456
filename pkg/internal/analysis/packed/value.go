package packed

import (
	"iter"
	"unsafe"

	"troupe/proto/token"

	code "github.com/vmihailenco/msgpack/v5/msgpcode"

	"troupe/pkg/catalog"
)

// Value is the msgpack of one value. The empty Value stands for one that is absent.
type Value string

func (v Value) header() (kind token.Kind, size, count int) { return token.Header(v) }

// cut splits the first value off. Both results are empty if that is malformed.
func (v Value) cut() (first, rest Value) {
	end := 0
	for pending := 1; pending > 0; pending-- {
		if end >= len(v) {
			return "", ""
		}
		// Most tokens of a catalog are short strings.
		if b := v[end]; code.IsFixedString(b) {
			end += 1 + int(b&code.FixedStrMask)
			continue
		}
		k, size, count := v[end:].header()
		end += size
		switch k {
		case token.Invalid:
			return "", ""
		case token.Array:
			pending += count
		case token.Hash:
			pending += 2 * count
		default:
			end += count
		}
	}
	if end > len(v) {
		return "", ""
	}
	return v[:end], v[end:]
}

// cutKey is cut for what should be a string, and gives its Text.
func (v Value) cutKey() (key string, rest Value) {
	if v != "" && code.IsFixedString(v[0]) {
		if end := 1 + int(v[0]&code.FixedStrMask); end <= len(v) {
			return string(v[1:end]), v[end:]
		}
	}
	first, rest := v.cut()
	return first.Text(), rest
}

// IsText reports whether v is a string.
func (v Value) IsText() bool { k, _, _ := v.header(); return k == token.Text }

// IsArray reports whether v is an array.
func (v Value) IsArray() bool { k, _, _ := v.header(); return k == token.Array }

// IsHash reports whether v is a hash, which a rich value is too.
func (v Value) IsHash() bool { k, _, _ := v.header(); return k == token.Hash }

// Text returns a string's content, and "" for any other value.
func (v Value) Text() string {
	if k, size, _ := v.header(); k == token.Text {
		return string(v[size:])
	}
	return ""
}

// Bool returns the meaning of a value that Puppet's types take for a boolean.
func (v Value) Bool() (truth, known bool) {
	switch word := v.Text(); {
	case v == "\xc3", word == "true", word == "yes":
		return true, true
	case v == "\xc2", word == "false", word == "no":
		return false, true
	}
	return false, false
}

// count returns an integer that is not negative, and 0 for any other value.
func (v Value) count() (number int) {
	switch {
	case len(v) == 1 && v[0] <= code.PosFixedNumHigh:
		return int(v[0])
	case v != "" && v[0] >= code.Uint8 && v[0] <= code.Int64:
		for i := 1; i < len(v); i++ {
			number = number<<8 | int(v[i])
		}
	}
	return number
}

// Items yields the elements of an array, and nothing for any other value.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		k, size, count := v.header()
		for item, rest := Value(""), v[size:]; k == token.Array && count > 0; count-- {
			if item, rest = rest.cut(); item == "" || !yield(item) {
				return
			}
		}
	}
}

// Pairs yields the entries of a hash, and nothing for any other value.
func (v Value) Pairs() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		k, size, count := v.header()
		for key, item, rest := "", Value(""), v[size:]; k == token.Hash && count > 0; count-- {
			key, rest = rest.cutKey()
			if item, rest = rest.cut(); item == "" || !yield(key, item) {
				return
			}
		}
	}
}

// Get returns the value of a hash's key.
func (v Value) Get(key string) Value {
	for name, item := range v.Pairs() {
		if name == key {
			return item
		}
	}
	return ""
}

// Texts yields a string, or the strings of an array at any depth, as a list of relationships has them.
func (v Value) Texts() iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := v; rest != ""; {
			switch k, size, count := rest.header(); {
			case k == token.Array:
				rest = rest[size:]
			case k == token.Text && size+count <= len(rest):
				if !yield(string(rest[size : size+count])) {
					return
				}
				rest = rest[size+count:]
			default:
				_, rest = rest.cut()
			}
		}
	}
}

// Decode returns v as package catalog holds values, and nil if it is absent.
func (v Value) Decode() any {
	if v.IsText() {
		return v.Text()
	}
	decoded, _ := catalog.DecodeValue([]byte(v), catalog.Msgpack) // Index has vetted it
	return decoded
}

// ValueOf returns the value that data holds. It points into data.
func ValueOf(data []byte) Value { return Value(unsafe.String(unsafe.SliceData(data), len(data))) }

// Bytes returns v's own msgpack, which must not be changed.
func (v Value) Bytes() []byte { return unsafe.Slice(unsafe.StringData(string(v)), len(v)) }
