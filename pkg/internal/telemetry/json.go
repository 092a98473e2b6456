package telemetry

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// appendLine writes spans as one line of OTLP JSON. That differs from protobuf's own JSON in that
// identifiers are hexadecimal and enumerations are numbers.
func appendLine(out []byte, spans []*tracepb.ResourceSpans) []byte {
	return append(appendMessage(out, (&tracepb.TracesData{ResourceSpans: spans}).ProtoReflect()), '\n')
}

func appendMessage(out []byte, message protoreflect.Message) []byte {
	out = append(out, '{')
	empty := len(out)
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if len(out) > empty {
			out = append(out, ',')
		}
		out = append(appendString(out, field.JSONName()), ':')
		if !field.IsList() {
			out = appendValue(out, field, value)
			return true
		}
		out = append(out, '[')
		for i, list := 0, value.List(); i < list.Len(); i++ {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendValue(out, field, list.Get(i))
		}
		out = append(out, ']')
		return true
	})
	return append(out, '}')
}

func appendValue(out []byte, field protoreflect.FieldDescriptor, value protoreflect.Value) []byte {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return appendMessage(out, value.Message())
	case protoreflect.StringKind:
		return appendString(out, value.String())
	case protoreflect.BoolKind:
		return strconv.AppendBool(out, value.Bool())
	case protoreflect.EnumKind:
		return strconv.AppendInt(out, int64(value.Enum()), 10)
	case protoreflect.BytesKind:
		if field.Name() == "bytes_value" {
			return append(base64.StdEncoding.AppendEncode(append(out, '"'), value.Bytes()), '"')
		}
		return append(hex.AppendEncode(append(out, '"'), value.Bytes()), '"')
	case protoreflect.DoubleKind:
		return appendDouble(out, value.Float())
	case protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind:
		return append(strconv.AppendInt(append(out, '"'), value.Int(), 10), '"')
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return append(strconv.AppendUint(append(out, '"'), value.Uint(), 10), '"')
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return strconv.AppendUint(out, value.Uint(), 10)
	}
	return fmt.Append(out, value.Interface())
}

func appendDouble(out []byte, number float64) []byte {
	switch {
	case math.IsNaN(number):
		return append(out, `"NaN"`...)
	case math.IsInf(number, 1):
		return append(out, `"Infinity"`...)
	case math.IsInf(number, -1):
		return append(out, `"-Infinity"`...)
	}
	return strconv.AppendFloat(out, number, 'g', -1, 64)
}

func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
