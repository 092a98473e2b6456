package plugin

import (
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// blockForRuby makes a Proc of a lambda.
func (s *session) blockForRuby(block function.Block) *interp.Proc {
	switch block := block.(type) {
	case nil:
		return nil
	case rubyBlock:
		return block.proc
	}
	arity, most := block.Arity()
	if most != arity {
		arity = -arity - 1
	}
	proc := interp.NewProc(arity, func(c interp.Call) interp.Value {
		args := s.allToPuppet(c.Args)
		var result value.Value
		s.inPuppet(func() { result = block.Call(args) })
		return s.toRuby(result)
	})
	proc.Data = block
	return proc
}

func (s *session) blockForPuppet(proc *interp.Proc) function.Block {
	if proc == nil {
		return nil
	}
	if block, ok := proc.Data.(function.Block); ok {
		return block
	}
	return rubyBlock{s, proc}
}

// rubyBlock is a Proc in place of a lambda.
type rubyBlock struct {
	session *session
	proc    *interp.Proc
}

func (b rubyBlock) Call(args []value.Value) (result value.Value) {
	s := b.session
	s.enterAs(true, func() { result = s.toPuppet(s.vm.CallProc(b.proc, s.allToRuby(args)...)) })
	return result
}

func (b rubyBlock) Call1(a value.Value) value.Value    { return b.Call([]value.Value{a}) }
func (b rubyBlock) Call2(x, y value.Value) value.Value { return b.Call([]value.Value{x, y}) }

func (b rubyBlock) Arity() (least, most int) {
	if arity := b.proc.Arity(); arity >= 0 {
		return arity, arity
	}
	return -b.proc.Arity() - 1, -1
}

func (rubyBlock) ParamType(int) value.Type { return nil }

func (b rubyBlock) ParamCount() int { return max(b.proc.Arity(), -b.proc.Arity()) }
