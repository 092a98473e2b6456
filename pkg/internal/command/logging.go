package command

import (
	"io"
	"log/slog"
)

// Logging is the log of a program that keeps running.
type Logging struct{ format, level string }

// Define declares the flags. Step is what the level debug adds a line for.
func (l *Logging) Define(f *Flags, step string) {
	l.format, l.level = "text", "info"
	Choice(f, &l.format, "log-format", "the form of the log", "text", "json")
	Choice(f, &l.level, "log-level", "debug adds a line for each "+step, "debug", "info", "warn", "error")
}

// Logger returns the log that the flags ask for.
func (l *Logging) Logger(to io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(l.level)) // it is one of the choices
	if l.format == "json" {
		return slog.New(slog.NewJSONHandler(to, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(to, &slog.HandlerOptions{Level: level}))
}
