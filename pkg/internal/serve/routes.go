package serve

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/serve/fileserver"
)

// access is who may use a route. These are Puppet Server's default rules.
type access uint8

const (
	anyone access = iota
	anyCertificate
	ownNode // the certificate whose name is the request's key
	tools
	admins
)

type route struct {
	// path ends with a slash if a key follows it.
	path    string
	methods string
	access  access
	answer  func(*call) error
}

var routes = []route{
	{"/puppet/v3/file_metadata/", "GET", anyCertificate, (*call).fileMetadata},
	{"/puppet/v3/file_metadatas/", "GET", anyCertificate, (*call).fileListing},
	{"/puppet/v3/file_content/", "GET", anyCertificate, (*call).fileContent},
	{"/puppet/v3/catalog/", "GET POST", ownNode, (*call).catalog},
	{"/puppet/v3/node/", "GET", ownNode, (*call).node},
	{"/puppet/v3/facts/", "PUT", ownNode, (*call).facts},
	{"/puppet/v3/report/", "PUT", ownNode, (*call).report},
	{"/puppet/v4/catalog", "POST", tools, (*call).toolCatalog},
	{"/puppet-admin-api/v1/environment-cache", "DELETE", admins, (*call).flush},
	{"/status/v1/simple", "GET", anyone, (*call).status},
	{"/status/v1/simple/server", "GET", anyone, (*call).status},
	{"/status/v1/simple/master", "GET", anyone, (*call).status},
}

// name is the route's in metrics, logs and spans.
func (r *route) name() string { return strings.TrimSuffix(r.path, "/") }

// ServeHTTP takes a path as it is: cleaning it would let dots lead from one route's rule to another's answer.
func (s *Server) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	started := time.Now()
	request.Body = http.MaxBytesReader(response, request.Body, maxBody)
	c := &call{Server: s, response: response, request: request, ctx: request.Context(), query: request.URL.Query()}
	response.Header().Set("X-Puppet-Version", s.service.PuppetVersion())
	name, err := "other", elsewhere("this server does not answer for that path")
	for i := range routes {
		r := &routes[i]
		if key, below := strings.CutPrefix(request.URL.Path, r.path); below && (key == "" || strings.HasSuffix(r.path, "/")) {
			c.key = key
			name, err = r.name(), c.follow(r)
			break
		}
	}
	if err != nil {
		c.fail(name, err)
	}
	s.metrics.answered(name, c.code, time.Since(started))
}

func (c *call) follow(r *route) (err error) {
	if r.access != anyone {
		if c.certificate, err = c.ssl.Identify(c.request.TLS); err != nil {
			return forbidden("%v", err)
		}
		c.client = c.certificate.Subject.CommonName
	}
	switch {
	case !slices.Contains(strings.Fields(r.methods), c.request.Method):
		return elsewhere("this server does not answer that method there")
	case r.access == ownNode && c.key != c.client:
		return forbidden("the certificate of %q may not ask for %q", c.client, c.key)
	case r.access == tools && !slices.Contains(c.config.Tools, c.client):
		return forbidden("%q is not among those that --allow-v4 lists", c.client)
	case r.access == admins && !slices.Contains(c.config.Admins, c.client) && c.client != c.config.Certname:
		return forbidden("%q is not among those that --allow-admin lists", c.client)
	case r.access == ownNode || r.access == anyCertificate:
		if err := c.wantServed(c.client); err != nil {
			return err
		}
	}
	if r.access == anyCertificate && !fileserver.HasMount(c.key) {
		return elsewhere("this server has only the mounts of modules and plugins")
	}
	return r.answer(c)
}

func (s *Server) wantServed(node string) error {
	if !inventory.Selection(s.config.Nodes.Globs).Matches(node) {
		return elsewhere("the node %q is not among those that --node chooses", node)
	} else if failure := inventory.CheckName(node); failure != nil {
		return elsewhere("%s", failure.Message)
	}
	return nil
}

func (c *call) status() error {
	if c.draining.Load() {
		return c.send(http.StatusServiceUnavailable, plainText, []byte("stopping"))
	}
	return c.send(http.StatusOK, plainText, []byte("running"))
}

func (c *call) flush() error {
	name := c.query.Get("environment")
	if err := checkEnvironment(name); name != "" && err != nil {
		return err
	}
	c.config.Log.Info("asked to take new code", "client", c.client)
	c.environments.flush(name)
	return c.send(http.StatusNoContent, plainText, nil)
}
