package redact

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/yaml"
)

// IsConfiguration reports whether a file only says where code and data are. It is never a secret.
func IsConfiguration(name string) bool {
	return slices.Contains([]string{"hiera.yaml", "environment.conf", "metadata.json", "Puppetfile"}, path.Base(name))
}

// IsCode reports whether a file is a manifest, a template or Ruby.
func IsCode(name string) bool {
	return slices.Contains([]string{".pp", ".rb", ".erb", ".epp"}, path.Ext(name))
}

// File returns the decoy of a file, which can still be read as what it was: data keeps its keys, and code runs.
func (s Shape) File(name string, content []byte) []byte {
	text := string(content)
	if paths.IsData(name) {
		if decoy, isData := s.data(text, true); isData {
			return []byte(decoy)
		}
	}
	switch path.Ext(name) {
	case ".erb":
		return []byte(s.template(rubyCode, text))
	case ".epp":
		return []byte(s.template(puppetCode, text))
	case ".pp":
		return []byte(s.code(puppetCode, text))
	case ".rb":
		return []byte(s.code(rubyCode, text))
	}
	return []byte(s.Text(text))
}

var hieraCode = regexp.MustCompile(`%\{[^}]*\}|ENC\[[^\]]*\]`)

// around replaces all of a text but what kept matches.
func (s Shape) around(kept *regexp.Regexp, text string) string {
	var decoy strings.Builder
	done := 0
	for _, match := range kept.FindAllStringIndex(text, -1) {
		decoy.WriteString(s.Text(text[done:match[0]]) + text[match[0]:match[1]])
		done = match[1]
	}
	return decoy.String() + s.Text(text[done:])
}

// data replaces the values of a document in YAML or JSON. The names at the top of a file are Hiera's keys, and stay.
func (s Shape) data(text string, isFile bool) (decoy string, isData bool) {
	root, err := yaml.Parse([]byte(text), yaml.Options{})
	if err != nil || root == nil {
		return text, err == nil && strings.TrimSpace(text) == ""
	}
	if root.Kind != yaml.Map && root.Kind != yaml.Seq {
		return text, root.Kind == yaml.Null
	}
	replaced := s.node(root)
	for i, pair := range root.Pairs {
		if isFile && pair.Key.Text == "lookup_options" {
			replaced.Pairs[i] = pair
		}
		if strings.Contains(pair.Key.Text, "::") || isName(pair.Key.Text) {
			replaced.Pairs[i].Key = pair.Key
		}
	}
	return replaced.JSON(), true
}

func (s Shape) node(secret *yaml.Value) *yaml.Value {
	decoy := &yaml.Value{Kind: secret.Kind, Bool: secret.Bool}
	switch secret.Kind {
	case yaml.Null, yaml.Bool:
	case yaml.Int:
		decoy.Int = s.Int(secret.Int)
	case yaml.Float:
		decoy.Float = s.Float(secret.Float)
	case yaml.BigInt:
		decoy.Kind, decoy.Text = yaml.String, s.Text(secret.Big.String())
	case yaml.Seq:
		for _, item := range secret.Items {
			decoy.Items = append(decoy.Items, s.node(item))
		}
	case yaml.Map:
		for _, pair := range secret.Pairs {
			key := *pair.Key
			key.Text = s.Key(key.Text)
			decoy.Pairs = append(decoy.Pairs, yaml.Pair{Key: &key, Value: s.node(pair.Value)})
		}
	default:
		decoy.Kind, decoy.Text = yaml.String, s.around(hieraCode, secret.Text)
	}
	return decoy
}
