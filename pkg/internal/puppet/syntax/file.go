package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/pkg/internal/diag"
)

// File is a parsed manifest or template.
type File struct {
	Source string
	Body   []Node

	// Definitions lists every *Class, *Define, *NodeDef, *Function, *TypeAlias,
	// *TypeMapping and *TypeDefinition, nested ones too, in Puppet's order:
	// that in which they end. They also stand where they were written, in Body.
	Definitions []Node

	// Params are a template's parameters. HasParams tells <%| |%> from no list.
	Params    []*Param
	HasParams bool

	template   bool
	warnings   []diag.Warning // the lexer's
	heredocs   []*Heredoc
	lineStarts []Pos
}

func newFile(source string) *File {
	starts := make([]Pos, 1, strings.Count(source, "\n")+1)
	for offset := 0; ; {
		length := strings.IndexByte(source[offset:], '\n')
		if length < 0 {
			return &File{Source: source, lineStarts: starts}
		}
		offset += length + 1
		starts = append(starts, Pos(offset))
	}
}

// Line returns the number of the line that holds pos, from 1.
func (f *File) Line(pos Pos) int {
	index, found := slices.BinarySearch(f.lineStarts, pos)
	if found {
		return index + 1
	}
	return max(index, 1)
}

// Position returns the line and column of pos. Its File is left empty.
func (f *File) Position(pos Pos) diag.Pos {
	line := f.Line(pos)
	before := f.Source[f.lineStarts[line-1]:min(max(int(pos), 0), len(f.Source))]
	return diag.Pos{Line: line, Column: utf8.RuneCountInString(before) + 1}
}

// LineText returns the text of a line without its ending, or "" if there is none.
func (f *File) LineText(line int) string {
	if line < 1 || line > len(f.lineStarts) {
		return ""
	}
	text, _, _ := strings.Cut(f.Source[f.lineStarts[line-1]:], "\n")
	return strings.TrimSuffix(text, "\r")
}

func (f *File) errorAt(pos Pos, kind diag.Kind, format string, args ...any) *diag.Error {
	err := diag.Errorf(kind, format, args...)
	err.Pos = f.Position(pos)
	err.Source = f.LineText(err.Pos.Line)
	return err
}
