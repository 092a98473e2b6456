package function

import (
	"fmt"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// Signature is one way to call a function.
type Signature struct {
	Params   []Param
	Required int  // how many arguments there must be
	Repeated bool // the last parameter takes any number of them

	Block BlockUse
	// BlockArgs, unless 0, is a number of arguments that the block must accept.
	BlockArgs int
	// BlockTypes are types of which the block's first parameters must take every value, whatever a call gives them.
	BlockTypes []value.Type
}

// Param is a parameter of a Signature. A nil Type takes anything.
type Param struct {
	Name string
	Type value.Type
}

// BlockUse says whether a Signature takes a block.
type BlockUse uint8

// The uses.
const (
	NoBlock BlockUse = iota
	OptionalBlock
	RequiredBlock
)

// Accepts reports whether the arguments and block of a call fit.
func (s *Signature) Accepts(args []value.Value, block Block) bool {
	return s.countFits(len(args)) && s.blockFits(block) && s.firstMisfit(args) < 0 && s.firstNarrow(block) < 0
}

func (s *Signature) countFits(count int) bool {
	return count >= s.Required && (s.Repeated || count <= len(s.Params))
}

func (s *Signature) blockFits(block Block) bool {
	if block == nil {
		return s.Block != RequiredBlock
	}
	if s.Block == NoBlock || s.BlockArgs == 0 {
		return s.Block != NoBlock
	}
	least, most := block.Arity()
	return least <= s.BlockArgs && (most < 0 || most >= s.BlockArgs)
}

// firstNarrow returns the first parameter of the block that takes less than BlockTypes asks, or -1.
func (s *Signature) firstNarrow(block Block) int {
	if block == nil {
		return -1
	}
	for i, given := range s.BlockTypes {
		if declared := block.ParamType(i); declared != nil && !types.Assignable(declared, given) {
			return i
		}
	}
	return -1
}

func (s *Signature) param(i int) Param { return s.Params[min(i, len(s.Params)-1)] }

func (s *Signature) firstMisfit(args []value.Value) int {
	for i, arg := range args {
		if expected := s.param(i).Type; expected != nil && !expected.Instance(arg) {
			return i
		}
	}
	return -1
}

// Mismatch returns the error for a call that none of the signatures accepts.
func Mismatch(call *Call, signatures ...*Signature) *diag.Error {
	if len(signatures) == 1 {
		return wanting(diag.Errorf(diag.Compile, "%s() %s", call.Name, signatures[0].complaint(call)).Raising("ArgumentError"), call, signatures)
	}
	given := make([]string, len(call.Args))
	for i, arg := range call.Args {
		given[i] = value.TypeName(arg)
	}
	err := diag.Errorf(diag.Compile, "%s() cannot be called with (%s)", call.Name, strings.Join(given, ", ")).Raising("ArgumentError")
	for _, signature := range signatures {
		err = err.WithNote(diag.Pos{}, "one form %s", signature.complaint(call))
	}
	return wanting(err, call, signatures)
}

// wanting codes err by the first signature that takes as many arguments as the call has.
func wanting(err *diag.Error, call *Call, signatures []*Signature) *diag.Error {
	for _, s := range signatures {
		if !s.countFits(len(call.Args)) {
			continue
		}
		if i := s.firstMisfit(call.Args); i >= 0 {
			return types.Wanting(err, s.param(i).Type, call.Args[i])
		}
	}
	return err
}

func (s *Signature) complaint(call *Call) string {
	if !s.countFits(len(call.Args)) {
		return fmt.Sprintf("takes %s, got %d", CountArguments(s.Required, len(s.Params), s.Repeated), len(call.Args))
	}
	if i := s.firstMisfit(call.Args); i >= 0 {
		return fmt.Sprintf("expects %s for parameter '%s', got %s", s.param(i).Type, s.param(i).Name, value.TypeName(call.Args[i]))
	}
	switch {
	case call.Block == nil:
		return "needs a block"
	case s.Block == NoBlock:
		return "takes no block"
	}
	if i := s.firstNarrow(call.Block); i >= 0 {
		return fmt.Sprintf("needs a block whose parameter %d takes %s, not only %s", i+1, s.BlockTypes[i], call.Block.ParamType(i))
	}
	return "needs a block that takes " + CountArguments(s.BlockArgs, s.BlockArgs, false)
}

// CountArguments words a range of argument counts for a message.
func CountArguments(least, most int, unbounded bool) string {
	noun := "arguments"
	if least == 1 && (most == 1 || unbounded) {
		noun = "argument"
	}
	switch {
	case unbounded:
		return fmt.Sprintf("at least %d %s", least, noun)
	case least == most:
		return fmt.Sprintf("%d %s", least, noun)
	}
	return fmt.Sprintf("%d to %d %s", least, most, noun)
}
