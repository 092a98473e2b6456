package plugin

import (
	"math/big"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/types/uri"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/core"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/stdlib"
)

// border remembers, while Ruby runs, which Ruby collection stands for which of
// Puppet's. Ruby sees them lazily, and its changes are written through whenever
// Puppet code is about to run.
type border struct {
	strings *interp.StringOrigin // of those that Ruby is given
	few     []standIn            // the first ones, which is usually all
	many    map[value.Value]interp.Value
	changed []interp.Value
	// enduring holds the stand-ins for the data of backends, which a node goes through thousands of times.
	// They outlast a call, unless anything was written or frozen, or one of them holds a passing stand-in.
	enduring map[value.Value]interp.Value
	spoilt   bool
	writes   int                          // counts those to Puppet's collections
	crossed  int                          // counts the values that Ruby has been given
	exported map[interp.Value]value.Value // within one conversion to Puppet
}

type standIn struct {
	puppet value.Value
	ruby   interp.Value
}

const fewStandIns = 16

func (b *border) known(v value.Value) interp.Value {
	for _, entry := range b.few {
		if entry.puppet == v {
			return entry.ruby
		}
	}
	if ruby := b.many[v]; ruby != nil {
		return ruby
	}
	return b.enduring[v]
}

func (b *border) remember(puppet value.Value, ruby interp.Value, frozen, lasts bool) interp.Value {
	switch {
	case lasts && b.enduring == nil:
		b.enduring = map[value.Value]interp.Value{puppet: ruby}
	case lasts:
		b.enduring[puppet] = ruby
	case len(b.few) < fewStandIns:
		b.few = append(b.few, standIn{puppet, ruby})
	case b.many == nil:
		b.many = map[value.Value]interp.Value{puppet: ruby}
	default:
		b.many[puppet] = ruby
	}
	if frozen {
		interp.Freeze(ruby)
	}
	return ruby
}

// endChanges follows the last write of a call. Any later change to what it has changed is reported anew.
func (b *border) endChanges(before int) {
	for _, v := range b.changed[before:] {
		v.(interface{ Synced() }).Synced()
	}
	b.changed = b.changed[:before]
}

// forget drops the stand-ins. Unless the VM is pristine, one of them may have been frozen.
func (b *border) forget(pristine bool) {
	b.few, b.many = b.few[:0], nil
	if b.spoilt || !pristine {
		b.enduring, b.spoilt = nil, false
	}
}

// writeThrough gives Puppet's collections the content of their changed
// stand-ins. Those stay on the list, so only their first change needs reporting.
func (s *session) writeThrough() {
	for _, v := range s.changed {
		s.writes, s.spoilt = s.writes+1, true
		switch v := v.(type) {
		case *interp.Array:
			array := v.Origin().(*arrayOrigin).array
			array.Replace(s.exportItems(v, 0))
			value.Bounded(array) // what holds it may have been weighed already
		case *interp.Hash:
			hash := v.Origin().(*hashOrigin).hash
			hash.Replace(s.exportEntries(v, 0))
			hash.HasDefault = v.HasDefault()
			value.Bounded(hash)
		}
		s.exported = nil
	}
}

type arrayOrigin struct {
	*session
	array *value.Array
	lasts bool
}

func (o *arrayOrigin) WillChange(v interp.Value) { o.changed = append(o.changed, v) }
func (o *arrayOrigin) Len() int                  { return len(o.array.Items) }

func (o *arrayOrigin) Elems() []interp.Value {
	elems := make([]interp.Value, len(o.array.Items))
	for i, item := range o.array.Items {
		elems[i] = o.member(item, o.array.Frozen, o.lasts)
	}
	return elems
}

type hashOrigin struct {
	*session
	hash  *value.Hash
	lasts bool
}

func (o *hashOrigin) WillChange(v interp.Value) { o.changed = append(o.changed, v) }
func (o *hashOrigin) Key(i int) interp.Value    { return o.member(o.hash.Content()[i].Key, true, o.lasts) }
func (o *hashOrigin) Value(i int) interp.Value {
	return o.member(o.hash.Entries()[i].Value, o.hash.Frozen, o.lasts)
}

// Len comes before any Key or Value that Lookup does not ask for.
func (o *hashOrigin) Len() int {
	o.noteInside(o.hash, read{kind: readWhole})
	return o.hash.Len()
}

func (o *hashOrigin) Lookup(key string) (interp.Value, bool) {
	o.noteInside(o.hash, read{kind: readKey, name: key})
	if found := o.hash.Field(key); found != nil {
		return o.member(found, o.hash.Frozen, o.lasts), true
	}
	o.compile.NoteAbsent(o.hash, value.String(key))
	return nil, false
}

var (
	ofPuppet      = &interp.StringOrigin{Origin: puppetString{}, MayBeFrozen: true} // literals and facts are, and most else is not
	ofCatalog     = &interp.StringOrigin{Origin: puppetString{}}                    // as an agent has them
	givenToPuppet = &interp.StringOrigin{Origin: givenString{}}
)

// puppetString is the origin of Puppet's strings. They have no identity, so a
// change could not reach all who hold one.
type puppetString struct{}

func (puppetString) WillChange(interp.Value) {
	panic(diag.Decline("Ruby: changing one of Puppet's strings in place"))
}

// givenString is the origin of a string that Ruby made and gave to Puppet, which has only its text.
type givenString struct{}

func (givenString) WillChange(interp.Value) {
	panic(diag.Decline("Ruby: changing a string in place after Puppet was given it"))
}

// importString returns a string that is Ruby's own.
func importString(text value.String) *interp.String {
	if text.IsBytes() {
		// The copy sheds the tag, which would outlast a change of the encoding.
		return interp.NewEncoded(strings.Clone(string(text)), interp.Binary)
	}
	return interp.NewString(string(text))
}

func exportString(text *interp.String) value.Value {
	switch converted := value.String(text.Text()); {
	case text.Encoding() != interp.Binary:
		return converted
	case converted == "":
		return value.EmptyBytes
	}
	return value.Bytes(text.Text())
}

func (s *session) member(v value.Value, frozen, lasts bool) interp.Value {
	if text, ok := v.(value.String); ok && frozen {
		return interp.Freeze(importString(text))
	}
	return s.standIn(v, lasts)
}

// toRuby converts without copying.
func (s *session) toRuby(v value.Value) interp.Value { return s.standIn(v, false) }

func (s *session) standIn(v value.Value, lasts bool) interp.Value {
	s.crossed++
	switch v := v.(type) {
	case nil:
		return nil
	case value.UndefValue:
		v.WantNil()
		return nil
	case value.String:
		text := importString(v)
		text.Adopt(s.strings)
		return text
	case value.Bool:
		return interp.Bool(v)
	case value.Int:
		return interp.Int(v)
	case value.Float:
		return interp.Float(v)
	case *value.Array:
		if known := s.known(v); known != nil {
			s.spoilt = s.spoilt || lasts && s.enduring[v] == nil
			return known
		}
		return s.remember(v, s.withMixins(v, interp.NewForeignArray(&arrayOrigin{s, v, lasts})), v.Frozen, lasts)
	case *value.Hash:
		if known := s.known(v); known != nil {
			s.spoilt = s.spoilt || lasts && s.enduring[v] == nil
			return known
		}
		hash := interp.NewForeignHash(&hashOrigin{s, v, lasts})
		if v.HasDefault {
			hash.LoseDefault((&value.Hash{HasDefault: true}).Missed)
		}
		return s.remember(v, s.withMixins(v, hash), v.Frozen, lasts)
	case value.DefaultValue:
		return interp.Symbol("default")
	case *value.Regexp:
		return core.NewRegexp(s.vm, v.Regexp)
	case *value.Opaque:
		return s.fromOpaque(v)
	case types.URI:
		return stdlib.SharedURI(s.vm, v.String())
	}
	return s.vm.NewObject(rubyClassOf(v), v)
}

func (s *session) fromOpaque(v *value.Opaque) interp.Value {
	if object, ok := v.Payload.(interp.Value); ok {
		return object
	}
	switch v.Class {
	case "Symbol":
		return interp.Symbol(v.Text)
	case types.LookupContextClass:
		return s.vm.NewObject(lookupContextClass, v)
	}
	if n := types.BigInteger(v); n != nil {
		return interp.NewInteger(new(big.Int).Set(n))
	}
	panic(s.vm.Declined("a value of class %s", v.Class))
}

func (s *session) allToRuby(values []value.Value) []interp.Value {
	converted := make([]interp.Value, len(values))
	for i, v := range values {
		converted[i] = s.toRuby(v)
	}
	return converted
}

// toPuppet converts. A collection that Ruby made is copied, and from then on stands for its copy.
func (s *session) toPuppet(v interp.Value) value.Value {
	converted := s.export(v, 0)
	s.exported = nil
	return converted
}

func (s *session) allToPuppet(values []interp.Value) []value.Value {
	converted := make([]value.Value, len(values))
	for i, v := range values {
		converted[i] = s.toPuppet(v)
	}
	return converted
}

func (s *session) export(v interp.Value, depth int) value.Value {
	switch v := v.(type) {
	case nil:
		return value.Undef
	case *interp.String:
		if !interp.Frozen(v) && v.Origin() == nil {
			v.Adopt(givenToPuppet)
		}
		return exportString(v)
	case interp.Bool:
		return value.Bool(v)
	case interp.Int:
		return value.Int(v)
	case interp.Float:
		return value.Float(v)
	case *interp.Bignum:
		return types.Integer(v.Big)
	case interp.Symbol:
		return exportSymbol(v)
	case *interp.Array:
		if origin, ok := v.Origin().(*arrayOrigin); ok {
			return origin.array
		}
		adopts := !interp.Frozen(v) && v.Origin() == nil
		return s.exportOnce(v, depth, adopts, func() value.Value {
			array := &value.Array{Items: s.exportItems(v, depth), Frozen: interp.Frozen(v)}
			if s.vm.HasSingleton(v) {
				s.noteExtended(array, v)
			}
			if adopts {
				v.Adopt(&arrayOrigin{session: s, array: array})
			}
			return array
		})
	case *interp.Hash:
		if origin, ok := v.Origin().(*hashOrigin); ok {
			s.noteInside(origin.hash, read{kind: readWhole})
			return origin.hash
		}
		adopts := !interp.Frozen(v) && v.Origin() == nil
		return s.exportOnce(v, depth, adopts, func() value.Value {
			hash := s.exportEntries(v, depth)
			hash.Frozen, hash.HasDefault = interp.Frozen(v), v.HasDefault()
			if s.vm.HasSingleton(v) {
				s.noteExtended(hash, v)
			}
			if adopts {
				v.Adopt(&hashOrigin{session: s, hash: hash})
			}
			return hash
		})
	}
	return s.exportObject(v)
}

// exportOnce keeps a collection that is held twice one collection, which to_yaml shows.
// One that adopts its copy as its origin needs no further help to find it.
func (s *session) exportOnce(v interp.Value, depth int, adopts bool, convert func() value.Value) value.Value {
	if depth == 0 {
		return value.Bounded(convert())
	}
	if known := s.exported[v]; known != nil {
		return known
	}
	budget.CheckNesting(depth)
	converted := convert()
	if adopts {
		return converted
	}
	if s.exported == nil {
		s.exported = map[interp.Value]value.Value{}
	}
	s.exported[v] = converted
	return converted
}

func (s *session) exportItems(array *interp.Array, depth int) []value.Value {
	items := make([]value.Value, array.Len())
	for i, elem := range array.Elems() {
		items[i] = s.export(elem, depth+1)
	}
	return items
}

func (s *session) exportEntries(hash *interp.Hash, depth int) *value.Hash {
	converted := value.NewHash(hash.Len())
	for key, v := range hash.All() {
		if symbol, ok := key.(interp.Symbol); ok && symbol == "undef" {
			s.vm.Decline("giving Puppet a hash with the key :undef")
		}
		converted.Put(s.export(key, depth+1), s.export(v, depth+1))
	}
	return converted
}

func exportSymbol(symbol interp.Symbol) value.Value {
	switch symbol {
	case "undef":
		return value.UndefSymbol
	case "default":
		return value.Default
	}
	return &value.Opaque{Class: "Symbol", Text: string(symbol), Payload: symbol}
}

func (s *session) exportObject(v interp.Value) value.Value {
	if held, ok := interp.DataOf[value.Value](v); ok {
		return held
	}
	if resource, ok := resourceOf(v); ok {
		return value.NewRef(resource.TypeName(), resource.Title()).AsPlain()
	}
	if re, ok := core.RegexpOf(v); ok {
		return &value.Regexp{Regexp: re}
	}
	if text, ok := stdlib.ShareURI(s.vm, v); ok {
		if parsed, err := uri.Parse(text); err == nil {
			return types.URI{URI: parsed}
		}
	}
	opaque := &value.Opaque{Class: interp.ClassOf(v).Name(), Payload: v}
	if opaque.Class == "Gem::Version" || strings.HasPrefix(opaque.Class, "URI::") { // Puppet takes these for its own rich data
		s.vm.Decline("giving Puppet a %s", opaque.Class)
	}
	if interp.ClassOf(v) == scopeClass { // stdlib passes the scope through many calls
		return opaque
	}
	opaque.Incomparable = !slices.Contains([]string{"Class", "Module", "Date"}, opaque.Class)
	var bytes *interp.String
	if bytes, opaque.Text = s.vm.Interpolated(v); bytes != nil {
		opaque.Text, opaque.IsBytes = s.vm.ToS(bytes), true
	}
	return opaque
}
