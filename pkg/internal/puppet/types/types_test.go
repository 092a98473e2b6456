package types

import (
	"strings"
	"testing"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/value"
)

// The tests here hold what is ours: cost, messages and safety. What Puppet
// answers is tested against Puppet, in conformance/expressions.

// aliases returns a resolver for the type aliases of a manifest, which it defines on demand.
func aliases(t testing.TB, manifest string) Resolver {
	file, err := syntax.Parse(manifest)
	if err != nil {
		t.Fatal(err)
	}
	declared := map[string]value.Type{}
	for _, node := range file.Definitions {
		declared[node.(*syntax.TypeAlias).Name] = Declare(node.(*syntax.TypeAlias))
	}
	var resolve Resolver
	resolve = func(name string) value.Type {
		if declared[name] != nil {
			diag.Check(Define(declared[name], resolve))
		}
		return declared[name]
	}
	return resolve
}

func parsed(t testing.TB, text string, resolve Resolver) value.Type {
	t.Helper()
	result, err := Parse(text, resolve)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return result
}

func literalValue(t testing.TB, text string) value.Value {
	node, err := syntax.ParseExpression(text)
	if err != nil {
		t.Fatal(err)
	}
	return Resolver(nil).literal(node)
}

const commonAliases = `
type Port = Integer[1, 65535]
type Path = Variant[Pattern[/\A\/([^\n\/\0]+\/*)*\z/], Pattern[/\A[a-z]:/]]
type Site = Struct[{name => String[1], Optional[port] => Port, inner => Optional[Array[Variant[Site, Boolean]]]}]`

var commonChecks = [][2]string{
	{"Optional[String[1]]", "'text'"},
	{"Enum[present, absent]", "absent"},
	{"Variant[Boolean, Port]", "8080"},
	{"Path", "'/etc/nginx/nginx.conf'"},
	{"Site", "{name => a, port => 80, inner => [{name => b}]}"},
	{"Hash[String, Data]", "{a => [1, 2.5, {b => undef}]}"},
	{"RichData", "{a => [1, /x/, {b => default}]}"},
	{"Type[Resource]", "Resource[File, '/a']"},
	{"Iterable", "[1]"},
}

func TestInstanceChecksDoNotAllocate(t *testing.T) {
	resolve := aliases(t, commonAliases)
	for _, check := range commonChecks {
		wanted, v := parsed(t, check[0], resolve), literalValue(t, check[1])
		if !wanted.Instance(v) {
			t.Errorf("%s is not a %s", check[1], check[0])
		}
		if count := testing.AllocsPerRun(20, func() { wanted.Instance(v) }); count > 0 {
			t.Errorf("checking a %s allocates %v times", check[0], count)
		}
	}
}

func BenchmarkInstance(b *testing.B) {
	resolve := aliases(b, commonAliases)
	for _, check := range commonChecks {
		wanted, v := parsed(b, check[0], resolve), literalValue(b, check[1])
		b.Run(check[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				wanted.Instance(v)
			}
		})
	}
}

func TestMismatchNamesPlaceAndCause(t *testing.T) {
	resolve := aliases(t, commonAliases)
	for _, c := range [][3]string{
		{"Integer", "'80'", "expects an Integer, got String"},
		{"Port", "0", "expects a Port (Integer[1, 65535]), got 0"},
		{"String[1]", "''", "expects at least 1 character, got 0"},
		{"Optional[Enum[present, absent]]", "presnet", "expects an Optional[Enum['absent', 'present']], got 'presnet'; did you mean 'present'?"},
		{"Site", "{name => a, inner => [{name => 1}]}", "expects a String[1] at ['inner'][0]['name'], got Integer"},
		{"Site", "{name => a, prot => 1}", "does not allow the key 'prot'; did you mean 'port'?"},
		{"Array[Site]", "[{}]", "needs the key 'name' at [0]"},
		{"Tuple[String, Integer]", "[a]", "expects 2 elements, got 1"},
		{"Hash[String, Any]", "{1 => 2}", "expects each key to be a String, got 1"},
		{"Array[Strng]", "[a]", "expects a TypeReference['Strng'] at [0], but there is no type Strng"},
	} {
		if got := Mismatch(parsed(t, c[0], resolve), literalValue(t, c[1])); got != c[2] {
			t.Errorf("%s against %s:\n got %s\nwant %s", c[1], c[0], got, c[2])
		}
	}
}

func TestMessagesKeepSecrets(t *testing.T) {
	secret := &value.Sensitive{Value: value.String("hunter2")}
	keyed := value.HashOf([]value.Entry{{Key: secret, Value: secret}})
	for _, v := range []value.Value{secret, value.NewArray(secret), keyed} {
		for _, text := range []string{"Integer", "Sensitive[Integer]", "Array[Enum[a]]", "Hash[String, String]", "Hash[Any, String]", "Struct[{a => Any}]"} {
			wanted := MustParse(text)
			message := Mismatch(wanted, v)
			if err := diag.Catch(func() { New(Env{}, wanted, []value.Value{v}) }); err != nil {
				message += err.Message
			}
			if strings.Contains(message, "hunter2") {
				t.Errorf("%s shows the secret: %s", text, message)
			}
		}
	}
}

func TestAliasesThatLoopStillEnd(t *testing.T) {
	resolve := aliases(t, `type A = Variant[Integer, B]  type B = Variant[String, A]  type C = D  type D = C`)
	for _, name := range []string{"A", "B"} {
		alias := parsed(t, name, resolve)
		if !alias.Instance(value.Int(1)) || !alias.Instance(value.String("a")) || alias.Instance(value.Float(1)) {
			t.Errorf("%s must hold just integers and strings", name)
		}
		if !Assignable(alias, Named("Integer")) || Assignable(alias, Named("Float")) || !Assignable(Data, alias) {
			t.Errorf("%s must be assignable as Variant[Integer, String] is", name)
		}
	}
	if c, err := Parse("C", resolve); err == nil {
		t.Errorf("an alias of nothing but itself gave %s", Name(c))
	}
}

func TestAValueThatHoldsItselfIsALimitError(t *testing.T) {
	loop := value.NewArray(nil)
	loop.Items[0] = loop
	for name, use := range map[string]func(){
		"Instance": func() { Data.Instance(loop) },
		"Infer":    func() { Infer(loop) },
		"Format":   func() { Env{}.Format(loop, nil) },
		"ToData":   func() { ToData(loop, true, nil) },
	} {
		if err := diag.Catch(use); err == nil || err.Kind != diag.Limit {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRichDataComesBack(t *testing.T) {
	env := Env{Resolve: aliases(t, `type Point = Object[{attributes => {x => Integer, y => Optional[Integer]}}]`)}
	values := []value.Value{value.Default, literalValue(t, "{1 => [/a/], '__ptype' => b}")}
	for name, text := range map[string]string{
		"Timespan": "'1-02:03:04.5'", "Timestamp": "'9999-01-02T03:04:05.25'", "SemVer": "'1.2.3-a+b'", "SemVerRange": "'1.x'", "Point": "1",
		"Binary": "'/w=='", "URI": "'https://u@h:1/p?q#f'", "Sensitive": "[1]", "Deferred": "{name => f, arguments => [/a/]}", "Error": "oops",
	} {
		values = append(values, New(env, parsed(t, name, env.Resolve), []value.Value{literalValue(t, text)}))
	}
	for _, v := range values {
		data := ToData(v, true, func(message string) { t.Error(message) })
		if !Data.Instance(data) || !value.Same(FromData(env, data), v) {
			t.Errorf("%s does not come back from %s", value.Text(v), value.Text(data))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, check := range commonChecks {
		f.Add(check[0], "1.2.3")
	}
	for _, text := range []string{
		"Callable[[Integer, 1, 2, Optional[Callable]], String]", "Timespan['1:02', 900]", "Timestamp['2001-01-01']", "SemVer['>=1 <2', '3.x']", "Error[a]",
		"URI['http://h/p']", "Init[Integer, 16]", "Object[{name => 'A', attributes => {a => Any}}]", "Tuple[Float[1], default, 2]", "Binary", "Hash", "Numeric",
	} {
		f.Add(text, "1-02:03")
	}
	f.Fuzz(func(t *testing.T, text, input string) {
		wanted, err := Parse(text, nil)
		if err != nil {
			return
		}
		failure := diag.Catch(func() {
			if !wanted.EqualType(wanted) || wanted.String() == "" {
				t.Errorf("%s is not equal to itself, or has no text", text)
			}
			Assignable(wanted, Generalize(wanted))
			if made := New(Env{}, wanted, []value.Value{value.String(input)}); !wanted.Instance(made) && Name(wanted) != "Init" {
				t.Errorf("%s made %s", text, value.Text(made))
			}
		})
		if failure != nil && failure.Kind == diag.Internal {
			t.Error(failure)
		}
	})
}

func TestRememberedMatchEndsWithAChange(t *testing.T) {
	model := value.NewHash(0)
	for i := range 2 * worthRemembering {
		model.Put(value.Int(i), value.NewArray(value.Int(i)))
	}
	value.Settle(model)
	numbers, texts := parsed(t, "Hash[Integer, Array[Integer]]", nil), parsed(t, "Hash[Integer, Array[String]]", nil)
	for range 3 {
		clone := value.Clone(model).(*value.Hash)
		if !numbers.Instance(clone) || texts.Instance(clone) {
			t.Fatal("a clone has another type than its model")
		}
		clone.Get(value.Int(1)).(*value.Array).Replace([]value.Value{value.String("a")})
		if numbers.Instance(clone) {
			t.Fatal("a changed clone still has its model's type")
		}
	}
}
