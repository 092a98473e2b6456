package syntax

import (
	"math"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
)

// maxDepth bounds the height of a tree, so that whatever walks one may recurse.
const maxDepth = 5000

// Parse parses a manifest. An error is a *diag.Error with a line but no file.
// Validate finds the faults that Puppet looks for after parsing.
func Parse(source string) (*File, error) { return parse(source, false) }

// ParseEPP parses a template, as Parse does a manifest.
func ParseEPP(source string) (*File, error) { return parse(source, true) }

// ParseExpression parses a text that holds exactly one expression, such as a type.
func ParseExpression(source string) (Node, error) {
	file, err := Parse(source)
	if err != nil {
		return nil, err
	}
	if len(file.Body) != 1 {
		return nil, file.errorAt(0, diag.Compile, "expected one expression, found %d", len(file.Body))
	}
	return file.Body[0], nil
}

func parse(source string, template bool) (*File, error) {
	if len(source) >= math.MaxInt32 {
		return nil, diag.Errorf(diag.Limit, "this file is too large to parse")
	}
	file := newFile(source)
	file.template = template
	if err := file.checkEncoding(); err != nil {
		return nil, err
	}
	p := &parser{file: file}
	p.tokens, p.fault = tokenize(file)
	p.token = p.tokens[0]
	if err := diag.Catch(p.program); err != nil {
		return nil, err
	}
	return file, nil
}

func (f *File) checkEncoding() *diag.Error {
	if strings.HasPrefix(f.Source, "\uFEFF") {
		return diag.Errorf(diag.Compile, "this file starts with a byte order mark, which Puppet does not allow").Coded(diag.NotUTF8, "")
	}
	if utf8.ValidString(f.Source) {
		return nil
	}
	for offset, r := range f.Source {
		if r == utf8.RuneError && !strings.HasPrefix(f.Source[offset:], "\uFFFD") {
			err := f.errorAt(Pos(offset), diag.Compile, "this file is not valid UTF-8").Coded(diag.NotUTF8, "")
			err.Source = strings.ToValidUTF8(err.Source, "\uFFFD")
			return err
		}
	}
	return nil
}

// parser descends through Puppet's grammar (egrammar.ra). It unwinds by panic.
type parser struct {
	token   // the next one
	file    *File
	tokens  []token
	index   int
	fault   *diag.Error // the lexer's, to report on reaching tFault
	depth   int
	classes []string // the names of the enclosing classes

	lookingAhead bool
}

func (p *parser) advance() token {
	passed := p.token
	p.seek(p.index + 1)
	return passed
}

func (p *parser) seek(index int) {
	p.index = min(index, len(p.tokens)-1)
	p.token = p.tokens[p.index]
}

func (p *parser) following() tokenKind { return p.tokens[min(p.index+1, len(p.tokens)-1)].kind }

func (p *parser) accept(kind tokenKind) bool {
	if p.kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(kind tokenKind, wanted string) token {
	if p.kind != kind {
		p.unexpected(wanted)
	}
	return p.advance()
}

func (p *parser) unexpected(wanted string) {
	if p.kind == tFault {
		panic(p.fault)
	}
	p.failf(p.pos, "syntax error: expected %s, found %s", wanted, p.describe())
}

func (p *parser) failf(pos Pos, format string, args ...any) {
	panic(p.file.errorAt(pos, diag.Compile, format, args...))
}

// deepen counts one more level of the tree. The caller restores p.depth.
func (p *parser) deepen() {
	p.depth++
	if p.depth > maxDepth {
		panic(p.file.errorAt(p.pos, diag.Limit, "expressions are nested too deeply"))
	}
}

func (p *parser) program() {
	if p.file.template && p.accept(tPipe) {
		p.file.Params, p.file.HasParams = p.params(tPipe, "',' or '|'"), true
	}
	p.file.Body = p.statements(tEOF)
}

func (p *parser) block() []Node {
	p.expect(tLBrace, "'{'")
	return p.statements(tRBrace)
}

// statements reads through end, and joins the parts of calls without parentheses.
func (p *parser) statements(end tokenKind) []Node {
	var body []Node
	strayComma := Pos(-1)
	for p.kind != end {
		if len(body) > 0 {
			p.accept(tSemicolon)
		}
		if p.kind == tEOF && end != tEOF {
			p.unexpected("'}'")
		}
		first := p.assignment()
		comma := p.pos
		var rest []Node
		for p.accept(tComma) {
			rest = append(rest, p.assignment())
		}
		if last := len(body) - 1; last >= 0 && isStatementCall(body[last]) {
			body[last] = &Call{Pos: body[last].Offset(), Func: body[last], Args: append([]Node{first}, rest...)}
			continue
		}
		if rest != nil && strayComma < 0 {
			strayComma = comma
		}
		body = append(body, first)
	}
	if strayComma >= 0 {
		p.failf(strayComma, "unexpected ',': only a few functions, such as include, can be called without parentheses")
	}
	p.advance()
	return body
}

func isStatementCall(node Node) bool {
	if name, ok := node.(*Name); ok {
		switch name.Value {
		case "require", "realize", "include", "contain", "tag", "debug", "info", "notice", "warning", "err",
			"fail", "import", "break", "next", "return":
			return true
		}
	}
	return false
}
