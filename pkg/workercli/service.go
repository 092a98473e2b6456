package workercli

import (
	"errors"
	"io"
	"time"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/pool/worker"
	"troupe/proto"
)

// serviceFlags say how a standalone worker behaves towards whoever runs it.
type serviceFlags struct {
	puppetOnly bool
	jobTimeout time.Duration
	listen     string
	logging    command.Logging
}

func (s *serviceFlags) define(f *command.Flags) {
	f.BoolVar(&s.puppetOnly, "puppet-only", false, "take only the jobs for real Puppet")
	f.DurationVar(&s.jobTimeout, "job-timeout", worker.DefaultJobTimeout, "how long one job may take, whatever its dispatcher allows")
	f.StringVar(&s.listen, "listen", "", "serve /livez, /readyz and /metrics at this `ADDRESS`, such as :8080")
	s.logging.Define(f, "job")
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
	config.Listen, config.JobTimeout, config.Log = s.listen, s.jobTimeout, s.logging.Logger(log)
	return nil
}
