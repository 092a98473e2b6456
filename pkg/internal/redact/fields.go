package redact

import (
	"bytes"
	"hash/maphash"
	"reflect"
	"strconv"
)

// A field's tag "redact" says what it holds, at any depth. Text in a field without one is compared with its decoy.
const (
	safe     = "safe" // troupe's own words, or names of nodes, files or parameters: never hidden
	refText  = "ref"  // Type[title]
	diffText = "diff" // a unified diff
)

// Fields returns a copy of found in which each text has only what it shares with the same field of decoy.
// Numbers and truth values are troupe's own counts and verdicts, and stay, but for those in an interface.
func Fields[T any](h *Hider, found, decoy T) T {
	return h.field(reflect.ValueOf(&found).Elem(), reflect.ValueOf(&decoy).Elem(), "").Interface().(T)
}

// field changes nothing that it is given, as other compiles may share an error. Decoy has the type of v.
func (h *Hider) field(v, decoy reflect.Value, tag string) reflect.Value {
	if tag == safe || v.IsZero() {
		return v
	}
	shown := reflect.New(v.Type()).Elem()
	switch v.Kind() {
	case reflect.String:
		if tag == refText {
			shown.SetString(h.ref(v.String(), decoy.String()))
		} else {
			shown.SetString(h.text(v.String(), decoy.String(), tag == diffText))
		}
	case reflect.Pointer:
		shown.Set(reflect.New(v.Type().Elem()))
		shown.Elem().Set(h.field(v.Elem(), like(v.Elem(), decoy.Elem()), tag))
	case reflect.Interface:
		if inner := v.Elem(); isScalar(inner) && !inner.Equal(decoy.Elem()) {
			h.Hid = true
			shown.Set(reflect.ValueOf(Mask))
		} else {
			shown.Set(h.field(inner, like(inner, decoy.Elem()), tag))
		}
	case reflect.Struct:
		shown.Set(v)
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() {
				shown.Field(i).Set(h.field(v.Field(i), decoy.Field(i), field.Tag.Get("redact")))
			}
		}
	case reflect.Slice, reflect.Array:
		return h.list(v, decoy, tag)
	case reflect.Map:
		shown.Set(reflect.MakeMap(v.Type()))
		for key, item := range v.Seq2() {
			other := decoy.MapIndex(key)
			if !other.IsValid() {
				key = h.field(key, reflect.Zero(key.Type()), "")
			}
			shown.SetMapIndex(key, h.field(item, like(item, other), tag))
		}
	default:
		return v
	}
	return shown
}

func isScalar(v reflect.Value) bool {
	return v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.Bool
}

// like returns decoy if it has the type of v, and otherwise an empty one that has.
func like(v, decoy reflect.Value) reflect.Value {
	if decoy.IsValid() && decoy.Type() == v.Type() {
		return decoy
	}
	return reflect.Zero(v.Type())
}

func (h *Hider) list(v, decoy reflect.Value, tag string) reflect.Value {
	shown := reflect.New(v.Type()).Elem()
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		if bytes.Equal(v.Bytes(), decoy.Bytes()) {
			return v
		}
		h.Hid = true
		return shown
	}
	if v.Kind() == reflect.Slice {
		shown.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
	}
	items, decoys := itemsOf(v), itemsOf(decoy)
	whole := func(item reflect.Value) string { return string(outline{all: true}.of(item)) }
	place := func(item reflect.Value) string { return string(outline{}.of(item)) }
	for i, partner := range pair(items, decoys, whole, place) {
		other := reflect.Zero(v.Type().Elem())
		if partner >= 0 {
			other = decoys[partner]
		}
		shown.Index(i).Set(h.field(items[i], other, tag))
	}
	return shown
}

func itemsOf(list reflect.Value) []reflect.Value {
	items := make([]reflect.Value, list.Len())
	for i := range items {
		items[i] = list.Index(i)
	}
	return items
}

// outline writes down a value's safe fields, or all its texts too.
type outline struct {
	all     bool
	written []byte
	exposed bool // it met a text that is not safe
}

func (o outline) of(v reflect.Value) []byte {
	o.add(v, false)
	return o.written
}

func (o *outline) add(v reflect.Value, isSafe bool) {
	switch v.Kind() {
	case reflect.String:
		o.exposed = o.exposed || !isSafe && v.Len() > 0
		if isSafe || o.all {
			o.written = append(append(o.written, v.String()...), 0)
		}
	case reflect.Int, reflect.Int64:
		if isSafe {
			o.written = append(strconv.AppendInt(o.written, v.Int(), 10), 0)
		}
	case reflect.Uint8:
		o.exposed = o.exposed || !isSafe && o.all
		if isSafe || o.all {
			o.written = append(o.written, byte(v.Uint()))
		}
	case reflect.Pointer:
		if o.all {
			o.add(v.Elem(), isSafe)
		}
	case reflect.Interface:
		if inner := v.Elem(); o.all && inner.IsValid() && isScalar(inner) {
			o.exposed = o.exposed || !isSafe
			o.written = strconv.AppendUint(o.written, maphash.Comparable(seed, inner.Interface()), 36)
		} else if o.all {
			o.add(inner, isSafe)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() {
				o.add(v.Field(i), isSafe || field.Tag.Get("redact") == safe)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := 0; o.all && i < v.Len(); i++ {
			o.add(v.Index(i), isSafe)
		}
	case reflect.Map:
		for key, item := range v.Seq2() {
			if o.all {
				o.add(key, isSafe)
				o.add(item, isSafe)
			}
		}
	default:
	}
}

var seed = maphash.MakeSeed()

// Statements returns a fingerprint of each thing that found says in text that is not safe, such as a warning
// or a change. One that has been shown for one node can be shown for the next, with no second run.
func Statements(found any) []uint64 { return appendStatements(nil, reflect.ValueOf(found)) }

// Recurring is a statement that many nodes make, each with its own name in it.
type Recurring interface {
	// Nameless returns it without the node's names and addresses. Those are no secret, so it can be worked out from that.
	Nameless() Recurring
}

func appendStatements(all []uint64, v reflect.Value) []uint64 {
	add := func(statement reflect.Value) {
		if statement.Kind() == reflect.Struct {
			if recurring, ok := reflect.TypeAssert[Recurring](statement); ok {
				statement = reflect.ValueOf(recurring.Nameless())
			}
		}
		o := outline{all: true}
		o.add(statement, false)
		if o.exposed {
			all = append(all, maphash.Bytes(seed, o.written))
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.Pointer, kind == reflect.Interface && v.Elem().Kind() == reflect.Pointer:
		return appendStatements(all, v.Elem())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && field.Tag.Get("redact") != safe {
				all = appendStatements(all, v.Field(i))
			}
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			add(v.Index(i))
		}
	default:
		add(v)
	}
	return all
}
