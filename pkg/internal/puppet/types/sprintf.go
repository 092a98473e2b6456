package types

import (
	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

// Sprintf is Ruby's sprintf over Puppet's values. The string keys of a hash serve as names.
func Sprintf(account *budget.Budget, format string, args ...value.Value) string {
	return must(rubyfmt.Sprintf(account, format, mapped(args, func(v value.Value) rubyfmt.Arg { return formatArg{v} })...))
}

type formatArg struct{ value.Value }

func (a formatArg) ToS() string { return value.RubyText(a.Value) }

func (a formatArg) Inspect() string {
	switch v := a.Value.(type) {
	case SemVer:
		return v.String()
	case URI:
		panic(diag.Decline("Ruby's inspection of a URI"))
	case SemVerRange:
		return v.Canonical()
	case value.Rich, value.Binary, value.Type, *value.Deferred, *value.Iterator:
		panic(diag.Decline("Ruby's inspection of a %s, which shows an address in memory", value.TypeName(v)))
	case *value.Opaque:
		if v.Class != "Symbol" && v.Class != "Integer" {
			panic(diag.Decline("Ruby's inspection of a %s", v.Class))
		}
	}
	return value.Inspect(a.Value)
}

func (a formatArg) Scalar() rubyfmt.Scalar {
	switch v := a.Value.(type) {
	case value.String:
		return rubyfmt.StringArg(string(v))
	case value.Float:
		return rubyfmt.FloatArg(float64(v))
	case *value.Hash:
		return rubyfmt.Scalar{Kind: rubyfmt.KindHash, Text: "Hash"}
	}
	if n := BigInteger(a.Value); n != nil {
		return rubyfmt.Scalar{Kind: rubyfmt.KindInteger, Integer: n}
	}
	return rubyfmt.Scalar{Text: value.TypeName(a.Value)}
}

func (a formatArg) Key(name string) (rubyfmt.Arg, bool) {
	v := a.Value.(*value.Hash).Field(name)
	return formatArg{v}, v != nil
}
