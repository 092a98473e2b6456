package inventory

import (
	"bytes"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/value"
)

// Parse turns a node's text into a compile's input. It also returns the
// environment that the classifier names, or "".
func Parse(node *Node) (parsed *engine.Node, environment string, failure *diag.Error) {
	facts, failure := parseFacts(node)
	if failure != nil {
		input := *failure.At(diag.Pos{File: node.Origin})
		input.Kind, input.Message = diag.Input, "cannot read the facts: "+failure.Message
		return nil, "", &input
	}
	parsed = &engine.Node{Name: node.Cert(), Facts: facts, SkipNodeBlocks: node.SkipNodeBlocks}
	if node.Classification != nil {
		if environment, failure = classify(parsed, node.Classification); failure != nil {
			return nil, "", diag.Errorf(diag.Input, "cannot read the classifier's answer: %s", failure.Message)
		}
	}
	for _, amendment := range node.Amendments {
		if failure := amend(parsed, amendment); failure != nil {
			return nil, "", failure
		}
	}
	if node.Trusted != nil {
		given, err := decode.JSON(string(node.Trusted))
		parsed.Facts.Delete(value.String("trusted"))
		if parsed.Trusted, _ = given.(*value.Hash); err != nil || parsed.Trusted == nil {
			return nil, "", diag.Errorf(diag.Input, "the trusted data is no hash in JSON")
		}
	}
	return parsed, environment, nil
}

func parseFacts(node *Node) (*value.Hash, *diag.Error) {
	saved, failure := parseSaved(node.Facts, node.YAML)
	if failure != nil {
		return nil, failure
	}
	// What the certificate says is not a fact, and keeps its nulls.
	trusted := saved.facts.Field("trusted")
	facts := sanitize(saved.facts).(*value.Hash)
	if trusted != nil {
		facts.PutField("trusted", trusted)
	}
	return facts, nil
}

func checkText(text []byte) *diag.Error {
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return diag.Errorf(diag.Input, "the file is empty")
	case bytes.IndexByte(text, 0) >= 0:
		return diag.Errorf(diag.Input, "the file holds zero bytes, as UTF-16 without a byte-order mark does; save it as UTF-8")
	case utf8.Valid(text):
		return nil
	}
	line := 1
	for content := range bytes.Lines(text) {
		if !utf8.Valid(content) {
			break
		}
		line++
	}
	return diag.Errorf(diag.Input, "the text is not UTF-8; save it as UTF-8").At(diag.Pos{Line: line})
}

// sanitize makes a string of all that is no number, boolean or collection, as
// Puppet does with facts (node/facts.rb).
func sanitize(fact value.Value) value.Value {
	switch fact := fact.(type) {
	case value.UndefValue:
		return value.String("")
	case *value.Opaque:
		if fact.Class != "Integer" {
			return value.String(fact.Text)
		}
	case *value.Array:
		for i, item := range fact.Items {
			fact.Items[i] = sanitize(item)
		}
	case *value.Hash:
		if isSane(fact) {
			break
		}
		sane := value.NewHash(fact.Len())
		for _, entry := range fact.Entries() {
			sane.Put(sanitize(entry.Key), sanitize(entry.Value))
		}
		return sane
	}
	return fact
}

func isSane(fact value.Value) bool {
	switch fact := fact.(type) {
	case value.UndefValue, *value.Opaque:
		return false
	case *value.Array:
		for _, item := range fact.Items {
			if !isSane(item) {
				return false
			}
		}
	case *value.Hash:
		for _, entry := range fact.Entries() {
			if !isSane(entry.Key) || !isSane(entry.Value) {
				return false
			}
		}
	}
	return true
}

// classify applies a classifier's answer, and returns the environment that it names.
func classify(node *engine.Node, text []byte) (environment string, failure *diag.Error) {
	document, err := decode.YAML(text)
	if err != nil {
		failure = diag.From(diag.Input, err)
		return "", diag.Errorf(diag.Input, "line %d: %s", failure.Pos.Line, failure.Message)
	}
	answer, ok := document.(*value.Hash)
	if !ok {
		return "", diag.Errorf(diag.Input, "expected a hash, found %s", value.TypeName(document))
	}
	given := func(key string) value.Value {
		if field := value.OrUndef(answer.Field(key)); value.Truthy(field) {
			return field
		}
		return nil
	}
	if parameters := given("parameters"); parameters != nil {
		if node.Parameters, ok = parameters.(*value.Hash); !ok {
			return "", diag.Errorf(diag.Input, "'parameters' must be a hash, not %s", value.TypeName(parameters))
		}
	}
	if classes := given("classes"); classes != nil {
		if node.Classes, failure = classesOf(classes); failure != nil {
			return "", failure
		}
	}
	if named := given("environment"); named != nil {
		environment = value.RubyText(named)
	}
	return environment, nil
}

func classesOf(given value.Value) ([]value.Entry, *diag.Error) {
	var entries []value.Entry
	switch given := given.(type) {
	case *value.Hash:
		entries = given.Entries()
	case *value.Array:
		for _, name := range given.Items {
			entries = append(entries, value.Entry{Key: name, Value: value.Undef})
		}
	default:
		return nil, diag.Errorf(diag.Input, "'classes' must be an array or a hash, not %s", value.TypeName(given))
	}
	classes := make([]value.Entry, 0, len(entries))
	for _, class := range entries {
		name, ok := class.Key.(value.String)
		if !ok {
			return nil, diag.Errorf(diag.Input, "a class's name must be a string, not %s", value.TypeName(class.Key))
		}
		if _, ok := class.Value.(*value.Hash); !ok {
			if list, isList := class.Value.(*value.Array); value.Truthy(class.Value) && class.Value != value.String("") && (!isList || len(list.Items) > 0) {
				return nil, diag.Errorf(diag.Input, "the parameters of class %s must be a hash, not %s", name, value.TypeName(class.Value))
			}
			class.Value = value.Undef
		}
		classes = append(classes, class)
	}
	return classes, nil
}
