package types

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/rubyfmt"
)

func scalarConversions() []conversion {
	const (
		prefixed = `0[xX][0-9A-Fa-f]+|0[bB][01]+`
		others   = `Numeric, Boolean, Timespan, Timestamp]`
		integral = `Variant[Pattern[/\A[+-]?\s*(?:\d+|` + prefixed + `)\z/], ` + others
		numeric  = `Variant[Pattern[/\A[+-]?\s*(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE]-?\d+)?|0[0-7]+|` + prefixed + `)\z/], ` + others
		radix    = `Variant[Default, Integer[2, 2], Integer[8, 8], Integer[10, 10], Integer[16, 16]]`
		format   = `Pattern[/^%[\s\[+#0{<(|-]*(?:[1-9][0-9]*)?(?:\.[0-9]+)?[a-zA-Z]$/]`
	)
	return []conversion{
		{kInteger, integral + `, ` + radix + `, Boolean, 1, 3`, newInteger},
		{kInteger, `Struct[{from => ` + integral + `, Optional[radix] => ` + radix + `, Optional[abs] => Boolean}]`, byName(newInteger, "from", "radix", "abs")},
		{kFloat, numeric + `, Boolean, 1, 2`, newFloat},
		{kFloat, `Struct[{from => ` + numeric + `, Optional[abs] => Boolean}]`, byName(newFloat, "from", "abs")},
		{kNumeric, numeric + `, Boolean, 1, 2`, newNumeric},
		{kNumeric, `Struct[{from => ` + numeric + `, Optional[abs] => Boolean}]`, byName(newNumeric, "from", "abs")},
		{kBoolean, `Variant[Integer, Float, Boolean, Enum['false', 'true', yes, no, y, n, true]]`, newBoolean},
		{kString, `Any, Variant[Default, String[1], Hash[Type, Variant[` + format + `, Struct[{Optional[format] => ` + format + `,
			Optional[separator] => String, Optional[separator2] => String, Optional[string_formats] => Hash[Type, ` + format + `]}]]]], 1, 2`,
			func(env Env, args []value.Value) value.Value {
				return value.String(env.Format(args[0], optional(args, 1)))
			}},
		{kRegexp, `String, Boolean, 1, 2`, newRegexp},
		{kType, `String[1]`, func(_ Env, args []value.Value) value.Value {
			return must(Parse(optionalText(args, 0), coreResourceType))
		}},
		{kSensitive, `Any`, newSensitive},
		{kNotUndef, `Any`, func(_ Env, args []value.Value) value.Value { return args[0] }},
	}
}

// Integer returns n as a value. Beyond 64 bits that is an Opaque, as Ruby can make such numbers and pass them on.
func Integer(n *big.Int) value.Value {
	if n.IsInt64() {
		return value.Int(n.Int64())
	}
	return &value.Opaque{Class: "Integer", Text: n.String(), Payload: n}
}

// Truncate returns the integer part of x.
func Truncate(x float64) value.Value {
	switch {
	case math.Abs(x) < 1<<62:
		return value.Int(x)
	case math.IsNaN(x) || math.IsInf(x, 0):
		diag.Failf("%s has no Integer value", rubyfmt.Float(x))
	}
	whole, _ := big.NewFloat(x).Int(nil)
	return Integer(whole)
}

// BigInteger returns an integer of any size, or nil if v is not one.
func BigInteger(v value.Value) *big.Int {
	if n, ok := v.(value.Int); ok {
		return big.NewInt(int64(n))
	} else if huge := hugeInteger(v); huge != nil {
		return rubyfmt.ToI(huge.Text, 10)
	}
	return nil
}

// Abs returns a number without its sign.
func Abs(number value.Value) value.Value {
	switch n := number.(type) {
	case value.Float:
		return value.Float(math.Abs(float64(n)))
	case value.Int:
		if n > math.MinInt64 {
			return max(n, -n)
		}
	}
	n := BigInteger(number)
	return Integer(n.Abs(n))
}

func absIf(wanted, number value.Value) value.Value {
	if value.Truthy(wanted) {
		return Abs(number)
	}
	return number
}

// closeSign removes the blanks that may follow a sign.
func closeSign(text string) string {
	if text[0] == '+' || text[0] == '-' {
		return text[:1] + rubyfmt.LeftStrip(text[1:])
	}
	return text
}

func newInteger(_ Env, args []value.Value) value.Value {
	n := args[0]
	switch from := n.(type) {
	case value.String:
		radix, _ := optional(args, 1).(value.Int)
		parsed, ok := rubyfmt.ParseInteger(closeSign(string(from)), int(radix))
		if !ok {
			diag.Failf("cannot make an Integer from %s: it has a digit that its radix lacks", show(from))
		}
		n = Integer(parsed)
	case value.Float:
		n = Truncate(float64(from))
	case value.Bool:
		n = oneIf(from)
	case Timespan, Timestamp:
		length, _ := lengthOf(from)
		n = value.Int(length.Seconds)
	}
	return absIf(optional(args, 2), n)
}

func oneIf(b value.Bool) value.Int {
	if b {
		return 1
	}
	return 0
}

func newFloat(_ Env, args []value.Value) value.Value {
	return absIf(optional(args, 1), value.Float(toFloat(args[0])))
}

func toFloat(from value.Value) float64 {
	if length, isTime := lengthOf(from); isTime {
		return length.Float()
	}
	switch from := from.(type) {
	case value.Bool:
		return float64(oneIf(from))
	case value.String:
		if lower := strings.ToLower(string(from)); strings.HasPrefix(lower, "0b") {
			return toFloat(Integer(rubyfmt.ToI(lower, 0)))
		}
		x, ok := rubyfmt.ParseFloat(closeSign(string(from)))
		if !ok || from == "0" { // Puppet trips over a lone zero
			diag.Failf("cannot make a Float from %s", show(from))
		}
		return x
	case *value.Opaque:
		return rubyfmt.ToF(from.Text)
	}
	x, _ := value.AsFloat(from)
	return x
}

func newNumeric(env Env, args []value.Value) value.Value {
	n := args[0]
	switch from := n.(type) {
	case Timespan, Timestamp:
		n = value.Float(toFloat(from))
	case value.Bool:
		n = oneIf(from)
	case value.String:
		text := strings.ToLower(closeSign(string(from)))
		switch x := rubyfmt.ToF(text); {
		case strings.Index(text, "0b") > 0 && !strings.Contains(text, "x"), math.IsInf(x, 0):
			diag.Failf("cannot make a Numeric from %s", show(from))
		case strings.ContainsAny(text, ".e") && !strings.Contains(text, "x"):
			n = value.Float(x)
		default:
			n = newInteger(env, args[:1])
		}
	}
	return absIf(optional(args, 1), n)
}

func newBoolean(_ Env, args []value.Value) value.Value {
	if word, ok := args[0].(value.String); ok {
		return value.Bool(strings.ContainsAny(string(word[:1]), "tTyY"))
	}
	return value.Bool(toFloat(args[0]) != 0)
}

func newRegexp(_ Env, args []value.Value) value.Value {
	source := optionalText(args, 0)
	if value.Truthy(optional(args, 1)) {
		source = regex.Escape(source)
	}
	return value.NewRegexp(source)
}

func newSensitive(_ Env, args []value.Value) value.Value {
	if args[0].Kind() == value.KindSensitive {
		return args[0]
	}
	return measured(&value.Sensitive{Value: args[0]})
}

var coreResourceTypes = strings.Fields("Component Exec File Filebucket Group Node Notify Package Resources Schedule Service Stage Tidy User Whit")

// coreResourceType resolves all that Type('Name') can see: it knows no environment.
func coreResourceType(name string) value.Type {
	if name = value.Capitalize(name); slices.Contains(coreResourceTypes, name) {
		return &value.Ref{Type: name}
	}
	return nil
}
