package builtin

import (
	"cmp"
	"slices"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/types/span"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/timefmt"
)

func init() {
	Define("new", Overload{Params: "Type $type, Any *$arguments", Block: function.OptionalBlock, Run: func(c *function.Call) value.Value {
		t := c.Args[0].(value.Type)
		if len(c.Args) == 2 && types.Name(types.Unalias(t)) != "Init" && t.Instance(c.Args[1]) {
			return c.Args[1] // Puppet skips the block too
		}
		return throughBlock(c, construct(c, t, c.Args[1:]))
	}})
	Define("convert_to", Overload{Params: "Any $value, Type $type, Any *$arguments", Block: function.OptionalBlock, BlockArgs: 1, Run: func(c *function.Call) value.Value {
		return throughBlock(c, construct(c, c.Args[1].(value.Type), slices.Concat(c.Args[:1], c.Args[2:])))
	}})
	Define("type", Overload{Params: "Any $value, Enum[detailed, reduced, generalized] $fidelity?", Run: func(c *function.Call) value.Value {
		switch c.Arg(1) {
		case value.String("reduced"):
			return types.Infer(c.Args[0])
		case value.String("generalized"):
			return types.Generalize(types.Infer(c.Args[0]))
		}
		return types.InferDetailed(c.Args[0])
	}})
	Define("assert_type", Overload{Params: "Variant[Type, String] $type, Any $value", Block: function.OptionalBlock, BlockArgs: 2,
		BlockTypes: []string{"Type", "Type"}, Run: assertType})
	Define("annotate",
		Overload{Params: "Type[Annotation] $type, Any $target", Block: function.OptionalBlock, Run: readAnnotation},
		Overload{Params: "Type[Annotation] $type, Any $target, Variant[Enum[clear], Hash] $attributes", Run: func(c *function.Call) value.Value {
			attributes, _ := c.Args[2].(*value.Hash)
			return types.Annotate(c.Args[0].(value.Type), c.Args[1], attributes)
		}})
	Define("sprintf", Overload{Params: "Any $format, Any *$values", Run: func(c *function.Call) value.Value {
		format, isText := toLegacy(c, c.Args[0], 0).(value.String)
		if !isText {
			diag.Failf("sprintf() expects a String for its format, got %s", value.TypeName(c.Args[0]))
		}
		values := make([]value.Value, len(c.Args)-1)
		for i, v := range c.Args[1:] {
			values[i] = toLegacy(c, v, 0)
		}
		text, bytes := types.Sprintf(c.Compile.Budget(), string(format), values...), false
		for i, part := range c.Args {
			bytes = value.BytesAfter(bytes, i == 0, part)
		}
		if bytes {
			return value.Bytes(text)
		}
		return value.String(text)
	}})
	Define("strftime",
		Overload{Params: "Timespan $length, String $format", Run: func(c *function.Call) value.Value {
			layout, err := span.ParseLayout(c.String(1))
			diag.Check(err)
			return value.String(layout.Format(c.Args[0].(types.Timespan).Span))
		}},
		Overload{Params: "Timestamp $moment, String $format, String $zone?", Run: func(c *function.Call) value.Value {
			return value.String(conversionEnv(c).Strftime(c.Args[0].(types.Timestamp), c.String(1), value.Text(c.Arg(2))))
		}},
		Overload{Params: "String $format, String $zone?", Run: func(c *function.Call) value.Value {
			c.Compile.LogOnce("strftime without a time", diag.Warn, "strftime() without a Timestamp is deprecated; use Timestamp().strftime(...)")
			env := conversionEnv(c)
			return value.String(env.Strftime(types.TimestampOf(env.Now()), c.String(0), value.Text(c.Arg(1))))
		}})
}

func conversionEnv(c *function.Call) types.Env {
	compile := c.Compile
	return types.Env{Resolve: compile.Type, Now: func() time.Time { return compile.Host().Now().In(cmp.Or(compile.Settings().TimeZone, timefmt.Local)) }, Budget: compile.Budget()}
}

func throughBlock(c *function.Call, result value.Value) value.Value {
	if c.Block == nil {
		return result
	}
	return c.Block.Call1(result)
}

// construct is where a value becomes Sensitive.
func construct(c *function.Call, t value.Type, args []value.Value) value.Value {
	made := types.New(conversionEnv(c), t, args)
	if sensitive, ok := made.(*value.Sensitive); ok && made != args[0] {
		sensitive.Value = c.Compile.Secrets().Wrap(sensitive.Value)
	}
	return made
}

func assertType(c *function.Call) value.Value {
	expected, isType := c.Args[0].(value.Type)
	if !isType {
		var err error
		expected, err = types.Parse(c.String(0), c.Compile.Type)
		diag.Check(err)
	}
	if c.Block != nil && !expected.Instance(c.Args[1]) {
		return c.Block.Call2(expected, types.InferDetailed(c.Args[1]))
	}
	types.Assert("assert_type()", expected, c.Args[1])
	return c.Args[1]
}

// readAnnotation lets the block supply an annotation that is missing.
func readAnnotation(c *function.Call) value.Value {
	t, target := c.Args[0].(value.Type), c.Args[1]
	if found := types.Annotation(t, target); found != nil || c.Block == nil {
		return value.OrUndef(found)
	}
	supplied := c.Block.Call(nil)
	if value.IsUndef(supplied) {
		return supplied
	}
	types.Assert("the block of annotate()", types.Named("Hash"), supplied)
	return types.Annotate(t, target, supplied.(*value.Hash))
}
