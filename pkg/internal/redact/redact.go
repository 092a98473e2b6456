// Package redact hides what depends on a secret.
//
// It knows nothing of how a text was derived. A job is done twice, the second time with a
// decoy in the place of each secret, and a report keeps only the words that both runs gave.
// So all that is shown was also worked out without the secrets.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Mask stands for what is hidden.
const Mask = "[redacted]"

// Shortest is the length from which a secret is known again by its text. A shorter one would be found everywhere.
const Shortest = 4

// A Hider compares what was made of the secrets with what was made of their decoys.
type Hider struct {
	texts []string
	known *strings.Replacer // of the texts, or nil
	// Hid says that something has been hidden.
	Hid bool
}

// NewHider takes the texts that became Sensitive. Code may have had them from
// a place where no decoy can be put, such as a fact, so they are hidden by their text too.
func NewHider(sensitive []string) *Hider {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	var texts, pairs []string
	for _, text := range slices.SortedFunc(slices.Values(sensitive), longestFirst) {
		if text = strings.TrimSpace(text); len(text) >= Shortest && !strings.Contains(Mask, text) {
			texts, pairs = append(texts, text), append(pairs, text, Mask)
		}
	}
	if pairs == nil {
		return &Hider{}
	}
	return &Hider{texts: texts, known: strings.NewReplacer(pairs...)}
}

// Knows reports whether text holds a secret that is hidden even where the decoy has it too.
func (h *Hider) Knows(text string) bool {
	const few = 8 // for which a search each is quicker than one pass of the replacer
	if len(h.texts) > few {
		return h.known.Replace(text) != text
	}
	return slices.ContainsFunc(h.texts, func(secret string) bool { return strings.Contains(text, secret) })
}

// Text returns text with a Mask for each stretch that its decoy lacks.
func (h *Hider) Text(text, decoy string) string { return h.text(text, decoy, false) }

func (h *Hider) text(text, decoy string, isDiff bool) string {
	shown := text
	if h.known != nil {
		shown, decoy = h.known.Replace(text), h.known.Replace(decoy)
	}
	if shown != decoy {
		shown = keepShared(shown, decoy, isDiff)
	}
	h.Hid = h.Hid || shown != text
	return shown
}

// ref is Text for Type[title]. The type is the code's own word.
func (h *Hider) ref(text, decoy string) string {
	typeName, title, isRef := strings.Cut(text, "[")
	if !isRef || !strings.HasSuffix(title, "]") || strings.Contains(typeName, " ") {
		return h.Text(text, decoy)
	}
	_, decoy, _ = strings.Cut(decoy, "[")
	return typeName + "[" + h.Text(strings.TrimSuffix(title, "]"), strings.TrimSuffix(decoy, "]")) + "]"
}

// pair gives each item the index of its decoy, or -1. It tries the keys in turn, the strictest first.
// A wrong pair hides more than it need, and never shows a word that no decoy has.
func pair[T any](items, decoys []T, keys ...func(T) string) []int {
	partners, taken := slices.Repeat([]int{-1}, len(items)), make([]bool, len(decoys))
	for _, key := range keys {
		free := map[string][]int{}
		for i, decoy := range decoys {
			if !taken[i] {
				name := key(decoy)
				free[name] = append(free[name], i)
			}
		}
		for i, item := range items {
			if partners[i] >= 0 || len(free) == 0 {
				continue
			}
			if name := key(item); len(free[name]) > 0 {
				partners[i], free[name] = free[name][0], free[name][1:]
				taken[partners[i]] = true
			}
		}
	}
	return partners
}
