package core

import (
	"slices"
	"strings"

	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

// nearStart bounds the indexes that are found without counting all characters.
const nearStart = 64

func init() {
	def := interp.StringClass.Def
	def("[] slice", 1, 2, func(c Call) Value {
		s := str(c)
		if i, isInt := c.Args[0].(Int); isInt && len(c.Args) == 1 && uint64(i) < uint64(min(len(s.Text()), nearStart)) && rubyfmt.IsASCII(s.Text()[:i+1]) {
			return s.Slice(int(i), int(i)+1)
		}
		w, found := locate(c, c.Args)
		return substring(c, w, found)
	})
	def("slice!", 1, 2, func(c Call) Value {
		str(c).CheckFrozen()
		w, found := locate(c, c.Args)
		removed := substring(c, w, found)
		if found {
			replaceBytes(c, w, like(str(c), ""))
		}
		return removed
	})
	def("[]=", 2, 3, assignSubstring)
	def("insert", 2, 2, func(c Call) Value {
		index, size := c.Int(0), length(str(c), text(c))
		w, found := clip(index, 0, size+1)
		if !found || w.start > size {
			badIndex("index %d out of string", index-min(max(index, -1), 0))
		}
		replaceBytes(c, inBytes(str(c), w), c.ToStr(c.Args[1]))
		return c.Self
	})
	def("byteslice", 1, 2, func(c Call) Value {
		w, _, found := windowOf(c.VM, c.Args, len(text(c)))
		return substring(c, w, found)
	})
	def("getbyte", 1, 1, func(c Call) Value {
		if w, _, found := windowOf(c.VM, []Value{Int(c.Int(0))}, len(text(c))); found {
			return Int(text(c)[w.start])
		}
		return nil
	})
	def("setbyte", 2, 2, func(c Call) Value {
		w, _, found := windowOf(c.VM, []Value{Int(c.Int(0))}, len(text(c)))
		if !found {
			badIndex("index %d out of string", c.Int(0))
		}
		replaceBytes(c, w, like(str(c), string([]byte{byte(c.Int(1))})))
		return c.Args[1]
	})

	def("include?", 1, 1, func(c Call) Value { return Bool(strings.Contains(text(c), textArg(c, 0))) })
	def("start_with?", 0, many, startsWith)
	def("end_with?", 0, many, func(c Call) Value {
		for i := range c.Args {
			if strings.HasSuffix(text(c), textArg(c, i)) {
				return interp.True
			}
		}
		return interp.False
	})
	def("index", 1, 2, func(c Call) Value { return stringIndex(c, intOr(c, 1, 0), false) })
	def("rindex", 1, 2, func(c Call) Value {
		size := length(str(c), text(c))
		return stringIndex(c, min(intOr(c, 1, size), size), true)
	})
	def("partition", 1, 1, func(c Call) Value {
		w, found := findPart(c, 0, false)
		if !found {
			w = window{start: len(text(c))}
		}
		return around(c, w, found)
	})
	def("rpartition", 1, 1, func(c Call) Value {
		w, found := findPart(c, len(text(c)), true)
		return around(c, w, found)
	})
}

func substring(c Call, w window, found bool) Value {
	if !found {
		return nil
	}
	if sought, isString := c.Args[0].(*String); isString { // Ruby gives a copy of that
		return like(sought, sought.Text())
	}
	return str(c).Slice(w.start, w.end())
}

func around(c Call, w window, found bool) Value {
	parts := stringsLike(str(c), []string{text(c)[:w.start], text(c)[w.start:w.end()], text(c)[w.end():]})
	if found {
		parts.Set(1, substring(c, w, true))
	}
	return parts
}

func inBytes(s *String, w window) window {
	start := offsetOf(s, s.Text(), w.start)
	return window{start, offsetOf(s, s.Text()[start:], w.count)}
}

// locate returns the bytes that the arguments of String#[] mean.
func locate(c Call, args []Value) (window, bool) {
	if re, isRegexp := RegexpOf(args[0]); isRegexp {
		found := search(c.VM, re, str(c), 0)
		if found == nil || len(args) == 1 {
			return found.window(0)
		}
		held := *found // to_int may run Ruby code
		held.Offsets = slices.Clone(held.Offsets)
		return held.window(held.number(c.VM, args[1]))
	}
	if _, isString := args[0].(*String); isString && len(args) == 1 {
		return findPart(c, 0, false)
	}
	w, _, found := windowOf(c.VM, args, length(str(c), text(c)))
	if !found {
		return w, false
	}
	return inBytes(str(c), w), true
}

// findPart looks for the first argument, a string or an expression, from a byte offset.
func findPart(c Call, from int, backward bool) (window, bool) {
	if re, isRegexp := RegexpOf(c.Args[0]); isRegexp {
		find := (*regex.Regexp).Find
		if backward {
			find = (*regex.Regexp).FindLast
		}
		return searchWith(c.VM, find, re, str(c), from).window(0)
	}
	part := textArg(c, 0)
	var start int
	if backward {
		start = strings.LastIndex(text(c)[:min(from+len(part), len(text(c)))], part)
	} else if start = strings.Index(text(c)[from:], part); start >= 0 {
		start += from
	}
	if start < 0 {
		return window{}, false
	}
	return window{start, len(part)}, true
}

func stringIndex(c Call, from int, backward bool) Value {
	w, found := clip(from, 0, length(str(c), text(c)))
	if found {
		w, found = findPart(c, inBytes(str(c), w).start, backward)
	} else if _, isRegexp := RegexpOf(c.Args[0]); isRegexp {
		c.SetLastMatch(nil)
	} else if !backward && from > 0 {
		textArg(c, 0)
	}
	if !found {
		return nil
	}
	return Int(length(str(c), text(c)[:w.start]))
}

func startsWith(c Call) Value {
	for i, arg := range c.Args {
		if re, isRegexp := RegexpOf(arg); isRegexp {
			if w, found := searchForPlace(c.VM, re, str(c)).window(0); found && w.start == 0 {
				return interp.True
			}
			c.SetLastMatch(nil)
		} else if strings.HasPrefix(text(c), textArg(c, i)) {
			return interp.True
		}
	}
	return interp.False
}

func replaceBytes(c Call, w window, with *String) Value {
	before := text(c)
	c.Budget.String(len(before) + len(with.Text()))
	return assign(c, interp.NewEncoded(before[:w.start]+with.Text()+before[w.end():], joinedEncoding(before, str(c).Encoding(), with)))
}

func assignSubstring(c Call) Value {
	last := len(c.Args) - 1
	with, selectors := c.ToStr(c.Args[last]), c.Args[:last]
	if last == 1 && isNumber(selectors[0]) { // unlike reading, this may name the end
		selectors = []Value{Int(c.Int(0)), Int(1)}
	}
	w, found := locate(c, selectors)
	if found {
		replaceBytes(c, w, with)
		return c.Args[last]
	}
	switch selector := selectors[0].(type) {
	case *String:
		badIndex("string not matched")
	case *Range:
		badRange("%s out of range", c.Inspect(selector))
	case Int:
		if length := c.ToInt(selectors[1]); length < 0 {
			badIndex("negative length %d", length)
		}
		badIndex("index %d out of string", selector)
	}
	badIndex("regexp not matched")
	return nil
}
