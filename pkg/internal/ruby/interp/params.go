package interp

import (
	"slices"
	"strings"
)

// store assigns to a variable or other place.
type store func(f *frame, v Value)

// params says how a code takes its arguments.
type params struct {
	// plain reports that there are only required parameters, in the first slots.
	plain    bool
	required int
	leading  []param
	optional []param
	rest     *param
	trailing []param
	keywords []param
	keyRest  *param
	block    *param
	// spreads reports that, as a block's, they spread a lone array.
	spreads    bool
	noKeywords bool
}

type param struct {
	name     string
	slot     int
	key      Value // a keyword's name as a Symbol
	fallback expr  // the default
	pattern  store // for (a, b), which has no slot
}

func (p *param) set(f *frame, v Value) {
	if p.pattern != nil {
		p.pattern(f, v)
	} else {
		f.locals[p.slot] = v
	}
}

func (p *params) takesKeywords() bool { return len(p.keywords) > 0 || p.keyRest != nil }

func (p *params) most() int {
	if p.rest != nil {
		return Many
	}
	return p.required + len(p.optional)
}

func (p *params) requiredKeywords() []string {
	var names []string
	for _, keyword := range p.keywords {
		if keyword.fallback == nil {
			names = append(names, keyword.name)
		}
	}
	return names
}

func (p *params) arity(strict bool) int {
	least, needsKeywords := p.required, len(p.requiredKeywords()) > 0
	if needsKeywords {
		least++
	}
	if p.rest != nil || strict && (len(p.optional) > 0 || p.takesKeywords() && !needsKeywords) {
		return -least - 1
	}
	return least
}

// bind gives f's parameters their values. It does not keep args.
func (p *params) bind(f *frame, args []Value, block *Proc, hasKeywords bool) {
	var keywords *Hash
	if hasKeywords && p.noKeywords {
		Raise(ArgumentError, "no keywords accepted")
	}
	if hasKeywords && p.takesKeywords() {
		keywords, args = args[len(args)-1].(*Hash), args[:len(args)-1]
	}
	if f.endsOnReturn() {
		p.checkCount(len(args))
	} else if p.spreads && len(args) == 1 && !hasKeywords {
		if array, ok := f.vm.TryAry(args[0]); ok {
			args = array.Elems()
		}
	}
	if p.plain {
		copy(f.locals[:p.required], args)
		return
	}
	if p.block != nil {
		f.locals[p.block.slot] = procValue(block)
	}
	p.bindPositional(f, args)
	if p.takesKeywords() {
		p.bindKeywords(f, keywords)
	}
}

func (p *params) checkCount(given int) {
	if given >= p.required && uint(given) <= uint(p.most()) {
		return
	}
	expected := arityText(p.required, p.most())
	if names := p.requiredKeywords(); len(names) > 0 {
		expected += "; required " + keywordList(names)
	}
	Raise(ArgumentError, "wrong number of arguments (given %d, expected %s)", given, expected)
}

func (p *params) bindPositional(f *frame, args []Value) {
	spare := max(len(args)-p.required, 0)
	next := func() (v Value) {
		if len(args) > 0 {
			v, args = args[0], args[1:]
		}
		return v
	}
	for i := range p.leading {
		p.leading[i].set(f, next())
	}
	given := min(spare, len(p.optional))
	for i := range given {
		p.optional[i].set(f, next())
	}
	if p.rest != nil {
		f.locals[p.rest.slot] = ArrayOf(args[:spare-given]...)
		args = args[spare-given:]
	}
	for i := range p.trailing {
		p.trailing[i].set(f, next())
	}
	for i := given; i < len(p.optional); i++ {
		p.optional[i].set(f, p.optional[i].fallback(f))
	}
}

func (p *params) bindKeywords(f *frame, given *Hash) {
	others := new(Hash)
	if given != nil {
		others = given.Copy()
	}
	var missing []string
	var defaulted []*param
	for i := range p.keywords {
		keyword := &p.keywords[i]
		if value, ok := others.Delete(keyword.key); ok {
			keyword.set(f, value)
		} else if keyword.fallback != nil {
			defaulted = append(defaulted, keyword)
		} else {
			missing = append(missing, ":"+keyword.name)
		}
	}
	if len(missing) > 0 {
		Raise(ArgumentError, "missing %s", keywordList(missing))
	}
	if p.keyRest != nil {
		p.keyRest.set(f, others)
	} else if others.Len() > 0 {
		var unknown []string
		for _, key := range others.Keys() {
			unknown = append(unknown, f.vm.Inspect(key))
		}
		Raise(ArgumentError, "unknown %s", keywordList(unknown))
	}
	for _, keyword := range defaulted {
		keyword.set(f, keyword.fallback(f))
	}
}

func keywordList(names []string) string {
	if len(names) == 1 {
		return "keyword: " + names[0]
	}
	return "keywords: " + strings.Join(names, ", ")
}

// describe is Ruby's parameters.
func (p *params) describe(strict bool) *Array {
	list := NewArray()
	add := func(kind Symbol, params ...param) {
		for _, param := range params {
			entry := NewArray(kind)
			if isIdentifier(param.name) {
				entry.Push(Symbol(param.name))
			} else if kind == "opt" {
				entry.Push(nil)
			}
			list.Push(entry)
		}
	}
	addIfSet := func(kind Symbol, param *param) {
		if param != nil {
			add(kind, *param)
		}
	}
	required := Symbol("opt")
	if strict {
		required = "req"
	}
	isOptional := func(keyword param) bool { return keyword.fallback != nil }
	isRequired := func(keyword param) bool { return keyword.fallback == nil }
	add(required, p.leading...)
	add("opt", p.optional...)
	addIfSet("rest", p.rest)
	add(required, p.trailing...)
	add("keyreq", slices.DeleteFunc(slices.Clone(p.keywords), isOptional)...)
	add("key", slices.DeleteFunc(slices.Clone(p.keywords), isRequired)...)
	addIfSet("keyrest", p.keyRest)
	addIfSet("block", p.block)
	return list
}

func isIdentifier(name string) bool {
	for i, r := range name {
		letter := r == '_' || r >= 0x80 || r|0x20 >= 'a' && r|0x20 <= 'z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}
