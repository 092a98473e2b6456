package regex

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
)

var patterns = strings.Fields(`^$ ^ $ a\Z \Aa\z \bé \Bb a(?i)b|c (?i:É)+ (?m:.)b [[:alpha:]]+ [[:punct:]] [^[:space:]] \h+ \s
	a{,2} a{2}? a{1,2}+ a{,} a{2,1} a++a (a|ab)(c|bcd)? (a)|(b) (?<x>a)(b)\k<x> (?<x>a)|(?<x>b) (a)\1 (?i)(a)\1 (?<=a)b (?<!a|bb)c
	(?<=a*)b a\Kb \Ga (a)?(?(1)b|c) (?<d>\d)\.\g<d> [a-c&&[^b]] []a] [^]a] [a-] [\w-] [\w-a] [a-\w] [b-a] [ ( ) * a** (?z) \x41 \101
	\u00e9 \u{e9} \xc3\xa9 \xff \p{Upper} \P{L} \p{^Digit} \R (?x)a#b (?#c)a \8 \0 [\b] \cA (a*)* (a*)+b (|a)+ a{1001} / \/ (?i-m:a) (?i)a
	(?i:a)(?i:b) [[:foo:]] (?i)[^a] (?a)\bé (?u)\w+ \y \- {a} a{1 ] } (?) (?i)\W [+-.] [--a] ()
	(?~ab) a(?~ab)c \A(?~b+c|\n)\z (a)(?~a)(?~b)\K \X (?<!(a))b (?<=(?:a|bc))d (?<=a(?:b|cd))e [\w-.]
	\((?:[^()]++|\g<0>)*\) \A(?<p>\((?<in>[^()]|\g<p>)*\))\z (a\g<1>?b) (?<x>a\g<y>?)(?<y>b\g<x>?) (\(\g<1>*\)|\w\g<1>?)`)

var texts = []string{"", "a", "a\n", "\n\n", "ab\nb", "aab c", "abcd", "aA é É", "1.2-$", "aba\r\n", "bbc{,}", " a  b ", "f:]\v", "(a(b)(aabb))", "((a)"}

const template = `<\1\0\\\&\z>`

const rubyAnswer = `|source, text|
	re = Regexp.new(source)
	offsets = []
	text.scan(re) { m = $~; offsets << (0...m.size).flat_map { |i| m.offset(i).map { |at| at ? text[0, at].bytesize : -1 } } }
	list = ->(items) { "[" + items.join(" ") + "]" }
	[re.match?(text), list[offsets.map(&list)], *[0, -1, 2].map { |n| text.split(re, n).map { |f| f + "|" }.join },
	 text.gsub(re, '<\1\0\\\\\&\z>'), re.to_s, re.inspect, Regexp.escape(source)].join(" ")`

func answer(source, text string) (summary string, declined bool) {
	re, err := Compile(source, 0)
	if err != nil {
		return "RegexpError", diag.From(diag.Internal, err).Kind == diag.Declined
	}
	b := budget.New(context.Background())
	summary = fmt.Sprint(re.Match(text), slices.Collect(re.All(text)), " ")
	for _, limit := range []int{0, -1, 2} {
		summary += strings.Join(append(re.Split(b, text, limit), ""), "|") + " "
	}
	return fmt.Sprint(summary+re.Replace(b, text, template, true), " ", re, " ", re.Inspect(), " ", Escape(source)), false
}

func randomPattern(random *rand.Rand, depth int) string {
	pick := func(choices string) string {
		list := strings.Split(choices, " ")
		return list[random.IntN(len(list))]
	}
	var pattern string
	for range 1 + random.IntN(3) {
		switch kind := random.IntN(10); {
		case kind < 6 || depth == 0:
			pattern += pick(`a b c A é . \n \s \w \W \d [ab] [^a] [[:upper:]]`) + pick("    * + ? *? +? {1,2} ++")
		case kind < 8:
			pattern += pick(`^ $ \A \z \Z \b \B |`)
		default:
			pattern += pick(`( ( (?: (?i: (?= (?! (?>`) + randomPattern(random, depth-1) + ")" + pick("  ?")
		}
	}
	return pattern
}

func TestAgreesWithRuby(t *testing.T) {
	sources := slices.Clone(patterns)
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		sources = append(sources, randomPattern(random, 2))
	}
	var questions [][2]string
	for _, source := range sources {
		for _, text := range texts {
			questions = append(questions, [2]string{source, text})
		}
	}
	wrong := map[string]bool{}
	for i, want := range testkit.AskRuby(t, rubyAnswer, questions) {
		source, text := questions[i][0], questions[i][1]
		if got, declined := answer(source, text); (got != want || declined) && !wrong[source] {
			wrong[source] = true
			t.Errorf("/%s/ on %q (declined: %v)\n got %q\nwant %q", source, text, declined, got, want)
		}
	}
}

func TestDeclinesWhatItLacks(t *testing.T) {
	for _, source := range []string{`(?~a(?=b))`, `(?<a>\((?>\g<a>)*\))`, `(?<a>a\g<a>)`, `(?<a>a?\g<a>|b)`, `\p{Emoji}`, `(?i)ß`} {
		if _, err := Compile(source, 0); err == nil || diag.From(diag.Internal, err).Kind != diag.Declined {
			t.Errorf("/%s/ gave %v, want a decline", source, err)
		}
	}
}

func TestDeepRecursionDeclines(t *testing.T) {
	nested := strings.Repeat("(", 100) + strings.Repeat(")", 100)
	failure := diag.Catch(func() { MustCompile(`\(\g<0>?\)`, 0).Match(nested) })
	if failure == nil || failure.Kind != diag.Declined {
		t.Errorf("got %v, want a decline", failure)
	}
}

func TestEndlessBacktrackingHitsALimit(t *testing.T) {
	defer func(usual time.Duration) { SearchTime = usual }(SearchTime)
	SearchTime = 50 * time.Millisecond
	secret := strings.Repeat("a", 80) + "!"
	failure := diag.Catch(func() { MustCompile(`\A(a|aa)+\1(?=b|\z)`, 0).Match(secret) })
	if failure == nil || failure.Kind != diag.Limit || strings.Contains(failure.Message, secret) {
		t.Errorf("got %v, want a limit that does not show the text", failure)
	}
}

func TestSharedAutomatonOutgrowsItsStates(t *testing.T) {
	re := MustCompile(`a[ab]{12}\z`, 0)
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for bits := worker; bits < 1<<13; bits += 4 {
				text := strings.NewReplacer("0", "a", "1", "b").Replace(fmt.Sprintf("%013b", bits))
				if got := re.Match(text); got != (text[0] == 'a') {
					t.Errorf("Match(%q) = %v", text, got)
				}
			}
		})
	}
	group.Wait()
}

// FuzzEngines checks that nothing crashes, and that the quick engines agree with the general one.
func FuzzEngines(f *testing.F) {
	for i, source := range patterns {
		f.Add(source, texts[i%len(texts)], uint8(i))
	}
	f.Fuzz(func(t *testing.T, source, text string, flags uint8) {
		re, err := Compile(source, Flags(flags)&(IgnoreCase|Extended|Multiline))
		if err != nil || !utf8.ValidString(text) {
			return
		}
		failure := diag.Catch(func() {
			want := re.backtracking().search(&subject{text: text}, 0)
			if got := re.Find(text, 0); !slices.Equal(got, want) || re.Match(text) != (want != nil) {
				t.Errorf("%s on %q: Find = %v, Match = %v, want %v", re, text, got, re.Match(text), want)
			}
		})
		if failure != nil && failure.Kind != diag.Limit {
			t.Error(failure)
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	re := MustCompile(`\A(([a-zA-Z0-9]|[a-zA-Z0-9][a-zA-Z0-9\-]*[a-zA-Z0-9])\.)*([A-Za-z0-9]|[A-Za-z0-9][A-Za-z0-9\-]*[A-Za-z0-9])\z`, 0)
	for name, match := range map[string]func(string) bool{"troupe": re.Match, "regexp": re.linear().MatchString} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				match("web001.ams1.example.com")
			}
		})
	}
}
