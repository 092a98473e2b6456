package syntax

// enclosedParams reads parameters between parentheses or bars, and the
// variables that a block keeps to itself.
func (p *parser) enclosedParams(closer string) (params Params) {
	p.advanceLines(1)
	if !p.at(closer) && p.peek() != ';' {
		params = p.params(closer)
	}
	p.skipNewlines()
	if p.scope.kind == blockScope && p.acceptLines(";") {
		for more := true; more; more = p.acceptLines(",") {
			p.namedParam()
		}
		p.skipNewlines()
	}
	p.expect(closer)
	return params
}

// The kinds of parameter, in the order in which they must come.
const (
	stageRequired = iota
	stageOptional
	stageRest
	stagePost
	stageKeywords
	stageKeywordRest
	stageBlock
)

// params reads a list that is not empty. closer is "" if no bracket ends it.
func (p *parser) params(closer string) (params Params) {
	for stage := stageRequired; ; {
		line, previous := p.line(), stage
		stage = p.param(&params, closer, stage)
		if repeatable := stage != stageRest && stage < stageKeywordRest; stage < previous || stage == previous && !repeatable {
			p.failAt(line, "the parameters are out of order")
		}
		if !p.acceptLines(",") {
			return params
		}
		if closer == "|" && p.at(closer) && stage == stageRequired {
			params.TrailingComma = true
			return params
		}
	}
}

// param adds one parameter, and returns its stage.
func (p *parser) param(params *Params, closer string, stage int) int {
	line := p.line()
	switch {
	case p.scope.kind == methodScope && stage <= stageOptional && p.accept("..."):
		p.scope.forwards = true
		params.Rest = p.declareParam(line, anonymousRest)
		params.KeywordRest = p.declareParam(line, anonymousKeywords)
		params.BlockParam = p.declareParam(line, anonymousBlock)
		return stageBlock
	case p.accept("**"):
		if params.NoKeywords = p.acceptWord("nil"); !params.NoKeywords {
			params.KeywordRest = p.paramOr(anonymousKeywords)
		}
		return stageKeywordRest
	case p.accept("*"):
		params.Rest = p.paramOr(anonymousRest)
		return stageRest
	case p.accept("&"):
		params.BlockParam = p.paramOr(anonymousBlock)
		return stageBlock
	}
	if name := p.label(); name != "" {
		p.checkVariableName(line, name)
		keyword := Default{Var: p.declareParam(line, name)}
		p.advance(len(name) + 1)
		if closer != "" {
			p.skipNewlines()
		}
		if isLambdaBody := closer == "" && p.scope.kind == blockScope && p.peek() == '{'; p.atOperand() && !isLambdaBody {
			keyword.Value = p.defaultValue(closer)
		}
		params.Keywords = append(params.Keywords, keyword)
		return stageKeywords
	}
	required := p.requiredParam()
	if variable, ok := required.(*LocalVar); ok && p.acceptLines("=") {
		params.Optional = append(params.Optional, Default{Var: variable, Value: p.defaultValue(closer)})
		return stageOptional
	}
	if stage == stageRequired {
		params.Required = append(params.Required, required)
		return stageRequired
	}
	params.Post = append(params.Post, required)
	return stagePost
}

func (p *parser) defaultValue(closer string) Node {
	if closer == "|" {
		return p.binary(bindsBitAnd)
	}
	return p.value()
}

func (p *parser) namedParam() *LocalVar {
	line, name := p.line(), p.word()
	if name == "" || roleOf(name) != notKeyword {
		p.unexpected("the name of a parameter")
	}
	p.checkVariableName(line, name)
	p.advance(len(name))
	return p.declareParam(line, name)
}

func (p *parser) paramOr(anonymous string) *LocalVar {
	if word := p.word(); word == "" || word == "do" {
		return p.declareParam(p.line(), anonymous)
	}
	return p.namedParam()
}

// requiredParam reads a name, or a list such as (a, (b, *c)).
func (p *parser) requiredParam() Node {
	targets := &Targets{Pos: p.line()}
	if !p.acceptLines("(") {
		return p.namedParam()
	}
	p.deeper()
	for more, hasSplat := true, false; more; more = p.acceptLines(",") {
		if hasSplat || !p.accept("*") {
			targets.List = append(targets.List, p.requiredParam())
			continue
		}
		splat := &Splat{Pos: p.line()}
		if p.word() != "" {
			splat.Value = p.namedParam()
		}
		targets.List, hasSplat = append(targets.List, splat), true
	}
	p.depth--
	p.skipNewlines()
	p.expect(")")
	return targets
}
