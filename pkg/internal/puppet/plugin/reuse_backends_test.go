package plugin_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/engine"
)

// Each of these is the body of a Hiera backend. The method data gives its file's, by cached_file_data.
var backendBodies = []string{
	`context.not_found unless data(options, context).include?(key); context.cache(key, context.interpolate(data(options, context)[key]))`,
	`return context.cached_value(key) if context.cache_has_key(key); found = data(options, context)[key]; found ? found : context.not_found`,
	`return context.cached_value(key) if context.cache_has_key(key); Puppet.debug("for #{key}"); has(data(options, context), key) ? 1 : context.not_found`,
	`context.cache('m::absent', 5) if data(options, context)[key]; context.cache_has_key(key) ? context.cached_value(key) : context.not_found`,
	`data(options, context)[key] and data(options, context)['m::absent'] = 7; data(options, context)[key] || context.not_found`,
	`data(options, context); { 'twin' => 1 }[key] || context.not_found`,
	`data(options, context); "#{key}" == 'twin' ? 1 : context.not_found`,
	`data(options, context); ['twin'].include?(key) ? 1 : context.not_found`,
	`data(options, context); copy = key; rest(copy) || context.not_found`,
	`data(options, context); rest(key) || context.not_found`,
	`data(options, context); binding.local_variable_get(:key) == 'twin' ? 1 : context.not_found`,
	`data(options, context); data(options, context).include?(key) && context.cached_value('on') ? 1 : (context.cache('on', 1) if options.key?(key); context.not_found)`,
	`context.cache('count', (context.cached_value('count') || 0) + 1)`,
	`context.cache('last', key); [context.cached_value('last'), context.cache_has_key('plain')]`,
	`before = context.cached_value('last'); context.cache('last', key); [before]`,
	`(context.cached_value('list') || []) << key; context.cache('list', [1]) unless context.cache_has_key('list'); context.cached_value('list').inspect`,
	`context.cached_value('list') << 0 if key == 'filled' && context.cache_has_key('list'); key == 'list' ? context.cache('list', [1]) : 1`,
	`shared = [1]; context.cached_value('a')&.push(2); key == 'plain' ? [context.cache('a', shared), context.cache('b', shared)].size : context.cached_value('b')`,
	`context.cache_all(data(options, context)) unless context.cache_has_key('plain'); context.cached_value(key)`,
	`context.cache(key, 1); all = []; context.cached_entries { |k, _| all << k }; all`,
	`all = data(options, context); all['list'] << key if key == 'plain'; all['twin'].inspect`,
	`all = data(options, context); all['twin'] = all['list'].dup if key == 'plain'; all['list'] << 1 if key == 'filled'; all['twin'].inspect`,
	`data(options, context).to_yaml`,
	`held = context.cached_value('held'); all = data(options, context); held&.push(key); context.cache('held', all['list']); all['twin'].inspect`,
	`data(options, context).freeze if key == 'plain'; data(options, context).frozen?`,
	`data(options, context)['pattern'].match?(options['who'])`,
	`context.cached_file_data(options['path']) { [key, options['who']] }.inspect`,
	`context.cached_file_data(options['path']) { options }.delete('who').inspect`,
	`inner = [1]; all = context.cached_file_data(options['path']) { { 'k' => inner } }; all['k'] << 2 if key == 'plain'; key == 'list' ? inner : 0`,
	`context.cached_file_data(options['path']).size`,
	`[context.module_name, context.environment_name.to_s, options['who']]`,
	`options['seen'] = options['seen'].to_i + 1`,
	`begin; context.not_found if key == 'plain'; 1; ensure; context.cache(key + '!', 1); end; context.cached_value('plain!')`,
	`begin; throw :no_such_key if key == 'plain'; 1; rescue => e; 2; end`,
	`catch(:no_such_key) { context.not_found } || 'caught'`,
	`[1].each { context.not_found if key == 'plain' }; [key == 'list' ? context.not_found : 1]`,
	`key == 'plain' ? call_function('m::relay', context) : call_function('lookup', 'plain', 'default_value' => 'none')`,
	`File.exist?("#{options['path']}.#{options['who']}") ? File.read("#{options['path']}.#{options['who']}") : Dir.glob("#{options['path']}*")`,
}

func openBackend(t testing.TB, body string, noReuse bool) *engine.Environment {
	const level = `{name: %s, lookup_key: m::backend, path: common.yaml, options: {who: "%%{facts.c}"}}`
	const config = "version: 5\nhierarchy: [" + level + "]"
	const data = "plain: 1\nlist: &list [1]\ntwin: *list\nfilled: '%{facts.pairing}'\npattern: !ruby/regexp /^1/"
	return openFiles(t, noReuse, map[string]string{
		"manifests/site.pp": `$keys = ['plain', 'list', 'filled', 'm::absent', 'twin', 'other']
			[0, 1, 2, 3, 4, 5, 1, 3].each |$round, $i| {
				notify { "round ${round}": message => [lookup($keys[($i + $facts['pairing']) % 6], 'default_value' => 'none')] }
			}`,
		"hiera.yaml":                   fmt.Sprintf(config, "own"),
		"data/common.yaml":             data,
		"data/reserved.yaml":           "lookup_options: 1",
		"data/common.yaml.1":           "for one",
		"modules/m/hiera.yaml":         fmt.Sprintf(config, "module"),
		"modules/m/data/common.yaml":   data,
		"modules/m/functions/relay.pp": "function m::relay($context) { $context.not_found }",
		"modules/m/lib/puppet/functions/m/backend.rb": modern("'m::backend'", `
			def backend(key, options, context)
				return context.not_found if context.cached_file_data('/code/data/reserved.yaml') { |text| YAML.load(text) }.key?(key)
				`+body+`
			end
			def has(hash, key) = hash.key?(key)
			def rest(*all) = all == ['twin']
			def data(options, context) = context.cached_file_data(options['path']) { |text| YAML.unsafe_load(text) }`+"\n"+
			"dispatch(:backend) { param 'String', :key; param 'Hash', :options; param 'Puppet::LookupContext', :context }"),
	})
}

// outcomeAndReads adds what a diff would be told of a compile.
func outcomeAndReads(t testing.TB, environment *engine.Environment, seed uint64) string {
	result := environment.Compile(t.Context(), randomNode(seed), engine.Run{Host: host.None{}, RecordReads: true})
	return describe(t, result) + fmt.Sprint("\n", result.Reads.Files, result.Reads.Keys)
}

func TestReuseOfBackendsChangesNothing(t *testing.T) {
	const nodes = 20
	for i, body := range backendBodies {
		with, without := openBackend(t, body, false), openBackend(t, body, true)
		for _, seed := range rand.New(rand.NewPCG(uint64(i), 0)).Perm(nodes) {
			got, want := outcomeAndReads(t, with, uint64(seed)), outcomeAndReads(t, without, uint64(seed))
			if got != want || strings.HasPrefix(want, "fails") {
				t.Errorf("%s, node %d:\n got %s\nwant %s", body, seed, got, want)
				break
			}
		}
	}
}

func TestReuseOfBackendsSavesWork(t *testing.T) {
	const body = `(1..500).map(&:to_s); File.exist?(options['path']); context.not_found unless data(options, context).include?(key);` +
		`context.cache(key, context.interpolate(data(options, context)['list']))`
	allocations := func(noReuse bool) float64 {
		environment, node, count := openBackend(t, body, noReuse), randomNode(0), 0
		compile := func() {
			count++
			node.Name = fmt.Sprint("node", count)
			environment.Compile(t.Context(), node, engine.Run{Host: host.None{}})
		}
		for range 4 {
			compile()
		}
		return testing.AllocsPerRun(2, compile)
	}
	if with, without := allocations(false), allocations(true); with > without-2500 {
		t.Errorf("%.0f allocations with reuse, and %.0f without", with, without)
	}
}

func TestOneMissAnswersForOtherKeys(t *testing.T) {
	files := map[string]string{
		"manifests/site.pp": `Integer[1, 20].each |$i| { lookup("key${i}", 'default_value' => 0) }`,
		"hiera.yaml":        "version: 5\nhierarchy: [{name: own, lookup_key: slow}]",
		"lib/puppet/functions/slow.rb": modern("slow", `def slow(key, options, context)
			(1..500).map(&:to_s); context.not_found unless options.include?(key); end`),
	}
	allocations := func(noReuse bool) float64 {
		environment := openFiles(t, noReuse, files)
		return testing.AllocsPerRun(1, func() { environment.Compile(t.Context(), randomNode(0), engine.Run{Host: host.None{}}) })
	}
	if with, without := allocations(false), allocations(true); with > without/4 {
		t.Errorf("%.0f allocations with reuse, and %.0f without", with, without)
	}
}

func TestSharedYAMLKeepsEachCallsLimits(t *testing.T) {
	environment := openFiles(t, true, map[string]string{
		"data.yaml":         strings.Repeat("# long enough to be shared\n", 40) + "a: &a\n- :name\nb: *a",
		"manifests/site.pp": `notify { template('/code/load.erb'): }`,
		"load.erb": `<% [[[Symbol], true], [[], true], [[Symbol], false], [[Symbol], true]].each do |classes, aliases| %> <%=
			begin
				YAML.safe_load(File.read('/code/data.yaml'), permitted_classes: classes, aliases: aliases)['b'].push(1).inspect
			rescue Psych::Exception => e
				e.class
			end %><% end %>`,
	})
	if got, want := outcome(t, environment, 0), "[:name, 1] Psych::DisallowedClass Psych::BadAlias [:name, 1]"; !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

// disk is a host whose files can be read.
type disk struct{ host.None }

func (disk) ReadFile(name string) ([]byte, error) { return os.ReadFile(name) }

func TestAFileOfTheHostIsReadAnew(t *testing.T) {
	file := filepath.Join(t.TempDir(), "state")
	environment := openFiles(t, false, map[string]string{"manifests/site.pp": `notify { inline_template('<%= File.read("` + file + `") %>'): }`})
	for _, content := range []string{"first", "first", "first", "changed"} {
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := describe(t, environment.Compile(t.Context(), randomNode(0), engine.Run{Host: disk{}})); !strings.Contains(got, "\n"+content) {
			t.Errorf("with %q in the file: %s", content, got)
		}
	}
}
