package eval

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

func (t *translator) access(node *syntax.Access) expr {
	at, target, keys := t.place(node), t.term(node.X), list{items: t.terms(node.Keys)}
	ofVariable := isOfVariable(node)
	// evaluate also says which question of a record gave the target, if any.
	evaluate := func(f *frame) (v value.Value, source int) {
		if f.c.record == nil || !ofVariable {
			return target.evaluate(f), -1
		}
		mark := len(f.c.record.heard)
		v = target.evaluate(f)
		return v, f.c.record.source(mark, v)
	}
	general := func(f *frame, v value.Value, source int) value.Value {
		start := keys.push(f)
		f.c.at = at
		if f.c.record != nil {
			f.c.record.narrow(source, f.c.stack[start:]...)
		}
		result := f.c.index(v, f.c.stack[start:])
		f.c.stack = f.c.stack[:start]
		return result
	}
	if isConstant(node) {
		return shared(func(f *frame) value.Value { return general(f, target.evaluate(f), -1) })
	}
	name, named := onlyStringKey(node)
	if !named {
		return func(f *frame) value.Value {
			v, source := evaluate(f)
			return general(f, v, source)
		}
	}
	name, fact := t.texts.text(name), factPath(node)
	key := value.Value(value.String(name))
	return func(f *frame) value.Value {
		v, source := evaluate(f)
		hash, ok := v.(*value.Hash)
		if !ok {
			return general(f, v, -1)
		}
		if f.c.record != nil {
			f.c.record.narrow(source, key)
		}
		if found := hash.Field(name); found != nil {
			return found
		}
		hash.Missed()
		f.c.noteAbsentEntry(hash, key, at)
		if fact != "" {
			f.c.noteAbsentFact(fact)
		}
		return value.Undef
	}
}

// isOfVariable reports whether node is $name[…], or […] of such.
func isOfVariable(node *syntax.Access) bool {
	if inner, ok := node.X.(*syntax.Access); ok {
		return isOfVariable(inner)
	}
	_, is := node.X.(*syntax.Variable)
	return is
}

func onlyStringKey(node *syntax.Access) (string, bool) {
	if len(node.Keys) != 1 {
		return "", false
	}
	name, ok := types.Scalar(node.Keys[0]).(value.String)
	return string(name), ok
}

// factPath returns "os.family" for $facts['os']['family'], and "" for what reads no fact.
func factPath(node *syntax.Access) string {
	name, named := onlyStringKey(node)
	switch target := node.X.(type) {
	case *syntax.Variable:
		if named && className(target.Name) == "facts" {
			return name
		}
	case *syntax.Access:
		if outer := factPath(target); named && outer != "" {
			return outer + "." + name
		}
	}
	return ""
}

func (c *compile) index(target value.Value, keys []value.Value) value.Value {
	switch target := target.(type) {
	case *value.Hash:
		if c.gaps != nil && len(keys) == 1 && target.Find(keys[0]) < 0 {
			c.NoteAbsent(target, keys[0])
		}
		return indexHash(target, keys)
	case *value.Array:
		return c.indexArray(target.Items, value.Flatten(keys))
	case value.String:
		if len(keys) == 1 && keys[0].Kind() == value.KindString {
			panic(types.Wanting(diag.Errorf(diag.Compile, "[] on a String takes Integers, got %s", describe(keys[0])), types.Named("Hash"), target))
		}
		if target.IsBytes() || rubyfmt.IsASCII(string(target)) {
			if from, to := textRange(len(target), keys); from < to {
				return target.Derived(string(target[from:to]))
			}
			return value.String("")
		}
		characters := strings.Split(string(target), "") // unlike runes, these keep invalid bytes
		from, to := textRange(len(characters), keys)
		return value.String(strings.Join(characters[from:to], ""))
	case value.Binary:
		from, to := textRange(len(target), keys)
		return target[from:to]
	case *value.Ref:
		if target.Plain && target.Title == "" {
			break
		} else if target.HasTitle {
			return c.readParameters(target, keys)
		}
		return types.Access(target, keys)
	case value.Type:
		return types.Access(target, keys)
	case *value.Opaque:
		declineOpaque(target)
	}
	panic(types.Wanting(diag.Errorf(diag.Compile, "[] does not apply to %s", withArticle(value.TypeName(target))), types.Named("Hash"), target))
}

func withArticle(noun string) string {
	if slices.Contains([]byte("AEIOU"), noun[0]) {
		return "an " + noun
	}
	return "a " + noun
}

func indexHash(hash *value.Hash, keys []value.Value) value.Value {
	if hash.HasDefault && slices.ContainsFunc(keys, func(key value.Value) bool { return hash.Find(key) < 0 }) {
		hash.Missed()
	}
	switch len(keys) {
	case 0:
		diag.Failf("[] on a Hash needs a key")
	case 1:
		return value.OrUndef(hash.Get(keys[0]))
	}
	var found []value.Value
	for _, key := range keys {
		if v := hash.Get(key); !value.IsUndef(v) {
			found = append(found, v)
		}
	}
	return &value.Array{Items: slices.Clip(found)}
}

func (c *compile) indexArray(items, keys []value.Value) value.Value {
	positions := integerKeys("an Array", keys, func(key value.Value) value.Value { return c.number(key, c.at) })
	if len(keys) == 2 {
		from, to := sliceRange(len(items), positions[0], positions[1])
		return &value.Array{Items: items[from:to:to]}
	}
	position := positions[0]
	if position < 0 {
		position += len(items)
	}
	if position < 0 || position >= len(items) {
		return value.Undef
	}
	return items[position]
}

func textRange(length int, keys []value.Value) (from, to int) {
	keys = value.Flatten(keys)
	positions := integerKeys("a String", keys, func(key value.Value) value.Value {
		if text, ok := key.(value.String); ok {
			return value.OrUndef(parseNumber(string(text)))
		}
		return key
	})
	if len(keys) == 1 {
		positions[1] = 1
	}
	return sliceRange(length, positions[0], positions[1])
}

func integerKeys(of string, keys []value.Value, toNumber func(value.Value) value.Value) (positions [2]int) {
	if len(keys) == 0 || len(keys) > 2 {
		diag.Failf("[] on %s takes 1 or 2 arguments, got %d", of, len(keys))
	}
	for i, key := range keys {
		position, ok := toNumber(key).(value.Int)
		if !ok {
			diag.Failf("[] on %s takes Integers, got %s", of, describe(key))
		}
		// Far beyond any length, and safe to add.
		positions[i] = int(max(min(position, 1<<40), -1<<40))
	}
	return positions
}

// sliceRange settles [start, count], where both may count from the end.
func sliceRange(length, start, count int) (from, to int) {
	if start < 0 {
		start += length
	}
	if count < 0 {
		count += length - start + 1
	}
	from = min(max(start, 0), length)
	return from, min(max(start+count, from), length)
}

// readParameters is Type['title']['attribute'].
func (c *compile) readParameters(ref *value.Ref, keys []value.Value) value.Value {
	c.spoil()
	if len(keys) == 0 {
		diag.Failf("[] on a reference needs the name of an attribute")
	}
	several := len(keys) > 1 || keys[0].Kind() == value.KindArray
	names := slices.DeleteFunc(slices.Clone(value.Flatten(keys)), value.IsUndef)
	var found []value.Value
	for _, key := range names {
		r := c.resolve(ref)
		if r == nil {
			diag.Failf("%s is not in the catalog", ref)
		}
		name, ok := key.(value.String)
		if !ok || !r.accepts(c.attr(string(name))) {
			diag.Failf("%s has no attribute %s", r, describe(key))
		}
		v := r.Param(string(name))
		if value.IsUndef(v) && r.scope != nil {
			if given := findParam(r.scope.appendDefaults(nil, r.kind), c.attr(string(name))); given != nil {
				v = given.value
			}
		}
		found = append(found, value.OrUndef(v))
	}
	if several {
		return &value.Array{Items: slices.Clip(found)}
	}
	if len(found) == 0 {
		return value.Undef
	}
	return found[0]
}
