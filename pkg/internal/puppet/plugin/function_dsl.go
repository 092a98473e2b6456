package plugin

import (
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// functionDraft is the Data of the class that create_function makes. Only a
// learning session fills it: the others skip the blocks that declare signatures.
type functionDraft struct {
	name       string
	dispatches []*dispatch
	localTypes map[string]value.Type // by name in lower case
}

// dispatchDraft is the self of a dispatch block.
type dispatchDraft struct {
	dispatch
	owner *functionDraft
}

var (
	builderClass         = interp.DefineClass(functionsModule, "DispatcherBuilder", interp.ObjectClass)
	internalBuilderClass = interp.DefineClass(functionsModule, "InternalDispatchBuilder", builderClass)
	aliasesBuilderClass  = interp.DefineClass(functionsModule, "LocalTypeAliasesBuilder", interp.ObjectClass)
)

func init() {
	functionsModule.DefSingleton("create_function", 1, 2, createFunction)
	functionClass.DefSingleton("name", 0, 0, func(c interp.Call) interp.Value {
		if draft, ok := classData[*functionDraft](c.Self); ok {
			return interp.NewString(draft.name)
		}
		return c.Super()
	})
	functionClass.DefSingleton("dispatch argument_mismatch", 1, 1, whenLearning(declareDispatch))
	functionClass.DefSingleton("local_types", 0, 0, whenLearning(declareLocalTypes))

	builderClass.Def("param required_param optional_param repeated_param optional_repeated_param required_repeated_param", 2, 2, declareParam)
	builderClass.Def("block_param required_block_param optional_block_param", 0, 2, declareBlock)
	builderClass.Def("return_type", 1, 1, func(c interp.Call) interp.Value {
		draft := self[*dispatchDraft](c)
		draft.returns = draft.owner.typeOf(c, c.Args[0])
		return nil
	})
	internalBuilderClass.Def("scope_param cache_param compiler_param script_compiler_param pal_compiler_param", 0, 0,
		func(c interp.Call) interp.Value {
			draft := self[*dispatchDraft](c)
			draft.injections = append(draft.injections, injection{len(draft.Params), c.Name()})
			return nil
		})
	builderClass.Complete("loader")
	internalBuilderClass.Complete()
	aliasesBuilderClass.Def("type", 1, 1, func(c interp.Call) interp.Value {
		node, _ := syntax.ParseExpression("type " + c.Str(0))
		alias, ok := node.(*syntax.TypeAlias)
		if !ok {
			refuse(interp.ArgumentError, "'%s' is not a type alias such as 'Name = Type'", c.Str(0))
		}
		self[*functionDraft](c).localTypes[strings.ToLower(alias.Name)] = types.Declare(alias)
		return nil
	})
}

func createFunction(c interp.Call) interp.Value {
	base := functionClass
	if len(c.Args) > 1 {
		if base, _ = c.Args[1].(*interp.Class); base == nil || !base.Inherits(baseFunctionClass) {
			refuse(interp.ArgumentError, "a function must be based on Puppet::Functions::Function")
		}
	}
	class, draft := c.NewClass(base), &functionDraft{name: c.ToS(c.Args[0])}
	class.Data = draft
	c.ClassExec(class, c.Block, class)
	if sessionOf(c).learning && draft.dispatches == nil {
		draft.dispatches = []*dispatch{defaultDispatch(c, class, draft.name)}
	}
	return class
}

// defaultDispatch takes any values that the method named after the function does.
func defaultDispatch(c interp.Call, class *interp.Class, name string) *dispatch {
	d := &dispatch{method: name[strings.LastIndexByte(name, ':')+1:]}
	if c.InstanceMethod(class, d.method) == nil {
		refuse(interp.ArgumentError, "the function '%s' has neither a dispatch nor a method '%s'", name, d.method)
	}
	for _, param := range c.Splat(c.Send(c.Send(class, "instance_method", interp.Symbol(d.method)), "parameters")) {
		pair := c.ToAry(param)
		switch kind := c.ToS(pair.At(0)); kind {
		case "req":
			d.Required++
		case "rest":
			d.Repeated = true
		case "opt":
		default:
			refuse(interp.ArgumentError, "the function '%s' needs a dispatch, as its method has a %s parameter", name, kind)
		}
		d.Params = append(d.Params, function.Param{Name: c.ToS(pair.At(1))})
	}
	return d
}

func whenLearning(declare func(c interp.Call, draft *functionDraft)) interp.Func {
	return func(c interp.Call) interp.Value {
		if sessionOf(c).learning {
			draft, ok := classData[*functionDraft](c.Self)
			if !ok {
				return c.Unsupported()
			}
			declare(c, draft)
		}
		return nil
	}
}

func declareDispatch(c interp.Call, owner *functionDraft) {
	draft := &dispatchDraft{dispatch{method: c.ToName(c.Args[0]), mismatch: c.Name() == "argument_mismatch"}, owner}
	class := builderClass
	if c.Self.(*interp.Class).Inherits(internalFunctionClass) {
		class = internalBuilderClass
	}
	builder := c.NewObject(class, draft)
	c.InstanceExec(builder, c.Block, builder)
	owner.dispatches = append(owner.dispatches, &draft.dispatch)
}

func declareLocalTypes(c interp.Call, draft *functionDraft) {
	if draft.localTypes == nil {
		draft.localTypes = map[string]value.Type{}
	}
	builder := c.NewObject(aliasesBuilderClass, draft)
	c.InstanceExec(builder, c.Block, builder)
	for _, alias := range draft.localTypes {
		diag.Check(types.Define(alias, draft.resolver(sessionOf(c))))
	}
}

func (d *functionDraft) resolver(s *session) types.Resolver {
	return func(name string) value.Type {
		if local := d.localTypes[strings.ToLower(name)]; local != nil {
			return local
		}
		return s.compile.Type(name)
	}
}

func (d *functionDraft) typeOf(c interp.Call, given interp.Value) value.Type {
	if t, ok := interp.DataOf[value.Type](given); ok {
		return t
	}
	text, ok := given.(*interp.String)
	if !ok {
		refuse(interp.ArgumentError, "a parameter's type must be a string, not %s", c.Inspect(given))
	}
	t, err := types.Parse(text.Text(), d.resolver(sessionOf(c)))
	if err != nil {
		raiseFrom(interp.ArgumentError, err)
	}
	return t
}

func declareParam(c interp.Call) interp.Value {
	draft := self[*dispatchDraft](c)
	required := c.Name() == "param" || strings.HasPrefix(c.Name(), "required")
	_, namedByString := c.Args[1].(*interp.String)
	switch {
	case draft.Block != function.NoBlock || draft.Repeated:
		refuse(interp.ArgumentError, "no parameter can follow a block or a repeated parameter")
	case required && draft.Required != len(draft.Params):
		refuse(interp.ArgumentError, "a required parameter cannot follow an optional one")
	case namedByString:
		refuse(interp.ArgumentError, "a parameter's name must be a symbol")
	}
	draft.Params = append(draft.Params, function.Param{Name: c.ToS(c.Args[1]), Type: draft.owner.typeOf(c, c.Args[0])})
	draft.Repeated = strings.Contains(c.Name(), "repeated")
	if required {
		draft.Required++
	}
	return nil
}

func declareBlock(c interp.Call) interp.Value {
	draft := self[*dispatchDraft](c)
	if draft.Block != function.NoBlock {
		refuse(interp.ArgumentError, "a dispatch can have only one block")
	}
	if _, isSymbol := c.Arg(max(len(c.Args)-1, 0)).(interp.Symbol); !isSymbol && len(c.Args) > 0 {
		refuse(interp.ArgumentError, "a block's name must be a symbol")
	}
	draft.Block = function.RequiredBlock
	if c.Name() == "optional_block_param" {
		draft.Block = function.OptionalBlock
	}
	if len(c.Args) < 2 {
		return nil
	}
	switch t := types.Unalias(draft.owner.typeOf(c, c.Args[0])); {
	case t.String() == "Callable":
	case types.Name(t) == "Callable":
		least, most := types.Arity(t)
		draft.blockTyped, draft.blockArity, draft.BlockArgs = true, [2]int{least, most}, least
		draft.BlockTypes = types.ParamsOf(t)
	case types.Name(t) == "Variant":
		draft.blockType = t
	default:
		refuse(interp.ArgumentError, "a block's type must be a Callable or a Variant of them, not %s", t)
	}
	return nil
}
