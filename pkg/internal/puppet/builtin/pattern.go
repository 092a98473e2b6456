package builtin

import (
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
)

func init() {
	const separator = "Variant[String, Regexp, Type[Regexp]] $pattern"
	Define("split",
		Overload{Params: "String $text, " + separator, Run: func(c *function.Call) value.Value { return split(c, c.String(0)) }},
		Overload{Params: "Sensitive[String] $text, " + separator, Since: 8, Run: func(c *function.Call) value.Value {
			return &value.Sensitive{Value: split(c, value.Text(c.Args[0].(*value.Sensitive).Value))}
		}})

	Define("match",
		Overload{Params: "String $text, Any $pattern", Run: func(c *function.Call) value.Value { return match(c.String(0), c.Args[1]) }},
		Overload{Params: "Array[String] $texts, Any $pattern", Run: func(c *function.Call) value.Value {
			return mapItems(c, c.Array(0), func(text value.Value) value.Value { return match(value.Text(text), c.Args[1]) })
		}})

	const (
		plain       = "Variant[String, Array[String]] $target, "
		text        = "Variant[String, Sensitive[String]]"
		sensitive   = "Variant[" + text + ", Array[" + text + "], Sensitive[Array[" + text + "]]] $target, "
		replacement = "Variant[String, Hash[String, String]] $replacement, "
		byString    = "String $pattern, " + replacement + "Optional[Pattern[/^[GEIM]*$/]] $flags?"
		encoding    = ", Enum['N', 'E', 'S', 'U'] $encoding?"
		byRegexp    = "Variant[Regexp, Type[Regexp]] $pattern, " + replacement + "Pattern[/^G?$/] $flags?"
	)
	Define("regsubst",
		Overload{Params: plain + byString + encoding, Until: 7, Run: regsubst}, Overload{Params: plain + byRegexp, Until: 7, Run: regsubst},
		Overload{Params: sensitive + byString + encoding, Since: 8, Until: 8, Run: regsubst}, Overload{Params: sensitive + byString, Since: 9, Run: regsubst},
		Overload{Params: sensitive + byRegexp, Since: 8, Run: regsubst})
}

func compileRegexp(source string, flags regex.Flags) *regex.Regexp {
	re, err := regex.Compile(source, flags)
	diag.Check(err)
	return re
}

// regexpOf returns the expression of a string, a Regexp or a Regexp type. The bare type's is empty.
func regexpOf(pattern value.Value, flags regex.Flags) *regex.Regexp {
	switch pattern := pattern.(type) {
	case *value.Regexp:
		return pattern.Regexp
	case value.Type:
		if all, _ := types.Regexps(pattern); len(all) > 0 {
			return all[0].Regexp
		}
		return compileRegexp("", 0)
	}
	return compileRegexp(value.Text(pattern), flags)
}

func split(c *function.Call, text string) value.Value {
	value.String(text).RequireText()
	parts := value.Strings(regexpOf(c.Args[1], 0).Split(c.Compile.Budget(), text, 0))
	if whole := value.String(text); whole.IsBytes() {
		return mapItems(c, parts.Items, func(part value.Value) value.Value { return whole.Derived(value.Text(part)) })
	}
	return parts
}

func match(text string, pattern value.Value) value.Value {
	var alternatives []value.Value
	switch pattern := pattern.(type) {
	case value.String, *value.Regexp:
		return captures(regexpOf(pattern, 0), text)
	case *value.Array:
		alternatives = value.Flatten(pattern.Items)
	case value.Type:
		all, complete := types.Regexps(pattern)
		for _, re := range all {
			alternatives = append(alternatives, re)
		}
		if !complete {
			alternatives = append(alternatives, value.Undef) // fails, unless an earlier one matches
		}
	default:
		diag.Failf("match() expects a String, a Regexp, a Regexp or Pattern type that holds one, or an Array of these")
	}
	for _, alternative := range alternatives {
		if found := match(text, alternative); !value.IsUndef(found) {
			return found
		}
	}
	return value.Undef
}

func captures(re *regex.Regexp, text string) value.Value {
	value.String(text).RequireText()
	found := re.Find(text, 0)
	if found == nil {
		return value.Undef
	}
	groups := make([]value.Value, len(found)/2)
	for i := range groups {
		groups[i] = value.Undef
		if group, tookPart := regex.Group(text, found, i); tookPart {
			groups[i] = value.String(text).Derived(group)
		}
	}
	return value.NewArray(groups...)
}

func regsubst(c *function.Call) value.Value {
	letters, flags := value.Text(c.Arg(3)), regex.Flags(0)
	for i, flag := range [...]regex.Flags{regex.Extended, regex.IgnoreCase, regex.Multiline} {
		if strings.IndexByte(letters, "EIM"[i]) >= 0 {
			flags |= flag
		}
	}
	re := regexpOf(c.Args[1], flags)
	if c.Args[1].Kind() == value.KindType { // Puppet takes the type's pattern for plain text
		re = compileRegexp(regex.Escape(re.Source()), 0)
	}
	if len(c.Args) > 4 && c.Compile.Settings().Major >= 8 {
		c.Compile.LogOnce("regsubst encoding", diag.Warn, "regsubst() ignores its encoding argument, which is deprecated")
	}
	return substitute(c, c.Args[0], re, strings.Contains(letters, "G"))
}

func substitute(c *function.Call, target value.Value, re *regex.Regexp, all bool) value.Value {
	switch target := target.(type) {
	case *value.Array:
		return mapItems(c, target.Items, func(item value.Value) value.Value { return substitute(c, item, re, all) })
	case *value.Sensitive:
		replaced := substitute(c, target.Value, re, all)
		if replaced.Kind() == value.KindArray { // Puppet does not wrap an array again
			return replaced
		}
		return &value.Sensitive{Value: replaced}
	}
	text := value.Text(target)
	value.String(text).RequireText()
	table, isTable := c.Args[2].(*value.Hash)
	if !isTable {
		return value.String(text).Derived(re.Replace(c.Compile.Budget(), text, c.String(2), all))
	}
	replaced, _ := re.ReplaceFunc(c.Compile.Budget(), text, all, func(found []int) string {
		return value.Text(value.OrUndef(table.Field(text[found[0]:found[1]])))
	})
	return value.String(text).Derived(replaced)
}
