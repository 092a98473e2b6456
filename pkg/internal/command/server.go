package command

import (
	"cmp"
	"errors"
	"os"

	"troupe/pkg/internal/pool/queue"
)

// ErrNoServer is for a command that has no meaning without a pool.
var ErrNoServer = errors.New("--nats is missing: name the pool's server, such as nats://localhost:4222")

// Server declares how to reach a pool's NATS server.
func (f *Flags) Server(s *queue.Options, urlUsage string) {
	f.Group("Pool")
	f.StringVar(&s.URL, "nats", "", urlUsage)
	f.StringVar(&s.User, "user", "", "the user's `NAME`, or a token if there is no password ($NATS_USER)")
	f.StringVar(&s.Password, "password", "", "the user's `PASSWORD`, which is safer in a variable ($NATS_PASSWORD)")
	f.StringVar(&s.Creds, "creds", "", "a credentials `FILE` ($NATS_CREDS)")
	f.StringVar(&s.NKey, "nkey", "", "the `FILE` with an NKey's seed ($NATS_NKEY)")
	f.StringVar(&s.TLSCert, "tlscert", "", "the `FILE` with a client certificate ($NATS_CERT)")
	f.StringVar(&s.TLSKey, "tlskey", "", "the `FILE` with that certificate's key ($NATS_KEY)")
	f.StringVar(&s.TLSCA, "tlsca", "", "the `FILE` with the authority that signed the server's certificate ($NATS_CA)")
	f.BoolVar(&s.TLSFirst, "tlsfirst", false, "start TLS before the server's greeting")
	f.StringVar(&s.Domain, "js-domain", "", "the `NAME` of the JetStream domain that holds the pool, if a leaf node lies between")
	f.Mark(Privileged, "nats", "js-domain", "user", "password", "creds", "nkey", "tlscert", "tlskey", "tlsca", "tlsfirst")
	f.Mark(ReadsPath, "creds", "nkey", "tlscert", "tlskey", "tlsca")
}

// WithNATSVariables fills in what the flags leave out from the variables of the nats command. NATS_URL is
// not among them: facts and code must not leave the machine because a variable happens to be set.
func WithNATSVariables(options queue.Options) queue.Options {
	for variable, value := range map[string]*string{
		"NATS_USER": &options.User, "NATS_PASSWORD": &options.Password, "NATS_CREDS": &options.Creds, "NATS_NKEY": &options.NKey,
		"NATS_CERT": &options.TLSCert, "NATS_KEY": &options.TLSKey, "NATS_CA": &options.TLSCA,
	} {
		*value = cmp.Or(*value, os.Getenv(variable))
	}
	return options
}
