package regex

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"troupe/pkg/internal/rubyfmt"
)

type span struct{ lo, hi rune }

// A set is a class of characters, as sorted spans that do not touch. Sets never change.
type set []span

func (s set) union(others ...set) set {
	all := slices.Clone(s)
	for _, other := range others {
		all = append(all, other...)
	}
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	merged := all[:0]
	for _, next := range all {
		if last := len(merged) - 1; last >= 0 && next.lo <= merged[last].hi+1 {
			merged[last].hi = max(merged[last].hi, next.hi)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func (s set) negated() set {
	var gaps set
	next := rune(0)
	for _, part := range s {
		if part.lo > next {
			gaps = append(gaps, span{next, part.lo - 1})
		}
		next = part.hi + 1
	}
	if next <= unicode.MaxRune {
		gaps = append(gaps, span{next, unicode.MaxRune})
	}
	return gaps
}

func (s set) intersect(other set) set { return s.negated().union(other.negated()).negated() }

// folded adds the other cases of every member.
func (s set) folded() set {
	var cases set
	for _, part := range s {
		for _, cased := range casedRunes() {
			for r := max(part.lo, cased.lo); r <= min(part.hi, cased.hi); r++ {
				for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
					if (other < part.lo || other > part.hi) && bothKnown(r, other) {
						cases = append(cases, span{other, other})
					}
				}
			}
		}
	}
	return s.union(cases)
}

var casedRunes = sync.OnceValue(func() (all set) {
	for _, cases := range unicode.CaseRanges {
		all = append(all, span{rune(cases.Lo), rune(cases.Hi)})
	}
	return all.union()
})

var knownRunes = sync.OnceValue(func() set { return spansOf(rubyfmt.Characters) })

func bothKnown(a, b rune) bool {
	return unicode.Is(rubyfmt.Characters, a) && unicode.Is(rubyfmt.Characters, b)
}

// tables returns the members of Go's tables, as Ruby knows them.
func tables(list ...*unicode.RangeTable) set {
	members := spansOf(list...).intersect(knownRunes())
	if slices.Contains(list, unicode.Cn) || slices.Contains(list, unicode.C) {
		return members.union(knownRunes().negated())
	}
	return members
}

func spansOf(list ...*unicode.RangeTable) (all set) {
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			all = append(all, span{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			all = append(all, span{r, r})
		}
	}
	for _, table := range list {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return all.union()
}

var (
	anyRune    = set{{0, unicode.MaxRune}}
	notNewline = set{{'\n', '\n'}}.negated()
	asciiRunes = set{{0, unicode.MaxASCII}}
	asciiDigit = set{{'0', '9'}}
	asciiHex   = set{{'0', '9'}, {'A', 'F'}, {'a', 'f'}}
	asciiWord  = set{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}
	asciiSpace = set{{'\t', '\r'}, {' ', ' '}}
	lineBreaks = set{{'\n', '\r'}, {0x85, 0x85}, {0x2028, 0x2029}}
)

func alphabetic() set { return tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic) }

func graphic() set {
	return tables(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co)
}

// posixClasses are what [[:name:]] means, which in Ruby is not confined to ASCII.
var posixClasses = map[string]func() set{
	"alpha":  sync.OnceValue(alphabetic),
	"alnum":  sync.OnceValue(func() set { return alphabetic().union(tables(unicode.Nd)) }),
	"ascii":  func() set { return asciiRunes },
	"blank":  func() set { return tables(unicode.Zs).union(set{{'\t', '\t'}}) },
	"cntrl":  func() set { return tables(unicode.Cc) },
	"digit":  func() set { return tables(unicode.Nd) },
	"graph":  sync.OnceValue(graphic),
	"lower":  sync.OnceValue(func() set { return tables(unicode.Ll, unicode.Other_Lowercase) }),
	"print":  sync.OnceValue(func() set { return graphic().union(tables(unicode.Z)) }),
	"punct":  sync.OnceValue(func() set { return tables(unicode.P).union(tables(unicode.S).intersect(asciiRunes)) }),
	"space":  func() set { return tables(unicode.White_Space) },
	"upper":  sync.OnceValue(func() set { return tables(unicode.Lu, unicode.Other_Uppercase) }),
	"word":   sync.OnceValue(func() set { return alphabetic().union(tables(unicode.M, unicode.Nd, unicode.Pc)) }),
	"xdigit": func() set { return asciiHex },
}

var propertyNoise = strings.NewReplacer(" ", "", "-", "", "_", "")

func propertyKey(name string) string { return strings.ToLower(propertyNoise.Replace(name)) }

var unicodeTables = sync.OnceValue(func() map[string]*unicode.RangeTable {
	byKey := map[string]*unicode.RangeTable{}
	for _, group := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts, unicode.Properties} {
		for name, table := range group {
			byKey[propertyKey(name)] = table
		}
	}
	for alias, name := range unicode.CategoryAliases {
		byKey[propertyKey(alias)] = unicode.Categories[name]
	}
	return byKey
})

// property returns what \p{name} means.
func property(name string) (set, bool) {
	key := propertyKey(name)
	switch key {
	case "any":
		return anyRune, true
	case "punct":
		return tables(unicode.P), true
	case "xposixpunct":
		key = "punct"
	case "alphabetic", "lowercase", "uppercase":
		key = key[:len("alpha")]
	}
	if class := posixClasses[key]; class != nil {
		return class(), true
	}
	if table := unicodeTables()[key]; table != nil {
		members := tables(table)
		return members, len(members) > 0
	}
	return nil, false
}
