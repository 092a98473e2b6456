package compiler

import (
	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/eval"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// fromGo reads a result, in which a hash with "__ptype" stands for a rich value.
func fromGo(data any) value.Value { return types.FromData(types.Env{}, eval.FromDocument(data)) }

func hashFromGo(what string, data any) *value.Hash {
	if data == nil {
		return value.NewHash(0)
	}
	hash, ok := eval.FromDocument(data).(*value.Hash)
	if !ok {
		panic(diag.Errorf(diag.Input, "%s must be a hash, not a Go %T", what, data))
	}
	return hash
}

// toGo gives a value as a catalog would hold it.
func toGo(v value.Value) any { return dataToGo(types.ToData(v, true, nil)) }

func dataToGo(v value.Value) any {
	switch v := v.(type) {
	case value.Bool:
		return bool(v)
	case value.Int:
		return int64(v)
	case value.Float:
		return float64(v)
	case value.String:
		return string(v)
	case *value.Array:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = dataToGo(item)
		}
		return items
	case *value.Hash:
		hash := make(catalog.Hash, v.Len())
		for i, entry := range v.Entries() {
			hash[i] = catalog.Entry{Key: value.Text(entry.Key), Value: dataToGo(entry.Value)}
		}
		return hash
	case *value.Opaque:
		return types.BigInteger(v)
	}
	return nil
}
