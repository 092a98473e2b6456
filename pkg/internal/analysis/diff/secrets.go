package diff

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/packed"
)

const (
	redacted = "[redacted]"
	// minSecret is the shortest secret that is looked for in other values: less would match anywhere.
	minSecret = 4
)

// isSecret reports whether Puppet would keep a parameter's value out of its logs, or the value is a hash of such a one.
func (v *view) isSecret(r *packed.Resource, parameter string) bool {
	if r == nil {
		return false
	}
	for name := range r.Sensitive.Texts() {
		if name == parameter || name == "content" && parameter == "checksum_value" {
			return true
		}
	}
	switch parameter {
	case "password":
		return r.Type == "User"
	case "content", "checksum_value", "value":
		if target := v.fileBuiltBy(r); target != nil && hidesContent(target) {
			return true
		}
		return hidesContent(r)
	}
	return false
}

// SecretTest returns what tells whether a parameter in a catalog is a secret by its place.
func SecretTest(index *packed.Catalog) func(r *packed.Resource, parameter string) bool {
	return (&view{Catalog: index}).isSecret
}

// hidesContent also knows the ways of the settings types, whose "value" is their content.
func hidesContent(r *packed.Resource) bool {
	if !mayHideContent(r) {
		return false
	}
	showDiff := r.Parameters.Get("show_diff")
	shown, known := showDiff.Bool()
	secret, _ := r.Parameters.Get("secret").Bool()
	return known && !shown || secret || showDiff.Text() == "md5"
}

// mayHoldSecret saves reading the parameters of most resources.
func mayHoldSecret(r *packed.Resource, hiddenFiles bool) bool {
	return r.Sensitive != "" || r.MayHoldRich() || r.Type == "User" && r.MayHave("password") ||
		r.Type == "Concat_fragment" && hiddenFiles || mayHideContent(r)
}

func mayHideContent(r *packed.Resource) bool { return r.MayHave("show_diff") || r.MayHave("secret") }

// appendSecrets adds the strings in a catalog's secret values.
func (v *view) appendSecrets(secrets []string) []string {
	var visit func(item packed.Value, secret bool)
	visit = func(item packed.Value, secret bool) {
		if !secret && (item.IsText() || !strings.Contains(string(item), "Sensitive")) {
			return
		}
		if text := strings.TrimSpace(item.Text()); secret && len(text) >= minSecret {
			secrets = append(secrets, text)
		}
		for inner := range item.Items() {
			visit(inner, secret)
		}
		for key, inner := range item.Pairs() {
			if key != "__ptype" {
				visit(inner, secret || item.Get("__ptype").Text() == "Sensitive")
			}
		}
	}
	hiddenFiles := false
	for i := range v.Resources {
		hiddenFiles = hiddenFiles || v.Resources[i].Type == "Concat_file" && hidesContent(&v.Resources[i])
	}
	for i := range v.Resources {
		r := &v.Resources[i]
		if !mayHoldSecret(r, hiddenFiles) {
			continue
		}
		for name, item := range r.Parameters.Pairs() {
			visit(item, v.isSecret(r, name))
		}
	}
	return secrets
}

// Secrets returns some private texts and the secret strings of some catalogs, the longest first.
func Secrets(private []string, catalogs ...*packed.Catalog) []string {
	secrets := append([]string{}, private...)
	for _, index := range catalogs {
		secrets = (&view{Catalog: index}).appendSecrets(secrets)
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(secrets)
}

// scrub blanks the node's secrets out of a text: code may unwrap one and put it anywhere.
func (c *comparer) scrub(text string) string {
	if c.ShowValues {
		return text
	}
	if c.scrubber == nil {
		var pairs []string
		for _, secret := range Secrets(c.Private, c.From, c.To) {
			if secret != "" {
				pairs = append(pairs, secret, redacted)
			}
		}
		c.scrubber = strings.NewReplacer(pairs...)
	}
	return c.scrubber.Replace(text)
}
