package syntax

// resource reads an expression and the resource bodies or attributes after it.
func (p *parser) resource() Node {
	depth := p.depth
	var left Node
	switch {
	case p.kind == tAt || p.kind == tAtAt:
		p.deepen()
		left = p.withForm(p.advance(), p.resource())
	case p.kind == tClass && p.following() == tLBrace:
		p.deepen()
		class := &Name{Pos: p.Offset(), Value: p.advance().text}
		p.advance()
		left = p.resourceBodies(class)
	default:
		left = p.expression()
	}
	for p.kind == tLBrace {
		p.deepen()
		if brace := p.advance(); p.atAttributes() {
			left = p.untitled(left, brace.pos)
		} else {
			left = p.resourceBodies(left)
		}
	}
	p.depth = depth
	return left
}

func (p *parser) withForm(sign token, node Node) Node {
	form := choose(sign.kind == tAt, Virtual, Exported)
	switch n := node.(type) {
	case *Resource:
		n.Pos, n.Form = sign.pos, form
		for _, body := range n.Bodies {
			body.Pos = sign.pos
		}
	case *ResourceDefaults:
		n.Pos, n.Form = sign.pos, form
	case *ResourceOverride:
		n.Pos, n.Form = sign.pos, form
	default:
		p.failf(sign.pos, "'%s' must be followed by a resource", sign.text)
	}
	return node
}

func (p *parser) resourceBodies(typ Node) Node {
	resource := &Resource{Pos: typ.Offset(), Type: typ}
	for {
		body := &ResourceBody{Pos: resource.Pos, Title: p.expression()}
		p.expect(tColon, "':' after the resource's title")
		body.Attributes = p.attributes()
		resource.Bodies = append(resource.Bodies, body)
		if !p.accept(tSemicolon) || p.kind == tRBrace {
			p.expect(tRBrace, "',', ';' or '}'")
			return resource
		}
	}
}

// atAttributes tells the start of attributes from that of a title.
func (p *parser) atAttributes() bool {
	switch p.kind {
	case tRBrace, tComma, tAnd, tOr, tIn, tElse, tElsif, tInherits:
		return true
	}
	return p.atAttributeName() && (p.following() == tArrow || p.following() == tPlusArrow)
}

func (p *parser) atAttributeName() bool {
	return p.kind == tName || p.kind.isKeyword() || p.op == Multiply
}

// attributes reads a list that may be empty, and may start or end with a comma.
func (p *parser) attributes() []*Attribute {
	var list []*Attribute
	if !p.atAttributeName() {
		p.accept(tComma)
	}
	for p.atAttributeName() {
		name := p.advance()
		appends := name.op != Multiply && p.accept(tPlusArrow)
		if !appends {
			p.expect(tArrow, "'=>' after the attribute's name")
		}
		list = append(list, &Attribute{Pos: name.pos, Name: name.text, Append: appends, Value: p.expression()})
		if !p.accept(tComma) {
			break
		}
	}
	return list
}

func (p *parser) closedAttributes() []*Attribute {
	list := p.attributes()
	p.expect(tRBrace, "',' or '}'")
	return list
}

// untitled reads attributes that have no title, whose meaning depends on left.
func (p *parser) untitled(left Node, brace Pos) Node {
	attributes := p.closedAttributes()
	switch left := left.(type) {
	case *TypeName:
		return &ResourceDefaults{Pos: left.Pos, Type: left, Attributes: attributes}
	case *Access:
		return &ResourceOverride{Pos: left.Pos, Resources: left, Attributes: attributes}
	case *Name:
		hash := &Hash{Pos: brace}
		for _, a := range attributes {
			if a.Append || a.Name == "*" {
				p.failf(brace, "this resource has no title")
			}
			hash.Entries = append(hash.Entries, &Entry{Pos: brace, Key: &String{Pos: brace, Value: a.Name}, Value: a.Value})
		}
		if isStatementCall(left) {
			return &Call{Pos: left.Pos, Func: left, Args: []Node{hash}}
		}
		return &Block{Pos: left.Pos, Body: []Node{left, hash}} // validation refuses it
	}
	p.failf(left.Offset(), "attributes without a title must follow a type or a resource reference")
	return nil
}

func (p *parser) collector(typ Node) Node {
	collect := &Collect{Pos: typ.Offset(), Type: typ, Exported: p.advance().kind == tLExport}
	end := choose(collect.Exported, tRExport, tRCollect)
	if p.kind != end {
		collect.Query = p.expression()
	}
	p.expect(end, choose(collect.Exported, "'|>>'", "'|>'"))
	if p.accept(tLBrace) {
		collect.Attributes = p.closedAttributes()
	}
	return collect
}
