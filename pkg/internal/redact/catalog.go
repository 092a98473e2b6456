package redact

import (
	"fmt"
	"reflect"
	"slices"

	"troupe/pkg/catalog"
)

// Catalog returns a catalog with only what it shares with its decoy, and with no Sensitive value.
// Resources whose titles differ only by a secret then have the same title.
func (h *Hider) Catalog(found, decoy *catalog.Catalog) *catalog.Catalog {
	shown := *found
	shown.Resources = h.Resources(found.Resources, decoy.Resources)
	shown.Tags, shown.Classes = Fields(h, found.Tags, decoy.Tags), Fields(h, found.Classes, decoy.Classes)
	refs := make(map[string]string, len(found.Resources))
	for i := range found.Resources {
		refs[found.Resources[i].Ref()] = shown.Resources[i].Ref()
	}
	shown.Edges = nil
	for _, edge := range found.Edges {
		if source, target := refs[edge.Source], refs[edge.Target]; source != "" && target != "" {
			shown.Edges = append(shown.Edges, catalog.Edge{Source: source, Target: target})
		}
	}
	return &shown
}

// Resources is Catalog for a list of resources.
func (h *Hider) Resources(found, decoys []catalog.Resource) []catalog.Resource {
	ref := func(r catalog.Resource) string { return r.Ref() }
	place := func(r catalog.Resource) string { return fmt.Sprint(r.Type, r.File, r.Line) }
	shown := slices.Clone(found)
	for i, partner := range pair(found, decoys, ref, place) {
		r, decoy := &shown[i], catalog.Resource{}
		if partner >= 0 {
			decoy = decoys[partner]
		}
		r.Title, r.Tags, r.Parameters = h.Text(r.Title, decoy.Title), Fields(h, r.Tags, decoy.Tags), slices.Clone(r.Parameters)
		for j, parameter := range r.Parameters {
			if slices.Contains(r.SensitiveParameters, parameter.Key) {
				r.Parameters[j].Value = Mask
				continue
			}
			other, _ := decoy.Parameters.Get(parameter.Key)
			r.Parameters[j].Value = h.value(parameter.Value, other)
		}
	}
	return shown
}

func (h *Hider) value(found, decoy any) any {
	switch found := found.(type) {
	case string:
		other, _ := decoy.(string)
		return h.Text(found, other)
	case []any:
		others, _ := decoy.([]any)
		shown := make([]any, len(found))
		whole, anyOther := func(item any) string { return fmt.Sprint(item) }, func(any) string { return "" }
		for i, partner := range pair(found, others, whole, anyOther) {
			if partner < 0 {
				shown[i] = h.value(found[i], nil)
			} else {
				shown[i] = h.value(found[i], others[partner])
			}
		}
		return shown
	case catalog.Hash:
		others, _ := decoy.(catalog.Hash)
		return h.hash(found, others)
	}
	if reflect.DeepEqual(found, decoy) {
		return found
	}
	h.Hid = true
	return Mask
}

func (h *Hider) hash(found, decoy catalog.Hash) any {
	switch rich, _ := found.Get("__ptype"); {
	case rich == "Sensitive":
		return catalog.Hash{{Key: "__ptype", Value: rich}, {Key: "__pvalue", Value: Mask}}
	case rich == "Binary" && !reflect.DeepEqual(found, decoy):
		h.Hid = true
		return Mask
	}
	shown := make(catalog.Hash, len(found))
	key, anyOther := func(entry catalog.Entry) string { return entry.Key }, func(catalog.Entry) string { return "" }
	for i, partner := range pair(found, decoy, key, anyOther) {
		var other catalog.Entry
		if partner >= 0 {
			other = decoy[partner]
		}
		shown[i] = catalog.Entry{Key: h.Text(found[i].Key, other.Key), Value: h.value(found[i].Value, other.Value)}
	}
	return shown
}
