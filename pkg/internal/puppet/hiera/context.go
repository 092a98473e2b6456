package hiera

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
)

// lookupContext is a Puppet::LookupContext.
type lookupContext struct {
	interpolator
	state  *backendState
	module string
	callee function.Function // until it has claimed the call
	call   *backendCall      // which holds it
}

var contextArities = map[string]int{
	"not_found": 0, "explain": 0, "environment_name": 0, "module_name": 0, "cached_entries": 0,
	"interpolate": 1, "cache_all": 1, "cache_has_key": 1, "cached_value": 1, "cached_file_data": 1, "cache": 2,
}

// Call calls a method, and reports whether there is one of that name.
func (c *lookupContext) Call(method string, args []value.Value, block function.Block) (value.Value, bool) {
	arity, known := contextArities[method]
	if !known {
		return nil, false
	}
	if len(args) != arity {
		diag.Failf("%s of a LookupContext takes %s, got %d", method, function.CountArguments(arity, arity, false), len(args))
	}
	return value.OrUndef(c.answer(method, args, block)), true
}

func (c *lookupContext) answer(method string, args []value.Value, block function.Block) value.Value {
	cache := c.state.cache
	switch method {
	case "not_found":
		panic(function.NotFound{})
	case "environment_name":
		return &value.Opaque{Class: "Symbol", Text: c.settings.Environment}
	case "module_name":
		if c.module != "" {
			return value.String(c.module)
		}
	case "interpolate":
		return c.value(args[0], 0)
	case "cache":
		cache.Put(args[0], args[1])
		return args[1]
	case "cache_all":
		entries, isHash := args[0].(*value.Hash)
		if !isHash {
			diag.Failf("cache_all needs a hash, got a value of type %s", value.TypeName(args[0]))
		}
		c.state.cache = cache.Merge(entries)
	case "cache_has_key":
		return value.Bool(cache.Get(args[0]) != nil)
	case "cached_value":
		return cache.Get(args[0])
	case "cached_entries":
		return c.entries(block)
	case "cached_file_data":
		return c.fileData(value.Text(args[0]), block)
	}
	return nil
}

func (c *lookupContext) entries(block function.Block) value.Value {
	entries := c.state.cache.Copy(0).Entries()
	if block == nil {
		return &value.Iterator{HashStyle: true, Each: func(yield func(value.Value) bool) {
			for _, entry := range entries {
				if !yield(value.NewArray(entry.Key, entry.Value)) {
					return
				}
			}
		}}
	}
	for _, entry := range entries {
		if block.ParamCount() == 2 {
			block.Call2(entry.Key, entry.Value)
		} else {
			block.Call1(value.NewArray(entry.Key, entry.Value))
		}
	}
	return nil
}

// fileData runs the block once a compile. Puppet keeps its result for longer,
// which would let one node's facts reach another's catalog.
func (c *lookupContext) fileData(file string, block function.Block) value.Value {
	place := c.FileData(file)
	if known := place.Get(); known != nil {
		return known
	}
	content, err := c.files.Read(file)
	diag.Check(err)
	var data value.Value = value.String(content)
	if block != nil {
		data = block.Call1(data)
	}
	*place = function.FileData{Value: data}
	return data
}

func (c *lookupContext) FileData(file string) *function.FileData {
	place := c.session.fileData[file]
	if place == nil {
		if c.session.fileData == nil {
			c.session.fileData = map[string]*function.FileData{}
		}
		place = &function.FileData{}
		c.session.fileData[file] = place
	}
	return place
}

func (c *lookupContext) Cached(key value.Value) value.Value { return c.state.cache.Get(key) }

func (c *lookupContext) Unseen() { c.spareCall = c.call }

func (c *lookupContext) Claim(f function.Function) bool {
	if c.callee != f {
		return false
	}
	c.callee = nil
	return true
}
