package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/source"
)

// Where troupe cannot be sure of Puppet's answer it declines or warns, and elsewhere it does neither.
func TestDoubtIsNeverSilent(t *testing.T) {
	for _, c := range []struct{ ruby, manifest, declines, warns string }{
		{ruby: `@n = (@n || 0) + 1`, warns: "@n starts afresh"},
		{ruby: `(@seen ||= []) << 1`, warns: "@seen starts afresh"},
		{ruby: `@name ||= scope['clientcert']`, warns: "@name starts afresh"},
		{ruby: `@known ||= { 'a' => 1 }; @scratch = 1; @scratch += 1`},
		{ruby: `begin; require 'some_gem'; rescue LoadError; end`},
		{ruby: `begin; require 'hocon'; rescue LoadError; end`, declines: "hocon"},
		{ruby: `def scope.lookupdefaults(type) = super`, declines: "lookupdefaults"},
		{ruby: `scope.extend(Module.new { def lookupvar(name) = 1 })`, declines: "lookupvar"},
		{ruby: `scope.compiler.instance_variable_get(:@resources)`, declines: "@resources"},
		{ruby: `begin; call_function('md5', 1); rescue TypeError; end`, declines: "by its class"},
		{ruby: `begin; call_function('md5', 1); rescue => e; e.message.size; end`, declines: "the text of this error"},
		{ruby: `begin; call_function('md5', 1); rescue => e; Puppet.debug(e.message); end`},
		{ruby: `begin; [].frist; rescue => e; e.message; end`, declines: "the text of this error"},
		{ruby: `begin; { abc: 1 }.fetch(:abd); rescue => e; e.message; end`, declines: "the text of this error"},
		{ruby: `begin; raise 'a'; rescue => e; e.backtrace; end`, declines: "a backtrace"},
		{ruby: `begin; raise 'a'; rescue => e; Puppet.debug(e.backtrace.join); RuntimeError.new.set_backtrace(e.backtrace); nil; end`},
		{ruby: `Puppet[:name]`, declines: "the setting name"},
		{ruby: `{ 'b' => 1, 'a' => 2 }.extend(Module.new { def each_pair(&block) = sort.each(&block) })`, declines: "each_pair"},
		{ruby: `File.stat(__FILE__).uid + 1`, declines: "Account"},
		{ruby: `File.mtime(__FILE__)`, declines: "mtime"},
		{ruby: `Marshal.dump(1).length`, declines: "Marshal"},
		{ruby: `Hash.new(0)`, manifest: `$zero = $result['absent']`, declines: "a default"},
		{ruby: `Hash.new(0).merge('a' => 1)`, manifest: `$one = $result['a']`},
		{manifest: `$type = Pcore::SimpleTypeName`, declines: "Pcore"},
	} {
		root := t.TempDir()
		for name, content := range map[string]string{
			"facts/node.json":        `{"kernel": "Linux"}`,
			"code/manifests/site.pp": "$result = f()\nf()\n" + c.manifest,
			"code/modules/m/lib/puppet/functions/f.rb": "Puppet::Functions.create_function(:f, Puppet::Functions::InternalFunction) do\n" +
				"dispatch(:f) { scope_param }\ndef f(scope)\n" + c.ruby + "\nend\nend\n",
		} {
			file := filepath.Join(root, name)
			if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		declined, warned := doubtsOf(t, Fleet{Code: filepath.Join(root, "code"), Facts: filepath.Join(root, "facts"), Puppet: "8"})
		for _, pair := range [][2]string{{declined, c.declines}, {warned, c.warns}} {
			if got, want := pair[0], pair[1]; !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s %s: got %q, want %q", c.ruby, c.manifest, got, want)
			}
		}
	}
}

func doubtsOf(t *testing.T, fleet Fleet) (declined, warned string) {
	environment, err := fleet.Open(source.NewCache(1 << 20))
	if err != nil {
		t.Fatal(err)
	}
	listed, err := fleet.Nodes()
	if err != nil {
		t.Fatal(err)
	}
	for node, err := range listed.Nodes(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		result := Compile(t.Context(), environment, node, nil)
		if result.Err != nil && result.Err.Kind != diag.Declined {
			t.Fatal(result.Err)
		} else if result.Err != nil {
			declined = result.Err.Message
		}
		for _, warning := range result.Warnings {
			warned += warning.Message
		}
	}
	return declined, warned
}
