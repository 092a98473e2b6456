// Package host defines all that a compile can reach outside its snapshot.
package host

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"time"

	"troupe/pkg/internal/diag"
	"troupe/pkg/snapshot"
)

// Host is the world outside the snapshot. It must be safe for concurrent use.
//
// What the host does not allow gives a *diag.Error of kind Refused, which code
// under compilation must not be able to catch: pass every error through Guard.
// Other errors are the world's own answer, such as fs.ErrNotExist.
type Host interface {
	Stat(path string) (fs.FileInfo, error)
	ReadFile(path string) ([]byte, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	Change(change Change) error

	// ReadKey reads an eyaml key, which compiled code itself may not be allowed to.
	ReadKey(path string) ([]byte, error)

	Run(ctx context.Context, command Command) (Output, error)
	Getenv(name string) (text string, set bool, err error)
	Resolve(ctx context.Context, record Record, name string) ([]string, error)

	Now() time.Time
	Random(buffer []byte)

	// Query returns PuppetDB's answer, in JSON, to a query in PQL or in its JSON
	// form. Without a PuppetDB the error is ErrNoPuppetDB.
	Query(ctx context.Context, query string) ([]byte, error)
	// Exports returns the resources of a type, such as "File", that nodes export.
	// The caller passes over those of exceptNode, and changes nothing in the list.
	// Without a source the error is ErrNoPuppetDB.
	Exports(ctx context.Context, typeName, exceptNode string) (*ExportList, error)
}

// ErrNoPuppetDB says that the host has no source of queries or exports.
var ErrNoPuppetDB = errors.New("there is no PuppetDB to ask")

// Change is one change to the host's files.
type Change struct {
	Op      ChangeOp
	Path    string
	Content []byte
	Mode    fs.FileMode
}

// ChangeOp is what a Change does.
type ChangeOp string

// The changes.
const (
	Write  ChangeOp = "write"
	Append ChangeOp = "append"
	Mkdir  ChangeOp = "mkdir" // with the folders above it
	Remove ChangeOp = "remove"
	Chmod  ChangeOp = "chmod"
)

// Command is a program to run. A shell line is {"/bin/sh", "-c", line}.
type Command struct {
	Args     []string
	Dir      string
	Env      []string // NAME=VALUE, added to the host's own
	Stdin    []byte
	Combined bool // standard error goes to Output.Stdout too
	// Code, if set, holds the files that the caller sees. A program sees the machine's, so it
	// is declined if its arguments name one that is otherwise there.
	Code *snapshot.Snapshot
}

// Output is what a command that could be started gave.
type Output struct {
	Stdout, Stderr []byte
	Status         int
}

// Record is a kind of DNS question. A name without such records gives no
// answers and no error.
type Record string

// The questions. MX answers read "preference host"; SRV ones "priority weight port target".
const (
	Addresses Record = "ADDR" // A and AAAA, and the hosts file
	A         Record = "A"
	AAAA      Record = "AAAA"
	CNAME     Record = "CNAME"
	PTR       Record = "PTR" // the name is an address
	TXT       Record = "TXT"
	MX        Record = "MX"
	NS        Record = "NS"
	SRV       Record = "SRV"
)

// Guard unwinds the compile if err is a refusal, a limit or another *diag.Error.
// It returns any other error as it is.
func Guard(err error) error {
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		panic(failure)
	}
	return err
}

// None is the host that grants nothing but the clock and randomness. Embed it
// to grant a few things.
type None struct{}

func refuse(action, subject string) error {
	return diag.Errorf(diag.Refused, "this compile may not %s %s", action, subject)
}

func (None) Stat(path string) (fs.FileInfo, error)      { return nil, refuse("look at", path) }
func (None) ReadFile(path string) ([]byte, error)       { return nil, refuse("read", path) }
func (None) ReadDir(path string) ([]fs.DirEntry, error) { return nil, refuse("list", path) }
func (None) Change(change Change) error                 { return refuse("change", change.Path) }
func (None) ReadKey(path string) ([]byte, error)        { return nil, refuse("read the key", path) }
func (None) Now() time.Time                             { return time.Now() }
func (None) Random(buffer []byte)                       { rand.Read(buffer) }

func (None) Run(_ context.Context, command Command) (Output, error) {
	return Output{}, refuse("run", command.Args[0])
}

func (None) Getenv(name string) (string, bool, error) {
	return "", false, refuse("read the variable", name)
}

func (None) Resolve(_ context.Context, _ Record, name string) ([]string, error) {
	return nil, refuse("resolve", name)
}

func (None) Query(context.Context, string) ([]byte, error) { return nil, ErrNoPuppetDB }

func (None) Exports(context.Context, string, string) (*ExportList, error) { return nil, ErrNoPuppetDB }

// UseKey is the action in the refusal of an eyaml key.
const UseKey = "use the key"

type afresh struct{}

// Afresh marks work that wants to see how answers vary, so the host is to give it no recent one again.
func Afresh(ctx context.Context) context.Context { return context.WithValue(ctx, afresh{}, true) }

// IsAfresh reports whether ctx has that mark.
func IsAfresh(ctx context.Context) bool { return ctx.Value(afresh{}) != nil }
