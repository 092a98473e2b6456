package cli

import (
	"errors"
	"fmt"
	"time"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/pool/dispatch"
)

// patience is a duration that must be positive.
type patience time.Duration

func (p *patience) Type() string   { return "duration" }
func (p *patience) String() string { return time.Duration(*p).String() }

func (p *patience) Set(text string) error {
	wait, err := time.ParseDuration(text)
	if err == nil && wait <= 0 {
		return errors.New("--wait must be positive")
	}
	*p = patience(wait)
	return err
}

// defineWait adds a dispatcher's patience. A worker waits for ever.
func defineWait(f *command.Flags, target *time.Duration, wait time.Duration, what string) {
	*target = wait
	f.Var((*patience)(target), "wait", fmt.Sprintf("how long to wait for %s before giving up", what))
}

// definePool declares the flags of a command that has no meaning without a server, and returns what reads them.
func definePool(f *command.Flags, wait time.Duration) func(*command.Call) (dispatch.Config, error) {
	config := dispatch.Config{Product: command.Product()}
	f.Server(&config.Server, "the `URL` of the pool's NATS server")
	defineWait(f, &config.Wait, wait, "the server")
	f.FindsConfig()
	return func(call *command.Call) (dispatch.Config, error) {
		if config.Server.URL == "" {
			return config, command.ErrNoServer
		}
		config.Server, config.Notify = command.WithNATSVariables(config.Server), call.Log
		return config, nil
	}
}
