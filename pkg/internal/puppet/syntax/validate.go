package syntax

import (
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
)

// Rules holds what validation depends on besides the text.
type Rules struct {
	Puppet7 bool   // the dialect
	Strict  string // the setting: "off", "warning" or "error"
	// Namespace is the name that a module's manifest must keep its definitions
	// under, such as "apache::mod" for apache/manifests/mod.pp; "" for other files.
	Namespace string
}

// NoNamespace is the Namespace of a file that lies on the module path, but not where a module's code does.
const NoNamespace = "/"

// Validate returns the warnings that Puppet gives when it loads the file, and
// the first error if any. Their places have a line but no file.
func (f *File) Validate(rules Rules) ([]diag.Warning, *diag.Error) {
	v := &validator{Rules: rules, file: f, warnings: slices.Clone(f.warnings)}
	v.visitChild = v.visit
	err := diag.Catch(v.program)
	return v.warnings, err
}

// validator follows Puppet's checker4_0.rb. It unwinds at the first error.
type validator struct {
	Rules
	file       *File
	warnings   []diag.Warning
	parent     Node // nil at the top of the file
	visitChild func(Node)
}

func (v *validator) failf(at Node, format string, args ...any) {
	panic(v.file.errorAt(at.Offset(), diag.Compile, format, args...))
}

func (v *validator) warnf(at Node, format string, args ...any) {
	v.warnings = append(v.warnings, diag.Warning{
		Level: diag.Warn, Pos: v.file.Position(at.Offset()), Message: fmt.Sprintf(format, args...),
	})
}

func (v *validator) program() {
	for _, heredoc := range v.file.heredocs {
		v.heredoc(heredoc) // Puppet reports these before any other fault
	}
	if v.Namespace != "" && !v.file.template {
		for _, statement := range v.file.Body {
			if _, isNode := statement.(*NodeDef); isNode || !isDefinition(statement) {
				v.failf(statement, "only classes, defined types, functions and type aliases may stand at the top of a module's file")
			}
		}
	}
	v.noRest(v.file.Params, "a template")
	v.uniqueParams(v.file.Params)
	each(v.visit, v.file.Params...)
	v.statements(v.file.Body)
}

func (v *validator) statements(body []Node) {
	for _, statement := range body[:max(len(body)-1, 0)] {
		if hasNoEffect(statement) {
			v.failf(statement, "this expression has no effect: its value is never used")
		}
	}
	each(v.visit, body...)
}

func (v *validator) visit(node Node) {
	v.check(node)
	outer := v.parent
	v.parent = node
	switch n := node.(type) {
	case *If:
		v.visit(n.Test)
		v.statements(n.Then)
		v.statements(n.Else)
	case *CaseOption:
		each(v.visit, n.Values...)
		v.statements(n.Body)
	case *Block:
		v.statements(n.Body)
	case *Lambda:
		v.callable(n.Params, n.ReturnType, n.Body)
	case *Function:
		v.callable(n.Params, n.ReturnType, n.Body)
	case *Class:
		v.callable(n.Params, nil, n.Body)
	case *Define:
		v.callable(n.Params, nil, n.Body)
	case *NodeDef:
		each(v.visit, n.Hosts...)
		v.statements(n.Body)
	default:
		EachChild(node, v.visitChild)
	}
	v.parent = outer
}

func (v *validator) callable(params []*Param, returnType Node, body []Node) {
	each(v.visit, params...)
	v.statements(body)
	each(v.visit, returnType)
}

func (v *validator) check(node Node) {
	switch n := node.(type) {
	case *String, *Name, *TypeName:
	case *Variable:
		v.variable(n)
	case *Int:
		if n.TooBig {
			v.failf(n, "this integer does not fit in 64 bits")
		}
	case *Regexp:
		v.regexp(n)
	case *Reserved:
		v.failf(n, "'%s' is a reserved word: quote it to use it as a string", n.Word)
	case *Interpolation:
		v.values(n.Parts...)
	case *Array:
		v.values(n.Elements...)
	case *Hash:
		v.hash(n)
	case *Entry:
		v.values(n.Key)
		if _, inHash := v.parent.(*Hash); inHash {
			v.values(n.Value)
		}
	case *Paren:
		v.values(n.X)
	case *Unary:
		v.values(n.X)
	case *RenderExpr:
		v.values(n.X)
	case *Binary:
		v.values(n.Left, n.Right)
	case *Assign:
		v.assignment(n)
	case *Call:
		v.call(n)
	default:
		v.checkControl(node)
		v.checkResource(node)
		v.checkDefinition(node)
	}
}

func (v *validator) checkControl(node Node) {
	var defaults []Node
	countDefault := func(value Node) {
		if _, ok := value.(*Default); ok {
			defaults = append(defaults, value)
		}
	}
	switch n := node.(type) {
	case *If:
		v.values(n.Test)
	case *Case:
		v.values(n.Test)
		for _, option := range n.Options {
			each(countDefault, option.Values...)
		}
	case *CaseOption:
		v.values(n.Values...)
	case *Selector:
		v.values(n.Test)
		for _, option := range n.Options {
			countDefault(option.Key)
		}
	case *Block:
		if name, ok := n.Body[0].(*Name); ok && name.Pos == n.Pos {
			v.failf(n, "this %s resource has no title; if you meant defaults for the type, write its name with a capital", name.Value)
		}
	}
	if len(defaults) > 1 {
		v.failf(defaults[1], "there is already a default option")
	}
}

// values refuses the expressions that have no value.
func (v *validator) values(nodes ...Node) {
	for _, node := range nodes {
		if _, ok := node.(*Collect); ok {
			v.failf(node, "a collector has no value")
		}
		if isDefinition(node) {
			v.failf(node, "a definition has no value")
		}
	}
}

func (v *validator) variable(n *Variable) {
	if n.Name != "" && isDigit(n.Name[0]) {
		if !isNumbered(n.Name) {
			v.failf(n, "'$%s' starts with a digit, so it must be a plain decimal number", n.Name)
		}
		return
	}
	name := strings.TrimPrefix(n.Name, "::")
	last := strings.LastIndex(name, "::")
	if last >= 0 && !isQualified(name[:last], isLower) || !isQualified(name[choose(last < 0, 0, last+2):], startsWord) {
		v.failf(n, "'$%s' is not a valid variable name: each part must start with a lower-case letter", n.Name)
	}
}

func isNumbered(name string) bool {
	return name == "0" || name != "" && name[0] != '0' && strings.Trim(name, "0123456789") == ""
}

// isQualified reports whether name is words joined by "::", each starting as first allows.
func isQualified(name string, first func(byte) bool) bool {
	for segment := range strings.SplitSeq(name, "::") {
		if segment == "" || !first(segment[0]) || strings.ContainsAny(segment, "-.") {
			return false
		}
	}
	return true
}

func (v *validator) assignment(n *Assign) {
	if n.Op != Set {
		v.failf(n, "Puppet no longer has the operator '%s'", n.Op)
	}
	v.target(n.Target)
	v.values(n.Value)
}

func (v *validator) target(node Node) {
	switch n := node.(type) {
	case *Variable:
		if isNumbered(n.Name) {
			v.failf(n, "cannot assign to $%s, which holds the result of a match", n.Name)
		}
		if strings.Contains(n.Name, "::") {
			v.failf(n, "cannot assign to $%s, which belongs to another scope", n.Name)
		}
	case *Array:
		each(v.target, n.Elements...)
	case *Access:
		v.failf(n, "cannot assign to an element: arrays and hashes never change")
	default:
		v.failf(n, "only a variable or an array of variables can be assigned to")
	}
}

func (v *validator) call(n *Call) {
	switch n.Func.(type) {
	case *Name:
	case *RenderText:
		v.failf(n, "a parenthesis cannot follow template text; parameters go between bars, at the very start")
	default:
		if !isTypeReference(n.Func) {
			v.failf(n.Func, "only a function or a type can be called")
		}
	}
}

func isTypeReference(node Node) bool {
	if access, ok := node.(*Access); ok {
		node = access.X
	}
	_, ok := node.(*TypeName)
	return ok
}

func (v *validator) hash(n *Hash) {
	if v.Strict == "off" || len(n.Entries) < 2 {
		return
	}
	seen := make(map[string]bool, len(n.Entries))
	for _, entry := range n.Entries {
		key, ok := v.literal(entry.Key)
		if !ok {
			continue
		}
		if seen[key] {
			choose(v.Strict == "error", v.failf, v.warnf)(entry, "this hash already has the key %s", key)
		}
		seen[key] = true
	}
}

func (v *validator) checkResource(node Node) {
	switch n := node.(type) {
	case *Relationship:
		for _, side := range [...]Node{n.Left, n.Right} {
			if _, ok := side.(*Collect); !ok {
				v.values(side)
			}
		}
	case *Resource:
		if name, ok := n.Type.(*Name); ok && name.Value == "class" && n.Form != Regular {
			v.failf(n, "a class cannot be virtual or exported")
		}
	case *ResourceBody:
		splats := 0
		for _, attribute := range n.Attributes {
			if splats += choose(attribute.Name == "*", 1, 0); splats > 1 {
				v.failf(attribute, "a resource can have only one '* =>'")
			}
		}
	case *Attribute:
		v.attribute(n)
	case *ResourceDefaults:
		if n.Form != Regular {
			v.failf(n, "resource defaults cannot be virtual or exported")
		}
	case *ResourceOverride:
		if n.Form != Regular {
			v.failf(n, "an override cannot be virtual or exported")
		}
	case *Collect:
		if _, ok := n.Type.(*TypeName); !ok {
			v.failf(n.Type, "a collector must start with the capitalized name of a type")
		}
		each(v.query, n.Query)
	}
}

func (v *validator) attribute(n *Attribute) {
	switch v.parent.(type) {
	case *Collect, *ResourceOverride:
	default:
		if n.Append {
			v.failf(n, "'%s +>' is allowed only in an override or a collector", n.Name)
		}
	}
	v.values(n.Value)
}

func (v *validator) query(node Node) {
	switch n := node.(type) {
	case *Variable, *Name, *Int, *Float, *String, *Bool:
		return
	case *Paren:
		v.query(n.X)
		return
	case *Binary:
		switch n.Op {
		case And, Or:
			each(v.query, n.Left, n.Right)
			return
		case Equal, NotEqual:
			return
		}
	}
	v.failf(node, "a collector's query can use only ==, !=, and, or and parentheses")
}
