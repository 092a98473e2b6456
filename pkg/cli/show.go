package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"troupe/pkg/internal/report"
	"troupe/pkg/internal/report/render"
)

func init() {
	register(&command{name: "show", arguments: "FILE [RESOURCE]", summary: "print a catalog file, some of its resources or a file's content", define: func(f *flagSet) body {
		c := &showCommand{format: "text"}
		f.StringVar(&c.resource, "resource", "", "the `RESOURCE`, such as 'File[/etc/motd]', 'File[/etc/*]' or Package")
		f.BoolVar(&c.content, "content", false, "print the resource's content as it would be on the node")
		f.BoolVar(&c.sensitive, "show-sensitive", false, "print Sensitive values in text and content; JSON always has them")
		choice(f, &c.format, "format", "the form of the output", "text", "json")
		f.Var(f.Lookup("format").Value, "report", "the same as --format")
		f.BoolVar(&c.json, "json", false, "the same as --format json")
		// TROUPE_FORMAT and TROUPE_REPORT are meant for the commands that compile.
		f.mark(commandLineOnly, "format", "report", "resource", "content", "show-sensitive", "json")
		return c.run
	}})
}

type showCommand struct {
	resource, format         string
	content, sensitive, json bool
}

func (c *showCommand) run(_ context.Context, s *session) error {
	args := s.flags.Args()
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
		fmt.Fprint(s.stdout, report.Printable(string(data)))
		return exitFailed
	}
	document, err := render.DecodeDocument(data)
	if err != nil {
		return fmt.Errorf("%s is no catalog: %w", args[0], err)
	}
	if c.resource != "" {
		if err := document.Select(c.resource); err != nil {
			s.exit(fmt.Errorf("%s: %w", args[0], err))
			return exitFailed
		}
	}
	switch {
	case c.content:
		content, err := document.Content(c.sensitive)
		if err != nil {
			return err
		}
		if columnsOf(s.stdout) > 0 {
			content = report.Printable(content)
		}
		_, err = fmt.Fprint(s.stdout, content)
		return err
	case c.json || c.format == "json":
		return document.WriteJSON(s.stdout)
	}
	return document.WriteText(s.stdout, s.style(), c.sensitive)
}
