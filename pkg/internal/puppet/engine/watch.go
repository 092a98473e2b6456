package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/observe"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/snapshot"
)

// watchedHost notes what one compile asks of its host, and shows each call as a step.
type watchedHost struct {
	host     host.Host
	code     *snapshot.Snapshot
	used     *HostUse
	secrets  *secret.Watch
	observer observe.Observer
}

// step returns the function that ends the step. Its name must hold no value of the code's.
func (w *watchedHost) step(name string) func() { return w.enter(name, false) }

// wait is step for a question to another program.
func (w *watchedHost) wait(name string) func() { return w.enter(name, true) }

func (w *watchedHost) enter(name string, waits bool) func() {
	w.used.Outside = true
	if w.observer == nil {
		return func() {}
	}
	depth := w.observer.Enter(observe.Step{Kind: observe.Host, Name: name, Waits: waits})
	return func() { w.observer.Leave(depth) }
}

func (w *watchedHost) Stat(path string) (fs.FileInfo, error) {
	defer w.step("stat")()
	return w.host.Stat(path)
}

func (w *watchedHost) ReadFile(path string) ([]byte, error) {
	defer w.step("read")()
	w.secrets.Reach()
	return w.host.ReadFile(path)
}

func (w *watchedHost) ReadDir(path string) ([]fs.DirEntry, error) {
	defer w.step("list")()
	return w.host.ReadDir(path)
}

func (w *watchedHost) Change(change host.Change) error {
	defer w.step(string(change.Op))()
	err := w.host.Change(change)
	if err == nil {
		w.used.Changed = append(w.used.Changed, change.Path)
	}
	return err
}

func (w *watchedHost) ReadKey(path string) ([]byte, error) {
	defer w.step("read key")()
	return w.host.ReadKey(path)
}

func (w *watchedHost) Run(ctx context.Context, command host.Command) (host.Output, error) {
	defer w.wait("run " + path.Base(command.Args[0]))()
	w.secrets.Reach()
	seen := command
	seen.Code = w.code
	output, err := w.host.Run(ctx, seen)
	if declined, ok := errors.AsType[*diag.Error](err); ok && declined.Kind == diag.Declined {
		return output, err
	}
	w.used.Ran = append(w.used.Ran, Ran{command, sha256.Sum256(slices.Concat([]byte{byte(output.Status)}, output.Stdout, output.Stderr))})
	return output, err
}

func (w *watchedHost) Getenv(name string) (string, bool, error) {
	before := w.used.Outside
	defer w.step("variable")()
	text, set, err := w.host.Getenv(name)
	if set {
		w.secrets.Reach()
	}
	// Nearly every compile with stdlib asks for a variable that nobody sets, and learns nothing of the host.
	w.used.Outside = before || set || err != nil
	return text, set, err
}

func (w *watchedHost) Resolve(ctx context.Context, record host.Record, name string) ([]string, error) {
	defer w.wait("resolve")()
	return w.host.Resolve(ctx, record, name)
}

func (w *watchedHost) Now() time.Time {
	w.used.Clock = true
	return w.host.Now()
}

func (w *watchedHost) Random(buffer []byte) {
	w.used.Random = true
	w.host.Random(buffer)
}

func (w *watchedHost) Query(ctx context.Context, query string) ([]byte, error) {
	defer w.wait("query")()
	answer, err := w.host.Query(ctx, query)
	w.used.PuppetDB = w.used.PuppetDB || errors.Is(err, host.ErrNoPuppetDB)
	return answer, err
}

func (w *watchedHost) Exports(ctx context.Context, typeName, exceptNode string) (*host.ExportList, error) {
	defer w.wait("exports of " + typeName)()
	return w.host.Exports(ctx, typeName, exceptNode)
}
