package core

import "troupe/pkg/internal/ruby/interp"

func init() {
	def := interp.HashClass.Def
	def("[]= store", 2, 2, func(c Call) Value {
		if hash := hsh(c); hash.Has(c.Args[0]) {
			hash.Set(c.Args[0], c.Args[1])
		} else {
			store(c.VM, hash, c.Args[0], c.Args[1])
		}
		return c.Args[1]
	})
	def("delete", 1, 1, func(c Call) Value {
		value, found := hsh(c).Delete(c.Args[0])
		if !found && c.Block != nil {
			return c.Yield(c.Args[0])
		}
		return value
	})
	def("shift", 0, 0, func(c Call) Value {
		hsh(c).CheckFrozen()
		for key, value := range hsh(c).All() {
			hsh(c).Delete(key)
			return pair(key, value)
		}
		return c.Index(hsh(c), nil)
	})
	def("clear", 0, 0, func(c Call) Value {
		hsh(c).Clear()
		return c.Self
	})
	def("replace", 1, 1, func(c Call) Value { return refill(hsh(c), copyHash(c.VM, c.ToHash(c.Args[0]))) })
	def("rehash", 0, 0, func(c Call) Value { return refill(hsh(c), copyHash(c.VM, hsh(c))) })
	def("merge! update", 0, many, update)
	def("keep_if", 0, 0, Enumerating(filterHash(true)))
	def("delete_if", 0, 0, Enumerating(filterHash(false)))
	def("select! filter!", 0, 0, Enumerating(shrinking(filterHash(true))))
	def("reject!", 0, 0, Enumerating(shrinking(filterHash(false))))
	def("compact!", 0, 0, shrinking(compactHash))
	def("transform_values!", 0, 0, Enumerating(transformValues))
	def("transform_keys!", 0, 1, transformKeysInPlace)
	def("default=", 1, 1, func(c Call) Value {
		hsh(c).SetDefault(c.Args[0], nil)
		return c.Args[0]
	})
	def("default_proc=", 1, 1, func(c Call) Value {
		if _, isProc := c.Args[0].(*interp.Proc); !isProc && c.Args[0] != nil {
			return c.Unsupported()
		}
		hsh(c).SetDefault(nil, c.ToProc(c.Args[0]))
		return c.Args[0]
	})
}

func refill(hash, model *Hash) Value {
	hash.Clear()
	hash.Default, hash.DefaultProc = model.Default, model.DefaultProc
	for key, value := range model.All() {
		hash.Set(key, value)
	}
	return hash
}

func update(c Call) Value {
	hash := hsh(c)
	hash.CheckFrozen()
	for _, other := range c.Args {
		for key, value := range c.ToHash(other).All() {
			if c.Block != nil {
				if old, clashes := hash.Get(key); clashes {
					value = c.Yield(key, old, value)
				}
			}
			store(c.VM, hash, key, value)
		}
	}
	return hash
}

func deleteEntries(hash *Hash, unwanted func(key, value Value) bool) Value {
	hash.CheckFrozen()
	for key, value := range hash.All() {
		if unwanted(key, value) {
			hash.Delete(key)
		}
	}
	return hash
}

func filterHash(wanted bool) interp.Func {
	return func(c Call) Value {
		return deleteEntries(hsh(c), func(key, value Value) bool { return truthy(c.Yield(key, value)) != wanted })
	}
}

func compactHash(c Call) Value {
	return deleteEntries(hsh(c), func(_, value Value) bool { return value == nil })
}

func transformValues(c Call) Value {
	hash := hsh(c)
	hash.CheckFrozen()
	for key, value := range hash.All() {
		if result := c.Yield(value); result != value {
			hash.Set(key, result)
		}
	}
	return hash
}

func transformKeysInPlace(c Call) Value {
	if len(c.Args) == 0 && c.Block == nil {
		return enumeratorFor(c)
	}
	hash, made := hsh(c), interp.NewHash(0)
	hash.CheckFrozen()
	for key, value := range copyHash(c.VM, hash).All() {
		renamed := newKey(c, key)
		if !made.Has(key) {
			hash.Delete(key)
		}
		hash.Set(renamed, value)
		made.Set(renamed, nil)
	}
	return hash
}
