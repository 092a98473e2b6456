package plugin_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

// Each of these is the body of a template, of a modern function and of a legacy one, where
// x and y are two inputs. Most are traps: their result rests on more than x and y.
var reuseBodies = []string{
	`[x, y].inspect`,
	`x`,
	`[x, x]`,
	`l = [1]; [l, l]`,
	`x ? y.to_s : 'no'`,
	`x.is_a?(Hash) ? x['k'].inspect + y.to_s : x.frozen?`,
	`x.is_a?(Hash) && y.is_a?(Hash) ? [x['k'], y['k'], x['n'], y.size].inspect : 0`,
	`x.is_a?(Hash) && x['n'].is_a?(Hash) ? x['n']['k'].inspect + x.keys.join : 0`,
	`x << 'more' if x.is_a?(Array) && !x.frozen?; 1`,
	`[x, y].to_yaml`,
	`x.equal?(y) && !x.is_a?(String)`,
	`@count = (@count || 0) + 1`,
	`$seen = x.to_s; 1`,
	`defined?(Flag).inspect`,
	`defined?(helper).inspect`,
	`x.to_s.respond_to?(:added)`,
	`Puppet.warning("saw #{x}"); 1`,
	`raise 'no' if x == 2; y.to_s`,
	`scope.lookupvar('c').inspect`,
	`[scope.to_hash['c'], scope.include?('maybe'), scope.exist?('maybe')].inspect`,
	`scope.to_hash.key?('maybe').to_s + scope['facts']['c'].inspect`,
	`scope.to_hash.size`,
	`scope.call_function('inline_template', ['<' + '%= @c.inspect %' + '>'])`,
	`scope.catalog.classes.sort.join`,
	`scope.findresource('Notify[maybe]').nil?`,
	`scope.function_versioncmp([x.to_s, y.to_s])`,
	`scope.call_function('sprintf', ['%s', scope['facts']['a']])`,
	`scope.call_function('m::top', [y])`,
	`scope.call_function('inner', [scope['facts']['a']])`,
	`scope.function_inner([y]).to_s + scope.find_global_scope['c'].inspect`,
	`scope.call_function('m::flag', []) if x == 1; 1`,
	`scope.call_function('m::patch', []) if x == 1; ''.respond_to?(:added)`,
	`Puppet.deprecation_warning("old #{x}", 'key'); scope['c'].inspect`,
	`Puppet::Pops::PuppetStack.stacktrace.inspect`,
	`ENV['NAME'].inspect`,
	`File.exist?("/code/modules/m/#{x == 1 ? 'manifests' : 'files'}") && File.read('/code/modules/m/manifests/init.pp')`,
	`(1..600).map { |i| [i, x] }.size + [x, y].flatten.size`,
	`found = scope.findresource('Notify[set]'); [found.to_s, found && found[:message], found && found.name].inspect`,
	`found = scope.findresource('Notify', 'set'); found && found[:message]`,
	`[scope.resource.to_s, scope.resource['c']].inspect`,
	`scope.function_create_resources(['notify', { 'maybe' => { 'message' => x } }]) unless scope.findresource('Notify[maybe]'); 1`,
	`scope.function_create_resources(['notify', { 'maybe' => {} }]) if x == 1; 1`,
	`scope.function_create_resources(['notify', { scope['title'] + scope['round'].to_s => {} }]); scope['c'].inspect`,
	`[x, y, 'set'].map { |t| scope.findresource('Notify', t.to_s) ? 0 : (scope.function_create_resources(['notify', { t.to_s => {} }]); 1) }`,
	`scope.function_create_resources(['exec', { 'once' => {} }]) unless scope.findresource('Exec[once]'); scope.findresource('Exec[by default]').nil?`,
	`scope.call_function('declares', []) if x == 1; 1`,
	`begin; scope.call_function('declares', []); 1; rescue Exception; 2; end`,
	`begin; scope.function_create_resources(['notify', { 'maybe' => {} }]); 1; rescue Exception; 2; end`,
	`scope.function_create_resources(['class', { 'm' => {} }]) if x == 1 && scope['round'] == 1; 1`,
}

// These rest on what only a function has: its file's variables and constants.
var reuseFunctionBodies = []string{`calls += 1`, `(SEEN << 1).size`}

const reuseManifest = `
if $facts['c'] == 1 { $maybe = 1  notify { 'maybe': }  include m }
if $facts['c'] == 2 { m::flag() }
if $facts['c'] == false { inline_template('<%% def helper; end %%>') }
if $facts['c'] == 'a' { m::patch() }
if $facts['c'] != 2 { notify { "titled ${facts['pairing'] %% 2}": name => 'set', message => $facts['b'] } }
if $facts['b'] == 1 { Exec { alias => 'by default' } }
$own = [[$facts['a']], [$facts['a']], { 'k' => $facts['b'] }]
$inputs = [[$a, $b], [$a, $a], [$own[0], $own[0]], [$own[0], $own[1]], [$own[2], $b]][$facts['pairing']]
each([1, 2]) |$round| { m::caller { "call ${round}": round => $round, inputs => $inputs } }
[1, 2].each |$round| {
  [$x, $y] = $inputs
  $result = %[1]s
  $shape = inline_template('<%%= [@result, @x].to_yaml %%><%% @result << 0 if @result.is_a?(Array) && !@result.frozen? %%>')
  notify { "round ${round}": message => [$result, $shape, $own] }
}
define m::caller($round, $inputs, $c = $facts['b']) {
  [$x, $y] = $inputs
  notify { $title: message => [%[1]s] }
}
`

func openReuse(t testing.TB, call, body string, noReuse bool) *engine.Environment {
	top := "calls = 0\nSEEN = []\n"
	method := "define_method(:f) do |scope, x, y|"
	if !slices.Contains(reuseFunctionBodies, body) { // so that the files are inert
		top, method = "", "def f(scope, x, y)"
	}
	return openFiles(t, noReuse, map[string]string{
		"manifests/site.pp":           fmt.Sprintf(reuseManifest, call),
		"modules/m/manifests/init.pp": "class m {}",
		"modules/m/templates/t.erb":   "<% x, y = @x, @y %><%= (" + body + ") %>",
		"modules/m/lib/puppet/functions/m/f.rb": top + "Puppet::Functions.create_function(:'m::f', Puppet::Functions::InternalFunction) do\n" +
			"dispatch(:f) { scope_param; param 'Any', :x; param 'Any', :y }\n" + method + "\n" + body + "\nend\nend",
		"modules/m/lib/puppet/parser/functions/old.rb": top +
			"Puppet::Parser::Functions.newfunction(:old, type: :rvalue) do |(x, y)|\nscope = self\n" + body + "\nend",
		"modules/m/lib/puppet/parser/functions/inner.rb":    "Puppet::Parser::Functions.newfunction(:inner, type: :rvalue) { |args| [args, self['c']].inspect }",
		"modules/m/lib/puppet/parser/functions/declares.rb": "Puppet::Parser::Functions.newfunction(:declares) { |_| function_create_resources(['notify', { 'maybe' => {} }]) }",
		"modules/m/lib/puppet/functions/m/top.rb":           "Puppet::Functions.create_function(:'m::top') { def top(y) = [y, closure_scope['c']].inspect }",
		"modules/m/lib/puppet/functions/m/flag.rb":          "Flag = 1\nPuppet::Functions.create_function(:'m::flag') { def flag = 1 }",
		"modules/m/lib/puppet/functions/m/patch.rb":         "class String; def added = 1; end\nPuppet::Functions.create_function(:'m::patch') { def patch = 1 }",
	})
}

func openFiles(t testing.TB, noReuse bool, files map[string]string) *engine.Environment {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	mount := snapshot.Dir(root)
	mount.Path = "/code"
	code, err := snapshot.New(mount)
	if err != nil {
		t.Fatal(err)
	}
	environment, err := engine.Open(code, engine.Options{Code: "/code", NoReuse: noReuse}, engine.Extensions{}, source.NewCache(1<<24))
	if err != nil {
		t.Fatal(err)
	}
	return environment
}

// randomFact draws from few values, so that nodes often agree in part.
func randomFact(r *rand.Rand, depth int) value.Value {
	switch kind := r.IntN(5 + 3*depth); {
	case kind < 5:
		return []value.Value{value.Int(1), value.Int(2), value.Float(1), value.String("a"), value.Bool(false)}[kind]
	case kind == 5:
		return value.NewArray(randomFact(r, 0))
	}
	hash := value.NewHash(2)
	for _, i := range r.Perm(2)[:1+r.IntN(2)] {
		hash.Put(value.String("kn"[i:i+1]), randomFact(r, depth-1))
	}
	return hash
}

func randomNode(seed uint64) *engine.Node {
	r, facts := rand.New(rand.NewPCG(seed, 0)), value.NewHash(4)
	facts.Put(value.String("a"), randomFact(r, 2))
	facts.Put(value.String("b"), randomFact(r, 1))
	facts.Put(value.String("c"), randomFact(r, 0))
	facts.Put(value.String("pairing"), value.Int(r.IntN(5)))
	return &engine.Node{Name: fmt.Sprint("node", seed), Facts: facts}
}

// variables is a host whose variables differ between nodes.
type variables struct {
	host.None
	seed uint64
}

func (v variables) Getenv(string) (string, bool, error) {
	return fmt.Sprint(v.seed % 3), v.seed%3 > 0, nil
}

// outcome is all that a user sees of a compile, but for the catalog's header, which holds the time.
func outcome(t testing.TB, environment *engine.Environment, seed uint64) string {
	return outcomeOf(t, environment, randomNode(seed), seed)
}

func outcomeOf(t testing.TB, environment *engine.Environment, node *engine.Node, seed uint64) string {
	return describe(t, environment.Compile(t.Context(), node, engine.Run{Host: variables{seed: seed}}))
}

func describe(t testing.TB, result *engine.Result) string {
	if result.Err != nil {
		return fmt.Sprintf("fails: %#v %v", *result.Err, result.Warnings)
	}
	decoded, err := catalog.Decode(result.Catalog)
	if err != nil {
		t.Error(err)
		return ""
	}
	text := fmt.Sprint(result.Warnings)
	for _, resource := range decoded.Resources {
		text += fmt.Sprintf("\n%s %d %v %#v", resource.Title, resource.Line, resource.Tags, resource.Parameters)
	}
	return text
}

func TestReuseChangesNothing(t *testing.T) {
	const nodes, workers = 40, 2
	for call, bodies := range map[string][]string{
		"template('m/t.erb')": reuseBodies,
		"m::f($x, $y)":        slices.Concat(reuseBodies, reuseFunctionBodies),
		"old($x, $y)":         slices.Concat(reuseBodies, reuseFunctionBodies),
	} {
		for _, body := range bodies {
			with, without := openReuse(t, call, body, false), openReuse(t, call, body, true)
			if !slices.ContainsFunc([]uint64{0, 1, 2, 3}, func(seed uint64) bool { return !strings.HasPrefix(outcome(t, without, seed), "fails") }) {
				t.Fatalf("%s as %s %s", body, call, outcome(t, without, 0))
			}
			var group sync.WaitGroup
			for worker := range uint64(workers) {
				group.Go(func() {
					for seed := worker; seed < nodes; seed += workers {
						if got, want := outcome(t, with, seed), outcome(t, without, seed); got != want {
							t.Errorf("%s as %s, node %d:\n got %s\nwant %s", body, call, seed, got, want)
							return
						}
					}
				})
			}
			group.Wait()
		}
	}
}

func TestReuseSavesWork(t *testing.T) {
	const body = `scope.function_inner([ENV['NAME']]); scope.findresource('Notify[maybe]'); text = (1..500).map { |i| "#{i} #{x}" }.join;` +
		`scope.function_create_resources(['notify', {}]); text`
	for _, call := range []string{"template('m/t.erb')", "m::f($x, $y)", "old($x, $y)"} {
		allocations := func(noReuse bool) float64 {
			environment := openReuse(t, call, body, noReuse)
			return testing.AllocsPerRun(2, func() { environment.Compile(t.Context(), randomNode(0), engine.Run{Host: variables{}}) })
		}
		if with, without := allocations(false), allocations(true); with > without-3000 {
			t.Errorf("%s: %.0f allocations with reuse, and %.0f without", call, with, without)
		}
	}
}
