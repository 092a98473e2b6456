package redact

import (
	"fmt"
	"testing"
)

func TestScrub(t *testing.T) {
	hider := NewHider(Values("secrets.yaml", []byte(`{key: "line one\nline \"two\"\n", pin: 123456, short: ab, list: [{url: "pre-%{host}-post"}], node: web1}`)))
	type entry struct{ Name, Message string }
	report := struct {
		Entries []entry
		Values  map[string]any
	}{
		[]entry{{"web1", `+line "two" at web1, "line \"two\"", 123456, 'ab' cab`}},
		map[string]any{"url": []any{"pre-db-post"}},
	}
	hider.Scrub(&report)
	if got, want := fmt.Sprint(report), `{[{web1 +[redacted] at [redacted], "[redacted]", [redacted], '[redacted]' cab}] map[url:[[redacted]db[redacted]]]}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
