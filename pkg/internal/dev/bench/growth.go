package main

import (
	"fmt"
	"path/filepath"

	"troupe/pkg/internal/dev/bench/synth"
)

// growth sets whole runs beside others of a tenth the size.
func (b *bench) growth() {
	for i, growth := range synth.Growths {
		small, big := b.grown(i, growth.Size), b.grown(i, 10*growth.Size).repeated(3)
		b.inTurns("ten times the "+growth.Name, small, big)
		less, more := small.msPerNode(), big.msPerNode()
		if growth.Fleet {
			less, more = less*float64(growth.Size), more*float64(10*growth.Size)
		}
		b.row(fmt.Sprintf("CPU a run, %d %s against %d", 10*growth.Size, growth.Name, growth.Size), ms(more), ms(less), ratio(more, less), "12 or less")
	}
}

func (b *bench) grown(index, size int) *command {
	growth, folder := synth.Growths[index], b.path(fmt.Sprint("growth-", index, "-", size))
	b.step("", func() error { return growth.Write(folder, size) })
	fleet := b.fleetOf(filepath.Join(folder, "new"), filepath.Join(folder, "facts"))
	if growth.Diff {
		return newCommand("diff", fleet, 1, "--from", filepath.Join(folder, "old"), "--to", fleet.Code)
	}
	return newCommand("compile", fleet, 1, growth.Flags...)
}
