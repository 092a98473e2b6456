package doctor

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// typed are the flags whose values are YAML. The others take text.
var typed = []string{"stand-in-data", "stub", "fact"}

// Lines writes mends as lines of troupe.yaml. The untried are comments.
func Lines(mends []Mend) string {
	write := func(untried bool) string {
		text, _ := Draft(nil, slices.DeleteFunc(slices.Clone(mends), func(m Mend) bool { return m.Untried != untried })) // only an existing file can be at fault
		return string(text)
	}
	text := write(false)
	for line := range strings.Lines(write(true)) {
		text += "# " + line
	}
	return text
}

// Draft adds mends to a troupe.yaml, which may be empty. Its comments and values stay as they are.
func Draft(existing []byte, mends []Mend) ([]byte, error) {
	if len(mends) == 0 {
		return existing, nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal(existing, &document); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if len(document.Content) == 0 {
		text.Write(existing) // at most comments
		if len(existing) > 0 && !bytes.HasSuffix(existing, []byte("\n")) {
			text.WriteByte('\n')
		}
		document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	for _, mend := range mends {
		if err := add(document.Content[0], mend); err != nil {
			return nil, err
		}
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&document), encoder.Close())
	return text.Bytes(), err
}

func add(root *yaml.Node, mend Mend) error {
	value := textNode(mend.Value)
	if parsed := new(yaml.Node); slices.Contains(typed, mend.Flag) && yaml.Unmarshal([]byte(mend.Value), parsed) == nil && len(parsed.Content) > 0 {
		value = parsed.Content[0]
	}
	if mend.Key == "" {
		if items := strings.Split(mend.Value, "\n"); len(items) > 1 {
			value = &yaml.Node{Kind: yaml.SequenceNode}
			for _, item := range items {
				value.Content = append(value.Content, textNode(item))
			}
		}
		_, err := entry(root, mend.Flag, value)
		return err
	}
	hash, err := entry(root, mend.Flag, &yaml.Node{Kind: yaml.MappingNode})
	if err == nil && hash.Kind == yaml.SequenceNode { // of NAME=VALUE
		hash.Content = append(hash.Content, textNode(mend.Key+"="+mend.Value))
	} else if err == nil {
		_, err = entry(hash, mend.Key, value)
	}
	return err
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// entry returns what a hash has for a key, after giving it a value if it has none.
func entry(hash *yaml.Node, key string, value *yaml.Node) (*yaml.Node, error) {
	if hash.ShortTag() == "!!null" {
		hash.Kind, hash.Tag, hash.Value = yaml.MappingNode, "", ""
	}
	if hash.Kind != yaml.MappingNode {
		return nil, errors.New("expected a hash to add " + key + " to")
	}
	for pair := range slices.Chunk(hash.Content, 2) {
		if pair[0].Value == key || strings.ReplaceAll(pair[0].Value, "_", "-") == key {
			return pair[1], nil
		}
	}
	hash.Content = append(hash.Content, textNode(key), value)
	return value, nil
}
