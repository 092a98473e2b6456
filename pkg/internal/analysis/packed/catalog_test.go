package packed_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/packed"
)

func randomCatalog(t testing.TB, r *rand.Rand) (*catalog.Catalog, []byte) {
	values := []any{"a", "__ptype", int64(300), []any{"a", "b"}, []any{catalog.Hash{{Key: "__ptype", Value: "Sensitive"}}}}
	made := &catalog.Catalog{}
	for _, title := range r.Perm(12)[:r.IntN(12)] {
		resource := catalog.Resource{Type: []string{"File", "Class"}[title%2], Title: fmt.Sprint(title / 2)}
		for _, name := range []string{"source", "show_diff"}[r.IntN(3):] {
			resource.Parameters = append(resource.Parameters, catalog.Entry{Key: name, Value: values[r.IntN(len(values))]})
		}
		made.Resources = append(made.Resources, resource)
		made.Edges = append(made.Edges, catalog.Edge{Source: fmt.Sprintf("Class[%d]", r.IntN(6)), Target: resource.Type + "[" + resource.Title + "]"})
	}
	data, err := catalog.Encode(made, catalog.Msgpack)
	if err != nil {
		t.Fatal(err)
	}
	return made, data
}

func TestAnIndexAgreesWithItsCatalog(t *testing.T) {
	r, like := rand.New(rand.NewPCG(1, 2)), &packed.Catalog{}
	for range 2000 {
		made, data := randomCatalog(t, r)
		index, err := packed.IndexBeside(data, like)
		if alone, _ := packed.Index(data); err != nil || !slices.Equal(index.Resources, alone.Resources) {
			t.Fatalf("beside another catalog, %v gives %v, %v", made, index, err)
		}
		for i, resource := range made.Resources {
			found := &index.Resources[i]
			if at := index.Find(packed.Key{Type: resource.Type, Title: resource.Title}); at != i {
				t.Fatalf("resource %d of %v is found at %d", i, made, at)
			}
			for _, entry := range resource.Parameters {
				list, _ := entry.Value.([]any)
				if !found.MayHave(entry.Key) || len(list) == 1 && !found.MayHoldRich() {
					t.Fatalf("the index of %v denies its %s", resource, entry.Key)
				}
			}
		}
		var edges []catalog.Edge
		for _, edge := range index.Edges() {
			edges = append(edges, catalog.Edge{Source: index.Resources[edge.Container].Ref(), Target: index.Resources[edge.Content].Ref()})
		}
		want := slices.DeleteFunc(made.Edges, func(edge catalog.Edge) bool { return index.Find(packed.KeyOf(edge.Source)) < 0 })
		if !slices.Equal(edges, want) {
			t.Fatalf("got the edges %v, want %v", edges, want)
		}
		like = index
	}
}

func FuzzIndex(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	_, first := randomCatalog(f, r)
	_, second := randomCatalog(f, r)
	f.Add(first, second)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		like, err := packed.Index(first)
		if err != nil {
			return
		}
		like.Edges()
		alone, aloneErr := packed.Index(second)
		beside, besideErr := packed.IndexBeside(second, like)
		if aloneErr != besideErr || aloneErr == nil && !slices.Equal(alone.Resources, beside.Resources) {
			t.Errorf("alone it gives %v, %v; beside the first, %v, %v", alone, aloneErr, beside, besideErr)
		}
	})
}
