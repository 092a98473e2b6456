package types

import (
	"context"
	"slices"
	"sync"
	"time"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// Env is what conversions need from the compile. Each field may be nil.
type Env struct {
	Resolve Resolver
	Now     func() time.Time
	Budget  *budget.Budget
}

func (e Env) budget() *budget.Budget {
	if e.Budget == nil {
		return budget.New(context.Background())
	}
	return e.Budget
}

// New returns t(args): a value converted to the type, or made from parts. It does not keep args.
func New(env Env, t value.Type, args []value.Value) value.Value { return env.convert(of(t), args) }

// constructor is one way to make a value.
type constructor struct {
	params *dataType // a Tuple
	run    func(env Env, args []value.Value) value.Value
}

// The tables below are parsed on first use. They are set in init because the parser refers to them.
var (
	builtInConstructors                   func() map[kind][]constructor
	objectDefinition, attributeDefinition func() value.Type
)

func init() {
	builtInConstructors = sync.OnceValue(func() map[kind][]constructor {
		table := map[kind][]constructor{}
		for _, c := range slices.Concat(scalarConversions(), collectionConversions(), richConversions()) {
			table[c.to] = append(table[c.to], constructor{of(MustParse("Tuple[" + c.params + "]")), c.run})
		}
		return table
	})
	const member = `Pattern[/\A[a-z_]\w*\z/]`
	objectDefinition = sync.OnceValue(func() value.Type {
		return MustParse(`Struct[{Optional[name] => Pattern[/\A[A-Z]\w*(?:::[A-Z]\w*)*\z/], Optional[parent] => Type,
			Optional[attributes] => Hash[` + member + `, NotUndef], Optional[constants] => Hash[` + member + `, Any],
			Optional[equality] => Variant[String, Array[String]], Optional[equality_include_type] => Boolean,
			type_parameters => Any, functions => Any, checks => Any, Optional[annotations] => Hash[Type, Hash]}]`)
	})
	attributeDefinition = sync.OnceValue(func() value.Type {
		return MustParse(`Struct[{'type' => Type, Optional[final] => Boolean, Optional[override] => Boolean, value => Any,
			Optional[kind] => Enum[constant, derived, given_or_derived, reference], annotations => Any}]`)
	})
}

// conversion is a constructor as the tables write it.
type conversion struct {
	to     kind
	params string // those of a Tuple
	run    func(env Env, args []value.Value) value.Value
}

func (t *dataType) constructors() []constructor {
	for range maxAliasChain {
		if t = t.unalias(); (t.kind == kOptional || t.kind == kNotUndef) && t.elem != nil {
			t = t.elem
		}
	}
	switch t.kind {
	case kRuntime:
		if t.text != "" {
			panic(diag.Decline("making an instance of the Ruby class %s", t.text))
		}
	case kObject:
		return t.objectConstructors()
	case kTuple:
		return builtInConstructors()[kArray]
	case kStruct:
		return builtInConstructors()[kHash]
	}
	return builtInConstructors()[t.kind]
}

// constructs reports whether new takes v as its only argument.
func (t *dataType) constructs(v value.Value) bool {
	return slices.ContainsFunc(t.constructors(), func(c constructor) bool { return c.params.hasItems([]value.Value{v}, 0) })
}

func (e Env) convert(t *dataType, args []value.Value) value.Value {
	if t.kind != kInit && len(args) == 1 && t.has(args[0], 0) {
		return args[0]
	}
	if init := t.unalias(); init.kind == kInit && init.elem != nil {
		return e.convert(init.elem, init.initArguments(args))
	}
	constructors := t.constructors()
	if constructors == nil {
		diag.Failf("there is no way to make a new %s", t.brief())
	}
	for _, c := range constructors {
		if c.params.hasItems(args, 0) {
			result := c.run(e, args)
			if !t.has(result, 0) {
				Assert("the conversion to "+t.label(), t, result)
			}
			return result
		}
	}
	if t.kind == kObject {
		explainObject(t, constructors, args)
	}
	shown := "nothing"
	for i, arg := range args {
		if i == 0 {
			shown = show(arg)
		} else {
			shown += ", " + show(arg)
		}
	}
	panic(diag.Errorf(diag.Compile, "cannot make %s from %s", t.expectation(), shown))
}

func explainObject(t *dataType, constructors []constructor, args []value.Value) {
	if len(args) == 1 && args[0].Kind() == value.KindHash {
		Assert(t.label(), constructors[0].params.parts[0], args[0])
	}
	Assert("the list of arguments of "+t.label(), constructors[1].params, value.NewArray(args...))
}

// initializers returns what an Init type takes as the one argument of new, and as all its arguments.
func (t *dataType) initializers() (single *dataType, lists []*dataType) {
	if t.recursThrough(t.elem, map[*dataType]bool{}) {
		panic(diag.Decline("an Init of a type that holds that same Init"))
	}
	constructors := t.elem.constructors()
	if constructors == nil || t.elem.kind == kOptional || t.elem.kind == kNotUndef {
		diag.Failf("there is no way to make a new %s", t.elem.brief())
	}
	singles := []*dataType{t.elem}
	for _, c := range constructors {
		switch params := c.params; {
		case len(t.args) == 0 && params.bounds != exactly(1):
			lists = append(lists, params)
		case params.parts != nil && params.takes(tupleOf(append(params.parts[:1:1], detailsOf(t.args, 0)...)...)):
			singles = append(singles, params.parts[0])
		}
	}
	if len(singles) == 1 && len(t.args) > 0 {
		diag.Failf("%s has arguments that %s does not take", t.brief(), t.elem.label())
	}
	return variantOf(singles...), lists
}

// recursThrough reports whether part, or an attribute of an object in it, is an Init of what t is one of.
func (t *dataType) recursThrough(part *dataType, seen map[*dataType]bool) (found bool) {
	part.walk(seen, func(inner *dataType) {
		switch {
		case inner.kind == kInit && inner.elem.equal(t.elem):
			found = true
		case inner.kind == kObject && !found:
			found = slices.ContainsFunc(inner.object.attributes, func(a attribute) bool { return t.recursThrough(a.of, seen) })
		}
	})
	return found
}

func (t *dataType) canInitialize(v value.Value) bool {
	if t.elem == nil {
		return richData.has(v, 0)
	}
	single, lists := t.initializers()
	list := variantOf(lists...)
	return single.has(v, 0) || list.has(v, 0) || list.has(value.NewArray(v), 0)
}

func (t *dataType) initArguments(args []value.Value) []value.Value {
	single, lists := t.initializers()
	if len(args) != 1 {
		diag.Failf("%s takes 1 argument, got %d", t.brief(), len(args))
	}
	list := variantOf(lists...)
	array, spread := args[0].(*value.Array)
	if spread && len(t.args) == 0 && !single.has(array, 0) && (list.has(array, 0) || !list.has(value.NewArray(array), 0)) {
		return array.Items
	}
	return slices.Concat(args, t.args)
}

func (a assumptions) initTakes(t, o *dataType) bool {
	switch {
	case o.kind == kInit:
		return t.elem == nil || o.elem != nil && a.takes(t.elem, o.elem)
	case t.elem == nil:
		return a.takes(richData, o)
	}
	single, lists := t.initializers()
	list := variantOf(lists...)
	return a.takes(single, o) || lists != nil && (a.takes(list, o) || a.takes(list, tupleOf(o)))
}

// byName turns a constructor with positional arguments into one that takes them in a hash.
func byName(run func(Env, []value.Value) value.Value, names ...string) func(Env, []value.Value) value.Value {
	return func(env Env, args []value.Value) value.Value {
		return run(env, mapped(names, args[0].(*value.Hash).Field))
	}
}

// optional returns an argument, or nil if there are not so many.
func optional(args []value.Value, index int) value.Value {
	if index < len(args) {
		return args[index]
	}
	return nil
}

func optionalText(args []value.Value, index int) string {
	text, _ := optional(args, index).(value.String)
	return string(text)
}
