package compiler

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// fromGo reads a result, in which a hash with "__ptype" stands for a rich value.
func fromGo(data any) value.Value { return types.FromData(types.Env{}, types.FromDocument(data)) }

func hashFromGo(what string, data any) *value.Hash {
	if data == nil {
		return value.NewHash(0)
	}
	hash, ok := types.FromDocument(data).(*value.Hash)
	if !ok {
		panic(diag.Errorf(diag.Input, "%s must be a hash, not a Go %T", what, data))
	}
	return hash
}

// toGo gives a value as a catalog would hold it.
func toGo(v value.Value) any { return types.ToDocument(types.ToData(v, true, nil)) }
