package builtin

import (
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

func init() {
	for name, run := range map[string]func(*function.Call) value.Value{"each": eachElement, "map": mapElements, "filter": filterElements, "all": allElements, "any": anyElement} {
		Define(name, withOneOrTwo("Iterable $collection", run)...)
	}
	Define("group_by", withOneOrTwo("Collection $collection", groupElements)...)
	Define("partition", withOneOrTwo("Collection $collection", partitionElements)...)
	Define("index", append(withOneOrTwo("Iterable $collection", indexByBlock),
		Overload{Params: "String $text, Variant[String, Regexp] $part", Run: indexInText},
		Overload{Params: "Iterable $collection, Any $wanted", Run: indexOfValue})...)
	Define("reduce", Overload{Params: "Iterable $collection, Any $start?", Block: function.RequiredBlock, BlockArgs: 2, Run: reduceElements})
	Define("with", Overload{Params: "Any *$values", Block: function.RequiredBlock, Run: func(c *function.Call) value.Value {
		return c.Block.Call(c.Args)
	}})
	Define("then", Overload{Params: "Any $value", Block: function.RequiredBlock, BlockArgs: 1, Run: func(c *function.Call) value.Value {
		if value.IsNil(c.Args[0]) {
			return value.Undef
		}
		return c.Block.Call1(c.Args[0])
	}})
	Define("lest", Overload{Params: "Any $value", Block: function.RequiredBlock, Run: func(c *function.Call) value.Value {
		if least, _ := c.Block.Arity(); value.IsNil(c.Args[0]) || least > 0 {
			return c.Block.Call(nil) // fails if the block needs arguments
		}
		return c.Args[0]
	}})
}

// withOneOrTwo is for a block that takes a value, or a key and a value.
func withOneOrTwo(params string, run func(*function.Call) value.Value) []Overload {
	return []Overload{
		{Params: params, Block: function.RequiredBlock, BlockArgs: 2, Run: run},
		{Params: params, Block: function.RequiredBlock, BlockArgs: 1, Run: run},
	}
}

func blockTakesTwo(block function.Block) bool {
	least, most := block.Arity()
	return least <= 2 && (most < 0 || most >= 2)
}

// element is one step of an iteration: an entry of a hash, or a value and its index.
type element struct {
	key   value.Value // nil unless it is an entry
	index int
	value value.Value
}

func (e element) keyOrIndex() value.Value {
	if e.key != nil {
		return e.key
	}
	return value.Int(e.index)
}

// whole returns the value, or the pair for an entry.
func (e element) whole() value.Value {
	if e.key != nil {
		return value.NewArray(e.key, e.value)
	}
	return e.value
}

// walkElements visits the elements of the first argument until visit returns false.
func walkElements(c *function.Call, visit func(element) bool) {
	account := c.Compile.Budget()
	switch collection := c.Args[0].(type) {
	case *value.Array:
		for i, item := range collection.Items {
			account.Tick()
			if !visit(element{index: i, value: item}) {
				return
			}
		}
	case *value.Hash:
		for _, entry := range collection.Entries() {
			account.Tick()
			if !visit(element{key: entry.Key, value: entry.Value}) {
				return
			}
		}
	default:
		iterator, index := types.Iterate(collection), 0
		loop := func() {
			for item := range iterator.Each {
				e := element{index: index, value: item}
				if iterator.HashStyle {
					pair := item.(*value.Array).Items
					e.key, e.value = pair[0], pair[1]
				}
				account.Tick()
				if !visit(e) {
					return
				}
				index++
			}
		}
		if iterator.Stepping || isIntegerRange(collection) {
			function.Iterate(loop) // a range stops at break() by itself, whatever the function
		} else {
			loop()
		}
	}
}

// askBlock calls the block for each element, and hands on its answers until visit returns false.
func askBlock(c *function.Call, visit func(e element, answer value.Value) bool) {
	askBlockWith(c, blockTakesTwo(c.Block), visit)
}

// blockNeedsTwo is for group_by and partition, which alone prefer to pass one argument.
func blockNeedsTwo(block function.Block) bool {
	least, _ := block.Arity()
	return least == 2
}

func askBlockWith(c *function.Call, two bool, visit func(e element, answer value.Value) bool) {
	block := c.Block
	walkElements(c, func(e element) bool {
		if two {
			return visit(e, block.Call2(e.keyOrIndex(), e.value))
		}
		return visit(e, block.Call1(e.whole()))
	})
}

func eachElement(c *function.Call) value.Value {
	collection := c.Args[0]
	function.Iterate(func() { askBlock(c, func(element, value.Value) bool { return true }) })
	return collection
}

func mapElements(c *function.Call) value.Value {
	var results []value.Value
	switch collection := c.Args[0].(type) {
	case *value.Array:
		results = make([]value.Value, 0, len(collection.Items))
	case *value.Hash:
		results = make([]value.Value, 0, collection.Len())
	}
	account := c.Compile.Budget()
	function.Iterate(func() {
		askBlock(c, func(_ element, answer value.Value) bool {
			account.GrowCollection(len(results)+1, 1)
			results = append(results, answer)
			return true
		})
	})
	return value.NewArray(results...)
}

func filterElements(c *function.Call) value.Value {
	iterator, _ := c.Args[0].(*value.Iterator)
	if c.Args[0].Kind() == value.KindHash || iterator != nil && iterator.HashStyle && blockTakesTwo(c.Block) {
		// As in Puppet, break() does not stop here but ends an enclosing loop.
		var kept []value.Entry
		askBlock(c, func(e element, answer value.Value) bool {
			if accepts(answer) {
				kept = append(kept, value.Entry{Key: e.key, Value: e.value})
			}
			return true
		})
		return value.HashOf(kept)
	}
	var kept []value.Value
	account := c.Compile.Budget()
	function.Iterate(func() {
		askBlock(c, func(e element, answer value.Value) bool {
			if accepts(answer) {
				account.GrowCollection(len(kept)+1, 1)
				kept = append(kept, e.whole())
			}
			return true
		})
	})
	return value.NewArray(kept...)
}

func allElements(c *function.Call) value.Value { return value.Bool(!someAnswerIs(c, false)) }
func anyElement(c *function.Call) value.Value  { return value.Bool(someAnswerIs(c, true)) }

func someAnswerIs(c *function.Call, wanted bool) (found bool) {
	askBlock(c, func(_ element, answer value.Value) bool {
		found = accepts(answer) == wanted
		return !found
	})
	return found
}

func groupElements(c *function.Call) value.Value {
	groups := value.NewHash(0)
	askBlockWith(c, blockNeedsTwo(c.Block), func(e element, answer value.Value) bool {
		group, known := groups.Get(answer).(*value.Array)
		if !known {
			group = value.NewArray()
			groups.Put(answer, group)
		}
		group.Items = append(group.Items, e.whole())
		return true
	})
	return groups
}

func partitionElements(c *function.Call) value.Value {
	var chosen, others []value.Value
	askBlockWith(c, blockNeedsTwo(c.Block), func(e element, answer value.Value) bool {
		if accepts(answer) {
			chosen = append(chosen, e.whole())
		} else {
			others = append(others, e.whole())
		}
		return true
	})
	return value.NewArray(value.NewArray(chosen...), value.NewArray(others...))
}

func reduceElements(c *function.Call) value.Value {
	var memo value.Value
	if len(c.Args) > 1 {
		memo = c.Args[1]
	}
	block := c.Block
	function.Iterate(func() {
		walkElements(c, func(e element) bool {
			if memo == nil {
				memo = e.whole()
			} else {
				memo = block.Call2(memo, e.whole())
			}
			return true
		})
	})
	return value.OrUndef(memo)
}

func firstIndex(c *function.Call, wanted func(element) bool) value.Value {
	found := value.Undef
	walkElements(c, func(e element) bool {
		if !wanted(e) {
			return true
		}
		found = e.keyOrIndex()
		return false
	})
	return found
}

func indexByBlock(c *function.Call) value.Value {
	block, two := c.Block, blockTakesTwo(c.Block)
	return firstIndex(c, func(e element) bool {
		if two {
			return accepts(block.Call2(e.keyOrIndex(), e.value))
		}
		return accepts(block.Call1(e.value))
	})
}

func indexOfValue(c *function.Call) value.Value {
	return firstIndex(c, func(e element) bool { return value.RubyEqual(e.value, c.Args[1]) })
}

func indexInText(c *function.Call) value.Value {
	text, at := c.String(0), -1
	value.String(text).RequireText()
	if pattern, ok := c.Args[1].(*value.Regexp); !ok {
		at = strings.Index(text, c.String(1))
	} else if match := pattern.Find(text, 0); match != nil {
		at = match[0]
	}
	if at < 0 {
		return value.Undef
	}
	return value.Int(utf8.RuneCountInString(text[:at]))
}

// accepts judges the answer of a block as Ruby does, to which :undef is true.
func accepts(answer value.Value) bool { return !value.IsNil(answer) && value.Truthy(answer) }
