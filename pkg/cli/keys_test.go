package cli

import (
	"slices"
	"testing"

	"troupe/pkg/internal/command"
)

func TestTheWorkerKnowsEveryKeyOfTheDispatcher(t *testing.T) {
	var keys []string
	for _, c := range commands {
		flags := command.NewFlags()
		c.Define(flags)
		keys = append(keys, flags.Keys()...)
	}
	slices.Sort(keys)
	if keys = slices.Compact(keys); !slices.Equal(keys, command.DispatcherKeys) {
		t.Errorf("command.DispatcherKeys must be %v", keys)
	}
}
