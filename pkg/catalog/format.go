package catalog

import (
	"bytes"
	"errors"
	"fmt"
)

// Format is a way to write a catalog down. Its text is also the file's extension.
type Format string

// The formats. Both hold the same document.
const (
	// Msgpack writes an integer beyond 64 bits as extension type 0, in decimal digits.
	Msgpack Format = "msgpack"
	// JSON is written as Ruby writes it: without spaces, and 1.0 apart from 1.
	JSON Format = "json"
)

// maxDepth bounds the nesting of a document, so that none can overflow the stack.
const maxDepth = 10_000

var errTooDeep = errors.New("the document is nested too deeply")

// FormatOf tells the format of a document that is a hash or an array.
func FormatOf(data []byte) Format {
	if text := bytes.TrimLeft(data, " \t\r\n"); len(text) > 0 && text[0] < 0x80 {
		return JSON
	}
	return Msgpack
}

// Decode reads a catalog in either format.
func Decode(data []byte) (*Catalog, error) {
	document, err := DecodeValue(data, FormatOf(data))
	if err != nil {
		return nil, err
	}
	return catalogFrom(document)
}

// DecodeResources reads an array of resources, such as a node's exports, in either format.
func DecodeResources(data []byte) ([]Resource, error) {
	document, err := DecodeValue(data, FormatOf(data))
	if err != nil {
		return nil, err
	}
	return listOf(document, resourceFrom)
}

// DecodeValue reads any value.
func DecodeValue(data []byte, format Format) (any, error) {
	switch format {
	case Msgpack:
		return decodeMsgpack(data)
	case JSON:
		return decodeJSON(data)
	}
	return nil, fmt.Errorf("unknown format %q", format)
}

// Encode writes a value, a *Catalog, a Resource or a []Resource.
func Encode(value any, format Format) ([]byte, error) {
	packed, err := encodeMsgpack(value)
	switch {
	case err != nil || format == Msgpack:
		return packed, err
	case format == JSON:
		return AppendJSON(nil, packed)
	}
	return nil, fmt.Errorf("unknown format %q", format)
}
