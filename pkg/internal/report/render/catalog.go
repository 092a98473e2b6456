package render

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/wildcard"
)

// Document is a file's resources, or those of them that were selected.
type Document struct {
	catalog  *catalog.Catalog // nil for exports
	all      []catalog.Resource
	selected []catalog.Resource
	json     any // what WriteJSON writes
}

// DecodeDocument reads a file in either format.
func DecodeDocument(data []byte) (*Document, error) {
	value, err := catalog.DecodeValue(data, catalog.FormatOf(data))
	if err != nil {
		return nil, err
	}
	d := &Document{json: value}
	if _, isList := value.([]any); isList {
		d.all, err = catalog.DecodeResources(data)
	} else if d.catalog, err = catalog.Decode(data); err == nil {
		d.all = d.catalog.Resources
	}
	d.selected = d.all
	return d, err
}

// Select keeps the resources that a pattern names: Type[title], where * in the
// title stands for anything; a type by itself; or a title by itself.
func (d *Document) Select(pattern string) error {
	typeName, title, hasTitle := strings.Cut(pattern, "[")
	title = strings.TrimSuffix(title, "]")
	if len(title) > 1 && strings.Contains(`'"`, title[:1]) && title[0] == title[len(title)-1] {
		title = title[1 : len(title)-1]
	}
	isType := func(r *catalog.Resource) bool { return strings.EqualFold(r.Type, typeName) }
	for attempt, matches := range []func(*catalog.Resource) bool{
		func(r *catalog.Resource) bool {
			return hasTitle && isType(r) && (r.Title == title || r.Type == "Class" && strings.EqualFold(r.Title, title))
		},
		func(r *catalog.Resource) bool { return isType(r) && (!hasTitle || wildcard.MatchStars(title, r.Title)) },
		func(r *catalog.Resource) bool { return r.Title == pattern },
	} {
		if d.selected = filter(d.all, matches); len(d.selected) > 0 {
			d.catalog, d.json = nil, d.selected
			if attempt == 0 {
				d.json = d.selected[0]
			}
			return nil
		}
	}
	var refs []string
	for i := range d.all {
		refs = append(refs, d.all[i].Ref())
	}
	if near := diag.Nearest(pattern, slices.Values(refs)); near != "" {
		return fmt.Errorf("there is no %s (did you mean %s?)", pattern, near)
	}
	return fmt.Errorf("there is no %s", pattern)
}

func filter(resources []catalog.Resource, keep func(*catalog.Resource) bool) []catalog.Resource {
	return slices.DeleteFunc(slices.Clone(resources), func(r catalog.Resource) bool { return !keep(&r) })
}

// WriteJSON writes the whole document, one resource or an array of them, as was selected.
func (d *Document) WriteJSON(w io.Writer) error {
	compact, err := catalog.Encode(d.json, catalog.JSON)
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, append(compact, '\n'), "", "  "); err != nil {
		return err
	}
	_, err = indented.WriteTo(w)
	return err
}

// Content returns the content of the one selected resource. For a file that
// concat builds, it is the fragments in their order.
func (d *Document) Content(showSensitive bool) (string, error) {
	candidates := d.selected
	if len(candidates) > 1 {
		candidates = filter(candidates, func(r *catalog.Resource) bool { return r.Type == "File" || r.Type == "Concat_file" })
	}
	if len(candidates) != 1 {
		return "", fmt.Errorf("--content needs one resource, such as 'File[/etc/motd]', and %d are selected", len(d.selected))
	}
	resource := &candidates[0]
	if _, has := resource.Parameters.Get("content"); !has {
		if built := filter(d.all, func(r *catalog.Resource) bool { return r.Type == "Concat_file" && r.Title == resource.Title }); len(built) == 1 {
			return d.concatenate(&built[0], showSensitive)
		}
	}
	return contentOf(resource, showSensitive)
}

func contentOf(resource *catalog.Resource, showSensitive bool) (string, error) {
	content, has := resource.Parameters.Get("content")
	if !has {
		if source, has := resource.Parameters.Get("source"); has {
			return "", fmt.Errorf("the content of %s is not in the catalog: its source is %v", resource.Ref(), source)
		}
		return "", fmt.Errorf("%s has no content", resource.Ref())
	}
	kind, inner := rich(content)
	if kind == "Sensitive" || slices.Contains(resource.SensitiveParameters, "content") {
		if !showSensitive {
			return "", fmt.Errorf("the content of %s is Sensitive: add --show-values", resource.Ref())
		}
		if kind == "Sensitive" {
			content = inner
			kind, inner = rich(content)
		}
	}
	if encoded, ok := inner.(string); ok && kind == "Binary" {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		return string(decoded), err
	}
	text, ok := content.(string)
	if !ok {
		return "", fmt.Errorf("the content of %s is %s, not text", resource.Ref(), cmp.Or(kind, "data"))
	}
	return text, nil
}

// rich takes apart a value in Puppet's form for what JSON cannot hold.
func rich(value any) (kind string, inner any) {
	hash, _ := value.(catalog.Hash)
	name, _ := hash.Get("__ptype")
	kind, _ = name.(string)
	inner, _ = hash.Get("__pvalue")
	return kind, inner
}

func parameter(resource *catalog.Resource, name, otherwise string) string {
	if value, has := resource.Parameters.Get(name); has {
		return fmt.Sprint(value)
	}
	return otherwise
}

// concatenate joins plain fragments as the agent would, and refuses the forms that need more than that.
func (d *Document) concatenate(file *catalog.Resource, showSensitive bool) (string, error) {
	if parameter(file, "format", "plain") != "plain" {
		return "", errors.New("the agent merges this file's fragments as data: select the Concat_fragment resources to see them")
	}
	tag := parameter(file, "tag", "")
	fragments := filter(d.all, func(r *catalog.Resource) bool {
		target := parameter(r, "target", "")
		return r.Type == "Concat_fragment" && (target == file.Title || target == parameter(file, "path", file.Title) || tag != "" && parameter(r, "tag", "") == tag)
	})
	numeric := parameter(file, "order", "numeric") == "numeric"
	slices.SortStableFunc(fragments, func(a, b catalog.Resource) int {
		return cmp.Or(compareOrder(parameter(&a, "order", "10"), parameter(&b, "order", "10"), numeric), compareOrder(a.Title, b.Title, numeric))
	})
	var joined strings.Builder
	for i := range fragments {
		text, err := contentOf(&fragments[i], showSensitive)
		if err != nil {
			return "", err
		}
		joined.WriteString(text)
		if parameter(file, "ensure_newline", "false") == "true" && !strings.HasSuffix(text, "\n") {
			joined.WriteString("\n")
		}
	}
	return joined.String(), nil
}

func compareOrder(a, b string, numeric bool) int {
	if numeric && strings.Trim(a+b, "0123456789") == "" {
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(len(a)-len(b), cmp.Compare(a, b))
	}
	return cmp.Compare(a, b)
}
