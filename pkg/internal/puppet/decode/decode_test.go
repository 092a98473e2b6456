package decode

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/laxjson"
	"troupe/pkg/internal/puppet/value"
)

// describe matches the function of that name in testdata/record.rb.
func describe(v value.Value) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "error"
	case value.UndefValue:
		return "nil"
	case value.Float:
		return fmt.Sprintf("f%016x", math.Float64bits(float64(v)))
	case value.String:
		return fmt.Sprintf("s%x", string(v))
	case *value.Opaque:
		return v.Text
	case *value.Array:
		for _, item := range v.Items {
			parts = append(parts, describe(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case *value.Hash:
		for _, entry := range v.Entries() {
			parts = append(parts, describe(entry.Key)+"="+describe(entry.Value))
		}
		return "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}

func TestJSONAgreesWithRuby(t *testing.T) {
	for _, c := range testkit.RecordedAnswers(t, "testdata/json.jsonl") {
		if v, err := JSON(c[0]); describe(v) != c[1] {
			t.Errorf("%q: got %s (%v), Ruby gives %s", c[0], describe(v), err, c[1])
		}
	}
}

func TestHOCONAgreesWithRubyOrDeclines(t *testing.T) {
	cases, read := testkit.RecordedAnswers(t, "testdata/hocon.jsonl"), 0
	for _, c := range cases {
		hash, err := HOCON(c[0])
		if err != nil && diag.From(diag.Internal, err).Kind == diag.Declined {
			continue
		}
		read++
		if describe(hash) != c[1] {
			t.Errorf("%q: got %s (%v), Ruby gives %s", c[0], describe(hash), err, c[1])
		}
	}
	if read*3 < len(cases) {
		t.Errorf("only %d of %d texts were read", read, len(cases))
	}
}

func TestJSONErrorHasPlace(t *testing.T) {
	_, err := JSON("{\n \"é\": ]")
	var failure *diag.Error
	if !errors.As(err, &failure) || failure.Pos != (diag.Pos{Line: 2, Column: 7}) {
		t.Errorf("got %v, want an error at 2:7", err)
	}
}

func TestYAMLKeepsSymbolsOnlyAsValues(t *testing.T) {
	v, err := YAML([]byte(":a: :b"))
	if err != nil {
		t.Fatal(err)
	}
	if symbol, ok := v.(*value.Hash).Field("a").(*value.Opaque); !ok || symbol.Class != "Symbol" {
		t.Errorf("got %s", describe(v))
	}
}

func FuzzJSON(f *testing.F) {
	for _, c := range testkit.RecordedAnswers(f, "testdata/json.jsonl") {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := JSON(text); err != nil && json.Valid([]byte(text)) && len(text) <= 2*laxjson.MaxDepth {
			t.Errorf("refused valid JSON: %v", err)
		}
	})
}

func BenchmarkJSON(b *testing.B) {
	var entries []string
	for i := range 200 {
		entries = append(entries, fmt.Sprintf(`"disk%d": {"size": "%d GiB", "bytes": %[2]d, "options": ["rw", "noatime"]}`, i, i<<20))
	}
	text := []byte("{" + strings.Join(entries, ",\n  ") + "}")
	for name, read := range map[string]func() error{
		"troupe":        func() error { _, err := JSON(string(text)); return err },
		"encoding-json": func() error { return json.Unmarshal(text, new(any)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// The gem refuses these as it does those of ASCII.
func TestHOCONDeclinesControlCharactersOfLatin1(t *testing.T) {
	if _, err := HOCON("k = \"a\u0085\""); err == nil || diag.From(diag.Internal, err).Kind != diag.Declined {
		t.Errorf("got %v, want a decline", err)
	}
}
