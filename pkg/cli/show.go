package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/render"
)

func init() {
	register(&command.Command{Name: "show", Arguments: "FILE [RESOURCE]", Summary: "print a catalog file, some of its resources or a file's content", Define: func(f *command.Flags) command.Body {
		c := &showCommand{format: "text"}
		f.StringVar(&c.resource, "resource", "", "the `RESOURCE`, such as 'File[/etc/motd]', 'File[/etc/*]' or Package")
		f.BoolVar(&c.content, "content", false, "print the resource's content as it would be on the node")
		f.BoolVar(&c.sensitive, "show-values", false, "print Sensitive values in text and content; JSON always has them")
		f.BoolVar(&c.sensitive, "show-sensitive", false, "the same as --show-values")
		command.Choice(f, &c.format, "format", "the form of the output", "text", "json")
		f.Var(f.Lookup("format").Value, "report", "the same as --format")
		f.BoolVar(&c.json, "json", false, "the same as --format json")
		// TROUPE_FORMAT and TROUPE_REPORT are meant for the commands that compile.
		f.Mark(command.CommandLineOnly, "format", "report", "resource", "content", "show-values", "show-sensitive", "json")
		return c.run
	}})
}

type showCommand struct {
	resource, format         string
	content, sensitive, json bool
}

func (c *showCommand) run(_ context.Context, call *command.Call) error {
	args := call.Flags.Args()
	switch {
	case len(args) == 2 && c.resource == "":
		c.resource = args[1]
	case len(args) != 1:
		return errors.New("expected a catalog's file, and at most one resource; see dispatcher show --help")
	}
	data, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	if filepath.Ext(args[0]) == ".error" {
		fmt.Fprint(call.Stdout, report.Printable(string(data)))
		return command.ExitFailed
	}
	document, err := render.DecodeDocument(data)
	if err != nil {
		return fmt.Errorf("%s is no catalog: %w", args[0], err)
	}
	if c.resource != "" {
		if err := document.Select(c.resource); err != nil {
			call.Exit(fmt.Errorf("%s: %w", args[0], err))
			return command.ExitFailed
		}
	}
	switch {
	case c.content:
		content, err := document.Content(c.sensitive)
		if err != nil {
			return err
		}
		if columnsOf(call.Stdout) > 0 {
			content = report.Printable(content)
		}
		_, err = fmt.Fprint(call.Stdout, content)
		return err
	case c.json || c.format == "json":
		return document.WriteJSON(call.Stdout)
	}
	return document.WriteText(call.Stdout, styleOf(call.Stdout), c.sensitive)
}
