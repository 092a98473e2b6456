package types

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

// format is a parsed directive of String.new, such as "%#10.2f".
type format struct {
	source           string
	flags            string
	width, precision string // in digits, or empty
	letter           byte

	// For arrays and hashes. Each is nil unless it was given.
	separator, arrow value.Value
	elements         formatMap
}

// formatMap chooses a format by a value's type. The first that fits wins.
type formatMap []formatRule

type formatRule struct {
	applies *dataType
	format
}

var formatSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^%([\s\[+#0{<(|-]*)([1-9][0-9]*)?(?:\.([0-9]+))?([a-zA-Z])$`)
})

const openingDelimiters, closingDelimiters = "[{(<|", "]})>|"

func plainFormat(letter byte) format { return format{source: "%" + string(letter), letter: letter} }

var (
	elementFormats = formatMap{{anyType, plainFormat('p')}}
	defaultFormats = formatMap{
		{bare[kObject], plainFormat('p')},
		{bare[kFloat], plainFormat('f')},
		{bare[kNumeric], plainFormat('d')},
		{bare[kArray], format{source: "%a", letter: 'a', elements: elementFormats}},
		{bare[kHash], format{source: "%h", letter: 'h', elements: elementFormats}},
		{bare[kBinary], plainFormat('B')},
		{anyType, plainFormat('s')},
	}
)

func parseFormat(source string) format {
	match := formatSyntax().FindStringSubmatch(source)
	if match == nil {
		diag.Failf("%s is not a format of the form %%<flags><width>.<precision><letter>", value.Quote(source))
	}
	delimiters := 0
	for i, flag := range match[1] {
		if strings.ContainsRune(openingDelimiters, flag) {
			delimiters++
		}
		if delimiters > 1 || strings.ContainsRune(match[1][:i], flag) {
			diag.Failf("the format %s repeats a flag, or has two delimiters", value.Quote(source))
		}
	}
	return format{source: source, flags: match[1], width: match[2], precision: match[3], letter: match[4][0]}
}

func (f format) has(flag byte) bool { return strings.IndexByte(f.flags, flag) >= 0 }

// exceeds reports whether a width was given, and length is above it.
func (f format) exceeds(length int) bool {
	width, err := strconv.Atoi(f.width)
	return err == nil && length > width
}

func (f format) delimiters(usual byte) (opening, closing string) {
	at := strings.IndexByte(openingDelimiters, usual)
	if given := strings.IndexAny(f.flags, openingDelimiters); given >= 0 {
		at = strings.IndexByte(openingDelimiters, f.flags[given])
	} else if f.has(' ') {
		return "", ""
	}
	return openingDelimiters[at : at+1], closingDelimiters[at : at+1]
}

// parseFormatMap reads a hash that the signature of String.new has checked.
func parseFormatMap(hash *value.Hash) formatMap {
	rules := formatMap{}
	for _, entry := range hash.Entries() {
		details, detailed := entry.Value.(*value.Hash)
		if !detailed {
			rules = append(rules, formatRule{asType(entry.Key), parseFormat(value.Text(entry.Value))})
			continue
		}
		f := parseFormat(value.Text(value.OrUndef(details.Field("format"))))
		f.separator, f.arrow = details.Field("separator"), details.Field("separator2")
		if elements, ok := details.Field("string_formats").(*value.Hash); ok {
			f.elements = parseFormatMap(elements)
		}
		rules = append(rules, formatRule{asType(entry.Key), f})
	}
	return rules
}

// overriddenBy lays higher over m, and sorts the narrower types first.
func (m formatMap) overriddenBy(higher formatMap) formatMap {
	if higher == nil {
		return m
	} else if m == nil {
		return higher
	}
	merged := slices.DeleteFunc(slices.Clone(m), func(low formatRule) bool {
		return slices.ContainsFunc(higher, func(high formatRule) bool { return !high.applies.equal(low.applies) && high.applies.takes(low.applies) })
	})
	for _, high := range higher {
		if at := slices.IndexFunc(merged, func(low formatRule) bool { return low.applies.equal(high.applies) }); at >= 0 {
			high.elements = merged[at].elements.overriddenBy(high.elements)
			merged[at] = high
		} else {
			merged = append(merged, high)
		}
	}
	rubyfmt.Sort(merged, func(a, b formatRule) int { return compareSpecificity(a.applies, b.applies) })
	return merged
}

func compareSpecificity(a, b *dataType) int {
	ranked := []kind{kStruct, kHash, kTuple, kArray, kPattern, kEnum, kString}
	rankA, rankB := slices.Index(ranked, a.kind), slices.Index(ranked, b.kind)
	switch narrower, wider := b.takes(a), a.takes(b); {
	case narrower && !wider:
		return -1
	case wider && !narrower:
		return 1
	case rankA < 0 || rankB < 0:
		return strings.Compare(a.String(), b.String())
	}
	return rankA - rankB
}

func (m formatMap) choose(v value.Value) format {
	for _, rule := range m {
		// A type is an instance of Object, but its own type is not assignable to that.
		if rule.applies.has(v, 0) && (rule.applies.kind != kObject || v.Kind() != value.KindType) {
			return rule.format
		}
	}
	return plainFormat('s')
}
