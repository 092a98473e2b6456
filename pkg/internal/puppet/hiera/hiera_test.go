package hiera_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/hiera"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

// What Puppet answers is tested by testdata/cases/hiera and TestRandomHiera.
// These tests are for what troupe adds.

type files map[string]string

type explain struct{}

func (explain) Call(c *function.Call) value.Value {
	return value.String(hiera.Explain(c.Compile, c.Scope, c.String(0)).String())
}

func open(t testing.TB, code files, options engine.Options) *engine.Environment {
	options.Code = t.TempDir()
	for name, content := range code {
		file := filepath.Join(options.Code, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	tree, err := snapshot.New(snapshot.Dir(options.Code))
	if err != nil {
		t.Fatal(err)
	}
	environment, err := engine.Open(tree, options, engine.Extensions{Functions: map[string]function.Function{"explain": explain{}}}, source.NewCache(1<<24))
	if err != nil {
		t.Fatal(err)
	}
	return environment
}

func compile(t testing.TB, environment *engine.Environment, run engine.Run) *engine.Result {
	return environment.Compile(t.Context(), &engine.Node{Name: "node", Facts: value.NewHash(0)}, run)
}

// message returns that of Notify[x].
func message(t testing.TB, result *engine.Result) string {
	t.Helper()
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	decoded, err := catalog.Decode(result.Catalog)
	if err != nil {
		t.Fatal(err)
	}
	v, _ := decoded.Resource("Notify", "x").Parameters.Get("message")
	return fmt.Sprint(v)
}

func notify(expression string) string { return "notify { 'x': message => " + expression + " }" }

const twoLevels = "version: 5\nhierarchy:\n- {name: Node, path: '%{trusted.certname}.yaml'}\n- {name: Common, path: common.yaml}\n"

func TestFailedLookupListsFilesAndNearKey(t *testing.T) {
	code := files{"hiera.yaml": twoLevels, "data/common.yaml": "ntp::servers: []", "manifests/site.pp": "lookup('ntp::server')"}
	failure := compile(t, open(t, code, engine.Options{}), engine.Run{}).Err
	if failure == nil || failure.Pos.Line != 1 {
		t.Fatalf("got %v, want an error at the call", failure)
	}
	for _, want := range []string{"data/node.yaml, which does not exist", "data/common.yaml", "did you mean 'ntp::servers'"} {
		if !strings.Contains(fmt.Sprint(failure.Notes), want) {
			t.Errorf("%v lacks %q", failure.Notes, want)
		}
	}
}

func TestChangeInRubyStaysInItsLookup(t *testing.T) {
	environment := open(t, files{
		"hiera.yaml": twoLevels, "data/node.yaml": "h: {list: [a]}", "data/common.yaml": "h: {list: [b]}",
		"manifests/site.pp": "$first = lookup('h')\n$deep = lookup('h', Hash, 'deep')\n" +
			"inline_template(\"<% [@first, @deep].each { |h| h['list'] << 'c' } %>\")\n" + notify(`"${[$first, $deep, lookup('h'), lookup('h', Hash, 'deep')].map |$h| { $h['list'] }}"`),
	}, engine.Options{})
	for range 2 {
		if got := message(t, compile(t, environment, engine.Run{})); got != "[[a, c], [b, a, c], [a], [b, a]]" {
			t.Errorf("got %s", got)
		}
	}
}

func TestWarmCompileRepeatsReadsAndWarnings(t *testing.T) {
	environment := open(t, files{
		"hiera.yaml": twoLevels, "data/common.yaml": "m::a: 1", "manifests/site.pp": "include m",
		"modules/m/hiera.yaml": "version: 5\nhierarchy: [{name: All, glob: '*.yaml'}]", "modules/m/data/a.yaml": "stray: 1",
		"modules/m/manifests/init.pp": "class m($a = 0, $b = 0) { " + notify("$a") + " }",
	}, engine.Options{})
	cold, warm := compile(t, environment, engine.Run{RecordReads: true}), compile(t, environment, engine.Run{RecordReads: true})
	if _, missRecorded := warm.Reads.Keys["m::b"]; message(t, warm) != "1" || !missRecorded || len(warm.Warnings) != 1 {
		t.Errorf("keys %v, warnings %v", warm.Reads.Keys, warm.Warnings)
	}
	if !reflect.DeepEqual(cold.Reads, warm.Reads) || !reflect.DeepEqual(cold.Warnings, warm.Warnings) {
		t.Errorf("cold: %v %v\nwarm: %v %v", cold.Reads, cold.Warnings, warm.Reads, warm.Warnings)
	}
}

// keyHost grants the keys among some files, and nothing else.
type keyHost struct {
	host.None
	keys files
}

func (h keyHost) ReadKey(path string) ([]byte, error) {
	if key, found := h.keys[strings.TrimPrefix(path, "$CODE/")]; found {
		return []byte(key), nil
	}
	return nil, os.ErrNotExist
}

// secrets returns the environment of a recorded case, with another manifest.
func secrets(t testing.TB, manifest string) files {
	archive, err := txtar.ParseFile(filepath.Join(testkit.Root(t), "testdata/cases/hiera/eyaml-values.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	code := files{}
	for _, file := range archive.Files {
		code[file.Name] = string(file.Data)
	}
	code["manifests/site.pp"] = manifest
	return code
}

func TestEachCompileNeedsItsOwnLeaveToReadKeys(t *testing.T) {
	code := secrets(t, notify("lookup('one')"))
	environment := open(t, code, engine.Options{})
	message(t, compile(t, environment, engine.Run{Host: keyHost{keys: code}}))
	if failure := compile(t, environment, engine.Run{}).Err; failure == nil || failure.Kind != diag.Refused {
		t.Errorf("without a host: got %v, want a refusal", failure)
	}
	if failure := compile(t, environment, engine.Run{Host: keyHost{}}).Err; failure == nil || !strings.HasSuffix(failure.Pos.String(), "secrets.eyaml:1") {
		t.Errorf("without keys: got %v, want an error at the secret", failure)
	}
}

func TestPrivateKeyOfAFlagIsEnough(t *testing.T) {
	code := secrets(t, notify("lookup('one')"))
	want := message(t, compile(t, open(t, code, engine.Options{}), engine.Run{Host: keyHost{keys: code}}))
	other := keyHost{keys: files{"/other.pem": code["keys/test-only-private.pem"]}}
	if got := message(t, compile(t, open(t, code, engine.Options{EyamlPrivateKey: "/other.pem"}), engine.Run{Host: other})); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// variableHost grants one variable, KEY.
type variableHost struct {
	keyHost
	key string
}

func (h variableHost) Getenv(name string) (string, bool, error) { return h.key, name == "KEY", nil }

func TestEachFormOfThePrivateKey(t *testing.T) {
	code := secrets(t, notify("lookup('one')"))
	want := message(t, compile(t, open(t, code, engine.Options{}), engine.Run{Host: keyHost{keys: code}}))
	armored := code["keys/test-only-private.pem"]
	block, _ := pem.Decode([]byte(armored))
	for _, form := range []struct{ name, options, key string }{
		{"no public key", "pkcs7_private_key: key", armored},
		{"DER", "pkcs7_private_key: key", string(block.Bytes)},
		{"after its certificate", "pkcs7_private_key: key", code["keys/test-only-public.pem"] + armored},
		{"saved on Windows", "pkcs7_private_key: key", "\uFEFF" + strings.ReplaceAll(armored, "\n", "\r\n")},
		{"a variable before a file", "pkcs7_private_key: absent, pkcs7_private_key_env_var: KEY", armored},
		{"Base64", "pkcs7_b64_private_key_env_var: KEY", base64.StdEncoding.EncodeToString([]byte(armored)) + "\n"},
	} {
		t.Run(form.name, func(t *testing.T) {
			code["hiera.yaml"] = "{version: 5, hierarchy: [{name: s, lookup_key: eyaml_lookup_key, path: secrets.eyaml, options: {" + form.options + "}}]}"
			granted := variableHost{keyHost{keys: files{"key": form.key}}, form.key}
			if got := message(t, compile(t, open(t, code, engine.Options{}), engine.Run{Host: granted})); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestPlaceholdersNeedNoKeysAndFollowTheCiphertext(t *testing.T) {
	code := secrets(t, notify("[lookup('one'), lookup('folded'), lookup('nested.list.0')].join(' ')"))
	got := strings.Fields(message(t, compile(t, open(t, code, engine.Options{EyamlPlaceholder: true}), engine.Run{})))
	if !regexp.MustCompile(`^eyaml-placeholder-[0-9a-f]{16}$`).MatchString(got[0]) || got[0] != got[1] || got[0] == got[2] {
		t.Errorf("got %q; the first two have one ciphertext", got)
	}
}

func TestExplanationFollowsEachLevel(t *testing.T) {
	code := secrets(t, notify(`['one', 'derived', 'marked', 'quoting', 'open'].map |$key| { explain($key) }.join("\n")`))
	code["hiera.yaml"] += "  - {name: Absent, path: absent.yaml}\n  - {name: Common, path: common.yaml}\n"
	code["data/common.yaml"] = "lookup_options: {marked: {convert_to: Sensitive}}\nmarked: swordfish\nopen: visible\n" +
		"derived: \"url/%{lookup('one')}\"\nquoting: \"%{alias('one')}\"\n"
	text := message(t, compile(t, open(t, code, engine.Options{}), engine.Run{Host: keyHost{keys: code}}))
	for _, want := range []string{"secrets.eyaml: no such key", "absent.yaml: no such file", `common.yaml: found "visible"`, "converted to Sensitive"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestAliasesThatDoubleForEverHitALimit(t *testing.T) {
	data := "k0: [x]\n"
	for i := 1; i < 40; i++ {
		data += fmt.Sprintf("k%d: [\"%%{alias('k%d')}\", \"%%{alias('k%[2]d')}\"]\n", i, i-1)
	}
	code := files{"hiera.yaml": twoLevels, "data/common.yaml": data, "manifests/site.pp": "lookup('k39')"}
	if failure := compile(t, open(t, code, engine.Options{}), engine.Run{}).Err; failure == nil || failure.Kind != diag.Limit {
		t.Errorf("got %v, want a limit", failure)
	}
}

// BenchmarkParameters compiles a class of 1,000 parameters, of which every tenth is in Hiera.
func BenchmarkParameters(b *testing.B) {
	var parameters, data strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&parameters, "$p%d = 0, ", i)
		if i%10 == 0 {
			fmt.Fprintf(&data, "m::p%d: {a: [1, 2]}\n", i)
		}
	}
	code := files{"manifests/site.pp": "class m(" + parameters.String() + ") {}\ninclude m"}
	run := func(b *testing.B) {
		environment := open(b, code, engine.Options{})
		b.ReportAllocs()
		for b.Loop() {
			if result := compile(b, environment, engine.Run{}); result.Err != nil {
				b.Fatal(result.Err)
			}
		}
	}
	b.Run("without-hiera", run)
	code["hiera.yaml"], code["data/node.yaml"], code["data/common.yaml"] = twoLevels, data.String(), data.String()
	b.Run("first", run)
	code["data/common.yaml"] += "lookup_options: {'^m::': {merge: deep}}"
	b.Run("deep", run)
}

func lines(count int, line string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(line, "#", fmt.Sprint(i)) + "\n")
	}
	return text.String()
}

func TestLargeValueFollowsWhatItInterpolates(t *testing.T) {
	code := files{
		"hiera.yaml":     twoLevels,
		"data/node.yaml": "shell: '/bin/%{b}'\nusers:\n" + lines(40, `  u#: {"%{b}": ["%{a}%{b}#", "%{lookup('shell')}", "%{literal('%')}{a}"]}`),
		"data/common.yaml": "users:\n" + lines(60, `  u#: {home: "/%{a}/#"}`) +
			"aliases:\n" + lines(60, `  u#: ["%{alias('shell')}", "%{a}"]`),
		"manifests/site.pp": `$all = Integer[0, 39].map |$i| { with(String($i % 8 * $i), "${[1, 11, '%{a}'][$i % 3]}") |$a, $b| {
			$users = lookup('users', Hash, 'deep')
			[$users["u$i"], inline_template("<%= @users['u1']['seen'] %><% @users['u1']['seen'] = 1 %>"), $users['u1'], lookup('aliases.u3')]
		} }` + notify(`"$all"`),
	}
	want := message(t, compile(t, open(t, code, engine.Options{NoReuse: true}), engine.Run{}))
	environment := open(t, code, engine.Options{})
	for range 2 {
		if got := message(t, compile(t, environment, engine.Run{})); got != want {
			t.Fatalf("got  %.400s\nwant %.400s", got, want)
		}
	}
}

func TestLookupForEachEntryDoesNotReadThemAll(t *testing.T) {
	const users = 2000
	environment := open(t, files{
		"hiera.yaml": twoLevels, "data/node.yaml": `all: "%{alias('users')}"`,
		"data/common.yaml":  "users:\n" + lines(users, `  u#: {home: "/%{environment}/#"}`),
		"manifests/site.pp": notify(`lookup('all').keys.map |$name| { lookup('all')[$name]['home'] }[-1]`),
	}, engine.Options{})
	made := testing.AllocsPerRun(1, func() {
		if got := message(t, compile(t, environment, engine.Run{})); got != "/production/1999" {
			t.Errorf("got %s", got)
		}
	})
	if made > 100*users {
		t.Errorf("it takes %v allocations", made)
	}
}
