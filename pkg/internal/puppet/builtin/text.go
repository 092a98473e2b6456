package builtin

import (
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	for name, edit := range map[string]func(string) string{
		"capitalize": rubyfmt.Capitalize, "camelcase": camelcase, "chomp": chomp, "chop": chop,
		"strip": rubyfmt.Strip, "lstrip": rubyfmt.LeftStrip, "rstrip": rubyfmt.RightStrip,
	} {
		Define(name,
			Overload{Params: "Variant[String, Numeric] $value", Run: func(c *function.Call) value.Value { return editText(c, c.Args[0], edit) }},
			Overload{Params: "Iterable[Variant[String, Numeric]] $values", Run: func(c *function.Call) value.Value { return editEach(c, edit) }})
	}
	for name, edit := range map[string]func(string) string{"upcase": rubyfmt.Upcase, "downcase": rubyfmt.Downcase} {
		Define(name, Overload{Params: "Any $value", Run: func(c *function.Call) value.Value { return editDeeply(c, c.Args[0], edit, 0) }})
	}
	Define("shellquote", Overload{Params: "Any *$words", Run: legacy(shellquote)})
}

func editText(c *function.Call, v value.Value, edit func(string) string) value.Value {
	text, isText := v.(value.String)
	if !isText {
		return v
	}
	c.Compile.Budget().String(len(text))
	if !strings.Contains(c.Name, "strip") && !strings.HasPrefix(c.Name, "cho") {
		text.RequireText()
	}
	if text.IsBytes() && !rubyfmt.IsASCII(string(text)) && !strings.Contains(c.Name, "strip") && c.Name != "chomp" {
		panic(diag.Decline("%s() of a string of bytes", c.Name))
	}
	if edited := edit(string(text)); edited != string(text) {
		return text.Derived(edited)
	}
	return v
}

func editEach(c *function.Call, edit func(string) string) value.Value {
	if c.Args[0].Kind() == value.KindType {
		diag.Failf("%s() cannot be applied to a type", c.Name)
	}
	var items []value.Value
	for item := range types.Iterate(c.Args[0]).Each {
		c.Compile.Budget().GrowCollection(len(items), 1)
		items = append(items, editText(c, item, edit))
	}
	return value.NewArray(items...)
}

func editDeeply(c *function.Call, v value.Value, edit func(string) string, depth int) value.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case value.String, value.Int, value.Float:
	case *value.Array:
		return mapItems(c, v.Items, func(item value.Value) value.Value { return editDeeply(c, item, edit, depth+1) })
	case *value.Hash:
		c.Compile.Budget().Collection(v.Len())
		hash := value.NewHash(v.Len())
		for _, entry := range v.Entries() {
			hash.Put(editDeeply(c, entry.Key, edit, depth+1), editDeeply(c, entry.Value, edit, depth+1))
		}
		return hash
	default:
		if types.BigInteger(v) == nil {
			diag.Failf("%s() expects strings and numbers, or arrays and hashes of them, got %s", c.Name, value.TypeName(v))
		}
	}
	return editText(c, v, edit)
}

func camelcase(text string) string {
	var joined strings.Builder
	for word := range strings.SplitSeq(text, "_") {
		joined.WriteString(rubyfmt.Capitalize(word))
	}
	return joined.String()
}

func chomp(text string) string { return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r") }

func chop(text string) string {
	if line, found := strings.CutSuffix(text, "\r\n"); found {
		return line
	}
	_, size := utf8.DecodeLastRuneInString(text)
	return text[:len(text)-size]
}

func shellquote(c *function.Call) value.Value {
	var words []value.Value
	bytes := false
	for i, arg := range value.Flatten(c.Args) {
		word := textArgument(c, arg)
		value.String(word).RequireText()
		if quoted := quoteWord(word); quoted != word {
			if value.String(word).IsBytes() && !rubyfmt.IsASCII(word) {
				panic(diag.Decline("shellquote() of a string of bytes"))
			}
			if !rubyfmt.IsASCII(word) && strings.Contains(word, "'") && strings.ContainsAny(word, unsafeInQuotes) {
				panic(diag.Decline("shellquote() of a word that is not ASCII and needs backslashes, which Puppet turns into bytes"))
			}
			word = quoted
		}
		words, bytes = append(words, value.String(word)), value.BytesAfter(bytes, i == 0, value.String(word))
	}
	joined := join(c.Compile.Budget(), words, " ")
	if bytes {
		return value.Bytes(joined)
	}
	return value.String(joined)
}

const (
	safeUnquoted   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%_+=:,./-"
	unsafeInQuotes = "!\"`$\\"
)

func quoteWord(word string) string {
	switch {
	case word != "" && strings.Trim(word, safeUnquoted) == "":
		return word
	case !strings.ContainsAny(word, unsafeInQuotes):
		return `"` + word + `"`
	case !strings.Contains(word, "'"):
		return "'" + word + "'"
	}
	quoted := []byte{'"'}
	for _, c := range []byte(word) {
		if strings.IndexByte(unsafeInQuotes, c) >= 0 {
			quoted = append(quoted, '\\')
		}
		quoted = append(quoted, c)
	}
	return string(append(quoted, '"'))
}
