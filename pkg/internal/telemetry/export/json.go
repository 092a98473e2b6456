package export

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A jsonLine is one line of OTLP JSON. That differs from protobuf's own JSON in that identifiers
// are hexadecimal and enumerations are numbers. It is written straight from a TracesData's bytes:
// the collector's pdata, which decodes them first, takes 2.3 times the CPU, under the Tracer's lock.
type jsonLine struct {
	text  []byte
	spans int
}

// A field is what the JSON needs of a descriptor.
type field struct {
	key                string // with its quotes and colon
	kind               protoreflect.Kind
	list, span, base64 bool
	fields             fields // of a message
}

type fields map[protowire.Number]*field

var tracesFields = sync.OnceValue(func() fields {
	return fieldsOf((&tracepb.TracesData{}).ProtoReflect().Descriptor(), map[protoreflect.FullName]fields{})
})

func fieldsOf(message protoreflect.MessageDescriptor, known map[protoreflect.FullName]fields) fields {
	if all := known[message.FullName()]; all != nil {
		return all
	}
	all := fields{}
	known[message.FullName()] = all
	for i := range message.Fields().Len() {
		d := message.Fields().Get(i)
		f := &field{key: `"` + d.JSONName() + `":`, kind: d.Kind(), list: d.IsList(), span: d.Name() == "spans", base64: d.Name() == "bytes_value"}
		all[d.Number()] = f
		if d.Message() != nil {
			f.fields = fieldsOf(d.Message(), known)
		}
	}
	return all
}

var errMalformed = errors.New("the spans are malformed")

// maxNesting is far beyond that of any span of ours.
const maxNesting = 32

// set makes the line that of an encoded TracesData.
func (l *jsonLine) set(encoded []byte) error {
	l.text, l.spans = l.text[:0], 0
	err := l.message(encoded, tracesFields(), 0)
	l.text = append(l.text, '\n')
	return err
}

// message relies on the items of a list coming in a row, as protobuf's encoders write them.
func (l *jsonLine) message(encoded []byte, known fields, depth int) error {
	l.text = append(l.text, '{')
	var last *field
	for len(encoded) > 0 {
		number, wireType, size := protowire.ConsumeField(encoded)
		if size < 0 || depth > maxNesting {
			return errMalformed
		}
		_, _, tagSize := protowire.ConsumeTag(encoded)
		f, content := known[number], encoded[tagSize:size]
		encoded = encoded[size:]
		if f == nil {
			continue
		}
		l.separate(last, f)
		if err := l.value(f, wireType, content, depth); err != nil {
			return err
		}
		last = f
	}
	if last != nil && last.list {
		l.text = append(l.text, ']')
	}
	l.text = append(l.text, '}')
	return nil
}

// separate writes what lies between two values of a message.
func (l *jsonLine) separate(last, next *field) {
	switch {
	case last == nil:
	case last == next && next.list:
		l.text = append(l.text, ',')
		return
	case last.list:
		l.text = append(l.text, "],"...)
	default:
		l.text = append(l.text, ',')
	}
	l.text = append(l.text, next.key...)
	if next.list {
		l.text = append(l.text, '[')
	}
}

func (l *jsonLine) value(f *field, wireType protowire.Type, content []byte, depth int) error {
	var number uint64
	switch wireType {
	case protowire.BytesType:
		content, _ = protowire.ConsumeBytes(content)
	case protowire.Fixed32Type:
		short, _ := protowire.ConsumeFixed32(content)
		number = uint64(short)
	case protowire.Fixed64Type:
		number, _ = protowire.ConsumeFixed64(content)
	default:
		number, _ = protowire.ConsumeVarint(content)
	}
	if f.span {
		l.spans++
	}
	if f.kind == protoreflect.MessageKind {
		return l.message(content, f.fields, depth+1)
	}
	l.text = appendScalar(l.text, f, content, number)
	return nil
}

func appendScalar(out []byte, f *field, content []byte, number uint64) []byte {
	switch f.kind {
	case protoreflect.StringKind:
		return appendString(out, content)
	case protoreflect.BoolKind:
		return strconv.AppendBool(out, number != 0)
	case protoreflect.BytesKind:
		if f.base64 {
			return append(base64.StdEncoding.AppendEncode(append(out, '"'), content), '"')
		}
		return append(hex.AppendEncode(append(out, '"'), content), '"')
	case protoreflect.DoubleKind:
		return appendDouble(out, math.Float64frombits(number))
	case protoreflect.Int64Kind:
		return append(strconv.AppendInt(append(out, '"'), int64(number), 10), '"')
	case protoreflect.Fixed64Kind:
		return append(strconv.AppendUint(append(out, '"'), number, 10), '"')
	}
	return strconv.AppendInt(out, int64(number), 10)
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

func appendString(out []byte, text []byte) []byte {
	out = append(out, '"')
	for _, c := range text {
		switch {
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
