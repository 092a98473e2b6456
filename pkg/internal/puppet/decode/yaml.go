package decode

import (
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/yaml"
)

// DataOptions are those with which Puppet reads Hiera's files: symbols are
// allowed, but dates, times and Ruby's objects are errors.
var DataOptions = yaml.Options{Permit: func(class string) bool { return class == "Symbol" }}

// YAML reads the first document of src with DataOptions. With no document the result is Undef.
func YAML(src []byte) (value.Value, error) {
	root, err := yaml.Parse(src, DataOptions)
	if err != nil {
		return nil, err
	}
	return FromYAML(root), nil
}

// FromYAML converts a parsed document, which may be nil. A symbol that is a key
// becomes a string; other symbols, dates, times and huge integers become
// Opaque. Of a tagged object only the content is kept. Aliases are expanded.
func FromYAML(node *yaml.Value) value.Value {
	if node == nil {
		return value.Undef
	}
	switch node.Kind {
	case yaml.Null:
		return value.Undef
	case yaml.Bool:
		return value.Bool(node.Bool)
	case yaml.Int:
		return value.Int(node.Int)
	case yaml.BigInt:
		return bigInteger(node.Big)
	case yaml.Float:
		return value.Float(node.Float)
	case yaml.Binary:
		return value.Bytes(node.Text)
	case yaml.Symbol:
		return &value.Opaque{Class: "Symbol", Text: node.Text}
	case yaml.Date:
		return &value.Opaque{Class: "Date", Text: node.Time.Format("2006-01-02"), Payload: *node.Time}
	case yaml.Time:
		return &value.Opaque{Class: "Time", Text: node.Time.Format("2006-01-02 15:04:05 -0700"), Payload: *node.Time}
	}
	switch {
	case node.Kind == yaml.Map || node.Pairs != nil:
		hash := value.NewHash(len(node.Pairs))
		for _, pair := range node.Pairs {
			if pair.Key.Kind == yaml.Symbol {
				hash.PutField(pair.Key.Text, FromYAML(pair.Value))
			} else {
				hash.Put(FromYAML(pair.Key), FromYAML(pair.Value))
			}
		}
		return hash
	case node.Kind == yaml.Seq || node.Items != nil:
		items := make([]value.Value, len(node.Items))
		for i, item := range node.Items {
			items[i] = FromYAML(item)
		}
		return value.NewArray(items...)
	}
	return value.String(node.Text)
}
