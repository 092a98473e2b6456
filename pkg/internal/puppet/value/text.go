package value

import (
	"encoding/base64"
	"strconv"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/rubyfmt"
)

// Redacted is what stands for a Sensitive value in text.
const Redacted = "Sensitive [value redacted]"

// Text returns v as "${v}" shows it.
func Text(v Value) string {
	switch v := v.(type) {
	case String:
		return string(v)
	case UndefValue:
		return ""
	}
	return string(AppendText(nil, v))
}

// AppendText appends v as "${v}" shows it.
func AppendText(text []byte, v Value) []byte { return appendText(text, v, 0) }

func appendText(text []byte, v Value, depth int) []byte {
	switch v := v.(type) {
	case String:
		return append(text, v...)
	case UndefValue:
		return text
	case *Array:
		return appendList(text, v, depth, appendText)
	case *Hash:
		return appendPairs(text, v, " => ", depth, appendText)
	case *Regexp:
		return append(text, v.Literal()...)
	}
	return appendScalar(text, v)
}

// RubyText returns Ruby's to_s of v, which Puppet's functions often use.
func RubyText(v Value) string {
	switch v := v.(type) {
	case *Array, *Hash:
		return Inspect(v)
	case *Regexp:
		return v.String()
	case UndefValue:
		v.WantNil()
	}
	return Text(v)
}

// Inspect returns Ruby's inspect of v. It suits messages too: a Sensitive stays hidden.
func Inspect(v Value) string { return string(appendInspect(nil, v, 0)) }

func appendInspect(text []byte, v Value, depth int) []byte {
	switch v := v.(type) {
	case String:
		return append(text, rubyfmt.Inspect(string(v))...)
	case UndefValue:
		v.WantNil()
		return append(text, "nil"...)
	case DefaultValue:
		return append(text, ":default"...)
	case *Array:
		return appendList(text, v, depth, appendInspect)
	case *Hash:
		return appendPairs(text, v, "=>", depth, appendInspect)
	case *Regexp:
		return append(text, v.Inspect()...)
	case *Sensitive:
		return append(text, "#<"+Redacted+">"...)
	case *Opaque:
		if v.Class == "Symbol" {
			text = append(text, ':')
		}
	}
	return appendScalar(text, v)
}

func appendScalar(text []byte, v Value) []byte {
	switch v := v.(type) {
	case Int:
		return strconv.AppendInt(text, int64(v), 10)
	case Bool:
		return strconv.AppendBool(text, bool(v))
	case Float:
		return append(text, rubyfmt.Float(float64(v))...)
	case DefaultValue:
		return append(text, "default"...)
	case *Sensitive:
		return append(text, Redacted...)
	case Binary:
		return base64.StdEncoding.AppendEncode(text, []byte(v))
	case *Deferred:
		return appendLiteral(text, v, 0)
	case *Iterator:
		if v.Element == nil || v.Element.String() == "Any" {
			panic(diag.Decline("the text of an Iterator over a tree, which shows an address in memory"))
		}
		return append(text, "Iterator["+v.Element.String()+"]-Value"...)
	case *Opaque:
		if v.IsBytes {
			panic(diag.Decline("the text of a Ruby object whose to_s gives bytes, as a Struct's does"))
		}
		return append(text, v.Text...)
	case Type:
		return append(text, v.String()...)
	case Rich:
		return append(text, v.String()...)
	}
	panic(diag.Errorf(diag.Internal, "no text for a %T", v))
}

// appendLiteral writes v as Puppet source, the way that objects show their attributes.
func appendLiteral(text []byte, v Value, depth int) []byte {
	switch v := v.(type) {
	case String:
		return append(text, Quote(string(v))...)
	case UndefValue:
		return append(text, "undef"...)
	case *Array:
		return appendList(text, v, depth, appendLiteral)
	case *Hash:
		return appendPairs(text, v, " => ", depth, appendLiteral)
	case *Deferred:
		text = append(append(text, "Deferred({'name' => "...), Quote(v.Name)...)
		if v.Args != nil {
			text = appendLiteral(append(text, ", 'arguments' => "...), v.Args, depth+1)
		}
		return append(text, "})"...)
	case Binary:
		return append(text, "Instance of Binary"...)
	case *Sensitive:
		if v.Value.Kind() > KindString {
			panic(diag.Decline("the text of a Deferred that holds a Sensitive %s", TypeName(v.Value)))
		}
		return append(text, "Instance of Sensitive["+TypeName(v.Value)+"]"...)
	case *Ref:
		if v.Plain {
			panic(diag.Decline("the text of a Deferred that holds a reference from a parameter"))
		}
	case Rich, Type, *Iterator, *Opaque:
		panic(diag.Decline("the text of a Deferred that holds a %s", TypeName(v)))
	}
	return appendText(text, v, depth)
}

type appender func(text []byte, v Value, depth int) []byte

func appendList(text []byte, array *Array, depth int, element appender) []byte {
	budget.CheckNesting(depth)
	text = append(text, '[')
	for i, item := range array.Items {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = element(text, item, depth+1)
		budget.CheckString(len(text))
	}
	return append(text, ']')
}

func appendPairs(text []byte, hash *Hash, arrow string, depth int, element appender) []byte {
	budget.CheckNesting(depth)
	text = append(text, '{')
	for i, entry := range hash.entries {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = append(element(text, entry.Key, depth+1), arrow...)
		text = element(text, entry.Value, depth+1)
		budget.CheckString(len(text))
	}
	return append(text, '}')
}
