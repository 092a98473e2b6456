package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"troupe/pkg/internal/paths"
)

// OldVersion returns a file as the old side has it, which is empty if only the change brought it.
// It is not found if the old side has no code, or if the file is part of neither side.
func (request DiffRequest) OldVersion(ctx context.Context, file string) (content []byte, found bool, err error) {
	if request.From == "" || request.From == fromPuppetDB {
		return nil, false, nil
	}
	request.Sandbox, file = true, paths.Absolute(file)
	c, sides := &differ{DiffRequest: request}, &diffSides{}
	defer sides.close()
	if err := c.findSides(ctx, sides); err != nil || !sides.from.Holds(file) {
		return nil, false, err
	}
	switch content, err = sides.from.ReadFile(file); {
	case errors.Is(err, fs.ErrNotExist) || !sides.from.Has(file):
		return nil, !sides.from.IsRevision() || sides.from.IsAltered(ctx, file), nil
	case err != nil:
		return nil, false, fmt.Errorf("--from: %w", err)
	}
	return content, true, nil
}

// takeInputsFromOldSide keeps a change under review from choosing the nodes and the stand-ins that it is tried with.
// It points the request at the old side's version of each such file that the change alters.
func (c *differ) takeInputsFromOldSide(ctx context.Context, d *diffSides) error {
	if !c.Sandbox || c.From == "" || d.from == nil {
		return nil
	}
	c.StandIns.Overlays, c.Nodes.Systems = slices.Clone(c.StandIns.Overlays), slices.Clone(c.Nodes.Systems)
	inputs := []*string{&c.Nodes.Facts, &c.Nodes.File, &c.Replay}
	for _, list := range [][]string{c.StandIns.Overlays, c.Nodes.Systems} {
		for i := range list {
			inputs = append(inputs, &list[i])
		}
	}
	for _, input := range inputs {
		name := paths.Absolute(*input)
		if *input == "" || !d.from.IsAltered(ctx, name) {
			continue
		}
		if !d.from.Has(name) {
			return fmt.Errorf("under --sandbox, %s comes from the old side, and only the change has it", *input)
		}
		place, err := d.from.OnDisk()
		if err != nil {
			return fmt.Errorf("cannot copy %s for its %s: %w", d.from.Label, *input, err)
		}
		c.Notes, *input = append(c.Notes, "under --sandbox, both sides use the old side's "+*input), place(name)
	}
	return nil
}
