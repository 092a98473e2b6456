package host

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"troupe/pkg/internal/diag"
)

// A Tape stands between one compile and its host, and keeps the answers in memory. The same
// compile can then be made again without a second effect on the world. Unlike other
// hosts it is for one goroutine.
type Tape struct {
	host    Host
	answers map[question][]answer
	// played counts the answers given to each question. It is nil while the tape records.
	played map[question]int
	sealed bool
}

type question struct{ verb, subject string }

type answer struct {
	value any
	err   error
}

// NewTape returns a tape that asks host.
func NewTape(host Host) *Tape { return &Tape{host: host, answers: map[question][]answer{}} }

// Replay returns a host that gives the recorded answers again, in their order.
func (t *Tape) Replay() Host {
	return &Tape{host: t.host, answers: t.answers, played: map[question]int{}}
}

// Sealed is Replay for other code than was recorded. It puts no new question to DNS or PuppetDB either, so nothing leaves the machine.
func (t *Tape) Sealed() Host {
	return &Tape{host: t.host, answers: t.answers, played: map[question]int{}, sealed: true}
}

// ask repeats a question's last answer if it is asked more often than it was. A question
// that is new goes to the host, unless it has effects: a cache may have spared the first compile it.
func ask[T any](t *Tape, q question, effects bool, live func() (T, error)) (none T, err error) {
	recorded := t.answers[q]
	switch {
	case t.played == nil:
		value, err := live()
		t.answers[q] = append(recorded, answer{value, err})
		return value, err
	case len(recorded) > 0:
		next := recorded[min(t.played[q], len(recorded)-1)]
		t.played[q]++
		value, _ := next.value.(T) // a nil interface has no type
		return value, next.err
	case effects:
		return none, diag.Errorf(diag.Refused, "a repeated compile may not %s what the first did not", q.verb)
	}
	return live()
}

func (t *Tape) bytes(q question, live func() ([]byte, error)) ([]byte, error) {
	content, err := ask(t, q, false, live)
	return slices.Clone(content), err
}

func (t *Tape) Stat(path string) (fs.FileInfo, error) {
	return ask(t, question{"stat", path}, false, func() (fs.FileInfo, error) { return t.host.Stat(path) })
}

func (t *Tape) ReadFile(path string) ([]byte, error) {
	return t.bytes(question{"read", path}, func() ([]byte, error) { return t.host.ReadFile(path) })
}

func (t *Tape) ReadDir(path string) ([]fs.DirEntry, error) {
	entries, err := ask(t, question{"list", path}, false, func() ([]fs.DirEntry, error) { return t.host.ReadDir(path) })
	return slices.Clone(entries), err
}

func (t *Tape) Change(change Change) error {
	_, err := ask(t, question{"change", string(change.Op) + " " + change.Path}, true, func() (struct{}, error) { return struct{}{}, t.host.Change(change) })
	return err
}

func (t *Tape) ReadKey(path string) ([]byte, error) {
	return t.bytes(question{"read key", path}, func() ([]byte, error) { return t.host.ReadKey(path) })
}

func (t *Tape) Run(ctx context.Context, command Command) (Output, error) {
	asked := command
	asked.Code = nil
	output, err := ask(t, question{"run", fmt.Sprintf("%#v", asked)}, true, func() (Output, error) { return t.host.Run(ctx, command) })
	return Output{slices.Clone(output.Stdout), slices.Clone(output.Stderr), output.Status}, err
}

func (t *Tape) Getenv(name string) (string, bool, error) {
	type variable struct {
		text string
		set  bool
	}
	v, err := ask(t, question{"variable", name}, false, func() (v variable, err error) {
		v.text, v.set, err = t.host.Getenv(name)
		return v, err
	})
	return v.text, v.set, err
}

func (t *Tape) Resolve(ctx context.Context, record Record, name string) ([]string, error) {
	found, err := ask(t, question{"resolve " + string(record), name}, t.sealed, func() ([]string, error) { return t.host.Resolve(ctx, record, name) })
	return slices.Clone(found), err
}

func (t *Tape) Now() time.Time {
	now, _ := ask(t, question{verb: "clock"}, false, func() (time.Time, error) { return t.host.Now(), nil })
	return now
}

func (t *Tape) Random(buffer []byte) {
	drawn, _ := ask(t, question{"random", fmt.Sprint(len(buffer))}, false, func() ([]byte, error) {
		t.host.Random(buffer)
		return slices.Clone(buffer), nil
	})
	copy(buffer, drawn)
}

func (t *Tape) Query(ctx context.Context, query string) ([]byte, error) {
	rows, err := ask(t, question{"query", query}, t.sealed, func() ([]byte, error) { return t.host.Query(ctx, query) })
	return slices.Clone(rows), err
}

func (t *Tape) Exports(ctx context.Context, typeName, exceptNode string) (*ExportList, error) {
	return ask(t, question{"exports of " + typeName, exceptNode}, t.sealed, func() (*ExportList, error) { return t.host.Exports(ctx, typeName, exceptNode) })
}
