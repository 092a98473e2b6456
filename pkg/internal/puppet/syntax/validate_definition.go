package syntax

import (
	"slices"
	"strings"
)

var reservedTypeNames = strings.Fields(`any array boolean collection enum float hash init integer numeric object
	optional pattern regexp runtime scalar semver semverrange sensitive string struct timespan timestamp tuple type
	typeset unit variant`)

func isDefinition(node Node) bool {
	switch node.(type) {
	case *Class, *Define, *NodeDef, *Function, *TypeAlias, *TypeMapping, *TypeDefinition:
		return true
	}
	return false
}

func (v *validator) checkDefinition(node Node) {
	switch n := node.(type) {
	case *Param:
		v.param(n)
	case *Lambda:
		for _, param := range n.Params[:max(len(n.Params)-1, 0)] {
			if param.Rest {
				v.failf(param, "*$%s must be the last parameter", param.Name)
			}
		}
	case *Class:
		v.container(n, "a class", n.Name, n.Params, n.Body)
		v.literalTypes(n.Params)
	case *Define:
		v.container(n, "a defined type", n.Name, n.Params, n.Body)
	case *Function:
		v.placed(n, "a function", false)
		v.named(n, n.Name)
		v.uniqueParams(n.Params)
	case *NodeDef:
		each(v.host, n.Hosts...)
		v.placed(n, "a node", true)
		v.lastHasEffect(n.Body, "a node")
		if n.Parent != nil {
			v.failf(n.Parent, "a node can no longer inherit from another")
		}
	case *TypeAlias:
		v.placed(n, "a type alias", false)
		if !isQualified(n.Name, isUpper) {
			v.failf(n, "'%s' is not a valid name for a type alias", n.Name)
		}
		if !isTypeReference(n.Type) {
			v.failf(n.Type, "a type alias must stand for a type")
		}
	case *TypeMapping:
		v.placed(n, "a type mapping", true)
		v.typeMapping(n)
	case *TypeDefinition:
		v.failf(n, "Puppet does not support this form of type definition: write type %s = ...", n.Name)
	}
}

func (v *validator) placed(definition Node, what string, nests bool) {
	if _, inClass := v.parent.(*Class); inClass && nests || v.parent == nil && !v.file.template {
		return
	}
	v.failf(definition, "%s can be defined only at the top of a manifest%s", what, choose(nests, " or directly in a class", ""))
}

func (v *validator) named(definition Node, name string) {
	switch {
	case !isQualified(name, isLower):
		v.failf(definition, "'%s' is not a valid name: each part must start with a lower-case letter and hold no hyphen", name)
	case v.Namespace == NoNamespace:
		v.failf(definition, "'%s' cannot be defined in this file: an earlier folder of the module path holds it, and there it is no module's code", name)
	case !strings.HasPrefix(strings.ToLower(name), v.Namespace):
		v.failf(definition, "'%s' cannot be defined in this file, which is for '%s'", name, v.Namespace)
	case slices.Contains(reservedTypeNames, name):
		v.failf(definition, "'%s' is reserved for a data type", name)
	case name == "plan":
		v.warnf(definition, "'plan' will become a reserved word")
	}
}

func (v *validator) container(definition Node, what, name string, params []*Param, body []Node) {
	v.placed(definition, what, true)
	v.named(definition, name)
	v.noRest(params, what)
	v.uniqueParams(params)
	for _, param := range params {
		if param.Name == "name" || param.Name == "title" {
			v.failf(param, "%s has $%s already, and cannot declare it", what, param.Name)
		}
	}
	v.lastHasEffect(body, what)
}

func (v *validator) lastHasEffect(body []Node, what string) {
	if len(body) == 0 {
		return
	}
	last := body[len(body)-1]
	if _, untitled := last.(*Block); !untitled && hasNoEffect(last) {
		v.failf(last, "this expression has no effect: %s gives no value", what)
	}
}

func (v *validator) noRest(params []*Param, what string) {
	for _, param := range params {
		if param.Rest {
			v.failf(param, "%s cannot have a parameter such as *$%s", what, param.Name)
		}
	}
}

func (v *validator) uniqueParams(params []*Param) {
	seen := make(map[string]bool, len(params))
	for _, param := range params {
		if seen[param.Name] {
			v.failf(param, "the parameter $%s is declared twice", param.Name)
		}
		seen[param.Name] = true
	}
}

func (v *validator) literalTypes(params []*Param) {
	for _, param := range params {
		if param.Type == nil || v.Puppet7 {
			continue
		}
		if _, ok := v.literal(param.Type); !ok {
			v.warnf(param, "the type of $%s should be made of literals only", param.Name)
		}
	}
}

func (v *validator) param(n *Param) {
	if strings.Contains(n.Name, ":") || !isQualified(n.Name, startsWord) {
		v.failf(n, "'$%s' is not a valid parameter name", n.Name)
	}
	if n.Default == nil {
		return
	}
	Walk(n.Default, func(node Node) bool {
		if _, ok := node.(*Assign); ok {
			v.failf(node, "a parameter's default cannot assign to a variable")
		}
		_, isLambda := node.(*Lambda)
		return !isLambda
	})
}

func (v *validator) host(node Node) {
	switch n := node.(type) {
	case *Default, *Regexp:
	case *String:
		for _, c := range []byte(n.Value) {
			if !isWord(c) && c != '-' && c != '.' {
				v.failf(n, "the node name '%s' may hold only letters, digits, '_', '-' and '.'", n.Value)
			}
		}
	default:
		v.failf(n, "a node's name must be a plain string, a regular expression or default")
	}
}

func (v *validator) typeMapping(n *TypeMapping) {
	if name, ok := n.Type.X.(*TypeName); !ok || name.Value != "Runtime" {
		v.failf(n, "only a Runtime type can be mapped")
	}
	if keys := n.Type.Keys; len(keys) == 2 && isReplacement(keys[1]) {
		if !isReplacement(n.Mapping) {
			v.failf(n, "a pattern of runtime names must be mapped to [Regexp, String]")
		}
	} else if !isTypeReference(n.Mapping) {
		v.failf(n, "a runtime name must be mapped to a type")
	}
}

func isReplacement(node Node) bool {
	pair, ok := node.(*Array)
	if !ok || len(pair.Elements) != 2 {
		return false
	}
	_, isPattern := pair.Elements[0].(*Regexp)
	_, isText := pair.Elements[1].(*String)
	return isPattern && isText
}
