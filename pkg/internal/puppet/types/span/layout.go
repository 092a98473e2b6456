package span

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Layout is a parsed format, such as "%H:%M:%S".
type Layout []field

// field is literal text, or one directive.
type field struct {
	text  string
	unit  int64 // 0 for literal text
	pad   byte  // '0', ' ', or 0 for none
	width int
	fixed bool // the format gave the width
	total bool // the largest unit of the layout, which takes all that is above it
}

var directives = map[byte]field{
	'D': {unit: Day, width: 1},
	'H': {unit: Hour, width: 2},
	'M': {unit: Minute, width: 2},
	'S': {unit: Second, width: 2},
	'L': {unit: Millisecond, width: 3},
	'N': {unit: 1, width: 9},
}

// maxWidth is the largest repeat count of Go's regexps.
const maxWidth = 1000

var directiveSyntax = regexp.MustCompile(`^%([-_0]?)([0-9]*)([%DHMSLN])`)

var defaultLayouts = sync.OnceValue(func() (layouts []Layout) {
	for _, format := range []string{"%D-%H:%M:%S.%-N", "%H:%M:%S.%-N", "%M:%S.%-N", "%S.%-N", "%D-%H:%M:%S", "%H:%M:%S", "%D-%H:%M", "%S"} {
		layout, _ := ParseLayout(format)
		layouts = append(layouts, layout)
	}
	return layouts
})

// ParseLayout reads a format.
func ParseLayout(format string) (Layout, error) {
	var layout Layout
	largest := -1
	for rest := format; rest != ""; {
		if text, _, _ := strings.Cut(rest, "%"); text != "" {
			layout, rest = append(layout, field{text: text}), rest[len(text):]
			continue
		}
		match := directiveSyntax.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("the Timespan format %q has an unknown directive at %q", format, rest)
		}
		rest = rest[len(match[0]):]
		f, known := directives[match[3][0]]
		if !known {
			layout = append(layout, field{text: "%"})
			continue
		}
		f.pad = map[string]byte{"": '0', "0": '0', "_": ' '}[match[1]]
		if f.fixed = match[2] != ""; f.fixed {
			if f.width, _ = strconv.Atoi(match[2]); f.width > maxWidth {
				return nil, fmt.Errorf("the Timespan format %q has a width above %d", format, maxWidth)
			}
		}
		if largest < 0 || f.unit > layout[largest].unit {
			largest = len(layout)
		}
		layout = append(layout, f)
	}
	if largest >= 0 {
		layout[largest].total = true
	}
	return layout, nil
}

// Format prints a span.
func (l Layout) Format(s Span) string {
	var out strings.Builder
	if s.Seconds < 0 {
		out.WriteByte('-')
	}
	nanos := s.Total()
	nanos.Abs(nanos)
	for _, f := range l {
		out.WriteString(f.format(nanos))
	}
	return out.String()
}

func (f field) format(nanos *big.Int) string {
	if f.unit == 0 {
		return f.text
	}
	unit, wrap := f.unit, map[int64]int64{Hour: 24, Minute: 60, Second: 60, Millisecond: 1000, 1: Second}[f.unit]
	if unit == 1 && f.width < 9 {
		unit = powerOfTen(9 - f.width)
		wrap = Second / unit
	}
	count := new(big.Int).Div(nanos, big.NewInt(unit))
	if !f.total && wrap != 0 {
		count.Mod(count, big.NewInt(wrap))
	}
	digits := count.String()
	fraction := f.unit < Second
	if fraction && !f.total && f.pad != '0' {
		digits = digits[:1] + strings.TrimRight(digits[1:], "0")
	}
	missing := max(f.width-len(digits), 0)
	switch {
	case f.pad == 0:
		return digits
	case fraction: // Puppet pads these on the right, and always with spaces.
		return digits + strings.Repeat(" ", missing)
	}
	return strings.Repeat(string(f.pad), missing) + digits
}

func powerOfTen(exponent int) int64 {
	power := int64(1)
	for range exponent {
		power *= 10
	}
	return power
}

func (f field) pattern() string {
	digit := "[0-9]"
	if f.pad == ' ' {
		digit = `[0-9\s]`
	}
	switch {
	case f.unit == 0:
		return "(" + regexp.QuoteMeta(f.text) + ")"
	case f.fixed && f.pad != 0:
		return fmt.Sprintf("(%s{%d})", digit, f.width)
	case f.fixed || !f.total:
		return fmt.Sprintf("(%s{1,%d})", digit, max(f.width, 1))
	case f.pad == ' ':
		return `\s*([0-9]+)`
	}
	return "([0-9]+)"
}

// read returns the nanoseconds that text stands for, or nil if it does not fit the layout.
func (l Layout) read(text string) *big.Int {
	var pattern strings.Builder
	for _, f := range l {
		pattern.WriteString(f.pattern())
	}
	syntax, err := regexp.Compile(`^-?` + pattern.String() + `$`)
	if err != nil {
		return nil
	}
	match := syntax.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	total := new(big.Int)
	for i, f := range l {
		if f.unit == 0 {
			continue
		}
		digits := strings.TrimLeft(match[i+1], " \t\r\n\f")
		count, ok := new(big.Int).SetString(digits, 10)
		unit := f.unit
		if unit < Second {
			unit, ok = powerOfTen(9-len(digits)), ok && !f.total
		}
		if !ok {
			return nil
		}
		total.Add(total, count.Mul(count, big.NewInt(unit)))
	}
	if strings.HasPrefix(text, "-") {
		total.Neg(total)
	}
	return total
}

// Parse reads text by the first format that fits. With no formats, it tries the usual ones.
func Parse(text string, formats ...string) (Span, error) {
	if len(formats) == 0 {
		for _, layout := range defaultLayouts() {
			if nanos := layout.read(text); nanos != nil {
				return Of(nanos)
			}
		}
		return Span{}, fmt.Errorf("%q is not a Timespan, such as '1-02:03:04.5'", text)
	}
	for _, format := range formats {
		layout, err := ParseLayout(format)
		if err != nil {
			return Span{}, err
		}
		if nanos := layout.read(text); nanos != nil {
			return Of(nanos)
		}
	}
	return Span{}, fmt.Errorf("%q fits none of the Timespan formats %q", text, formats)
}
