package core

import (
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	for name, convert := range map[string]func(string) string{
		"upcase": rubyfmt.Upcase, "downcase": rubyfmt.Downcase, "capitalize": rubyfmt.Capitalize, "swapcase": rubyfmt.Swapcase,
	} {
		defineEdit(name, 0, 2, func(c Call) string {
			switch c.Budget.String(len(text(c))); {
			case len(c.Args) == 1 && c.Args[0] == Symbol("ascii"):
				return mapASCII(text(c), convert)
			case len(c.Args) == 1 && c.Args[0] == Symbol("fold") && name == "downcase":
				return mapCase(str(c), rubyfmt.Fold)
			case len(c.Args) > 0:
				c.Unsupported()
			}
			return mapCase(str(c), convert)
		})
	}
	defineEdit("strip", 0, 0, func(c Call) string { return rubyfmt.Strip(text(c)) })
	defineEdit("lstrip", 0, 0, func(c Call) string { return rubyfmt.LeftStrip(text(c)) })
	defineEdit("rstrip", 0, 0, func(c Call) string { return rubyfmt.RightStrip(text(c)) })
	defineEdit("delete_prefix", 1, 1, func(c Call) string { return strings.TrimPrefix(text(c), textArg(c, 0)) })
	defineEdit("delete_suffix", 1, 1, func(c Call) string { return strings.TrimSuffix(text(c), textArg(c, 0)) })
	defineEdit("chomp", 0, 1, func(c Call) string {
		switch {
		case len(c.Args) == 0 || text(c) == "" && c.Name() == "chomp!":
			return chomp(text(c), "\n")
		case c.Args[0] == nil:
			return text(c)
		}
		return chomp(text(c), textArg(c, 0))
	})
	defineEdit("chop", 0, 0, func(c Call) string {
		if rest, found := strings.CutSuffix(text(c), "\r\n"); found {
			return rest
		}
		return text(c)[:offsetOf(str(c), text(c), max(length(str(c), text(c))-1, 0))]
	})
	defineEdit("delete", 1, many, func(c Call) string {
		if text(c) == "" { // Ruby does not look at the arguments
			return ""
		}
		return strings.Join(slices.DeleteFunc(characters(c.VM, str(c)), selector(c, c.Args)), "")
	})
	defineEdit("squeeze", 0, many, func(c Call) string {
		selects := selector(c, c.Args)
		return strings.Join(slices.CompactFunc(characters(c.VM, str(c)), func(a, b string) bool { return a == b && selects(a) }), "")
	})

	def := interp.StringClass.Def
	def("tr tr_s", 2, 2, func(c Call) Value {
		result, _ := translate(c)
		return result
	})
	def("tr! tr_s!", 2, 2, func(c Call) Value {
		result, matched := translate(c)
		assign(c, result)
		return selfIf(c, matched)
	})
	def("count", 1, many, func(c Call) Value {
		return Int(length(str(c), text(c)) - len(slices.DeleteFunc(characters(c.VM, str(c)), selector(c, c.Args))))
	})
	def("succ next", 0, 0, func(c Call) Value { return like(str(c), successor(c.VM, text(c))) })
	def("succ! next!", 0, 0, func(c Call) Value { return assign(c, like(str(c), successor(c.VM, text(c)))) })
	def("reverse", 0, 0, func(c Call) Value { return reverseString(c) })
	def("reverse!", 0, 0, func(c Call) Value { return assign(c, reverseString(c)) })
}

// defineEdit defines name, which gives a new string, and name!, which gives nil if it changes nothing.
func defineEdit(name string, leastArgs, mostArgs int, edit func(c Call) string) {
	interp.StringClass.Def(name, leastArgs, mostArgs, func(c Call) Value { return like(str(c), edit(c)) })
	interp.StringClass.Def(name+"!", leastArgs, mostArgs, func(c Call) Value {
		before := text(c)
		str(c).Set(edit(c))
		return selfIf(c, text(c) != before)
	})
}

func mapCase(s *String, convert func(string) string) string {
	if s.Encoding() != interp.UTF8 {
		return mapASCII(s.Text(), convert)
	}
	if !utf8.ValidString(s.Text()) {
		badArgument("input string invalid")
	}
	return convert(s.Text())
}

// mapASCII changes the case of ASCII letters alone.
func mapASCII(text string, convert func(string) string) string {
	masked := []byte(text)
	for i := range masked {
		masked[i] = min(masked[i], utf8.RuneSelf-1)
	}
	converted := []byte(convert(string(masked)))
	for i := range converted {
		if text[i] >= utf8.RuneSelf {
			converted[i] = text[i]
		}
	}
	return string(converted)
}

func chomp(text, separator string) string {
	switch separator {
	case "\n":
		return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	case "":
		for strings.HasSuffix(text, "\n") {
			text = chomp(text, "\n")
		}
	}
	return strings.TrimSuffix(text, separator)
}

func successor(vm *VM, text string) string {
	next, known := rubyfmt.Succ(text)
	if !known {
		vm.Decline("String#succ beyond ASCII")
	}
	return next
}

func reverseString(c Call) *String {
	list := characters(c.VM, str(c))
	slices.Reverse(list)
	return like(str(c), strings.Join(list, ""))
}

// expandSet spells out an argument of tr and its kin, such as "a-c".
func expandSet(vm *VM, set *String) (members []string) {
	checkValid(set)
	for rest := characters(vm, set); len(rest) > 0; rest = rest[1:] {
		if rest[0] == `\` && len(rest) > 1 {
			rest = rest[1:]
		}
		if len(rest) < 3 || rest[1] != "-" {
			members = append(members, rest[0])
			continue
		}
		low, high := codeOf(rest[0]), codeOf(rest[2])
		if low > high {
			badArgument(`invalid range "%s-%s" in string transliteration`, rest[0], rest[2])
		}
		vm.Budget.Collection(len(members) + int(high-low))
		for code := low; code <= high; code++ {
			if utf8.ValidRune(code) {
				members = append(members, character(Int(code), set.Encoding()).Text())
			}
		}
		rest = rest[2:]
	}
	return members
}

// positionsIn maps each member of a set to its last position. A leading ^ negates the set.
func positionsIn(c Call, v Value) (positions map[string]int, negated bool) {
	set := c.ToStr(v)
	joinedEncoding(text(c), str(c).Encoding(), set)
	if negated = len(set.Text()) > 1 && set.Text()[0] == '^'; negated {
		set = like(set, set.Text()[1:])
	}
	positions = map[string]int{}
	for i, member := range expandSet(c.VM, set) {
		positions[member] = i
	}
	return positions, negated
}

// selector returns the test for being in all of the sets.
func selector(c Call, sets []Value) func(character string) bool {
	if len(sets) == 0 {
		return func(string) bool { return true }
	}
	positions, negated := positionsIn(c, sets[0])
	inOthers := selector(c, sets[1:])
	return func(character string) bool {
		_, member := positions[character]
		return member != negated && inOthers(character)
	}
}

func translate(c Call) (result *String, matched bool) {
	if text(c) == "" {
		return like(str(c), ""), false
	}
	if from, to := c.Str(0), c.Str(1); c.Name() == "tr" && len(from) == 1 && len(to) == 1 && rubyfmt.IsASCII(from+to) {
		return like(str(c), strings.ReplaceAll(text(c), from, to)), true // by far the commonest use
	}
	squeezes := strings.HasPrefix(c.Name(), "tr_s")
	positions, negated := positionsIn(c, c.Args[0])
	targets := expandSet(c.VM, c.ToStr(c.Args[1]))
	out := builder{vm: c.VM}
	previous := ""
	for _, character := range characters(c.VM, str(c)) {
		position, member := positions[character]
		if member == negated {
			out.write(character)
			previous = ""
			continue
		}
		matched = true
		if negated || position >= len(targets) {
			position = len(targets) - 1
		}
		if position >= 0 && (!squeezes || targets[position] != previous) {
			previous = targets[position]
			out.write(previous)
		}
	}
	return interp.NewEncoded(out.String(), joinedEncoding(text(c), str(c).Encoding(), c.ToStr(c.Args[1]))), matched
}
