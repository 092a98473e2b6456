package regex

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

const maxExample = 4096

var (
	rubyOnly   = strings.NewReplacer(`\\`, `\\`, `\Z`, `\z`, `\h`, `[0-9a-f]`)
	lookAround = regexp.MustCompile(`\(\?<?[=!][^()]*\)`)
)

// Example makes up a short text that a regular expression is likely to match. The caller must check that it does.
func Example(source string) string {
	tree, err := syntax.Parse(lookAround.ReplaceAllString(rubyOnly.Replace(source), ""), syntax.Perl)
	if err != nil {
		return ""
	}
	return example(tree)
}

func example(tree *syntax.Regexp) (text string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(tree.Rune))
		}
		return string(tree.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "." // most often an unescaped dot
	case syntax.OpCharClass:
		for _, letter := range "a1bcdefghijklmnopqrstuvwxyz234567890-._A " {
			for span := range slices.Chunk(tree.Rune, 2) {
				if span[0] <= letter && letter <= span[1] {
					return string(letter)
				}
			}
		}
		if len(tree.Rune) > 0 {
			return string(tree.Rune[0])
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		text = example(tree.Sub[0])
		if tree.Sub[0].Op == syntax.OpAnyCharNotNL {
			text = "a"
		}
		if tree.Op == syntax.OpRepeat && len(text)*tree.Min < maxExample {
			return strings.Repeat(text, tree.Min)
		}
	case syntax.OpCapture, syntax.OpAlternate:
		return example(tree.Sub[0])
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			text += example(part)
		}
	}
	return text
}
