package yaml

import (
	"net/url"
	"slices"
	"strings"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	versionDirective
	tagDirective
	documentStart
	documentEnd
	blockSequenceStart
	blockMappingStart
	blockEnd
	flowSequenceStart
	flowSequenceEnd
	flowMappingStart
	flowMappingEnd
	blockEntry
	flowEntry
	keyToken
	valueToken
	aliasToken
	anchorToken
	tagToken
	plainScalar
	quotedScalar // block scalars too
)

type token struct {
	kind   tokenKind
	at     mark
	text   string
	handle string // of a tag
}

// keyCandidate is a token that becomes a key if a colon follows on its line.
type keyCandidate struct {
	open, required bool
	number         int
	at             mark
}

// maxKeyLength is how far YAML looks for the colon after a key.
const maxKeyLength = 1024

// scanner splits text into tokens, and makes indentation explicit.
type scanner struct {
	reader
	queue      []token
	head       int // the next token in queue
	dropped    int // tokens that came before queue
	indent     int
	indents    []int
	keyAllowed bool
	candidates []keyCandidate // one for the block, and one for each open bracket
}

func newScanner(text string) scanner {
	checkCharacters(text)
	return scanner{reader: reader{text: text}, indent: -1, keyAllowed: true, candidates: make([]keyCandidate, 1, 8)}
}

func (s *scanner) inFlow() bool { return len(s.candidates) > 1 }

// peek returns the next token, which stays valid until it is taken.
func (s *scanner) peek() *token {
	if s.head == len(s.queue) {
		s.dropped, s.queue, s.head = s.dropped+s.head, s.queue[:0], 0
		s.fetch()
	}
	for s.headMayBeKey() {
		s.fetch()
	}
	return &s.queue[s.head]
}

func (s *scanner) take() token {
	next := *s.peek()
	s.head++
	return next
}

func (s *scanner) headMayBeKey() bool {
	s.expireCandidates()
	for i := range s.candidates {
		if c := &s.candidates[i]; c.open && c.number == s.dropped+s.head {
			return true
		}
	}
	return false
}

func (s *scanner) expireCandidates() {
	for i := range s.candidates {
		if c := &s.candidates[i]; c.open && (c.at.line < s.line || c.at.column+maxKeyLength < s.column) {
			c.abandon()
		}
	}
}

func (c *keyCandidate) abandon() {
	if c.open && c.required {
		malformed(c.at, "a ':' must follow this key")
	}
	c.open = false
}

func (s *scanner) candidate() *keyCandidate { return &s.candidates[len(s.candidates)-1] }

// startNode notes that the next token may begin a key.
func (s *scanner) startNode() {
	if s.keyAllowed {
		s.candidate().abandon()
		*s.candidate() = keyCandidate{true, !s.inFlow() && s.indent == s.column, s.dropped + len(s.queue), s.mark}
	}
	s.keyAllowed = false
}

// punctuate emits a token of one character that cannot be part of a key.
func (s *scanner) punctuate(kind tokenKind, keyMayFollow bool) {
	s.candidate().abandon()
	s.keyAllowed = keyMayFollow
	s.queue = append(s.queue, token{kind: kind, at: s.mark})
	s.skip(1)
}

func (s *scanner) openBlock(kind tokenKind, at mark, index int) {
	if !s.inFlow() && s.indent < at.column {
		s.indents, s.indent = append(s.indents, s.indent), at.column
		s.queue = slices.Insert(s.queue, index, token{kind: kind, at: at})
	}
}

func (s *scanner) openBlockHere(kind tokenKind) {
	if !s.inFlow() && !s.keyAllowed {
		malformed(s.mark, "a '%c' is not allowed here; if it belongs to a string, quote that", s.at(0))
	}
	s.openBlock(kind, s.mark, len(s.queue))
}

func (s *scanner) closeBlocks(column int) {
	for !s.inFlow() && s.indent > column {
		s.queue = append(s.queue, token{kind: blockEnd, at: s.mark})
		s.indent, s.indents = s.indents[len(s.indents)-1], s.indents[:len(s.indents)-1]
	}
}

func (s *scanner) skipSpace() {
	for {
		if s.column == 0 && strings.HasPrefix(s.text[s.offset:], "\ufeff") {
			s.advance() // in Ruby, a byte-order mark indents its line
		}
		for s.at(0) == ' ' || s.at(0) == '\t' && (s.inFlow() || !s.keyAllowed) {
			s.skip(1)
		}
		if s.at(0) == '#' {
			s.restOfLine()
		}
		if s.takeBreak() == "" {
			return
		}
		s.keyAllowed = s.keyAllowed || !s.inFlow()
	}
}

// fetch adds at least one token to the queue.
func (s *scanner) fetch() {
	s.skipSpace()
	s.expireCandidates()
	s.closeBlocks(s.column)
	next := token{at: s.mark}
	switch c := s.at(0); {
	case c == 0 || s.column == 0 && (c == '%' || s.documentMarker()):
		s.fetchBoundary()
		return
	case s.fetchIndicator(c):
		return
	case c == '*' || c == '&':
		s.startNode()
		s.scanAnchor(&next)
	case c == '!':
		s.startNode()
		s.scanTag(&next)
	case (c == '|' || c == '>') && !s.inFlow():
		s.candidate().abandon()
		s.keyAllowed = true
		next.kind, next.text = quotedScalar, s.scanBlockScalar()
	case c == '\'' || c == '"':
		s.startNode()
		next.kind, next.text = quotedScalar, s.scanQuoted()
	case c == '\t':
		malformed(s.mark, "a tab cannot indent YAML")
	case c == '%' || c == '@' || c == '`' || c == '|' || c == '>':
		malformed(s.mark, "a value that starts with '%c' must be quoted", c)
	default:
		s.startNode()
		next.kind, next.text = plainScalar, s.scanPlain()
	}
	s.queue = append(s.queue, next)
}

func (s *scanner) fetchIndicator(c byte) bool {
	switch {
	case c == '[' || c == '{':
		s.startNode()
		s.candidates = append(s.candidates, keyCandidate{})
		checkDepth(len(s.candidates), s.mark)
		s.punctuate(choose(c == '[', flowSequenceStart, flowMappingStart), true)
	case c == ']' || c == '}':
		s.punctuate(choose(c == ']', flowSequenceEnd, flowMappingEnd), false)
		s.candidates = s.candidates[:max(len(s.candidates)-1, 1)]
	case c == ',':
		s.punctuate(flowEntry, true)
	case c == '-' && s.separates(1):
		s.openBlockHere(blockSequenceStart)
		s.punctuate(blockEntry, true)
	case c == '?' && (s.inFlow() || s.separates(1)):
		s.openBlockHere(blockMappingStart)
		s.punctuate(keyToken, !s.inFlow())
	case c == ':' && (s.inFlow() || s.separates(1)):
		key := s.candidate()
		if !key.open {
			s.openBlockHere(blockMappingStart)
			s.punctuate(valueToken, !s.inFlow())
			break
		}
		key.open = false
		s.queue = slices.Insert(s.queue, key.number-s.dropped, token{kind: keyToken, at: key.at})
		s.openBlock(blockMappingStart, key.at, key.number-s.dropped)
		s.punctuate(valueToken, false)
	default:
		return false
	}
	return true
}

func choose(first bool, a, b tokenKind) tokenKind {
	if first {
		return a
	}
	return b
}

// fetchBoundary emits the end of the text, a document marker or a directive.
func (s *scanner) fetchBoundary() {
	s.closeBlocks(-1)
	s.candidate().abandon()
	s.keyAllowed = false
	next := token{at: s.mark}
	switch c := s.at(0); c {
	case 0:
		s.line++ // so that no key waits for a colon
	case '%':
		s.scanDirective(&next)
	default:
		next.kind = choose(c == '-', documentStart, documentEnd)
		s.skip(len("---"))
	}
	s.queue = append(s.queue, next)
}

func (s *scanner) scanDirective(t *token) {
	s.skip(1)
	name := s.word()
	if name != "YAML" && name != "TAG" || !s.blank() {
		malformed(t.at, "a line that starts with '%%' must be a %%YAML or %%TAG directive")
	}
	s.skipBlanks()
	if name == "YAML" {
		start := s.offset
		for c := s.at(0); c == '.' || c >= '0' && c <= '9'; c = s.at(0) {
			s.skip(1)
		}
		t.kind, t.text = versionDirective, s.text[start:s.offset]
	} else {
		t.kind, t.handle = tagDirective, s.scanHandle()
		separated := s.blank()
		s.skipBlanks()
		if t.text = s.scanURI(true); !separated || t.handle == "" || t.text == "" || !s.separates(0) {
			malformed(t.at, "%%TAG needs a handle and a prefix")
		}
	}
	s.finishLine("a directive")
}

func (s *scanner) scanAnchor(t *token) {
	t.kind = choose(s.at(0) == '*', aliasToken, anchorToken)
	s.skip(1)
	if t.text = s.word(); t.text == "" || !s.separates(0) && strings.IndexByte("?:,]}%@`", s.at(0)) < 0 {
		malformed(t.at, "the name after '%c' may hold only letters, digits, '-' and '_'; if this is a string, quote it", s.text[t.at.offset])
	}
}

// scanHandle passes !, !! or !name!.
func (s *scanner) scanHandle() string {
	if s.at(0) != '!' {
		return ""
	}
	start := s.mark
	s.skip(1)
	s.word()
	if s.at(0) != '!' {
		s.mark = start
	}
	s.skip(1)
	return s.text[start.offset:s.offset]
}

func (s *scanner) scanURI(bracketsToo bool) string {
	start := s.mark
	for c := s.at(0); isWordByte(c) || strings.IndexByte(";/?:@&=+$.%!~*'()", c) >= 0 || bracketsToo && strings.IndexByte(",[]", c) >= 0; c = s.at(0) {
		s.skip(1)
	}
	uri, err := url.PathUnescape(s.text[start.offset:s.offset])
	if err != nil {
		malformed(start, "a '%%' in a tag must start an escape")
	}
	return uri
}

func (s *scanner) scanTag(t *token) {
	t.kind = tagToken
	valid := true
	if s.at(1) == '<' {
		s.skip(2)
		t.text = s.scanURI(true)
		valid = s.at(0) == '>'
		s.skip(1)
	} else if t.handle, t.text = s.scanHandle(), s.scanURI(false); t.handle == "!" && t.text == "" {
		t.handle, t.text = "", "!"
	}
	if !valid || t.text == "" || !s.separates(0) && (!s.inFlow() || s.at(0) != ',') {
		malformed(t.at, "this is no valid tag; if it is a string, quote it")
	}
}
