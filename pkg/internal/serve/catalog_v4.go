package serve

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/input/puppetdb"
)

// toolRequest is the body of /puppet/v4/catalog.
type toolRequest struct {
	Certname    string `json:"certname"`
	Environment string `json:"environment"`
	Persistence struct {
		Facts   *bool `json:"facts"`
		Catalog *bool `json:"catalog"`
	} `json:"persistence"`
	Facts       values `json:"facts"`
	Trusted     values `json:"trusted_facts"`
	Transaction string `json:"transaction_uuid"`
	Job         string `json:"job_id"`
	Options     struct {
		PreferRequested bool   `json:"prefer_requested_environment"`
		CaptureLogs     bool   `json:"capture_logs"`
		LogLevel        string `json:"log_level"`
	} `json:"options"`
}

type values struct {
	Values json.RawMessage `json:"values"`
}

// toolCatalog compiles any node for a tool, which is trusted to say what the node's certificate would.
func (c *call) toolCatalog() (err error) {
	end, err := c.beginCatalog()
	if err != nil {
		return err
	}
	defer func() { end(err) }()
	asked, err := c.readToolRequest()
	if err != nil {
		return err
	}
	o, err := c.toolsOrder(asked)
	if err != nil {
		return err
	}
	node, environment, err := c.classify(o)
	if err != nil {
		return err
	}
	if asked.Options.PreferRequested {
		environment = o.environment
	}
	served, err := c.compile(o, node, environment, catalog.Msgpack)
	if err != nil {
		return err
	}
	defer served.Release()
	answer, err := toolAnswer(served, asked)
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, plainJSON, answer)
}

func (c *call) readToolRequest() (*toolRequest, error) {
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	asked, decoder := &toolRequest{}, json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(asked); err != nil {
		return nil, badBody("the request", err)
	}
	if asked.Certname == "" || asked.Persistence.Facts == nil || asked.Persistence.Catalog == nil {
		return nil, badRequest("the request needs certname, environment, and persistence with facts and catalog")
	}
	if err := checkEnvironment(asked.Environment); err != nil {
		return nil, err
	}
	return asked, c.wantServed(asked.Certname)
}

func (c *call) toolsOrder(asked *toolRequest) (o *order, err error) {
	o = &order{
		node: asked.Certname, environment: asked.Environment, facts: asked.Facts.Values, trusted: asked.Trusted.Values,
		storeFacts: *asked.Persistence.Facts, storeCatalog: *asked.Persistence.Catalog,
		run: puppetdb.Run{Transaction: asked.Transaction, Job: asked.Job},
	}
	if o.facts == nil {
		if c.service.PuppetDB() == nil {
			return nil, elsewhere("the request has no facts, and there is no --puppetdb to ask for them")
		}
		if o.facts, err = c.service.StoredFacts(c.ctx, o.node); err != nil {
			return nil, err
		} else if o.facts == nil {
			o.facts = []byte("{}")
		}
	}
	if err := checkFacts(o.facts); err != nil {
		return nil, err
	}
	if o.trusted == nil {
		var facts map[string]json.RawMessage
		if err := json.Unmarshal(o.facts, &facts); err != nil {
			return nil, badBody("the facts", err)
		}
		o.trusted = facts["trusted"]
	}
	if len(o.trusted) == 0 || o.trusted[0] != '{' {
		o.trusted = []byte("{}")
	}
	return o, nil
}

// toolAnswer keeps the node's exports in its catalog, unlike an agent's.
func toolAnswer(served *fleet.Served, asked *toolRequest) ([]byte, error) {
	whole, err := catalog.Decode(served.Catalog)
	if err != nil {
		return nil, err
	}
	if served.Exports != nil {
		exports, err := catalog.DecodeResources(served.Exports)
		if err != nil {
			return nil, err
		}
		collected := map[string]bool{}
		for _, resource := range whole.Resources {
			collected[resource.Ref()] = true
		}
		whole.Resources = append(whole.Resources, slices.DeleteFunc(exports, func(export catalog.Resource) bool { return collected[export.Ref()] })...)
	}
	text, err := catalog.Encode(whole, catalog.JSON)
	if err != nil {
		return nil, err
	}
	answer := struct {
		Catalog json.RawMessage `json:"catalog"`
		Logs    []toolLog       `json:"logs,omitzero"`
	}{Catalog: text}
	if asked.Options.CaptureLogs {
		answer.Logs = toolLogs(served.Warnings, asked.Options.LogLevel)
	}
	return json.Marshal(&answer)
}

type toolLog struct {
	Level   diag.Level `json:"level"`
	Message string     `json:"message"`
	Source  string     `json:"source"`
	File    string     `json:"file,omitempty"`
	Line    int        `json:"line,omitempty"`
}

var levels = []diag.Level{"debug", "info", diag.Notice, diag.Warn, "err", "alert", "emerg", "crit"}

func toolLogs(warnings []diag.Warning, least string) []toolLog {
	logs := []toolLog{}
	for _, w := range warnings {
		if slices.Index(levels, w.Level) >= slices.Index(levels, diag.Level(least)) {
			logs = append(logs, toolLog{w.Level, w.Message, "Puppet", w.Pos.File, w.Pos.Line})
		}
	}
	return logs
}
