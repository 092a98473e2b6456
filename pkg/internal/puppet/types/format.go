package types

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

// Format is String(v, formats). Formats is nil, default, one format, or a hash
// from types to formats that has passed the signature of String.new.
func (e Env) Format(v, formats value.Value) string {
	c, rules := converter{e.budget()}, defaultFormats
	switch formats := formats.(type) {
	case value.String:
		f := parseFormat(string(formats))
		switch v.(type) {
		case *value.Array:
			rules = rules.overriddenBy(formatMap{{bare[kArray], f}})
		case *value.Hash:
			rules = rules.overriddenBy(formatMap{{bare[kHash], f}})
		case *value.Iterator:
		default:
			// Puppet files the format under an Error's full type, and looks for it under the bare one.
			if !errorType.Instance(v) {
				rules = formatMap{{anyType, f}}
			}
		}
	case *value.Hash:
		rules = rules.overriddenBy(parseFormatMap(formats))
	}
	return c.convert(v, rules, indentation{first: true})
}

type converter struct{ account *budget.Budget }

// indentation is where a value stands in the containers around it.
type indentation struct {
	level     int
	first, on bool
}

func (in indentation) lineBreak() string {
	if in.on && in.level > 0 && !in.first {
		return "\n" + padding(in.level)
	}
	return ""
}

func (c converter) convert(v value.Value, rules formatMap, in indentation) string {
	budget.CheckNesting(in.level)
	c.account.Tick()
	f := rules.choose(v)
	switch v := v.(type) {
	case *value.Iterator:
		return c.convert(value.NewArray(Elements(c.account, v)...), rules, in)
	case *value.Array:
		f.allow("asp", v)
		return c.array(v.Items, f, rules, in)
	case *value.Hash:
		f.allow("hasp", v)
		if f.letter == 'a' {
			return c.convert(value.NewArray(Elements(c.account, v)...), rules, in)
		}
		return c.hash(v, f, rules, in)
	case *Instance, *value.Deferred:
		f.allow("spq", v)
		if f.letter == 'q' {
			panic(diag.Decline("the format %%q"))
		}
		p := printer{indented: f.letter == 'p' && (f.has('#') || in.on), level: in.level}
		p.value(v)
		return p.String()
	}
	return c.scalar(v, f)
}

func (f format) allow(letters string, v value.Value) {
	if strings.IndexByte(letters, f.letter) < 0 {
		diag.Failf("the format %s does not apply to %s; its letter must be one of %s", value.Quote(f.source), value.TypeName(v), letters)
	}
}

func isCollection(v value.Value) bool {
	return v.Kind() == value.KindArray || v.Kind() == value.KindHash
}

// element converts what a container holds. Only nested containers keep the outer rules.
func (c converter) element(v value.Value, f format, rules formatMap, in indentation) string {
	if object := asInstance(v); !isCollection(v) && (object == nil || object.of == errorType) {
		if rules = f.elements; rules == nil {
			rules = elementFormats
		}
	}
	return c.convert(v, rules, in)
}

func textOr(v value.Value, usual string) string {
	if v == nil {
		return usual
	}
	return value.Text(v)
}

func (c converter) array(items []value.Value, f format, rules formatMap, in indentation) string {
	pretty := f.has('#')
	in.on = in.on || pretty
	texts, run, tooWide := make([]string, len(items)), 0, false
	for i, item := range items {
		texts[i] = c.element(item, f, rules, indentation{level: in.level + 1, on: pretty})
		run += utf8.RuneCountInString(texts[i])
		if isCollection(item) {
			run = 0
		}
		tooWide = tooWide || pretty && f.exceeds(run)
	}
	opening, closing := f.delimiters('[')
	out := []byte(in.lineBreak() + opening)
	trim := func() { out = bytes.TrimRight(out, " \t\r\n\v\f\x00") }
	for i, text := range texts {
		plain := !isCollection(items[i])
		if i > 0 {
			out = append(out, textOr(f.separator, ", ")...)
		}
		switch {
		case i == 0 && tooWide && plain:
			out = append(out, ' ')
		case i > 0 && plain && (tooWide || pretty && isCollection(items[i-1])):
			if !endsWith(out, '\n') {
				trim()
			}
			out = append(out, "\n"+padding(in.level+1)...)
		}
		if endsWith(out, ' ') && strings.HasPrefix(text, "\n") {
			trim()
		}
		c.account.GrowString(len(out)+len(text), len(text))
		out = append(out, text...)
	}
	return string(out) + closing
}

func endsWith(text []byte, last byte) bool { return len(text) > 0 && text[len(text)-1] == last }

func (c converter) hash(hash *value.Hash, f format, rules formatMap, in indentation) string {
	opening, closing := f.delimiters('{')
	separator, margin := textOr(f.separator, ", "), ""
	if f.has('#') {
		if !strings.HasSuffix(separator, "\n") {
			separator = rubyfmt.RightStrip(separator)
		}
		in.on, separator, margin = true, separator+"\n", padding(in.level+1)
		opening, closing = opening+"\n", "\n"+padding(in.level)+closing
	}
	inner, size := indentation{level: in.level + 1, first: true}, 0
	entries := mapped(hash.Entries(), func(entry value.Entry) string {
		text := margin + c.element(entry.Key, f, rules, inner) + textOr(f.arrow, " => ") + c.element(entry.Value, f, rules, inner)
		size += len(text) + len(separator)
		c.account.GrowString(size, len(text))
		return text
	})
	return in.lineBreak() + opening + strings.Join(entries, separator) + closing
}

// sprintf applies f with another letter.
func (c converter) sprintf(f format, letter byte, v value.Value) string {
	return Sprintf(c.account, f.source[:len(f.source)-1]+string(letter), v)
}

// padded applies only f's alignment, width and precision.
func (c converter) padded(f format, text string) string {
	directive := f.width
	if f.has('-') {
		directive = "-" + directive
	}
	if f.precision != "" {
		directive += "." + f.precision
	}
	if directive == "" {
		return text
	}
	return Sprintf(c.account, "%"+directive+"s", value.String(text))
}

// quotedIfAlternative puts text in double quotes, as they are, for the flag #.
func (f format) quotedIfAlternative(text string) string {
	return pick(f.has('#'), `"`+text+`"`, text)
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

const numericLetters = "dxXobBeEfgGaA"

func (c converter) scalar(v value.Value, f format) string {
	as := func(text string) string { return c.sprintf(f, 's', value.String(text)) }
	switch v := v.(type) {
	case value.String:
		return c.text(string(v), f)
	case value.Int, value.Float:
		return c.number(v, f)
	case Timespan, Timestamp:
		if length, _ := lengthOf(v); strings.IndexByte("diuxXobBc", f.letter) >= 0 {
			return c.sprintf(f, f.letter, value.Int(length.Seconds))
		} else if f.letter != 's' && f.letter != 'p' {
			return c.sprintf(f, f.letter, value.Float(length.Float()))
		}
	case value.Bool:
		return c.boolean(v, f)
	case value.Binary:
		return c.binary(v, f)
	case value.UndefValue:
		return c.padded(f, undefText(f))
	case value.DefaultValue:
		f.allow("dDsp", v)
		return c.padded(f, f.quotedIfAlternative(pick(f.letter == 'D', "Default", "default")))
	case *value.Regexp:
		f.allow("sp", v)
		if f.letter == 'p' {
			return as(v.Literal())
		}
		return as(pick(f.has('#'), value.Quote(regexpSource(v)), regexpSource(v)))
	case value.Type:
		f.allow("sp", v)
		return as(pick(f.letter == 's', f.quotedIfAlternative(v.String()), v.String()))
	case URI:
		f.allow("sp", v)
		if f.letter == 'p' {
			return Literal(v)
		}
		return as(pick(f.has('#'), value.Quote(v.String()), v.String()))
	case *value.Opaque:
		if hugeInteger(v) != nil {
			return c.number(v, f)
		}
		f.allow("spq", v)
		return map[byte]string{'s': v.Text, 'p': value.Quote(v.Text), 'q': value.Inspect(v)}[f.letter]
	}
	return c.sprintf(f, f.letter, v)
}

func undefText(f format) string {
	f.allow("nuvVsp"+numericLetters, value.Undef)
	switch alternative := f.has('#'); f.letter {
	case 'n':
		return pick(alternative, "null", "nil")
	case 'u':
		return pick(alternative, "undefined", "undef")
	case 'v':
		return "n/a"
	case 'V':
		return "N/A"
	case 's':
		return f.quotedIfAlternative("")
	case 'p':
		return f.quotedIfAlternative("undef")
	}
	return "NaN"
}

func (c converter) boolean(b value.Bool, f format) string {
	f.allow("tTyYsp"+numericLetters, b)
	word := value.Text(b)
	switch f.letter {
	case 's', 'p':
		return c.padded(f, word)
	case 'y', 'Y':
		word = pick(bool(b), "yes", "no")
	case 't', 'T':
	default:
		return c.number(oneIf(b), f)
	}
	if f.letter < 'a' {
		word = rubyfmt.Capitalize(word)
	}
	return c.padded(f, pick(f.has('#'), word[:1], word))
}

func (c converter) number(n value.Value, f format) string {
	x, isFloat := n.(value.Float)
	f.allow(numericLetters+pick(isFloat, "sp", "spc"), n)
	switch {
	case f.letter == 's' && isFloat:
		return c.sprintf(f, 's', value.String(f.quotedIfAlternative(value.Text(n))))
	case f.letter == 's':
		return c.sprintf(f, pick[byte](f.has('#'), 'p', 's'), value.String(value.Text(n)))
	case f.letter == 'c':
		code, _ := n.(value.Int)
		if code < 0 || code > utf8.MaxRune || n.Kind() != value.KindInt {
			diag.Failf("%s is not the number of a character", value.Text(n))
		}
		return c.sprintf(f, 's', value.String(f.quotedIfAlternative(string(rune(code)))))
	case strings.IndexByte("eEfgGaA", f.letter) >= 0:
		n = value.Float(toFloat(n))
	case isFloat && f.letter != 'p':
		n = Truncate(float64(x))
	}
	return c.sprintf(f, f.letter, n)
}

func (c converter) text(text string, f format) string {
	f.allow("cCudspt", value.String(text))
	if f.letter != 's' {
		value.String(text).RequireText()
		if value.String(text).IsBytes() && !rubyfmt.IsASCII(text) {
			panic(diag.Decline("the format %%%c of a string of bytes beyond ASCII", f.letter))
		}
	}
	switch f.letter {
	case 'p':
		if f.has('#') {
			// Quote takes double quotes for a text that holds a control character.
			return c.padded(f, `"`+value.Quote("\n" + text)[len(`"\n`):])
		}
		return c.padded(f, value.Quote(text))
	case 'c':
		text = rubyfmt.Capitalize(text)
	case 'C':
		segments := strings.Split(text, "::")
		for len(segments) > 0 && segments[len(segments)-1] == "" {
			segments = segments[:len(segments)-1]
		}
		text = strings.Join(mapped(segments, rubyfmt.Capitalize), "::")
	case 'u':
		text = rubyfmt.Upcase(text)
	case 'd':
		text = rubyfmt.Downcase(text)
	case 't':
		text = rubyfmt.Strip(text)
	}
	if f.letter != 's' && f.has('#') {
		return c.padded(f, value.Quote(text))
	}
	return c.sprintf(f, 's', value.String(text))
}

func (c converter) binary(data value.Binary, f format) string {
	f.allow("bButTsp", data)
	text := value.Text(data)
	switch f.letter {
	case 'p':
		return `Binary("` + c.sprintf(f, 's', value.String(text)) + `")`
	case 's':
		text = string(data)
		if f.has('#') {
			return c.sprintf(f, 's', value.String(rubyfmt.InspectBytes(text)))
		} else if !utf8.ValidString(text) {
			diag.Failf("the format %%s needs a Binary that holds UTF-8")
		}
	case 'b':
		const lineLength = 60
		text = strings.Join(mapped(slices.Collect(slices.Chunk([]byte(text), lineLength)), func(line []byte) string { return string(line) + "\n" }), "")
	case 'u':
		text = base64.URLEncoding.EncodeToString([]byte(data))
	case 't', 'T':
		text = pick(f.letter == 't', "Binary", "BINARY")
	}
	return c.sprintf(f, pick[byte](f.has('#'), 'p', 's'), value.String(text))
}
