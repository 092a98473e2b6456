package types

import (
	"math/big"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types/semver"
	"troupe/pkg/internal/puppet/types/span"
	"troupe/pkg/internal/puppet/types/uri"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

func richConversions() []conversion {
	const (
		formats   = `Variant[String[2], Array[String[2], 1]]`
		parts     = `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`
		qualifier = `Pattern[/\A` + parts + `\Z/]`
		version   = `Pattern[/\A(?:(?:0|[1-9]\d*)\.){2}(?:0|[1-9]\d*)(?:-` + parts + `)?(?:\+` + parts + `)?\Z/]`
		end       = `Variant[Default, SemVer]`
		encoding  = `Enum['%b', '%u', '%B', '%s', '%r']`
		bytes     = `Array[Integer[0, 255]]`
	)
	return []conversion{
		{kTimespan, `Variant[Integer, Float]`, func(_ Env, args []value.Value) value.Value { return Timespan{secondsIn(args[0])} }},
		{kTimespan, `String[1], ` + formats + `, 1, 2`, parseTimespan},
		{kTimespan, `Integer, 4, 7`, timespanFromFields},
		{kTimespan, `Struct[{string => String[1], Optional[format] => ` + formats + `}]`, byName(parseTimespan, "string", "format")},
		{kTimespan, `Struct[{` + optionalMembers(timespanFields[:7], "Integer") + `Optional[negative] => Boolean}]`, byName(timespanFromFields, timespanFields...)},
		{kTimestamp, `0, 0`, now},
		{kTimestamp, `Variant[Integer, Float]`, func(_ Env, args []value.Value) value.Value { return Timestamp{secondsIn(args[0])} }},
		{kTimestamp, `String[1], ` + formats + `, String[1], 1, 3`, parseTimestamp},
		{kTimestamp, `Struct[{string => String[1], Optional[format] => ` + formats + `, Optional[timezone] => String[1]}]`, byName(parseTimestamp, "string", "format", "timezone")},
		{kSemVer, version, func(_ Env, args []value.Value) value.Value { return SemVer{must(semver.Parse(optionalText(args, 0)))} }},
		{kSemVer, `Integer[0], Integer[0], Integer[0], ` + qualifier + `, 3, 5`, newSemVer},
		{kSemVer, `Struct[{major => Integer[0], minor => Integer[0], patch => Integer[0], ` + optionalMembers([]string{"prerelease", "build"}, qualifier) + `}]`,
			byName(newSemVer, "major", "minor", "patch", "prerelease", "build")},
		{kSemVerRange, `String[1]`, func(_ Env, args []value.Value) value.Value {
			return SemVerRange{must(semver.ParseRange(optionalText(args, 0)))}
		}},
		{kSemVerRange, end + `, ` + end + `, Boolean, 2, 3`, newSemVerRange},
		{kSemVerRange, `Struct[{min => ` + end + `, Optional[max] => ` + end + `, Optional[exclude_max] => Boolean}]`, byName(newSemVerRange, "min", "max", "exclude_max")},
		{kBinary, `String, ` + encoding + `, 1, 2`, newBinary},
		{kBinary, bytes, newBinary},
		{kBinary, `Variant[Struct[{value => String, format => Optional[` + encoding + `]}], Struct[{value => ` + bytes + `}]]`, byName(newBinary, "value", "format")},
		{kURI, `String[1]`, func(_ Env, args []value.Value) value.Value { return URI{must(uri.Parse(optionalText(args, 0)))} }},
		{kURI, `Struct[{` + optionalMembers(uriParts[:3], "String[1]") + optionalMembers(uriParts[4:], "String[1]") + `Optional[port] => Integer[0]}]`, buildURI},
	}
}

func optionalMembers(names []string, t string) string {
	return strings.Join(mapped(names, func(name string) string { return "Optional[" + name + "] => " + t + ", " }), "")
}

func secondsIn(number value.Value) span.Span {
	if hugeInteger(number) != nil {
		return inRange(span.Span{}, span.ErrRange)
	}
	return inRange(span.Of(nanosIn(number)))
}

func formatsIn(v value.Value) []string {
	if v == nil {
		return nil
	}
	return mapped(value.AppendFlat(nil, v), value.Text)
}

func parseTimespan(_ Env, args []value.Value) value.Value {
	return Timespan{inRange(span.Parse(optionalText(args, 0), formatsIn(optional(args, 1))...))}
}

var timespanFields = []string{"days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds", "negative"}

func timespanFromFields(_ Env, args []value.Value) value.Value {
	total := new(big.Int)
	for i, unit := range []int64{span.Day, span.Hour, span.Minute, span.Second, span.Millisecond, span.Microsecond, 1} {
		if count := BigInteger(optional(args, i)); count != nil {
			total.Add(total, count.Mul(count, big.NewInt(unit)))
		}
	}
	if value.Truthy(optional(args, len(timespanFields)-1)) {
		total.Neg(total)
	}
	return Timespan{inRange(span.Of(total))}
}

func newSemVer(_ Env, args []value.Value) value.Value {
	number := func(i int) int64 {
		n, fits := args[i].(value.Int)
		if !fits {
			panic(diag.Decline("version numbers beyond 64 bits"))
		}
		return int64(n)
	}
	return SemVer{semver.New(number(0), number(1), number(2), optionalText(args, 3), optionalText(args, 4))}
}

func newSemVerRange(_ Env, args []value.Value) value.Value {
	ends := [2]semver.Version{semver.Min, semver.Max}
	for i := range ends {
		if version, ok := args[i].(SemVer); ok {
			ends[i] = version.Version
		}
	}
	return SemVerRange{semver.Between(ends[0], ends[1], value.Truthy(optional(args, 2)))}
}

func newBinary(_ Env, args []value.Value) value.Value {
	if bytes, ok := args[0].(*value.Array); ok {
		return value.Binary(mapped(bytes.Items, func(n value.Value) byte { return byte(n.(value.Int)) }))
	}
	text := optionalText(args, 0)
	switch optionalText(args, 1) {
	case "%s":
		if !utf8.ValidString(text) {
			diag.Failf("cannot make a Binary with %%s from a String that is not UTF-8")
		}
		return value.Binary(text)
	case "%r":
		return value.Binary(text)
	case "%b":
		return value.Binary(rubyfmt.DecodeBase64(text))
	case "%u":
		if text = strings.NewReplacer("-", "+", "_", "/").Replace(text); !strings.HasSuffix(text, "=") {
			text += "==="[:-len(text)&3]
		}
	}
	bytes, valid := rubyfmt.DecodeStrictBase64(text)
	if !valid {
		diag.Failf("cannot make a Binary from a String that is not valid Base64")
	}
	return value.Binary(bytes)
}

func buildURI(_ Env, args []value.Value) value.Value {
	given := args[0].(*value.Hash)
	part := func(name string) uri.Part {
		text, ok := given.Field(name).(value.String)
		return uri.Part{Text: string(text), Present: ok}
	}
	u := uri.URI{
		Scheme: part("scheme"), Userinfo: part("userinfo"), Host: part("host"), Port: uri.NoPort,
		Path: part("path"), Query: part("query"), Fragment: part("fragment"), Opaque: part("opaque"),
	}
	if port, ok := given.Field("port").(value.Int); ok {
		u.Port = int64(port)
	}
	switch scheme := strings.ToLower(u.Scheme.Text); scheme {
	case "ftp", "ldap", "ldaps", "mailto": // Ruby gives each its own parts
		panic(diag.Decline("making a URI of the scheme %s from a Hash", scheme))
	}
	if strings.Contains(u.Host.Text, ":") && u.Host.Text[0] != '[' {
		u.Host.Text = "[" + u.Host.Text + "]"
	}
	return URI{must(uri.Build(u))}
}
