package syntax

import "slices"

type scopeKind uint8

const (
	fileScope scopeKind = iota
	classScope
	singletonScope
	methodScope
	blockScope
)

// The names of slots that code cannot name.
const (
	anonymousRest     = "*"
	anonymousKeywords = "**"
	anonymousBlock    = "&"
	repeatedParam     = "-"
)

// scope is a Scope that is being filled.
type scope struct {
	*Scope
	kind  scopeKind
	outer *scope
	slots map[string]int // an index of Names, once they are many
	// params are the slots of the parameters, and uses is every mention of a slot:
	// what closeScope needs to move the parameters to the front.
	params []int
	uses   []*LocalVar

	forwards    bool // the method takes `...`
	mayNumber   bool // the block has no parameters, and so may use _1
	numbered    int  // the highest such parameter that it uses
	jumpsBefore int  // len(strayJumps) when it was opened
}

const manyNames = 32

func (s *scope) find(name string) int {
	if s.slots == nil {
		return slices.Index(s.Names, name)
	}
	return s.slots[name] - 1
}

func (s *scope) add(name string) int {
	s.Names = append(s.Names, name)
	if s.slots != nil {
		s.slots[name] = len(s.Names)
	} else if len(s.Names) > manyNames {
		s.slots = make(map[string]int)
		for index, known := range s.Names {
			s.slots[known] = index + 1
		}
	}
	return len(s.Names) - 1
}

func (s *scope) use(line Pos, depth, index int) *LocalVar {
	variable := &LocalVar{Pos: line, Name: s.Names[index], Depth: depth, Index: index}
	if s.kind >= methodScope {
		s.uses = append(s.uses, variable)
	}
	return variable
}

// home returns the method, class or file that holds s.
func (s *scope) home() *scope {
	for s.kind == blockScope {
		s = s.outer
	}
	return s
}

func (p *parser) openScope(kind scopeKind) {
	inner := &scope{Scope: &Scope{}, kind: kind, outer: p.scope, jumpsBefore: len(p.strayJumps)}
	if kind == blockScope {
		inner.Parent = p.scope.Scope
		inner.Parent.HasBlocks = true
	}
	p.scope = inner
}

func (p *parser) closeScope() *Scope {
	s := p.scope
	p.scope = s.outer
	switch s.kind {
	case methodScope:
		p.rejectStrayJumps(s.jumpsBefore)
	case blockScope:
		p.strayJumps = p.strayJumps[:s.jumpsBefore]
	}
	for place, index := range s.params {
		if place != index {
			s.moveParamsFirst()
			break
		}
	}
	return s.Scope
}

// moveParamsFirst is needed after `def f(a = (b = 1), c)` and `{ a = 1; _1 }`.
func (s *scope) moveParamsFirst() {
	names := make([]string, 0, len(s.Names))
	moved := make([]int, len(s.Names)) // the new index, plus one
	place := func(index int) {
		if moved[index] == 0 {
			names = append(names, s.Names[index])
			moved[index] = len(names)
		}
	}
	for _, index := range s.params {
		place(index)
	}
	for index := range s.Names {
		place(index)
	}
	for _, variable := range s.uses {
		variable.Index = moved[variable.Index] - 1
	}
	s.Names = names
}

func (p *parser) rejectStrayJumps(from int) {
	if len(p.strayJumps) > from {
		p.failAt(Pos(p.strayJumps[from].Line()), "break, next and redo need a loop or a block around them")
	}
}

// lookup returns the visible variable of that name, or nil.
func (p *parser) lookup(line Pos, name string) *LocalVar {
	if isNumberedParam(name) && p.scope.mayNumber {
		p.scope.numbered = max(p.scope.numbered, int(name[1]-'0'))
		if p.scope.find(name) < 0 {
			p.scope.add(name)
		}
	}
	for s, depth := p.scope, 0; ; s, depth = s.outer, depth+1 {
		if index := s.find(name); index >= 0 {
			return s.use(line, depth, index)
		}
		if s.kind != blockScope {
			return nil
		}
	}
}

// declare returns the variable that an assignment to name sets.
func (p *parser) declare(line Pos, name string) *LocalVar {
	p.checkVariableName(line, name)
	if variable := p.lookup(line, name); variable != nil {
		return variable
	}
	return p.scope.use(line, 0, p.scope.add(name))
}

func (p *parser) checkVariableName(line Pos, name string) {
	if !isLocalName(name) || isNumberedParam(name) {
		p.failAt(line, "%s cannot be the name of a variable", name)
	}
}

func (p *parser) declareParam(line Pos, name string) *LocalVar {
	if p.scope.find(name) >= 0 {
		if name[0] != '_' {
			p.failAt(line, "two parameters are named %s", name)
		}
		name = repeatedParam
	}
	index := p.scope.add(name)
	p.scope.params = append(p.scope.params, index)
	return p.scope.use(line, 0, index)
}

func isNumberedParam(name string) bool {
	return len(name) == 2 && name[0] == '_' && '1' <= name[1] && name[1] <= '9'
}

// numberedParams returns _1 up to the highest that the current block used.
func (p *parser) numberedParams(line Pos) (params []Node) {
	for number := 1; number <= p.scope.numbered; number++ {
		variable := p.lookup(line, string([]byte{'_', '0' + byte(number)}))
		p.scope.params = append(p.scope.params, variable.Index)
		params = append(params, variable)
	}
	return params
}
