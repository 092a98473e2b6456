package interp_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/ruby/erb"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/syntax"
)

func compile(t testing.TB, source string, locals ...string) *interp.Program {
	t.Helper()
	file, err := syntax.ParseWith(source, syntax.Options{Locals: locals})
	if err != nil {
		t.Fatal(err)
	}
	return interp.Compile(file)
}

// run gives the inspect of the program's value, or its error.
func run(vm *interp.VM, program *interp.Program, locals ...interp.Value) (result string, failure *diag.Error) {
	failure = diag.Catch(func() {
		vm.Protect(func() {
			result = vm.Inspect(vm.RunIn(program, interp.Binding{File: "/code/main.rb", Self: vm.Main(), Locals: locals}))
		})
	})
	return result, failure
}

func TestErrorsNameTheirPlace(t *testing.T) {
	for _, test := range []struct {
		source string
		kind   diag.Kind
		line   int
	}{
		{"def f\n  raise 'x'\nend\nf", diag.Compile, 2},
		{"begin\n  [1].each do\n    nil.foo\n  end\nensure\n  1.to_s\nend", diag.Compile, 3},
		{"1\nbegin\n  caller\nrescue Exception\nend", diag.Declined, 3},
		{"\ndef f = f\nbegin; f; rescue Exception; end", diag.Limit, 2},
		{"a = 'x' * 70_000_000\n\"#{a}#{a}\"", diag.Limit, 2},
		{"a = []; a << a; b = []; b << b\na == b", diag.Limit, 2},
		{"class A; def method_missing(*) = nope; end\nA.new.x", diag.Limit, 1},
		{"\ndef f; f; ensure; 1; end; f", diag.Limit, 2},
	} {
		vm := interp.New(interp.Config{})
		_, failure := run(vm, compile(t, test.source))
		if failure == nil || failure.Kind != test.kind || failure.Pos != (diag.Pos{File: "/code/main.rb", Line: test.line}) {
			t.Errorf("%q: got %v, want a %s error at line %d", test.source, failure, test.kind, test.line)
		}
		if vm.Budget.Depth() != 0 || vm.Pos().Known() {
			t.Errorf("%q: the VM is still inside a call", test.source)
		}
	}
}

func TestEndlessCodeStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, source := range []string{
		"nil while true", "loop { }", "while (next; 1) do end", "begin; raise; rescue; retry; end",
		"for a in 1.. do end", "while true do redo end", "begin; loop { }; rescue Exception; retry; end",
	} {
		_, failure := run(interp.New(interp.Config{Budget: budget.New(ctx)}), compile(t, source))
		if failure == nil || failure.Kind != diag.Limit {
			t.Errorf("%q: got %v, want a limit", source, failure)
		}
	}
}

func TestVMsShareProgramsAndNothingElse(t *testing.T) {
	program := compile(t, `
		before = ['a'.respond_to?(:mine), defined?(Mine), String.instance_variable_get(:@n), $mine_too]
		class String; def mine = self =~ /b/; @n = 1; end
		class Mine; def a = 1; end
		[before, 'ab'.mine, Mine.new.a, %w[a b].map(&:upcase)]`)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 20 {
				if got, failure := run(interp.New(interp.Config{}), program); got != `[[false, nil, nil, nil], 1, 1, ["A", "B"]]` {
					t.Errorf("got %s, %v", got, failure)
					return
				}
			}
		})
	}
	group.Wait()
}

// numbers is a foreign hash from "k0", "k1"... to arrays, which notes what is asked of it.
type numbers struct {
	size   int
	events []string
}

func (n *numbers) WillChange(interp.Value) { n.events = append(n.events, "change") }
func (n *numbers) Len() int                { return n.size }
func (n *numbers) Key(i int) interp.Value  { return interp.NewString(fmt.Sprint("k", i)) }

func (n *numbers) Lookup(key string) (interp.Value, bool) {
	var i int
	if _, err := fmt.Sscanf(key, "k%d", &i); err != nil || i >= n.size {
		return nil, false
	}
	return n.Value(i), true
}

func (n *numbers) Value(i int) interp.Value {
	n.events = append(n.events, fmt.Sprint("read ", i))
	return interp.NewArray(interp.Int(i))
}

func TestForeignHash(t *testing.T) {
	for _, test := range []struct {
		source, want string
		events       []string
	}{
		{"[h['k1'], h['k1'].equal?(h['k1']), h['k9'], h.size, h.key?('k2')]", "[[1], true, nil, 3, true]", []string{"read 1", "read 2"}},
		{"h['k1'] << 5; h.values", "[[0], [1, 5], [2]]", []string{"read 1", "read 0", "read 2"}},
		{"h.delete('k0'); h['z'] = 1; h.keys", `["k1", "k2", "z"]`, []string{"read 0", "read 1", "read 2", "change"}},
	} {
		origin := &numbers{size: 3}
		hash := interp.NewForeignHash(origin)
		got, failure := run(interp.New(interp.Config{}), compile(t, test.source, "h"), hash)
		if got != test.want || !slices.Equal(origin.events, test.events) || hash.Changed() != slices.Contains(test.events, "change") {
			t.Errorf("%s: got %s, %v after %q", test.source, got, failure, origin.events)
		}
	}
}

type files map[string]*interp.Program

func (f files) Load(path string) *interp.Program { return f[path] }
func (files) Folders() []string                  { return nil }
func (files) Installed(string) bool              { return false }

func TestRequire(t *testing.T) {
	loader := files{
		"/lib/a.rb":     compile(t, "require 'b/c'; A = [__FILE__, C]"),
		"/lib/b/c.rb":   compile(t, "require_relative '../a'; C = __dir__"),
		"/more/late.rb": compile(t, "Late = 1"),
	}
	program := compile(t, `
		$: << '/lib'
		first = require('a')
		$LOAD_PATH.unshift '/more'
		autoload :Late, 'late'
		missing = begin; require_relative 'none'; rescue LoadError; :missing; end
		[first, require('a.rb'), require('/lib/b/c'), A, Late, missing]`)
	got, failure := run(interp.New(interp.Config{Loader: loader}), program)
	if want := `[true, false, false, ["/lib/a.rb", "/lib/b"], 1, :missing]`; got != want {
		t.Errorf("got %s, %v; want %s", got, failure, want)
	}
}

func TestRealModulesCompile(t *testing.T) {
	count := 0
	err := filepath.WalkDir("/usr/share/puppet/modules.available", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !strings.HasSuffix(path, ".rb") && !strings.HasSuffix(path, ".erb") {
			return err
		}
		source, err := os.ReadFile(path)
		parse := syntax.Parse
		if strings.HasSuffix(path, ".erb") {
			parse = func(template string) (*syntax.File, error) { return erb.Parse(template) }
		}
		if file, fault := parse(string(source)); fault == nil {
			interp.Compile(file)
			count++
		}
		return err
	})
	if os.IsNotExist(err) {
		testkit.Missing(t, "Debian's Puppet modules")
	}
	if err != nil || count == 0 {
		t.Errorf("compiled %d files: %v", count, err)
	}
}

func BenchmarkTemplate(b *testing.B) {
	file, err := erb.Parse(`<% settings.keys.sort.each do |key| -%>
<% if settings[key].is_a?(Array) -%>
<%= key %> = <%= settings[key].map { |v| "'#{v}'" }.join(', ') %>
<% elsif settings[key] != 'none' && !key.start_with?('_') -%>
<%= key %> = <%= settings[key] %>
<% end -%>
<% end -%>`, "settings")
	if err != nil {
		b.Fatal(err)
	}
	program, settings := interp.Compile(file), interp.NewHash(0)
	for i := range 10 {
		settings.SetString(fmt.Sprint("text", i), interp.NewString("value"))
		settings.SetString(fmt.Sprint("list", i), interp.NewStrings([]string{"a", "b"}))
	}
	b.ReportAllocs()
	for b.Loop() {
		vm := interp.New(interp.Config{})
		vm.RunIn(program, interp.Binding{Self: vm.Main(), Locals: []interp.Value{settings}})
	}
}
