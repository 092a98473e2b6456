package queue

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Options say how to reach a NATS server. The names are those of the nats command.
type Options struct {
	// URL names a server, or several with commas between. It may hold a user and password.
	URL string
	// User without Password is a token.
	User, Password string
	// Creds, NKey, TLSCert, TLSKey and TLSCA are files.
	Creds, NKey            string
	TLSCert, TLSKey, TLSCA string
	// TLSFirst shakes hands before the server has said anything.
	TLSFirst bool
	// Domain is that of the JetStream that holds the pool, if it is not the server's own, as with a leaf node.
	Domain string
}

func (o Options) apiPrefix() string {
	if o.Domain == "" {
		return jetstream.DefaultAPIPrefix
	}
	return "$JS." + o.Domain + ".API."
}

// Address is the URL without its secrets.
func (o Options) Address() string {
	var servers []string
	// What precedes the last "@" could be part of a password, even if it holds a comma.
	rest := o.URL
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		scheme, _, found := strings.Cut(rest[:at], "://")
		rest = rest[at+1:]
		if found && !strings.Contains(scheme, ":") {
			rest = scheme + "://" + rest
		}
	}
	for server := range strings.SplitSeq(rest, ",") {
		servers = append(servers, strings.TrimSpace(server))
	}
	return strings.Join(servers, ",")
}

func (o Options) security() ([]nats.Option, error) {
	var options []nats.Option
	switch {
	case strings.ContainsAny(o.Domain, ".*> \t\r\n"):
		return nil, errors.New("--js-domain must be one word, without dots")
	case o.Password != "" && o.User == "":
		return nil, errors.New("--password needs --user")
	case o.Password != "":
		options = append(options, nats.UserInfo(o.User, o.Password))
	case o.User != "":
		options = append(options, nats.Token(o.User))
	}
	if o.Creds != "" && o.NKey != "" {
		return nil, errors.New("give --creds or --nkey, not both")
	}
	if o.Creds != "" {
		options = append(options, named("--creds", nats.UserCredentials(o.Creds)))
	}
	if o.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(o.NKey)
		if err != nil {
			return nil, fmt.Errorf("--nkey: %w", err)
		}
		options = append(options, option)
	}
	if (o.TLSCert == "") != (o.TLSKey == "") {
		return nil, errors.New("--tlscert and --tlskey go together")
	}
	if o.TLSCert != "" {
		options = append(options, named("--tlscert", nats.ClientCert(o.TLSCert, o.TLSKey)))
	}
	if o.TLSCA != "" {
		options = append(options, named("--tlsca", nats.RootCAs(o.TLSCA)))
	}
	if o.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	return options, nil
}

// named puts a flag's name before the option's error.
func named(flag string, option nats.Option) nats.Option {
	return func(options *nats.Options) error {
		if err := option(options); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		return nil
	}
}
