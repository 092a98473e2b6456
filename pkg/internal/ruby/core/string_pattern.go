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
	return compile(c.VM, c.ToStr(c.Args[0]), 0)
}

func scan(c Call) Value {
	checkValid(str(c))
	var list []Value
	for found := range allMatches(c) {
		result := found.group(0)
		if found.size() > 1 {
			result = found.groups(1)
		}
		if c.Block != nil {
			c.Yield(result)
		} else {
			list = grow(c.VM, list, result)
		}
	}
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
	replacement := replacer(c)
	original := like(str(c), text(c))
	out := builder{vm: c.VM, encoding: original.Encoding()}
	copied, matched := 0, false
	for found := range allMatches(c) {
		out.add(like(original, found.text[copied:max(copied, found.offsets[0])]))
		out.add(replacement(found))
		copied, matched = found.offsets[1], true
		if !all {
			break
		}
	}
	if !matched && inPlace {
		return nil
	}
	if !matched {
		return original
	}
	out.add(like(original, original.Text()[copied:]))
	if inPlace {
		return assign(c, out.result())
	}
	return out.result()
}

// replacer reads the replacement of sub or gsub: a block, a hash or a template.
func replacer(c Call) func(found *matchData) *String {
	if len(c.Args) == 1 {
		return func(found *matchData) *String { return stringOf(c.VM, c.Yield(found.group(0))) }
	}
	if table, isHash := c.TryHash(c.Args[1]); isHash {
		return func(found *matchData) *String { return stringOf(c.VM, c.Index(table, found.group(0))) }
	}
	template := c.ToStr(c.Args[1])
	if !strings.Contains(template.Text(), `\`) {
		return func(*matchData) *String { return template }
	}
	return func(found *matchData) *String {
		var expanded string
		failure := diag.Catch(func() { expanded = found.re.Expand(c.Budget, template.Text(), found.text, found.offsets) })
		if failure != nil && failure.Kind == diag.Compile {
			badIndex("%s", failure.Message)
		} else if failure != nil {
			panic(failure)
		}
		return interp.NewEncoded(expanded, joinedEncoding(found.text, found.encoding, template))
	}
}
