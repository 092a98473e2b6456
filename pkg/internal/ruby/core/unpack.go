package core

import (
	"math"
	"math/big"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

func unpack(c Call) (values []Value) {
	rest := text(c)
	if offset := c.Options("offset")["offset"]; offset != nil {
		if uint(c.ToInt(offset)) > uint(len(rest)) {
			badArgument("offset outside of string")
		}
		rest = rest[c.ToInt(offset):]
	}
	if len(c.Args) != 1 {
		interp.RaiseArity(len(c.Args), 1, 1)
	}
	for _, d := range directives(c) {
		switch {
		case d.size > 0:
			for range d.countOr(len(rest) / d.size) {
				var number Value
				if len(rest) >= d.size {
					number, rest = d.unpackNumber(rest), rest[d.size:]
				}
				values = grow(c.VM, values, number)
			}
		case d.letter == 'U':
			for left := d.countOr(len(rest)); left > 0 && rest != ""; left-- {
				code, size := utf8.DecodeRuneInString(rest)
				if code == utf8.RuneError && size == 1 {
					badArgument("malformed UTF-8 character")
				}
				values, rest = grow(c.VM, values, Int(code)), rest[size:]
			}
		case d.letter == 'x':
			if d.countOr(len(rest)) > len(rest) {
				badArgument("x outside of string")
			}
			rest = rest[d.countOr(len(rest)):]
		default:
			field, used := d.unpackText(rest)
			c.Budget.String(len(field.Text()))
			values, rest = append(values, field), rest[used:]
		}
	}
	return values
}

func (l layout) unpackNumber(bytes string) Value {
	var word uint64
	for i := range l.size {
		if l.bigEndian {
			word = word<<8 | uint64(bytes[i])
		} else {
			word |= uint64(bytes[i]) << (8 * i)
		}
	}
	switch unused := 64 - 8*l.size; {
	case l.float && l.size == 4:
		return Float(math.Float32frombits(uint32(word)))
	case l.float:
		return Float(math.Float64frombits(word))
	case l.signed:
		return Int(word<<unused) >> unused
	case word > math.MaxInt64:
		return interp.NewInteger(new(big.Int).SetUint64(word))
	}
	return Int(word)
}

func (d directive) unpackText(bytes string) (field *String, used int) {
	used = min(d.countOr(len(bytes)), len(bytes))
	text := bytes[:used]
	switch d.letter {
	case 'a':
	case 'A':
		text = strings.TrimRight(text, " \x00")
	case 'Z':
		text, _, _ = strings.Cut(text, "\x00")
		if d.all {
			used = min(len(text)+1, used)
		}
	case 'm':
		text, used = decodeBase64(bytes, d.count == 0), len(bytes)
	default:
		perByte := 8 / d.digitBits()
		digits := make([]byte, min(d.countOr(math.MaxInt), len(bytes)*perByte))
		for i := range digits {
			digits[i] = "0123456789abcdef"[bytes[i/perByte]>>d.digitShift(i)&(1<<d.digitBits()-1)]
		}
		return asciiString(string(digits)), (len(digits) + perByte - 1) / perByte
	}
	return interp.NewEncoded(text, interp.Binary), used
}

func decodeBase64(text string, strict bool) string {
	if !strict {
		return rubyfmt.DecodeBase64(text)
	}
	decoded, valid := rubyfmt.DecodeStrictBase64(text)
	if !valid {
		badArgument("invalid base64")
	}
	return decoded
}
