package builtin

import (
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/hiera"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

func init() {
	Define("dig", Overload{Params: "Optional[Collection] $data, Any *$keys", Run: func(c *function.Call) value.Value {
		return dig(c.Compile, c.Args[0], c.Args[1:], nil)
	}})
	Define("get", Overload{
		Params: "Any $value, String $navigation, Any $default_value?", Block: function.OptionalBlock, BlockArgs: 1,
		Run: func(c *function.Call) value.Value { return get(c.Compile, c.Args[0], c.String(1), c.Arg(2), c.Block) },
	})
	Define("getvar", Overload{
		Params: `Pattern[/\A(?:::)?(?:[a-z]\w*::)*[a-z_]\w*(?:\..*)?\z/] $name, Any $default_value?`, Block: function.OptionalBlock, BlockArgs: 1,
		Run: func(c *function.Call) value.Value {
			name, navigation, _ := strings.Cut(c.String(0), ".")
			return get(c.Compile, c.Scope.Lookup(name), navigation, c.Arg(1), c.Block)
		},
	})
}

// dig follows keys into data. If they do not fit it, the rescue block, if any, gives the result.
func dig(c function.Compile, data value.Value, keys []value.Value, rescue function.Block) value.Value {
	for i, key := range keys {
		if value.IsNil(data) || value.IsNil(key) {
			return value.Undef
		}
		switch collection := data.(type) {
		case *value.Hash:
			if data = collection.Get(key); data == nil {
				collection.Missed()
				c.NoteAbsent(collection, key)
			}
		case *value.Array:
			index, ok := key.(value.Int)
			if !ok {
				return misfit{"requires an Integer index", "EXPECTED_INTEGER_INDEX", "index_type"}.report(keys[:i+1], key, rescue)
			}
			if index < 0 {
				index += value.Int(len(collection.Items))
			}
			if index < 0 || int(index) >= len(collection.Items) {
				return value.Undef
			}
			data = collection.Items[index]
		default:
			return misfit{"does not contain a Collection", "EXPECTED_COLLECTION", "value_type"}.report(keys[:i], data, rescue)
		}
	}
	return value.OrUndef(data)
}

// misfit is a way for dig to fail. The words are Puppet's, since a manifest can read them.
type misfit struct{ complaint, issue, detail string }

func (m misfit) report(walked []value.Value, culprit value.Value, rescue function.Block) value.Value {
	path, actual := value.NewArray(slices.Clone(walked)...), types.Infer(culprit)
	message := fmt.Sprintf("The given data %s at %s, got '%s'", m.complaint, value.Inspect(path), actual)
	if rescue == nil {
		diag.Failf("%s", message)
	}
	details := value.NewHash(2)
	details.PutField("walked_path", path)
	details.PutField(m.detail, actual)
	return rescued{rescue.Call1(types.NewError(message, "SLICE_ERROR", details, m.issue))}
}

// rescued marks the result of get's block, which the default does not replace even if it is undef.
type rescued struct{ value.Value }

func get(c function.Compile, data value.Value, navigation string, fallback value.Value, rescue function.Block) value.Value {
	if value.IsNil(data) {
		return fallback
	} else if navigation == "" {
		return data
	}
	var buffer [8]hiera.Segment
	segments, ok := hiera.SplitKey(buffer[:0], "x."+navigation) // so that a lone number is an index too
	if !ok {
		diag.Failf("cannot follow '%s': check its dots and quotes", navigation)
	}
	if data.Kind() != value.KindHash && data.Kind() != value.KindArray {
		diag.Failf("cannot follow '%s' into a value of type %s", navigation, value.TypeName(data))
	}
	keys := make([]value.Value, 0, len(buffer))
	for _, segment := range segments[1:] {
		keys = append(keys, segment.Value())
	}
	switch found := dig(c, data, keys, rescue).(type) {
	case rescued:
		return found.Value
	case value.UndefValue:
		found.WantNil()
		return fallback
	default:
		return found
	}
}
