package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"troupe/pkg/internal/command"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/serve"
)

func init() {
	register(&command.Command{Name: "serve", Summary: "answer Puppet's agents", Define: defineServe})
}

func defineServe(f *command.Flags) command.Body {
	config, how, logging := serve.Config{Request: fleet.Defaults()}, &runner{}, &command.Logging{}
	f.Group("Serving")
	f.StringVar(&config.SSLDir, "ssldir", "", "the `DIR` with the server's certificate, laid out as Puppet's")
	f.StringVar(&config.Certname, "certname", "", "the `NAME` of that certificate")
	f.StringVar(&config.Listen, "listen", ":8140", "the `ADDRESS` for agents")
	f.StringVar(&config.Upstream, "upstream", "", "the `URL` of a Puppet Server, for all that is not answered here")
	f.StringArrayVar(&config.Nodes.Globs, "node", nil, "serve only the nodes whose names match this `GLOB`; repeatable")
	f.StringArrayVar(&config.Tools, "allow-v4", nil, "let the certificate of this `NAME` ask for any node's catalog; repeatable")
	f.StringArrayVar(&config.Admins, "allow-admin", nil, "let the certificate of this `NAME` have new code taken at once; repeatable")
	f.DurationVar(&config.Settle, "settle", 3*time.Second, "how long code must lie unchanged before it is taken")
	f.StringVar(&config.Monitor, "monitor", "", "serve /livez, /readyz and /metrics at this `ADDRESS`, such as :8080")
	logging.Define(f, "redirect")
	defineClassifier(f, &config.Nodes.Classifier)
	f.Mark(command.Privileged, "ssldir", "certname", "listen", "upstream", "allow-v4", "allow-admin", "monitor")
	f.Mark(command.ReadsPath, "ssldir")
	defineCode(f, &config.Code)
	f.Group("PuppetDB")
	definePuppetDB(f, &config.Nodes.Site)
	f.Group("Compiling")
	how.defineCompiling(f, &config.Request)
	f.Group("Tracing")
	how.defineTracing(f, &config.Request)
	standIns := refuseStandIns(f)
	return func(ctx context.Context, call *command.Call) error {
		if err := standIns(); err != nil {
			return err
		}
		config.Log, how.config.LiveTrace = logging.Logger(call.Stderr), true
		session, err := how.open(&config.Request, func(message string) { config.Log.Warn(message) })
		if err != nil {
			return err
		}
		err = runServer(ctx, session, config)
		_, closeErr := session.Close()
		return errors.Join(err, closeErr)
	}
}

func runServer(ctx context.Context, session *fleet.Session, config serve.Config) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer close(hangups)
	defer signal.Stop(hangups)
	server, err := serve.New(ctx, session, config)
	if err != nil {
		return err
	}
	defer server.Close()
	go func() {
		for range hangups {
			go server.Reload() // each signal speaks of its own moment
		}
	}()
	return server.Run(ctx)
}

// refuseStandIns declares, unseen, the flags of the other commands that put something in the place of
// the real thing. A troupe.yaml or a variable that sets one then stops the server, and is not passed over.
func refuseStandIns(f *command.Flags) (check func() error) {
	theirs, unused := command.NewFlags(), fleet.Defaults()
	defineStandIns(theirs, &unused)
	defineMadeUpNodes(theirs, &unused.Nodes)
	theirs.Bool("sandbox", false, "")
	names := f.Adopt(theirs, "private", "puppetfile", "forge", "forge-token", "module-cache", "control-branch", "offline")
	return func() error {
		for _, name := range names {
			if flag := f.Lookup(name); flag.Value.String() != flag.DefValue {
				return fmt.Errorf("agents apply what is served, so serve takes no --%s, wherever it is set", name)
			}
		}
		return nil
	}
}
