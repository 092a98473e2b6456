package syntax_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	_ "troupe/pkg/internal/ruby/core"
	"troupe/pkg/internal/ruby/rubytest"
	"troupe/pkg/internal/ruby/syntax"
)

// programs returns the small programs in a file, where a line of dashes ends each.
func programs(t testing.TB, file string) []string {
	text, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(text), "----\n")
}

// askRuby runs script, which prints one answer for each of `inputs`.
func askRuby(t *testing.T, script string, inputs []string) []string {
	command := exec.Command(testkit.Need(t, "ruby"), "-W0", "-Eutf-8", "-e", `inputs = STDIN.read.b.split("\0", -1).each { _1.force_encoding("UTF-8") }; `+script)
	command.Stdin = strings.NewReader(strings.Join(inputs, "\x00"))
	output, err := command.Output()
	answers := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if err != nil || len(answers) != len(inputs) {
		t.Fatalf("ruby gave %d answers for %d inputs: %v", len(answers), len(inputs), err)
	}
	return answers
}

func rubyAccepts(t *testing.T, sources []string) []string {
	return askRuby(t, `inputs.each { |s| begin; RubyVM::InstructionSequence.compile(s); p true; rescue SyntaxError, EncodingError, ArgumentError; p false; end }`, sources)
}

func TestProgramsMeanWhatTheyDoInRuby(t *testing.T) {
	sources := programs(t, "valid.txt")
	for i, verdict := range rubyAccepts(t, sources) {
		if verdict != "true" {
			t.Errorf("Ruby rejects\n%s", sources[i])
		}
	}
	if declines := rubytest.Compare(t, sources, rubytest.Options{}); declines > 0 {
		t.Errorf("%d were declined", declines)
	}
}

func TestFaultsAreFoundOnTheirLine(t *testing.T) {
	sources := programs(t, "invalid.txt")
	for i, verdict := range rubyAccepts(t, sources) {
		before, _, _ := strings.Cut(sources[i], "# here")
		_, err := syntax.Parse(sources[i])
		fault, _ := errors.AsType[*syntax.Error](err)
		if verdict != "false" || fault == nil || fault.Line != 1+strings.Count(strings.TrimSuffix(before, "\n"), "\n") || fault.Unsupported || fault.Limit {
			t.Errorf("%sRuby accepts: %s; we give: %v", sources[i], verdict, err)
		}
	}
}

func TestDamagedProgramsAreJudgedAsByRuby(t *testing.T) {
	random, sources := rand.New(rand.NewPCG(1, 2)), programs(t, "valid.txt")
	pieces := strings.Split(" |\n|,|(|)|[|]|{|}|*|&|-|/|?|:|.|=|!|<<|;|\"| do | end | if | a |1", "|")
	damaged := make([]string, 4000)
	for i := range damaged {
		source := sources[i%len(sources)]
		at := random.IntN(len(source))
		damaged[i] = source[:at] + []string{"", pieces[random.IntN(len(pieces))]}[random.IntN(2)] + source[min(len(source), at+random.IntN(3)):]
	}
	lenient := 0
	for i, verdict := range rubyAccepts(t, damaged) {
		if _, err := syntax.Parse(damaged[i]); err != nil && verdict == "true" {
			t.Errorf("%s\nRuby accepts this; we give: %v", damaged[i], err)
		} else if err == nil && verdict == "false" {
			lenient++
		}
	}
	// A regexp is not checked until it is used, for one.
	if lenient > len(damaged)/100 {
		t.Errorf("we accept %d of %d programs that Ruby rejects", lenient, len(damaged))
	}
}

func TestHeredocsAgreeWithRuby(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{" ", "  ", "    ", "\t", "\n", "\n", "\n", "a", "#{1}", `\t`, `\ `, "\\\n", `\\`}
	sources := make([]string, 3000)
	for i := range sources {
		sources[i] = []string{"<<~E\n", "<<~E\n", "<<~'E'\n", "<<-E\n"}[i%4]
		for range random.IntN(12) {
			sources[i] += pieces[random.IntN(len(pieces))]
		}
		sources[i] += "\n E\n"
	}
	rubytest.Compare(t, sources, rubytest.Options{})
}

func TestDepthIsBounded(t *testing.T) {
	for _, piece := range []string{
		"(", "[", "{a: ", "-", "!", "not ", "a = ", "a + ", "a ** ", "a ? b : ", "a.", "a ", "a { ", "->{", `"#{`, "if ", "begin ", "class A;", "def a;", "def (",
		"a if ", "a and ", "a in [", "..", "defined? ", "for (", "begin rescue => ", "<<A\n#{", "END{", "class (",
	} {
		_, err := syntax.Parse(strings.Repeat(piece, 100_000))
		if fault, _ := errors.AsType[*syntax.Error](err); fault == nil || !fault.Limit && piece != "a in [" {
			t.Errorf("%q many times gave %v", piece, err)
		}
	}
}

func TestOtherEncodingsAreUnsupportedWhereTheyMatter(t *testing.T) {
	if _, err := syntax.Parse("# encoding: binary\n'a' # é"); err != nil {
		t.Error(err)
	}
	_, err := syntax.Parse("# encoding: iso-8859-1\n\"\\xff\"")
	if fault, _ := errors.AsType[*syntax.Error](err); fault == nil || !fault.Unsupported {
		t.Errorf("got %v", err)
	}
}

func TestParametersTakeTheFirstSlots(t *testing.T) {
	file, err := syntax.Parse("def f(a = (b = 1), c) = c")
	if err != nil {
		t.Fatal(err)
	}
	def := file.Body.(*syntax.Def)
	if !slices.Equal(def.Scope.Names, []string{"a", "c", "b"}) || def.Body.(*syntax.LocalVar).Index != 1 {
		t.Errorf("got the slots %q, and %+v", def.Scope.Names, def.Body)
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range append(programs(f, "valid.txt"), programs(f, "invalid.txt")...) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		_, err := syntax.Parse(source)
		if fault, _ := errors.AsType[*syntax.Error](err); err != nil && (fault.Line < 1 || fault.Line > 1+strings.Count(source, "\n")) {
			t.Errorf("the error is outside the source: %v", err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	sources := programs(b, "valid.txt")
	b.SetBytes(int64(len(strings.Join(sources, ""))))
	b.ReportAllocs()
	for b.Loop() {
		for _, source := range sources {
			if _, err := syntax.Parse(source); err != nil {
				b.Fatal(err)
			}
		}
	}
}
