package workercli

import (
	"errors"
	"io"
	"log/slog"
	"time"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/pool/worker"
	"troupe/proto"
)

// serviceFlags say how a standalone worker behaves towards whoever runs it.
type serviceFlags struct {
	puppetOnly                  bool
	jobTimeout                  time.Duration
	listen, logFormat, logLevel string
}

func (s *serviceFlags) define(f *command.Flags) {
	f.BoolVar(&s.puppetOnly, "puppet-only", false, "take only the jobs for real Puppet")
	f.DurationVar(&s.jobTimeout, "job-timeout", worker.DefaultJobTimeout, "how long one job may take, whatever its dispatcher allows")
	f.StringVar(&s.listen, "listen", "", "serve /livez, /readyz and /metrics at this `ADDRESS`, such as :8080")
	s.logFormat, s.logLevel = "text", "info"
	command.Choice(f, &s.logFormat, "log-format", "the form of the log", "text", "json")
	command.Choice(f, &s.logLevel, "log-level", "debug adds a line for each job", "debug", "info", "warn", "error")
	f.Mark(command.Privileged, "listen")
}

func (s *serviceFlags) apply(config *worker.Config, log io.Writer) error {
	switch {
	case s.jobTimeout <= 0 || s.jobTimeout > 24*time.Hour:
		return errors.New("--job-timeout must be positive, and at most 24h")
	case s.puppetOnly && config.Slots[proto.Fallback] == 0:
		return errors.New("--puppet-only needs --puppet-jobs")
	case s.puppetOnly:
		delete(config.Slots, proto.Native)
	}
	var level slog.Level
	if err := level.UnmarshalText([]byte(s.logLevel)); err != nil {
		return err
	}
	options := &slog.HandlerOptions{Level: level}
	config.Listen, config.JobTimeout, config.Log = s.listen, s.jobTimeout, slog.New(slog.NewTextHandler(log, options))
	if s.logFormat == "json" {
		config.Log = slog.New(slog.NewJSONHandler(log, options))
	}
	return nil
}
