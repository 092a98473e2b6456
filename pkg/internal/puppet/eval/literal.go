package eval

import (
	"slices"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
)

func (t *translator) regexp(node *syntax.Regexp) expr {
	compiled, err := regex.Compile(node.Source, 0)
	if err != nil {
		return failing(t.place(node), diag.From(diag.Compile, err))
	}
	return always(&value.Regexp{Regexp: compiled})
}

func (t *translator) typeName(node *syntax.TypeName) expr {
	at := t.place(node)
	var known cached[value.Value]
	return func(f *frame) value.Value {
		return known.Get(f.c.files, func() value.Value {
			f.c.at = at
			found := f.c.Type(node.Value)
			if found == nil || found == types.Named("TypeReference") {
				panic(at.locate(f.c.unknown("type", node.Value)))
			}
			return found
		})
	}
}

func (t *translator) interpolation(node *syntax.Interpolation) expr {
	at, parts := t.place(node), t.terms(node.Parts)
	if len(parts) == 1 {
		only := parts[0]
		return func(f *frame) value.Value {
			v := only.evaluate(f)
			if _, isString := v.(value.String); isString {
				return v
			}
			f.c.at = at
			return value.String(value.Text(v))
		}
	}
	return func(f *frame) value.Value {
		c := f.c
		start, raw := len(c.text), false
		var head value.String // a long first part, which is not copied
		for i := range parts {
			if text, ok := parts[i].literal.(value.String); ok {
				c.text = append(c.text, text...)
				raw = raw && value.BytesAfter(raw, false, parts[i].literal)
			} else {
				v := parts[i].evaluate(f)
				c.at = at
				if text, ok := v.(value.String); i == 0 && ok && c.growing.texts.Suits(text) {
					head = text
				} else {
					c.text = c.appendText(c.text, start-len(head), v)
				}
				raw = value.BytesAfter(raw, i == 0, v)
			}
		}
		var result value.String
		if head == "" {
			result = value.String(c.text[start:])
		} else {
			c.budget.String(len(head) + len(c.text) - start)
			result = c.growing.texts.Join(head, c.text[start:])
		}
		if raw {
			result = value.Bytes(string(result))
		}
		c.text = c.text[:start]
		return result
	}
}

// appendText adds v to a string that begins at start, within the budget.
func (c *compile) appendText(text []byte, start int, v value.Value) []byte {
	if s, ok := v.(value.String); ok {
		c.budget.GrowString(len(text)-start+len(s), len(s))
		return append(text, s...)
	}
	before := len(text)
	text = value.AppendText(text, v)
	c.budget.GrowString(len(text)-start, len(text)-before)
	return text
}

func (t *translator) heredoc(node *syntax.Heredoc) expr {
	text := t.expr(node.Text)
	if _, literal := node.Text.(*syntax.String); literal || node.Syntax == "" {
		return text
	}
	at := t.place(node.Text)
	return func(f *frame) value.Value {
		result := text(f)
		rules := syntax.Rules{Puppet7: f.c.settings.Major == 7, Strict: string(f.c.settings.Strict)}
		if err := syntax.CheckText(node.Syntax, value.Text(result), rules); err != nil {
			at.failf("the heredoc is not valid %s: %s", node.Syntax, err)
		}
		return result
	}
}

// list is a row of expressions, some of which may be splats.
type list struct {
	items  []term
	splats []bool // nil if there is none
}

func (t *translator) list(nodes []syntax.Node) list {
	l := list{items: t.terms(nodes)}
	if slices.ContainsFunc(nodes, isSplat) {
		for _, node := range nodes {
			l.splats = append(l.splats, isSplat(node))
		}
	}
	return l
}

func isSplat(node syntax.Node) bool {
	unary, ok := unwrap(node).(*syntax.Unary)
	return ok && unary.Op == syntax.Splat
}

func unwrap(node syntax.Node) syntax.Node {
	for {
		paren, ok := node.(*syntax.Paren)
		if !ok {
			return node
		}
		node = paren.X
	}
}

// push evaluates the row onto the compile's stack, and returns where it starts there.
func (l *list) push(f *frame) (start int) {
	c := f.c
	start = len(c.stack)
	for i := range l.items {
		if v := l.items[i].evaluate(f); l.splats != nil && l.splats[i] {
			items := v.(*value.Array).Items
			c.budget.GrowCollection(len(c.stack)-start+len(items), len(items))
			c.stack = append(c.stack, items...)
		} else {
			c.stack = append(c.stack, v)
		}
	}
	return start
}

func (t *translator) array(node *syntax.Array) expr {
	elements := t.list(node.Elements)
	build := func(f *frame) value.Value {
		start := elements.push(f)
		items := make([]value.Value, len(f.c.stack)-start)
		copy(items, f.c.stack[start:])
		f.c.stack = f.c.stack[:start]
		return value.Bounded(&value.Array{Items: items})
	}
	if isConstant(node) {
		return shared(build)
	}
	return build
}

func (t *translator) hash(node *syntax.Hash) expr {
	keys, values := make([]term, len(node.Entries)), make([]term, len(node.Entries))
	literalKeys := value.NewHash(len(keys))
	for i, entry := range node.Entries {
		keys[i], values[i] = t.term(entry.Key), t.term(entry.Value)
		if key := keys[i].literal; key != nil {
			literalKeys.Put(key, value.Undef)
		}
	}
	build := func(f *frame) value.Value {
		built := value.NewHash(len(keys))
		for i := range keys {
			built.Put(keys[i].evaluate(f), values[i].evaluate(f))
		}
		return value.Bounded(built)
	}
	if literalKeys.Len() == len(keys) {
		build = func(f *frame) value.Value {
			at := -1
			return value.Bounded(literalKeys.WithValues(func(value.Entry) value.Value { at++; return values[at].evaluate(f) }))
		}
	}
	if isConstant(node) {
		return shared(build)
	}
	return build
}
