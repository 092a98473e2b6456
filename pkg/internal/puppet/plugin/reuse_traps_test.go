package plugin_test

import (
	"maps"
	"strings"
	"testing"
)

func modern(name, body string) string {
	return "Puppet::Functions.create_function(:" + name + ") do\n" + body + "\nend"
}

func legacy(name, body string) string {
	return "Puppet::Parser::Functions.newfunction(:" + name + ", type: :rvalue) { |args| " + body + " }"
}

// Each trap needs more than the body of one function. In its manifest, $odd is true on some nodes.
var reuseTraps = map[string]struct {
	manifest       string
	modern, legacy map[string]string
	files          map[string]string // by their paths
	sometimes      string            // what the outcome holds on some node
}{
	"one fact by two ways": {
		manifest: `$first = $trusted['extensions']
			[$first, $trusted].each |$i, $h| { notify { "${i}": message => inline_template('<%= has_variable?("first") && @h["certname"] %>') } }`,
		sometimes: `"node1"`,
	},
	"a file that fails half way": {
		manifest:  `if $odd { fail(inline_template('<%= begin; scope.function_f([]); rescue Exception; "rescued"; end %>')) } inline_template('<%= scope.function_f([]) %>')`,
		legacy:    map[string]string{"f": legacy("f", "1") + "\nraise 'half way'"},
		sometimes: "half way",
	},
	"a frozen hash with a default": {
		manifest:  `$h = if $odd { f() } else { $trusted }  notify { inline_template('at <%= @h["port"] %>'): }`,
		modern:    map[string]string{"f": modern("f", "def f = Hash.new(80).freeze")},
		sometimes: "gave a default",
	},
	"a default that an outer call gives": {
		manifest:  `$h = { 'a' => 1 }  $t = 'at <%= @h["port"] %>'  notify { if $odd { f($h, $t) } else { inline_template($t) }: }`,
		modern:    map[string]string{"f": modern("f", "def f(h, t); h.default = 80; call_function('inline_template', t); end")},
		sometimes: "at 80",
	},
	"a default that outlasts its call": {
		manifest:  `$h = { 'a' => 1 }  f($h)  notify { if $odd { "at ${h['port']}" } else { inline_template('at <%= @h.keys && @h[:port] %>') }: }`,
		modern:    map[string]string{"f": modern("f", "def f(h); h.default = 80; end")},
		sometimes: "gave a default",
	},
	"a change by an inner call": {
		manifest:  `$h = [1]  notify { [inline_template('is <%= scope.call_function("f", [scope["h"]]) %>'), "now ${h}"]: }`,
		legacy:    map[string]string{"f": legacy("f", "self['h'] << 2; 1")},
		sometimes: "now [1, 2]",
	},
	"what an outer call freezes": {
		manifest:  `$h = [1]  $t = 'is <%= @h.frozen? %>'  notify { if $odd { f($h, $t) } else { inline_template($t) }: }`,
		modern:    map[string]string{"f": modern("f", "def f(h, t); h.freeze; call_function('inline_template', t); end")},
		sometimes: "is true",
	},
	"a helper that another file reopens": {
		manifest: `f()  if $odd { g() }  notify { [f(), inline_template('inner <%= scope.call_function("f", []) %>')]: }`,
		modern: map[string]string{
			"f": "module Helper; def word = 'first'; end\n" + modern("f", "include Helper\ndef f = word"),
			"g": "module Helper; def word = 'second'; end\n" + modern("g", "def g = 1"),
		},
		sometimes: "inner second",
	},
	"a function that another file reopens": {
		manifest: `f()  if $odd { g() }  notify { f(): }`,
		modern: map[string]string{
			"f": modern("f", "Object.const_set(:First, self)\ndef f = 'first'"),
			"g": "First.class_eval { def f = 'second' } if defined?(First)\n" + modern("g", "def g = 1"),
		},
		sometimes: "second",
	},
	"methods that rest on what is loaded": {
		manifest: `if $odd { g() }  notify { "${f()} ${old()}": }`,
		modern: map[string]string{
			"f": modern("f", "if defined?(Flag)\ndef f = 'after'\nelse\ndef f = 'alone'\nend"),
			"g": "::Flag = 1\n" + modern("g", "def g = 1"),
		},
		legacy:    map[string]string{"old": "if defined?(Flag)\n" + legacy("old", "'after'") + "\nelse\n" + legacy("old", "'alone'") + "\nend"},
		sometimes: "after after",
	},
	"a fact that is compared with itself": {
		manifest:  `$all = [$trusted['extensions'], $trusted]  $all.each |$one| { notify { inline_template('at <%= @all.index(@one) %>'): } }`,
		sometimes: "at 1",
	},
	"one legacy name in two modules": {
		manifest: `include a  include b`,
		files: map[string]string{
			"modules/a/manifests/init.pp":                    `class a { notify { "a has ${which()}": } }`,
			"modules/b/manifests/init.pp":                    `class b { notify { "b has ${which()}": } }`,
			"modules/a/lib/puppet/parser/functions/which.rb": legacy("which", "'a'"),
			"modules/b/lib/puppet/parser/functions/which.rb": legacy("which", "'b'"),
		},
		sometimes: "b has a",
	},
	"a copy that keeps what is shared": {
		manifest:  `$l = [1]  notify { f(if $odd { [$l, $l] } else { [[1], [1]] }): }`,
		modern:    map[string]string{"f": modern("f", "def f(x); copy = Marshal.load(Marshal.dump(x)); copy[0] << 2; copy.inspect; end")},
		sometimes: "[[1, 2], [1, 2]]",
	},
	"the match of an earlier call": {
		manifest:  `notify { 'n': message => [f(1), f('a1'), f(1), f('a2'), f(1)] }`,
		legacy:    map[string]string{"f": legacy("f", `args[0] =~ /(\d)/ if args[0].is_a?(String); $1.inspect`)},
		sometimes: "reading $~ before a match",
	},
	"a method that a call replaces": {
		manifest:  `notify { "${f(1)} ${f(2)} ${f(1)}": }`,
		modern:    map[string]string{"f": modern("f", "def word = 'first'\ndef f(n)\nif n == 2\nclass << self; def word = 'second'; end\nend\nword\nend")},
		sometimes: "first second second",
	},
	"a constant that hides one of Ruby's": {
		manifest: `f()  if $odd { g() }  notify { f(): }`,
		modern: map[string]string{
			"f": "module Site\n" + modern("f", "def f = Range.name") + "\nend",
			"g": "module Site; class Range; end; end\n" + modern("g", "def g = 1"),
		},
		sometimes: "Site::Range",
	},
	"a string that an outer call freezes": {
		manifest:  `$h = ['a']  $t = 'is <%= @h[0].frozen? %>'  notify { if $odd { f($h, $t) } else { inline_template($t) }: }`,
		modern:    map[string]string{"f": modern("f", "def f(h, t); h.each(&:freeze); call_function('inline_template', t); end")},
		sometimes: "is true",
	},
	"a remembered fact": {
		manifest:  `notify { if $odd { f() } else { g() }: }`,
		modern:    map[string]string{"f": modern("f", "def f = (@f ||= call_function('fact'))"), "g": modern("g", "def g = (@g ||= call_function('fixed'))")},
		legacy:    map[string]string{"fact": legacy("fact", "self['odd'].to_s"), "fixed": legacy("fixed", "function_md5(['x'])")},
		sometimes: "@f starts afresh",
	},
}

func TestReuseAvoidsTraps(t *testing.T) {
	for name, trap := range reuseTraps {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"manifests/site.pp": "$odd = $facts['pairing'] % 2 == 1\n" + trap.manifest}
			maps.Copy(files, trap.files)
			for function, text := range trap.modern {
				files["modules/m/lib/puppet/functions/"+function+".rb"] = text
			}
			for function, text := range trap.legacy {
				files["modules/m/lib/puppet/parser/functions/"+function+".rb"] = text
			}
			with, without := openFiles(t, false, files), openFiles(t, true, files)
			all := ""
			for seed := range uint64(12) {
				got, want := outcome(t, with, seed), outcome(t, without, seed)
				if all += want + "\n"; got != want {
					t.Fatalf("node %d:\n got %s\nwant %s", seed, got, want)
				}
			}
			if !strings.Contains(all, trap.sometimes) {
				t.Errorf("no node has %s:\n%s", trap.sometimes, all)
			}
		})
	}
}
