package function

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// Gaps hears what one compile looks for and does not find. Most gaps are harmless, so the
// compile goes on as it would unwatched. The places have no column.
type Gaps interface {
	// Variable is one that no scope has, as a manifest or a template names it.
	Variable(name string, at diag.Pos)
	// Entry is a key that a hash lacks.
	Entry(in *value.Hash, key value.Value, at diag.Pos)
	// File is a path that the code asked about.
	File(path string, at diag.Pos)
	// Call is the innermost call of a Ruby function, or of an unknown one, in which the compile failed.
	Call(name string, args []value.Value, at diag.Pos)
}

// MissingKey gives a stand-in where a lookup would fail the compile, or nil to let it fail.
// Wanted are the types that will be asked of the value, as far as they are known.
type MissingKey func(names []string, wanted []value.Type, at diag.Pos) value.Value
