package serve

import (
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"troupe/pkg/internal/input/puppetdb"
)

// submit has the agent ask again if PuppetDB cannot be reached, so that a restart of it loses nothing.
func (c *call) submit(command *puppetdb.Command) error {
	if err := c.service.PuppetDB().Submit(c.ctx, command); err != nil {
		// PuppetDB may quote what it was sent.
		failure := &refusal{code: http.StatusServiceUnavailable, kind: "RUNTIME_ERROR", message: err.Error(), logged: "PuppetDB did not take " + command.Name}
		if puppetdb.Lasting(err) {
			failure.code = http.StatusInternalServerError
		}
		return failure
	}
	return nil
}

func (c *call) storeFacts(o *order) error {
	if c.service.PuppetDB() == nil {
		return nil
	}
	command, err := puppetdb.ReplaceFacts(o.node, o.environment, o.facts, o.trusted, c.thisRun())
	if err != nil {
		return badBody("the facts", err)
	}
	return c.submit(command)
}

func (c *call) thisRun() puppetdb.Run {
	return puppetdb.Run{Producer: c.config.Certname, Time: time.Now()}
}

// keep reads a document that an agent wants kept. One that nothing here would keep goes upstream, if it can.
func (c *call) keep(what string, kept bool, store func(body []byte) error) error {
	if !kept && c.config.Upstream != "" {
		return elsewhere("the upstream server keeps the %s", what)
	}
	if kind, _, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type")); kind != plainJSON && kind != "text/pson" {
		return elsewhere("this server reads the %s only in JSON", what)
	}
	if err := checkEnvironment(c.query.Get("environment")); err != nil {
		return err
	}
	release, err := c.admit()
	if err != nil {
		return err
	}
	defer release()
	body, err := c.body()
	if err == nil {
		err = store(body)
	}
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, plainJSON, []byte("[]"))
}

func (c *call) facts() error {
	return c.keep("facts", c.service.PuppetDB() != nil, func(body []byte) (err error) {
		o := &order{node: c.client, environment: c.query.Get("environment")}
		if o.facts, err = factsOf(body, o.node); err != nil {
			return err
		}
		if o.trusted, err = c.trusted.of(c.ctx, c.certificate); err != nil {
			return err
		}
		return c.storeFacts(o)
	})
}

func (c *call) report() error {
	// Any other processor of reports is Ruby that a Puppet Server runs.
	processors := strings.FieldsFunc(c.config.Code.Settings["reports"], func(r rune) bool { return r == ',' || r == ' ' })
	foreign := slices.ContainsFunc(processors, func(name string) bool { return name != "puppetdb" && name != "none" })
	return c.keep("report", c.service.PuppetDB() != nil && !foreign, func(body []byte) error {
		report, err := puppetdb.ParseReport(body)
		if err != nil {
			return badBody("the report", err)
		} else if report.Host != c.client {
			return forbidden("the certificate of %q may not report for %q", c.client, report.Host)
		}
		c.config.Log.Info("reported", "node", c.client, "status", report.Outcome())
		if c.service.PuppetDB() == nil {
			return nil
		}
		command, err := report.Command(c.thisRun())
		if err != nil {
			return badBody("the report", err)
		}
		return c.submit(command)
	})
}
