package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/internal/pool/queue"
	"troupe/pkg/internal/report"
)

var errNoServer = errors.New("--nats is missing: name the pool's server, such as nats://localhost:4222")

// serverFlags say how to reach a pool's NATS server.
type serverFlags struct {
	queue.Options
	wait time.Duration
}

func (s *serverFlags) define(f *flagSet, urlUsage string) {
	f.group("Pool")
	f.StringVar(&s.URL, "nats", "", urlUsage)
	f.StringVar(&s.User, "user", "", "the user's `NAME`, or a token if there is no password ($NATS_USER)")
	f.StringVar(&s.Password, "password", "", "the user's `PASSWORD`, which is safer in a variable ($NATS_PASSWORD)")
	f.StringVar(&s.Creds, "creds", "", "a credentials `FILE` ($NATS_CREDS)")
	f.StringVar(&s.NKey, "nkey", "", "the `FILE` with an NKey's seed ($NATS_NKEY)")
	f.StringVar(&s.TLSCert, "tlscert", "", "the `FILE` with a client certificate ($NATS_CERT)")
	f.StringVar(&s.TLSKey, "tlskey", "", "the `FILE` with that certificate's key ($NATS_KEY)")
	f.StringVar(&s.TLSCA, "tlsca", "", "the `FILE` with the authority that signed the server's certificate ($NATS_CA)")
	f.BoolVar(&s.TLSFirst, "tlsfirst", false, "start TLS before the server's greeting")
	f.mark(privileged, "nats", "user", "password", "creds", "nkey", "tlscert", "tlskey", "tlsca", "tlsfirst")
	f.mark(readsPath, "creds", "nkey", "tlscert", "tlskey", "tlsca")
}

// defineWait adds a dispatcher's patience. A worker waits for ever.
func (s *serverFlags) defineWait(f *flagSet, wait time.Duration, what string) {
	f.DurationVar(&s.wait, "wait", wait, fmt.Sprintf("how long to wait for %s before giving up", what))
}

// options fills in what the flags leave out from the variables of the nats command. NATS_URL is
// not among them: facts and code must not leave the machine because a variable happens to be set.
func (s *serverFlags) options() queue.Options {
	options := s.Options
	for variable, value := range map[string]*string{
		"NATS_USER": &options.User, "NATS_PASSWORD": &options.Password, "NATS_CREDS": &options.Creds, "NATS_NKEY": &options.NKey,
		"NATS_CERT": &options.TLSCert, "NATS_KEY": &options.TLSKey, "NATS_CA": &options.TLSCA,
	} {
		*value = cmp.Or(*value, os.Getenv(variable))
	}
	return options
}

func (s *serverFlags) dispatcher(notify func(string)) (dispatch.Config, error) {
	if s.wait <= 0 {
		return dispatch.Config{}, errors.New("--wait must be positive")
	}
	return dispatch.Config{Server: s.options(), Wait: s.wait, Product: productVersion(), Notify: notify}, nil
}

// admin is dispatcher, for a command that has no meaning without a server.
func (s *serverFlags) admin(session *session) (dispatch.Config, error) {
	if s.URL == "" {
		return dispatch.Config{}, errNoServer
	}
	return s.dispatcher(func(message string) {
		fmt.Fprintf(session.stderr, "%s: %s\n", session.program, report.Printable(message))
	})
}
