package eval

// What a compile does about things that are not there: it tells Run.Gaps, and asks Run.MissingKey.

import (
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

func (c *compile) watchGaps(run *Run) {
	c.gaps, c.missingKey = run.Gaps, run.MissingKey
	if c.gaps != nil {
		c.files.OnAbsent = func(name string) (string, bool) { return c.gaps.File(name, c.at.stepPos()) }
	}
}

// NoteAbsent implements function.Compile.
func (c *compile) NoteAbsent(in *value.Hash, key value.Value) { c.noteAbsentEntry(in, key, c.at) }

func (c *compile) noteAbsentEntry(in *value.Hash, key value.Value, at *place) {
	if c.gaps != nil {
		c.gaps.Entry(in, key, at.stepPos())
	}
}

// NoteAbsentVariable implements function.Compile.
func (c *compile) NoteAbsentVariable(name string) {
	if c.gaps != nil {
		c.gaps.Variable(name, c.at.stepPos())
	}
}

// noteFailedCall needs the stacks as they were at the fault.
func (c *compile) noteFailedCall() {
	if c.gaps == nil || c.callDepth == 0 {
		return
	}
	a := c.calls[c.callDepth-1]
	var target function.Function
	c.files.OnAbsent = nil
	_ = diag.Catch(func() { target = c.findFunction(a.call.Name, "") }) // Ruby that cannot be loaded is as good as unknown
	switch target.(type) {
	case nil, *rubyFunction, *stubbed:
		c.gaps.Call(a.call.Name, a.call.Args, true, a.place.stepPos())
	}
}

// StandIn implements function.Compile.
func (c *compile) StandIn(names []string, wanted value.Type) value.Value {
	if c.unheard().missingKey == nil {
		return nil
	}
	at := c.callPlace()
	return c.missingKey(names, knownTypes(c.receivingType(at), wanted), at.stepPos())
}

func knownTypes(all ...value.Type) []value.Type {
	return slices.DeleteFunc(all, func(t value.Type) bool { return t == nil })
}

// NoteUndef implements function.Compile.
func (c *compile) NoteUndef(key string, wanted value.Type) value.Value {
	if c.gaps == nil {
		return value.Undef
	}
	at := c.callPlace()
	return value.OrUndef(c.gaps.Undef(key, func() []value.Type { return knownTypes(c.receivingType(at), wanted) }, at.stepPos()))
}

// NoteBlank implements function.Compile.
func (c *compile) NoteBlank(key string) value.Value {
	if c.gaps == nil {
		return nil
	}
	return c.gaps.Undef(key, func() []value.Type { return nil }, diag.Pos{})
}

// noteUndefParameter is NoteUndef for a class's parameter that Hiera has no value for. Found is nil or undef.
func (c *compile) noteUndefParameter(d *definition, slot int, found value.Value) value.Value {
	p := &d.unit.params[slot]
	written := d.params[slot].Default
	if _, undef := written.(*syntax.Undef); written != nil && !undef {
		return found
	}
	if given := c.gaps.Undef(d.lookupKeys.Keys[slot], func() []value.Type { return knownTypes(c.typeOf(p)) }, p.place.stepPos()); given != nil {
		return given
	}
	return found
}

// receivingType returns the type of the parameter whose whole default is the call at a place, or nil.
func (c *compile) receivingType(at *place) value.Type {
	if c.evaluating == nil || at == nil {
		return nil
	}
	d := c.evaluating.definition
	for i, param := range d.params {
		if call, ok := param.Default.(*syntax.Call); ok && call.Pos == at.offset && d.file.Manifest == at.file {
			return c.typeOf(&d.unit.params[i])
		}
	}
	return nil
}

func (c *compile) typeOf(p *parameter) value.Type {
	if p.kind == nil {
		return nil
	}
	return p.kind.resolve(&c.top.base)
}

// standInFor gives a class's parameter that has neither a value nor a default a stand-in, or nil.
func (c *compile) standInFor(d *definition, slot int) value.Value {
	p := &d.unit.params[slot]
	if c.missingKey == nil || p.initial.exists() {
		return nil
	}
	return c.missingKey([]string{d.lookupKeys.Keys[slot]}, knownTypes(c.typeOf(p)), p.place.stepPos())
}

// wanting codes the error about a parameter's value.
func (p *parameter) wanting(err *diag.Error, f *frame, v value.Value) *diag.Error {
	if p.kind == nil {
		return err
	}
	return types.Wanting(err, p.kind.resolve(f), v)
}

func unknownCode(what string) diag.Code {
	if strings.HasSuffix(what, "type") {
		return diag.UnknownType
	}
	return diag.UnknownClass
}

// Stub implements function.Compile.
func (c *compile) Stub(name string) func(*function.Call) value.Value {
	if c.program.services.Stub == nil {
		return nil
	}
	return c.program.services.Stub(name)
}

// stubbed is a function that has stubs. A call that none of them answers goes to the function itself.
type stubbed struct {
	answer func(*function.Call) value.Value
	key    functionKey
}

func (s *stubbed) Call(call *function.Call) value.Value {
	c := call.Compile.(*compile)
	if result := s.answer(call); result != nil {
		if c.gaps != nil {
			c.gaps.Call(call.Name, call.Args, false, c.callPlace().stepPos())
		}
		return result
	}
	if own := c.findByKey(s.key); own != nil {
		return own.Call(call)
	}
	return unlisted{}.Call(call)
}
