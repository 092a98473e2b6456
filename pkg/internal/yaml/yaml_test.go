package yaml

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
)

// describe matches the function of that name in testdata/record.rb.
func describe(v *Value) string {
	if v == nil {
		return "null"
	}
	var parts []string
	switch v.Kind {
	case Bool:
		return fmt.Sprint(v.Bool)
	case Int:
		return fmt.Sprint(v.Int)
	case BigInt:
		return v.Big.String()
	case Float:
		if math.IsInf(v.Float, 0) || math.IsNaN(v.Float) {
			return strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(fmt.Sprint(v.Float))
		}
		return fmt.Sprintf("f%016x", math.Float64bits(v.Float))
	case String:
		return "<" + v.Text + ">"
	case Binary:
		return fmt.Sprintf("b%x", v.Text)
	case Symbol:
		return ":<" + v.Text + ">"
	case Date:
		return "date " + v.Time.Format("2006-01-02")
	case Time:
		return fmt.Sprint("time ", v.Time.Unix(), " ", v.Time.Nanosecond())
	case Seq:
		for _, item := range v.Items {
			parts = append(parts, describe(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case Map:
		for _, pair := range v.Pairs {
			parts = append(parts, describe(pair.Key)+"="+describe(pair.Value))
		}
		return "{" + strings.Join(parts, " ") + "}"
	}
	return "null"
}

func TestAgreesWithPsych(t *testing.T) {
	options := Options{Permit: func(class string) bool { return class == "Symbol" || class == "Date" || class == "Time" }}
	for _, c := range testkit.RecordedAnswers(t, "testdata/psych.jsonl") {
		v, err := Parse([]byte(c[0]), options)
		got := describe(v)
		if refusal := (*Error)(nil); errors.As(err, &refusal) {
			got = refusal.Class
		} else if err != nil {
			got = err.Error()
		}
		if got != c[1] {
			t.Errorf("%q: got %s (%v), Psych gives %s", c[0], got, err, c[1])
		}
	}
}

func TestFailuresHaveKindAndPlace(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf("a%d: &a%d [*a%d, *a%[3]d]\n", i, i, i-1)
	}
	tower := "- &a0 x\n"
	for i := 1; i < 1200; i++ {
		tower += fmt.Sprintf("- &a%d [*a%d]\n", i, i-1)
	}
	for _, c := range []struct {
		source string
		kind   diag.Kind
		line   int
	}{
		{"a: 1\nb: c: d", diag.Compile, 2},
		{"a: 1\n\nb: 2020-01-01", diag.Compile, 3},
		{"a: &a\n  - *a", diag.Declined, 2},
		{laughs, diag.Limit, 20},
		{tower, diag.Limit, 1000},
		{strings.Repeat("[", 1500) + strings.Repeat("]", 1500), diag.Limit, 1},
	} {
		_, err := Parse([]byte(c.source), Options{Permit: func(string) bool { return false }})
		var failure *diag.Error
		if !errors.As(err, &failure) || failure.Kind != c.kind || failure.Pos.Line != c.line {
			t.Errorf("%.30q: got %v, want a %s error on line %d", c.source, err, c.kind, c.line)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range testkit.RecordedAnswers(f, "testdata/psych.jsonl") {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, source string) {
		var failure *diag.Error
		if _, err := ParseAll([]byte(source), Options{}); err != nil && !errors.As(err, &failure) {
			t.Errorf("an error with no kind: %v", err)
		}
	})
}
