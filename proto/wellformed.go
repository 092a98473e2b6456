package proto

const maxNesting = 16

// wellFormed reports whether body is one MessagePack value, without extensions, whose lengths are
// all true. The decoder allocates what a length claims, and recurses as deep as it is led.
func wellFormed(body []byte) bool {
	rest, ok := skipValue(body, maxNesting)
	return ok && len(rest) == 0
}

func skipValue(data []byte, depth int) (rest []byte, ok bool) {
	if len(data) == 0 || depth == 0 {
		return nil, false
	}
	code, data := data[0], data[1:]
	// A length follows the code in width bytes, and counts either bytes or values.
	var length uint64
	var width int
	var valuesEach uint64
	switch {
	case code <= 0x7f || code >= 0xe0 || code == 0xc0 || code == 0xc2 || code == 0xc3:
	case code <= 0x8f:
		length, valuesEach = uint64(code&0x0f), 2
	case code <= 0x9f:
		length, valuesEach = uint64(code&0x0f), 1
	case code <= 0xbf:
		length = uint64(code & 0x1f)
	case code >= 0xc4 && code <= 0xc6:
		width = 1 << (code - 0xc4)
	case code == 0xca || code == 0xcb:
		length = 4 << (code - 0xca)
	case code >= 0xcc && code <= 0xd3:
		length = 1 << (code & 3)
	case code >= 0xd9 && code <= 0xdb:
		width = 1 << (code - 0xd9)
	case code == 0xdc || code == 0xdd:
		width, valuesEach = 2<<(code-0xdc), 1
	case code == 0xde || code == 0xdf:
		width, valuesEach = 2<<(code-0xde), 2
	default:
		return nil, false
	}
	if width > len(data) {
		return nil, false
	}
	for _, digit := range data[:width] {
		length = length<<8 | uint64(digit)
	}
	data = data[width:]
	if length > uint64(len(data)) {
		return nil, false
	}
	if valuesEach == 0 {
		return data[length:], true
	}
	for range length * valuesEach {
		if data, ok = skipValue(data, depth-1); !ok {
			return nil, false
		}
	}
	return data, true
}
