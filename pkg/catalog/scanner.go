package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	code "github.com/vmihailenco/msgpack/v5/msgpcode"
)

type tokenKind uint8

const (
	nullToken   tokenKind = iota
	boolToken             // number is 0 or 1
	intToken              // number is an int64's bits
	uintToken             // number is too large for an int64
	floatToken            // number is a float64's bits
	stringToken           // number is the length of the payload, which ends at the scanner's offset
	digitsToken           // likewise, for a big integer
	arrayToken            // number counts the elements that follow
	hashToken             // number counts the pairs that follow
)

type token struct {
	kind   tokenKind
	number uint64
}

func (t token) float() float64 { return math.Float64frombits(t.number) }

// scanner splits msgpack into tokens, in place: the library's decoder copies
// every string, which would triple the cost of writing JSON. After an error it
// gives only nulls.
type scanner struct {
	data   []byte
	offset int
	err    error
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = fmt.Errorf("msgpack at byte %d: %w", s.offset, err)
	}
	s.offset = len(s.data)
}

// finish returns the first error, and makes sure that the document has ended.
func (s *scanner) finish() error {
	if s.offset < len(s.data) {
		s.fail(errors.New("more data follows the document"))
	}
	return s.err
}

// payload returns the bytes of the token that was scanned last.
func (s *scanner) payload(t token) []byte { return s.data[s.offset-int(t.number) : s.offset] }

func (s *scanner) key() token {
	t := s.next()
	if t.kind != stringToken {
		s.fail(errors.New("a hash's key is not a string"))
		return token{}
	}
	return t
}

func (s *scanner) next() token {
	if s.offset >= len(s.data) {
		s.fail(io.ErrUnexpectedEOF)
		return token{}
	}
	first := s.data[s.offset]
	s.offset++
	switch {
	case code.IsFixedString(first):
		return s.skip(stringToken, uint64(first&code.FixedStrMask))
	case code.IsFixedNum(first):
		return token{intToken, uint64(int8(first))}
	case code.IsFixedMap(first):
		return token{hashToken, uint64(first & code.FixedMapMask)}
	case code.IsFixedArray(first):
		return token{arrayToken, uint64(first & code.FixedArrayMask)}
	}
	switch first {
	case code.Nil:
	case code.False, code.True:
		return token{boolToken, uint64(first - code.False)}
	case code.Str8, code.Str16, code.Str32:
		return s.skip(stringToken, s.unsigned(1<<(first-code.Str8)))
	case code.Bin8, code.Bin16, code.Bin32:
		return s.skip(stringToken, s.unsigned(1<<(first-code.Bin8)))
	case code.Array16, code.Array32:
		return token{arrayToken, s.unsigned(2 << (first - code.Array16))}
	case code.Map16, code.Map32:
		return token{hashToken, s.unsigned(2 << (first - code.Map16))}
	case code.Uint8, code.Uint16, code.Uint32, code.Uint64:
		number := s.unsigned(1 << (first - code.Uint8))
		if number > math.MaxInt64 {
			return token{uintToken, number}
		}
		return token{intToken, number}
	case code.Int8, code.Int16, code.Int32, code.Int64:
		size := 1 << (first - code.Int8)
		unused := 64 - 8*size
		return token{intToken, uint64(int64(s.unsigned(size)<<unused) >> unused)}
	case code.Float:
		return token{floatToken, math.Float64bits(float64(math.Float32frombits(uint32(s.unsigned(4)))))}
	case code.Double:
		return token{floatToken, s.unsigned(8)}
	case code.Ext8, code.Ext16, code.Ext32:
		return s.bigInteger(s.unsigned(1 << (first - code.Ext8)))
	default:
		s.fail(fmt.Errorf("no catalog holds the type %#x", first))
	}
	return token{}
}

func (s *scanner) bigInteger(length uint64) token {
	extension := s.unsigned(1)
	t := s.skip(digitsToken, length)
	digits := bytes.TrimPrefix(s.payload(t), []byte("-"))
	if extension != bigIntegerExtension || len(digits) == 0 || digits[0] == '0' || len(bytes.Trim(digits, "0123456789")) > 0 {
		s.fail(errors.New("an extension type that is no big integer"))
		return token{}
	}
	return t
}

// unsigned reads a big-endian number of the given size.
func (s *scanner) unsigned(size int) (number uint64) {
	for _, b := range s.payload(s.skip(stringToken, uint64(size))) {
		number = number<<8 | uint64(b)
	}
	return number
}

func (s *scanner) skip(kind tokenKind, length uint64) token {
	if length > uint64(len(s.data)-s.offset) {
		s.fail(io.ErrUnexpectedEOF)
		return token{}
	}
	s.offset += int(length)
	return token{kind, length}
}
