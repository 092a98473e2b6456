package diff

import (
	"strings"
	"unicode/utf8"
)

// maskText marks the parts of a text that any of its other samples lacks. Unless it is fine, it masks whole words.
func maskText(text string, others []string, fine bool) string {
	m := &masker{fine: fine, random: make([]bool, len(text)), missing: make([]bool, len(text)+1)}
	lines := linesOf(text)
	for _, other := range others {
		m.align(0, lines, linesOf(other), true)
	}
	if !fine {
		m.bridge(text)
	}
	var masked strings.Builder
	inMask := false
	for i := range m.missing {
		random := i < len(text) && m.random[i]
		if !inMask && (random || m.missing[i]) {
			masked.WriteString(randomMark)
		}
		inMask = random
		if !random && i < len(text) {
			masked.WriteByte(text[i])
		}
	}
	return masked.String()
}

type masker struct {
	fine    bool
	random  []bool // for each byte of the text
	missing []bool // another sample has more before that byte
}

func linesOf(text string) []string { return strings.SplitAfter(text, "\n") }

func isWordByte(b byte) bool {
	return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || b >= utf8.RuneSelf
}

// wordsOf splits a text into words, and the single bytes between them.
func wordsOf(text string) (words []string) {
	for text != "" {
		end := 1
		for isWordByte(text[0]) && end < len(text) && isWordByte(text[end]) {
			end++
		}
		words, text = append(words, text[:end]), text[end:]
	}
	return words
}

// align sets the parts of the text that start at an offset beside another sample's: lines, or else words.
// Parts that each has only once hold the two together, and what lies between those is taken apart further.
func (m *masker) align(at int, own, other []string, areLines bool) {
	ownPlaces, otherPlaces := placesOf(own), placesOf(other)
	done, otherDone := 0, 0
	for i, part := range own {
		if j, found := otherPlaces[part]; found && j >= otherDone && ownPlaces[part] == i && (areLines || isWordByte(part[0])) {
			at = m.between(at, own[done:i], other[otherDone:j], areLines) + len(part)
			done, otherDone = i+1, j+1
		}
	}
	m.between(at, own[done:], other[otherDone:], areLines)
}

// placesOf gives -1 for a part that is there twice.
func placesOf(parts []string) map[string]int {
	places := make(map[string]int, len(parts))
	for i, part := range parts {
		if _, twice := places[part]; twice {
			i = -1
		}
		places[part] = i
	}
	return places
}

// between returns the offset after own.
func (m *masker) between(at int, own, other []string, areLines bool) int {
	for len(own) > 0 && len(other) > 0 && own[0] == other[0] {
		at, own, other = at+len(own[0]), own[1:], other[1:]
	}
	tail := 0
	for len(own) > 0 && len(other) > 0 && own[len(own)-1] == other[len(other)-1] {
		tail, own, other = tail+len(own[len(own)-1]), own[:len(own)-1], other[:len(other)-1]
	}
	if len(own) != len(other) {
		own, other = []string{strings.Join(own, "")}, []string{strings.Join(other, "")}
	}
	for i, part := range own {
		switch {
		case part == other[i]:
		case areLines:
			m.align(at, wordsOf(part), wordsOf(other[i]), false)
		default:
			m.mark(at, part, other[i])
		}
		at += len(part)
	}
	return at + tail
}

func (m *masker) mark(at int, own, other string) {
	for m.fine && own != "" && other != "" && own[0] == other[0] {
		at, own, other = at+1, own[1:], other[1:]
	}
	for m.fine && own != "" && other != "" && own[len(own)-1] == other[len(other)-1] {
		own, other = own[:len(own)-1], other[:len(other)-1]
	}
	m.missing[at] = true
	for i := range len(own) {
		m.random[at+i] = true
	}
}

// bridge masks the punctuation between two random words, which two samples of Base64 may share by chance.
func (m *masker) bridge(text string) {
	start := -1 // of the punctuation since the last random byte
	for i := range len(text) {
		switch {
		case m.random[i]:
			for ; start >= 0 && start < i; start++ {
				m.random[start] = true
			}
			start = i + 1
		case isWordByte(text[i]) || text[i] <= ' ':
			start = -1
		}
	}
}
