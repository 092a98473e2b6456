package eval

import (
	"encoding/binary"
	"math"
)

// packer appends msgpack to itself. A catalog has tens of thousands of short
// strings, and an encoder that writes through an io.Writer would cost more than
// the rest of the compile. Package catalog reads the result with the library.
type packer []byte

func (p *packer) null() { *p = append(*p, 0xc0) }

func (p *packer) boolean(truth bool) {
	if truth {
		*p = append(*p, 0xc3)
	} else {
		*p = append(*p, 0xc2)
	}
}

func (p *packer) integer(n int64) {
	switch {
	case -32 <= n && n < 128:
		*p = append(*p, byte(n))
	case math.MinInt16 <= n && n <= math.MaxInt16:
		*p = binary.BigEndian.AppendUint16(append(*p, 0xd1), uint16(n))
	default:
		*p = binary.BigEndian.AppendUint64(append(*p, 0xd3), uint64(n))
	}
}

// bigInteger writes decimal digits as the extension type 0 of package catalog.
func (p *packer) bigInteger(digits string) {
	*p = append(append(binary.BigEndian.AppendUint32(append(*p, 0xc9), uint32(len(digits))), 0), digits...)
}

func (p *packer) float(x float64) {
	*p = binary.BigEndian.AppendUint64(append(*p, 0xcb), math.Float64bits(x))
}

func (p *packer) text(text string) {
	if len(text) < 32 {
		*p = append(append(*p, 0xa0|byte(len(text))), text...)
		return
	}
	p.textHeader(len(text))
	*p = append(*p, text...)
}

// reference writes the string "Type[title]".
func (p *packer) reference(typeName, title string) {
	p.textHeader(len(typeName) + len(title) + 2)
	*p = append(append(append(append(*p, typeName...), '['), title...), ']')
}

func (p *packer) textHeader(length int) {
	switch {
	case length < 32:
		*p = append(*p, 0xa0|byte(length))
	case length < 256:
		*p = append(*p, 0xd9, byte(length))
	default:
		p.wideHeader(0xda, length)
	}
}

func (p *packer) array(length int) { p.header(0x90, 0xdc, length) }
func (p *packer) hash(length int)  { p.header(0x80, 0xde, length) }

func (p *packer) header(short, wide byte, length int) {
	if length < 16 {
		*p = append(*p, short|byte(length))
	} else {
		p.wideHeader(wide, length)
	}
}

// wideHeader writes a length in 16 bits, or in 32 under the next code.
func (p *packer) wideHeader(code byte, length int) {
	if length <= math.MaxUint16 {
		*p = binary.BigEndian.AppendUint16(append(*p, code), uint16(length))
	} else {
		*p = binary.BigEndian.AppendUint32(append(*p, code+1), uint32(length))
	}
}
