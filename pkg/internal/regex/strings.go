package regex

import (
	"iter"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
)

// All yields the matches that Ruby's scan and gsub visit.
func (re *Regexp) All(s string) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		if !re.isLiteral {
			if matches, known := re.quickMatch(s); known && !matches {
				return
			}
		}
		in := &subject{text: s}
		for from := 0; ; {
			match := re.search(in, from)
			if match == nil || !yield(match) {
				return
			}
			if from = match[1]; match[0] == from {
				from += characterSize(s[from:])
			}
		}
	}
}

// characterSize is 1 at the end of the text, so that a step leaves it.
func characterSize(s string) int {
	_, size := utf8.DecodeRuneInString(s)
	return max(size, 1)
}

// Group returns the text of a group of a match in s, and whether it took part.
func Group(s string, match []int, number int) (string, bool) {
	if number < 0 || number >= len(match)/2 || match[2*number] < 0 {
		return "", false
	}
	return s[match[2*number]:match[2*number+1]], true
}

// ReplaceFunc is Ruby's sub with a block, or its gsub if all is set.
func (re *Regexp) ReplaceFunc(b *budget.Budget, s string, all bool, replacement func(match []int) string) (result string, found bool) {
	var out strings.Builder
	copied := 0
	for match := range re.All(s) {
		b.Tick()
		kept, added := s[copied:max(copied, match[0])], replacement(match)
		b.GrowString(out.Len()+len(kept)+len(added), len(kept)+len(added))
		out.WriteString(kept)
		out.WriteString(added)
		copied, found = match[1], true
		if !all {
			break
		}
	}
	if !found {
		return s, false
	}
	out.WriteString(s[copied:])
	return out.String(), true
}

// Replace is Ruby's sub with a replacement string, or its gsub if all is set.
func (re *Regexp) Replace(b *budget.Budget, s, template string, all bool) string {
	result, _ := re.ReplaceFunc(b, s, all, func(match []int) string { return re.Expand(b, template, s, match) })
	return result
}

// Expand fills in the \1, \k<name>, \0, \&, \+, \`, \' and \\ of a replacement string.
func (re *Regexp) Expand(b *budget.Budget, template, s string, match []int) string {
	at := nextEscape(template)
	if at < 0 {
		return template
	}
	var out strings.Builder
	for ; at >= 0; at = nextEscape(template) {
		added, rest := re.expandEscape(template[at+1:], s, match)
		b.GrowString(out.Len()+len(added), len(added))
		if at == 0 && rest == "" && out.Len() == 0 {
			return added
		}
		out.Grow(at + len(added) + len(rest))
		out.WriteString(template[:at])
		out.WriteString(added)
		template = rest
	}
	out.WriteString(template)
	return out.String()
}

// IsPlainReplacement reports whether Expand leaves a template as it is.
func IsPlainReplacement(template string) bool { return nextEscape(template) < 0 }

// nextEscape returns the place of the first backslash that means something, or -1.
func nextEscape(template string) int {
	for at := 0; at < len(template)-1; at++ {
		if template[at] != '\\' {
			continue
		}
		switch letter := template[at+1]; {
		case letter >= '0' && letter <= '9', letter == '&', letter == '+', letter == '`', letter == '\'', letter == '\\', strings.HasPrefix(template[at+1:], "k<"):
			return at
		}
	}
	return -1
}

func (re *Regexp) expandEscape(escape, s string, match []int) (text, rest string) {
	switch letter := escape[0]; {
	case letter == '0' || letter == '&':
		text, _ = Group(s, match, 0)
	case letter >= '1' && letter <= '9':
		if len(re.Names()) == 0 {
			text, _ = Group(s, match, int(letter-'0'))
		}
	case letter == '+': // the last group that took part
		for number, took := len(match)/2-1, false; number > 0 && !took; number-- {
			text, took = Group(s, match, number)
		}
	case letter == '`':
		text = s[:match[0]]
	case letter == '\'':
		text = s[match[1]:]
	case letter == '\\':
		text = `\`
	default:
		name, after, closed := strings.Cut(escape[len("k<"):], ">")
		if !closed {
			diag.Failf("invalid group name reference format")
		}
		number := re.Named(name, match)
		if number < 0 {
			diag.Failf("undefined group name reference: %s", name)
		}
		text, _ = Group(s, match, number)
		return text, after
	}
	return text, escape[1:]
}

// Split is Ruby's String#split at an expression. A limit of 0 drops empty
// fields from the end, a negative one keeps them, and a positive one bounds the fields.
func (re *Regexp) Split(b *budget.Budget, s string, limit int) []string {
	if !re.isLiteral || re.literal == " " || re.literal == "" {
		return re.splitAtMatches(b, s, limit)
	}
	return Split(b, s, re.literal, limit)
}

func (re *Regexp) splitAtMatches(b *budget.Budget, s string, limit int) (fields []string) {
	in := &subject{text: s}
	start, from := 0, 0
	for count := 1; count != limit && from <= len(s); {
		b.Tick()
		match := re.search(in, from)
		if match == nil {
			break
		}
		if match[1] == start { // an empty match does not end an empty field
			from += characterSize(s[from:])
			continue
		}
		fields = append(fields, s[start:max(start, match[0])])
		for number := 1; number <= re.Groups(); number++ {
			if text, took := Group(s, match, number); took {
				fields = append(fields, text)
			}
		}
		b.GrowCollection(len(fields), 1+re.Groups())
		start, from = match[1], match[1]
		count++
	}
	return finishSplit(s, append(fields, s[start:]), limit)
}

func finishSplit(s string, fields []string, limit int) []string {
	if s == "" {
		return nil
	}
	for limit == 0 && len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// Split is Ruby's String#split at a string, where a single space means any run
// of white space. The limit is as for Regexp.Split.
func Split(b *budget.Budget, s, separator string, limit int) []string {
	if separator == " " {
		return splitWords(b, s, limit)
	}
	count := strings.Count(s, separator) + 1
	if limit > 0 {
		count = min(count, limit)
	}
	b.Collection(count)
	fields := strings.SplitN(s, separator, count)
	if separator == "" && len(fields) < count {
		fields = append(fields, "")
	}
	return finishSplit(s, fields, limit)
}

func splitWords(b *budget.Budget, s string, limit int) (fields []string) {
	const spaces = " \t\n\v\f\r"
	rest := s
	for limit != 1 {
		rest = strings.TrimLeft(rest, spaces)
		end := strings.IndexAny(rest, spaces)
		if end < 0 || len(fields)+1 == limit {
			break
		}
		fields, rest = append(fields, rest[:end]), rest[end:]
		b.GrowCollection(len(fields), 1)
	}
	return finishSplit(s, append(fields, rest), limit)
}
