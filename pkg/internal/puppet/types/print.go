package types

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/puppet/types/semver"
	"troupe/pkg/internal/puppet/types/span"
	"troupe/pkg/internal/puppet/value"
)

// String returns the type as interpolation shows it. An alias or an Object type
// is spelled out, unless it is part of another type.
func (t *dataType) String() string {
	p := printer{expand: t.kind == kAlias || t.kind == kObject && t.args == nil}
	p.dataType(t)
	return p.String()
}

// brief is String with nothing spelled out.
func (t *dataType) brief() string {
	var p printer
	p.dataType(t)
	return p.String()
}

// printer writes types, and the values in them, as Puppet source.
type printer struct {
	strings.Builder
	expand   bool
	open     []*dataType // the aliases being spelled out
	indented bool        // hashes and long arrays take several lines
	level    int
	depth    int
}

// bareWord is text that a printer does not quote.
type bareWord string

func (bareWord) Kind() value.Kind { return value.KindOpaque }

func (p *printer) dataType(t *dataType) {
	switch {
	case t.kind == kAlias:
		p.WriteString(t.name)
		if p.expand && Named(t.name) == nil && !slices.Contains(p.open, t) {
			p.open = append(p.open, t)
			p.WriteString(" = ")
			p.value(t.elem)
			p.open = p.open[:len(p.open)-1]
		}
		return
	case t.kind == kObject && t.args == nil && p.expand:
		p.expand = false
		p.WriteString("Object[")
		p.value(t.definition())
		p.WriteString("]")
		p.expand = true
		return
	case t.kind == kClass, t.kind == kResource:
		p.WriteString(t.public().String())
		return
	}
	p.WriteString(t.label())
	if parameters := t.parameters(); len(parameters) > 0 {
		p.list(parameters, false)
	}
}

// parameters returns what stands between the brackets after the type's name.
func (t *dataType) parameters() []value.Value {
	switch t.kind {
	case kInteger:
		return t.bounds.parameters()
	case kFloat:
		return limits(value.Float(t.min), value.Float(t.max), !math.IsInf(t.min, -1), !math.IsInf(t.max, 1))
	case kString, kCollection:
		return t.size()
	case kBoolean:
		if t.exact {
			return []value.Value{value.Bool(t.flag)}
		}
	case kEnum:
		words := value.Strings(t.words).Items
		if t.flag {
			return append(words, value.Bool(true))
		}
		return words
	case kPattern, kRegexp:
		return mapped(t.regexps, func(re *value.Regexp) value.Value { return re })
	case kArray, kHash:
		return t.containerParameters()
	case kVariant, kTuple:
		if len(t.parts) > 0 {
			return append(asValues(t.parts), t.size()...)
		}
	case kStruct:
		if len(t.fields) > 0 {
			return []value.Value{value.HashOf(mapped(t.fields, field.entry))}
		}
	case kOptional, kNotUndef, kType, kIterable, kIterator, kSensitive, kInit:
		return t.wrapperParameters()
	case kCallable:
		return t.callableParameters()
	case kTimespan, kTimestamp:
		return t.timeParameters()
	case kSemVer:
		return mapped(t.ranges, func(r semver.Range) value.Value { return SemVerRange{r} })
	case kURI:
		if t.uri != nil {
			return []value.Value{t.uri}
		}
	case kRuntime:
		if t.name != "" {
			return []value.Value{bareWord(t.name), value.String(t.text)}
		}
	case kReference:
		return []value.Value{value.String(t.text)}
	case kObject:
		return t.args
	}
	return nil
}

func asValues(parts []*dataType) []value.Value {
	return mapped(parts, func(part *dataType) value.Value { return part })
}

func limits(low, high value.Value, hasLow, hasHigh bool) []value.Value {
	switch {
	case hasLow && hasHigh:
		return []value.Value{low, high}
	case hasLow:
		return []value.Value{low}
	case hasHigh:
		return []value.Value{value.Default, high}
	}
	return nil
}

func (b bounds) parameters() []value.Value {
	return limits(value.Int(b.min), value.Int(b.max), b.hasMin, b.hasMax)
}

func (t *dataType) size() []value.Value {
	if !t.bounded {
		return nil
	}
	return t.bounds.parameters()
}

func (t *dataType) containerParameters() []value.Value {
	switch {
	case t.bounds == exactly(0):
		return t.size()
	case t.equal(bare[t.kind]):
		return nil
	case t.kind == kHash:
		return append([]value.Value{t.key, t.elem}, t.size()...)
	}
	return append([]value.Value{t.elem}, t.size()...)
}

func (t *dataType) wrapperParameters() []value.Value {
	switch {
	case t.elem == nil, t.kind == kSensitive && t.elem.kind == kAny:
		return nil
	case t.kind == kInit:
		return append([]value.Value{t.elem}, t.args...)
	case t.elem.kind == kString && t.elem.exact && (t.kind == kOptional || t.kind == kNotUndef):
		return []value.Value{value.String(t.elem.text)}
	}
	return []value.Value{t.elem}
}

func (t *dataType) callableParameters() (list []value.Value) {
	if t.params != nil {
		size := t.params.size()
		if len(t.params.parts) == 0 {
			size = exactly(0).parameters()
		}
		list = append(asValues(slices.DeleteFunc(slices.Clone(t.params.parts), bare[kUnit].equal)), size...)
		if t.block != nil {
			list = append(list, t.block)
		}
	}
	if t.elem != nil {
		return []value.Value{value.NewArray(list...), t.elem}
	}
	return list
}

func (t *dataType) timeParameters() []value.Value {
	limit := func(at *span.Span) value.Value {
		switch {
		case at == nil:
			return nil
		case t.kind == kTimestamp:
			return Timestamp{*at}
		}
		return Timespan{*at}
	}
	return limits(limit(t.from), limit(t.to), t.from != nil, t.to != nil && !sameLimit(t.from, t.to))
}

// entry marks the key only where the value's type does not imply it.
func (f field) entry() value.Entry {
	switch implied := f.value.takes(undefType); {
	case f.optional == implied:
		return value.Entry{Key: value.String(f.name), Value: f.value}
	case f.optional:
		return value.Entry{Key: f.keyType(), Value: f.value}
	}
	return value.Entry{Key: wrap(kNotUndef, f.keyType()), Value: f.value}
}

func (p *printer) value(v value.Value) {
	p.depth++
	budget.CheckNesting(p.depth)
	budget.CheckString(p.Len())
	switch v := v.(type) {
	case bareWord:
		p.WriteString(string(v))
	case value.UndefValue:
		p.WriteString("undef")
	case value.String, Timespan, Timestamp, SemVer, SemVerRange:
		p.WriteString(value.Quote(value.Text(v)))
	case URI:
		p.WriteString("URI(" + value.Quote(v.String()) + ")")
	case *value.Array:
		p.list(v.Items, p.indented && !p.fitsOnLine(v.Items))
	case *value.Hash:
		p.hash(v)
	case *Instance, *value.Deferred:
		object := asInstance(v)
		p.WriteString(object.of.name + "(")
		p.hash(object.givenAttributes())
		p.WriteString(")")
	case *value.Sensitive, value.Binary, *value.Iterator:
		p.WriteString("Instance of " + infer(v, 0).brief())
	case value.Type:
		p.dataType(of(v))
	default:
		p.WriteString(value.Text(v))
	}
	p.depth--
}

func (p *printer) list(items []value.Value, broken bool) {
	p.enclose("[", "]", len(items), broken, func(i int) { p.value(items[i]) })
}

func (p *printer) hash(hash *value.Hash) {
	entries := hash.Entries()
	p.enclose("{", "}", len(entries), p.indented, func(i int) {
		p.value(entries[i].Key)
		p.WriteString(" => ")
		p.value(entries[i].Value)
	})
}

func (p *printer) enclose(opening, closing string, count int, broken bool, item func(int)) {
	p.WriteString(opening)
	if broken {
		p.level++
	}
	for i := range count {
		if i > 0 {
			p.WriteByte(',')
		}
		if broken {
			p.WriteString("\n" + padding(p.level))
		} else if i > 0 {
			p.WriteByte(' ')
		}
		item(i)
	}
	if broken {
		p.level--
		p.WriteString("\n" + padding(p.level))
	}
	p.WriteString(closing)
}

func padding(level int) string { return strings.Repeat("  ", level) }

func (p *printer) fitsOnLine(items []value.Value) bool {
	const lineWidth = 100
	room := lineWidth - len(padding(p.level))
	for _, item := range items {
		switch text := value.Inspect(item); item := item.(type) {
		case value.String:
			room -= 2 + utf8.RuneCountInString(string(item))
		case value.Bool, value.Int, value.Float, value.UndefValue, value.DefaultValue, SemVer:
			room -= len(text)
		case Timespan, Timestamp: // Puppet measures what Ruby shows of the object
			length, _ := lengthOf(item)
			room -= len("#<Puppet::Pops::Time:::0x0000000000000000 @nsecs=>" + value.TypeName(item) + length.Total().String())
		default:
			room -= len(text)
			if text != "[]" && text != "{}" {
				return false
			}
		}
	}
	return len(items) == 0 || room > 0
}

// regexpSource returns an expression that means the same as re without its flags.
func regexpSource(re *value.Regexp) string {
	if !re.HasOptions() {
		return re.Source()
	}
	inspected := re.Inspect()
	flags := inspected[strings.LastIndexByte(inspected, '/')+1:]
	on, off := "", ""
	for _, letter := range []string{"i", "m", "x"} {
		if strings.Contains(flags, letter) {
			on += letter
		} else {
			off += letter
		}
	}
	return "(?" + strings.TrimSuffix(on+"-"+off, "-") + ":" + re.Source() + ")"
}
