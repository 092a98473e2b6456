package engine

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

type probe func(*function.Call)

func (probe) Transparent() {}

func (p probe) Call(call *function.Call) value.Value {
	p(call)
	return value.Undef
}

// A new method fails this test until it spoils the record, or is known to need no more than it does.
func TestWhatARecordDoesNotHearSpoilsIt(t *testing.T) {
	const (
		sameForAll = "Settings Budget Files Observer Recording TopScope Module Modules LibFolders FindFile FindTemplate Function Stub Type Position Compile TypeName "
		heard      = "Getenv CallFunction Resource Stack Log LogOnce Try Lookup.Scope Variable Visible DefaultsInForce Title Param "
		premises   = "PluginSession GivenNames "
		onlyGaps   = "NoteAbsent NoteAbsentVariable NoteUndef NoteBlank "
		onlyStacks = "Mark Restore"
	)
	harmless := strings.Fields(sameForAll + heard + premises + onlyGaps + onlyStacks)
	for kind, of := range map[reflect.Type]func(*function.Call) any{
		reflect.TypeFor[function.Compile]():  func(c *function.Call) any { return c.Compile },
		reflect.TypeFor[function.Scope]():    func(c *function.Call) any { return c.Scope },
		reflect.TypeFor[function.Resource](): func(c *function.Call) any { return c.Scope.Resource() },
	} {
		for method := range kind.Methods() {
			if slices.Contains(harmless, method.Name) || slices.Contains(harmless, method.Name+"."+kind.Name()) {
				continue
			}
			var spoiled bool
			try := probe(func(call *function.Call) {
				if call.Compile.Recording() == nil {
					return
				}
				defer func() {
					_ = recover() // the arguments make no sense
					spoiled = call.Compile.Recording() == nil
				}()
				var args []reflect.Value
				for in := range method.Type.Ins() {
					args = append(args, reflect.Zero(in))
					if in.Kind() == reflect.String {
						args[len(args)-1] = reflect.ValueOf("name").Convert(in)
					}
				}
				reflect.ValueOf(of(call)).MethodByName(method.Name).Call(args)
			})
			plain := mustOpen(t, Options{}, site("define d($p = 1) { probe() } d { ['a', 'b']: }"))
			environment, err := Open(plain.code, plain.options, Extensions{Functions: map[string]function.Function{"probe": try}}, source.NewCache(1<<20))
			if err != nil {
				t.Fatal(err)
			}
			for _, name := range []string{"one", "two", "three"} {
				environment.Compile(t.Context(), &Node{Name: name}, Run{})
			}
			if !spoiled {
				t.Errorf("%s.%s leaves the record going", kind.Name(), method.Name)
			}
		}
	}
}

// Each is the body of a class. It does the same on many nodes, and then something else on some.
var reuseTraps = map[string]string{
	"an alias of a list":                `$l = [1] $both = [$l, $own] $again = $l  if $b == 2 { m::change($l) m::change($own) } notify { 'n': message => [$both, $again] }`,
	"one list twice":                    `if true { $l = [1] $again = $l notify { 'o': } } m::change($l) notify { 'n': message => $again }`,
	"a list that changes later":         `$l = [1] notify { 'o': message => $l } if $b == 2 { m::change($l) } notify { 'n': message => $l }`,
	"titles that share a list":          `notify { ['x', 'y']: before => [Notify['end']] } if $b == 2 { Notify['x'] -> Notify['start'] }`,
	"an arrow into a kept list":         `notify { 'x': before => [Notify['end']] } Notify['x'] -> Notify['start']`,
	"a parameter that Ruby changes":     `notify { 'shared 1': message => [1] } if $b == 2 { m::changeparam() }`,
	"a parameter that is read":          `notify { 'x': message => [1] } if $b == 2 { m::change(Notify['x']['message']) }`,
	"an override":                       `notify { 'x': message => 'kept' } if $b == 2 { Notify <| title == 'x' |> { message => $a } }`,
	"a define's own list":               `m::leaf { 'x': q => [1] } m::leaf { 'y': q => undef }`,
	"a name that is taken":              `if $b == 2 { notify { 'o': alias => 'x' } } $v = 1 notify { 'x': message => 1 }`,
	"a default that names":              `if $b == 2 { Package { name => 'same' } Notify { tag => 't' } } $v = 1 package { ['x', 'y']: } notify { 'n': }`,
	"a default that is shown":           `if $b == 2 { Notify { withpath => true } Exec { path => Sensitive('/bin') } } $v = 1 notify { 'n': message => 1 } exec { 'e': name => 'x' }`,
	"a part of a constant that changes": `$l = { 'k' => [[1]], 'n' => [2] } if $b == 2 { m::change($l['k']) } $v = 1 notify { 'n': message => ["${l}", m::pure($l)] }`,
	"a part of a constant that is kept": `$l = [[1], [2]] tag('t') if true { $part = $l[0] notify { 'o': } } m::change($l) notify { 'n': message => "${part}" }`,
	"a large constant that changes":     `$l = [[1], ` + strings.Repeat("0, ", 500) + `] if $b == 2 { m::change($l) } $v = 1 notify { 'n': message => ["${l}", m::pure($l)] }`,
	"a list of Hiera's that changes":    `$l = lookup('key', undef, undef, [0]) if $a == 2 { m::change($l) } $v = 1 notify { 'n': message => ["${l}", m::pure($l)] }`,
	"an arrow into a constant":          `$l = [Notify['end']] notify { 'x': before => $l } if $b == 2 { Notify['x'] -> Notify['start'] }`,
	"a group from outside":              `if "${a}" =~ /(.)/ { tag('t') $v = 1 notify { 'n': message => $1 } }`,
	"a group that is left":              `$found = ('abc' =~ /(b)/) $v = sprintf('%s', 1) tag('t') notify { 'n': message => $1 }`,
	"a hash that is only read":          `$k = $h['k'] with($h) |$l| { notify { 'n': message => [$l['k'], $l['n']] } }`,
	"its own resource":                  `if $b == 2 { notify { 'o': } } if true { unless defined(Notify['x']) { notify { 'x': } } $v = [defined(Notify['x']), defined(Notify['o'])] } notify { 'n': message => $v }`,
	"a variable that Ruby sets":         `if $b == 2 { m::setvar() } $v = sprintf('%s', 1) $late = 1 notify { 'n': message => $late }`,
	"a patched VM":                      `if $b == 2 { m::patch() } $v = 1 notify { 'n': message => m::pure(1) }`,
	"a file that must load":             `if $b == 2 { m::loaded(1) } $v = 1 notify { 'n': message => m::loaded(1) }`,
	"an odd name":                       `$v = 1 notify { 'n': message => inline_template('<%= @odd_name.inspect %>') }`,
	"what only Ruby asks":               `m::warns() notify { 'n': message => [m::stack(), m::env(), m::top()] }`,
	"a function's scope":                `notify { 'n': message => [m::pp(2), epp('m/t.epp', { 'v' => 1 })] }`,
	"a class that may be there":         `if $b == 2 { include m::base } $v = sprintf('%s', 1) include m::base notify { 'n': message => $m::base::x1 }`,
	"reads and absent facts":            `notify { 'n': message => [file('m/one'), $facts['absent'], $unknown, 1 =~ M::Alias] } @@notify { 'e': }`,
}

func TestReuseTraps(t *testing.T) {
	for name, body := range reuseTraps {
		code := randomProgram(0)
		code["modules/m/manifests/one.pp"] = "class m::one($p = 1, $q = 2) { " + body + " }"
		code["modules/m/manifests/two.pp"] = "class m::two($q = 1) { }"
		code["modules/m/manifests/other.pp"] = "class m::other { }"
		with, without := mustOpen(t, Options{Puppet: "7"}, code), mustOpen(t, Options{Puppet: "7", NoReuse: true}, code)
		var compiled, reused int
		for seed := range uint64(32) {
			want, _ := allOf(t, without, seed)
			got, result := allOf(t, with, seed)
			if got != want {
				t.Fatalf("%s, node %d: %s", name, seed, firstDifference(got, want))
			}
			reused += result.StatementsReused
			if result.Err == nil {
				compiled++
			}
		}
		if compiled == 0 || reused == 0 {
			t.Errorf("%s: %d nodes compiled, and %d statements were reused", name, compiled, reused)
		}
	}
}

func TestAStatementIsReusedWithItsRubyCall(t *testing.T) {
	environment := mustOpen(t, Options{Puppet: "7"}, map[string]string{
		"manifests/site.pp":           "include m",
		"modules/m/manifests/init.pp": "class m { $x = 1 notify { 'a': message => template('m/t.erb') } }",
		"modules/m/templates/t.erb":   "<%= @x %>",
	})
	var last *Result
	for seed := range uint64(12) {
		last = environment.Compile(t.Context(), randomNode(seed), Run{})
	}
	if last.Err != nil || last.StatementsReused != 2 {
		t.Errorf("%d of two statements were reused, with the error %v", last.StatementsReused, last.Err)
	}
}
