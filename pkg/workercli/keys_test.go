package workercli

import (
	"slices"
	"testing"

	"troupe/pkg/internal/command"
)

func TestTheDispatcherKnowsEveryKeyOfTheWorker(t *testing.T) {
	flags := command.NewFlags()
	define(flags)
	if keys := slices.Sorted(slices.Values(flags.Keys())); !slices.Equal(keys, command.WorkerKeys) {
		t.Errorf("command.WorkerKeys must be %v", keys)
	}
}
