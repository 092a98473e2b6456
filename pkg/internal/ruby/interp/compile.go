package interp

import "troupe/pkg/internal/ruby/syntax"

type compiler struct{ frozenStrings bool }

func (c *compiler) code(line int, scope *syntax.Scope, _ *syntax.Params, _ syntax.Node) *code {
	return &code{line: int32(line), slots: len(scope.Names), body: func(f *frame) Value { panic(f.vm.Declined("running code")) }}
}
