package core_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/rubytest"
)

var (
	callsPerMethod = flag.Int("calls", 16, "random calls of each method to compare with Ruby")
	callSeed       = flag.Uint64("seed", 1, "the seed of those calls")
)

func list(text string) []string { return strings.Split(text, " ; ") }

var (
	integers = list("0 ; 1 ; 2 ; 3 ; -1 ; -2 ; 7 ; -15 ; 25")
	floats   = list("0.0 ; -0.0 ; 2.5 ; -1.5 ; 0.1 ; 2.675 ; 12.345 ; 3.0")
	ranges   = list("(1..3) ; (0...2) ; (1..-1) ; (-2..) ; (..1) ; (3..1) ; (2...2) ; (4..9) ; (-9..1)")
	texts    = list(`"" ; "a" ; "l" ; " " ; "b" ; "a-m" ; "^l" ; "é" ; "\n" ; "lo" ; "\\a-\\l" ; "<\\0\\1>"`)
	patterns = list(`/l/ ; /(l)(x)?/ ; // ; /\s*/ ; /(?<n>[a-z])\b/i ; /^./`)
	arrays   = list(`[] ; [1] ; [3, 1, 2, 1] ; %w[b a c a] ; [[1, 2], [3, 4]] ; [1, nil, [2, [nil]], "a"] ; [0.1, 2, 0.3]`)
	hashes   = list(`({}) ; ({ "a" => 1, "b" => 2 }) ; ({ 1 => nil, :a => [1], 2 => 1 }) ; Hash.new(5).merge({ "l" => "L" })`)
	others   = list("nil ; :a ; true ; 1.5")
	blocks   = list("{ |x| x } ; { |x, y| y } ; { |*x| x } ; { |x| x.to_s.size } ; { |x, y| x == 1 } ; { |x, y| y <=> x } ; { |x| [x, 1] } ; { nil } ; { |x| break x }")
)

// A subject is a class's sample receivers, and the arguments that suit them.
type subject struct {
	classes              string // those whose methods are called
	receivers, arguments []string
}

var subjects = []subject{
	{
		"String Comparable", list(`"" ; "a" ; "hello world" ; " Héllo\tlo \n" ; "a,b\r\nb,," ; "-0x1F" ; "Az9" ; "é l".b ; "hello".freeze`),
		slices.Concat(texts, texts, integers, ranges, patterns, others, hashes[3:]),
	},
	{"Symbol", list(`:a ; :Hello ; :"h l"`), slices.Concat(texts, integers, patterns, others)},
	{"Array Enumerable", append(slices.Clone(arrays), "[2, 1].freeze"), slices.Concat(integers[:6], integers[:6], ranges[:3], ranges[5:], arrays, others, texts[:2])},
	{"Hash Enumerable", append(slices.Clone(hashes), "({ 1 => 2 }).freeze"), slices.Concat(integers[:4], hashes, others, texts[:3])},
	{"Integer Comparable", slices.Concat(integers, list("255 ; 1250")), slices.Concat(integers, integers, floats, others, ranges[:1])},
	{"Float Comparable", floats, slices.Concat(integers, floats, others)},
	{"Range Enumerable", list(`(1..4) ; (1...4) ; (3..1) ; ("a".."e") ; ("08"..."11") ; (1..2.5)`), slices.Concat(integers[:5], ranges[:2], others, texts[:3])},
	{"Range", list(`(1.0..2.5) ; (1.5...3) ; (:a..:c)`), slices.Concat(integers[1:5], ranges, floats[2:4])},
	{"Regexp", patterns, slices.Concat(texts, integers[:5], patterns, others)},
	{"MatchData", list(`"héllo".match(/(l)(x)?/) ; "a b".match(/(?<a>.) (?<b>x)?/)`), slices.Concat(integers, ranges, texts[:2], others)},
	{"Enumerator Enumerable", list(`%w[b a].each_with_index ; [3, 1, 2].each ; 3.times ; [1, 2].each_with_object(0)`), slices.Concat(integers[:5], arrays[:3], others)},
	{"Struct", list(`Struct.new(:a, :b).new(1, [2])`), slices.Concat(integers[:5], others, texts[:3])},
}

// Methods that are endless, random, or have templates for arguments, which recorded cases cover.
var untestable = strings.Fields("#cycle #step #sample #shuffle #shuffle! #hash #crypt #pack #unpack #unpack1 #initialize #to_proc")

func methodsOf(classes string) (names []string) {
	for _, class := range interp.Inventory() {
		for _, name := range class.Implemented {
			if slices.Contains(strings.Fields(classes), class.Class) && name[0] == '#' && !slices.Contains(untestable, name) {
				names = append(names, name[1:])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// randomCall shows the result, the receiver afterwards, and what the block was given.
func randomCall(random *rand.Rand, s subject, method string) string {
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	args := ""
	for range []int{0, 0, 1, 1, 1, 1, 2, 2, 3}[random.IntN(9)] {
		args += ", " + pick(s.arguments)
	}
	call := "r.send(:" + method + args + ")"
	if random.IntN(3) == 0 {
		call += " " + strings.Replace(pick(blocks), "| ", "| seen << x.inspect; ", 1)
	}
	return "r = " + pick(s.receivers) + "; seen = []; v = " + call + "; v = v.first(9) if v.is_a?(Enumerator); [v, r, seen]"
}

func TestEveryMethodAgreesWithRuby(t *testing.T) {
	for _, s := range subjects {
		t.Run(strings.Fields(s.classes)[0], func(t *testing.T) {
			t.Parallel()
			var snippets []string
			for _, method := range methodsOf(s.classes) {
				// A seed for each method keeps its calls the same when others are added.
				random := rand.New(rand.NewPCG(*callSeed, uint64(crc32.ChecksumIEEE([]byte(method)))))
				for tries, kept := 0, 0; kept < *callsPerMethod && tries < 10**callsPerMethod; tries++ {
					snippet := randomCall(random, s, method)
					// Most random calls have the wrong number of arguments, and a few of those are enough.
					if tries%8 == 0 || !strings.Contains(rubytest.Eval(snippet, rubytest.Options{}), "wrong number of arguments") {
						snippets, kept = append(snippets, snippet), kept+1
					}
				}
			}
			compare(t, snippets)
		})
	}
}

func TestRoundingAgreesWithRuby(t *testing.T) {
	random := rand.New(rand.NewPCG(*callSeed, 0))
	var snippets []string
	for range 100 * *callsPerMethod {
		method := list("round(%d) ; floor(%d) ; ceil(%d) ; truncate(%d) ; round(%d, half: :even) ; round(%d, half: :down)")[random.IntN(6)]
		number := list("%d * 0.0125 - 2 ; %d / 1000.0 ; %d * 1.1 ; -%d / 7e9")[random.IntN(4)]
		snippets = append(snippets, fmt.Sprintf("("+number+")."+method, random.IntN(3000), []int{-1, 0, 1, 2, 2, 3, 3, 9, 14, 15}[random.IntN(10)]))
	}
	compare(t, snippets)
}

func TestPowersAndLogarithmsAgreeOrSeldomDecline(t *testing.T) {
	var snippets []string
	for n := 1; n <= 20**callsPerMethod; n++ {
		for _, form := range list("Math.log(%d * 1.7) ; Math.log2(%d) ; Math.log10(%d * 0.31) ; Math.exp(%d / 97.0) ; (%d / 3.0)**1.7") {
			snippets = append(snippets, fmt.Sprintf(form, n))
		}
	}
	if declines := rubytest.Compare(t, snippets, rubytest.Options{}); declines > len(snippets)/25 {
		t.Errorf("%d of %d declined", declines, len(snippets))
	}
	usual := list("[2, 10, 1000, 1024].map { |n| [Math.log(n), Math.log2(n), Math.log10(n), n**0.5] } ; (-9..22).map { |n| 10.0**n }")
	if rubytest.Compare(t, usual, rubytest.Options{}) > 0 {
		t.Error("the usual bases decline")
	}
}

func compare(t *testing.T, snippets []string) {
	declines := 0
	for i, want := range rubytest.Ask(t, snippets, rubytest.Options{}) {
		got := rubytest.Eval(snippets[i], rubytest.Options{})
		answer, _, _ := strings.Cut(got, "\n")
		switch {
		case strings.HasPrefix(got, "declines "):
			declines++
		case answer != want && !differsOnlyInChecks(snippets[i], got, want):
			t.Errorf("%s\n got %s\nwant %s", snippets[i], got, want)
		}
	}
	if declines > len(snippets)/5 {
		t.Errorf("%d of %d calls declined", declines, len(snippets))
	}
}

var (
	badCall       = regexp.MustCompile(`^raises (TypeError|FrozenError|ArgumentError\nwrong number)`)
	emptyReceiver = regexp.MustCompile(`^r = (""|\[\]|\(\{\}\)|\(3\.\.1\));`)
)

// differsOnlyInChecks allows for calls that are wrong in several ways, where we may
// find another fault first, and for arguments that nobody looks at in an empty receiver.
func differsOnlyInChecks(snippet, got, want string) bool {
	bothRaise := strings.HasPrefix(got, "raises ") && strings.HasPrefix(want, "raises ")
	return (badCall.MatchString(got) || badCall.MatchString(want)) && (bothRaise || emptyReceiver.MatchString(snippet))
}
