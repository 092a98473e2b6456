package yaml

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"troupe/pkg/internal/diag"
)

// builder turns nodes into Values. It unwinds by panicking with an error.
type builder struct {
	options Options
	anchors map[string]*anchor
	size    int // values so far, with aliases expanded
	aliased int
	depth   int
	deepest int // the greatest depth under the innermost anchor, with aliases expanded
}

type anchor struct {
	value        *Value // nil until its node is complete
	size, height int
}

func refuse(n *node, class, format string, args ...any) {
	panic(&Error{Class: class, Cause: diag.Errorf(diag.Compile, format, args...).At(n.at.pos())})
}

func (b *builder) permit(n *node, class string) {
	if b.options.Permit == nil || b.options.Permit(class) {
		return
	}
	advice := ""
	if n.kind == scalarNode && n.tag == "" {
		advice = "; quote it to make it a string"
	}
	refuse(n, "Psych::DisallowedClass", "YAML reads this as a Ruby %s, which is not allowed here%s", class, advice)
}

func (b *builder) reach(n *node, depth int) {
	b.deepest = max(b.deepest, depth)
	checkDepth(depth, n.at)
}

func (b *builder) value(n *node) *Value {
	if n.kind == aliasNode {
		return b.alias(n)
	}
	sizeBefore, deepestBefore := b.size, b.deepest
	b.size++
	b.depth++
	b.deepest = 0
	b.reach(n, b.depth)
	v := &Value{Line: n.at.line + 1, Column: n.at.column + 1, Anchored: n.anchor != ""}
	var named *anchor
	if v.Anchored {
		named = &anchor{}
		b.anchors[n.anchor] = named
	}
	switch n.kind {
	case sequenceNode:
		b.sequence(v, n)
	case mappingNode:
		b.mapping(v, n)
	default:
		b.scalar(v, n)
	}
	b.depth--
	if v.Anchored {
		*named = anchor{v, b.size - sizeBefore, b.deepest - b.depth}
	}
	b.deepest = max(b.deepest, deepestBefore)
	return v
}

func (b *builder) alias(n *node) *Value {
	if b.options.NoAliases {
		refuse(n, "Psych::BadAlias", "the alias *%s is not allowed here", n.text)
	}
	target := b.anchors[n.text]
	if target == nil {
		refuse(n, "Psych::BadAlias", "no anchor &%s comes before this alias", n.text)
	}
	if target.value == nil {
		panic(diag.Decline("YAML that contains itself").At(n.at.pos()))
	}
	b.size += target.size
	b.aliased += target.size
	if b.aliased > MaxAliased {
		panic(diag.Errorf(diag.Limit, "YAML aliases expand to more than %d values", MaxAliased).At(n.at.pos()))
	}
	b.reach(n, b.depth+target.height)
	return target.value
}

func (b *builder) sequence(v *Value, n *node) {
	tag := n.tag
	if tag == "!omap" || tag == "!!omap" {
		var entries mapBuilder
		for _, entry := range n.content {
			if len(entry.content) == 0 {
				refuse(entry, "NoMethodError", "an entry of an ordered map must be a key and a value")
			}
			entries.set(b.value(entry.content[0]), b.value(entry.content[len(entry.content)-1]))
		}
		v.Kind, v.Pairs = Map, entries.pairs
		return
	}
	v.Kind = Seq
	if class := classAfter(tag, "!seq:", "!ruby/array:"); class != "" {
		b.object(v, n, class)
	}
	v.Items = make([]*Value, len(n.content))
	for i, item := range n.content {
		v.Items[i], n.content[i] = b.value(item), nil // a large document is not held twice
	}
}

func (b *builder) object(v *Value, n *node, class string) {
	b.permit(n, class)
	v.Kind, v.Class = Object, class
}

// classAfter returns what follows the first of the prefixes that tag has.
func classAfter(tag string, prefixes ...string) string {
	for _, prefix := range prefixes {
		if class, ok := strings.CutPrefix(tag, prefix); ok {
			return class
		}
	}
	return ""
}

var classOfMapTag = map[string]string{
	"!ruby/object": "Object", "!ruby/struct": "Struct", "!ruby/exception": "Exception", "!ruby/range": "Range",
	"!set": "Psych::Set", "!!set": "Psych::Set", "!omap": "Psych::Omap", "!!omap": "Psych::Omap",
}

func (b *builder) mapping(v *Value, n *node) {
	v.Kind = Map
	switch tag := n.tag; tag {
	case "", "!ruby/object:Hash":
	case "!str", "!!str", "!ruby/string", "!ruby/hash-with-ivars":
		panic(diag.Decline("YAML maps tagged %s", tag).At(n.at.pos()))
	default:
		class := classOfMapTag[tag]
		if class == "" {
			class = classAfter(tag, "!ruby/object:", "!ruby/struct:", "!ruby/exception:", "!ruby/array:", "!ruby/hash:",
				"!ruby/hash-with-ivars:", "!ruby/marshalable:", "!ruby/string:", "!str:", "!map:")
		}
		if class != "" {
			b.object(v, n, class)
		}
	}
	entries := mapBuilder{pairs: make([]Pair, 0, len(n.content)/2)}
	var written map[identity]int // the line of each key, but for those that a merge brings
	if b.options.UniqueKeys {
		written = make(map[identity]int, len(n.content)/2)
	}
	for i := 0; i+1 < len(n.content); i += 2 {
		keyNode, valueNode := n.content[i], n.content[i+1]
		key, entry := b.value(keyNode), b.value(valueNode)
		n.content[i], n.content[i+1] = nil, nil
		isMerge := key.Kind == String && key.Text == "<<" && keyNode.tag != "!!str"
		if written != nil && !isMerge {
			id := identify(key)
			if line, twice := written[id]; twice {
				refuse(keyNode, "Psych::Exception", "%s is already given on line %d", key.JSON(), line)
			}
			written[id] = key.Line
		}
		if !isMerge || !entries.merge(entry, valueNode.kind == sequenceNode) {
			entries.set(key, entry)
		}
	}
	v.Pairs = entries.pairs
}

// mapBuilder collects entries as a Ruby hash does: a repeated key keeps its
// first place and takes its last value.
type mapBuilder struct {
	pairs []Pair
	index map[identity]int
}

// identity is equal for keys that are eql? in Ruby.
type identity struct {
	kind Kind
	text string
}

func (m *mapBuilder) set(key, entry *Value) {
	id := identify(key)
	if at, ok := m.index[id]; ok {
		m.pairs[at].Value = entry
		return
	}
	if m.index == nil {
		m.index = make(map[identity]int, cap(m.pairs))
	}
	m.index[id] = len(m.pairs)
	m.pairs = append(m.pairs, Pair{key, entry})
}

// merge applies a << entry, and reports whether it could. Unlike YAML's own
// rule, Psych lets the merged entries replace those written above them.
func (m *mapBuilder) merge(from *Value, isList bool) bool {
	sources := []*Value{from}
	if isList && from.Kind != Seq {
		return false
	}
	if isList {
		sources = from.Items
	}
	for _, source := range sources {
		if source.Kind != Map {
			return false
		}
	}
	for i := len(sources) - 1; i >= 0; i-- {
		for _, pair := range sources[i].Pairs {
			m.set(pair.Key, pair.Value)
		}
	}
	return true
}

func identify(v *Value) identity {
	switch v.Kind {
	case Null:
		return identity{kind: Null}
	case Bool:
		return identity{Bool, strconv.FormatBool(v.Bool)}
	case Int:
		return identity{Int, strconv.FormatInt(v.Int, 10)}
	case BigInt:
		return identity{BigInt, v.Big.String()}
	case Float:
		return identity{Float, strconv.FormatFloat(v.Float, 'g', -1, 64)}
	case String, Binary:
		return identity{String, v.Text}
	case Date, Time:
		return identity{v.Kind, v.Time.UTC().String()}
	}
	// A digest, as the texts of keys within keys would be copied once for each level.
	text := []byte(v.Class + v.Text)
	for _, item := range v.Items {
		id := identify(item)
		text = fmt.Appendf(text, " %d %d:%s", id.kind, len(id.text), id.text)
	}
	for _, pair := range v.Pairs {
		id := identify(&Value{Kind: Seq, Items: []*Value{pair.Key, pair.Value}})
		text = append(text, id.text...)
	}
	digest := sha256.Sum256(text)
	return identity{v.Kind, string(digest[:])}
}
