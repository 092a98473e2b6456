package query_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/analysis/query"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// exporter offers what the nodes so far have stored.
type exporter struct {
	host.None
	exports []host.Export
}

func (e *exporter) Exports(_ context.Context, typeName, _ string) (*host.ExportList, error) {
	return host.NewExportList(slices.DeleteFunc(slices.Clone(e.exports), func(x host.Export) bool { return x.Resource.Type != typeName })), nil
}

// compileFleet makes the nodes of the recording, in its order.
func compileFleet(store engine.Storing, only ...string) (fleet []*query.Node) {
	const code = "/environments/production"
	files := must(snapshot.New(snapshot.Mount{Path: code, FS: fstest.MapFS{"manifests/site.pp": {Data: must(os.ReadFile("testdata/site.pp"))}}}))
	environment := must(engine.Open(files, engine.Options{Code: code, Puppet: "7"}, engine.Extensions{}, source.NewCache(1<<20)))
	site := &exporter{}
	for _, name := range []string{"broken.east", "db1.east", "web1.east", "web2.west", "lb1"} {
		role := strings.TrimRight(strings.Split(name, ".")[0], "12")
		sent := fmt.Sprintf(`{"clientversion": "7.23.0", "trusted": {"extensions": {"pp_role": %q}}, `, role)
		parsed, _, failure := inventory.Parse(&inventory.Node{Name: name, Facts: append([]byte(sent), must(os.ReadFile("testdata/facts/" + name + ".json"))[1:]...)})
		if failure != nil {
			panic(failure)
		}
		result := environment.Compile(context.Background(), parsed, engine.Run{Host: site, StoreConfigs: true, Store: store, StoreOnly: only})
		node := &query.Node{Certname: name, Environment: "production", Time: time.Now(), Facts: func() catalog.Hash { return environment.StoredFacts(parsed) }}
		if fleet = append(fleet, node); result.Err != nil {
			continue
		}
		node.Catalog, node.Stored = must(packed.Index(result.Catalog)), must(packed.IndexResources(result.Stored))
		for _, r := range must(catalog.DecodeResources(result.Stored)) {
			if r.Exported {
				site.exports = append(site.exports, host.Export{Node: name, Resource: r})
			}
		}
	}
	return fleet
}

func answer(q *query.Query, fleet []*query.Node) (*query.Table, error) {
	parts := map[string][]byte{}
	for _, node := range fleet {
		part, err := q.Filter(node)
		if err != nil {
			return nil, err
		}
		if part != nil {
			parts[node.Certname] = part
		}
	}
	return q.Reduce(parts)
}

type recorded struct {
	Query, Refusal string
	Rows           json.RawMessage
}

func recording() (all []recorded) {
	for line := range bytes.Lines(must(os.ReadFile("testdata/answers.jsonl"))) {
		var r recorded
		if err := json.Unmarshal(line, &r); err != nil {
			panic(err)
		}
		all = append(all, r)
	}
	return all
}

// validQueries returns those of the recording that parse.
func validQueries(t *testing.T) (all []*query.Query, texts []string) {
	for _, r := range recording() {
		if q, err := query.Parse(r.Query); err == nil {
			all, texts = append(all, q), append(texts, r.Query)
		}
	}
	if len(all) < 1000 {
		t.Fatalf("only %d queries are valid", len(all))
	}
	return all, texts
}
