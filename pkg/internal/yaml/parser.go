package yaml

import (
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
)

type nodeKind uint8

const (
	scalarNode nodeKind = iota
	sequenceNode
	mappingNode
	aliasNode
)

// node is a value as written, before Ruby's rules give it a type.
type node struct {
	kind        nodeKind
	quoted      bool
	at          mark
	tag, anchor string
	text        string
	content     []*node // for a mapping, keys and values in turn
}

const coreTagPrefix = "tag:yaml.org,2002:"

// parser finds the structure of documents. It unwinds by panicking with an error.
type parser struct {
	scanner
	prefixes map[string]string // of tags, by handle
	depth    int
	nodes    int
	started  bool
}

func checkDepth(depth int, at mark) {
	if depth > budget.MaxNesting {
		panic(diag.Errorf(diag.Limit, "YAML nests more than %d deep", budget.MaxNesting).At(at.pos()))
	}
}

func (p *parser) sees(kinds ...tokenKind) bool { return slices.Contains(kinds, p.peek().kind) }

func (p *parser) accept(kind tokenKind) bool {
	found := p.peek().kind == kind
	if found {
		p.head++
	}
	return found
}

func (p *parser) expect(kind tokenKind, what string) {
	if !p.accept(kind) {
		malformed(p.peek().at, "expected %s here", what)
	}
}

// document returns the root of the next document, or nil after the last.
func (p *parser) document() (root *node) {
	first := !p.started
	p.started, p.prefixes = true, map[string]string{}
	for !first && p.sees(documentEnd) {
		p.take()
	}
	switch {
	case p.sees(endOfText):
		return nil
	case first && !p.sees(versionDirective, tagDirective, documentStart):
		root = p.node(false)
	default:
		p.directives()
		p.expect(documentStart, "'---'")
		root = p.nodeUnless(false, versionDirective, tagDirective, documentStart, documentEnd, endOfText)
	}
	p.accept(documentEnd)
	return root
}

func (p *parser) directives() {
	for p.sees(versionDirective, tagDirective) {
		directive := p.take()
		if _, repeated := p.prefixes[directive.handle]; repeated {
			malformed(directive.at, "this directive is given twice")
		}
		if directive.kind == versionDirective && directive.text != "1.1" && directive.text != "1.2" {
			malformed(directive.at, "the version of YAML must be 1.1 or 1.2")
		}
		p.prefixes[directive.handle] = directive.text
	}
}

// expandTag returns a tag in full, but for the core schema's, which start with !!.
func (p *parser) expandTag(t token) string {
	prefix, declared := p.prefixes[t.handle]
	switch {
	case t.handle == "" || t.handle == "!" && !declared:
		prefix = t.handle
	case t.handle == "!!" && !declared:
		prefix = coreTagPrefix
	case !declared:
		malformed(t.at, "no %%TAG directive declares %s", t.handle)
	}
	if name, core := strings.CutPrefix(prefix+t.text, coreTagPrefix); core {
		return "!!" + name
	}
	return prefix + t.text
}

func (p *parser) empty() *node {
	p.nodes++
	if p.nodes > budget.MaxParts {
		panic(diag.Errorf(diag.Limit, "the YAML has more than %d keys and values", budget.MaxParts).At(p.peek().at.pos()))
	}
	return &node{at: p.peek().at}
}

// nodeUnless returns an empty scalar if one of the enders is next.
func (p *parser) nodeUnless(inMapping bool, enders ...tokenKind) *node {
	if p.sees(enders...) {
		return p.empty()
	}
	return p.node(inMapping)
}

// node reads one value. In a block mapping, a sequence needs no indentation.
func (p *parser) node(inMapping bool) *node {
	n := p.empty()
	if p.sees(aliasToken) {
		n.kind, n.text = aliasNode, p.take().text
		return n
	}
	for {
		if kind := p.peek().kind; kind == anchorToken && n.anchor == "" {
			n.anchor = p.take().text
		} else if kind == tagToken && n.tag == "" {
			n.tag = p.expandTag(p.take())
		} else {
			break
		}
	}
	p.depth++
	checkDepth(p.depth, n.at)
	switch kind := p.peek().kind; {
	case kind == plainScalar || kind == quotedScalar:
		n.quoted, n.text = kind == quotedScalar, p.take().text
	case kind == blockEntry && inMapping:
		p.blockSequence(n, blockEntry, blockEnd, keyToken, valueToken)
	case p.accept(blockSequenceStart):
		p.blockSequence(n, blockEntry, blockEnd)
		p.expect(blockEnd, "a '-', or other indentation,")
	case p.accept(blockMappingStart):
		p.blockMapping(n)
	case p.accept(flowSequenceStart):
		p.flowSequence(n)
	case p.accept(flowMappingStart):
		p.flowMapping(n)
	case n.anchor == "" && n.tag == "":
		malformed(n.at, "expected a value here")
	}
	p.depth--
	return n
}

func (p *parser) blockSequence(n *node, enders ...tokenKind) {
	n.kind = sequenceNode
	for p.accept(blockEntry) {
		n.content = append(n.content, p.nodeUnless(false, enders...))
	}
}

func (p *parser) blockMapping(n *node) {
	n.kind = mappingNode
	for p.accept(keyToken) {
		key := p.nodeUnless(true, keyToken, valueToken, blockEnd)
		n.content = append(n.content, key, p.value(true, keyToken, valueToken, blockEnd))
	}
	p.expect(blockEnd, "a key, or other indentation,")
}

// value reads the colon after a key and what follows. Both may be missing.
func (p *parser) value(inBlock bool, enders ...tokenKind) *node {
	if !p.accept(valueToken) {
		return p.empty()
	}
	return p.nodeUnless(inBlock, enders...)
}

// moreEntries passes the comma before an entry, or else the closing bracket.
func (p *parser) moreEntries(n *node, closer tokenKind) bool {
	if len(n.content) > 0 && !p.sees(closer) {
		p.expect(flowEntry, "a ',' or a closing bracket")
	}
	return !p.accept(closer)
}

func (p *parser) flowSequence(n *node) {
	n.kind = sequenceNode
	for p.moreEntries(n, flowSequenceEnd) {
		if !p.sees(keyToken) {
			n.content = append(n.content, p.node(false))
			continue
		}
		at := p.take().at
		var key *node
		if p.sees(valueToken, flowEntry, flowSequenceEnd) {
			key = &node{at: p.take().at} // Ruby's parser loses this token too
		} else {
			key = p.node(false)
		}
		pair := []*node{key, p.value(false, flowEntry, flowSequenceEnd)}
		n.content = append(n.content, &node{kind: mappingNode, at: at, content: pair})
	}
}

func (p *parser) flowMapping(n *node) {
	n.kind = mappingNode
	for p.moreEntries(n, flowMappingEnd) {
		if p.accept(keyToken) {
			key := p.nodeUnless(false, valueToken, flowEntry, flowMappingEnd)
			n.content = append(n.content, key, p.value(false, flowEntry, flowMappingEnd))
		} else {
			key := p.node(false)
			n.content = append(n.content, key, p.empty())
		}
	}
}
