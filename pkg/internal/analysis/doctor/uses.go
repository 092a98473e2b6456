package doctor

// What the manifests do with a fact or a key tells what its value is like.

import (
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
)

// uses is what is done with one value. The nil one knows nothing.
type uses struct {
	inner               map[string]*uses // by key, with anyKey for one that is computed
	comparedWith        []value.Value
	hash, array, number bool
	first, tested       bool // its first element is read; it may be undef
}

const anyKey = "*"

func (u *uses) inside(key string) *uses {
	if u == nil {
		return nil
	}
	u.hash = true
	if u.inner == nil {
		u.inner = map[string]*uses{}
	}
	if u.inner[key] == nil {
		u.inner[key] = &uses{}
	}
	return u.inner[key]
}

// values lists those that would suit. Text is what to use where any text will do.
func (u *uses) values(text value.Value) (values []value.Value) {
	const enough = 3
	switch {
	case u == nil:
	case u.first:
		values = append(values, value.NewArray(text))
	case u.hash:
		values = append(values, value.NewHash(0))
	case u.array:
		values = append(values, value.NewArray())
	case u.number:
		values = append(values, value.Int(1))
	case len(u.comparedWith) > 0:
		values = slices.Clone(u.comparedWith[:min(enough, len(u.comparedWith))])
	}
	return values
}

// usesOf reads all the manifests that name a gap's root.
func (x *index) usesOf(gap gaps.Gap) *uses {
	root := 1
	if gap.Kind == gaps.Fact {
		root = 2
	} else if gap.Kind == gaps.Undef {
		gap.Kind = gaps.Key
	} else if gap.Kind != gaps.Key {
		return nil
	}
	name := strings.Join(gap.Path[:root], ".")
	u := x.uses[name]
	if u == nil {
		u = &uses{}
		x.uses[name] = u
		for _, file := range x.mentioning(lastWord(gap.Path[root-1])) {
			reader := usesReader{kind: gap.Kind, root: gap.Path[:root], uses: u, aliases: map[string]*uses{}}
			reader.read(x.tree(file))
		}
	}
	for _, key := range gap.Path[root:] {
		if next := u.inner[key]; next != nil {
			u = next
		} else if u = u.inner[anyKey]; u == nil {
			break
		}
	}
	return u
}

// mayBeUnset reports whether the code expects an unknown variable to be undef, as it can before Puppet 8.
func (x *index) mayBeUnset(failure *diag.Error) bool {
	name := strings.TrimPrefix(failure.Subject, "::")
	if strings.Contains(name, "::") || strings.Contains(x.text(failure.Pos.File), "$"+name+" ") && x.assigns(failure.Pos.File, name) {
		return true
	}
	return x.usesOf(gaps.Gap{Kind: gaps.Fact, Path: []string{"facts", name}}).tested
}

func (x *index) assigns(file, name string) (found bool) {
	walk(x.tree(file), func(node syntax.Node) {
		if assign, ok := node.(*syntax.Assign); ok {
			found = found || variableName(assign.Target) == name
		}
	})
	return found
}

// usesReader follows one root through one file, and through the variables that it is assigned to there.
type usesReader struct {
	kind    gaps.Kind
	root    []string
	uses    *uses
	aliases map[string]*uses
}

func (r *usesReader) read(file *syntax.File) {
	walk(file, func(node syntax.Node) {
		switch node := node.(type) {
		case *syntax.Class:
			for _, param := range node.Params {
				if r.kind == gaps.Key && node.Name+"::"+param.Name == r.root[0] {
					r.aliases[param.Name] = r.uses
				}
			}
		case *syntax.Param:
			if u := r.of(node.Default); u != nil || r.aliases[node.Name] != r.uses {
				r.aliases[node.Name] = u
			}
		case *syntax.Assign:
			r.aliases[variableName(node.Target)] = r.of(node.Value)
		case *syntax.Access:
			r.of(node)
		case *syntax.If:
			r.tested(node.Test)
		case *syntax.Unary:
			r.tested(node.X)
		case *syntax.Binary:
			r.operation(node)
		case *syntax.Case:
			for _, option := range node.Options {
				r.of(node.Test).compare(option.Values...)
			}
		case *syntax.Selector:
			for _, option := range node.Options {
				r.of(node.Test).compare(option.Key)
			}
		case *syntax.MethodCall:
			r.of(node.Receiver).passTo(node.Name, node.Lambda)
		case *syntax.Call:
			if len(node.Args) > 0 {
				r.of(node.Args[0]).passTo(literalText(node.Func), node.Lambda)
			}
		}
	})
}

// of returns the uses of the value that an expression gives, if that is the root or lies inside it.
func (r *usesReader) of(node syntax.Node) *uses {
	if path := sourceOf(node); r.kind == gaps.Fact && startsWith(path, r.root) {
		if _, hidden := r.aliases[variableName(node)]; !hidden {
			u := r.uses
			for _, key := range path[len(r.root):] {
				u = u.inside(key)
			}
			return u
		}
	}
	switch node := node.(type) {
	case *syntax.Paren:
		return r.of(node.X)
	case *syntax.Variable:
		return r.aliases[node.Name]
	case *syntax.Call:
		if r.kind == gaps.Key && isLookup(node) && literalText(node.Args[0]) == r.root[0] {
			return r.uses
		}
	case *syntax.Access:
		outer := r.of(node.X)
		if outer == nil || len(node.Keys) != 1 {
			return nil
		} else if _, byNumber := node.Keys[0].(*syntax.Int); byNumber {
			outer.first = true
			return nil
		} else if key := literalText(node.Keys[0]); key != "" {
			return outer.inside(key)
		}
		return outer.inside(anyKey)
	}
	return nil
}

func (r *usesReader) tested(node syntax.Node) {
	if u := r.of(node); u != nil {
		u.tested = true
	}
}

func (r *usesReader) operation(node *syntax.Binary) {
	left, right := r.of(node.Left), r.of(node.Right)
	switch list, _ := node.Right.(*syntax.Array); node.Op {
	case syntax.And, syntax.Or:
		r.tested(node.Left)
		r.tested(node.Right)
	case syntax.Equal, syntax.NotEqual, syntax.Match, syntax.NoMatch:
		left.compare(node.Right)
		right.compare(node.Left)
	case syntax.In:
		if list != nil {
			left.compare(list.Elements...)
		} else if right != nil {
			right.array = true
		}
	case syntax.Multiply, syntax.Divide, syntax.Modulo, syntax.Less, syntax.LessEqual, syntax.Greater, syntax.GreaterEqual:
		for _, u := range []*uses{left, right} {
			if u != nil {
				u.number = true
			}
		}
	}
}

func (u *uses) compare(with ...syntax.Node) {
	for _, node := range with {
		v := types.Scalar(node)
		if pattern, ok := node.(*syntax.Regexp); ok {
			v = value.String(regex.Example(pattern.Source))
		}
		switch {
		case u == nil || v == nil || v == value.String("") || value.IsDefault(v):
		case value.IsUndef(v):
			u.tested = true
		case v == value.Bool(true): // what a fact switches on is more likely to need others
			u.comparedWith = append(u.comparedWith, value.Bool(false), v)
		case !slices.Contains(u.comparedWith, v):
			u.comparedWith = append(u.comparedWith, v)
		}
	}
}

func (u *uses) passTo(function string, lambda *syntax.Lambda) {
	if u == nil {
		return
	}
	switch function {
	case "keys", "values", "has_key", "dig", "merge", "deep_merge":
		u.hash = true
	case "join", "sort", "unique", "flatten", "concat", "member":
		u.array = true
	case "each", "map", "filter", "any", "all":
		u.hash, u.array = u.hash || lambda != nil && len(lambda.Params) == 2, true
	case "pick", "lest", "then", "empty", "str2bool":
		u.tested = true
	}
}

// sourceOf returns the fact or the trusted data that an expression reads, as a gap's path; or nil.
func sourceOf(node syntax.Node) []string {
	var outer syntax.Node
	var keys []syntax.Node
	switch node := node.(type) {
	case *syntax.Variable:
		return gaps.VariablePath(node.Name)
	case *syntax.Access:
		outer, keys = node.X, node.Keys
	case *syntax.MethodCall:
		if node.Name == "dig" {
			outer, keys = node.Receiver, node.Args
		}
	case *syntax.Call:
		if name := literalText(node.Func); len(node.Args) > 0 && literalText(node.Args[0]) != "" && name == "getvar" {
			return gaps.VariablePath(literalText(node.Args[0]))
		} else if len(node.Args) > 0 && literalText(node.Args[0]) != "" && name == "fact" {
			return gaps.VariablePath("facts." + literalText(node.Args[0]))
		}
	}
	if outer == nil {
		return nil
	}
	path := sourceOf(outer)
	for _, key := range keys {
		if literalText(key) == "" || path == nil {
			return nil
		}
		path = append(path, literalText(key))
	}
	return path
}

func isLookup(call *syntax.Call) bool {
	name := literalText(call.Func)
	return len(call.Args) > 0 && (name == "lookup" || strings.HasPrefix(name, "hiera"))
}

func variableName(node syntax.Node) string {
	if variable, ok := node.(*syntax.Variable); ok {
		return variable.Name
	}
	return ""
}

func literalText(node syntax.Node) string {
	switch node := node.(type) {
	case *syntax.String:
		return node.Value
	case *syntax.Name:
		return node.Value
	}
	return ""
}

// walk visits each node of a file, which may be nil.
func walk(file *syntax.File, visit func(syntax.Node)) {
	if file != nil {
		walkAll(file.Body, visit)
	}
}

func walkAll(nodes []syntax.Node, visit func(syntax.Node)) {
	for _, node := range nodes {
		syntax.Walk(node, func(node syntax.Node) bool {
			visit(node)
			return true
		})
	}
}
