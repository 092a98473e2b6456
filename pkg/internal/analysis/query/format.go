package query

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"troupe/pkg/internal/diag"
)

// formatter is PostgreSQL's to_char, with the patterns that make sense of a run's one moment and of a plain number.
func formatter(of kind, format string) func(any) any {
	if of != timeKind {
		return numberFormatter(format)
	}
	formatTime(time.Time{}, format) // to refuse a pattern before any node is compiled
	return func(v any) any {
		text, _ := v.(string)
		moment, err := time.Parse(timeLayout, text)
		if err != nil {
			return absent
		}
		return formatTime(moment, format)
	}
}

var numberFormat = regexp.MustCompile(`\A(FM)?(9*)(0[09]*)?\z`)

func numberFormatter(format string) func(any) any {
	parts := numberFormat.FindStringSubmatch(format)
	if parts == nil || parts[2]+parts[3] == "" {
		diag.Failf("to_string() of a number supports only the digits 9 and 0, after FM or not, and not %q", format)
	}
	width := len(parts[2] + parts[3])
	return func(v any) any {
		if v = asNumber(v); isAbsent(v) {
			return absent
		}
		digits, negative := strings.CutPrefix(exact(v).FloatString(0), "-")
		if digits = strings.Repeat("0", max(len(parts[3])-len(digits), 0)) + digits; len(digits) > width {
			digits = strings.Repeat("#", width)
		}
		if negative {
			digits = "-" + digits
		}
		if parts[1] == "FM" {
			return digits
		}
		return fmt.Sprintf("%*s", width+1, digits)
	}
}

var (
	timePattern = regexp.MustCompile(`"[^"]*"?|(?i:(FM)?(YYYY|YY|MONTH|MON|MM|MI|MS|DDD|DD|DAY|DY|D|HH24|HH12|HH|SS|CC|Q|AM|PM|IW|[a-z]))`)
	timeNumbers = map[string]struct {
		width int
		of    func(time.Time) int
	}{
		"YYYY": {4, time.Time.Year}, "DDD": {3, time.Time.YearDay}, "DD": {2, time.Time.Day},
		"HH24": {2, time.Time.Hour}, "HH12": {2, hourOfClock}, "HH": {2, hourOfClock}, "MI": {2, time.Time.Minute}, "SS": {2, time.Time.Second},
		"YY": {2, func(t time.Time) int { return t.Year() % 100 }},
		"CC": {2, func(t time.Time) int { return (t.Year() + 99) / 100 }},
		"Q":  {1, func(t time.Time) int { return (int(t.Month()) + 2) / 3 }},
		"MM": {2, func(t time.Time) int { return int(t.Month()) }},
		"IW": {2, func(t time.Time) int { _, week := t.ISOWeek(); return week }},
		"D":  {1, func(t time.Time) int { return int(t.Weekday()) + 1 }},
		"MS": {3, func(t time.Time) int { return t.Nanosecond() / 1e6 }},
	}
	timeWords = map[string]string{"MONTH": "January", "MON": "Jan", "DAY": "Monday", "DY": "Mon", "AM": "PM", "PM": "PM"}
)

func hourOfClock(t time.Time) int { return (t.Hour()+11)%12 + 1 }

func formatTime(moment time.Time, format string) string {
	return timePattern.ReplaceAllStringFunc(format, func(token string) string {
		if token[0] == '"' {
			return strings.Trim(token, `"`)
		}
		parts := timePattern.FindStringSubmatch(token)
		padded, written, name := parts[1] == "", parts[2], strings.ToUpper(parts[2])
		if number, ok := timeNumbers[name]; ok && padded {
			return fmt.Sprintf("%0*d", number.width, number.of(moment))
		} else if ok {
			return strconv.Itoa(number.of(moment))
		}
		if timeWords[name] == "" {
			diag.Failf("to_string() does not support the pattern at %q in %q; put plain text in double quotes", token, format)
		}
		word := moment.Format(timeWords[name])
		if padded && (name == "MONTH" || name == "DAY") {
			word = fmt.Sprintf("%-9s", word)
		}
		switch written {
		case name:
			return strings.ToUpper(word)
		case strings.ToLower(name):
			return strings.ToLower(word)
		}
		return word
	})
}
