package diff

import (
	"encoding/base64"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/pkg/catalog"
)

// equal compares two values of a catalog. Types count, and the order of a hash's keys does not.
func equal(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case catalog.Hash:
		b, ok := b.(catalog.Hash)
		return ok && slices.EqualFunc(inOrder(a), inOrder(b), func(x, y catalog.Entry) bool { return x.Key == y.Key && equal(x.Value, y.Value) })
	case *big.Int:
		b, ok := b.(*big.Int)
		return ok && a.Cmp(b) == 0
	}
	return a == b
}

// inOrder sorts a hash by its keys, and also the pairs of one whose keys are not strings.
func inOrder(hash catalog.Hash) catalog.Hash {
	if flat, ok := richValue(hash, "Hash").([]any); ok && len(flat)%2 == 0 {
		hash = nil
		for pair := range slices.Chunk(flat, 2) {
			hash = append(hash, catalog.Entry{Key: "\x00" + literal(pair[0]), Value: pair[1]})
		}
	}
	return slices.SortedStableFunc(slices.Values(hash), func(a, b catalog.Entry) int { return strings.Compare(a.Key, b.Key) })
}

// richValue returns the payload of a rich value of some type, or nil.
func richValue(v any, typeName string) any {
	hash, _ := v.(catalog.Hash)
	if name, _ := hash.Get("__ptype"); name != typeName {
		return nil
	}
	payload, _ := hash.Get("__pvalue")
	return payload
}

// bytesOf returns the content of a String or a Binary.
func bytesOf(v any) (content string, ok bool) {
	if encoded, isBinary := richValue(v, "Binary").(string); isBinary {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		return string(decoded), err == nil
	}
	content, ok = v.(string)
	return content, ok
}

// literal writes a value on one line, as a manifest would.
func literal(v any) string {
	var text strings.Builder
	writeLiteral(&text, v, "")
	return text.String()
}

// spread writes a value with a line for each element.
func spread(v any) string {
	var text strings.Builder
	writeLiteral(&text, v, "\n")
	return text.String() + "\n"
}

func writeLiteral(text *strings.Builder, v any, newline string) {
	list := func(open, end string, count int, element func(i int, newline string)) {
		text.WriteString(open)
		for i := range count {
			if newline != "" {
				text.WriteString(newline + "  ")
				element(i, newline+"  ")
				text.WriteString(",")
				continue
			}
			if i > 0 {
				text.WriteString(", ")
			}
			element(i, "")
		}
		if count > 0 {
			text.WriteString(newline)
		}
		text.WriteString(end)
	}
	switch v := v.(type) {
	case nil:
		text.WriteString("undef")
	case string:
		text.WriteString(quote(v))
	case float64:
		digits := strconv.FormatFloat(v, 'g', -1, 64)
		text.WriteString(digits)
		if !strings.ContainsAny(digits, ".eIN") {
			text.WriteString(".0")
		}
	case []any:
		list("[", "]", len(v), func(i int, newline string) { writeLiteral(text, v[i], newline) })
	case catalog.Hash:
		if name, _ := v.Get("__ptype"); name == "Sensitive" {
			text.WriteString("Sensitive(" + redacted + ")")
			return
		}
		entries := inOrder(v)
		list("{", "}", len(entries), func(i int, newline string) {
			key, written := strings.CutPrefix(entries[i].Key, "\x00")
			if !written {
				key = quote(key)
			}
			text.WriteString(key + " => ")
			writeLiteral(text, entries[i].Value, newline)
		})
	default:
		fmt.Fprint(text, v)
	}
}

func quote(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\'' || r == '\\' || !strconv.IsPrint(r) || r == utf8.RuneError }) {
		return strconv.Quote(text)
	}
	return "'" + text + "'"
}

func typeOf(v any) string {
	switch v := v.(type) {
	case nil:
		return "Undef"
	case bool:
		return "Boolean"
	case int64, *big.Int:
		return "Integer"
	case float64:
		return "Float"
	case string:
		return "String"
	case []any:
		return "Array"
	case catalog.Hash:
		if name, ok := v.Get("__ptype"); ok {
			return fmt.Sprint(name)
		}
	}
	return "Hash"
}

// revealed returns a copy of a value with what each Sensitive holds in its place.
func revealed(v any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = revealed(item)
		}
		return items
	case catalog.Hash:
		if inner := richValue(v, "Sensitive"); inner != nil {
			return revealed(inner)
		}
		hash := slices.Clone(v)
		for i, entry := range v {
			hash[i].Value = revealed(entry.Value)
		}
		return hash
	}
	return v
}

// mapTexts returns a copy of a value with each of its strings converted.
func mapTexts(v any, convert func(string) string) any {
	switch v := v.(type) {
	case string:
		return convert(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mapTexts(item, convert)
		}
		return items
	case catalog.Hash:
		hash := make(catalog.Hash, len(v))
		for i, entry := range v {
			hash[i] = entry
			if entry.Key != "__ptype" {
				hash[i] = catalog.Entry{Key: convert(entry.Key), Value: mapTexts(entry.Value, convert)}
			}
		}
		return hash
	}
	return v
}
