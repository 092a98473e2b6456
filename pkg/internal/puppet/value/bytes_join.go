package value

import (
	"reflect"
	"unsafe"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/rubyfmt"
)

// BytesAfter reports whether a string that is being joined is bytes once it has
// part. Ruby takes the encoding of a part that is not ASCII, or else of the first.
func BytesAfter(bytes, first bool, part Value) bool {
	text, ok := part.(String)
	if !ok || text.IsBytes() == bytes {
		return bytes
	}
	return bytes != (first || !rubyfmt.IsASCII(string(text)))
}

// BytesAsBinary returns v with a Binary in place of each string of bytes.
func BytesAsBinary(v Value) Value { return bytesAsBinary(v, 0) }

func bytesAsBinary(v Value, depth int) Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case String:
		if v.IsBytes() {
			return Binary(v)
		}
	case *Sensitive:
		return &Sensitive{bytesAsBinary(v.Value, depth+1)}
	case *Array:
		items := make([]Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = bytesAsBinary(item, depth+1)
		}
		return &Array{Items: items}
	case *Hash:
		return v.WithValues(func(entry Entry) Value { return bytesAsBinary(entry.Value, depth+1) })
	}
	return v
}

// EmptyBytes is the empty string for which IsBytes is true. It must travel as
// this Value: Go drops the address of an empty string that it boxes anew.
var EmptyBytes = func() Value {
	empty := String(unsafe.String(unsafe.StringData(string(Bytes(" "))), 0))
	return reflect.ValueOf(&empty).Elem().Interface().(Value)
}()

// Derived returns text, which was made from s, with the encoding of s.
func (s String) Derived(text string) Value {
	switch {
	case !s.IsBytes():
		return String(text)
	case text == "":
		return EmptyBytes
	}
	return Bytes(text)
}
