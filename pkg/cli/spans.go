package cli

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
)

// spanAttributes say what code a batch compiles. Of two sides, the first is the earlier.
func (r *run) spanAttributes(ctx context.Context, sides []side) []attribute.KeyValue {
	latest := sides[len(sides)-1]
	if r.tracer == nil || latest.environments != nil {
		return nil // under --environmentpath only a compile's own span has the environment
	}
	attributes := []attribute.KeyValue{attribute.String("puppet.environment", latest.options.Environment)}
	if commit := latest.commit(ctx); commit != "" {
		attributes = append(attributes, attribute.String("vcs.ref.head.revision", commit))
	}
	if len(sides) > 1 {
		if commit := sides[0].commit(ctx); commit != "" {
			attributes = append(attributes, attribute.String("vcs.ref.base.revision", commit))
		}
	}
	return attributes
}

// commit returns the side's revision, or the one that is checked out in its folder, or "".
func (s side) commit(ctx context.Context) string {
	folder := s.options.Code
	if s.origin != nil {
		if folder = s.origin.folder; s.origin.revision != nil {
			return s.origin.commit
		}
	}
	return (&repository{top: folder}).commit(ctx, "HEAD")
}
