package syntax

import (
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/regex"
)

// hasNoEffect reports whether Puppet holds that an expression only yields a
// value. It does not look inside operators, strings or collections.
func hasNoEffect(node Node) bool {
	switch n := node.(type) {
	case *Undef, *Default, *Bool, *Int, *Float, *String, *Regexp, *Name, *TypeName, *Reserved, *Variable,
		*Interpolation, *Heredoc, *Array, *Hash, *Unary, *Access, *Selector:
		return true
	case *Binary:
		return n.Op != Match && n.Op != NoMatch
	case *Paren:
		return hasNoEffect(n.X)
	case *If:
		return hasNoEffect(n.Test) && noneHasEffect(n.Then) && noneHasEffect(n.Else)
	case *Case:
		return hasNoEffect(n.Test) && noneHasEffect(n.Options)
	case *CaseOption:
		return noneHasEffect(n.Values) && noneHasEffect(n.Body)
	}
	return false
}

func noneHasEffect[N Node](nodes []N) bool {
	return !slices.ContainsFunc(nodes, func(node N) bool { return !hasNoEffect(node) })
}

// literal returns a text that is the same for literals that Puppet holds equal.
func (v *validator) literal(node Node) (string, bool) {
	switch n := node.(type) {
	case *String:
		return strconv.Quote(n.Value), true
	case *Name:
		return strconv.Quote(n.Value), true
	case *Int:
		return strconv.FormatInt(n.Value, 10), true
	case *Float:
		return strconv.FormatFloat(n.Value, 'e', -1, 64), true
	case *Bool:
		return strconv.FormatBool(n.Value), true
	case *Undef:
		return "undef", true
	case *Default:
		return "default", true
	case *Regexp:
		return "/" + n.Source + "/", true
	case *Array:
		items, ok := literals(v, n.Elements)
		return "[" + strings.Join(items, ", ") + "]", ok
	case *Entry:
		items, ok := literals(v, []Node{n.Key, n.Value})
		return strings.Join(items, " => "), ok
	case *Hash:
		items, ok := literals(v, n.Entries)
		slices.Sort(items)
		return "{" + strings.Join(items, ", ") + "}", ok
	}
	if v.Puppet7 {
		return "", false
	}
	return v.typeLiteral(node)
}

// typeLiteral covers what Puppet 8 added so as to check parameters' types. It
// leaves out what is indexed, so File['a'] and User['a'] are one key.
func (v *validator) typeLiteral(node Node) (string, bool) {
	switch n := node.(type) {
	case *TypeName:
		return strconv.Quote(strings.ToLower(n.Value)), true
	case *Access:
		if _, nested := n.Keys[0].(*Array); !nested || len(n.Keys) > 1 {
			return v.literal(&Array{Elements: n.Keys})
		}
	case *Unary:
		if n.Op == Negate {
			text, ok := v.literal(n.X)
			return "-" + text, ok
		}
	}
	return "", false
}

func literals[N Node](v *validator, nodes []N) ([]string, bool) {
	texts := make([]string, len(nodes))
	for i, node := range nodes {
		var ok bool
		if texts[i], ok = v.literal(node); !ok {
			return nil, false
		}
	}
	return texts, true
}

// regexp refuses what Ruby would. Of a pattern that we decline we cannot tell, so its file declines.
func (v *validator) regexp(n *Regexp) {
	if _, err := regex.Compile(n.Source, 0); err != nil {
		failure := diag.From(diag.Compile, err)
		located := v.file.errorAt(n.Offset(), failure.Kind, "%s", failure.Message)
		located.Feature = failure.Feature
		if failure.Kind == diag.Compile {
			located.Code = diag.BadRegexp
		}
		panic(located)
	}
}

func (v *validator) heredoc(n *Heredoc) {
	if text, ok := n.Text.(*String); ok {
		if err := CheckText(n.Syntax, text.Value, v.Rules); err != nil {
			v.failf(text, "%s", err)
		}
	}
}
