package catalog

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// AppendJSON appends to dst the JSON form of a msgpack document, without
// building its values. Like Ruby, it refuses a float that is not finite and a
// string that is not UTF-8.
func AppendJSON(dst, packed []byte) ([]byte, error) {
	t := transcoder{scanner: scanner{data: packed}, out: slices.Grow(dst, len(packed)+len(packed)/4)}
	t.value(0)
	if err := t.finish(); err != nil {
		return dst, err
	}
	return t.out, nil
}

type transcoder struct {
	scanner
	out []byte
}

func (t *transcoder) value(depth int) {
	if depth > maxDepth {
		t.fail(errTooDeep)
	}
	switch next := t.next(); next.kind {
	case nullToken:
		t.out = append(t.out, "null"...)
	case boolToken:
		t.out = strconv.AppendBool(t.out, next.number != 0)
	case intToken:
		t.out = strconv.AppendInt(t.out, int64(next.number), 10)
	case uintToken:
		t.out = strconv.AppendUint(t.out, next.number, 10)
	case digitsToken:
		t.out = append(t.out, t.payload(next)...)
	case floatToken:
		t.float(next.float())
	case stringToken:
		t.string(t.payload(next))
	case arrayToken:
		t.out = append(t.out, '[')
		for i := uint64(0); i < next.number && t.err == nil; i++ {
			if i > 0 {
				t.out = append(t.out, ',')
			}
			t.value(depth + 1)
		}
		t.out = append(t.out, ']')
	case hashToken:
		t.out = append(t.out, '{')
		for i := uint64(0); i < next.number && t.err == nil; i++ {
			if i > 0 {
				t.out = append(t.out, ',')
			}
			t.string(t.payload(t.key()))
			t.out = append(t.out, ':')
			t.value(depth + 1)
		}
		t.out = append(t.out, '}')
	}
}

// float writes f as Ruby's Float#to_s does.
func (t *transcoder) float(f float64) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		t.fail(errors.New("JSON cannot hold a float that is not finite"))
		return
	}
	notation := byte('f')
	if size := math.Abs(f); size >= 1e16 || size < 1e-4 && size != 0 {
		notation = 'e'
	}
	start := len(t.out)
	t.out = strconv.AppendFloat(t.out, f, notation, -1, 64)
	if digits, _, _ := bytes.Cut(t.out[start:], []byte("e")); !bytes.Contains(digits, []byte(".")) {
		t.out = slices.Insert(t.out, start+len(digits), '.', '0')
	}
}

// escapes holds what follows the backslash for each byte that needs one, and
// marks the bytes beyond ASCII.
var escapes = func() (table [256]byte) {
	for b := range table {
		switch {
		case b < ' ':
			table[b] = 'u'
		case b >= utf8.RuneSelf:
			table[b] = beyondASCII
		}
	}
	table['"'], table['\\'] = '"', '\\'
	table['\b'], table['\f'], table['\n'], table['\r'], table['\t'] = 'b', 'f', 'n', 'r', 't'
	return table
}()

const beyondASCII = 1

func (t *transcoder) string(text []byte) {
	const hex = "0123456789abcdef"
	out, copied, ascii := append(t.out, '"'), 0, true
	for i, b := range text {
		switch escape := escapes[b]; escape {
		case 0:
		case beyondASCII:
			ascii = false
		default:
			out = append(append(out, text[copied:i]...), '\\', escape)
			if escape == 'u' {
				out = append(out, '0', '0', hex[b>>4], hex[b&15])
			}
			copied = i + 1
		}
	}
	t.out = append(append(out, text[copied:]...), '"')
	if !ascii && !utf8.Valid(text) {
		t.fail(errors.New("JSON cannot hold a string that is not UTF-8"))
	}
}
