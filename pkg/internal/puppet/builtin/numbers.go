package builtin

import (
	"math"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	Define("abs",
		Overload{Params: "Numeric $number", Run: func(c *function.Call) value.Value { return types.Abs(c.Args[0]) }},
		Overload{Params: "String $number", Run: absOfText})
	for name, round := range map[string]func(float64) float64{"ceiling": math.Ceil, "floor": math.Floor} {
		Define(name, Overload{Params: "Variant[Numeric, String] $number", Run: func(c *function.Call) value.Value {
			switch number := c.Args[0].(type) {
			case value.Float:
				return types.Truncate(round(float64(number)))
			case value.String:
				warnOfConversion(c, "String", "Float")
				x, ok := rubyfmt.ParseFloat(string(number))
				if !ok {
					diag.Failf("%s() cannot read %s as a number", c.Name, value.Quote(string(number)))
				}
				return types.Truncate(round(x))
			}
			return c.Args[0]
		}})
	}
	Define("round", Overload{Params: "Numeric $number", Run: func(c *function.Call) value.Value {
		// Even an Integer goes through a Float, and so loses its last digits if it is large.
		x, _ := types.New(types.Env{}, types.Named("Float"), c.Args).(value.Float)
		return types.Truncate(float64(x) + math.Copysign(0.5, float64(x)))
	}})
}

var decimalText = regex.MustCompile(`^-?\d+(\.\d+)?$`, 0)

func absOfText(c *function.Call) value.Value {
	warnOfConversion(c, "String", "Numeric")
	switch text := c.String(0); {
	case !decimalText.Match(text):
		panic(diag.Errorf(diag.Compile, "abs() cannot read %s as a decimal number", value.Quote(text)))
	case strings.Contains(text, "."):
		return types.Abs(value.Float(rubyfmt.ToF(text)))
	default:
		return types.Abs(types.Integer(rubyfmt.ToI(text, 10)))
	}
}
