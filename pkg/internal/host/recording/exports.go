package recording

import (
	"encoding/json"
	"maps"
	"slices"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/host"
)

// encodeExports writes a hash of nodes, each with its resources as a catalog has them.
func encodeExports(exports []host.Export) (JSON, error) {
	byNode := map[string][]json.RawMessage{}
	for _, export := range exports {
		resource, err := catalog.Encode(export.Resource, catalog.JSON)
		if err != nil {
			return "", err
		}
		byNode[export.Node] = append(byNode[export.Node], resource)
	}
	text, err := json.Marshal(byNode)
	return JSON(text), err
}

func decodeExports(text JSON) (exports []host.Export, err error) {
	var byNode map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &byNode); err != nil {
		return nil, err
	}
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		resources, err := catalog.DecodeResources(byNode[node])
		if err != nil {
			return nil, err
		}
		for _, resource := range resources {
			exports = append(exports, host.Export{Node: node, Resource: resource})
		}
	}
	return exports, nil
}
