package yaml

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// JSON writes a value as JSON, in its own order. What JSON lacks becomes a string.
func (v *Value) JSON() string {
	if v == nil {
		return "null"
	}
	var parts []string
	switch v.Kind {
	case Null:
		return "null"
	case Bool:
		return strconv.FormatBool(v.Bool)
	case Int:
		return strconv.FormatInt(v.Int, 10)
	case BigInt:
		return v.Big.String()
	case Float:
		if text := strconv.FormatFloat(v.Float, 'g', -1, 64); math.IsNaN(v.Float) || math.IsInf(v.Float, 0) {
			return quote(text)
		} else if strings.ContainsAny(text, ".e") {
			return text
		}
		return strconv.FormatFloat(v.Float, 'f', 1, 64)
	case Seq:
		for _, item := range v.Items {
			parts = append(parts, item.JSON())
		}
		return "[" + strings.Join(parts, ",") + "]"
	case Map:
		for _, pair := range v.Pairs {
			key := pair.Key.JSON()
			if key[0] != '"' {
				key = quote(key)
			}
			parts = append(parts, key+": "+pair.Value.JSON())
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	return quote(v.Text)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always can be
	return string(quoted)
}
