package host

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"testing"

	"troupe/pkg/internal/diag"
)

// restless never gives the same answer twice.
type restless struct {
	None
	asked byte
}

func (r *restless) Run(context.Context, Command) (Output, error) {
	r.asked++
	return Output{Stdout: []byte{r.asked}}, nil
}

func (r *restless) Stat(string) (fs.FileInfo, error) {
	r.asked++
	return nil, fs.ErrNotExist
}

func TestATapeRepeatsItsHostWithoutAskingIt(t *testing.T) {
	ask := func(h Host) (answers []any) {
		for range 2 {
			output, _ := h.Run(t.Context(), Command{Args: []string{"count"}})
			_, err := h.Stat("/absent")
			var drawn [8]byte
			h.Random(drawn[:])
			answers = append(answers, string(output.Stdout), err, drawn, h.Now())
			clear(output.Stdout) // the compile owns what it is given
		}
		return answers
	}
	world := &restless{}
	tape := NewTape(world)
	first := ask(tape)
	for range 2 {
		if again := ask(tape.Replay()); !reflect.DeepEqual(first, again) {
			t.Errorf("got %v, want %v", again, first)
		}
	}
	_, err := tape.Replay().Run(t.Context(), Command{Args: []string{"another"}})
	if failure, ok := errors.AsType[*diag.Error](err); !ok || failure.Kind != diag.Refused || world.asked != 4 {
		t.Errorf("a new command gave %v, and the host was asked %d times", err, world.asked)
	}
}
