package wildcard

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestMatchAgreesWithARegularExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters []rune) string {
		word := make([]rune, random.IntN(7))
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		return string(word)
	}
	for range 3000 {
		glob, text := word([]rune("a/é**?")), word([]rune("aa/é\n?"))
		want := regexp.MustCompile(`(?s)\A` + strings.NewReplacer("*", ".*", "?", ".").Replace(glob) + `\z`).MatchString(text)
		if Match(glob, text) != want {
			t.Fatalf("Match(%q, %q) is not %v", glob, text, want)
		}
		want = regexp.MustCompile(`(?s)\A` + strings.NewReplacer("*", ".*", "?", `\?`).Replace(glob) + `\z`).MatchString(text)
		if MatchStars(glob, text) != want {
			t.Fatalf("MatchStars(%q, %q) is not %v", glob, text, want)
		}
	}
}
