package builtin

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	Define("scanf", Overload{Params: "String $text, String $format", Block: function.OptionalBlock, Run: func(c *function.Call) value.Value {
		values := scanText(c.String(0), c.String(1))
		for i, v := range values {
			if field, isText := v.(value.String); isText {
				values[i] = value.String(c.String(0)).Derived(string(field))
			}
		}
		return throughBlock(c, value.NewArray(values...))
	}})
}

// The groups are the blanks before a directive, its * and width, and what it converts.
var scanDirective = regex.MustCompile(`(\s*)%(?:%|(\*?)(\d*)(\[\[:\w+:\]\]|\[[^\]]*\]|[diuxXoaefgAEFGsc]))|[^%\s]+`, 0)

const scanBlanks = " \t\r\n\f\v"

// scanText reads values from text until the format ends or no longer fits.
func scanText(text, format string) (values []value.Value) {
	for directive := range scanDirective.All(format) {
		group := func(n int) string {
			if directive[2*n] < 0 {
				return ""
			}
			return format[directive[2*n]:directive[2*n+1]]
		}
		conversion := group(4)
		if conversion == "" {
			rest, fits := strings.CutPrefix(strings.TrimLeft(text, scanBlanks), strings.Replace(strings.TrimLeft(group(0), scanBlanks), "%%", "%", 1))
			text = rest
			if !fits {
				break
			}
			continue
		}
		if keepsBlanks := conversion == "c" && group(1) == "" || conversion[0] == '[' && group(2) == ""; !keepsBlanks {
			text = strings.TrimLeft(text, scanBlanks)
		}
		width, _ := strconv.Atoi(group(3))
		field := scanField(text, conversion, width)
		if field == "" {
			break
		}
		text = text[len(field):]
		if group(2) == "" {
			values = append(values, scannedValue(field, conversion[0]))
		}
	}
	return values
}

// scanField returns the start of text that a conversion takes, or "". A width of 0 is none.
func scanField(text, conversion string, width int) string {
	if conversion == "c" {
		width = max(width, 1)
	}
	window := text
	if width > 0 && width < utf8.RuneCountInString(text) {
		window = string([]rune(text)[:width])
	}
	take := func(syntax, from string) string {
		pattern, err := regex.Compile(`\A(?m:`+syntax+`)`, 0)
		diag.Check(err)
		if match := pattern.Find(from, 0); match != nil {
			return from[:match[1]]
		}
		return ""
	}
	switch conversion[0] {
	case '[':
		return take(conversion+"+", window)
	case 'c':
		return window
	case 's':
		return take(`\S+`, window)
	case 'd', 'u':
		return take(`[-+]?\d+`, window)
	case 'o':
		return take(`[-+]?[0-7]+`, window)
	case 'x', 'X':
		return take(`[-+]?(?:0[xX])?\h+`, window)
	case 'i':
		if width > 0 {
			return take(`[-+]?(?:0[0-7]+|0[xX]\h+|[1-9]\d+)|\d`, window)
		}
		return take(`[-+]?(?:0[0-7]+|0[xX]\h+|[1-9]\d*)`, window) // Ruby cannot read a lone 0
	}
	number := take(`[-+]?(?:0[xX](?:\.\h+|\h+(?:\.\h*)?)[pP][-+]?\d+|\d+(?![\d.])|\d*\.\d*(?:[eE][-+]?\d+)?)`, text)
	if number != "" && width > 0 {
		return take(`\S+`, window)
	}
	return number
}

func scannedValue(field string, conversion byte) value.Value {
	if base, isInteger := map[byte]int{'d': 10, 'u': 10, 'o': 8, 'x': 16, 'X': 16, 'i': 0}[conversion]; isInteger {
		return types.Integer(rubyfmt.ToI(field, base))
	}
	if conversion == '[' || conversion == 'c' || conversion == 's' {
		return value.String(field)
	}
	if x, err := strconv.ParseFloat(field, 64); err == nil && !strings.Contains(field, "_") {
		return value.Float(x)
	}
	return value.Float(rubyfmt.ToF(field))
}
