package puppetdb

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/host"
)

// Exports returns the JSON rows of the resources of a type, such as "File", that
// active nodes export, in any environment.
func (c *Client) Exports(ctx context.Context, typeName string) ([]byte, error) {
	return c.ask(ctx, list{"from", "resources", list{
		"extract", list{"certname", "type", "title", "tags", "parameters"},
		list{"and", list{"=", "type", typeName}, list{"=", "exported", true}},
	}})
}

type resourceRow struct {
	Certname, Type, Title, File string
	Line                        int
	Exported                    bool
	Tags                        []string
	Parameters                  json.RawMessage
}

func (r *resourceRow) resource() (catalog.Resource, error) {
	resource := catalog.Resource{Type: r.Type, Title: r.Title, Tags: r.Tags, File: r.File, Line: r.Line, Exported: r.Exported}
	if r.Parameters == nil {
		return resource, nil
	}
	parameters, err := catalog.DecodeValue(r.Parameters, catalog.JSON)
	if err != nil {
		return resource, fmt.Errorf("the parameters of %s: %w", resource.Ref(), err)
	}
	resource.Parameters, _ = parameters.(catalog.Hash) // or null
	return resource, nil
}

// ParseExports reads what Client.Exports gives. PuppetDB states no order, so they are sorted.
func ParseExports(answer []byte) ([]host.Export, error) {
	var found []resourceRow
	err := json.Unmarshal(answer, &found)
	exports := make([]host.Export, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		exports[i].Node = found[i].Certname
		exports[i].Resource, err = found[i].resource()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the exports in PuppetDB: %w", err)
	}
	SortExports(exports)
	return exports, nil
}

// SortExports puts exports in the order in which they are collected: by node, then by title.
func SortExports(exports []host.Export) {
	slices.SortFunc(exports, func(a, b host.Export) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Resource.Title, b.Resource.Title))
	})
}
