// Package cli holds troupe's two programs. docs/commands.md describes them.
package cli

// Each command has a file of its own, which registers it. A command declares its
// flags, mostly by whole groups (flags_*.go), and returns its body. A body that
// compiles opens a run (run.go) and sends it batches.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/render"
)

// An exitStatus is an error that has been reported already.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

const (
	exitFailed exitStatus = 1 // a node or a check failed
	exitNoRun  exitStatus = 2 // the run itself could not be made; any other error means this too
)

type command struct {
	name      string
	arguments string // as the usage shows them; a command without this takes none
	summary   string
	// define declares the command's flags and returns its body. It must have no
	// other effect: it is also called to learn what troupe.yaml may hold.
	define func(*flagSet) body
}

type body func(ctx context.Context, s *session) error

var commands = map[string]*command{}

func register(c *command) { commands[c.name] = c }

// session is one use of a command.
type session struct {
	program        string
	command        *command
	args           []string
	flags          *flagSet
	config         *config
	stdout, stderr io.Writer
	started        time.Time
	interrupted    context.Context // see lifetime
}

// Dispatcher runs the program dispatcher with the given arguments, which leave
// out its own name, and returns its exit status.
func Dispatcher(args []string, stdout, stderr io.Writer) int {
	s := &session{program: "dispatcher", stdout: stdout, stderr: stderr}
	if len(args) == 0 {
		listCommands(stderr)
		return int(exitNoRun)
	}
	name, args := args[0], args[1:]
	switch {
	case name == "help" && len(args) == 1:
		name, args = args[0], []string{"--help"}
	case name == "help", name == "--help", name == "-h":
		listCommands(stdout)
		return 0
	case name == "--version":
		name = "version"
	}
	if s.command = commands[name]; s.command == nil {
		return s.exit(fmt.Errorf("there is no command %q%s; see dispatcher help", name, suggest(name, slices.Collect(maps.Keys(commands)))))
	}
	return s.exit(s.run(args))
}

// Worker runs the program worker, as Dispatcher runs the other.
func Worker(args []string, stdout, stderr io.Writer) int {
	s := &session{program: "worker", command: workerCommand, stdout: stdout, stderr: stderr}
	return s.exit(s.run(args))
}

func listCommands(w io.Writer) {
	fmt.Fprint(w, "dispatcher compiles the Puppet catalogs of a whole fleet.\n\nUsage: dispatcher COMMAND [flags]\n\n")
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		fmt.Fprintf(w, "  %-9s %s\n", name, commands[name].summary)
	}
	fmt.Fprint(w, "\nSee dispatcher COMMAND --help for a command's flags.\n")
}

func (s *session) run(args []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, which is a bug in troupe: %v", cause)
		}
	}()
	s.started, s.args, s.flags = time.Now(), args, newFlagSet()
	body := s.command.define(s.flags)
	switch err := s.flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		s.usage()
		return nil
	case err != nil:
		return fmt.Errorf("%w; see %s --help", s.flags.explain(err), s.name())
	case s.command.arguments == "" && s.flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; see %s --help", s.flags.Arg(0), s.name())
	}
	if err := s.completeFlags(); err != nil {
		return err
	}
	if err := s.checkLinks(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	s.interrupted = ctx
	return body(ctx, s)
}

func (s *session) name() string { return strings.TrimSpace(s.program + " " + s.command.name) }

func (s *session) usage() {
	summary := s.command.summary
	fmt.Fprintf(s.stdout, "%s%s.\n\nUsage: %s\n", strings.ToUpper(summary[:1]), summary[1:], strings.TrimSpace(s.name()+" [flags] "+s.command.arguments))
	s.flags.describe(s.stdout)
}

func (s *session) exit(err error) int {
	if err == nil {
		return 0
	}
	if status, reported := errors.AsType[exitStatus](err); reported {
		return int(status)
	}
	fmt.Fprintf(s.stderr, "%s: %s\n", s.program, report.Printable(err.Error()))
	return int(exitNoRun)
}

// columnsOf returns the width of a terminal, or 0 if w is none.
func columnsOf(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// style returns how to show text on stdout, with paths relative to the current folder.
func (s *session) style() render.Style {
	folder, _ := os.Getwd() // without it, paths stay whole
	return render.Style{Color: columnsOf(s.stdout) > 0 && os.Getenv("NO_COLOR") == "", Root: folder, Actions: os.Getenv("GITHUB_ACTIONS") == "true"}
}

// suggest returns a question about the nearest name, or "".
func suggest(name string, names []string) string {
	slices.Sort(names)
	if near := diag.Nearest(name, slices.Values(names)); near != "" {
		return fmt.Sprintf(" (did you mean %s?)", near)
	}
	return ""
}
