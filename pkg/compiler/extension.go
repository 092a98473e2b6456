package compiler

import (
	"context"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
)

// Function is a Puppet function written in Go. Compiles may call it at the same
// time. An error fails the compile at the place of the call.
type Function func(scope Scope, args []any) (any, error)

// Renderer renders an ERB template. Path is "" for an inline one. Compiles may
// call it at the same time.
type Renderer func(scope Scope, path, text string) (string, error)

// ResourceType is a resource type that the agent implements.
type ResourceType struct {
	Name string
	// Namevar is the attribute that the title stands for. The default is "name".
	Namevar string
	// Attributes are its other parameters and properties. Metaparameters need no mention.
	Attributes []string
}

// Scope is the place in a compile from which a Function or a Renderer is called.
// It is valid until that call returns.
type Scope struct {
	scope function.Scope
}

// Context ends when the compile must.
func (s Scope) Context() context.Context { return s.scope.Compile().Budget().Context() }

// Variable returns a variable by its plain or qualified name, and whether it is set.
func (s Scope) Variable(name string) (any, bool) {
	v := s.scope.Lookup(name)
	if v == nil {
		return nil, false
	}
	return toGo(v), true
}

func (o Options) extensions() engine.Extensions {
	added := engine.Extensions{Functions: map[string]function.Function{}, NoPlugins: o.NoPlugins}
	for name, body := range o.Functions {
		added.Functions[strings.ToLower(name)] = goFunction(body)
	}
	for _, t := range o.Types {
		if t.Namevar == "" {
			t.Namevar = "name"
		}
		added.Types = append(added.Types, &restype.Type{
			Name: strings.ToLower(t.Name), Namevars: []string{t.Namevar}, Attributes: append([]string{t.Namevar}, t.Attributes...),
		})
	}
	if o.Renderer != nil {
		added.Renderer = func(scope function.Scope, path, text string) string {
			rendered, err := o.Renderer(Scope{scope}, path, text)
			diag.Check(err)
			return rendered
		}
	}
	return added
}

type goFunction Function

func (body goFunction) Call(call *function.Call) value.Value {
	if call.Block != nil {
		diag.Failf("%s() takes no block", call.Name)
	}
	args := make([]any, len(call.Args))
	for i, arg := range call.Args {
		args[i] = toGo(arg)
	}
	result, err := body(Scope{call.Scope}, args)
	if err != nil {
		diag.Failf("%s(): %s", call.Name, err)
	}
	return fromGo(result)
}
