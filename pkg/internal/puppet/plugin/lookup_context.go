package plugin

import (
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/ruby/interp"
)

// A Hiera backend is reused as any function is. Its context is an argument whose state is the
// compile's own, so what a call reads of that is a question, and what it adds is an effect:
//
//   - Effects are made only once a whole path has been followed. So no question may rest on an
//     effect of the same call: a read of the cache after a write to it entangles.
//   - The data of a file is too large to compare at each call. Its answer is the mark of its model,
//     which holds for as long as the compile's own data is just like that.
//   - Interpolation can lead to any lookup, and entangles if there is anything to fill in.

var notFoundTag interp.Value = interp.Symbol(function.NotFoundTag)

// contextOf returns the Puppet::LookupContext that v is, or nil.
func contextOf(v value.Value) function.LookupContext {
	if opaque, ok := v.(*value.Opaque); ok {
		context, _ := opaque.Payload.(function.LookupContext)
		return context
	}
	return nil
}

// contextCall is a call of a method of a Puppet::LookupContext.
type contextCall struct {
	interp.Call
	session *session
	context function.LookupContext
	at      int32 // its number among the arguments of the call that is being recorded
}

func defineOnContext(names string, arity int, body func(c contextCall) value.Value) {
	lookupContextClass.Def(names, 0, 2, func(c interp.Call) interp.Value {
		s, held := sessionForReading(c), selfForReading[*value.Opaque](c)
		call := contextCall{Call: c, session: s, context: contextOf(held)}
		if c.Isolated() {
			call.at = int32(slices.Index(s.trace.args, value.Value(held)))
		}
		if call.at < 0 || len(c.Args) != arity {
			return s.toRuby(call.entangled())
		}
		return s.standIn(body(call), c.Name() == "cached_file_data")
	})
}

func init() {
	lookupContextClass.DefThrowing("not_found", func(c interp.Call) interp.Value {
		if !c.Catches(notFoundTag) {
			panic(function.NotFound{})
		}
		return notFoundTag
	})
	defineOnContext("cached_entries", 0, contextCall.entangled)
	defineOnContext("cache_all", 1, contextCall.entangled)
	defineOnContext("explain", 0, func(contextCall) value.Value { return nil })
	defineOnContext("environment_name", 0, func(c contextCall) value.Value { return c.with() })
	defineOnContext("module_name", 0, func(c contextCall) value.Value { return c.noted(read{kind: readModule}) })
	defineOnContext("cache_has_key", 1, func(c contextCall) value.Value {
		has := c.readCache(readCacheKey)
		if value.Truthy(has) || int(c.at) != len(c.session.trace.args)-1 {
			c.BreakSeal(c.Args[0])
		}
		return has
	})
	lookupContextClass.KeepingSeals("cache_has_key") // see missesAgain
	defineOnContext("cached_value", 1, func(c contextCall) value.Value { return c.readCache(readCached) })
	defineOnContext("cached_file_data", 1, contextCall.fileData)
	defineOnContext("cache", 2, func(c contextCall) value.Value {
		t, args := &c.session.trace, c.session.allToPuppet(c.Args)
		if key, isText := args[0].(value.String); !isText || key.IsBytes() {
			c.Entangle()
		} else if c.Isolated() {
			t.cached = append(t.cached, cacheEntry{c.at, key, args[1]})
			c.session.settle(args[1], true)
		}
		return c.with(args...)
	})
	defineOnContext("interpolate", 1, func(c contextCall) value.Value {
		given := c.session.toPuppet(c.Args[0])
		if c.Isolated() && mayInterpolate(given, 0) {
			c.Entangle()
		}
		copied := c.with(given)
		if c.Isolated() {
			c.session.settle(copied, true)
		}
		return copied
	})
}

// with leaves the call to Hiera.
func (c contextCall) with(args ...value.Value) (result value.Value) {
	s := c.session
	s.inPuppetNoted(func() { result, _ = c.context.Call(c.Name(), args, s.blockForPuppet(c.Block)) })
	return result
}

func (c contextCall) entangled() value.Value {
	c.Entangle()
	return c.with(c.session.allToPuppet(c.Args)...)
}

func (c contextCall) noted(r read) value.Value {
	r.at = c.at
	answer := c.session.askContext(c.context, &r)
	if c.Isolated() {
		c.session.note(c.session.trace.scope, r, answer)
	}
	return answer
}

func (c contextCall) readCache(kind readKind) value.Value {
	key, isText := c.Args[0].(*interp.String)
	if !isText || key.Encoding() != interp.UTF8 {
		return c.entangled()
	}
	if len(c.session.trace.cached) > 0 {
		c.Entangle()
	}
	return c.noted(read{kind: kind, name: key.Text()})
}

func (s *session) askContext(context function.LookupContext, r *read) value.Value {
	switch r.kind {
	case readCacheKey:
		return value.Bool(context.Cached(value.String(r.name)) != nil)
	case readCached:
		return context.Cached(value.String(r.name))
	case readFileData:
		return markOf(context.FileData(r.name))
	}
	module, _ := context.Call("module_name", nil, nil)
	return module
}

func (c contextCall) fileData() value.Value {
	file, isText := c.Args[0].(*interp.String)
	if !isText {
		return c.entangled()
	}
	s, name := c.session, file.Text()
	place := c.context.FileData(name)
	if c.Isolated() && c.noted(read{kind: readFileData, name: name}) == value.Value(unanswered) {
		c.Entangle()
	}
	if data := place.Get(); data != nil {
		return data
	}
	files := s.Files()
	data := c.with(value.String(name))
	if files.Covers(name) && !s.settings.NoReuse {
		s.findModel(name, place)
	}
	// Data that holds a collection of the caller's would be tied to that.
	if c.Isolated() && place.Model != nil && s.settle(data, false) {
		s.trace.filled = append(s.trace.filled, filledFile{c.at, name, place.Model, place.Mark})
	} else {
		c.Entangle()
	}
	return data
}

// mayInterpolate errs toward true.
func mayInterpolate(v value.Value, depth int) bool {
	const deepest = 32
	inside := func(v value.Value) bool { return depth == deepest || mayInterpolate(v, depth+1) }
	switch v := v.(type) {
	case value.String:
		return strings.Contains(string(v), "%{")
	case *value.Array:
		return slices.ContainsFunc(v.Items, inside)
	case *value.Hash:
		return slices.ContainsFunc(v.Content(), func(e value.Entry) bool { return inside(e.Key) || inside(e.Value) })
	}
	return false
}

// cacheEntry is a call of cache. In an outcome, a nil value stands for the very result.
type cacheEntry struct {
	context    int32
	key, value value.Value
}

// filledFile is the first call of cached_file_data for a file.
type filledFile struct {
	context int32
	name    string
	model   *value.Model
	mark    value.Value
}

// repeatOnContexts makes the effects of an outcome, whose result has been cloned.
func (o *outcome) repeatOnContexts(args []value.Value, result value.Value) {
	for _, file := range o.filled {
		*contextOf(args[file.context]).FileData(file.name) = function.FileData{Model: file.model, Mark: file.mark}
	}
	for _, entry := range o.cached {
		cached := result
		if entry.value != nil {
			cached = value.Clone(entry.value)
		}
		contextOf(args[entry.context]).Call("cache", []value.Value{entry.key, cached}, nil)
	}
}
