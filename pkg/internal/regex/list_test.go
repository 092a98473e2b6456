package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAListFindsWhatTryingEachDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	row := func(count int, parts ...string) (text string) {
		for range count {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	atoms := strings.Fields(`a b k K ab 1 \. \d [ab] [kK] a? b+ (?:ab)* (ab|k1) (a|) (?i:ks) (?!a) (?=b) (?<=a) (?>ab) ^ $ é`)
	matched := 0
	for range 12 {
		var list List
		for range 2 * shortList {
			source := row(4, atoms...)
			if random.IntN(4) == 0 {
				source += "|" + row(4, atoms...)
			}
			list.Add(MustCompile(source, Flags(random.IntN(2))))
		}
		for range 100 {
			text := row(6, "a", "b", "ab", "A", "k", "K", "ks", "ss", "1", ".", "a", "b", "k", "\u212a")
			want := slices.IndexFunc(list.all, func(re *Regexp) bool { return re.Match(text) })
			if got := list.First(text); got != want {
				t.Fatalf("%q gave %d, not %d, which is /%s/", text, got, want, list.all[max(want, got)].Source())
			}
			matched += min(want+1, 1)
		}
	}
	if matched < 200 {
		t.Errorf("only %d texts matched", matched)
	}
}
