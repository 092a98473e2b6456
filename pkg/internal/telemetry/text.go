package telemetry

import (
	"strings"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// mendText replaces bytes that are not UTF-8. A title or a path may hold any, and protobuf would
// refuse the whole message for one.
func mendText(group *tracepb.ResourceSpans) {
	mendAttributes(group.GetResource().GetAttributes())
	for _, scope := range group.ScopeSpans {
		for _, span := range scope.Spans {
			span.Name = mended(span.Name)
			mendAttributes(span.Attributes)
			for _, event := range span.Events {
				mendAttributes(event.Attributes)
			}
		}
	}
}

func mendAttributes(attributes []*commonpb.KeyValue) {
	for _, attribute := range attributes {
		mendValue(attribute.Value)
	}
}

func mendValue(value *commonpb.AnyValue) {
	if text, ok := value.GetValue().(*commonpb.AnyValue_StringValue); ok {
		text.StringValue = mended(text.StringValue)
	}
	for _, element := range value.GetArrayValue().GetValues() {
		mendValue(element)
	}
}

func mended(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
