// Package token reads the start of a MessagePack value in place. The library's decoder copies
// every string and allocates whatever a length claims, which those who walk bytes cannot afford.
package token

import code "github.com/vmihailenco/msgpack/v5/msgpcode"

// Kind is what a value is.
type Kind uint8

// The kinds. An extension of a fixed size is Invalid, as troupe writes none.
const (
	Invalid Kind = iota
	Null
	Bool
	Small // an integer that is its own first byte
	Signed
	Unsigned
	Float
	Text      // a string, or bytes
	Extension // its payload begins with its type
	Array
	Hash
)

// form is what a first byte says: either the count, or the width of the number that follows and holds it.
type form struct {
	kind         Kind
	width, count uint8
}

var forms = func() (table [256]form) {
	for i := range table {
		switch first := byte(i); {
		case code.IsFixedNum(first):
			table[i] = form{kind: Small}
		case code.IsFixedString(first):
			table[i] = form{kind: Text, count: first & code.FixedStrMask}
		case code.IsFixedArray(first):
			table[i] = form{kind: Array, count: first & code.FixedArrayMask}
		case code.IsFixedMap(first):
			table[i] = form{kind: Hash, count: first & code.FixedMapMask}
		}
	}
	table[code.Nil], table[code.False], table[code.True] = form{kind: Null}, form{kind: Bool}, form{kind: Bool}
	for step := range byte(4) {
		table[code.Int8+step], table[code.Uint8+step] = form{Signed, 0, 1 << step}, form{Unsigned, 0, 1 << step}
	}
	for step := range byte(3) {
		table[code.Str8+step], table[code.Bin8+step], table[code.Ext8+step] = form{Text, 1 << step, 0}, form{Text, 1 << step, 0}, form{Extension, 1 << step, 1}
	}
	for step := range byte(2) {
		table[code.Array16+step], table[code.Map16+step], table[code.Float+step] = form{Array, 2 << step, 0}, form{Hash, 2 << step, 0}, form{Float, 0, 4 << step}
	}
	return table
}()

// Header returns a value's kind and the size of its header. The count is that of an array's elements, of a
// hash's pairs, or else of the payload's bytes; the data may hold fewer.
func Header[Data ~string | ~[]byte](data Data) (kind Kind, size, count int) {
	if len(data) == 0 {
		return Invalid, 0, 0
	}
	f := forms[data[0]]
	size = 1 + int(f.width)
	if f.kind == Invalid || len(data) < size {
		return Invalid, 0, 0
	}
	return f.kind, size, int(Number(data[1:size])) + int(f.count)
}

// Number reads a big-endian number of up to eight bytes.
func Number[Data ~string | ~[]byte](data Data) (number uint64) {
	for i := range len(data) {
		number = number<<8 | uint64(data[i])
	}
	return number
}
