package timefmt

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"troupe/pkg/internal/diag"
)

// Fields is what Strptime found.
type Fields struct {
	// Values has the keys of DateTime._strptime: "year", "mon", "mday", "yday",
	// "hour", "min", "sec", "wday", "cwyear", "cweek", "cwday", "wnum0", "wnum1",
	// "seconds" (since 1970, rounded down) and "offset" (seconds east of UTC). In
	// place of fractions it has "nsec" for sec_fraction, and "msec" for that of %Q.
	Values map[string]int64
	// Zone is the zone as written. Values has no offset if that is no known zone.
	Zone     string
	Leftover string
}

// Strptime is DateTime._strptime. It reports false if text does not fit the
// format. A rare name of a zone, or a number beyond 64 bits, declines the compile.
func Strptime(format, text string) (Fields, bool) {
	s := scanner{Fields: Fields{Values: map[string]int64{}, Leftover: text}}
	if !s.scan(format) {
		return Fields{}, false
	}
	century, hasCentury := s.Values["century"]
	for _, key := range [...]string{"year", "cwyear"} {
		if _, ok := s.Values[key]; ok && hasCentury {
			s.Values[key] += century * 100
		}
	}
	half, hasHalf := s.Values["half"]
	if hour, ok := s.Values["hour"]; ok && hasHalf {
		s.Values["hour"] = hour%12 + half
	}
	delete(s.Values, "century")
	delete(s.Values, "half")
	return s.Fields, true
}

type scanner struct{ Fields }

const spaces = " \t\n\v\f\r"

// bounded describes the verbs that read a small number.
var bounded = map[byte]struct {
	key       string
	digits    int
	low, high int64
	spaced    bool // a space may stand for the first digit
}{
	'd': {"mday", 2, 1, 31, true}, 'e': {"mday", 2, 1, 31, true}, 'H': {"hour", 2, 0, 24, true}, 'k': {"hour", 2, 0, 24, true},
	'I': {"hour", 2, 1, 12, true}, 'l': {"hour", 2, 1, 12, true}, 'U': {"wnum0", 2, 0, 53, true}, 'W': {"wnum1", 2, 0, 53, true},
	'j': {"yday", 3, 1, 366, false}, 'M': {"min", 2, 0, 59, false}, 'm': {"mon", 2, 1, 12, false}, 'S': {"sec", 2, 0, 60, false},
	'u': {"cwday", 1, 1, 7, false}, 'V': {"cweek", 2, 1, 53, false}, 'w': {"wday", 1, 0, 6, false},
	'y': {"year", 2, 0, 99, false}, 'g': {"cwyear", 2, 0, 99, false},
}

func (s *scanner) scan(format string) bool {
	for format != "" {
		size, ok := 1, true
		switch c := format[0]; {
		case strings.IndexByte(spaces, c) >= 0:
			s.Leftover = strings.TrimLeft(s.Leftover, spaces)
		case s.Leftover == "":
			return false
		case c != '%' || len(format) == 1:
			ok = s.take(format[:1])
		default:
			size, ok = s.directive(format)
		}
		if !ok {
			return false
		}
		format = format[size:]
	}
	return true
}

func (s *scanner) take(prefix string) (found bool) {
	s.Leftover, found = strings.CutPrefix(s.Leftover, prefix)
	return found
}

func (s *scanner) directive(format string) (size int, ok bool) {
	rest := format[1:]
	if bare := strings.TrimLeft(rest, ":"); strings.HasPrefix(bare, "z") && len(rest)-len(bare) <= 3 {
		rest = bare
	} else if c := rest[0]; (c == 'E' || c == 'O') && takesModifier(c, rest[1:]) {
		rest = rest[1:]
	}
	return len(format) - len(rest) + 1, s.convert(rest[0], startsWithNumber(rest[1:]))
}

// startsWithNumber reports whether format reads digits first, which limits the field before it.
func startsWithNumber(format string) bool {
	verb, isDirective := strings.CutPrefix(format, "%")
	if !isDirective {
		return countDigits(format, 1) == 1
	}
	if strings.HasPrefix(verb, "E") || strings.HasPrefix(verb, "O") {
		verb = verb[1:]
	}
	return verb != "" && strings.IndexByte("CDdeFGgHIjkLlMmNQRrSsTUuVvWwXxYy", verb[0]) >= 0
}

func (s *scanner) convert(verb byte, beforeNumber bool) bool {
	if field, ok := bounded[verb]; ok {
		if field.spaced && s.take(" ") {
			field.digits--
		}
		value, ok := s.number(field.digits)
		s.Values[field.key] = value
		if _, has := s.Values["century"]; !has && (verb == 'y' || verb == 'g') {
			s.Values["century"] = 20
			if value >= 69 {
				s.Values["century"] = 19
			}
		}
		return ok && field.low <= value && value <= field.high
	}
	most := func(digits int) int {
		if beforeNumber {
			return digits
		}
		return math.MaxInt
	}
	switch verb {
	case 'A', 'a':
		return s.name("wday", 0, 6, func(n int) string { return time.Weekday(n).String() })
	case 'B', 'b', 'h':
		return s.name("mon", 1, 12, func(n int) string { return time.Month(n).String() })
	case 'C':
		return s.signed("century", most(2))
	case 'Y':
		delete(s.Values, "century")
		return s.signed("year", most(4))
	case 'G':
		delete(s.Values, "century")
		return s.signed("cwyear", most(4))
	case 's', 'Q':
		return s.epoch(verb == 'Q')
	case 'L':
		return s.fraction(most(3))
	case 'N':
		return s.fraction(most(9))
	case 'p', 'P':
		return s.half()
	case 'z', 'Z':
		return s.zone()
	case 'n', 't':
		return s.scan(" ")
	case 'v':
		return s.scan("%e-%b-%Y")
	case '%':
		return s.take("%")
	}
	if verb < 128 && composites[verb] != "" {
		return s.scan(composites[verb])
	}
	return s.take(string([]byte{'%', verb}))
}

func (s *scanner) digits(most int) string {
	digits := s.Leftover[:countDigits(s.Leftover, most)]
	s.Leftover = s.Leftover[len(digits):]
	return digits
}

func (s *scanner) number(most int) (int64, bool) {
	digits := s.digits(most)
	value, err := strconv.ParseInt(digits, 10, 56)
	if err != nil && digits != "" {
		panic(diag.Decline("strptime of a huge number"))
	}
	return value, digits != ""
}

func (s *scanner) sign() int64 {
	if !s.take("+") && s.take("-") {
		return -1
	}
	return 1
}

func (s *scanner) signed(key string, most int) bool {
	sign := s.sign()
	value, ok := s.number(most)
	s.Values[key] = sign * value
	return ok
}

func (s *scanner) epoch(inMilliseconds bool) bool {
	ok := !s.take("+") && s.signed("seconds", math.MaxInt)
	delete(s.Values, "msec")
	if inMilliseconds {
		t := time.UnixMilli(s.Values["seconds"])
		s.Values["seconds"], s.Values["msec"] = t.Unix(), int64(t.Nanosecond()/1e6)
	}
	return ok
}

func (s *scanner) fraction(most int) bool {
	sign, digits := s.sign(), s.digits(most)
	value, _ := strconv.ParseInt((digits + "000000000")[:9], 10, 64)
	s.Values["nsec"] = sign * value
	return digits != ""
}

func (s *scanner) takeFolded(word string) bool {
	return len(s.Leftover) >= len(word) && strings.EqualFold(s.Leftover[:len(word)], word) && s.take(s.Leftover[:len(word)])
}

func (s *scanner) name(key string, first, last int, nameOf func(int) string) bool {
	for n := first; n <= last; n++ {
		if name := nameOf(n); s.takeFolded(name) || s.takeFolded(name[:3]) {
			s.Values[key] = int64(n)
			return true
		}
	}
	return false
}

func (s *scanner) half() bool {
	for i, word := range [...]string{"am", "pm", "a.m.", "p.m."} {
		if s.takeFolded(word) {
			s.Values["half"] = int64(i % 2 * 12)
			return true
		}
	}
	return false
}

var zoneText = regexp.MustCompile(`(?i)\A(?:(?:gmt|utc?)?[-+]\d+(?:[,.:]\d+(?::\d+)?)?|[a-z.\s]+(?:standard|daylight)\s+time\b|[a-z]+(?:\sdst)?\b)`)

func (s *scanner) zone() bool {
	s.Zone = zoneText.FindString(s.Leftover)
	if s.Zone == "" {
		return false
	}
	s.take(s.Zone)
	delete(s.Values, "offset")
	if offset, ok := ZoneOffset(s.Zone); ok {
		s.Values["offset"] = int64(offset)
	}
	return true
}
