package cli

import (
	"context"

	"troupe/pkg/internal/command"
)

func init() {
	register(&command.Command{Name: "version", Summary: "print the versions of troupe, the Puppet language and the wire protocol", Define: defineVersion})
}

func defineVersion(f *command.Flags) command.Body {
	format := "text"
	command.Choice(f, &format, "report", "the form of the output", "text", "json")
	f.Mark(command.CommandLineOnly, "report")
	return func(_ context.Context, call *command.Call) error { return command.PrintVersions(call.Stdout, format) }
}
