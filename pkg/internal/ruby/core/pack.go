package core

import (
	"encoding/base64"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	interp.ArrayClass.Def("pack", 1, 1, pack)
	interp.StringClass.Def("unpack", 1, 2, func(c Call) Value {
		values := interp.NewArray(unpack(c)...)
		if c.Block == nil {
			return values
		}
		listOrYield(c, values)
		return nil
	})
	interp.StringClass.Def("unpack1", 1, 2, func(c Call) Value { return interp.NewArray(unpack(c)...).At(0) })
}

// A directive is one item of a template of pack or unpack.
type directive struct {
	letter byte
	count  int
	all    bool // the count is *
	layout
}

// A layout is how a number is stored. The machine is taken to be 64-bit and little-endian.
type layout struct {
	size                     int
	signed, bigEndian, float bool
}

var layouts = map[byte]layout{
	'C': {size: 1}, 'S': {size: 2}, 'I': {size: 4}, 'L': {size: 4}, 'Q': {size: 8}, 'J': {size: 8},
	'c': {size: 1, signed: true}, 's': {size: 2, signed: true}, 'i': {size: 4, signed: true},
	'l': {size: 4, signed: true}, 'q': {size: 8, signed: true}, 'j': {size: 8, signed: true},
	'n': {size: 2, bigEndian: true}, 'N': {size: 4, bigEndian: true}, 'v': {size: 2}, 'V': {size: 4},
	'e': {size: 4, float: true}, 'f': {size: 4, float: true}, 'F': {size: 4, float: true}, 'g': {size: 4, float: true, bigEndian: true},
	'E': {size: 8, float: true}, 'd': {size: 8, float: true}, 'D': {size: 8, float: true}, 'G': {size: 8, float: true, bigEndian: true},
}

func directives(c Call) (list []directive) {
	for rest := rubyfmt.Strip(c.Str(0)); rest != ""; rest = rubyfmt.LeftStrip(rest) {
		d := directive{letter: rest[0], count: 1, layout: layouts[rest[0]]}
		if d.size == 0 && strings.IndexByte("aAZbBhHUmx", d.letter) < 0 {
			c.Decline("the directive %q of %s", d.letter, c.Name())
		}
		for rest = rest[1:]; rest != "" && strings.IndexByte("_!<>", rest[0]) >= 0; rest = rest[1:] {
			if strings.IndexByte("sSiIlLqQjJ", d.letter) < 0 {
				badArgument("'%c' allowed only after types sSiIlLqQjJ", rest[0])
			}
			if rest[0] == '<' || rest[0] == '>' {
				d.bigEndian = rest[0] == '>'
			} else if d.letter == 'l' || d.letter == 'L' {
				d.size = 8
			}
		}
		if rest, d.all = strings.CutPrefix(rest, "*"); !d.all {
			after := strings.TrimLeft(rest, "0123456789")
			if after != rest {
				d.count, _ = strconv.Atoi(rest[:len(rest)-len(after)]) // too large a count stays the largest
				c.Budget.String(d.count)
			}
			rest = after
		}
		c.Budget.GrowCollection(len(list)+1, 1)
		list = append(list, d)
	}
	return list
}

// countOr returns the count, where * stands for all.
func (d directive) countOr(all int) int {
	if d.all {
		return all
	}
	return d.count
}

// digitBits is the size of a digit of b, B, h or H.
func (d directive) digitBits() int {
	if d.letter == 'h' || d.letter == 'H' {
		return 4
	}
	return 1
}

// digitShift is where in its byte digit i lies. The capital letters start at the high end.
func (d directive) digitShift(i int) int {
	shift := i * d.digitBits() % 8
	if d.letter < 'a' {
		return 8 - d.digitBits() - shift
	}
	return shift
}

func pack(c Call) Value {
	out := builder{vm: c.VM, encoding: interp.ASCII}
	rest := arr(c).Elems()
	next := func() (v Value) {
		if len(rest) == 0 {
			badArgument("too few arguments")
		}
		v, rest = rest[0], rest[1:]
		return v
	}
	for _, d := range directives(c) {
		if out.encoding == interp.ASCII && d.letter == 'U' {
			out.encoding = interp.UTF8
		} else if out.encoding == interp.ASCII && d.letter != 'm' {
			out.encoding = interp.Binary
		}
		switch {
		case d.size > 0:
			for range d.countOr(len(rest)) {
				out.write(d.packNumber(c.VM, next()))
			}
		case d.letter == 'U':
			for range d.countOr(len(rest)) {
				code := c.ToInt(next())
				if code != int(rune(code)) || !utf8.ValidRune(rune(code)) {
					c.Unsupported()
				}
				out.write(string(rune(code)))
			}
		case d.letter == 'x':
			out.write(strings.Repeat("\x00", d.countOr(0)))
		case d.letter == 'm':
			out.write(d.packBase64(c.ToStr(next()).Text()))
		default:
			text := ""
			if v := next(); v != nil {
				text = c.ToStr(v).Text()
			}
			out.write(d.packText(text))
		}
	}
	return out.result()
}

func (l layout) packNumber(vm *VM, v Value) string {
	var word uint64
	switch {
	case !l.float:
		if v == nil {
			badType("no implicit conversion of nil into Integer")
		}
		word = new(big.Int).And(toBig(toInteger(vm, v)), new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	case !isNumber(v):
		badType("can't convert %s into Float", interp.Describe(v))
	case l.size == 4:
		word = uint64(math.Float32bits(float32(toFloat(v))))
	default:
		word = math.Float64bits(toFloat(v))
	}
	bytes := make([]byte, l.size)
	for i := range bytes {
		bytes[i] = byte(word >> (8 * i))
	}
	if l.bigEndian {
		slices.Reverse(bytes)
	}
	return string(bytes)
}

func (d directive) packBase64(text string) string {
	if d.count == 0 {
		return base64.StdEncoding.EncodeToString([]byte(text))
	}
	lineBytes := d.count / 3 * 3
	if lineBytes == 0 {
		lineBytes = 45
	}
	var out []byte
	for line := range slices.Chunk([]byte(text), lineBytes) {
		out = append(base64.StdEncoding.AppendEncode(out, line), '\n')
	}
	return string(out)
}

func (d directive) packText(text string) string {
	count := d.countOr(len(text))
	text = text[:min(count, len(text))]
	missing := count - len(text)
	switch d.letter {
	case 'A':
		return text + strings.Repeat(" ", missing)
	case 'a', 'Z':
		if d.all && d.letter == 'Z' {
			missing = 1
		}
		return text + strings.Repeat("\x00", missing)
	}
	size := (count + 1) / 2
	if d.digitBits() == 1 {
		size = (len(text)+7)/8 + (missing+1)/2 // Ruby pads bits as if they were nibbles
	}
	bytes := make([]byte, size)
	for i, digit := range []byte(text) {
		if lower := digit | 0x20; d.digitBits() == 4 && lower >= 'a' && lower <= 'z' {
			digit = digit&7 + 9
		}
		bytes[i*d.digitBits()/8] |= digit & (1<<d.digitBits() - 1) << d.digitShift(i)
	}
	return string(bytes)
}
