package recording

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
)

// codeMark stands in a command for the code's folder, which differs between machines.
const codeMark = "$code"

// Host answers commands, DNS and PuppetDB from a recording. It gives a question one answer for as long as it lives.
type Host struct {
	host.Host
	Known []Read
	// Record lets a question that is not known through. Without it, that is refused.
	Record bool
	Code   string
	// Fleet says that the run itself has exports and answers to queries, so the recording need not.
	Fleet bool

	mu    sync.Mutex
	added []Read
}

// Added returns the reads that were let through.
func (h *Host) Added() []Read {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.added
}

// Missing starts the note of a refusal, and the entry that would answer it follows.
const Missing = "the recording needs an entry with its answer:\n"

// answer completes a read. Ask fills it in from the real host.
func (h *Host) answer(read *Read, ask func() error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if known := cmp.Or(find(h.Known, read), find(h.added, read)); known != nil {
		*read = *known
	} else if !h.Record && h.Fleet && read.Exports+read.Query != "" {
		return host.ErrNoPuppetDB
	} else if !h.Record {
		subject := cmp.Or(strings.Join(read.Run, " "), read.Shell, read.DNS, read.Query, "the exports of "+read.Exports)
		return diag.Errorf(diag.Refused, "the recording has no answer for %s", subject).Coded(diag.NotRecorded, subject).
			WithNote(diag.Pos{}, "%s%s", Missing, bytesTrimmed(Format([]Read{*read})))
	} else {
		err := ask()
		if _, ours := errors.AsType[*diag.Error](err); ours {
			return err
		} else if err != nil {
			read.Error = err.Error()
		}
		h.added = append(h.added, *read)
	}
	return read.failure()
}

func bytesTrimmed(text []byte) string { return strings.TrimSpace(string(text)) }

// failure restores the errors that callers tell apart.
func (r *Read) failure() error {
	switch {
	case r.Error == "":
		return nil
	case r.Error == host.ErrNoPuppetDB.Error():
		return host.ErrNoPuppetDB
	case len(r.Run) > 0 && (strings.HasSuffix(r.Error, syscall.ENOENT.Error()) || strings.HasSuffix(r.Error, "not found in $PATH")):
		return &fs.PathError{Op: "run", Path: r.Run[0], Err: syscall.ENOENT}
	}
	return errors.New(r.Error)
}

func find(reads []Read, wanted *Read) *Read {
	question := wanted.question()
	at := slices.IndexFunc(reads, func(r Read) bool {
		return r.DNS == wanted.DNS && r.Shell == wanted.Shell && len(r.Run) == len(wanted.Run) && r.question() == question
	})
	if at < 0 && wanted.DNS != "" {
		at = slices.IndexFunc(reads, func(r Read) bool {
			matched, _ := path.Match(r.DNS, wanted.DNS)
			return matched && r.Type == wanted.Type
		})
	}
	if at < 0 && len(wanted.Run) > 0 { // a person cannot know that Ruby runs a plain line without a shell
		line := *wanted
		line.Run, line.Shell = nil, strings.Join(wanted.Run, " ")
		return find(reads, &line)
	}
	if at < 0 {
		at = slices.IndexFunc(reads, func(r Read) bool { return r.covers(wanted) })
	}
	if at < 0 {
		return nil
	}
	return &reads[at]
}

// Run implements host.Host.
func (h *Host) Run(ctx context.Context, command host.Command) (host.Output, error) {
	portable := func(text string) string {
		if text == h.Code {
			return codeMark
		}
		return strings.ReplaceAll(text, h.Code+"/", codeMark+"/")
	}
	read := Read{Dir: portable(command.Dir), Env: command.Env, Stdin: string(command.Stdin)}
	for _, arg := range command.Args {
		read.Run = append(read.Run, portable(arg))
	}
	if len(read.Run) == 3 && read.Run[0] == "/bin/sh" && read.Run[1] == "-c" && read.Run[2] != "" {
		read.Run, read.Shell = nil, read.Run[2]
	}
	err := h.answer(&read, func() error {
		output, err := h.Host.Run(ctx, command)
		read.Stdout, read.Stderr, read.Status = string(output.Stdout), string(output.Stderr), output.Status
		return err
	})
	if command.Combined {
		read.Stdout, read.Stderr = read.Stdout+read.Stderr, ""
	}
	return host.Output{Stdout: []byte(read.Stdout), Stderr: []byte(read.Stderr), Status: read.Status}, err
}

// Resolve implements host.Host.
func (h *Host) Resolve(ctx context.Context, record host.Record, name string) ([]string, error) {
	if name == "" {
		return nil, nil
	}
	read := Read{DNS: name}
	if record != host.Addresses {
		read.Type = string(record)
	}
	err := h.answer(&read, func() (err error) {
		read.Answers, err = h.Host.Resolve(ctx, record, name)
		return err
	})
	return slices.Clone(read.Answers), err
}

// HasRows reports whether some reads hold the answer to a query.
func HasRows(reads []Read, query string) bool {
	known := find(reads, &Read{Query: query})
	return known != nil && known.Error == ""
}

// Query implements host.Host.
func (h *Host) Query(ctx context.Context, query string) ([]byte, error) {
	read := Read{Query: query}
	err := h.answer(&read, func() error {
		result, err := h.Host.Query(ctx, query)
		read.Result = JSON(result)
		return err
	})
	return []byte(cmp.Or(read.Result, "[]")), err
}

// Exports implements host.Host. One answer serves all nodes.
func (h *Host) Exports(ctx context.Context, typeName, exceptNode string) (*host.ExportList, error) {
	read := Read{Exports: typeName}
	err := h.answer(&read, func() error {
		exports, err := h.Host.Exports(ctx, typeName, "")
		if err == nil {
			read.Result, err = encodeExports(exports.All())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	exports, err := decodeExports(cmp.Or(read.Result, "{}"))
	if err != nil {
		return nil, diag.Errorf(diag.Input, "the recorded exports of %s are no hash of nodes, each with a list of resources: %v", typeName, err)
	}
	return host.NewExportList(slices.DeleteFunc(exports, func(e host.Export) bool { return e.Node == exceptNode })), nil
}
