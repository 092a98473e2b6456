package syntax

type tokenKind uint8

const (
	tEOF   tokenKind = iota
	tFault           // where the lexer gave up
	tOther

	tName
	tWord
	tTypeName
	tVariable
	tNumber
	tBool
	tRegexp
	tString
	tStringStart // the text before a string's first interpolation
	tStringMid
	tStringEnd
	tHeredoc

	tRenderText
	tRenderStart
	tRenderEnd

	tLBracket
	tListStart // [ after white space
	tRBracket
	tLBrace
	tSelectorBrace // { after ?
	tRBrace
	tLParen
	tLineParen // ( first on its line
	tRParen
	tLCollect
	tRCollect
	tLExport
	tRExport
	tDot
	tComma
	tColon
	tSemicolon
	tQuestion
	tPipe
	tAt
	tAtAt
	tArrow
	tPlusArrow
	tNot
	tOperator // binary, assignment or relationship: see token.op

	// Keywords.
	tAnd
	tOr
	tIn
	tElse
	tElsif
	tInherits
	tCase
	tClass
	tDefault
	tDefine
	tIf
	tNode
	tUndef
	tUnless
	tType
	tFunction
	tReserved
)

type token struct {
	text string // the value of a literal or a name, else the source text
	pos  Pos
	kind tokenKind
	op   Op
}

func (k tokenKind) isKeyword() bool { return k >= tAnd }

var keywords = map[string]token{
	"and": {kind: tAnd, op: And}, "or": {kind: tOr, op: Or}, "in": {kind: tIn, op: In},
	"else": {kind: tElse}, "elsif": {kind: tElsif}, "inherits": {kind: tInherits},
	"case": {kind: tCase}, "class": {kind: tClass}, "default": {kind: tDefault},
	"define": {kind: tDefine}, "if": {kind: tIf}, "node": {kind: tNode},
	"undef": {kind: tUndef}, "unless": {kind: tUnless}, "type": {kind: tType},
	"function": {kind: tFunction}, "attr": {kind: tReserved}, "private": {kind: tReserved},
	"true": {kind: tBool}, "false": {kind: tBool},
}

// punctuation lists the fixed tokens by their first byte, longest first.
var punctuation = func() (table [128][]token) {
	operator := func(op Op) token { return token{text: op.String(), kind: tOperator, op: op} }
	for _, t := range []token{
		{text: "<<|", kind: tLExport}, {text: "|>>", kind: tRExport},
		{text: "<|", kind: tLCollect}, {text: "|>", kind: tRCollect},
		{text: "=>", kind: tArrow}, {text: "+>", kind: tPlusArrow}, {text: "@@", kind: tAtAt},
		operator(Equal), operator(NotEqual), operator(Match), operator(NoMatch),
		operator(LessEqual), operator(GreaterEqual), operator(ShiftLeft), operator(ShiftRight),
		operator(AddSet), operator(SubtractSet),
		operator(Before), operator(Notify), operator(Require), operator(Subscribe),
		operator(Set), operator(Less), operator(Greater),
		operator(Add), operator(Subtract), operator(Multiply), operator(Divide), operator(Modulo),
		{text: "]", kind: tRBracket}, {text: ")", kind: tRParen}, {text: ".", kind: tDot},
		{text: ",", kind: tComma}, {text: ":", kind: tColon}, {text: ";", kind: tSemicolon},
		{text: "?", kind: tQuestion}, {text: "|", kind: tPipe}, {text: "@", kind: tAt}, {text: "!", kind: tNot},
	} {
		table[t.text[0]] = append(table[t.text[0]], t)
	}
	return table
}()

func (t token) describe() string {
	switch t.kind {
	case tEOF:
		return "the end of the file"
	case tString, tStringStart:
		return "a string"
	case tStringMid, tStringEnd:
		return "the end of the interpolation"
	case tHeredoc:
		return "a heredoc"
	case tRegexp:
		return "a regular expression"
	case tRenderText:
		return "template text"
	case tVariable:
		return "'$" + t.text + "'"
	}
	return "'" + t.text + "'"
}

// Offset is t.pos as a call: only calls are ordered within a composite literal.
func (t token) Offset() Pos { return t.pos }
