package builtin

import (
	"slices"
	"sync"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

func init() {
	Define("step", Overload{Params: "Iterable $collection, Integer[1] $step", Block: function.OptionalBlock, BlockArgs: 1, Run: stepThrough})
	Define("reverse_each", Overload{Params: "Iterable $collection", Block: function.OptionalBlock, BlockArgs: 1, Run: reverseEach})
	Define("slice", Overload{Params: "Iterable $collection, Integer[1] $size", Block: function.OptionalBlock, Run: sliceElements})
	const tree = `Variant[Iterator, Array, Hash, Object] $tree, Struct[{container_type => Optional[Type],
		include_root => Optional[Boolean], include_containers => Optional[Boolean], include_values => Optional[Boolean],
		order => Optional[Enum[depth_first, breadth_first]], include_refs => Optional[Boolean]}] $options?`
	Define("tree_each", append(withOneOrTwo(tree, treeEach), Overload{Params: tree, Run: treeEach})...)
}

// drainInto gives the block all that the iterator yields. Without a block it returns the iterator.
func drainInto(c *function.Call, iterator *value.Iterator) value.Value {
	block, account := c.Block, c.Compile.Budget()
	if block == nil {
		return singleUse(iterator, c.Args[0])
	}
	function.Iterate(func() {
		for item := range iterator.Each {
			account.Tick()
			block.Call1(item)
		}
	})
	return value.Undef
}

// singleUse declines a second pass. In Puppet, some functions would start again and others find nothing left.
func singleUse(iterator *value.Iterator, source value.Value) *value.Iterator {
	guarded, used := *iterator, false
	guarded.Depth = types.Depth(source) + 1
	guarded.Each = func(yield func(value.Value) bool) {
		if used {
			panic(diag.Decline("going through an Iterator twice"))
		}
		used = true
		iterator.Each(yield)
	}
	return &guarded
}

func stepThrough(c *function.Call) value.Value {
	source, step, account := types.Iterate(c.Args[0]), c.Int(1), c.Compile.Budget()
	if step == 1 {
		return drainInto(c, source)
	}
	return drainInto(c, &value.Iterator{Element: source.Element, Stepping: true, Each: func(yield func(value.Value) bool) {
		var index int64
		for item := range source.Each {
			account.Tick()
			if index%step == 0 && !yield(item) {
				return
			}
			index++
		}
	}})
}

func reverseEach(c *function.Call) value.Value {
	items := types.Elements(c.Compile.Budget(), c.Args[0])
	return drainInto(c, &value.Iterator{Element: types.Iterate(c.Args[0]).Element, Each: func(yield func(value.Value) bool) {
		for _, item := range slices.Backward(items) {
			if !yield(item) {
				return
			}
		}
	}})
}

func sliceElements(c *function.Call) value.Value {
	collection, size, block := c.Args[0], int(c.Int(1)), c.Block
	items := types.Elements(c.Compile.Budget(), collection)
	chunks := slices.Chunk(items, sliceLength(collection, len(items), size))
	if block == nil {
		var result []value.Value
		for chunk := range chunks {
			result = append(result, value.NewArray(chunk...))
		}
		return value.NewArray(result...)
	}
	served, most := block.Arity()
	if most != served {
		served = size
	}
	if served != 1 && served != size {
		diag.Failf("slice() needs a block with 1 parameter, or with as many as a slice is long (%d); this one has %d", size, served)
	}
	c.Compile.Budget().Collection(served)
	function.Iterate(func() {
		for chunk := range chunks {
			if served == 1 {
				block.Call1(value.NewArray(chunk...))
				continue
			}
			for len(chunk) < served {
				if collection.Kind() == value.KindHash {
					chunk = append(chunk, value.NewArray())
				} else {
					chunk = append(chunk, value.Undef)
				}
			}
			block.Call(chunk)
		}
	})
	return collection
}

// sliceLength copies a slip: Puppet reports a range of integers as one shorter
// than it is, and Ruby makes no slice longer than that.
func sliceLength(collection value.Value, count, wanted int) int {
	if wanted < count || count < 2 {
		return wanted
	}
	switch {
	case collection.Kind() == value.KindIterator:
		panic(diag.Decline("slice() of an Iterator that fits in one slice"))
	case isIntegerRange(collection):
		return count - 1
	}
	return wanted
}

func isIntegerRange(collection value.Value) bool {
	t, isType := collection.(value.Type)
	return collection.Kind() == value.KindInt || isType && types.Name(types.Unalias(t)) == "Integer"
}

// treeWalk is tree_each with its options.
type treeWalk struct {
	containers                                   value.Type
	withRoot, withContainers, withValues, byRefs bool
	breadthFirst                                 bool
	account                                      *budget.Budget
}

// treeNode is a value in a tree, and the keys that lead to it.
type treeNode struct {
	path  []value.Value
	value value.Value
}

var treeContainers = sync.OnceValue(func() value.Type { return types.MustParse("Variant[Array, Hash, Object]") })

func treeEach(c *function.Call) value.Value {
	options, _ := c.Arg(1).(*value.Hash)
	unless := func(name string) bool { return options.Field(name) != value.Bool(false) }
	walk := treeWalk{
		containers: treeContainers(), withContainers: unless("include_containers"), withValues: unless("include_values"),
		withRoot: unless("include_containers") && unless("include_root"), byRefs: value.Truthy(options.Field("include_refs")),
		breadthFirst: options.Field("order") == value.String("breadth_first"), account: c.Compile.Budget(),
	}
	if containers, given := options.Field("container_type").(value.Type); given {
		walk.containers = containers
	}
	root, block := c.Args[0], c.Block
	switch {
	case !types.Assignable(treeContainers(), walk.containers):
		diag.Failf("tree_each() can only enter arrays, hashes and objects, not %s", walk.containers)
	case !walk.withContainers && !walk.withValues:
		diag.Failf("tree_each() would visit nothing: include_containers and include_values are both false")
	case root.Kind() == value.KindIterator:
		panic(diag.Decline("tree_each() of an Iterator"))
	case !walk.containers.Instance(root):
		diag.Failf("tree_each() starts at a %s, which is not one of its containers", value.TypeName(root))
	case block == nil:
		return singleUse(&value.Iterator{Element: types.Any, Each: func(yield func(value.Value) bool) {
			walk.from(root, func(node treeNode) bool { return yield(value.NewArray(value.NewArray(node.path...), node.value)) })
		}}, root)
	}
	function.Iterate(func() {
		walk.from(root, func(node treeNode) bool {
			if blockTakesTwo(block) {
				block.Call2(value.NewArray(node.path...), node.value)
			} else {
				block.Call1(node.value)
			}
			return true
		})
	})
	return root
}

func (w treeWalk) from(root value.Value, visit func(treeNode) bool) {
	if w.withRoot && !visit(treeNode{value: root}) {
		return
	}
	// Depth first, this is a stack with its top at the end; breadth first, a queue.
	var waiting []treeNode
	enter := func(parent treeNode) {
		children := w.children(parent)
		if !w.breadthFirst {
			slices.Reverse(children)
		}
		w.account.GrowCollection(len(waiting)+len(children), len(children))
		waiting = append(waiting, children...)
	}
	for enter(treeNode{value: root}); len(waiting) > 0; w.account.Tick() {
		var node treeNode
		if w.breadthFirst {
			node, waiting = waiting[0], waiting[1:]
		} else {
			node, waiting = waiting[len(waiting)-1], waiting[:len(waiting)-1]
		}
		// Breadth first, Puppet overlooks include_values.
		wanted := w.withValues || w.breadthFirst
		if w.containers.Instance(node.value) {
			wanted = w.withContainers
			enter(node)
		}
		if wanted && !visit(node) {
			return
		}
	}
}

func (w treeWalk) children(parent treeNode) (children []treeNode) {
	budget.CheckNesting(len(parent.path))
	add := func(key, child value.Value) {
		w.account.Tick()
		children = append(children, treeNode{append(slices.Clip(parent.path), key), child})
	}
	if array, ok := parent.value.(*value.Array); ok {
		for i, item := range array.Items {
			add(value.Int(i), item)
		}
		return children
	}
	hash, ok := parent.value.(*value.Hash)
	if !ok {
		if hash = types.Children(parent.value, w.byRefs); hash == nil {
			panic(diag.Decline("tree_each() into the parts of a type or an Error"))
		}
	}
	for _, entry := range hash.Entries() {
		add(entry.Key, entry.Value)
	}
	return children
}
