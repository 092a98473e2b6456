package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"troupe/pkg/internal/input/puppetdb"
)

// The values of --exports.
const (
	exportsStored = "puppetdb"
	exportsFleet  = "fleet"
)

// siteFlags say how to reach PuppetDB, and where nodes find the exports of others.
type siteFlags struct {
	server    puppetdb.Config
	tokenFile string
	filter    puppetdb.Filter
	exports   string
}

func (s *siteFlags) define(f *flagSet) {
	f.group("PuppetDB")
	f.StringVar(&s.server.URL, "puppetdb", "", "the `URL` to ask for nodes, exports and queries")
	f.StringVar(&s.filter.Query, "query", "", "only the nodes that this `PQL` query or condition gives")
	f.StringArrayVar(&s.filter.Classes, "class", nil, "only the nodes whose last catalog has the class `NAME`; repeatable")
	s.exports = exportsStored
	choice(f, &s.exports, "exports", "fleet has nodes collect what the run's other nodes export", exportsStored, exportsFleet)
	f.StringVar(&s.server.CA, "puppetdb-ca", "", "the `FILE` with the authority that signed PuppetDB's certificate")
	f.StringVar(&s.server.Cert, "puppetdb-cert", "", "the `FILE` with a client certificate")
	f.StringVar(&s.server.Key, "puppetdb-key", "", "the `FILE` with that certificate's key")
	f.StringVar(&s.server.Token, "puppetdb-token", "", "a `TOKEN`, which is safer in a variable or a file")
	f.StringVar(&s.tokenFile, "puppetdb-token-file", "", "the `FILE` with a token")
	f.DurationVar(&s.server.Timeout, "puppetdb-timeout", time.Minute, "how long one request may take")
	files := []string{"puppetdb-ca", "puppetdb-cert", "puppetdb-key", "puppetdb-token-file"}
	f.mark(privileged|readsPath, files...)
	f.mark(privileged, "puppetdb", "puppetdb-token")
}

// client returns nil if there is no PuppetDB.
func (s *siteFlags) client() (*puppetdb.Client, error) {
	config := s.server
	switch {
	case config.URL == "" && !s.filter.IsZero():
		return nil, errors.New("--query and --class need --puppetdb")
	case config.URL == "":
		return nil, nil
	case config.Timeout <= 0:
		return nil, errors.New("--puppetdb-timeout must be positive")
	case config.Token != "" && s.tokenFile != "":
		return nil, errors.New("--puppetdb-token rules out --puppetdb-token-file")
	case s.tokenFile != "":
		text, err := os.ReadFile(s.tokenFile)
		if err != nil {
			return nil, fmt.Errorf("--puppetdb-token-file: %w", err)
		}
		config.Token = string(text)
	}
	config.Token, config.Pause = strings.TrimSpace(config.Token), 250*time.Millisecond
	client, err := puppetdb.New(config)
	if err != nil {
		return nil, fmt.Errorf("--puppetdb: %w", err)
	}
	return client, nil
}
