// Package command is what troupe's two programs share: flags, with their TROUPE_*
// variables and troupe.yaml, the rules of trust in that file, usage and exit statuses.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"troupe/pkg/internal/report"
)

// An ExitStatus is an error that has been reported already.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// The statuses that both programs have.
const (
	ExitFailed ExitStatus = 1 // a node or a check failed
	ExitNoRun  ExitStatus = 2 // the run itself could not be made; any other error means this too
)

// Command is a program, or one of its commands.
type Command struct {
	Name      string // empty for a program that has no others
	Arguments string // as the usage shows them; a command without this takes none
	Summary   string
	// Define declares the command's flags and returns its body. It has no other effect.
	Define func(*Flags) Body
}

// Body does a command's work. Its context ends when the program is interrupted.
type Body func(context.Context, *Call) error

// Call is one use of a command.
type Call struct {
	Program        string
	Stdout, Stderr io.Writer

	// Run sets these.
	Args   []string
	Flags  *Flags
	Config *Config
	Notes  []string // on the configuration, for the report
}

// Run runs a command and returns the program's exit status.
func (c *Call) Run(command *Command, args []string) int { return c.Exit(c.run(command, args)) }

func (c *Call) run(command *Command, args []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, which is a bug in troupe: %v", cause)
		}
	}()
	c.Args, c.Flags = args, NewFlags()
	body, name := command.Define(c.Flags), strings.TrimSpace(c.Program+" "+command.Name)
	switch err := c.Flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		summary := strings.ToUpper(command.Summary[:1]) + command.Summary[1:]
		fmt.Fprintf(c.Stdout, "%s.\n\nUsage: %s\n", summary, strings.TrimSpace(name+" [flags] "+command.Arguments))
		c.Flags.describe(c.Stdout)
		return nil
	case err != nil:
		return fmt.Errorf("%w; see %s --help", c.Flags.explain(err), name)
	case command.Arguments == "" && c.Flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; see %s --help", c.Flags.Arg(0), name)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := c.completeFlags(ctx); err != nil {
		return err
	}
	if err := c.checkLinks(); err != nil {
		return err
	}
	return body(ctx, c)
}

// Exit reports an error, unless that is done, and returns the exit status for it.
func (c *Call) Exit(err error) int {
	if err == nil {
		return 0
	}
	if status, reported := errors.AsType[ExitStatus](err); reported {
		return int(status)
	}
	c.Log(err.Error())
	return int(ExitNoRun)
}

// Log writes a message to stderr.
func (c *Call) Log(message string) { fmt.Fprintln(c.Stderr, c.LogLine(message)) }

// LogLine is what Log writes.
func (c *Call) LogLine(message string) string { return c.Program + ": " + report.Printable(message) }
