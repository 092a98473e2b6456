package puppetdb

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"time"
)

// A Command stores something, as PuppetDB's terminus would.
type Command struct {
	Name     string
	version  int
	certname string
	time     time.Time
	body     []byte
}

// Run says who made what a command stores, and when. Of two commands for one node, PuppetDB keeps the later.
type Run struct {
	Producer    string    `msgpack:"producer"`
	Time        time.Time `msgpack:"time"`
	Transaction string    `msgpack:"transaction,omitempty"`
	Job         string    `msgpack:"job,omitempty"`
}

func wireTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000000Z") }

// Submit returns once PuppetDB has queued the command.
func (c *Client) Submit(ctx context.Context, command *Command) error {
	query := url.Values{
		"command": {command.Name}, "version": {strconv.Itoa(command.version)}, "certname": {command.certname},
		"producer-timestamp": {command.time.UTC().Format("2006-01-02T15:04:05.000Z")},
	}
	_, err := c.exchange(ctx, message{path: "/pdb/cmd/v1?" + query.Encode(), body: command.body, opens: "{"})
	if refusal, ok := errors.AsType[*QueryError](err); ok {
		return errors.New("PuppetDB refuses " + command.Name + ": " + refusal.Message)
	}
	return err
}

// ReplaceFacts stores a hash of facts, with $trusted in the place of any fact of that name.
func ReplaceFacts(certname, environment string, facts, trusted json.RawMessage, run Run) (*Command, error) {
	body := struct {
		Certname    string                     `json:"certname"`
		Environment string                     `json:"environment"`
		Producer    string                     `json:"producer"`
		Time        string                     `json:"producer_timestamp"`
		Values      map[string]json.RawMessage `json:"values"`
		Packages    json.RawMessage            `json:"package_inventory,omitempty"`
	}{Certname: certname, Environment: environment, Producer: run.Producer, Time: wireTime(run.Time)}
	if err := json.Unmarshal(facts, &body.Values); err != nil {
		return nil, err
	}
	const inventoryFact = "_puppet_inventory_1"
	var inventory struct{ Packages json.RawMessage }
	_ = json.Unmarshal(body.Values[inventoryFact], &inventory) // if it is no hash, it has no packages
	delete(body.Values, inventoryFact)
	body.Values["trusted"], body.Packages = trusted, inventory.Packages
	text, err := json.Marshal(&body)
	return &Command{"replace_facts", 5, certname, run.Time, text}, err
}

// Facts returns the hash of a node's facts, or nil if it has none.
func (c *Client) Facts(ctx context.Context, certname string) (json.RawMessage, error) {
	found, err := rows[struct{ Facts json.RawMessage }](ctx, c, list{"from", "inventory", list{"extract", list{"facts"}, list{"=", "certname", certname}}})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0].Facts, nil
}
