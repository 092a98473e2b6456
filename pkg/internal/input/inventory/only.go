package inventory

import (
	"context"
	"iter"
	"slices"
)

// Only returns the named nodes of a source, for a second round. It spares the
// other nodes their classifier.
func Only(source Source, names []string) Source {
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[name] = true
	}
	return Narrow(source, wanted)
}

// Narrow is Only for a set of names.
func Narrow(source Source, wanted map[string]bool) Source {
	switch source := source.(type) {
	case classified:
		return classified{Narrow(source.Source, wanted), source.parallel, source.classify}
	case Narrower:
		return source.Narrow(wanted)
	case amended:
		return amended{Narrow(source.Source, wanted), source.amendments}
	case *Files:
		return &Files{entries: slices.DeleteFunc(slices.Clone(source.entries), func(e entry) bool { return !wanted[e.name] })}
	}
	return subset{source, wanted}
}

// A Narrower is a source that can leave nodes out without reading them.
type Narrower interface {
	Narrow(wanted map[string]bool) Source
}

type subset struct {
	source Source
	wanted map[string]bool
}

func (s subset) Len() int { return len(s.wanted) }

func (s subset) Nodes(ctx context.Context) iter.Seq2[*Node, error] {
	return func(yield func(*Node, error) bool) {
		for node, err := range s.source.Nodes(ctx) {
			if (err != nil || s.wanted[node.Name]) && !yield(node, err) {
				return
			}
		}
	}
}
