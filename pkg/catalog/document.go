package catalog

import (
	"errors"
	"fmt"
)

// document lays c out with Puppet's keys, in Puppet's order.
func (c *Catalog) document() Hash {
	var codeID any
	if c.CodeID != "" {
		codeID = c.CodeID
	}
	edges := make([]any, len(c.Edges))
	for i, edge := range c.Edges {
		edges[i] = Hash{{"source", edge.Source}, {"target", edge.Target}}
	}
	return Hash{
		{"tags", c.Tags}, {"name", c.Name}, {"version", c.Version}, {"code_id", codeID},
		{"catalog_uuid", c.UUID}, {"catalog_format", c.CatalogFormat}, {"environment", c.Environment},
		{"resources", c.Resources}, {"edges", edges}, {"classes", c.Classes},
	}
}

func (r *Resource) document() Hash {
	fields := Hash{{"type", r.Type}, {"title", r.Title}, {"tags", r.Tags}}
	add := func(present bool, key string, value any) {
		if present {
			fields = append(fields, Entry{key, value})
		}
	}
	add(r.File != "", "file", r.File)
	add(r.Line != 0, "line", r.Line)
	add(true, "exported", r.Exported)
	add(r.Kind != "", "kind", r.Kind)
	add(len(r.Parameters) > 0, "parameters", r.Parameters)
	add(len(r.SensitiveParameters) > 0, "sensitive_parameters", r.SensitiveParameters)
	return fields
}

func catalogFrom(document any) (*Catalog, error) {
	f := fieldsOf(document)
	if _, found := f.hash.Get("resources"); !found {
		return nil, errors.New(`not a catalog: it has no "resources"`)
	}
	version, _ := f.hash.Get("version")
	c := &Catalog{
		Tags:          listField(&f, "tags", as[string]),
		Name:          field[string](&f, "name"),
		Version:       version,
		CodeID:        field[string](&f, "code_id"),
		UUID:          field[string](&f, "catalog_uuid"),
		CatalogFormat: int(field[int64](&f, "catalog_format")),
		Environment:   field[string](&f, "environment"),
		Resources:     listField(&f, "resources", resourceFrom),
		Edges:         listField(&f, "edges", edgeFrom),
		Classes:       listField(&f, "classes", as[string]),
	}
	if f.err != nil {
		return nil, fmt.Errorf("not a catalog: %w", f.err)
	}
	return c, nil
}

func resourceFrom(document any) (Resource, error) {
	f := fieldsOf(document)
	r := Resource{
		Type:                field[string](&f, "type"),
		Title:               field[string](&f, "title"),
		Tags:                listField(&f, "tags", as[string]),
		File:                field[string](&f, "file"),
		Line:                int(field[int64](&f, "line")),
		Exported:            field[bool](&f, "exported"),
		Kind:                field[string](&f, "kind"),
		Parameters:          field[Hash](&f, "parameters"),
		SensitiveParameters: listField(&f, "sensitive_parameters", as[string]),
	}
	return r, f.err
}

func edgeFrom(document any) (Edge, error) {
	f := fieldsOf(document)
	edge := Edge{Source: field[string](&f, "source"), Target: field[string](&f, "target")}
	return edge, f.err
}

// fields reads a hash's keys, and keeps the first error. A missing or null key is its type's zero.
type fields struct {
	hash Hash
	err  error
}

func fieldsOf(document any) fields {
	hash, err := as[Hash](document)
	return fields{hash, err}
}

func field[T any](f *fields, key string) T { return convertField(f, key, as[T]) }

func listField[T any](f *fields, key string, element func(any) (T, error)) []T {
	return convertField(f, key, func(value any) ([]T, error) { return listOf(value, element) })
}

func convertField[T any](f *fields, key string, convert func(any) (T, error)) (converted T) {
	if value, _ := f.hash.Get(key); value != nil && f.err == nil {
		var err error
		if converted, err = convert(value); err != nil {
			f.err = fmt.Errorf("%s: %w", key, err)
		}
	}
	return converted
}

func listOf[T any](value any, element func(any) (T, error)) ([]T, error) {
	items, err := as[[]any](value)
	if err != nil {
		return nil, err
	}
	list := make([]T, len(items))
	for i, item := range items {
		if list[i], err = element(item); err != nil {
			return nil, fmt.Errorf("element %d: %w", i, err)
		}
	}
	return list, nil
}

func as[T any](value any) (T, error) {
	typed, ok := value.(T)
	if !ok {
		return typed, fmt.Errorf("expected %s, found %s", describe(typed), describe(value))
	}
	return typed, nil
}

func describe(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		return "a string"
	case int64:
		return "an integer"
	case []any:
		return "an array"
	case Hash:
		return "a hash"
	}
	return "a number"
}
