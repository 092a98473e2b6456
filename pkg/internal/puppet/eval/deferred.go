package eval

import (
	"fmt"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// complaint says why v does not suit a parameter that is given by name, or gives "".
func (p *parameter) complaint(f *frame, v value.Value) string {
	if deferred, ok := v.(*value.Deferred); ok {
		return p.complainOfDeferred(f, deferred)
	}
	if v != nil && p.kind != nil {
		if t := p.kind.resolve(f); !types.Tolerates(t, v) {
			return types.Mismatch(t, v)
		}
	}
	return ""
}

// complainOfDeferred judges a Deferred by what its function says it will give.
func (p *parameter) complainOfDeferred(f *frame, deferred *value.Deferred) string {
	c := f.c
	called := c.Function(deferred.Name)
	if called == nil {
		return fmt.Sprintf("is a Deferred call of '%s', which is not a known function", deferred.Name)
	}
	var result value.Type
	if typed, ok := called.(function.Typed); ok {
		if result, ok = typed.ResultType(c, deferred.Arguments()); !ok {
			return fmt.Sprintf("is a Deferred call of '%s' with arguments that it does not take", deferred.Name)
		}
	}
	if result == nil {
		c.LogOnce("deferred "+deferred.Name, diag.Warn, deferred.Name+"() declares no return type, so the type of its Deferred call is not checked")
		return ""
	}
	if p.kind != nil {
		if t := p.kind.resolve(f); !types.Assignable(types.Generalize(t), types.Generalize(result)) {
			return fmt.Sprintf("expects %s, but its Deferred call gives %s", t, result)
		}
	}
	return ""
}

// ResultType implements function.Typed.
func (i *intrinsic) ResultType(_ function.Compile, args []value.Value) (value.Type, bool) {
	return i.result, i.signature.Accepts(args, nil)
}

// ResultType implements function.Typed.
func (cl *closure) ResultType(in function.Compile, args []value.Value) (value.Type, bool) {
	top := &in.(*compile).top.base
	if len(args) < cl.required || len(args) > len(cl.params) && !cl.rest {
		return nil, false
	}
	for i, arg := range args {
		if p := &cl.params[min(i, len(cl.params)-1)]; p.kind != nil && !p.kind.resolve(top).Instance(arg) {
			return nil, false
		}
	}
	if cl.returns == nil {
		return types.Named("any"), true
	}
	return cl.returns.resolve(top), true
}
