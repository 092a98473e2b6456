package core_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	_ "troupe/pkg/internal/ruby/core"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/rubytest"
	"troupe/pkg/internal/ruby/syntax"
	"troupe/pkg/internal/source"
)

type world struct{}

func (world) Files() *source.Reader { return source.NewReader(nil, host.None{}, nil, nil) }
func (world) Host() host.Host       { return host.None{} }

func TestRecordedAnswers(t *testing.T) {
	rubytest.Run(t, "testdata/*.rb", rubytest.Options{Config: func() interp.Config { return interp.Config{Embedder: world{}} }})
}

func TestRandomNumbersNeedAWorld(t *testing.T) {
	if got := rubytest.Eval("rand", rubytest.Options{}); !strings.HasPrefix(got, "declines") {
		t.Errorf("rand gave %s, want a decline", got)
	}
}

func TestRunawayCodeHitsALimit(t *testing.T) {
	for snippet := range strings.Lines(`"x" * (1 << 40)
		"ab" * (1 << 62)
		"é".center(1 << 40)
		s = +"x"; loop { s << s }
		("x" * 99999).gsub("x", "y" * 99999)
		format("%1000000000d", 1)
		[""].pack("a9999999999999999999999")
		"".unpack("C99999999")
		Array.new(1 << 40)
		[1, 2] * (1 << 62)
		[].fill(0, 1 << 62, 1 << 62)
		[][1 << 40] = 1
		[].insert(2**63 - 1, 1)
		[1].values_at(0..1 << 40)
		[1].values_at(1, 0..2**63 - 1)
		(1..1 << 60).to_a
		(1..).sum
		("a".."zzzzzzzzzz").to_a
		a = [1]; 99.times { a = [a, a] }; a.flatten
		a = [1]; 99.times { a = [a, a] }; a.join
		a = [1]; 99.times { a = [a, a] }; a.inspect
		a = []; 9999.times { a = [a] }; a.flatten
		a = []; a << a; b = []; b << b; a <=> b
		(1..30).to_a.permutation.to_a
		[1].cycle.to_a
		7**(1 << 30)
		1 << (1 << 40)
		n = 3; loop { n *= n }
		5.round(-(1 << 40))
		Random.new(1).bytes(1 << 40)`) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		got := rubytest.Eval(snippet, rubytest.Options{Config: func() interp.Config { return interp.Config{Budget: budget.New(ctx)} }})
		cancel()
		if !strings.HasPrefix(got, "fails: limit") {
			t.Errorf("%s gave %.100s, want a limit", strings.TrimSpace(snippet), got)
		}
	}
}

// origin stands for a foreign array of 2 and 1.
type origin struct{ changes int }

func (o *origin) WillChange(interp.Value) { o.changes++ }
func (o *origin) Len() int                { return 2 }
func (o *origin) Elems() []interp.Value   { return []interp.Value{interp.Int(2), interp.Int(1)} }

func run(t testing.TB, vm *interp.VM, code string) interp.Value {
	file, err := syntax.Parse(code)
	if err != nil {
		t.Fatal(err)
	}
	return vm.Run(interp.Compile(file), "/test.rb")
}

func TestOriginsHearOfEveryChange(t *testing.T) {
	for _, method := range methodsOf("Array") {
		for _, rest := range list(" ; , 0 ; , 1 ; , [3] ; , 0, 5 ;  { |x| x == 1 }") {
			vm, foreign := interp.New(interp.Config{}), &origin{}
			array := interp.NewForeignArray(foreign)
			args, block, _ := strings.Cut(rest, " {")
			if block != "" {
				block = "{" + block
			}
			_ = diag.Catch(func() { // most of these calls are wrong, and must change nothing unheard either
				vm.Rescue(func() { vm.Send(run(t, vm, "->(a) { a.send(:"+method+args+") "+block+" }"), "call", array) })
			})
			if same := slices.Equal(array.Elems(), foreign.Elems()); same != (foreign.changes == 0) {
				t.Errorf("%s%s left %v, and reported %d changes", method, rest, array.Elems(), foreign.changes)
			}
		}
	}
}

func BenchmarkTemplateIdioms(b *testing.B) {
	vm := interp.New(interp.Config{})
	vm.Protect(func() {
		render := run(b, vm, `options = (1..20).to_h { |n| ["option_#{n * 7 % 20}", n.even? ? "a b" : [n, n + 1]] }
			-> { options.sort_by { |key, _| key }.map { |key, value| "#{key.tr('_', '-').ljust(12)} #{[value].flatten.join(',').gsub(/\s/, '_')}" }.join("\n") }`)
		b.ReportAllocs()
		for b.Loop() {
			vm.Send(render, "call")
		}
	})
}

func TestMatchNeedsNoRubyCaller(t *testing.T) {
	vm := interp.New(interp.Config{})
	vm.Protect(func() {
		found := vm.Send(vm.NewInstance(interp.RegexpClass, interp.NewString("b+")), "match", interp.NewString("abbc"))
		if got := vm.ToS(found); got != "bb" {
			t.Errorf("got %q, want bb", got)
		}
	})
}

func TestThePlaceOfAMatchThatMovesItsStartDeclines(t *testing.T) {
	for _, code := range []string{`"ab" =~ /a\Kb/`, `"ab".start_with?(/a\Kb/)`} {
		if got := rubytest.Eval(code, rubytest.Options{}); !strings.HasPrefix(got, "declines") {
			t.Errorf("%s gave %s", code, got)
		}
	}
}
