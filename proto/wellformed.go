package proto

import "troupe/proto/token"

const maxNesting = 16

// wellFormed reports whether body is one MessagePack value, without extensions, whose lengths are
// all true. The decoder allocates what a length claims, and recurses as deep as it is led.
func wellFormed(body []byte) bool {
	rest, ok := skipValue(body, maxNesting)
	return ok && len(rest) == 0
}

func skipValue(data []byte, depth int) (rest []byte, ok bool) {
	kind, size, count := token.Header(data)
	data = data[size:]
	switch {
	case kind == token.Invalid || kind == token.Extension || depth == 0 || count > len(data):
		return nil, false
	case kind == token.Hash:
		count *= 2
	case kind != token.Array:
		return data[count:], true
	}
	for range count {
		if data, ok = skipValue(data, depth-1); !ok {
			return nil, false
		}
	}
	return data, true
}
