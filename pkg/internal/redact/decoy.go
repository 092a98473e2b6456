package redact

import (
	"crypto/sha256"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Shape says how far decoys depart from their secrets. The further, the more moves with them, and
// the likelier it is that code refuses them. A decoy follows from its secret alone, so a changed secret has a changed decoy.
type Shape uint8

// The shapes, in the order in which they are tried. Each changes every letter and digit of the secret proper.
const (
	Unlike Shape = iota + 1 // other signs, other keys in hashes, and another length
	Longer                  // only another length
	Alike
)

// Shapes lists them all.
var Shapes = []Shape{Unlike, Longer, Alike}

// frame matches the start of a line that only says what kind of secret it is. Code checks that, so the closer shapes keep it.
var frame = regexp.MustCompile(`^(-----(BEGIN|END) [A-Z ]+-----|[a-z][a-z+]{1,19}://|ssh-(rsa|ed25519) |\$(\d[aby]?|y)\$)`)

// Text returns the decoy of a text. Each line has its own, so that two versions differ in the same lines as their decoys.
func (s Shape) Text(secret string) string {
	if trimmed := strings.TrimSpace(secret); s != Unlike && strings.IndexAny(trimmed, "{[") == 0 && json.Valid([]byte(trimmed)) {
		if decoy, isData := s.data(secret, false); isData {
			return decoy
		}
	}
	var decoy strings.Builder
	for line := range strings.Lines(secret) {
		content := strings.TrimRight(line, "\r\n")
		kept := 0
		if s != Unlike {
			kept = len(frame.FindString(content))
		}
		decoy.WriteString(content[:kept] + s.line(content[kept:]) + line[len(content):])
	}
	return decoy.String()
}

// Key returns what stands for the key of a hash within a secret. Code may ask for a name, so the closer shapes keep one.
func (s Shape) Key(key string) string {
	if s == Unlike || !isName(key) {
		return s.Text(key)
	}
	return key
}

// nameWord matches the likes of port, URL, accessKey, sha256 and k8s, and next to nothing that was drawn at random.
var nameWord = regexp.MustCompile(`^([A-Z]{1,16}|[A-Z]?[a-z]{0,20}([A-Z][a-z]{2,16}|I[dD]|URL)*)(\d{1,4}[a-z]{0,4})?$`)

// isName tells a key that a person chose from one that is itself a secret, such as a token.
func isName(key string) bool {
	return !slices.ContainsFunc(words(key), func(word string) bool { return inWord(word[0]) && !nameWord.MatchString(word) })
}

// Int returns the decoy of an integer.
func (s Shape) Int(secret int64) int64 {
	decoy, err := strconv.ParseInt(max(s, Longer).line(strconv.FormatInt(secret, 10)), 10, 64)
	if err != nil {
		return secret / 7 // it has outgrown 64 bits
	}
	return decoy
}

// Float returns the decoy of a number with a fraction.
func (s Shape) Float(secret float64) float64 {
	decoy, _ := strconv.ParseFloat(max(s, Longer).line(strconv.FormatFloat(secret, 'f', -1, 64)), 64) // NaN becomes 0
	return decoy
}

const (
	digits  = "123456789" // no zero, which may not lead a number
	letters = "abcdefghijklmnopqrstuvwxyz"
)

func (s Shape) line(secret string) string {
	if secret == "" {
		return ""
	}
	random, folded := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(secret)))), strings.ToLower(secret)
	alphabet := letters
	if strings.Trim(folded, "0123456789abcdef") == "" {
		alphabet = letters[:6]
	}
	// Characters that the secret lacks keep any part of it from meeting its like by chance.
	spareLetters, spareDigits := spare(alphabet, folded), spare(digits, folded)
	other := func(old rune) rune {
		choices := spareLetters
		if old >= '0' && old <= '9' {
			choices = spareDigits
		}
		at := random.IntN(len(choices))
		if rune(choices[at]) == old|0x20 {
			at = (at + 1) % len(choices)
		}
		if old >= 'A' && old <= 'Z' {
			return rune(choices[at]) - 'a' + 'A'
		}
		return rune(choices[at])
	}
	isWord := func(r rune) bool { return r >= 0x80 || inWord(byte(r)) }
	keepsSigns := s != Unlike && strings.ContainsFunc(secret, isWord)
	extra := 0
	if s != Alike {
		extra = 1 + 2*random.IntN(3) // odd, so that halves and remainders move too
	}
	var decoy strings.Builder
	for _, r := range secret {
		if r == 0 || keepsSigns && !isWord(r) {
			decoy.WriteRune(r)
			continue
		}
		for ; extra > 0; extra-- {
			decoy.WriteRune(other(r))
		}
		decoy.WriteRune(other(r))
	}
	return decoy.String()
}

// spare returns the characters of an alphabet that are not used, or all of them if those are too few.
func spare(alphabet, used string) string {
	const fewest = 3
	unused := strings.Map(func(r rune) rune {
		if strings.ContainsRune(used, r) {
			return -1
		}
		return r
	}, alphabet)
	if len(unused) < fewest {
		return alphabet
	}
	return unused
}
