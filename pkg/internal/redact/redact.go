// Package redact keeps the values of private layers out of reports.
package redact

import (
	"cmp"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"troupe/pkg/internal/yaml"
)

// Mask stands for a hidden value.
const Mask = "[redacted]"

// shortest is the length from which a text is sought inside others. A shorter one would be found everywhere.
const shortest = 4

// Values returns the texts that a file holds: those of a data file's values, or else its content.
func Values(file string, content []byte) (texts []string) {
	var visit func(v *yaml.Value)
	visit = func(v *yaml.Value) {
		switch v.Kind {
		case yaml.Null, yaml.Bool:
		case yaml.Int, yaml.Float:
			texts = append(texts, v.JSON())
		case yaml.Seq, yaml.Map:
			for _, item := range v.Items {
				visit(item)
			}
			for _, pair := range v.Pairs {
				if pair.Key.Text != "lookup_options" {
					visit(pair.Value)
				}
			}
		default:
			texts = append(texts, withLines(v.Text)...)
		}
	}
	if slices.Contains([]string{".yaml", ".yml", ".eyaml", ".json"}, path.Ext(file)) {
		if root, err := yaml.Parse(content, yaml.Options{}); err == nil && root != nil {
			visit(root)
			return texts
		}
	}
	return withLines(string(content))
}

// withLines adds a text's lines, since a diff shows them one by one, and its
// parts around what Hiera interpolates.
func withLines(text string) []string {
	texts := []string{text}
	for line := range strings.Lines(text) {
		for line != "" {
			var part string
			part, line, _ = strings.Cut(line, "%{")
			_, line, _ = strings.Cut(line, "}")
			texts = append(texts, strings.TrimSpace(part))
		}
	}
	return slices.DeleteFunc(slices.Compact(texts), func(part string) bool { return part == "" || part != text && len(part) < shortest })
}

// Hider replaces private texts.
type Hider struct{ replacer *strings.Replacer }

// NewHider also knows each text as it looks between quotes.
func NewHider(texts []string) Hider {
	var forms, pairs []string
	for _, text := range texts {
		if len(text) >= shortest {
			quoted := strconv.Quote(text)
			inJSON, _ := json.Marshal(text) // a string always can be
			forms = append(forms, text, quoted[1:len(quoted)-1], string(inJSON[1:len(inJSON)-1]), strings.ReplaceAll(text, "'", `\'`))
		} else {
			pairs = append(pairs, "'"+text+"'", "'"+Mask+"'", `"`+text+`"`, `"`+Mask+`"`)
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, Mask)
	}
	return Hider{strings.NewReplacer(pairs...)}
}

// Hide returns text without the private ones.
func (h Hider) Hide(text string) string { return h.replacer.Replace(text) }

// labels are the fields of a report that hold troupe's words or names, and never data.
var labels = []string{"Command", "Nodes", "Name", "Engine", "Worker", "File", "Action", "Check", "Level", "Kind", "Status"}

// Scrub hides the private texts in all that a pointer leads to.
func (h Hider) Scrub(pointer any) { h.scrub(reflect.ValueOf(pointer)) }

func (h Hider) scrub(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.CanSet() {
			v.SetString(h.Hide(v.String()))
		}
	case reflect.Pointer:
		h.scrub(v.Elem())
	case reflect.Interface:
		if v.CanSet() && !v.IsNil() {
			v.Set(h.scrubbed(v.Elem()))
		}
	case reflect.Slice:
		for i := range v.Len() {
			h.scrub(v.Index(i))
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			v.SetMapIndex(key, h.scrubbed(v.MapIndex(key)))
		}
	case reflect.Struct:
		for field, inner := range v.Fields() {
			isText := field.Type.Kind() == reflect.String || field.Type == reflect.TypeFor[[]string]()
			if field.IsExported() && (!isText || !slices.Contains(labels, field.Name)) {
				h.scrub(inner)
			}
		}
	default:
	}
}

func (h Hider) scrubbed(v reflect.Value) reflect.Value {
	settable := reflect.New(v.Type()).Elem()
	settable.Set(v)
	h.scrub(settable)
	return settable
}
