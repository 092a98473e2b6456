package eval

import (
	"encoding/json"
	"errors"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// queryFunctionName is the function that PuppetDB's terminus adds to Puppet.
const queryFunctionName = "puppetdb_query"

// eitherQuery is the terminus's function, or else the one that a site without a PuppetDB has defined in its place.
type eitherQuery struct{ own function.Function }

func (e *eitherQuery) Call(call *function.Call) value.Value {
	if e.own != nil && !call.Compile.(*compile).storeConfigs {
		return e.own.Call(call)
	}
	return queryFunction.Call(call)
}

var queryFunction = &intrinsic{
	signature: function.Signature{Required: 1, Params: []function.Param{{Name: "query", Type: types.MustParse("Variant[String[1], Array[Data, 1]]")}}},
	run: func(c *compile, _ *scope, call *function.Call) value.Value {
		answer, err := c.host.Query(c.budget.Context(), queryText(call.Args[0]))
		if errors.Is(err, host.ErrNoPuppetDB) {
			panic(diag.Errorf(diag.Compile, "unknown function '%s'", queryFunctionName).Coded(diag.NoPuppetDB, queryFunctionName).
				WithNote(diag.Pos{}, "it exists only where there is a PuppetDB to ask"))
		} else if err != nil {
			failure := *diag.From(diag.Input, err) // the host may give the same one to other compiles
			panic(&failure)
		}
		rows, err := decode.JSON(string(answer))
		if err != nil {
			panic(diag.Errorf(diag.Input, "cannot read PuppetDB's answer: %v", err))
		}
		return rows
	},
}

func queryText(query value.Value) string {
	if text, ok := query.(value.String); ok {
		return string(text)
	}
	text, err := json.Marshal(plainData(query, 0))
	diag.Check(err)
	return string(text)
}

func plainData(v value.Value, depth int) any {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case value.UndefValue:
		return nil
	case value.String, value.Bool:
		return v
	case *value.Array:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = plainData(item, depth+1)
		}
		return items
	case *value.Hash:
		fields := make(map[string]any, v.Len())
		for _, entry := range v.Entries() {
			fields[value.Text(entry.Key)] = plainData(entry.Value, depth+1)
		}
		return fields
	}
	return json.Number(value.RubyText(v))
}
