package types

import (
	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

func collectionConversions() []conversion {
	return []conversion{
		{kArray, `Variant[Binary, Iterable], Boolean[false], 1, 2`, newArray},
		{kArray, `Any, Boolean[true]`, func(_ Env, args []value.Value) value.Value {
			if args[0].Kind() == value.KindArray {
				return args[0]
			}
			return value.NewArray(args[0])
		}},
		{kHash, `Array[Tuple[Array, Any], 1], Enum[tree, hash_tree]`, hashFromTree},
		{kHash, `Array[Tuple[Any, Any], 1]`, hashFromPairs},
		{kHash, `Any`, hashFromList},
	}
}

// Elements returns all that an Iterable value yields. The caller must not change the result.
func Elements(account *budget.Budget, iterable value.Value) []value.Value {
	if array, ok := iterable.(*value.Array); ok {
		return array.Items
	}
	var items []value.Value
	for item := range Iterate(iterable).Each {
		account.Tick()
		account.GrowCollection(len(items)+1, 1)
		items = append(items, item)
	}
	return items
}

func newArray(env Env, args []value.Value) value.Value {
	switch from := args[0].(type) {
	case *value.Array:
		return from
	case value.Binary:
		env.budget().Collection(len(from))
		return value.NewArray(mapped([]byte(from), func(b byte) value.Value { return value.Int(b) })...)
	}
	return value.NewArray(Elements(env.budget(), args[0])...)
}

func hashFromPairs(_ Env, args []value.Value) value.Value {
	pairs := args[0].(*value.Array).Items
	hash := value.NewHash(len(pairs))
	for _, pair := range pairs {
		hash.Put(pair.(*value.Array).Items[0], pair.(*value.Array).Items[1])
	}
	return hash
}

func hashFromList(env Env, args []value.Value) value.Value {
	if args[0].Kind() == value.KindHash {
		return args[0]
	} else if !canIterate(args[0]) {
		diag.Failf("cannot make a Hash from %s", value.TypeName(args[0]))
	}
	items := Elements(env.budget(), args[0])
	if len(items)%2 != 0 {
		diag.Failf("cannot make a Hash from an odd number of keys and values")
	}
	hash := value.NewHash(len(items) / 2)
	for i := 0; i < len(items); i += 2 {
		hash.Put(items[i], items[i+1])
	}
	return hash
}

// hashFromTree undoes tree_each: each entry is a path and the value at its end.
func hashFromTree(_ Env, args []value.Value) value.Value {
	var root value.Value = value.NewHash(0)
	for _, entry := range args[0].(*value.Array).Items {
		path, v := entry.(*value.Array).Items[0].(*value.Array).Items, entry.(*value.Array).Items[1]
		if len(path) > 0 {
			if args[1] == value.String("hash_tree") {
				v = arraysAsHashes(v, true, 0)
			}
			root = graft(root, path, v)
			continue
		}
		top, ok := arraysAsHashes(v, false, 0).(*value.Hash)
		if !ok {
			diag.Failf("the root of a tree must be an Array or a Hash, got %s", value.TypeName(v))
		}
		root = root.(*value.Hash).Merge(top)
	}
	return root
}

// graft returns a copy of tree with v at the end of path.
func graft(tree value.Value, path []value.Value, v value.Value) value.Value {
	if len(path) == 0 {
		return v
	}
	budget.CheckNesting(len(path))
	switch tree := tree.(type) {
	case *value.Hash:
		branch := tree.Get(path[0])
		if branch == nil {
			branch = value.NewHash(0)
		}
		grown := tree.Copy(1)
		grown.Put(path[0], graft(branch, path[1:], v))
		return grown
	case *value.Array:
		index, ok := path[0].(value.Int)
		if index < 0 {
			index += value.Int(len(tree.Items))
		}
		if ok && index >= 0 {
			budget.CheckCollection(int(index))
			items := append([]value.Value(nil), tree.Items...)
			for len(items) <= int(index) {
				items = append(items, value.Undef)
			}
			items[index] = graft(items[index], path[1:], v)
			return value.NewArray(items...)
		}
	}
	panic(diag.Errorf(diag.Compile, "a path in the tree leads to %s in %s", show(path[0]), value.TypeName(tree)))
}

func arraysAsHashes(v value.Value, deep bool, depth int) value.Value {
	array, ok := v.(*value.Array)
	if !ok {
		return v
	}
	budget.CheckNesting(depth)
	hash := value.NewHash(len(array.Items))
	for i, item := range array.Items {
		if deep {
			item = arraysAsHashes(item, deep, depth+1)
		}
		hash.Put(value.Int(i), item)
	}
	return hash
}
