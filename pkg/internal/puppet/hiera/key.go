package hiera

import (
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
)

// Segment is one part of a dotted key.
type Segment struct {
	Text    string
	Index   int64
	IsIndex bool // it is a number without quotes
}

// Value returns the hash key or the array index that s stands for.
func (s Segment) Value() value.Value {
	if s.IsIndex {
		return value.Int(s.Index)
	}
	return value.String(s.Text)
}

const rubySpace = " \t\n\v\f\r"

func strip(text string) string {
	if text != "" && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return strings.TrimRight(strings.TrimLeft(text, rubySpace), rubySpace+"\x00")
}

// firstSpecial returns the offset of the first dot or quote, or the length of text.
func firstSpecial(text string) int {
	for i := range len(text) {
		if c := text[i]; c == '.' || c == '"' || c == '\'' {
			return i
		}
	}
	return len(text)
}

// SplitKey appends the parts of a key such as a."b.c".0 to segments, and
// reports whether the key is well formed.
func SplitKey(segments []Segment, key string) ([]Segment, bool) {
	if firstSpecial(key) == len(key) {
		return append(segments, Segment{Text: key}), true
	}
	for {
		end := firstSpecial(key)
		if end < len(key) && key[end] != '.' {
			length := strings.IndexByte(key[end+1:], key[end])
			if length <= 0 || strings.TrimLeft(key[:end], rubySpace) != "" {
				return nil, false
			}
			segments = append(segments, Segment{Text: key[end+1:][:length]})
			key = strings.TrimLeft(key[end+length+2:], rubySpace)
		} else if end > 0 {
			segments, key = append(segments, bareSegment(strip(key[:end]))), key[end:]
		} else {
			return nil, false
		}
		if key == "" || key[0] != '.' {
			return segments, key == ""
		}
		key = key[1:]
	}
}

func bareSegment(text string) Segment {
	digits := strings.TrimPrefix(text, ":") // Puppet's pattern has (:? for (?:, and reads :1 as 0
	if digits != "" && digits[0] <= '9' {
		if index, err := strconv.ParseInt(digits, 10, 64); err == nil {
			if digits != text {
				index = 0
			}
			return Segment{text, index, true}
		}
	}
	return Segment{Text: text}
}

// key is what a lookup asks for.
type key struct {
	text   string
	root   string    // the key in the data
	path   []Segment // into the root's value
	module string
	hash   uint64 // of root
}

func parseKey(text string) key {
	k := key{text: text, root: text}
	if firstSpecial(text) < len(text) {
		segments, ok := SplitKey(nil, text)
		if !ok || segments[0].IsIndex {
			diag.Failf("'%s' is not a valid key: check its dots and quotes", text)
		}
		k.root, k.path = segments[0].Text, segments[1:]
	}
	if module, _, qualified := strings.Cut(k.root, "::"); qualified {
		k.module = module
	}
	k.hash = function.HashKey(k.root)
	return k
}

// dig follows path into v, and gives nil where it leads to nothing.
func dig(v value.Value, path []Segment, key string) value.Value {
	for _, segment := range path {
		array, isArray := v.(*value.Array)
		hash, isHash := v.(*value.Hash)
		switch {
		case value.IsUndef(v):
			return nil
		case isHash && segment.IsIndex:
			v = hash.Get(value.Int(segment.Index))
		case isHash:
			v = hash.Field(segment.Text)
		case !isArray || !segment.IsIndex:
			diag.Failf("the key '%s' looks for '%s' in a value of type %s", key, segment.Text, value.TypeName(v))
		case segment.Index < 0 || segment.Index >= int64(len(array.Items)):
			return nil
		default:
			v = array.Items[segment.Index]
		}
	}
	return v
}
