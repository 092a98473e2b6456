package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	code "github.com/vmihailenco/msgpack/v5/msgpcode"

	wire "troupe/proto/token"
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

// scanner splits msgpack into tokens, in place. After an error it gives only nulls.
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
	rest := s.data[s.offset:]
	kind, size, count := wire.Header(rest)
	switch {
	case kind == wire.Array:
		s.offset += size
		return token{arrayToken, uint64(count)}
	case kind == wire.Hash:
		s.offset += size
		return token{hashToken, uint64(count)}
	case len(rest) < max(1, size+count):
		s.fail(io.ErrUnexpectedEOF)
		return token{}
	}
	s.offset += size + count
	switch payload := rest[size : size+count]; kind {
	case wire.Text:
		return token{stringToken, uint64(count)}
	case wire.Null:
	case wire.Bool:
		return token{boolToken, uint64(rest[0] - code.False)}
	case wire.Small:
		return token{intToken, uint64(int8(rest[0]))}
	case wire.Signed, wire.Unsigned, wire.Float:
		return numberOf(kind, wire.Number(payload), 8*count)
	case wire.Extension:
		return s.bigInteger(payload)
	default:
		s.fail(fmt.Errorf("no catalog holds the type %#x, or it is cut short", rest[0]))
	}
	return token{}
}

func numberOf(kind wire.Kind, number uint64, bits int) token {
	switch {
	case kind == wire.Signed:
		return token{intToken, uint64(int64(number<<(64-bits)) >> (64 - bits))}
	case kind == wire.Float && bits == 32:
		return token{floatToken, math.Float64bits(float64(math.Float32frombits(uint32(number))))}
	case kind == wire.Float:
		return token{floatToken, number}
	case number > math.MaxInt64:
		return token{uintToken, number}
	}
	return token{intToken, number}
}

func (s *scanner) bigInteger(payload []byte) token {
	digits := bytes.TrimPrefix(payload[1:], []byte("-"))
	if payload[0] != bigIntegerExtension || len(digits) == 0 || digits[0] == '0' || len(bytes.Trim(digits, "0123456789")) > 0 {
		s.fail(errors.New("an extension type that is no big integer"))
		return token{}
	}
	return token{digitsToken, uint64(len(payload) - 1)}
}
