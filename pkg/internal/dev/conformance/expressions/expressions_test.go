package expressions

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

var (
	count = flag.Int("expressions", 800, "how many expressions to try")
	seed  = flag.Uint64("seed", 1, "the seed of the expressions")
	start = flag.String("rule", "Start", "the rule of the grammar to start from")
)

const preludeFile = "testdata/prelude.pp"

func TestRandomExpressionsAgreeWithPuppet(t *testing.T) {
	rules, random := readGrammar(t), rand.New(rand.NewPCG(*seed, 0))
	var expressions []string
	for range *count {
		expressions = append(expressions, rules.expand(*start, random, 0))
	}
	slices.SortFunc(expressions, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	expressions = slices.Compact(expressions)
	version, answers := askPuppet(t, expressions)
	prelude, values, declined := read(t, preludeFile), 0, map[string]int{}
	for i, expression := range expressions {
		got, err := evaluate(t, version, prelude, expression)
		switch want := answers[i]; {
		case err != nil && err.Kind == diag.Declined:
			declined[err.Feature]++
		case err != nil && err.Kind != diag.Internal && strings.HasPrefix(want, "error "):
		case err != nil:
			t.Errorf("%s\n got error %s\nwant %s", expression, err.Message, want)
		case got == want:
			values++
		default:
			t.Errorf("%s\n got %s\nwant %s", expression, got, want)
		}
	}
	t.Logf("Puppet %s: %d of %d expressions gave the same value; declined: %v", version, values, len(expressions), declined)
	if values < len(expressions)/2 && *start == "Start" {
		t.Errorf("only %d of %d expressions gave a value; the rest prove little", values, len(expressions))
	}
}

// program gives the value of an expression, and its text.
func program(expression string) string {
	return `with() || { with(` + expression + `) |$it| { [$it, "${it}"] } }`
}

func askPuppet(t *testing.T, expressions []string) (version string, answers []string) {
	testkit.Need(t, "puppet")
	var input strings.Builder
	for _, expression := range expressions {
		input.WriteString(program(expression) + "\n")
	}
	ruby := exec.CommandContext(t.Context(), testkit.Need(t, "ruby"), "-W0", "testdata/evaluate.rb", preludeFile)
	ruby.Stdin, ruby.Stderr = strings.NewReader(input.String()), os.Stderr
	ruby.Env = append(os.Environ(), "LANG=C.UTF-8", "RUBYLIB="+os.Getenv("TROUPE_PUPPET_LIB"))
	output, err := ruby.Output()
	lines := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if err != nil || len(lines) != len(expressions)+1 {
		t.Fatalf("Puppet gave %d lines for %d expressions: %v", len(lines), len(expressions), err)
	}
	return lines[0], lines[1:]
}

// reporter is a function that describes its argument as evaluate.rb does.
type reporter struct{ line string }

func (r *reporter) Call(c *function.Call) value.Value {
	result := c.Array(0)
	if err := c.Compile.Try(func() { r.line = value.Inspect(types.ToData(result[0], true, nil)) }); err != nil {
		r.line = "no data"
	}
	r.line += " " + value.Inspect(result[1])
	return value.Undef
}

func evaluate(t *testing.T, version, prelude, expression string) (string, *diag.Error) {
	manifest := &fstest.MapFile{Data: []byte(prelude + "report(" + program(expression) + ")")}
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: fstest.MapFS{"manifests/site.pp": manifest}})
	if err != nil {
		t.Fatal(err)
	}
	var report reporter
	extensions := engine.Extensions{Functions: map[string]function.Function{"report": &report}}
	// The interface that evaluate.rb uses is strict in every version.
	options := engine.Options{Code: "/code", Puppet: version, Settings: map[string]string{"strict": "error"}}
	environment, err := engine.Open(code, options, extensions, source.NewCache(1<<20))
	if err != nil {
		t.Fatal(err)
	}
	result := environment.Compile(t.Context(), &engine.Node{Name: "node", Facts: value.NewHash(0)}, engine.Run{})
	return report.line, result.Err
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// grammar holds the choices of each rule.
type grammar map[string][]string

var reference = regexp.MustCompile(`<[A-Z]\w+>`)

func readGrammar(t *testing.T) grammar {
	rules, name := grammar{}, ""
	for line := range strings.SplitSeq(read(t, "testdata/grammar"), "\n") {
		if choices, indented := strings.CutPrefix(line, "\t"); indented {
			rules[name] = append(rules[name], strings.Split(strings.ReplaceAll(choices, "∅", ""), " ;; ")...)
		} else {
			name = line
		}
	}
	if rules[*start] == nil {
		t.Fatalf("the grammar has no rule %s", *start)
	}
	return rules
}

func (g grammar) expand(rule string, random *rand.Rand, depth int) string {
	const deep = 6
	choices := g[rule]
	if plain := slices.DeleteFunc(slices.Clone(choices), reference.MatchString); depth > deep && len(plain) > 0 {
		choices = plain
	}
	return reference.ReplaceAllStringFunc(choices[random.IntN(len(choices))], func(name string) string {
		return g.expand(strings.Trim(name, "<>"), random, depth+1)
	})
}
