package query

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/catalog"
)

// Values are those of package catalog, and behave as PostgreSQL's jsonb does. Every hash is in the order of storedOrder.

// absent is SQL's NULL, which differs from JSON's null: a comparison with it is neither true nor false.
var absent any = sqlNull{}

type sqlNull struct{}

func isAbsent(v any) bool {
	_, is := v.(sqlNull)
	return is
}

func storedOrder(a, b catalog.Entry) int {
	return cmp.Or(len(a.Key)-len(b.Key), strings.Compare(a.Key, b.Key))
}

// stored changes a value, in place, to what PostgreSQL keeps of it.
func stored(v any) any {
	switch typed := v.(type) {
	case float64:
		// From this size on Java writes an exponent, and PostgreSQL then drops the ".0".
		if size := math.Abs(typed); size >= 1e7 && size < 1<<62 && typed == math.Trunc(typed) {
			return int64(typed)
		}
	case list:
		for i, item := range typed {
			typed[i] = stored(item)
		}
	case catalog.Hash:
		for i := range typed {
			typed[i].Value = stored(typed[i].Value)
		}
		slices.SortStableFunc(typed, storedOrder)
	}
	return v
}

// The kinds of value, from the least to the greatest.
const (
	nullRank = iota
	stringRank
	numberRank
	booleanRank
	arrayRank
	objectRank
	absentRank
)

var typeNames = [...]string{"null", "string", "number", "boolean", "array", "object"}

func rank(v any) int {
	switch v.(type) {
	case nil:
		return nullRank
	case string:
		return stringRank
	case bool:
		return booleanRank
	case list:
		return arrayRank
	case catalog.Hash:
		return objectRank
	case sqlNull:
		return absentRank
	}
	return numberRank
}

func isNumber(v any) bool { return rank(v) == numberRank }

// exact returns a number as the decimal that it is written as.
func exact(number any) *big.Rat {
	if ratio, ok := new(big.Rat).SetString(jsonText(number)); ok {
		return ratio
	}
	return new(big.Rat) // not a number, which JSON cannot hold
}

// compare orders two whole values. What is absent comes last.
func compare(a, b any) int {
	// By a fault that PostgreSQL keeps, an empty array at the top is less than all else.
	isEmpty := func(v any) bool { items, ok := v.(list); return ok && len(items) == 0 }
	switch {
	case isEmpty(a) == isEmpty(b):
		return compareInner(a, b)
	case isEmpty(a):
		return -1
	}
	return 1
}

func compareInner(a, b any) int {
	if order := rank(a) - rank(b); order != 0 {
		return order
	}
	switch a := a.(type) {
	case nil, sqlNull:
		return 0
	case string:
		return strings.Compare(a, b.(string))
	case bool:
		return strings.Compare(strconv.FormatBool(a), strconv.FormatBool(b.(bool)))
	case list:
		return cmp.Or(len(a)-len(b.(list)), slices.CompareFunc(a, b.(list), compareInner))
	case catalog.Hash:
		return cmp.Or(len(a)-len(b.(catalog.Hash)), slices.CompareFunc(a, b.(catalog.Hash), func(x, y catalog.Entry) int {
			return cmp.Or(strings.Compare(x.Key, y.Key), compareInner(x.Value, y.Value))
		}))
	case int64:
		if b, ok := b.(int64); ok {
			return cmp.Compare(a, b)
		}
	}
	return exact(a).Cmp(exact(b))
}

// contains is jsonb's @> below the top: an array or a hash contains any part of itself.
func contains(whole, part any) bool {
	if rank(whole) != rank(part) {
		return false
	}
	switch part := part.(type) {
	case list:
		return !slices.ContainsFunc(part, func(wanted any) bool {
			return !slices.ContainsFunc(whole.(list), func(item any) bool { return contains(item, wanted) })
		})
	case catalog.Hash:
		return !slices.ContainsFunc(part, func(wanted catalog.Entry) bool { return !contains(member(whole, wanted.Key), wanted.Value) })
	}
	return compareInner(whole, part) == 0
}

// member is jsonb's -> with a key.
func member(v any, key string) any {
	hash, _ := v.(catalog.Hash)
	if found, ok := hash.Get(key); ok {
		return found
	}
	return absent
}

// element is jsonb's -> with an index, for which a single value is an array of one.
func element(v any, index int) any {
	if items, ok := v.(list); ok && index < len(items) {
		return items[index]
	}
	if index == 0 && rank(v) < arrayRank {
		return v
	}
	return absent
}

// asText is jsonb's ->>: a string without its quotes, and else the JSON. Null has no text.
func asText(v any) (text string, ok bool) {
	switch v := v.(type) {
	case nil, sqlNull:
		return "", false
	case string:
		return v, true
	}
	return jsonText(v), true
}

// jsonText writes a value as PostgreSQL does.
func jsonText(v any) string { return string(writer{space: " "}.append(nil, v)) }

// identity is the same for all values that are equal, such as 2 and 2.0.
func identity(v any) string { return string(writer{plainNumbers: true}.append(nil, v)) }

// writer is one way to write JSON.
type writer struct {
	space        string // after a comma or a colon
	plainNumbers bool   // no ".0" marks a float
	// arrange, if set, returns a hash's entries in the order in which they are written.
	arrange func(catalog.Hash) catalog.Hash
}

// serialized writes a value as PuppetDB does to compare or to hash it.
func serialized(v any) string {
	return string(writer{arrange: func(hash catalog.Hash) catalog.Hash {
		return slices.SortedFunc(slices.Values(hash), func(a, b catalog.Entry) int { return strings.Compare(a.Key, b.Key) })
	}}.append(nil, v))
}

func (w writer) append(text []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return appendQuoted(text, v)
	case bool:
		return strconv.AppendBool(text, v)
	case int64:
		return strconv.AppendInt(text, v, 10)
	case *big.Int:
		return v.Append(text, 10)
	case float64:
		if text = strconv.AppendFloat(text, v, 'f', -1, 64); v == math.Trunc(v) && !w.plainNumbers {
			text = append(text, ".0"...)
		}
		return text
	case list:
		text = append(text, '[')
		for i, item := range v {
			text = w.append(w.comma(text, i), item)
		}
		return append(text, ']')
	case catalog.Hash:
		if text = append(text, '{'); w.arrange != nil {
			v = w.arrange(v)
		}
		for i, entry := range v {
			text = append(append(appendQuoted(w.comma(text, i), entry.Key), ':'), w.space...)
			text = w.append(text, entry.Value)
		}
		return append(text, '}')
	}
	return append(text, "null"...)
}

func (w writer) comma(text []byte, index int) []byte {
	if index == 0 {
		return text
	}
	return append(append(text, ','), w.space...)
}

// appendQuoted escapes no more than PostgreSQL does, as a regular expression sees the result.
func appendQuoted(text []byte, s string) []byte {
	const digits = "0123456789abcdef"
	text = append(text, '"')
	for i := range len(s) {
		if b := s[i]; b >= ' ' && b != '"' && b != '\\' {
			text = append(text, b)
		} else if short := strings.IndexByte("\"\\\b\f\n\r\t", b); short >= 0 {
			text = append(text, '\\', `"\bfnrt`[short])
		} else {
			text = append(text, '\\', 'u', '0', '0', digits[b>>4], digits[b&15])
		}
	}
	return append(text, '"')
}
