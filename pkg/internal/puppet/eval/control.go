package eval

import (
	"slices"

	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
)

// guarded keeps the regex groups that code sets from outliving it.
func (t *translator) guarded(code expr, node syntax.Node) expr {
	if !mayMatch(node) {
		return code
	}
	return func(f *frame) value.Value {
		outer := f.scope.match
		result := code(f)
		f.scope.match = outer
		return result
	}
}

func mayMatch(node syntax.Node) (found bool) {
	walkBody([]syntax.Node{node}, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Case:
			for _, option := range node.Options {
				found = found || slices.ContainsFunc(option.Values, func(pattern syntax.Node) bool { return types.Scalar(pattern) == nil })
			}
		case *syntax.Selector:
			for _, option := range node.Options {
				found = found || types.Scalar(option.Key) == nil
			}
		case *syntax.Binary:
			found = found || node.Op == syntax.Match || node.Op == syntax.NoMatch || node.Op == syntax.In
		}
		return !found
	})
	return found
}

func (t *translator) conditional(node *syntax.If) expr {
	test, then, otherwise := t.term(node.Test), t.branch(node.Then), t.branch(node.Else)
	if node.Unless {
		then, otherwise = otherwise, then
	}
	return func(f *frame) value.Value {
		branch := otherwise
		if value.Truthy(test.evaluate(f)) {
			branch = then
		}
		if branch == nil {
			return value.Undef
		}
		return branch(f)
	}
}

func (t *translator) branch(statements []syntax.Node) expr {
	if len(statements) == 0 {
		return nil
	}
	return t.block(statements)
}

// choice is the options of a case or a selector.
type choice struct {
	options   []option
	otherwise expr
}

type option struct {
	place   *place
	pattern term
	splat   bool
	result  expr
}

func (t *translator) addOption(to *choice, pattern syntax.Node, result expr) {
	if _, isDefault := unwrap(pattern).(*syntax.Default); isDefault {
		to.otherwise = result
	} else {
		to.options = append(to.options, option{t.place(pattern), t.term(pattern), isSplat(pattern), result})
	}
}

func (ch *choice) pick(f *frame, subject value.Value) expr {
	for i := range ch.options {
		option := &ch.options[i]
		patterns := []value.Value{option.pattern.evaluate(f)}
		if option.splat {
			patterns = patterns[0].(*value.Array).Items
		}
		f.c.at = option.place
		for _, pattern := range patterns {
			if f.scope.matches(subject, pattern) {
				return option.result
			}
		}
	}
	return ch.otherwise
}

func (t *translator) caseOf(node *syntax.Case) expr {
	test, options := t.term(node.Test), &choice{otherwise: always(value.Undef)}
	for _, option := range node.Options {
		body := t.block(option.Body)
		for _, pattern := range option.Values {
			t.addOption(options, pattern, body)
		}
	}
	return func(f *frame) value.Value { return options.pick(f, test.evaluate(f))(f) }
}

func (t *translator) selector(node *syntax.Selector) expr {
	at, test, options := t.place(node.Test), t.term(node.Test), &choice{}
	for _, option := range node.Options {
		t.addOption(options, option.Key, t.expr(option.Value))
	}
	return func(f *frame) value.Value {
		subject := test.evaluate(f)
		result := options.pick(f, subject)
		if result == nil {
			at.failf("no option of the selector matches %s, and there is no default", describe(subject))
		}
		return result(f)
	}
}

// describe shows a value in a message, briefly.
func describe(v value.Value) string {
	const longest = 80
	switch v := v.(type) {
	case value.UndefValue:
		return "undef"
	case value.String:
		if runes := []rune(v); len(runes) > longest {
			v = value.String(runes[:longest]) + "…"
		}
		return value.Quote(string(v))
	case *value.Array, *value.Hash:
		return "this " + value.TypeName(v)
	}
	return value.Text(v)
}

// matches reports whether subject fits an option of a case.
func (s *scope) matches(subject, pattern value.Value) bool {
	switch pattern := pattern.(type) {
	case value.DefaultValue:
		return true
	case *value.Regexp:
		text, ok := subject.(value.String)
		return ok && s.search(pattern.Regexp, string(text))
	case *value.Array:
		array, ok := subject.(*value.Array)
		if !ok || len(array.Items) != len(pattern.Items) {
			return false
		}
		for i, inner := range pattern.Items {
			if !s.matches(array.Items[i], inner) {
				return false
			}
		}
		return true
	case *value.Hash:
		hash, ok := subject.(*value.Hash)
		for _, entry := range pattern.Entries() {
			ok = ok && s.matches(value.OrUndef(hash.Get(entry.Key)), entry.Value)
		}
		return ok
	case value.Type:
		if !isPlainRef(pattern) {
			return pattern.Instance(subject)
		}
	case value.Rich:
		if isVersionPattern(pattern) {
			return types.Matches(subject, pattern)
		}
	case *value.Opaque:
		if pattern.Class == "Symbol" { // on which Puppet's own code trips
			declineOpaque(pattern)
		}
	}
	return value.Equal(subject, pattern)
}

func isVersionPattern(v value.Rich) bool {
	return v.TypeName() == "SemVer" || v.TypeName() == "SemVerRange"
}

func isPlainRef(v value.Value) bool {
	ref, ok := v.(*value.Ref)
	return ok && ref.Plain
}

// search matches a regular expression, and on success sets $0 and the groups.
func (s *scope) search(pattern *regex.Regexp, subject string) bool {
	value.String(subject).RequireText()
	if !pattern.Match(subject) {
		return false
	}
	s.match = &match{subject: subject, pattern: pattern, record: s.base.c.record}
	return true
}
