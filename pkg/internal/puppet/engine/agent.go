package engine

import (
	"context"

	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
)

// Agent returns what runs the modules' types for one node, until ctx ends. Facts may give nil.
func (e *Environment) Agent(ctx context.Context, facts func() *value.Hash) restype.Agent {
	return e.tables.Load().agents().Of(ctx, facts)
}
