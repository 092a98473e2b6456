package stdlib_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/rubytest"
)

var (
	formsPerMethod = flag.Int("forms", 4, "calls of each method, for each number of arguments, to compare with Ruby")
	formSeed       = flag.Uint64("seed", 1, "the seed of those calls")
)

func list(text string) []string { return strings.Split(text, " ; ") }

// receivers are samples by class, with the mark of the methods to call. Real Ruby runs every call,
// so nothing here may reach a file, a command or the network.
var receivers = map[string][]string{
	"String#": list(`+"a b/c.d" ; "a b/c.d".b ; "12".b ; "".b ; +"" ; "a\n".b`), "String.": {"String"}, "Symbol#": {":ab"},
	"Array#": list(`[3, 1, 2] ; ["b".b, "a"] ; [["a", 1], ["b".b, 2]]`), "Array.": {"Array"},
	"Hash#": list(`({ "a" => 1, a: 2 }) ; ({ "k".b => "b".b })`), "Hash.": {"Hash"},
	"Integer#": list("7 ; 200"), "Integer.": {"Integer"}, "Float#": {"2.5"}, "Numeric#": list("7 ; 2.5"), "Comparable#": list(`7 ; "b".b`),
	"Range#": list(`(1..4) ; ("a".b.."c".b) ; (1.0..2.5)`), "Range.": {"Range"}, "Regexp#": list(`/(a)/ ; Regexp.new("a".b)`), "Regexp.": {"Regexp"},
	"MatchData#": {`"ab".b.match(/(?<a>a)/)`}, "Enumerable#": list(`[3, 1].each ; (1..3) ; ({ "a" => 1 })`), "Enumerator#": {"[3, 1].each"},
	"NilClass#": {"nil"}, "TrueClass#": {"true"}, "FalseClass#": {"false"}, "Kernel#": list(`"a".b ; Object.new`), "Kernel.": {"Kernel"},
	"Struct#": {`Struct.new(:a, :b).new(1, "b".b)`}, "OpenStruct#": {"OpenStruct.new(a: 1)"}, "OpenStruct.": {"OpenStruct"},
	"Set#": list(`Set[1, 2] ; Set["a".b]`), "Set.": {"Set"}, "Proc#": {"proc { |a| a }"}, "Method#": {"1.method(:+)"},
	"Exception#": {`RuntimeError.new("a".b)`}, "Exception.": list("RuntimeError ; KeyError ; NameError"), "Math.": {"Math"},
	"Time#": {"Time.at(86400)"}, "Time.": {"Time"}, "Date#": {"Date.new(2020, 2, 3)"}, "Date.": {"Date"},
	"IPAddr#": list(`IPAddr.new("10.0.0.0/30") ; IPAddr.new("::1".b)`), "IPAddr.": {"IPAddr"},
	"URI.": {"URI"}, "URI::Generic#": list(`URI("http://u:p" + 64.chr + "h/a?b") ; URI("a/b")`), "URI::HTTP#": {`URI("http://h/a")`},
	"JSON.": {"JSON"}, "Psych.": {"YAML"}, "Base64.": {"Base64"}, "Zlib.": {"Zlib"}, "CGI.": {"CGI"}, "ERB::Util.": {"ERB::Util"}, "Shellwords.": {"Shellwords"},
	"Digest.": {"Digest"}, "Digest::Class.": {"Digest::MD5"}, "Digest::Instance#": {"Digest::MD5.new"}, "Digest::Base#": {"Digest::MD5.new"},
	"Gem::Version#": {`Gem::Version.new("1.2")`}, "Gem::Version.": {"Gem::Version"}, "Gem::Requirement.": {"Gem::Requirement"},
	"StringIO#": list(`StringIO.new(+"a\nb") ; StringIO.new("a\nb".b)`), "StringIO.": {"StringIO"},
	"File.": {"File"}, "Pathname#": list(`Pathname.new("/a/b.c") ; Pathname.new("a")`), "Pathname.": {"Pathname"},
}

var (
	// onlyMethods lists the harmless ones of classes that have others.
	onlyMethods = map[string]string{
		"File.":     "basename dirname extname join split path expand_path absolute_path absolute_path? fnmatch fnmatch?",
		"Pathname#": "+ / == <=> absolute? relative? root? basename dirname extname cleanpath parent join split sub sub_ext to_s to_path relative_path_from each_filename ascend descend",
		"Pathname.": "new",
		"Kernel.":   "Integer Float String Array Hash format sprintf",
		"Kernel#":   "dup clone freeze frozen? then tap itself is_a? instance_of? respond_to? nil? eql? === <=> !~ instance_variable_get instance_variable_set",
	}
	// skipped are endless or random, read files, or show an address.
	skipped = regexp.MustCompile(`^(cycle|repeated_.*|step|%|sample|shuffle!?|hash|crypt|now|today|initialize.*|.*file.*|open|(method|respond_to)_missing\??|source_location)$`)

	arguments = list(`0 ; 1 ; 2 ; -1 ; 10 ; 2020 ; 1.5 ; nil ; true ; :a ; "a" ; "a" ; "" ; "1" ; "%s" ; "a".b ; "a".b ; "".b ; "1".b ; "/a b.c".b ; "/a" ; "%s".b ; "YQ==".b ; ` +
		`/a/ ; (0..1) ; (1..) ; [] ; [1, 2] ; ["a".b, "b"] ; [["a", "b".b]] ; ({}) ; ({ "a" => "b".b }) ; Set[1] ; [1].each ; Integer ; proc { 1 } ; Time.at(0) ; Encoding::UTF_8`)
	keywords = list("chomp: true ; exception: false ; freeze: true ; half: :even ; by: 1 ; offset: 0 ; encoding: 'UTF-8' ; padding: false ; symbolize_names: true ; a: 1")
	blocks   = list(` ;  ;  ; { |x| x } ; { |*| 1 } ; { |*| "z".b }`)
)

// A form is a method with the receivers to call it on.
type form struct {
	label, name string
	receivers   []string
}

func forms() (all []form) {
	for _, class := range interp.Inventory() {
		for _, method := range class.Implemented {
			if method == "#initialize" && class.Class != "File" {
				method = ".new"
			}
			owner, name := class.Class+method[:1], method[1:]
			only, limited := onlyMethods[owner]
			if skip := skipped.MatchString(name); receivers[owner] != nil && (limited && slices.Contains(strings.Fields(only), name) || !limited && !skip) {
				all = append(all, form{owner + name, name, receivers[owner]})
			}
		}
	}
	return all
}

// marks shows which strings of a result are Binary.
const marks = `m = ->(v) { case v when String then v.encoding == Encoding::BINARY ? 1 : 0 when Array then v.map(&m) when Hash then m.(v.to_a) ` +
	`when Pathname, URI::Generic, IPAddr, Gem::Version then m.(v.to_s) when StringIO then m.(v.string) when Exception then m.(v.message) end }; `

func (f form) call(random *rand.Rand, count int) string {
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	args := []string{":" + f.name}
	for range count {
		args = append(args, pick(arguments))
	}
	if count > 0 && random.IntN(8) == 0 {
		args[count] = pick(keywords)
	}
	return "r = " + pick(f.receivers) + "; v = r.send(" + strings.Join(args, ", ") + ") " + pick(blocks)
}

// Where Ruby answers, we answer or decline, and the same strings are Binary.
func TestNoFormIsRefusedAndNoMarkIsLost(t *testing.T) {
	options := optionsFor(t, host.None{})
	var labels, calls, snippets, ours []string
	for _, f := range forms() {
		// A seed for each method keeps its calls the same when others are added.
		random, seen := rand.New(rand.NewPCG(*formSeed, uint64(crc32.ChecksumIEEE([]byte(f.label))))), map[string]bool{}
		for count := range 5 {
			for range *formsPerMethod {
				call := f.call(random, count)
				if seen[call] || strings.Contains(call, "(1..)") && !strings.HasPrefix(f.label, "String#") {
					continue
				}
				seen[call] = true
				refusal := rubytest.Eval(call+"; 0", options)
				if strings.HasPrefix(refusal, "declines") || strings.HasPrefix(refusal, "fails") {
					continue
				}
				snippet, got := call+"; 0", refusal
				if strings.Contains(refusal, "wrong number of arguments") {
					// Ruby's own complaint about the arguments' types would show that it takes so many.
					snippet = "begin; " + call + "; 0; rescue TypeError; 0; end"
					labels, calls, snippets, ours = append(labels, f.label), append(calls, call), append(snippets, snippet), append(ours, got)
					break
				} else if refusal == "0" {
					snippet = marks + call + "; m.([v, r])"
					if strings.HasSuffix(f.name, "=") { // an assignment does not show the result
						snippet = marks + call + "; m.(r)"
					}
					got = rubytest.Eval(snippet, options)
				}
				labels, calls, snippets, ours = append(labels, f.label), append(calls, call), append(snippets, snippet), append(ours, got)
			}
		}
	}
	reported := map[string]int{}
	for i, want := range rubytest.Ask(t, snippets, options) {
		got := ours[i]
		if got == want || strings.HasPrefix(got, "declines") || strings.HasPrefix(want, "raises") && !strings.HasPrefix(got, "panics") {
			continue
		}
		kind, _, _ := strings.Cut(got, "\n")
		reported[labels[i]+kind[:min(1, len(kind))]]++
		if reported[labels[i]+kind[:min(1, len(kind))]] <= 2 {
			t.Errorf("%s: %s: got %.80q, want %.40s", labels[i], calls[i], got, want)
		}
	}
	t.Logf("%d calls", len(snippets))
}

// A stack overflow ends the whole process, and with it this test.
func TestNothingOverflowsTheStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(256 << 20))
	options := optionsFor(t, host.None{})
	run := func(snippet string) {
		if got := rubytest.Eval(snippet+"; 0", options); strings.HasPrefix(got, "panics") {
			t.Errorf("%.200s: %s", snippet, got)
		}
	}
	loops := list(`x = []; x << x ; x = {}; x[1] = x ; x = []; x << (x..x) ; x = Struct.new(:a).new; x.a = x ; x = Set[]; x << x ; x = OpenStruct.new; x.a = x`)
	for i, f := range forms() {
		for j, loop := range loops {
			if (i+j)%len(loops) >= *formsPerMethod/4 {
				continue
			}
			two := fmt.Sprintf("a, b = Array.new(2) { %s; x }; ", loop)
			run(two + fmt.Sprintf("(%s).send(:%s, a)", f.receivers[0], f.name))
			run(two + fmt.Sprintf("begin; a.send(:%s); rescue StandardError; end; a.send(:%[1]s, b)", f.name))
		}
	}
	nested := func(inner string) string { return strings.Repeat("[", 300) + inner + strings.Repeat("]", 300) }
	for _, snippet := range []string{
		"def f = " + nested("f") + "; f",
		"o = Object.new; def o.==(_) = " + nested("self") + " == " + nested("1") + "; o == 1",
		"o = Object.new; def o.hash = self; { o => 1 }[o]",
		"o = Object.new; def o.to_ary = [self]; [o].flatten",
		"f = proc { 1 }; 100_000.times { f = f >> f.itself }; f.call",
		"m = 1.method(:abs); 100_000.times { m = m.method(:call) }; m.call",
		"e = [1].each; 100_000.times { e = e.each_entry }; e.to_a",
		"[1].repeated_combination(5_000_000).first",
		"1.send(*[:public_send] * 1_000_000)",
	} {
		run(snippet)
	}
}
