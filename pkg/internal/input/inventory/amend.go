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
	// JSON is a hash with any of the keys classes, parameters, trusted and facts.
	JSON string
}

// IsGlob reports whether a pattern can match more than itself.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, `*?[\`) }

var amendmentKeys = []string{"classes", "parameters", "trusted", "facts", "os"}

// ParseAmendments reads a file of nodes. Globs come first, so that a node's own entry wins.
func ParseAmendments(file string, text []byte) ([]Amendment, error) {
	root, err := yaml.Parse(ToUTF8(text), yaml.Options{})
	if err != nil {
		return nil, diag.From(diag.Input, err).At(diag.Pos{File: file})
	}
	fail := func(at *yaml.Value, format string, args ...any) ([]Amendment, error) {
		return nil, fmt.Errorf("%s:%d: %s", file, max(1, at.Line), fmt.Sprintf(format, args...))
	}
	if root == nil || root.Kind == yaml.Null {
		return nil, nil
	} else if root.Kind != yaml.Map {
		return fail(root, "expected a hash of nodes, by name or by glob")
	}
	var globs, names []Amendment
	for _, entry := range root.Pairs {
		a := Amendment{Glob: entry.Key.Text, JSON: "{}"}
		if err := (Selection{a.Glob}).Check(); err != nil || a.Glob == "" {
			return fail(entry.Key, "%s is no name of a node and no glob", entry.Key.JSON())
		}
		if entry.Value.Kind == yaml.Map {
			a.JSON = entry.Value.JSON()
		} else if entry.Value.Kind != yaml.Null {
			return fail(entry.Value, "expected a hash with any of %s", strings.Join(amendmentKeys, ", "))
		}
		for _, field := range entry.Value.Pairs {
			switch key := field.Key.Text; {
			case !slices.Contains(amendmentKeys, key):
				return fail(field.Key, "%q is none of %s", key, strings.Join(amendmentKeys, ", "))
			case key == "os":
				a.OS = field.Value.Text
			case key != "classes" && field.Value.Kind != yaml.Map && field.Value.Kind != yaml.Null:
				return fail(field.Key, "%s must be a hash", key)
			}
		}
		if failure := amend(&engine.Node{}, a.JSON); failure != nil {
			return fail(entry.Key, "%s", failure.Message)
		}
		if IsGlob(a.Glob) {
			globs = append(globs, a)
		} else {
			names = append(names, a)
		}
	}
	return append(globs, names...), nil
}

// Amended returns a source whose nodes carry the amendments that match them.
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
	return func(yield func(*Node, error) bool) {
		for node, err := range s.Source.Nodes(ctx) {
			for _, a := range s.amendments {
				if err == nil && (Selection{a.Glob}).Matches(node.Cert()) {
					node.Amendments = append(slices.Clip(node.Amendments), a.JSON)
				}
			}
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
		node.Facts = mergeFacts(node.Facts, facts)
	}
	if trusted, ok := given.Field("trusted").(*value.Hash); ok {
		node.Trusted = mergeFacts(node.Trusted, trusted)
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
func mergeFacts(facts, added *value.Hash) *value.Hash {
	merged := facts.Copy(added.Len())
	for _, entry := range added.Entries() {
		if inner, isHash := entry.Value.(*value.Hash); isHash {
			earlier, _ := merged.Get(entry.Key).(*value.Hash)
			merged.Put(entry.Key, mergeFacts(earlier, inner))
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
