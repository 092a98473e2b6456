package serve

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/input/puppetdb"
)

// An order is a request for a catalog, by either route.
type order struct {
	node        string
	environment string          // the one that was asked for
	facts       json.RawMessage // a hash
	trusted     []byte
	// What is to be kept in PuppetDB.
	storeFacts, storeCatalog bool
	run                      puppetdb.Run
}

const (
	richJSON    = "application/vnd.puppet.rich+json"
	richMsgpack = "application/vnd.puppet.rich+msgpack"
)

// catalog answers an agent, in the steps of indirector/catalog/compiler.rb.
func (c *call) catalog() (err error) {
	end, err := c.beginCatalog()
	if err != nil {
		return err
	}
	defer func() { end(err) }()
	mediaType, err := c.format(richJSON, plainJSON, "text/pson", richMsgpack)
	if err != nil {
		return err
	}
	form, err := c.form()
	if err != nil {
		return err
	}
	o, err := c.agentsOrder(form)
	if err != nil {
		return err
	}
	node, environment, err := c.classify(o)
	if err != nil {
		return err
	}
	c.response.Header().Set("X-Puppet-Compiler-Name", c.config.Certname)
	format := catalog.JSON
	if mediaType == richMsgpack {
		format = catalog.Msgpack
	}
	if environment != o.environment && form.Get("check_environment") == "true" {
		return c.sendToEnvironment(environment, mediaType, format)
	}
	served, err := c.compile(o, node, environment, format)
	if err != nil {
		return err
	}
	defer served.Release()
	return c.send(http.StatusOK, mediaType, served.Catalog)
}

// beginCatalog admits a request, and starts its trace.
func (c *call) beginCatalog() (end func(error), err error) {
	release, err := c.admit()
	if err != nil {
		return nil, err
	}
	ctx, span := c.service.Trace(c.ctx, "catalog request", attribute.String("tls.client.subject", "CN="+c.client))
	c.ctx = ctx
	return func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, "") // its text could quote a secret
		}
		span.End()
		release()
	}, nil
}

// form returns the fields of the query and of the body.
func (c *call) form() (url.Values, error) {
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, badBody("the form", err)
	}
	maps.Copy(form, c.query)
	return form, nil
}

func (c *call) agentsOrder(form url.Values) (o *order, err error) {
	o = &order{
		node: c.client, environment: form.Get("environment"), storeFacts: form.Has("facts"), storeCatalog: true,
		run: puppetdb.Run{Transaction: form.Get("transaction_uuid"), Job: form.Get("job_id")},
	}
	if err := checkEnvironment(o.environment); err != nil {
		return nil, err
	}
	switch format := form.Get("facts_format"); {
	case !o.storeFacts:
		if o.facts, err = c.service.StoredFacts(c.ctx, o.node); err == nil && o.facts == nil {
			err = elsewhere("the request has no facts, and none are stored")
		}
	case format != plainJSON && format != "pson":
		err = badRequest("facts_format must be %s or pson", plainJSON)
	default:
		var document string // it is escaped twice
		if document, err = url.QueryUnescape(form.Get("facts")); err != nil {
			return nil, badBody("the facts", err)
		}
		o.facts, err = factsOf([]byte(document), o.node)
	}
	if err != nil {
		return nil, err
	}
	o.trusted, err = c.trusted.of(c.ctx, c.certificate)
	return o, err
}

// factsOf returns the values of a document of facts, which must be those of the node.
func factsOf(document []byte, node string) (json.RawMessage, error) {
	var facts struct {
		Name   string
		Values json.RawMessage
	}
	switch err := json.Unmarshal(document, &facts); {
	case err != nil:
		return nil, badBody("the facts", err)
	case facts.Name != node:
		return nil, fmt.Errorf("the facts are those of %q, not of %q", facts.Name, node)
	}
	return facts.Values, checkFacts(facts.Values)
}

func checkFacts(values json.RawMessage) error {
	switch {
	case len(values) == 0 || values[0] != '{':
		return badRequest("the facts have no hash of values")
	case len(values) > inventory.MaxFacts:
		return badRequest("the facts are larger than %d MiB", inventory.MaxFacts>>20)
	}
	return nil
}

// classify stores the facts first, since a classifier may look them up. It returns the node's own environment.
func (c *call) classify(o *order) (_ *inventory.Node, environment string, err error) {
	if o.storeFacts {
		if err := c.storeFacts(o); err != nil {
			return nil, "", err
		}
	}
	node := &inventory.Node{Name: o.node, Origin: "the request", Trusted: o.trusted}
	// With its wrapper, no hash of facts can pass for one of the other forms that facts are read in.
	node.Facts = append(append([]byte(`{"name":"","values":`), o.facts...), '}')
	named, failure := c.service.Classify(c.ctx, node)
	if failure != nil {
		return nil, "", nodeFailure(failure)
	}
	if environment = cmp.Or(named, o.environment); checkEnvironment(environment) != nil {
		return nil, "", fmt.Errorf("the classifier names the environment %q, which is no name of one", environment)
	}
	return node, environment, nil
}

// sendToEnvironment has the agent get another environment's plugins, and ask again with the facts that those give.
func (c *call) sendToEnvironment(environment, mediaType string, format catalog.Format) error {
	empty, err := catalog.Encode(catalog.Hash{
		{Key: "tags", Value: []any{}}, {Key: "name", Value: c.client}, {Key: "version"}, {Key: "code_id"}, {Key: "catalog_uuid"},
		{Key: "catalog_format", Value: int64(2)}, {Key: "environment", Value: environment},
		{Key: "resources", Value: []any{}}, {Key: "edges", Value: []any{}}, {Key: "classes", Value: []any{}},
	}, format)
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, mediaType, empty)
}

// compile gives a catalog only once PuppetDB has taken it. The caller must release it.
func (c *call) compile(o *order, node *inventory.Node, environment string, format catalog.Format) (*fleet.Served, error) {
	started := time.Now()
	g, err := c.environments.acquire(c.ctx, environment)
	if errors.Is(err, errNoEnvironment) {
		return nil, fmt.Errorf("the node belongs in the environment %s, which this server does not have", environment)
	} else if err != nil {
		return nil, err
	}
	defer g.release()
	wanted := fleet.Serving{Format: format}
	if o.storeCatalog && c.service.PuppetDB() != nil {
		o.run.Producer, o.run.Time = c.config.Certname, time.Now()
		wanted.Store = &o.run
	}
	served, err := c.service.Compile(c.ctx, g.side, node, wanted)
	switch {
	case err != nil:
		return nil, busy("%v", err)
	case served.Err != nil:
		return nil, nodeFailure(served.Err)
	case served.NoPuppetDB && c.config.Upstream != "":
		// That server may have a PuppetDB, and an agent could purge all that is not collected.
		return nil, nodeFailure(diag.Decline("collecting exported resources without --puppetdb"))
	case wanted.Store != nil:
		if err := c.submit(puppetdb.ReplaceCatalog(o.node, o.run.Time, served.Stored)); err != nil {
			return nil, err
		}
	}
	c.config.Log.Info("compiled", "node", o.node, "environment", environment, "engine", string(served.Engine),
		"resources", served.Resources, "warnings", len(served.Warnings), "ms", time.Since(started).Milliseconds())
	return served, nil
}

// node tells an agent its environment.
func (c *call) node() error {
	format, err := c.jsonFormat()
	if err != nil {
		return err
	}
	release, err := c.admit()
	if err != nil {
		return err
	}
	defer release()
	g, err := c.generation()
	if err != nil {
		return err
	}
	g.release()
	_, environment, err := c.classify(&order{node: c.client, environment: c.query.Get("environment"), facts: []byte("{}")})
	if err != nil {
		return err
	}
	return c.sendJSON(format, map[string]string{"name": c.client, "environment": environment})
}
