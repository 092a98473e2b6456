package types

import (
	"maps"
	"math/big"
	"slices"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// FromDocument turns a value of package catalog into Puppet's.
func FromDocument(data any) value.Value {
	switch data := data.(type) {
	case nil:
		return value.Undef
	case bool:
		return value.Bool(data)
	case int:
		return value.Int(data)
	case int64:
		return value.Int(data)
	case *big.Int:
		return Integer(data)
	case float64:
		return value.Float(data)
	case string:
		return value.String(data)
	case []any:
		items := make([]value.Value, len(data))
		for i, item := range data {
			items[i] = FromDocument(item)
		}
		return &value.Array{Items: items}
	case []string:
		return value.Strings(data)
	case map[string]any:
		hash := value.NewHash(len(data))
		for _, key := range slices.Sorted(maps.Keys(data)) {
			hash.PutField(key, FromDocument(data[key]))
		}
		return hash
	case catalog.Hash:
		hash := value.NewHash(len(data))
		for _, entry := range data {
			hash.PutField(entry.Key, FromDocument(entry.Value))
		}
		return hash
	}
	panic(diag.Errorf(diag.Input, "a Go %T is not a value that a catalog can hold", data))
}

// ToDocument turns plain data into a value of package catalog.
func ToDocument(v value.Value) any {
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
			items[i] = ToDocument(item)
		}
		return items
	case *value.Hash:
		hash := make(catalog.Hash, v.Len())
		for i, entry := range v.Entries() {
			hash[i] = catalog.Entry{Key: value.Text(entry.Key), Value: ToDocument(entry.Value)}
		}
		return hash
	case *value.Opaque:
		return BigInteger(v)
	}
	return nil
}
