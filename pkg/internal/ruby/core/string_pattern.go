package core

import (
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/ruby/interp"
)

func init() {
	def := interp.StringClass.Def
	def("=~", 1, 1, func(c Call) Value {
		if re, isRegexp := RegexpOf(c.Args[0]); isRegexp {
			return matchPosition(c.VM, re, c.Self)
		}
		if _, isString := c.Args[0].(*String); isString {
			badType("wrong argument type String (expected Regexp)")
		}
		return c.Send(c.Args[0], "=~", c.Self)
	})
	def("match", 1, 2, func(c Call) Value { return matchMethod(c, patternArg(c), c.Self) })
	def("match?", 1, 2, func(c Call) Value { return matches(c, patternArg(c), c.Self) })
	def("scan", 1, 1, scan)
	def("split", 0, 2, func(c Call) Value { return listOrYield(c, stringsLike(str(c), split(c))) })
	def("sub", 1, 2, func(c Call) Value { return substitute(c, false, false) })
	def("sub!", 1, 2, func(c Call) Value { return substitute(c, false, true) })
	def("gsub", 1, 2, func(c Call) Value { return substitute(c, true, false) })
	def("gsub!", 1, 2, func(c Call) Value { return substitute(c, true, true) })
}

// checkPattern checks a first argument that is not an expression.
func checkPattern(c Call) {
	if _, isString := c.TryStr(c.Args[0]); !isString {
		badType("wrong argument type %s (expected Regexp)", interp.Describe(c.Args[0]))
	}
}

// patternArg reads a string as an expression's source.
func patternArg(c Call) *regex.Regexp {
	if re, isRegexp := RegexpOf(c.Args[0]); isRegexp {
		return re
	}
	checkPattern(c)
	return c.CompileRegexp(c.ToStr(c.Args[0]), 0)
}

func scan(c Call) Value {
	checkValid(str(c))
	var list []Value
	eachMatch(c, like(str(c), text(c)), func(found matchData) bool {
		result := found.group(0)
		if found.size() > 1 {
			result = found.groups(1)
		}
		if c.Block != nil {
			c.Yield(result)
		} else {
			list = grow(c.VM, list, result)
		}
		return true
	})
	if c.Block != nil {
		return c.Self
	}
	return interp.NewArray(list...)
}

func split(c Call) []string {
	limit, separator := intOr(c, 1, 0), " "
	if limit == 1 && text(c) != "" {
		return []string{text(c)}
	}
	re, isRegexp := RegexpOf(c.Arg(0))
	if !isRegexp && c.Arg(0) != nil {
		checkPattern(c)
		if separator = textArg(c, 0); separator == "" {
			re = regex.Literal("")
		}
	}
	checkValid(str(c))
	if re == nil {
		return regex.Split(c.Budget, text(c), separator, limit)
	}
	in := haystackFor(re, str(c))
	fields := re.Split(c.Budget, in.text, limit)
	for i := 0; in.narrow != nil && i < len(fields); i++ {
		var bytes []byte
		for _, widened := range fields[i] {
			bytes = append(bytes, byte(widened))
		}
		fields[i] = string(bytes)
	}
	return fields
}

func substitute(c Call, all, inPlace bool) Value {
	if inPlace {
		str(c).CheckFrozen()
	}
	if len(c.Args) == 1 && c.Block == nil {
		if !all {
			interp.RaiseArity(1, 2, 2)
		}
		return enumeratorFor(c)
	}
	if !inPlace && len(c.Args) == 2 {
		if replaced := replacePlainly(c.VM, str(c), c.Args[0], c.Args[1], all); replaced != nil {
			return replaced
		}
	}
	replacement := replacerOf(c)
	original := *like(str(c), text(c)) // a block may change the receiver
	out := builder{vm: c.VM, encoding: original.Encoding()}
	copied, matched := 0, false
	eachMatch(c, &original, func(found matchData) bool {
		if !matched {
			out.Grow(len(found.Text) + usualGrowth)
		}
		out.add(like(&original, found.Text[copied:max(copied, found.Offsets[0])]))
		replacement.addTo(&out, c, &found)
		copied, matched = found.Offsets[1], true
		return all
	})
	if !matched && inPlace {
		return nil
	}
	if !matched {
		return like(&original, original.Text())
	}
	out.add(like(&original, original.Text()[copied:]))
	if inPlace {
		return assign(c, out.result())
	}
	return out.result()
}

// usualGrowth is the room for what a substitution adds.
const usualGrowth = 8

// replacePlainly is sub or gsub of one plain text by another, all in UTF-8, with one match at most. It gives nil for any other use.
func replacePlainly(vm *VM, s *String, pattern, replacement Value, all bool) *String {
	part, _ := pattern.(*String)
	with, _ := replacement.(*String)
	if part == nil || with == nil || part.Text() == "" || !regex.IsPlainReplacement(with.Text()) ||
		s.Encoding() != interp.UTF8 || part.Encoding() != interp.UTF8 || with.Encoding() != interp.UTF8 || !isValid(part) {
		return nil
	}
	text, size := s.Text(), len(part.Text())
	at := strings.Index(text, part.Text())
	if at < 0 {
		vm.SetLastMatch(nil)
		return like(s, text)
	}
	if all && strings.Contains(text[at+size:], part.Text()) {
		return nil
	}
	vm.Budget.String(len(text) - size + len(with.Text()))
	vm.RecordMatch(plainText, text, interp.UTF8, []int{at, at + size})
	return like(s, text[:at]+with.Text()+text[at+size:])
}

// replacer is the replacement of sub or gsub: a hash, a template, or with neither the block.
type replacer struct {
	table    *Hash
	template *String
}

func replacerOf(c Call) (r replacer) {
	if len(c.Args) == 1 {
		return r
	}
	if table, isHash := c.TryHash(c.Args[1]); isHash {
		return replacer{table: table}
	}
	return replacer{template: c.ToStr(c.Args[1])}
}

func (r replacer) addTo(out *builder, c Call, found *matchData) {
	switch {
	case r.table != nil:
		out.add(stringOf(c.VM, c.Index(r.table, found.group(0))))
	case r.template == nil:
		out.add(stringOf(c.VM, c.Yield(found.group(0))))
	case !strings.Contains(r.template.Text(), `\`):
		out.add(r.template)
	default:
		var expanded string
		failure := diag.Catch(func() { expanded = found.Regexp.Expand(c.Budget, r.template.Text(), found.Text, found.Offsets) })
		if failure != nil && failure.Kind == diag.Compile {
			badIndex("%s", failure.Message)
		} else if failure != nil {
			panic(failure)
		}
		out.add(interp.NewEncoded(expanded, joinedEncoding(found.Text, found.Encoding, r.template)))
	}
}
