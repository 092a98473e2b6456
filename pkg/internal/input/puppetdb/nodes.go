package puppetdb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/value"
)

// pageSize is how many nodes' facts are asked for at once: some 5 MB.
const pageSize = 100

// Filter chooses nodes by what PuppetDB knows of them. The zero one chooses all that have facts.
type Filter struct {
	// Query gives rows with a certname. A bare condition, in PQL or JSON, is one on the inventory.
	Query string
	// Classes, if any, are those of which a node's last catalog must have one.
	Classes []string
}

// IsZero reports whether the filter chooses all nodes.
func (f Filter) IsZero() bool { return f.Query == "" && len(f.Classes) == 0 }

var (
	pqlText  = regexp.MustCompile(`(?s)"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`)
	pqlStart = regexp.MustCompile(`^\s*[a-z_]+\s*(\[[^{]*\]\s*)?\{`)
)

// wholeQuery makes a query on the inventory of a bare condition, and leaves a whole query as it is.
func wholeQuery(query string) string {
	var parts []json.RawMessage
	if isJSONForm(query) && json.Unmarshal([]byte(query), &parts) == nil && len(parts) > 0 {
		switch string(parts[0]) {
		case `"from"`:
			return query
		case `"extract"`:
			return `["from", "inventory", ` + query + "]"
		}
		return `["from", "inventory", ["extract", ["certname"], ` + query + "]]"
	}
	if isWholePQL(query) {
		return query
	}
	return "inventory[certname] { " + query + " }"
}

// isWholePQL tells a query from a condition that begins with a subquery, by where its first brace closes.
func isWholePQL(query string) bool {
	query = pqlText.ReplaceAllString(query, `""`)
	start, depth := pqlStart.FindString(query), 1
	if start == "" {
		return false
	}
	rest := query[len(start):]
	for i, r := range rest {
		switch r {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return strings.TrimSpace(rest[i+1:]) == ""
		}
	}
	return true // PuppetDB says what it lacks
}

// Names returns the sorted names of the active nodes that have facts and pass the filter.
func (c *Client) Names(ctx context.Context, filter Filter) ([]string, error) {
	queries := []string{`["from", "inventory", ["extract", ["certname"]]]`}
	if filter.Query != "" {
		queries = append(queries, wholeQuery(filter.Query))
	}
	if len(filter.Classes) > 0 {
		titles := list{"or"}
		for _, class := range filter.Classes {
			titles = append(titles, list{"=", "title", value.ClassTitle(strings.ToLower(strings.TrimPrefix(class, "::")))})
		}
		query, err := json.Marshal(list{"from", "resources", list{"extract", list{"certname"}, list{"and", list{"=", "type", "Class"}, titles}}})
		if err != nil {
			return nil, err
		}
		queries = append(queries, string(query))
	}
	var names []string
	for i, query := range queries {
		found, err := c.certnames(ctx, query)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			found = slices.DeleteFunc(found, func(name string) bool {
				_, chosen := slices.BinarySearch(names, name)
				return !chosen
			})
		}
		names = found
	}
	return names, nil
}

func (c *Client) certnames(ctx context.Context, query string) ([]string, error) {
	answer, err := c.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	var found []struct{ Certname string }
	if err := json.Unmarshal(answer, &found); err != nil {
		return nil, fmt.Errorf("cannot read the answer of PuppetDB at %s: %w", c, err)
	}
	names := make([]string, len(found))
	for i, row := range found {
		names[i] = row.Certname
		if row.Certname == "" {
			return nil, errors.New("the query's rows have no certname, so they choose no nodes")
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Fleet is some of PuppetDB's nodes. Their facts are asked for by name, a page at
// a time, so a node that joins or leaves meanwhile cannot shift another off its page.
type Fleet struct {
	client *Client
	names  []string
}

// Fleet returns the nodes of those names.
func (c *Client) Fleet(names []string) *Fleet { return &Fleet{c, names} }

// Len returns the number of nodes.
func (f *Fleet) Len() int { return len(f.names) }

// Narrow implements inventory.Narrower.
func (f *Fleet) Narrow(wanted map[string]bool) inventory.Source {
	return &Fleet{f.client, slices.DeleteFunc(slices.Clone(f.names), func(name string) bool { return !wanted[name] })}
}

// Nodes reads the nodes in the order of their names.
func (f *Fleet) Nodes(ctx context.Context) iter.Seq2[*inventory.Node, error] {
	return func(yield func(*inventory.Node, error) bool) {
		for names := range slices.Chunk(f.names, pageSize) {
			page, err := f.client.page(ctx, names)
			if err != nil {
				yield(nil, fmt.Errorf("cannot read the facts of %s and the nodes after it: %w", names[0], err))
				return
			}
			for _, node := range page {
				if !yield(node, nil) {
					return
				}
			}
		}
	}
}

func (c *Client) page(ctx context.Context, names []string) ([]*inventory.Node, error) {
	// A node that was deactivated since it was listed is still this run's.
	found, err := rows[json.RawMessage](ctx, c, list{"from", "inventory", list{
		"extract", list{"certname", "environment", "facts", "trusted"},
		list{"and", list{"in", "certname", list{"array", names}}, list{"=", "node_state", "any"}},
	}})
	if err != nil {
		return nil, err
	}
	byName := make(map[string]*inventory.Node, len(found))
	for _, text := range found {
		var row struct{ Certname, Environment string }
		if err := json.Unmarshal(text, &row); err != nil {
			return nil, fmt.Errorf("cannot read the answer of PuppetDB at %s: %w", c, err)
		}
		node := &inventory.Node{Name: row.Certname, Environment: row.Environment, Facts: text, Origin: c.String(), Err: inventory.CheckName(row.Certname)}
		if len(text) > inventory.MaxFacts {
			node.Facts, node.Err = nil, diag.Errorf(diag.Input, "the facts in PuppetDB are larger than %d MiB", inventory.MaxFacts>>20)
		}
		byName[row.Certname] = node
	}
	page := make([]*inventory.Node, len(names))
	for i, name := range names {
		if page[i] = byName[name]; page[i] == nil {
			return nil, fmt.Errorf("PuppetDB at %s listed %s, and then gave no facts for it", c, name)
		}
	}
	return page, nil
}
