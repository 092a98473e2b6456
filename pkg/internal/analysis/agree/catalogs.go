package agree

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"troupe/pkg/catalog"
)

// Volatile names the fields that change from one compile to the next in Puppet too.
var Volatile = []string{"version", "code_id", "catalog_uuid"}

// The documents are compared as they were written, not as catalog.Catalog, which
// could not tell an absent field from an empty one.
func compareCatalogs(want, got catalog.Hash) []Difference {
	var found []Difference
	add := func(ref, problem string) {
		found = append(found, Difference{Wrong: true, Resource: ref, Problem: problem})
	}
	wantOrder, wanted := resourcesOf(want)
	gotOrder, given := resourcesOf(got)
	for _, ref := range wantOrder {
		if given[ref] == nil {
			add(ref, "missing")
		}
	}
	for _, ref := range gotOrder {
		if wanted[ref] == nil {
			add(ref, unexpected)
		}
	}
	if len(given) != len(gotOrder) {
		add("", "a resource stands twice")
	}
	if len(found) == 0 {
		for i, ref := range gotOrder {
			if ref != wantOrder[i] {
				found = append(found, Difference{Wrong: true, Problem: "order", Want: wantOrder[i], Got: ref})
				break
			}
		}
	}
	for _, ref := range wantOrder {
		if a, b := wanted[ref], given[ref]; b != nil && !reflect.DeepEqual(a, b) {
			for _, d := range compareFields(flatten(a), flatten(b)) {
				d.Resource, d.Sensitive = ref, isSensitive(a, d.Field) || isSensitive(b, d.Field)
				found = append(found, d)
			}
		}
	}
	return append(found, compareFields(header(want), header(got))...)
}

func resourcesOf(document catalog.Hash) (order []string, byRef map[string]catalog.Hash) {
	byRef = map[string]catalog.Hash{}
	for _, element := range field[[]any](document, "resources") {
		resource, _ := element.(catalog.Hash)
		ref := field[string](resource, "type") + "[" + field[string](resource, "title") + "]"
		order, byRef[ref] = append(order, ref), resource
	}
	return order, byRef
}

func field[T any](hash catalog.Hash, key string) T {
	value, _ := hash.Get(key)
	typed, _ := value.(T)
	return typed
}

func flatten(resource catalog.Hash) catalog.Hash {
	var fields catalog.Hash
	for _, entry := range resource {
		switch entry.Key {
		case "parameters":
			for _, parameter := range field[catalog.Hash](resource, "parameters") {
				fields = append(fields, catalog.Entry{Key: "parameters." + parameter.Key, Value: parameter.Value})
			}
			continue
		case "tags", "sensitive_parameters":
			entry.Value = sorted(field[[]any](resource, entry.Key))
		}
		fields = append(fields, entry)
	}
	return fields
}

func header(document catalog.Hash) catalog.Hash {
	var edges []any
	for _, element := range field[[]any](document, "edges") {
		edge, _ := element.(catalog.Hash)
		edges = append(edges, field[string](edge, "source")+" > "+field[string](edge, "target"))
	}
	fields := catalog.Hash{{Key: "tags", Value: sorted(field[[]any](document, "tags"))}, {Key: "edges", Value: sorted(edges)}}
	for _, entry := range document {
		if _, done := fields.Get(entry.Key); !done && entry.Key != "resources" && !slices.Contains(Volatile, entry.Key) {
			fields = append(fields, entry)
		}
	}
	return fields
}

func sorted(list []any) []any {
	return slices.SortedFunc(slices.Values(list), func(a, b any) int {
		x, _ := a.(string)
		y, _ := b.(string)
		return cmp.Compare(x, y)
	})
}

func compareFields(want, got catalog.Hash) []Difference {
	var found []Difference
	compare := func(key string) {
		// As JSON text, 1, 1.0 and true all differ, and so does a hash in another order.
		a, b := textOf(want, key), textOf(got, key)
		if a == b {
			return
		}
		same := 0
		for same < min(len(a), len(b)) && a[same] == b[same] {
			same++
		}
		from := max(0, same-40)
		found = append(found, Difference{Wrong: true, Field: key, Problem: "differs", Want: clip(a, from, 120), Got: clip(b, from, 120)})
	}
	for _, entry := range want {
		compare(entry.Key)
	}
	for _, entry := range got {
		if _, done := want.Get(entry.Key); !done {
			compare(entry.Key)
		}
	}
	return found
}

func textOf(fields catalog.Hash, key string) string {
	value, found := fields.Get(key)
	if !found {
		return "nothing"
	}
	text, err := catalog.Encode(value, catalog.JSON)
	if err != nil {
		return fmt.Sprintf("%#v", value)
	}
	return string(text)
}

func isSensitive(resource catalog.Hash, flatKey string) bool {
	name, isParameter := strings.CutPrefix(flatKey, "parameters.")
	if !isParameter {
		return false
	}
	parameters := field[catalog.Hash](resource, "parameters")
	return slices.Contains(field[[]any](resource, "sensitive_parameters"), any(name)) ||
		textOf(parameters, "show_diff") == "false" ||
		strings.Contains(textOf(parameters, name), `"__ptype":"Sensitive"`)
}
