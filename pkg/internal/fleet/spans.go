package fleet

import (
	"context"

	"troupe/pkg/internal/input/code"

	"go.opentelemetry.io/otel/attribute"
)

// spanAttributes say what code a batch compiles. Of two sides, the first is the earlier.
func spanAttributes(ctx context.Context, sides []code.Side) []attribute.KeyValue {
	latest := sides[len(sides)-1]
	if latest.Environments != nil {
		return nil // under --environmentpath only a compile's own span has the environment
	}
	attributes := []attribute.KeyValue{attribute.String("puppet.environment", latest.Options.Environment)}
	if commit := latest.Commit(ctx); commit != "" {
		attributes = append(attributes, attribute.String("vcs.ref.head.revision", commit))
	}
	if len(sides) > 1 {
		if commit := sides[0].Commit(ctx); commit != "" {
			attributes = append(attributes, attribute.String("vcs.ref.base.revision", commit))
		}
	}
	return attributes
}
