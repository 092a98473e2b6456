package puppetdb

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/catalog"
)

// Catalog returns the JSON rows, one or none, of the catalog that a node last got.
func (c *Client) Catalog(ctx context.Context, certname string) ([]byte, error) {
	return c.ask(ctx, list{"from", "catalogs", list{"=", "certname", certname}})
}

// Stored is a catalog as PuppetDB keeps it, with the node's exports among its resources.
type Stored struct {
	resources []catalog.Resource
	edges     []catalog.Edge // containment only
}

type catalogRow struct {
	Resources struct{ Data []resourceRow }
	Edges     struct {
		Data []struct {
			Relationship string
			SourceType   string `json:"source_type"`
			SourceTitle  string `json:"source_title"`
			TargetType   string `json:"target_type"`
			TargetTitle  string `json:"target_title"`
		}
	}
}

// ParseCatalog reads what Client.Catalog gives. It returns nil if the node has no catalog.
func ParseCatalog(answer []byte) (*Stored, error) {
	var found []catalogRow
	if err := json.Unmarshal(answer, &found); err != nil {
		return nil, fmt.Errorf("cannot read the catalog in PuppetDB: %w", err)
	}
	if len(found) == 0 || len(found[0].Resources.Data) == 0 {
		return nil, nil
	}
	stored := &Stored{}
	for _, row := range found[0].Resources.Data {
		resource, err := row.resource()
		if err != nil {
			return nil, fmt.Errorf("cannot read the catalog in PuppetDB: %w", err)
		}
		stored.resources = append(stored.resources, resource)
	}
	for _, edge := range found[0].Edges.Data {
		if edge.Relationship == "contains" {
			stored.edges = append(stored.edges, catalog.Edge{Source: edge.SourceType + "[" + edge.SourceTitle + "]", Target: edge.TargetType + "[" + edge.TargetTitle + "]"})
		}
	}
	return stored, nil
}

// Compile is a node's new catalog, against which its stored one is read.
type Compile struct {
	Catalog *catalog.Catalog
	Exports []catalog.Resource
	// AsStored is the resources of both, as PuppetDB would keep them.
	AsStored []catalog.Resource
}

// Restore returns the catalog and the exports that the node last got, as far as
// they can be known. Whatever storing loses is taken from the new compile, and so
// shows as no change: orders, Sensitive values, and the types of rich ones. So does
// a secret for which the compile has a stand-in.
func (s *Stored) Restore(compile *Compile) (restored *catalog.Catalog, exports []catalog.Resource) {
	shown, exported, asStored := index(compile.Catalog.Resources), index(compile.Exports), index(compile.AsStored)
	containers := map[string]bool{}
	for _, edge := range s.edges {
		containers[edge.Source] = true
	}
	header := *compile.Catalog
	restored, header.Resources, header.Edges, header.Classes = &header, nil, nil, nil
	for _, old := range s.resources {
		ref := old.Ref()
		if now := cmp.Or(shown[ref].resource, exported[ref].resource); now != nil {
			old = restoreResource(&old, now, cmp.Or(asStored[ref].resource, now))
		} else {
			old.Parameters, old.Kind = withoutAddedAlias(old.Parameters, nil), kindOf(&old, containers[ref])
		}
		if old.Exported {
			exports = append(exports, old)
		}
		// PuppetDB does not say whether a node collected its own export.
		if !old.Exported || shown[ref].resource != nil && shown[ref].resource.Exported {
			restored.Resources = append(restored.Resources, old)
		}
		if old.Type == "Class" && old.Title != "main" {
			restored.Classes = append(restored.Classes, strings.ToLower(old.Title))
		}
	}
	sortLike(restored.Resources, shown)
	sortLike(exports, exported)
	restored.Edges = s.edgesAmong(index(restored.Resources), compile.Catalog.Edges)
	return restored, exports
}

type place struct {
	resource *catalog.Resource
	fromEnd  int // 0 for one that is absent
}

func index(resources []catalog.Resource) map[string]place {
	places := make(map[string]place, len(resources))
	for i := range resources {
		places[resources[i].Ref()] = place{&resources[i], len(resources) - i}
	}
	return places
}

func sortLike(resources []catalog.Resource, model map[string]place) {
	slices.SortFunc(resources, func(a, b catalog.Resource) int {
		first, second := a.Ref(), b.Ref()
		return cmp.Or(model[second].fromEnd-model[first].fromEnd, strings.Compare(first, second))
	})
}

func (s *Stored) edgesAmong(present map[string]place, model []catalog.Edge) []catalog.Edge {
	fromEnd := make(map[catalog.Edge]int, len(model))
	for i, edge := range model {
		fromEnd[edge] = len(model) - i
	}
	edges := slices.DeleteFunc(slices.Clone(s.edges), func(edge catalog.Edge) bool {
		return present[edge.Source].resource == nil || present[edge.Target].resource == nil
	})
	slices.SortFunc(edges, func(a, b catalog.Edge) int {
		return cmp.Or(fromEnd[b]-fromEnd[a], strings.Compare(a.Target, b.Target), strings.Compare(a.Source, b.Source))
	})
	return edges
}

// kindOf guesses what PuppetDB does not keep.
func kindOf(resource *catalog.Resource, contains bool) string {
	switch {
	case resource.Type == "Class" || resource.Type == "Node":
		return "unknown"
	case resource.Type != "Stage" && contains || strings.Contains(resource.Type, "::"):
		return "defined_type"
	}
	return "compilable_type"
}

func restoreResource(old, now, asStored *catalog.Resource) catalog.Resource {
	restored := *now
	restored.Exported, restored.Parameters, restored.SensitiveParameters = old.Exported, nil, nil
	unchanged := func(name string) bool {
		before, had := old.Parameters.Get(name)
		after, has := asStored.Parameters.Get(name)
		return had == has && sameStored(before, after)
	}
	for _, entry := range now.Parameters {
		if unchanged(entry.Key) {
			restored.Parameters = append(restored.Parameters, entry)
		}
	}
	for _, name := range now.SensitiveParameters {
		if unchanged(name) {
			restored.SensitiveParameters = append(restored.SensitiveParameters, name)
		}
	}
	for _, entry := range withoutAddedAlias(old.Parameters, now) {
		if !unchanged(entry.Key) {
			restored.Parameters = append(restored.Parameters, entry)
		}
	}
	return restored
}

// withoutAddedAlias takes out an alias that repeats another parameter, as the terminus adds
// one for the namevar. If what remains is the new resource's own, it takes that one's form.
func withoutAddedAlias(parameters catalog.Hash, now *catalog.Resource) catalog.Hash {
	at := slices.IndexFunc(parameters, func(entry catalog.Entry) bool { return entry.Key == "alias" })
	if at < 0 {
		return parameters
	}
	var own any
	if now != nil {
		own, _ = now.Parameters.Get("alias")
	}
	isOwn := func(alias any) bool {
		return slices.ContainsFunc(asList(own), func(other any) bool { return sameStored(alias, other) })
	}
	given := slices.DeleteFunc(slices.Clone(asList(parameters[at].Value)), func(alias any) bool {
		return !isOwn(alias) && slices.ContainsFunc(parameters, func(other catalog.Entry) bool { return other.Key != "alias" && sameStored(other.Value, alias) })
	})
	parameters = slices.Clone(parameters)
	switch parameters[at].Value = given; {
	case len(given) == 0:
		return slices.Delete(parameters, at, at+1)
	case len(given) == len(asList(own)) && !slices.ContainsFunc(given, func(alias any) bool { return !isOwn(alias) }):
		parameters[at].Value = own
	}
	return parameters
}

func asList(v any) []any {
	if items, ok := v.([]any); ok || v == nil {
		return items
	}
	return []any{v}
}

// hiddenValue is what is stored of a Sensitive inside another value: the number is Ruby's for the object.
var hiddenValue = regexp.MustCompile(`\A#<Sensitive \[value redacted\](:\d+)?>\z`)

// standIn is what a compile without keys has in place of an eyaml secret.
var standIn = regexp.MustCompile(`eyaml-placeholder-[0-9a-f]{16}`)

// fitsStandIns reports whether some secrets would make the new text the old one.
func fitsStandIns(before, after string) bool {
	parts := standIn.Split(after, -1)
	if len(parts) < 2 {
		return false
	}
	rest, fits := strings.CutPrefix(before, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if fits {
			_, rest, fits = strings.Cut(rest, part)
		}
	}
	return fits && strings.HasSuffix(rest, parts[len(parts)-1])
}

// sameStored compares an old value with a new one.
func sameStored(a, b any) bool {
	switch a := a.(type) {
	case string:
		text, ok := b.(string)
		return ok && (a == text || hiddenValue.MatchString(a) && hiddenValue.MatchString(text) || fitsStandIns(a, text))
	case []any:
		items, ok := b.([]any)
		return ok && slices.EqualFunc(a, items, sameStored)
	case catalog.Hash:
		hash, ok := b.(catalog.Hash)
		return ok && slices.EqualFunc(a, hash, func(x, y catalog.Entry) bool { return x.Key == y.Key && sameStored(x.Value, y.Value) })
	}
	return reflect.DeepEqual(a, b)
}
