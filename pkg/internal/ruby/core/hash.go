package core

import (
	"slices"

	"troupe/pkg/internal/ruby/interp"
)

func hsh(c Call) *Hash { return c.Self.(*Hash) }

func init() {
	class := interp.HashClass
	class.DefSingleton("new", 0, 1, newHash)
	class.DefSingleton("[]", 0, many, hashFromArguments)
	class.DefSingleton("try_convert", 1, 1, func(c Call) Value {
		hash, _ := c.TryHash(c.Args[0])
		return orNil(hash)
	})

	def := class.Def
	def("to_hash", 0, 0, itself)
	def("deconstruct_keys", 1, 1, itself)
	def("to_h", 0, 0, func(c Call) Value {
		if c.Block == nil {
			return c.Self
		}
		return hashOfPairs(c, func(next func(key, result Value) bool) {
			hsh(c).All()(func(key, value Value) bool { return next(key, c.Yield(key, value)) })
		})
	})
	def("to_proc", 0, 0, func(c Call) Value {
		return interp.NewLambda(1, func(inner Call) Value { return c.Send(c.Self, "[]", inner.Args...) })
	})
	def("length size", 0, 0, func(c Call) Value { return Int(hsh(c).Len()) })
	def("empty?", 0, 0, func(c Call) Value { return Bool(hsh(c).Len() == 0) })
	def("compare_by_identity?", 0, 0, constantly(interp.False))
	def("inspect to_s", 0, 0, inspectHash)
	def("==", 1, 1, equals)
	def("<=", 1, 1, func(c Call) Value { return isSubhash(c.VM, hsh(c), c.ToHash(c.Args[0]), 0) })
	def("<", 1, 1, func(c Call) Value { return isSubhash(c.VM, hsh(c), c.ToHash(c.Args[0]), 1) })
	def(">=", 1, 1, func(c Call) Value { return isSubhash(c.VM, c.ToHash(c.Args[0]), hsh(c), 0) })
	def(">", 1, 1, func(c Call) Value { return isSubhash(c.VM, c.ToHash(c.Args[0]), hsh(c), 1) })

	def("[]", 1, 1, func(c Call) Value { return c.Index(hsh(c), c.Args[0]) })
	def("dig", 1, many, func(c Call) Value { return dig(c, c.Index(hsh(c), c.Args[0])) })
	def("fetch", 1, 2, func(c Call) Value { return hashFetch(c, c.Args[0], c.Args[1:]) })
	def("fetch_values", 0, many, func(c Call) Value {
		return mapArguments(c, func(key Value) Value { return hashFetch(c, key, nil) })
	})
	def("values_at", 0, many, func(c Call) Value {
		return mapArguments(c, func(key Value) Value { return c.Index(hsh(c), key) })
	})
	def("key? has_key? include? member?", 1, 1, func(c Call) Value { return Bool(hsh(c).Has(c.Args[0])) })
	def("value? has_value?", 1, 1, func(c Call) Value { return Bool(assoc(c, 1) != nil) })
	def("key", 1, 1, func(c Call) Value {
		if entry, found := assoc(c, 1).(*Array); found {
			return entry.At(0)
		}
		return nil
	})
	def("assoc", 1, 1, func(c Call) Value {
		found := assoc(c, 0)
		if _, isString := c.Args[0].(*String); isString && found != nil { // Ruby gives the key that was asked for
			return pair(c.Args[0], found.(*Array).At(1))
		}
		return found
	})
	def("rassoc", 1, 1, func(c Call) Value { return assoc(c, 1) })
	def("keys", 0, 0, func(c Call) Value {
		c.Budget.Collection(hsh(c).Len())
		return interp.NewArray(hsh(c).Keys()...)
	})
	def("values", 0, 0, func(c Call) Value {
		list := roomFor(c)
		for _, value := range hsh(c).All() {
			list = grow(c.VM, list, value)
		}
		return interp.NewArray(list...)
	})
	def("flatten", 0, 1, func(c Call) Value {
		c.Self, c.Args = interp.NewArray(collect(c)...), []Value{Int(intOr(c, 0, 1))}
		list, _ := flattened(c)
		return interp.NewArray(list...)
	})

	def("each each_pair", 0, 0, Enumerating(eachPair))
	def("each_key", 0, 0, Enumerating(func(c Call) Value {
		for key := range hsh(c).All() {
			c.Yield(key)
		}
		return c.Self
	}))
	def("each_value", 0, 0, Enumerating(func(c Call) Value {
		for _, value := range hsh(c).All() {
			c.Yield(value)
		}
		return c.Self
	}))

	def("select filter", 0, 0, Enumerating(onCopy(filterHash(true))))
	def("reject", 0, 0, Enumerating(onCopy(filterHash(false))))
	def("compact", 0, 0, onCopy(compactHash))
	def("transform_values", 0, 0, Enumerating(onCopy(transformValues)))
	def("transform_keys", 0, 1, transformKeys)
	def("except", 0, many, onCopy(func(c Call) Value {
		for _, key := range c.Args {
			hsh(c).Delete(key)
		}
		return c.Self
	}))
	def("merge", 0, many, func(c Call) Value {
		c.Self = copyHash(c.VM, hsh(c))
		return update(c)
	})
	def("slice", 0, many, func(c Call) Value {
		part := interp.NewHash(len(c.Args))
		for _, key := range c.Args {
			if value, found := hsh(c).Get(key); found {
				part.Set(key, value)
			}
		}
		return part
	})
	def("invert", 0, 0, func(c Call) Value {
		inverse := interp.NewHash(hsh(c).Len())
		for key, value := range hsh(c).All() {
			store(c.VM, inverse, value, key)
		}
		return inverse
	})
	def("default", 0, 1, func(c Call) Value {
		if hash := hsh(c); hash.KnownDefaultProc() != nil && len(c.Args) == 1 {
			return c.CallProc(hash.DefaultProc, hash, c.Args[0])
		}
		return hsh(c).Default
	})
	def("default_proc", 0, 0, func(c Call) Value { return orNil(hsh(c).KnownDefaultProc()) })
}

func newHash(c Call) Value {
	builtinOnly(c)
	if c.Block != nil && len(c.Args) > 0 {
		interp.RaiseArity(1, 0, 0)
	}
	hash := interp.NewHash(0)
	hash.Default, hash.DefaultProc = c.Arg(0), c.Block
	return hash
}

func hashFromArguments(c Call) Value {
	builtinOnly(c)
	if len(c.Args) == 1 {
		if model, isHash := c.TryHash(c.Args[0]); isHash {
			return withoutDefault(copyHash(c.VM, model))
		}
		if entries, isArray := c.TryAry(c.Args[0]); isArray {
			return hashFromEntries(c.VM, entries)
		}
	}
	if len(c.Args)%2 == 1 {
		badArgument("odd number of arguments for Hash")
	}
	hash := interp.NewHash(len(c.Args) / 2)
	for entry := range slices.Chunk(c.Args, 2) {
		store(c.VM, hash, entry[0], entry[1])
	}
	return hash
}

func hashFromEntries(vm *VM, entries *Array) *Hash {
	hash := interp.NewHash(entries.Len())
	for _, element := range entries.Elems() {
		entry, isArray := vm.TryAry(element)
		if !isArray {
			badArgument("wrong element type %s (expected array)", interp.Describe(element))
		}
		if entry.Len() != 1 && entry.Len() != 2 {
			badArgument("invalid number of elements (%d for 1..2)", entry.Len())
		}
		store(vm, hash, entry.At(0), entry.At(1))
	}
	return hash
}

func copyHash(vm *VM, hash *Hash) *Hash {
	vm.Budget.Collection(hash.Len())
	return hash.Copy()
}

func withoutDefault(hash *Hash) *Hash {
	hash.Default, hash.DefaultProc = nil, nil
	return hash
}

// onCopy turns a method that changes a hash into one that gives a new hash.
func onCopy(change interp.Func) interp.Func {
	return func(c Call) Value {
		c.Self = withoutDefault(copyHash(c.VM, hsh(c)))
		return change(c)
	}
}

func mapArguments(c Call, convert func(Value) Value) Value {
	for i, arg := range c.Args {
		c.Args[i] = convert(arg)
	}
	return interp.ArrayOf(c.Args...)
}

func hashFetch(c Call, key Value, fallback []Value) Value {
	switch value, found := hsh(c).Get(key); {
	case found:
		return value
	case c.Block != nil:
		return c.Yield(key)
	case len(fallback) == 1:
		return fallback[0]
	}
	const longestKey = 65
	shown := []rune(c.Inspect(key))
	if len(shown) > longestKey {
		shown = append(shown[:longestKey-3], '.', '.', '.')
	}
	missing := interp.NewException(interp.KeyError, "key not found: %s", string(shown)).With("key", key).With("receiver", c.Self)
	missing.Paraphrased = hsh(c).Len() > 0 // Ruby may suggest one of the keys
	panic(missing)
}

func eachPair(c Call) Value {
	apart := c.Block.Arity() > 1 && !c.Block.IsLambda()
	for key, value := range hsh(c).All() {
		if apart {
			c.Yield(key, value)
		} else {
			c.Yield(pair(key, value))
		}
	}
	return c.Self
}

func isSubhash(vm *VM, part, whole *Hash, leastMore int) Bool {
	for key, value := range part.All() {
		if other, found := whole.Get(key); !found || !vm.Equal(value, other) {
			return false
		}
	}
	return whole.Len()-part.Len() >= leastMore
}

func inspectHash(c Call) Value {
	out := builder{vm: c.VM}
	fresh := c.Visit("inspect", c.Self, func() {
		for key, value := range hsh(c).All() {
			if out.Len() > 0 {
				out.write(", ")
			}
			out.inspect(key, out.Len() == 0)
			out.write("=>" + c.Inspect(value))
		}
	})
	if !fresh {
		out.write("...")
	}
	return out.within("{", "}")
}

func transformKeys(c Call) Value {
	if len(c.Args) == 0 && c.Block == nil {
		return enumeratorFor(c)
	}
	renamed := interp.NewHash(hsh(c).Len())
	for key, value := range hsh(c).All() {
		store(c.VM, renamed, newKey(c, key), value)
	}
	return renamed
}

func newKey(c Call, key Value) Value {
	if len(c.Args) == 1 {
		if renamed, found := c.ToHash(c.Args[0]).Get(key); found {
			return renamed
		}
	}
	if c.Block != nil {
		return c.Yield(key)
	}
	return key
}
