// Package serve answers Puppet's agents, in the place of a Puppet Server. docs/serving.md describes it.
//
// Catalogs are applied as root, so three things hold throughout. A client is who its verified
// certificate says, and nothing else that it sends is believed. An answer comes from one
// generation of the code. And what cannot be answered exactly goes upstream, or is an error.
package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/serve/ssldir"
)

// The limits on clients. docs/serving.md states them.
const (
	maxConnections = 8192
	maxHeaders     = 256 << 10 // a GET may carry facts
	maxBody        = 64 << 20
	idleTime       = 30 * time.Second
	bodyTime       = 2 * time.Minute
	// A client must take each piece of an answer within pieceTime.
	piece     = 64 << 10
	pieceTime = 30 * time.Second
	// drainTime is how long the requests in hand may take once the server is told to stop.
	drainTime = 5 * time.Minute
)

// Config describes a server.
type Config struct {
	// Request says how nodes are compiled. Its code is an environment path, and its globs choose the nodes that are served here.
	fleet.Request
	SSLDir, Certname string
	// Listen is for agents. Monitor, if set, is for probes and metrics.
	Listen, Monitor string
	Upstream        string
	// Tools may ask for any node's catalog, and Admins, as the server itself, may have it take new code at once.
	Tools, Admins []string
	// Settle is how long code must lie unchanged before it is taken.
	Settle time.Duration
	Log    *slog.Logger
}

// Server is ready to run.
type Server struct {
	config       Config
	service      *fleet.Service
	ssl          *ssldir.Dir
	trusted      *trustedSource
	upstream     *upstream
	environments *environments
	admission    *admission
	metrics      *metrics
	draining     atomic.Bool
}

// New checks the config, and joins the session's pool. The caller must close the server.
func New(ctx context.Context, session *fleet.Session, config Config) (_ *Server, err error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	files := ssldir.In(paths.Absolute(config.SSLDir), config.Certname)
	config.complete(files)
	s := &Server{config: config, admission: newAdmission()}
	if s.ssl, err = ssldir.Open(files, max(1, runtime.GOMAXPROCS(0)/2), s.logReload); err != nil {
		return nil, fmt.Errorf("--ssldir: %w", err)
	}
	s.upstream = &upstream{url: config.Upstream, clientTLS: s.ssl.ClientConfig}
	if s.trusted, err = newTrustedSource(&config); err != nil {
		return nil, err
	}
	// The engine would decline the setting, as only a server can honour it.
	config.Code.Settings = maps.Clone(config.Code.Settings)
	delete(config.Code.Settings, externalSetting)
	if s.service, err = session.Service(ctx, config.Request, files.Key); err != nil {
		return nil, err
	}
	s.environments = newEnvironments(s.service, filepath.SplitList(config.Code.EnvironmentPath), config.Settle, config.Log)
	s.metrics = newMetrics(s)
	return s, nil
}

func (c *Config) check() error {
	switch {
	case c.Code.EnvironmentPath == "":
		return errors.New("--environmentpath is missing: name the folder that holds the environments")
	case c.SSLDir == "" || c.Certname == "":
		return errors.New("--ssldir and --certname are needed, to find the server's certificate")
	case c.Settle < 0:
		return errors.New("--settle cannot be negative")
	}
	for _, folder := range filepath.SplitList(c.Code.EnvironmentPath) {
		if err := paths.WantFolder("--environmentpath", folder); err != nil {
			return err
		}
	}
	if c.Upstream != "" {
		address, err := url.Parse(c.Upstream)
		if err != nil || address.Scheme != "https" || address.Host == "" || address.User != nil || len(address.RequestURI()) > 1 {
			return errors.New("--upstream: expected a URL such as https://puppet.example.com:8140")
		}
		c.Upstream = "https://" + address.Host
	}
	return inventory.Selection(c.Nodes.Globs).Check()
}

// complete fills in what a Puppet Server knows by itself.
func (c *Config) complete(files ssldir.Files) {
	facts := ownFacts(c.Certname)
	maps.Copy(facts, c.Code.ServerFacts)
	c.Code.ServerFacts = facts
	if db := &c.Nodes.Site.PuppetDB; db.Secure() {
		db.CA = cmp.Or(db.CA, files.Authorities)
		if db.Cert+db.Key == "" {
			db.Cert, db.Key = files.Certificate, files.Key
		}
	}
}

func ownFacts(certname string) map[string]string {
	facts := map[string]string{"servername": certname}
	addresses, _ := net.InterfaceAddrs() // a server without one has no such fact
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			name := "serverip"
			if network.IP.To4() == nil {
				name = "serverip6"
			}
			facts[name] = cmp.Or(facts[name], network.IP.String())
		}
	}
	return facts
}

// optionalFile gives nothing for a file that is not there, unless it was asked for by name.
func optionalFile(named, fallback string) (string, []byte, error) {
	file := cmp.Or(named, fallback)
	content, err := os.ReadFile(file)
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return file, content, err
}

func (s *Server) logReload(err error) {
	if err != nil {
		s.config.Log.Error("the ssldir has changed, but its earlier files stay in use", "reason", err.Error())
	} else {
		s.config.Log.Info("the ssldir has been read again")
	}
}

// Reload takes the code as it is now.
func (s *Server) Reload() { s.environments.flush("") }

// Run serves until ctx ends, and then finishes the requests in hand.
func (s *Server) Run(ctx context.Context) error {
	listener, err := net.Listen("tcp", s.config.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	if s.config.Monitor != "" {
		stop, err := s.monitor(s.config.Monitor)
		if err != nil {
			return fmt.Errorf("--monitor: %w", err)
		}
		defer stop()
	}
	agents := &http.Server{
		Handler: s, MaxHeaderBytes: maxHeaders, ReadHeaderTimeout: ssldir.HandshakeTime, ReadTimeout: bodyTime, IdleTimeout: idleTime,
		DisableGeneralOptionsHandler: true,
		// Most of these are the handshakes that a balancer's probes never begin.
		ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
	}
	ended := make(chan error, 1)
	go func() {
		ended <- agents.Serve(tls.NewListener(netutil.LimitListener(listener, maxConnections), s.ssl.ServerConfig()))
	}()
	s.config.Log.Info("serving", "address", listener.Addr().String(), "certname", s.config.Certname)
	sweeps := time.NewTicker(time.Minute)
	defer sweeps.Stop()
	for {
		select {
		case err := <-ended:
			return err
		case <-sweeps.C:
			s.environments.dropIdle()
		case <-ctx.Done():
			return s.drain(agents)
		}
	}
}

func (s *Server) drain(agents *http.Server) error {
	s.draining.Store(true)
	s.config.Log.Info("finishing the requests in hand")
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	if err := agents.Shutdown(ctx); err != nil {
		return errors.Join(fmt.Errorf("some requests had not ended after %v", drainTime), agents.Close())
	}
	return nil
}

// Close frees what New took.
func (s *Server) Close() { s.service.Close() }
