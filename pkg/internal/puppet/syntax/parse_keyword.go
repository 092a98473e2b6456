package syntax

import "strings"

// keywordExpression reads a conditional or a definition.
func (p *parser) keywordExpression() Node {
	var definition Node
	switch p.kind {
	case tIf, tUnless:
		return p.conditional()
	case tCase:
		return p.caseExpression()
	case tClass:
		definition = p.class()
	case tDefine:
		definition = &Define{Pos: p.advance().Offset(), Name: p.qualify(p.definitionName()), Params: p.signature(), Body: p.block()}
	case tFunction:
		definition = &Function{
			Pos: p.advance().Offset(), Name: p.definitionName(), Params: p.signature(), ReturnType: p.returnType(), Body: p.block(),
		}
	case tNode:
		definition = p.nodeDefinition()
	case tType:
		if p.following() == tLParen {
			return &Name{Pos: p.Offset(), Value: p.advance().text}
		}
		definition = p.typeStatement()
	default:
		p.unexpected("an expression")
	}
	p.file.Definitions = append(p.file.Definitions, definition)
	return definition
}

func (p *parser) conditional() Node {
	keyword := p.advance()
	node := &If{Pos: keyword.pos, Unless: keyword.kind == tUnless, Test: p.expression(), Then: p.block()}
	switch {
	case p.kind == tElsif && !node.Unless:
		p.deepen()
		node.Else = []Node{p.conditional()}
	case p.accept(tElse):
		node.Else = p.block()
	}
	return node
}

func (p *parser) caseExpression() Node {
	node := &Case{Pos: p.advance().Offset(), Test: p.expression()}
	p.expect(tLBrace, "'{'")
	for {
		values := []Node{p.expression()}
		for p.accept(tComma) {
			values = append(values, p.expression())
		}
		colon := p.expect(tColon, "',' or ':'")
		node.Options = append(node.Options, &CaseOption{Pos: colon.pos, Values: values, Body: p.block()})
		if p.accept(tRBrace) {
			return node
		}
	}
}

func (p *parser) definitionName() string {
	if p.kind != tName && p.kind != tWord && p.kind != tTypeName {
		p.unexpected("a name")
	}
	return p.advance().text
}

func (p *parser) qualify(name string) string {
	if len(p.classes) == 0 {
		return name
	}
	return p.classes[len(p.classes)-1] + "::" + name
}

func (p *parser) class() Node {
	class := &Class{Pos: p.advance().Offset(), Name: p.qualify(p.definitionName())}
	p.classes = append(p.classes, class.Name)
	class.Params = p.signature()
	if p.accept(tInherits) {
		if p.kind == tDefault {
			class.Parent = p.advance().text
		} else {
			class.Parent = p.definitionName()
		}
	}
	class.Body = p.block()
	p.classes = p.classes[:len(p.classes)-1]
	return class
}

func (p *parser) signature() []*Param {
	if p.accept(tLParen) || p.accept(tLineParen) {
		return p.params(tRParen, "',' or ')'")
	}
	return nil
}

// params reads through end.
func (p *parser) params(end tokenKind, wanted string) []*Param {
	var params []*Param
	for p.kind != end {
		param := &Param{}
		if p.kind == tTypeName {
			param.Type = p.typeReference(false)
		}
		if param.Rest = p.op == Multiply; param.Rest {
			p.advance()
		}
		variable := p.expect(tVariable, "a parameter")
		param.Pos, param.Name = variable.pos, variable.text
		if p.op == Set {
			p.advance()
			param.Default = p.expression()
		}
		params = append(params, param)
		if !p.accept(tComma) {
			break
		}
	}
	p.expect(end, wanted)
	return params
}

func (p *parser) typeReference(trailingComma bool) Node {
	name := p.typeName()
	if p.kind == tLBracket {
		return p.access(name, trailingComma)
	}
	return name
}

func (p *parser) returnType() Node {
	if p.op != ShiftRight {
		return nil
	}
	p.advance()
	return p.typeReference(false)
}

func (p *parser) nodeDefinition() Node {
	node := &NodeDef{Pos: p.advance().Offset(), Hosts: []Node{p.hostName()}}
	for p.accept(tComma) && p.kind != tLBrace && p.kind != tInherits {
		node.Hosts = append(node.Hosts, p.hostName())
	}
	if p.accept(tInherits) {
		node.Parent = p.hostName()
	}
	node.Body = p.block()
	return node
}

func (p *parser) hostName() Node {
	switch p.kind {
	case tString, tWord, tStringStart, tHeredoc, tDefault, tRegexp:
		return p.primary()
	}
	start := p.pos
	var labels []string
	for {
		if p.kind != tName && p.kind != tNumber {
			p.unexpected("a host's name")
		}
		labels = append(labels, p.advance().text)
		if !p.accept(tDot) {
			return &String{Pos: start, Value: strings.Join(labels, ".")}
		}
	}
}

func (p *parser) typeStatement() Node {
	start := p.advance().pos
	left := p.typeReference(false)
	name, named := left.(*TypeName)
	if named && (p.kind == tLBrace || p.kind == tInherits) {
		definition := &TypeDefinition{Pos: start, Name: name.Value}
		if p.accept(tInherits) {
			definition.Parent = p.typeName().Value
		}
		definition.Body = p.block()
		return definition
	}
	if p.op != Set {
		p.unexpected("'='")
	}
	p.advance()
	right := p.aliased(start)
	if access, ok := left.(*Access); ok {
		return &TypeMapping{Pos: start, Type: access, Mapping: right}
	}
	return &TypeAlias{Pos: start, Name: name.Value, Type: right}
}

// aliased reads the right side of a type alias, and spells out the short forms of objects.
func (p *parser) aliased(start Pos) Node {
	object := func(name *TypeName, hash *Hash) Node { return &Access{Pos: start, X: name, Keys: []Node{hash}} }
	switch p.kind {
	case tListStart, tLBracket:
		return p.primary()
	case tLBrace:
		return object(&TypeName{Pos: start, Value: "Object"}, p.hash())
	}
	typ := p.typeReference(true)
	parent, named := typ.(*TypeName)
	if !named || p.kind != tLBrace {
		return typ
	}
	hash := p.hash()
	if parent.Value == "Object" || parent.Value == "TypeSet" {
		return object(parent, hash)
	}
	hash.Entries = append(hash.Entries, &Entry{Pos: hash.Pos, Key: &Name{Pos: hash.Pos, Value: "parent"}, Value: parent})
	return object(&TypeName{Pos: start, Value: "Object"}, hash)
}
