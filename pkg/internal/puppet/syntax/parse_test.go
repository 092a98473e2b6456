package syntax

import (
	"strings"
	"testing"

	"troupe/pkg/internal/diag"
)

func FuzzParse(f *testing.F) {
	for _, in := range samples(f) {
		f.Add(in.Source, in.Template)
	}
	f.Fuzz(func(t *testing.T, source string, template bool) {
		got, err := read(input{source, template}, Rules{Strict: "warning"})
		if got.Line > strings.Count(source, "\n")+1 {
			t.Errorf("%v lies beyond the end", err)
		}
	})
}

func TestNestingIsBounded(t *testing.T) {
	for _, unit := range []string{"(", "[", "!", "@", `"${`, "1+", "$a=", "a->", "{a=>", "if a {", "if a {} els", "class{", "a.b|$c|{"} {
		_, err := Parse(strings.Repeat(unit, 2*maxDepth))
		if err == nil || diag.From(diag.Internal, err).Kind != diag.Limit && unit != "class{" {
			t.Errorf("repeating %q: got %v, want a limit", unit, err)
		}
	}
}

func TestModuleFilesKeepToTheirNamespace(t *testing.T) {
	for source, line := range map[string]int{
		"class a::b {}\ndefine a::b::c {}": 0,
		"class a::b {}\nclass c {}":        2,
		"class a::b {}\n\nnotice(1)":       3,
		"node x {}":                        1,
	} {
		if got, err := read(input{Source: source}, Rules{Namespace: "a::b"}); got.Line != line {
			t.Errorf("%q: got %v, want an error on line %d", source, err, line)
		}
	}
}

func TestWarnings(t *testing.T) {
	file, err := Parse("$a = \"\\q\"\n$b = {a => 1, a => 2}")
	if err != nil {
		t.Fatal(err)
	}
	for strict, want := range map[string]int{"off": 1, "warning": 2} {
		if warnings, err := file.Validate(Rules{Strict: strict}); err != nil || len(warnings) != want {
			t.Errorf("strict=%s: got %v and %v, want %d warnings", strict, warnings, err, want)
		}
	}
}

func BenchmarkParseAndValidate(b *testing.B) {
	inputs, size := installed(b), 0
	for _, in := range inputs {
		size += len(in.Source)
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		for _, in := range inputs {
			if file, err := parse(in.Source, in.Template); err == nil {
				_, _ = file.Validate(Rules{Strict: "error"})
			}
		}
	}
}
