package yaml

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"troupe/pkg/internal/rubyfmt"
	"troupe/pkg/internal/timefmt"
)

var classOfScalarTag = map[string]string{
	"!ruby/object:BigDecimal": "BigDecimal", "!ruby/object:DateTime": "DateTime", "!ruby/object:Complex": "Complex",
	"!ruby/object:Rational": "Rational", "!ruby/regexp": "Regexp", "!ruby/range": "Range",
	"!ruby/class": "Class", "!ruby/module": "Module", "!ruby/encoding": "Encoding",
}

var classOfKind = [Object + 1]string{Symbol: "Symbol", Date: "Date", Time: "Time"}

func (b *builder) scalar(v *Value, n *node) {
	v.Kind, v.Text = String, n.text
	switch tag := n.tag; {
	case tag == "":
		if !n.quoted {
			b.plain(v, n)
		}
	case tag == "!!str" || tag == "!str" || tag == "!ruby/string":
	case tag == "!!binary" || tag == "!binary":
		v.Kind, v.Text = Binary, rubyfmt.DecodeBase64(n.text)
	case tag == "!!float" || tag == "!float":
		b.plain(v, n)
		if !toFloat(v) {
			refuse(n, "ArgumentError", "this is tagged as a float, but is not a number")
		}
	case strings.HasPrefix(tag, "!ruby/sym"):
		b.permit(n, "Symbol")
		v.Kind = Symbol
	case classOfScalarTag[tag] != "":
		b.object(v, n, classOfScalarTag[tag])
	case classAfter(tag, "!str:", "!ruby/string:") != "":
		b.object(v, n, classAfter(tag, "!str:", "!ruby/string:"))
	default: // Psych ignores other tags, and with them the quotes
		b.plain(v, n)
	}
}

func (b *builder) plain(v *Value, n *node) {
	class, ok := resolve(v)
	if class != "" {
		b.permit(n, class)
	}
	if !ok {
		refuse(n, "ArgumentError", "this looks like a number, but has no digits; quote it to make it a string")
	}
}

// Resolve returns what Psych makes of text as a plain scalar. A writer of YAML
// must quote a string unless this gives a String.
func Resolve(text string) Value {
	v := Value{Kind: String, Text: text}
	resolve(&v)
	return v
}

var (
	timeForm        = regexp.MustCompile(`^(-?\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|\s+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:\s*(Z|[-+]\d\d?:?(?:\d\d)?))?$`)
	zoneForm        = regexp.MustCompile(`^([-+]\d\d?):?(\d\d?)?`)
	dateForm        = regexp.MustCompile(`^(\d{4})-(1[012]|0?\d)-([12]\d|3[01]|0?\d)$`)
	sexagesimalForm = regexp.MustCompile(`^[-+]?\d[\d_]*(?::[0-5]?\d){1,2}(\.[\d_]*)?$`)
	floatForm       = regexp.MustCompile(`^[-+]?(?:\d[\d_,]*)?\.\d*(?:[eE][-+]\d+)?$`)
	integerForm     = regexp.MustCompile(`^[-+]?(?:0b[01_,]+|0[0-7_,]+|0|[1-9](?:[,_]?\d)*|0x[\da-fA-F_,]+)$`)
	otherWordLine   = regexp.MustCompile(`(?im)^[^ytonf~]`)
	separators      = strings.NewReplacer(",", "", "_", "")
)

// resolve gives a String the type that its text has. It returns the class that
// Ruby needs leave to load, which it asks for even if the date proves to be no date.
func resolve(v *Value) (class string, ok bool) {
	text := v.Text
	switch {
	case text == "":
		v.Kind = Null
	case strings.Contains(text, "\n"):
		if len(text) <= len("false") && strings.ContainsAny(text[:1], "ytonfYTONF~") && !otherWordLine.MatchString(text) {
			resolveWord(v, strings.Split(text, "\n")...) // Psych's patterns match any one line
		}
	case text[0] == ':':
		resolveSymbol(v)
	case !strings.ContainsAny(text[:1], "0123456789+-."):
		if len(text) <= len("false") {
			resolveWord(v, text)
		}
	default:
		return resolveNumeral(v)
	}
	return classOfKind[v.Kind], true
}

func resolveWord(v *Value, lines ...string) {
	if v.Text == "~" {
		v.Kind = Null
	}
	for _, line := range lines {
		switch strings.ToLower(line) {
		case "null":
			v.Kind = Null
		case "yes", "true", "on":
			v.Kind, v.Bool = Bool, true
		case "no", "false", "off":
			v.Kind = Bool
		}
	}
}

func resolveSymbol(v *Value) {
	name := v.Text[1:]
	if name == "" {
		return
	}
	if quote := name[0]; quote == '"' || quote == '\'' {
		if end := strings.LastIndexByte(name, quote); end > 0 {
			name = strings.TrimPrefix(name[1:end], ":")
		}
	}
	v.Kind, v.Text = Symbol, name
}

func resolveNumeral(v *Value) (class string, ok bool) {
	text := v.Text
	if integerForm.MatchString(text) {
		number, ok := new(big.Int).SetString(separators.Replace(text), 0)
		if ok {
			setInteger(v, number)
		}
		return "", ok
	}
	if floatForm.MatchString(text) {
		if strings.TrimLeft(text, "+-") == "." {
			return "", true
		}
		number, ok := parseFloat(separators.Replace(text))
		if ok {
			v.Kind, v.Float = Float, number
		}
		return "", ok
	}
	if parts := timeForm.FindStringSubmatch(text); parts != nil {
		resolveTime(v, parts[1:])
		return "Time", true
	}
	if parts := dateForm.FindStringSubmatch(text); parts != nil {
		month, day := time.Month(leadingInt(parts[2])), leadingInt(parts[3])
		if date := time.Date(leadingInt(parts[1]), month, day, 0, 0, 0, 0, time.UTC); date.Month() == month && date.Day() == day {
			v.Kind, v.Time = Date, &date
		}
		return "Date", true
	}
	if parts := sexagesimalForm.FindStringSubmatch(text); parts != nil {
		resolveSexagesimal(v, parts[1] != "")
		return "", true
	}
	switch strings.ToLower(text) {
	case ".inf", "+.inf":
		v.Kind, v.Float = Float, math.Inf(1)
	case "-.inf":
		v.Kind, v.Float = Float, math.Inf(-1)
	case ".nan":
		v.Kind, v.Float = Float, math.NaN()
	}
	return "", true
}

func setInteger(v *Value, number *big.Int) {
	if number.IsInt64() {
		v.Kind, v.Int = Int, number.Int64()
	} else {
		v.Kind, v.Big = BigInt, number
	}
}

// parseFloat accepts a number beyond the range of a float, as an infinity.
func parseFloat(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil || math.IsInf(number, 0)
}

var decimalForm = regexp.MustCompile(`^\s*[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?\s*$`)

func toFloat(v *Value) bool {
	switch v.Kind {
	case Float:
	case Int:
		v.Float = float64(v.Int)
	case BigInt:
		v.Float, _ = v.Big.Float64()
	case String:
		if !decimalForm.MatchString(v.Text) {
			return false
		}
		v.Float, _ = parseFloat(strings.TrimSpace(v.Text))
	default:
		return false
	}
	v.Kind = Float
	return true
}

// leadingInt reads digits that a pattern has vouched for; none make 0.
func leadingInt(digits string) int {
	number, _ := strconv.Atoi(digits)
	return number
}

// resolveSexagesimal keeps two quirks of Psych: the first part counts hours even
// if there are only two, and a sign applies to that part alone.
func resolveSexagesimal(v *Value, fractional bool) {
	whole, real, weight := new(big.Int), 0.0, int64(3600)
	for part := range strings.SplitSeq(v.Text, ":") {
		part, _, _ = strings.Cut(part, "__") // where String#to_i stops
		part, _, _ = strings.Cut(part, "._")
		part = separators.Replace(part)
		if fractional {
			number, _ := parseFloat(part)
			real += number * float64(weight)
		} else if number, ok := new(big.Int).SetString(part, 10); ok {
			whole.Add(whole, number.Mul(number, big.NewInt(weight)))
		}
		weight /= 60
	}
	if fractional {
		v.Kind, v.Float = Float, real
	} else {
		setInteger(v, whole)
	}
}

func resolveTime(v *Value, parts []string) {
	var field [6]int
	for i := range field {
		field[i] = leadingInt(parts[i])
	}
	month, day, hour, minute, second := field[1], field[2], field[3], field[4], field[5]
	if month < 1 || month > 12 || day < 1 || day > 31 || minute > 59 || second > 60 || hour > 24 || hour == 24 && minute+second > 0 {
		return
	}
	zone := time.UTC
	if digits := zoneForm.FindStringSubmatch(parts[7]); digits != nil {
		offset, minutes := leadingInt(digits[1])*3600, leadingInt(digits[2])*60
		if offset < 0 {
			minutes = -minutes
		}
		if offset += minutes; max(offset, -offset) >= 24*3600 {
			return
		}
		zone = time.FixedZone("", offset)
	}
	moment := time.Date(field[0], time.Month(month), day, hour, minute, second, leadingInt((parts[6] + "000000000")[:9]), zone)
	if parts[7] == "" {
		moment = moment.In(timefmt.Local)
	}
	v.Kind, v.Time = Time, &moment
}
