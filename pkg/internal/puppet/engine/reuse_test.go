package engine

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

var programs = flag.Int("programs", 8, "how many random programs TestReusedStatementsChangeNothing tries")

// Random programs are made of these. ‹E› is an expression, ‹B› a block, ‹V› a new variable and ‹R› an earlier one, ‹T› a title
// that nothing else has, and ‹S› one that something may have. A word between « and » is one of those that | divides.
var (
	randomExpressions = []string{
		`«1|'a'|undef|[1]|{ 'k' => [2] }»`, `[‹E›, ‹E›]`, `{ 'k' => ‹E› }`, `"${‹R›}-${«p|q|title|name|caller_module_name»}"`, `‹R›`, `‹R›`,
		`$«p|q|a|b|::a|own|maybe|late|ofnode|require|trusted»`, `$«m::base|m::one|m::two|m::other»::«p|late|own|x1|x2|x3»`, `$settings::storeconfigs`,
		`$facts['«a|b|absent»']`, `$«facts|::facts»['h']['«k|n»']`, `$h[«'k'|"${b}"|'k', 'n'»]`, `with($h) |$l| { [$l['k'], $l] }`, `$facts.size`,
		`(‹E› ? { 1 => 'one', /(a)/ => $1, default => ‹E› })`, `$«0|1»`, `("${a}" =~ /(\d|a)/)`, `(‹E› == ‹E›)`,
		`[1, 2].map |$«p|late|l»| { [$«p|late|l», $m::one::«late|l», ‹E›] }`, `[1, 2].map |$l| { if $l == $a { next(‹E›) } $l }`,
		`defined(«Notify[‹S›]|File['/shared/']|Class['m::other']|M::D[‹S›]|'$maybe'|'$m::other::p'|'$::late'»)`, `getvar('«p|late|facts.a|m::other::p»')`,
		`tagged('«t|m::other»')`, `lookup('«key|m::one::p»', undef, undef, 0)`, `fqdn_rand(2)`, `Timestamp().strftime('%Y')`, `Sensitive('secret text').unwrap`,
		`m::pp(‹E›)`, `epp('m/t.epp', { 'v' => ‹E› })`, `inline_epp('<%= [$p, $late, $l] %>')`, `template('m/t.erb')`, `inline_template('<%= [@odd_name, @p].inspect %>')`,
		`m::«pure|loaded|same|count»(‹E›)`, `old(‹E›)`, `m::«asks|warns|stack|env|caller|top»()`, `file('m/«one|two»')`, `(‹E› =~ M::Alias)`, `empty(«1|''»)`, `('1' + 1)`,
		`(if defined(Notify['shared 1']) { Notify['shared 1']['message'] })`,
	}
	randomStatements = []string{
		`‹V› = ‹E›`, `‹V› = ‹E›`, `‹V› = ‹E›`, `[‹V›, ‹V›] = [‹E›, ‹E›]`, `unless defined('$late') { $late = ‹E› }`,
		`notify { ‹T›: message => ‹E› }`, `notify { ‹T›: message => ‹E› }`, `notify { [‹T›, ‹T›]: before => [Notify['end']], «tag|message» => ['t'] }`,
		`«@|@@»notify { ‹T›: message => ‹E›, tag => 't' }`, `notify { ‹T›: «name|alias» => «‹T›|‹T›|‹S›» }`, `file { "/${‹T›}«/|»": «content|owner» => ‹E› }`,
		`exec { ‹T›: «name|command» => 'true' }`, `package { ‹T›: }`, `notify { ‹T›: message => Sensitive(‹E›) }`, `notify { ‹T›: * => { 'message' => ‹E› } }`,
		`unless defined(Notify[‹S=›]) { notify { ‹=›: message => [‹E›] } }`, `if $b == 'a' and $a == 2 { notify { ‹S›: } }`,
		`unless defined(File['/shared']) { file { '/shared/': } ‹V› = defined(File['/shared']) }`,
		`m::e { ‹T›: «p|q» => ‹E› }`, `«|@»m::e { ‹T›: p => ‹E›, «require => [Notify['end']]|tag => 't'|q => undef|noop => true» }`,
		`create_resources('notify', { ‹T› => { 'message' => ‹E› } })`, `m::ensure(‹S›, ‹S›)`,
		`notify { ‹T›: «|before => [Notify['end']]|before => Notify['end']» } «->|~>|<-» «notify { ‹T›: }|Notify['start']|Notify <|| tag == 't' ||>»`,
		`Notify['start'] -> Notify['end']`, `notify { ‹T=›: message => [[1]] } Notify[‹=›] { withpath => true }`,
		`Notify <|| tag == 't' ||> «|{ message => ‹E› }|{ before +> Notify['end'] }»`, `M::E <|| ||> «|{ q => 'collected' }»`,
		`if $a == 1 and $title !~ / / and !defined('$defaults') { $defaults = 1 «Notify { withpath => true }|Notify { tag => 't' }|Notify { before => [Notify['end']] }|Package { provider => 'gem' }|Exec { path => '/bin' }|M::E { q => [1] }» }`,
		`«include|include|contain|require» m::other`, `tag('t')`, `«notice|warning»(‹E›)`,
		`m::change(«‹R›|$p|$q|$own|$m::base::own»)`, `if $b == 1 { m::change(«‹R›|$p|$m::base::own») }`, `m::«setvar|changeparam»()`, `if $b == 2 { m::patch() }`,
		`if ‹E› { ‹B› } else { ‹B› }`, `if $«a|b» == 1 { ‹B› }`, `case $a { 1: { ‹B› } /(a)/: { ‹B› } default: {} }`, `with(‹E›) |$l| { ‹B› }`,
		`[1, 2].each |$l| { notify { "${‹T›} ${l}": message => [‹E›] } }`, `if $a == 2 and $b == 2 { «return()|fail('no')» }`,
	}
	randomParameters = []string{`$p = «1|[1]|undef|$a|$own|$m::base::own»`, `Optional[Variant[Integer, String, Collection, Boolean]] $p = 2`}
	hole             = regexp.MustCompile(`‹[^‹›]*›|«[^«»]*»`)
)

type programWriter struct {
	*rand.Rand
	variables, titles int
	repeated          string
}

func (w *programWriter) pick(choices []string) string { return choices[w.IntN(len(choices))] }

func (w *programWriter) fill(text string, depth int) string {
	return hole.ReplaceAllStringFunc(text, func(found string) string {
		switch found {
		case "‹E›":
			if depth > 3 {
				return "$a"
			}
			return w.fill(w.pick(randomExpressions), depth+1)
		case "‹B›":
			var block string
			for range max(0, 7-3*depth) {
				block += w.fill(w.pick(randomStatements), depth+1) + ";\n"
			}
			return block + w.fill("‹V› = 0\n", depth)
		case "‹V›":
			w.variables++
			return fmt.Sprint("$x", w.variables)
		case "‹R›":
			return fmt.Sprint("$x", max(1, w.variables-w.IntN(4)))
		case "‹T›":
			w.titles++
			return fmt.Sprintf(`"${title} %d"`, w.titles)
		case "‹S›":
			return fmt.Sprintf("'shared %d'", w.IntN(3))
		case "‹S=›", "‹T=›":
			w.repeated = w.fill(strings.Replace(found, "=", "", 1), depth)
			return w.repeated
		case "‹=›":
			return w.repeated
		}
		choices := strings.Split(strings.ReplaceAll(strings.Trim(found, "«»"), "||", "\x00"), "|")
		return w.fill(strings.ReplaceAll(w.pick(choices), "\x00", "|"), depth)
	})
}

func randomProgram(seed uint64) files {
	w := &programWriter{Rand: rand.New(rand.NewPCG(seed, 0))}
	body := func(head, more string) string {
		w.variables = 0
		text := w.fill(head+" ("+w.pick(randomParameters)+", $q = «$p|[$p]|'q'», $r = «$q|‹E›») "+more+"\n‹B›\nnotify { ‹T›: message => [$p, $q, $r, ‹R›, ‹R›, ‹R›] } }", 0)
		if head == "define m::e" { // it would never end
			text = strings.ReplaceAll(strings.ReplaceAll(text, "m::e { ", "m::leaf { "), "M::E { ", "M::Leaf { ")
		}
		return strings.NewReplacer("<||", "<|", "||>", "|>").Replace(text)
	}
	modern := func(name, code string) string {
		return "Puppet::Functions.create_function(:'m::" + name + "', Puppet::Functions::InternalFunction) do\n" +
			"dispatch(:f) { scope_param; repeated_param 'Any', :x }\ndef f(scope, x = nil, y = nil)\n" + code + "\nend\nend"
	}
	code := files{
		"manifests/site.pp": `
			notify { ['start', 'end']: } stage { 'early': } $own = [[$a]]
			if $b == 1 { $maybe = 1 }
			if $way == 0 { class { 'm::one': p => $a, q => undef } include m::two }
			node /in.block/ { $ofnode = $b include m::two, m::one }
			node /in.lambda/ { with($a) |$late| { include m::other, m::one, m::two } }
			node default { if $way != 0 { class { 'm::two': stage => ['early', undef][$way % 2] } m::includes() } }`,
		"hiera.yaml":                      "{version: 5, hierarchy: [{name: n, path: '%{facts.b}.yaml'}]}",
		"data/1.yaml":                     "{key: [1], 'm::one::p': [3]}",
		"data/2.yaml":                     "{key: 2, 'm::two::q': null}",
		"modules/m/manifests/base.pp":     "class m::base { $own = [[$b]] $x1 = 1 }",
		"modules/m/manifests/one.pp":      body("class m::one", "inherits m::base { m::d { ['d 1', 'd 2']: p => $b }"),
		"modules/m/manifests/two.pp":      body("class m::two", "{ m::d { 'd 3': }"),
		"modules/m/manifests/other.pp":    body("class m::other", "«inherits m::base|» {"),
		"modules/m/manifests/d.pp":        body("define m::d", "{"),
		"modules/m/manifests/e.pp":        body("define m::e", "{"),
		"modules/m/manifests/leaf.pp":     "define m::leaf($p = 1, $q = [2]) { notify { \"in ${title}\": message => [$p, $q, $noop] } m::change($q) }",
		"modules/m/types/alias.pp":        "type M::Alias = Variant[Integer[1, 1], Array]",
		"modules/m/functions/pp.pp":       "function m::pp($v) { if $v == 1 { return([$late, $ofnode]) } [$v, $a, $maybe] }",
		"modules/m/functions/includes.pp": "function m::includes() { $late = $b include m::one }",
		"modules/m/templates/t.epp":       "<%= [$v, $ofnode, $late, $m::one::p] %>",
		"modules/m/templates/t.erb":       "<%= [@p, @late, @l, @ofnode, scope['m::other::p']].inspect %>",
		"modules/m/files/one":             "1",
		"modules/m/files/two":             "2",

		"modules/m/lib/puppet/parser/functions/old.rb": "Puppet::Parser::Functions.newfunction(:old, type: :rvalue) { |args| [args.inspect, self['q'].inspect] }",
	}
	for name, ruby := range map[string]string{
		"pure":        "[x.inspect, ''.respond_to?(:added)]",
		"loaded":      "[x.inspect, scope.function_old([1])]",
		"same":        "x",
		"count":       "@count = (@count || 0) + 1",
		"asks":        "found = scope.findresource('Notify[shared 1]'); found && found[:message].inspect",
		"warns":       "Puppet.deprecation_warning('old', 'key'); 1",
		"stack":       "Puppet::Pops::PuppetStack.stacktrace.inspect",
		"env":         "ENV['NAME'].inspect",
		"caller":      "scope.resource.to_s",
		"top":         "[closure_scope['late'], closure_scope['maybe']].inspect",
		"ensure":      "[x, y].each { |t| scope.function_create_resources(['notify', { t => { 'message' => [1] } }]) unless scope.findresource('Notify', t) }; nil",
		"change":      "x = x[0] while x.is_a?(Array) && x[0].is_a?(Array); x << 0 if x.is_a?(Array) && !x.frozen?; nil",
		"changeparam": "found = scope.findresource('Notify[shared 1]'); found[:message] << 0 if found && found[:message].is_a?(Array); nil",
		"setvar":      "scope.setvar('late', 'set') unless scope.bound?('late'); nil",
		"patch":       "String.class_eval { define_method(:added) { 1 } }; nil",
	} {
		code["modules/m/lib/puppet/functions/m/"+name+".rb"] = modern(name, ruby)
	}
	code["modules/m/lib/puppet/functions/m/loaded.rb"] += ".tap { Puppet.warning('loaded') }"
	return code
}

// randomNode draws from few values, so that nodes often agree in part.
func randomNode(seed uint64) *Node {
	r := rand.New(rand.NewPCG(seed, 1))
	some := func() value.Value {
		return []value.Value{value.Int(1), value.Int(1), value.Int(2), value.String("a"), value.NewArray(value.Int(1))}[r.IntN(5)]
	}
	facts, inner := value.NewHash(5), value.NewHash(2)
	inner.PutField("k", some())
	inner.PutField([]string{"n", "1"}[r.IntN(2)], value.Int(1))
	facts.PutField("a", some())
	facts.PutField("b", some())
	facts.PutField("h", inner)
	facts.PutField("way", value.Int(r.IntN(3)))
	if r.IntN(4) == 0 {
		facts.PutField("odd-name", some())
	}
	return &Node{Name: fmt.Sprint([]string{"in.block", "in.lambda", "other"}[r.IntN(3)], seed), Facts: facts}
}

// seededHost differs between nodes, but not between two compiles of one.
type seededHost struct {
	host.None
	seed uint64
}

func (h seededHost) Now() time.Time { return time.Unix(int64(h.seed%2)*1e9, 0) }
func (h seededHost) Random([]byte)  {}
func (h seededHost) Getenv(string) (string, bool, error) {
	return "set", h.seed%4 == 0, nil
}

var someReads = &source.Sieve{Wants: func(read source.Read) bool { return strings.Contains(read.Path, "/m/") }, Keys: map[string]bool{"key": true}}

// allOf returns all that a caller can learn of a compile, and how many statements were reused.
func allOf(t *testing.T, environment *Environment, seed uint64) (all string, result *Result) {
	run := Run{Host: seededHost{seed: seed}, Secrets: &secret.Watch{}, Relationships: true, Store: StoreAll, RecordReads: seed%3 > 0, StoreConfigs: seed%5 > 0}
	if seed%3 == 1 {
		run.Sieve = someReads
	}
	result = environment.Compile(t.Context(), randomNode(seed), run)
	seen := *result
	seen.Catalog, seen.Exports, seen.Stored, seen.Err, seen.Reads, seen.FilesParsed, seen.FilesReused, seen.StatementsReused = nil, nil, nil, nil, nil, 0, 0, 0
	all = fmt.Sprintf("%s\n%q\n%q\n%q\n%+v\n%v %q", whole(result.Err), result.Catalog, result.Exports, result.Stored, seen, run.Secrets.Met, slices.Sorted(slices.Values(run.Secrets.Sensitive())))
	if result.Reads != nil {
		all += fmt.Sprint("\n", result.Reads.Files, result.Reads.Keys)
	}
	return all, result
}

func TestReusedStatementsChangeNothing(t *testing.T) {
	const nodes, workers = 32, 2
	var mu sync.Mutex
	var compiled, reused int
	for program := range uint64(*programs) {
		code := randomProgram(program)
		with, without := mustOpen(t, Options{Puppet: "7"}, code), mustOpen(t, Options{Puppet: "7", NoReuse: true}, code)
		var group sync.WaitGroup
		for worker := range uint64(workers) {
			group.Go(func() {
				for i := worker; i < nodes && !t.Failed(); i += workers {
					seed := program*nodes + i
					want, _ := allOf(t, without, seed)
					// The second time comes nearer to an earlier record, and sees what the first has done to it.
					for range 2 {
						got, result := allOf(t, with, seed)
						if got != want {
							t.Errorf("program %d, node %d: %s", program, seed, firstDifference(got, want))
						}
						mu.Lock()
						reused += result.StatementsReused
						if result.Err == nil {
							compiled++
						} else if testing.Verbose() && i == 0 {
							t.Log(result.Err.Message)
						}
						mu.Unlock()
					}
				}
			})
		}
		group.Wait()
		if t.Failed() {
			for _, name := range []string{"one", "two", "other", "d", "e"} {
				t.Logf("%s.pp:\n%s", name, code["modules/m/manifests/"+name+".pp"])
			}
			return
		}
	}
	t.Logf("%d compiles passed, and %d statements were reused", compiled, reused)
	if compiled < *programs*nodes/2 || reused < 5*compiled {
		t.Error("that is too few to show anything")
	}
}

func firstDifference(got, want string) string {
	at := 0
	for at < len(got) && at < len(want) && got[at] == want[at] {
		at++
	}
	around := func(text string) string { return text[max(0, at-300):min(len(text), at+300)] }
	return fmt.Sprintf("\n got …%s\nwant …%s", around(got), around(want))
}
