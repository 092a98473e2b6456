package interp_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"troupe/pkg/internal/ruby/rubytest"
)

var (
	seed     = flag.Uint64("seed", 1, "the seed of the random snippets")
	snippets = flag.Int("snippets", 400, "how many random snippets of each kind to compare with Ruby")
)

// grammar gives the alternatives for each ‹symbol›. The first few of each, up to
// the empty string, end the recursion.
var grammar = map[string][]string{
	"int": {"0", "1", "2", "3", "-1", "7", "i", "j", "",
		"(‹int› + ‹int›)", "(‹int› - ‹int›)", "(‹int› * ‹int›)", "(‹int› / ‹int›)", "(‹int› % ‹int›)", "‹str›.size", "‹ary›.size",
		"‹str›.to_i", "(i += ‹int›)", "(‹cond› ? ‹int› : ‹int›)", "‹ary›.count { |‹params›| ‹cond› }", "(‹str› =~ ‹re› || 0)"},
	"str": {`'a'`, `''`, `'b c'`, `'12'`, `"é\n"`, `'a,b,,'`, "s", "",
		`"<#{‹any›}>"`, "(‹str› + ‹str›)", "‹str›.upcase", "‹str›.strip", "‹str›.reverse", "‹any›.inspect", "‹any›.to_s", "‹ary›.join(‹str›)",
		"‹str›.gsub(‹re›) { ‹any› }", "‹str›.sub(‹re›, ‹str›)", "(s << ‹str›)", "(‹str›[‹int›, ‹int›] || '')", "($1 || $& || '')", "‹str›.ljust(‹int› % 9, '.')", "('%s|%3d' % [‹any›, ‹int›])"},
	"re": {"/a/", "/(\\w)(\\s)?/", "/^/", "/[,b]+/", "/$/", "/(?<n>\\d)/", ""},
	"ary": {"[]", "[1, 2, 3]", "[[1, 2], [3, [4]]]", "['b', 'a', nil]", "l", "",
		"[‹any›, ‹any›]", "[*‹any›, ‹any›]", "Array(‹any›)", "(‹ary› + ‹ary›)", "(‹ary› - ‹ary›)", "(‹ary› | ‹ary›)", "‹ary›.flatten", "‹ary›.compact", "‹ary›.uniq", "‹hash›.keys",
		"‹hash›.to_a", "‹str›.split(‹re›)", "‹str›.scan(‹re›)", "‹ary›.zip(‹ary›)", "‹each›.map { |‹params›| ‹body› }", "‹ary›.select { |‹params›| ‹cond› }",
		"‹each›.flat_map { |‹params›| ‹any› }", "‹each›.to_a", "‹ary›.sort_by(&:inspect)", "(‹int›..‹int›).first(3)", "‹ary›.each_slice(2).to_a"},
	"hash": {"({})", "({ a: 1, k: 2 })", "({ 'a' => [1], 2 => nil })", "h", "",
		"({ ‹any› => ‹any›, **‹hash› })", "‹hash›.merge(‹hash›)", "‹hash›.select { |‹params›| ‹cond› }", "‹hash›.transform_values { |‹params›| ‹any› }", "‹each›.group_by { |‹params›| ‹any› }"},
	"each": {"[1, 2]", "",
		"‹ary›.dup", "‹ary›.dup", "‹hash›.dup", "‹ary›.dup.each_with_index", "‹hash›.dup.each_with_index", "(1..2)", "‹ary›.dup.each_with_object(:o)", "‹ary›.dup.map.with_index"},
	"cond": {"true", "false", "a", "b", "i.odd?", "",
		"(‹int› < ‹int›)", "(‹any› == ‹any›)", "!‹cond›", "(‹cond› && ‹cond›)", "(‹cond› or ‹cond›)", "‹any›.nil?", "‹any›.is_a?(‹class›)", "‹ary›.include?(‹any›)", "(‹str› =~ ‹re›)", "‹any›.respond_to?(:each)"},
	"class": {"String", "Array", "Integer", "Enumerable", "NilClass", "Comparable", ""},
	"any": {"nil", "a", "b", ":s", "1.5", "5", "'x'", "[a, b]", "",
		"‹int›", "‹str›", "‹ary›.dup", "‹hash›.dup", "‹cond›", "‹ary›[‹int›]", "‹hash›[‹any›]", "(‹any› || ‹any›)", "‹any›&.to_s", "(‹stmt›)", "(‹any›.size rescue ‹any›)",
		"‹each›.inject { |‹params›| ‹body› }", "‹each›.find { |‹params›| ‹cond› }"},
	"params":  {"a", "a, b", "a, ", "*a", "a, *b", "*a, b", "(a, b)", "(a, b), c", "a, (b, *c)", "a = 8", "a = 8, b = 9", "a, b = 9", "a, k: 0", "a, **b", ""},
	"targets": {"a, b", "a, *b", "*a, b", "(a, b), j", "a, ", "b, (*, a)", "h[:m], a", ""},
	"error":   {"TypeError", "KeyError", "IndexError", "RuntimeError", ""},
	"body":    {"‹any›", "", "‹stmt›", "‹stmt›; ‹any›", "‹stmt›; ‹jump› if ‹cond›; ‹any›", "log << [a, b].inspect; ‹any›", "log << [‹any›, (‹jump› if ‹cond›)].inspect"},
	"jump":    {"next", "", "next ‹any›", "(break ‹ary›)", "return ‹any›", "throw :out, ‹any›", "raise ‹error›"},
	"stmt": {"log.push(i).size", "i += 1", "a = b", "",
		"log.push(‹any›.inspect).size", "a = ‹any›", "b ||= ‹any›", "b &&= ‹any›", "‹targets› = ‹any›", "‹targets› = ‹any›, *‹any›", "h[‹any›] ||= ‹any›", "l.push(‹any›).size", "‹stmt›; ‹stmt›",
		"if ‹cond› then ‹stmt› else ‹stmt› end", "case ‹any› when ‹class›, ‹any› then ‹stmt› when *‹ary› then ‹stmt› else ‹any› end",
		"‹each›.each { |‹params›| ‹body› }", "‹each›.each { |‹params›| ‹body› }", "for ‹targets› in ‹each› do ‹body› end", "while (fuel -= 1) > 0 && ‹cond› do ‹body› end",
		"begin; ‹stmt›; rescue ‹error› => e; log << e.class; ‹stmt›; else; ‹stmt›; end", "begin; ‹stmt›; ensure; log << $!.class; ‹stmt›; end",
		"begin; ‹stmt›; rescue; retry if (fuel -= 3) > 0; ‹any›; end", "raise ‹error› if ‹cond›", "return ‹any› if ‹cond›", "catch(:out) { ‹stmt› }",
		"lambda { |a| ‹body› }.call(‹any›)", "proc { |‹params›| ‹body› }.call(‹arguments›)",
		"case ‹any›; in [a, *] then 1; in { a: x } then 2; in ‹class› => b unless i.odd? then 3 else 4 end"},
	"arguments": {"", "1", "1, 2", "[1, 2]", "*[1, 2, 3]", "1, k: 2", "k: 1", "{ k: 1 }", "1, 2, 3, 4", "**{}", "[1, { k: 2 }]", "1, z: 2", "'s' => 1, k: 2", "*nil", "[[1, 2], 3]", "[1, 2], k: 3", ""},
}

var symbol = regexp.MustCompile(`‹\w+›`)

func expand(r *rand.Rand, text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		choices := grammar[strings.Trim(name, "‹›")]
		end := len(choices) - 1
		for choices[end] != "" {
			end--
		}
		if depth > 0 && end < len(choices)-1 && r.IntN(5) > 0 {
			return expand(r, choices[end+1+r.IntN(len(choices)-end-1)], depth-1)
		}
		return expand(r, choices[r.IntN(end)], depth-1)
	})
}

func randomProgram(r *rand.Rand) string {
	return expand(r, "log = []; fuel = 9; i = 1; j = 2; s = +'s'; l = [4]; h = { a: 5 }; a = b = nil; "+
		"r = begin; catch(:out) { -> { ‹stmt›; ‹any› }.call }; rescue => e; e.class; end; [r, log, i, j, s, l, h, a, b]", 2+r.IntN(3))
}

// randomBinding passes random arguments to random parameters, in each way that Ruby can.
func randomBinding(r *rand.Rand) string {
	var params []string
	for _, choices := range [][]string{{"a", "(a, b)", "a, b"}, {"c = 7", "c = 7, d = c"}, {"*e"}, {"f"}, {"k: 0", "k:"}, {"**g"}} {
		if r.IntN(3) == 0 {
			params = append(params, choices[r.IntN(len(choices))])
		}
	}
	list := strings.Join(params, ", ")
	body := "[" + strings.Join(regexp.MustCompile(`[a-z]`).FindAllString(list, -1), ", ") + "]"
	forms := []string{
		"def m(%s) = %s; m(‹arguments›)", "proc { |%s| %s }.call(‹arguments›)", "->(%s) { %s }.call(‹arguments›)",
		"def m = yield(‹arguments›); m { |%s| %s }", "1.instance_exec(‹arguments›) { |%s| %s }",
		"[proc { |%[1]s| }.arity, ->(%[1]s) { %[2]s }.arity, proc { |%[1]s| }.parameters]",
	}
	return expand(r, fmt.Sprintf("begin; "+forms[r.IntN(len(forms))]+"; rescue => e; e.message; end", list, body), 0)
}

func TestRandomSnippets(t *testing.T) {
	for name, generate := range map[string]func(*rand.Rand) string{"programs": randomProgram, "bindings": randomBinding} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, list := rand.New(rand.NewPCG(*seed, 0)), make([]string, *snippets)
			for i := range list {
				list[i] = generate(r)
			}
			if declined := rubytest.Compare(t, list, rubytest.Options{}); declined > len(list)/20 {
				t.Errorf("declined %d of %d snippets", declined, len(list))
			}
		})
	}
}
