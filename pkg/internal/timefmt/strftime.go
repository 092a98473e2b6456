// Package timefmt writes and reads times in the formats of Ruby's strftime and strptime.
package timefmt

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
)

// Strftime is Time#strftime. %Z is the name of t's zone, which Ruby leaves empty
// for a fixed offset. An absurd width unwinds the compile.
func Strftime(format string, t time.Time) string {
	f := formatter{t: t, limit: min(8192*len(format), budget.MaxString)}
	return f.format(format)
}

// StrftimeDate is Date#strftime, which also knows %Q and %+, and names a zone by its offset.
func StrftimeDate(format string, t time.Time) string {
	f := formatter{t: t, isDate: true, limit: min(8192*len(format), budget.MaxString)}
	return f.format(format)
}

type formatter struct {
	t      time.Time
	isDate bool
	limit  int
}

// directive is a conversion with its flags.
type directive struct {
	verb              byte
	left, upper, swap bool
	padding           byte // 0 for the verb's own
	width, colons     int
}

// composites are the verbs that stand for a format.
var composites = [128]string{
	'c': "%a %b %e %H:%M:%S %Y", 'D': "%m/%d/%y", 'x': "%m/%d/%y", 'F': "%Y-%m-%d", 'T': "%H:%M:%S", 'X': "%H:%M:%S",
	'R': "%H:%M", 'r': "%I:%M:%S %p", 'v': "%e-%^b-%4Y", '+': "%a %b %e %H:%M:%S %Z %Y",
}

func (f *formatter) format(format string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(format, "%")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		d, size := readDirective(rest)
		if d.width+out.Len() > f.limit {
			diag.Failf("a width in the time format is too large")
		}
		if text, known := f.convert(d); known {
			out.WriteString(text)
			format = rest[size:]
		} else {
			out.WriteByte('%')
			format = rest
		}
	}
}

// readDirective reads what follows a %. The verb is 0 if there is none.
func readDirective(text string) (d directive, size int) {
	for i := 0; i < len(text); i++ {
		if d.width > 0 && strings.IndexByte("-^#_", text[i]) >= 0 {
			break
		}
		switch c := text[i]; c {
		case '-':
			d.left = true
		case '^':
			d.upper = true
		case '#':
			d.swap = true
		case '_':
			d.padding = ' '
		case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			if c == '0' {
				d.padding = '0'
			}
			digits := text[i : i+countDigits(text[i:], len(text))]
			width, err := strconv.ParseInt(digits, 10, 32)
			if err != nil {
				return directive{}, 0
			}
			d.width, i = int(width), i+len(digits)-1
		case ':':
			rest := strings.TrimLeft(text[i:], ":")
			if d.colons = len(text) - i - len(rest); d.colons > 3 || !strings.HasPrefix(rest, "z") {
				return directive{}, 0
			}
			i += d.colons - 1
		case 'E', 'O':
			if !takesModifier(c, text[i+1:]) {
				return directive{}, 0
			}
		default:
			d.verb = c
			return d, i + 1
		}
	}
	return directive{}, 0
}

func takesModifier(modifier byte, rest string) bool {
	verbs := "cCxXyY"
	if modifier == 'O' {
		verbs = "deHkIlmMSuUVwWy"
	}
	return rest != "" && strings.IndexByte(verbs, rest[0]) >= 0
}

func countDigits(text string, most int) (count int) {
	for count < min(most, len(text)) && '0' <= text[count] && text[count] <= '9' {
		count++
	}
	return count
}

func (f *formatter) convert(d directive) (text string, known bool) {
	if (d.verb == '+' || d.verb == 'Q') && !f.isDate || d.verb >= 128 {
		return "", false
	}
	if inner := composites[d.verb]; inner != "" {
		d.swap, d.left = false, false
		return d.text(f.format(inner)), true
	}
	if value, padding, width := f.number(d.verb); width > 0 {
		return d.number(value, padding, width), true
	}
	switch t := f.t; d.verb {
	case 'A':
		text = t.Weekday().String()
	case 'a':
		text = t.Weekday().String()[:3]
	case 'B':
		text = t.Month().String()
	case 'b', 'h':
		text = t.Month().String()[:3]
	case 'p':
		text = t.Format("PM")
	case 'P':
		text = t.Format("pm")
	case 'Z':
		text, _ = t.Zone()
		if f.isDate {
			text = t.Format("-07:00")
		} else if text == "" {
			return "", true
		}
	case 'n':
		text = "\n"
	case 't':
		text = "\t"
	case '%':
		text = "%"
	case 'L':
		return fraction(t, d.width, 3), true
	case 'N':
		return fraction(t, d.width, 9), true
	case 'z':
		return d.offset(t), true
	default:
		return "", false
	}
	return d.text(text), true
}

// number returns the value of a numeric verb, and how it is padded by default.
func (f *formatter) number(verb byte) (value int64, padding byte, width int) {
	t := f.t
	isoYear, isoWeek := t.ISOWeek()
	weekday := int(t.Weekday())
	field, padding, width := 0, byte('0'), 2
	switch verb {
	case 'Y', 'G':
		field, width = t.Year(), 4
		if verb == 'G' {
			field = isoYear
		}
		if field < 0 {
			width++
		}
	case 'C':
		field = (t.Year() - modulo(t.Year(), 100)) / 100
	case 'y':
		field = modulo(t.Year(), 100)
	case 'g':
		field = modulo(isoYear, 100)
	case 'm':
		field = int(t.Month())
	case 'd', 'e':
		field = t.Day()
	case 'j':
		field, width = t.YearDay(), 3
	case 'H', 'k':
		field = t.Hour()
	case 'I', 'l':
		field = (t.Hour()+11)%12 + 1
	case 'M':
		field = t.Minute()
	case 'S':
		field = t.Second()
	case 'V':
		field = isoWeek
	case 'U':
		field = (t.YearDay() + 6 - weekday) / 7
	case 'W':
		field = (t.YearDay() + 6 - (weekday+6)%7) / 7
	case 'w':
		field, width = weekday, 1
	case 'u':
		field, width = (weekday+6)%7+1, 1
	case 's':
		return t.Unix(), padding, 1
	case 'Q':
		return t.UnixMilli(), padding, 1
	default:
		return 0, 0, 0
	}
	if verb == 'e' || verb == 'k' || verb == 'l' {
		padding = ' '
	}
	return int64(field), padding, width
}

func modulo(a, b int) int { return (a%b + b) % b }

func (d directive) number(value int64, padding byte, width int) string {
	digits := strconv.FormatInt(value, 10)
	if d.left {
		return digits
	}
	if d.width > 0 {
		width = d.width
	}
	if d.padding != 0 {
		padding = d.padding
	}
	if value < 0 && padding == '0' {
		return "-" + pad(digits[1:], padding, width-1)
	}
	return pad(digits, padding, width)
}

func pad(text string, padding byte, width int) string {
	return strings.Repeat(string(rune(max(padding, ' '))), max(0, width-len(text))) + text
}

func (d directive) text(text string) string {
	switch {
	case d.swap && (d.verb == 'p' || d.verb == 'Z'):
		text = strings.ToLower(text)
	case d.swap || d.upper:
		text = strings.ToUpper(text)
	}
	if d.left {
		return text
	}
	return pad(text, d.padding, d.width)
}

func fraction(t time.Time, width, usual int) string {
	if width == 0 {
		width = usual
	}
	digits := pad(strconv.Itoa(t.Nanosecond()), '0', 9)
	return digits[:min(width, 9)] + strings.Repeat("0", max(0, width-9))
}

func (d directive) offset(t time.Time) string {
	_, seconds := t.Zone()
	sign := "+"
	// RFC 3339 writes an unknown local offset as -00:00, and Ruby's %-z does so for UTC.
	if seconds < 0 || d.left && t.Location() == time.UTC {
		sign, seconds = "-", -seconds
	}
	minutes := fmt.Sprintf("%02d", seconds/60%60)
	var tail string
	switch {
	case d.colons == 0:
		tail = minutes
	case d.colons == 3 && seconds%3600 == 0:
	case d.colons == 1, d.colons == 3 && seconds%60 == 0:
		tail = ":" + minutes
	default:
		tail = fmt.Sprintf(":%s:%02d", minutes, seconds%60)
	}
	hours, width := strconv.Itoa(seconds/3600), max(2, d.width-len(tail)-1)
	if d.padding == ' ' {
		return pad(sign+hours, ' ', width+1) + tail
	}
	return sign + pad(hours, '0', width) + tail
}
