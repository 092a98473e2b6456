package syntax

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/budget"
)

// Error is a fault in the source. It holds no path.
type Error struct {
	Line    int
	Message string
	// Limit reports that the source may be valid, but nests too deeply.
	Limit bool
	// Unsupported reports valid Ruby that this parser does not read, such as
	// source in an encoding other than UTF-8.
	Unsupported bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Options adjust ParseWith.
type Options struct {
	// Locals are variables that exist before the first line. They take the first
	// slots of the file's scope.
	Locals []string
	// Outer lists the variables of the scopes around the program, innermost first. With any, the
	// program is the body of a block, as for eval.
	Outer [][]string
	// LineOffset is added to every line number.
	LineOffset int
	// Buffer names the local variable in which a template collects its output.
	// Appending to it, in the ways that ERB does, gives Emit nodes.
	Buffer string
}

// Parse parses a program. Its error is an *Error.
func Parse(src string) (*File, error) { return ParseWith(src, Options{}) }

// ParseWith is Parse with options.
func ParseWith(src string, opts Options) (file *File, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			file, err = nil, cause
		default:
			panic(cause)
		}
	}()
	// Ruby reads CRLF as LF everywhere, even inside strings.
	src = strings.ReplaceAll(strings.TrimPrefix(src, "\ufeff"), "\r\n", "\n")
	p := &parser{src: src, opts: opts, lineNumber: 1 + opts.LineOffset}
	return p.file(), nil
}

// parser reads characters, with no tokens in between: what `/`, `<<` or `[`
// means in Ruby depends on whether an operand is due, which only the parser
// knows. Between calls, pos rests on something other than a space or a comment.
type parser struct {
	src  string
	opts Options
	pos  int
	end  int // where the last thing read ended

	linePos, lineNumber int // the last answer of lineAt

	// afterHeredocs maps a newline to the end of the heredoc bodies that follow it.
	afterHeredocs map[int]int
	// encoding is that of the source, unless it is UTF-8.
	encoding string
	inBytes  bool

	scope    *scope
	depth    int
	operands int // so far
	context

	// Some forms are legal only at the very start of something. These are the
	// offsets at which the latest such things began.
	statementAt int // `a, b = 1, 2`
	chainAt     int // `a = f 1`
	commandAt   int // `f 1`
	groupAt     int // `a, b` with no `=`, as in `(a, b), c = d`
	labelAt     int // `"a": 1`

	quotedLabel Node // the latest such key

	beginAt, beginEnd int // the extent of the latest begin...end

	// strayJumps are the breaks, nexts and redos that no loop has claimed yet.
	strayJumps []Node
}

// context is what brackets and bodies shield their contents from.
type context struct {
	noDo bool // `do` belongs to an outer command or loop
	noIn bool // `in` belongs to an outer case
}

func (p *parser) file() *File {
	file := &File{}
	kind := fileScope
	for _, names := range slices.Backward(p.opts.Outer) {
		p.openScope(kind)
		for _, name := range names {
			p.scope.add(name)
		}
		kind = blockScope
	}
	p.openScope(kind)
	for _, name := range p.opts.Locals {
		p.scope.add(name)
	}
	p.skipDocuments()
	p.skipSpace()
	p.skipNewlines()
	p.readMagicComments(p.src[:p.pos], file)
	file.Body = p.statements()
	if !p.atEOF() {
		p.unexpected("")
	}
	p.rejectStrayJumps(0)
	file.Scope = p.closeScope()
	return file
}

var (
	codingComment = regexp.MustCompile(`(?i)\A(?:#!.*\n)?[ \t]*#.*?coding[ \t]*[=:][ \t]*([\w.-]+)`)
	frozenComment = regexp.MustCompile(`(?im)^[ \t]*#[ \t]*(?:.*-\*-.*?)?frozen[-_]string[-_]literal[ \t]*:[ \t]*(true|false)[ \t]*(?:$|.*-\*-)`)
)

func (p *parser) readMagicComments(header string, file *File) {
	header = strings.ToLower(header)
	if strings.Contains(header, "coding") {
		if match := codingComment.FindStringSubmatch(header); match != nil && !strings.HasPrefix(match[1], "utf-8") {
			p.setEncoding(match[1], file)
		}
	}
	if strings.Contains(header, "frozen") {
		for _, match := range frozenComment.FindAllStringSubmatch(header, -1) {
			file.FrozenStrings = match[1] == "true"
		}
	}
}

// likeASCII are the encodings in which a source that is all ASCII means what it does in UTF-8.
var likeASCII = regexp.MustCompile(`\A(?:(?:us-)?ascii|iso-?8859-(?:[1-9]|1[013-6])|(?:windows-|cp)125[0-8]|euc-jp|shift_jis|windows-31j|koi8-[ru])\z`)

func (p *parser) setEncoding(name string, file *File) {
	p.encoding, file.Binary = name, name == "binary" || name == "ascii-8bit"
	if !file.Binary {
		file.OtherEncoding = name
	}
	// A \u makes its literal UTF-8, whatever the source is.
	if p.inBytes = file.Binary; p.inBytes && strings.Contains(strings.ReplaceAll(p.src, `\\`, ""), `\u`) || !p.inBytes && !likeASCII.MatchString(name) {
		p.checkEncoding("é")
	}
}

func (p *parser) failAt(line Pos, format string, args ...any) {
	panic(&Error{Line: int(line), Message: fmt.Sprintf(format, args...)})
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.line(), format, args...) }

// unexpected fails on what comes next; wanted, if given, says what should have.
func (p *parser) unexpected(wanted string) {
	var found string
	switch word := p.word(); {
	case p.atEOF():
		found = "end of the file"
		p.pos = max(0, min(p.pos, len(p.src)-1))
	case p.peek() == '\n':
		found = "end of the line"
	case word != "":
		found = fmt.Sprintf("%.40q", word)
	default:
		found = fmt.Sprintf("%q", p.src[p.pos:p.pos+1])
	}
	if wanted == "" {
		p.fail("unexpected %s", found)
	}
	p.fail("unexpected %s; expected %s", found, wanted)
}

// deeper counts a level of the tree. Loops that build a chain call it too, so
// that those who walk the tree by recursion are safe.
func (p *parser) deeper() {
	p.depth++
	if p.depth > budget.MaxNesting {
		panic(&Error{Line: int(p.line()), Message: fmt.Sprintf("expressions nest more than %d deep", budget.MaxNesting), Limit: true})
	}
}

// countOperand bounds the size of the tree.
func (p *parser) countOperand() {
	p.operands++
	if p.operands > budget.MaxParts {
		panic(&Error{Line: int(p.line()), Message: fmt.Sprintf("the code has more than %d operands", budget.MaxParts), Limit: true})
	}
}

// shield clears the context, and returns it for the caller to restore.
func (p *parser) shield() context {
	outer := p.context
	p.context = context{}
	return outer
}
