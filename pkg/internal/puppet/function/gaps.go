package function

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// Gaps hears what one compile looks for and does not find. Most gaps are harmless, so the
// compile goes on as it would unwatched. The places have no column.
type Gaps interface {
	// Variable is one that no scope has, or with dots something that is not in one.
	Variable(name string, at diag.Pos)
	// Entry is a key that a hash lacks.
	Entry(in *value.Hash, key value.Value, at diag.Pos)
	// Undef is a key that has come to undef, in the data or by default; or, with no place, one that data
	// interpolates in vain. The compile goes on with the result, unless that is nil.
	Undef(key string, wanted func() []value.Type, at diag.Pos) value.Value
	// File is a path that the code asked about. The compile takes a content that is found for the file's.
	File(path string, at diag.Pos) (content string, found bool)
	// Call is one that a stub has answered; or else that of a Ruby function, or of an unknown one, in which the compile has failed.
	Call(name string, args []value.Value, failed bool, at diag.Pos)
}

// MissingKey gives a stand-in where a lookup would fail the compile, or nil to let it fail.
// Wanted are the types that will be asked of the value, as far as they are known.
type MissingKey func(names []string, wanted []value.Type, at diag.Pos) value.Value
