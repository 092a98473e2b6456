package stdlib

import (
	"math/big"
	"slices"
	"strconv"

	"troupe/pkg/internal/laxjson"
	"troupe/pkg/internal/ruby/interp"
)

// jsonReader holds the options of one parse, and makes its values.
type jsonReader struct {
	vm                                     *interp.VM
	maxNesting                             int
	allowNaN, symbolize, freeze, additions bool
}

func (r jsonReader) parse(text, given value) value {
	options := optionHash(r.vm, given)
	declineOptions(r.vm, options, "JSON.parse", "object_class array_class decimal_class create_additions match_string")
	if option, ok := options["max_nesting"]; ok {
		r.maxNesting = intOrZero(r.vm, option)
	}
	if option, ok := options["allow_nan"]; ok {
		r.allowNaN = interp.Truthy(option)
	}
	if _, ok := options["create_additions"]; ok {
		r.additions = false
	}
	r.symbolize, r.freeze = interp.Truthy(options["symbolize_names"]), interp.Truthy(options["freeze"])
	if r.symbolize && r.additions {
		interp.Raise(interp.ArgumentError, "options :symbolize_names and :create_additions cannot be  used in conjunction")
	}
	source := r.vm.ToStr(text).Text()
	r.vm.Budget.String(len(source))
	result, fault := laxjson.Parse(source, laxjson.Options{MaxDepth: r.maxNesting, AllowNaN: r.allowNaN}, &r)
	switch {
	case fault == nil:
	case fault.TooDeep:
		interp.Raise(jsonNestingError, "nesting of %d is too deep", max(r.maxNesting, 0)+1)
	default:
		panic(interp.Paraphrase(jsonParserError, "unexpected token at '%s'", source[fault.Offset:])) // Ruby starts with a line of its parser's
	}
	return result
}

func (*jsonReader) Null() value                { return nil }
func (*jsonReader) Bool(b bool) value          { return interp.Bool(b) }
func (*jsonReader) Int(n int64) value          { return interp.Int(n) }
func (*jsonReader) BigInt(n *big.Int) value    { return interp.NewInteger(n) }
func (*jsonReader) Float(x float64) value      { return interp.Float(x) }
func (r *jsonReader) String(text string) value { return r.finish(str(text)) }

func (r *jsonReader) Key(text string) value {
	if r.additions && text == "json_class" {
		r.vm.Decline("JSON.load of a json_class")
	}
	if r.symbolize {
		return interp.Symbol(text)
	}
	return interp.NewFrozenString(text)
}

func (r *jsonReader) Array(items []value) value {
	r.vm.Budget.Collection(len(items))
	return r.finish(interp.NewArray(slices.Clone(items)...))
}

func (r *jsonReader) Object(parts []value) value {
	r.vm.Budget.Collection(len(parts) / 2)
	hash := interp.NewHash(len(parts) / 2)
	for i := 0; i < len(parts); i += 2 {
		hash.Set(parts[i], parts[i+1])
	}
	return r.finish(hash)
}

func (r *jsonReader) finish(v value) value {
	r.vm.Budget.Tick()
	if r.freeze {
		interp.Freeze(v)
	}
	return v
}

// decimalInteger converts digits with an optional sign.
func decimalInteger(text string) value {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return interp.Int(number)
	}
	number, _ := new(big.Int).SetString(text, 10)
	return interp.NewInteger(number)
}

// textOrRead returns the text of a string, or all that an IO holds.
func textOrRead(vm *interp.VM, source value) value {
	if _, isObject := source.(*interp.Object); isObject && vm.MethodOf(source, "read") != nil {
		return vm.Send(source, "read")
	}
	return source
}

func init() {
	parse := func(c call, text value) value {
		return jsonReader{vm: c.VM, maxNesting: laxjson.MaxDepth}.parse(text, c.Arg(1))
	}
	jsonModule.DefFunction("parse", 1, 2, func(c call) value { return parse(c, c.Args[0]) })
	jsonModule.DefFunction("load_file", 1, 2, func(c call) value { return parse(c, str(readFile(c.VM, pathOf(c.VM, c.Args[0])))) })
	jsonModule.DefFunction("parse!", 1, 2, func(c call) value { return jsonReader{vm: c.VM, allowNaN: true}.parse(c.Args[0], c.Arg(1)) })
	jsonModule.DefFunction("load restore", 1, 3, func(c call) value {
		if c.Arg(1) != nil {
			return c.Unsupported()
		}
		text := textOrRead(c.VM, c.Args[0])
		if _, isText := c.TryStr(text); !isText && text != nil {
			return c.Unsupported()
		}
		if text == nil || c.ToStr(text).Text() == "" {
			return nil
		}
		return jsonReader{vm: c.VM, allowNaN: true, additions: true}.parse(text, c.Arg(2))
	})
	either := func(c call) value {
		if text, ok := c.TryStr(c.Args[0]); ok {
			return parse(c, text)
		}
		return generateJSON(c.VM, c.Args[0], compactJSON.with(c.VM, c.Arg(1)))
	}
	jsonModule.DefSingleton("[]", 1, 2, either)
	interp.KernelModule.DefPrivate("JSON", 1, 2, either)
}
