package types

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// maxAliasChain ends walks that would go round in circles through an alias that loops.
const maxAliasChain = 32

// declaration is the body of a type that awaits Define.
type declaration struct{ body syntax.Node }

// Declare returns the type that "type Name = ..." makes, still without its
// meaning. The caller makes it known to its Resolver, so that the body can refer
// to it, and then calls Define. Other goroutines must not see it until the
// outermost Define has returned.
func Declare(node *syntax.TypeAlias) value.Type {
	if access, ok := node.Type.(*syntax.Access); ok && len(access.Keys) > 0 {
		if base, ok := access.X.(*syntax.TypeName); ok && base.Value == "Object" {
			return &dataType{kind: kObject, name: node.Name, rare: &rare{object: &objectType{}, pending: &declaration{access.Keys[0]}}}
		}
	}
	return &dataType{kind: kAlias, name: node.Name, elem: bare[kReference], rare: &rare{pending: &declaration{node.Type}}}
}

// Define gives a declared type its meaning. It does nothing if that has begun already.
func Define(declared value.Type, resolve Resolver) error {
	t := of(declared)
	if t.rare == nil || t.pending == nil {
		return nil
	}
	body := t.pending.body
	t.pending = nil
	failure := diag.Catch(func() {
		if t.kind == kObject {
			t.defineObject(resolve.literal(body))
		} else {
			t.defineAlias(resolve.dataType(body).normalize())
		}
	})
	if failure != nil {
		described := *failure
		described.Message = "type " + t.name + ": " + failure.Message
		return &described
	}
	return nil
}

func (t *dataType) defineAlias(meaning *dataType) {
	if meaning.kind == kVariant && slices.Contains(meaning.parts, t) {
		meaning = variantOf(slices.DeleteFunc(slices.Clone(meaning.parts), t.equal)...)
	}
	concrete := false
	meaning.walk(map[*dataType]bool{t: true}, func(part *dataType) {
		concrete = concrete || part.kind != kAlias && part.kind != kVariant
	})
	if !concrete {
		diag.Failf("it stands for nothing but itself")
	}
	t.elem = meaning
	if !meaning.contains(t) {
		return
	}
	if meaning.loopsTo(t, map[*dataType]bool{}) {
		panic(diag.Decline("an alias that holds itself outside any Variant, on which Puppet crashes at its second use"))
	}
	t.markRecursion()
}

// loopsTo reports whether t leads to alias by the parts that Puppet resolves anew each time that code names a type.
func (t *dataType) loopsTo(alias *dataType, seen map[*dataType]bool) bool {
	if t == alias || t == nil || seen[t] || t.kind == kVariant {
		return t == alias
	}
	seen[t] = true
	parts := slices.Concat([]*dataType{t.key, t.elem}, t.parts, mapped(t.fields, func(f field) *dataType { return f.value }))
	return slices.ContainsFunc(parts, func(part *dataType) bool { return part.loopsTo(alias, seen) })
}

// markRecursion flags the aliases that t reaches. Those that are shared already have their flags, and are not written to.
func (t *dataType) markRecursion() {
	var recursive []*dataType
	t.walk(map[*dataType]bool{}, func(part *dataType) {
		if part.kind == kAlias && part.elem.contains(part) {
			recursive = append(recursive, part)
		}
	})
	for _, alias := range recursive {
		if !alias.recursive {
			alias.recursive = true
		}
		reachesAnother := slices.ContainsFunc(recursive, func(other *dataType) bool { return other != alias && alias.contains(other) })
		if !alias.tangled && (reachesAnother || alias.elem.leadsTo(alias, map[*dataType]bool{})) {
			alias.tangled = true
		}
	}
}

// leadsTo reports whether checking a value against t checks that same value against alias.
func (t *dataType) leadsTo(alias *dataType, seen map[*dataType]bool) bool {
	if t == alias || t == nil || seen[t] {
		return t == alias
	}
	seen[t] = true
	switch t.kind {
	case kAlias, kOptional, kNotUndef:
		return t.elem.leadsTo(alias, seen)
	case kVariant:
		return slices.ContainsFunc(t.parts, func(part *dataType) bool { return part.leadsTo(alias, seen) })
	}
	return false
}
