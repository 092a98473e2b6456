package inventory

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/yaml"
)

// Cert returns the name that the node is compiled under.
func (n *Node) Cert() string { return cmp.Or(n.Certname, n.Name) }

// Amendment gives some nodes more classes, parameters, trusted data or facts.
type Amendment struct {
	Glob string
	// OS is the system of a node without facts, or "".
	OS string
	// JSON is a hash with any of the keys classes, parameters, trusted and facts. A key
	// called texts mirrors facts, with the value to take instead where the node's own is text.
	JSON string
}

// Fact returns the amendment that gives every node a fact. Its name has dots between its levels.
//
// A number or a boolean stays the text that was written for a node whose fact is text, so that
// a release of 13 is '13'. So does, for any node, a number that would lose digits, such as 13.10.
func Fact(name, written string) (Amendment, error) {
	given, err := yaml.Parse([]byte(written), yaml.Options{})
	if err != nil {
		return Amendment{}, fmt.Errorf("the value of %s is not YAML: %w", name, err)
	}
	if given == nil {
		given = &yaml.Value{Kind: yaml.Null}
	} else if isTyped(given) && given.Kind != yaml.Bool && given.JSON() != given.Text {
		given = textOf(given.Text)
	}
	for _, level := range slices.Backward(strings.Split("facts."+name, ".")) {
		given = &yaml.Value{Kind: yaml.Map, Pairs: []yaml.Pair{{Key: textOf(level), Value: given}}}
	}
	return Amendment{Glob: "*", JSON: amendmentJSON(given)}, nil
}

func textOf(text string) *yaml.Value { return &yaml.Value{Kind: yaml.String, Text: text} }

func isTyped(v *yaml.Value) bool {
	return slices.Contains([]yaml.Kind{yaml.Bool, yaml.Int, yaml.BigInt, yaml.Float}, v.Kind)
}

// amendmentJSON adds the key texts to what a user wrote, if any fact needs it.
func amendmentJSON(written *yaml.Value) string {
	whole := *written
	if texts := textsOf(written.Get("facts")); texts != nil {
		whole.Pairs = append(slices.Clip(whole.Pairs), yaml.Pair{Key: textOf("texts"), Value: texts})
	}
	return whole.JSON()
}

// textsOf returns the numbers and booleans among facts as they were written, or nil if there are none.
func textsOf(facts *yaml.Value) *yaml.Value {
	switch {
	case facts == nil:
		return nil
	case isTyped(facts):
		return textOf(facts.Text)
	}
	var pairs []yaml.Pair
	for _, pair := range facts.Pairs {
		if texts := textsOf(pair.Value); texts != nil {
			pairs = append(pairs, yaml.Pair{Key: pair.Key, Value: texts})
		}
	}
	if pairs == nil {
		return nil
	}
	return &yaml.Value{Kind: yaml.Map, Pairs: pairs}
}

// Amended returns a source whose nodes carry the amendments that match them: those by glob, then their own.
func Amended(source Source, amendments []Amendment) Source {
	if len(amendments) == 0 {
		return source
	}
	return amended{source, amendments}
}

type amended struct {
	Source
	amendments []Amendment
}

func (s amended) Nodes(ctx context.Context) iter.Seq2[*Node, error] {
	var globs []Amendment
	named := map[string][]string{} // a file may name each of many nodes
	for _, a := range s.amendments {
		if IsGlob(a.Glob) {
			globs = append(globs, a)
		} else {
			named[a.Glob] = append(named[a.Glob], a.JSON)
		}
	}
	return func(yield func(*Node, error) bool) {
		for node, err := range s.Source.Nodes(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			var matching []string
			for _, a := range globs {
				if glob := (Selection{a.Glob}); glob.Matches(node.Cert()) || node.Alias != "" && glob.Matches(node.Alias) {
					matching = append(matching, a.JSON)
				}
			}
			node.Amendments = slices.Concat(node.Amendments, matching, named[node.Alias], named[node.Cert()])
			if !yield(node, err) {
				return
			}
		}
	}
}

// amend applies an Amendment's JSON. The fallback's driver does the same.
func amend(node *engine.Node, text string) *diag.Error {
	document, err := decode.JSON(text)
	given, isHash := document.(*value.Hash)
	if err != nil || !isHash {
		return diag.Errorf(diag.Input, "what is added to the node is no hash in JSON")
	}
	if facts, ok := given.Field("facts").(*value.Hash); ok {
		texts, _ := given.Field("texts").(*value.Hash)
		node.Facts = mergeFacts(node.Facts, facts, texts)
	}
	if trusted, ok := given.Field("trusted").(*value.Hash); ok {
		node.Trusted = mergeFacts(node.Trusted, trusted, nil)
	}
	if parameters, ok := given.Field("parameters").(*value.Hash); ok {
		node.Parameters = node.Parameters.Copy(parameters.Len()).Merge(parameters)
	}
	if listed := given.Field("classes"); !value.IsUndef(listed) {
		classes, failure := classesOf(listed)
		if failure != nil {
			return failure
		}
		for _, class := range classes {
			if at := slices.IndexFunc(node.Classes, func(e value.Entry) bool { return e.Key == class.Key }); at < 0 {
				node.Classes = append(node.Classes, class)
			} else if parameters, ok := class.Value.(*value.Hash); ok {
				earlier, _ := node.Classes[at].Value.(*value.Hash)
				node.Classes[at].Value = earlier.Copy(parameters.Len()).Merge(parameters)
			}
		}
	}
	return nil
}

// mergeFacts merges hashes at every depth. A null removes an entry.
func mergeFacts(facts, added, texts *value.Hash) *value.Hash {
	merged := facts.Copy(added.Len())
	for _, entry := range added.Entries() {
		if inner, isHash := entry.Value.(*value.Hash); isHash {
			earlier, _ := merged.Get(entry.Key).(*value.Hash)
			innerTexts, _ := texts.Get(entry.Key).(*value.Hash)
			merged.Put(entry.Key, mergeFacts(earlier, inner, innerTexts))
		} else if _, wasText := merged.Get(entry.Key).(value.String); wasText && texts.Get(entry.Key) != nil {
			merged.Put(entry.Key, texts.Get(entry.Key))
		} else if value.IsUndef(entry.Value) {
			merged.Delete(entry.Key)
		} else {
			merged.Put(entry.Key, entry.Value)
		}
	}
	return merged
}

// List is a source of nodes that are all at hand.
type List []Node

// Len implements Source.
func (l List) Len() int { return len(l) }

// Nodes implements Source.
func (l List) Nodes(context.Context) iter.Seq2[*Node, error] {
	return func(yield func(*Node, error) bool) {
		for _, node := range l {
			if !yield(&node, nil) {
				return
			}
		}
	}
}
