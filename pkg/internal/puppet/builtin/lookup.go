package builtin

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/hiera"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
)

const (
	lookupName    = "Variant[String, Array[String]]"
	lookupMerge   = "Variant[String[1], Hash[String, Scalar]]"
	lookupOptions = "value_type => Optional[Type], default_value => Any, override => Optional[Hash[String, Any]], " +
		"default_values_hash => Optional[Hash[String, Any]], merge => Optional[" + lookupMerge + "]"
	contextParam = "Puppet::LookupContext $context"
)

func init() {
	names := []string{lookupName}
	Define("lookup",
		Overload{Params: lookupName + " $name, Type $value_type?, " + lookupMerge + " $merge?", Block: function.OptionalBlock, BlockArgs: 1, BlockTypes: names, Run: lookup},
		Overload{Params: lookupName + " $name, Optional[Type] $value_type, Optional[" + lookupMerge + "] $merge, Any $default_value", Run: lookup},
		Overload{Params: "Struct[{name => " + lookupName + ", " + lookupOptions + "}] $options", Block: function.OptionalBlock, BlockArgs: 1, BlockTypes: names,
			Run: func(c *function.Call) value.Value { return lookupWith(c, c.Hash(0).Field("name"), c.Hash(0)) }},
		Overload{Params: lookupName + " $name, Struct[{" + lookupOptions + "}] $options", Block: function.OptionalBlock, BlockArgs: 1, BlockTypes: names,
			Run: func(c *function.Call) value.Value { return lookupWith(c, c.Args[0], c.Hash(1)) }})

	asFound := func(_ *function.Call, _ string, found value.Value) value.Value { return found }
	defineLegacyLookup("hiera", "first", asFound)
	defineLegacyLookup("hiera_array", "unique", asFound)
	defineLegacyLookup("hiera_hash", "hash", asFound)
	defineLegacyLookup("hiera_include", "unique", includeFound)

	for _, name := range []string{"yaml_data", "json_data", "hocon_data"} {
		Define(name, Overload{Params: "Struct[{path => String[1]}] $options, " + contextParam, Run: func(c *function.Call) value.Value {
			return hiera.ReadData(c, name, value.Text(c.Hash(0).Field("path")))
		}})
	}
	Define("eyaml_lookup_key", Overload{Params: "String[1] $key, Hash[String[1], Any] $options, " + contextParam, Run: func(c *function.Call) value.Value {
		return hiera.ReadSecret(c.String(0), c.Hash(1), c.Args[2].(*value.Opaque))
	}})
}

func lookup(c *function.Call) value.Value {
	request := hiera.Request{Names: c.Args[0], Merge: c.Arg(2)}
	request.Type, _ = c.Arg(1).(value.Type)
	if len(c.Args) > 3 {
		request.Default = c.Args[3]
	}
	return hiera.Lookup(c, request)
}

func lookupWith(c *function.Call, names value.Value, options *value.Hash) value.Value {
	request := hiera.Request{Names: names, Merge: options.Field("merge"), Default: options.Field("default_value")}
	request.Type, _ = options.Field("value_type").(value.Type)
	request.Overrides, _ = options.Field("override").(*value.Hash)
	request.Defaults, _ = options.Field("default_values_hash").(*value.Hash)
	return hiera.Lookup(c, request)
}

func defineLegacyLookup(name string, merge value.String, then func(c *function.Call, key string, found value.Value) value.Value) {
	warning := name + "() is deprecated; use lookup()"
	run := func(c *function.Call) value.Value {
		if c.Compile.Settings().Strict != settings.StrictOff {
			c.Compile.LogOnce(warning, diag.Warn, warning)
		}
		request, override := hiera.Request{Names: c.Args[0], Merge: merge}, c.Arg(2)
		if c.Block != nil {
			override = c.Arg(1)
		} else if len(c.Args) > 1 {
			request.Default = c.Args[1]
		}
		return then(c, c.String(0), hiera.LegacyLookup(c, request, override))
	}
	Define(name,
		Overload{Params: "String $key, Any $default?, Any $override?", Run: run},
		Overload{Params: "String $key, Any $override?", Block: function.RequiredBlock, BlockArgs: 1, Run: run})
}

func includeFound(c *function.Call, key string, classes value.Value) value.Value {
	if value.IsUndef(classes) {
		diag.Failf("hiera_include() found no classes under '%s'", key)
	}
	if array, ok := classes.(*value.Array); ok && len(array.Items) == 0 || classes == value.String("") {
		return value.Undef
	}
	return c.Compile.CallFunction(c.Scope, "include", []value.Value{classes}, nil)
}
