package diff

import (
	"slices"
	"testing"

	"troupe/pkg/internal/redact"
	"troupe/pkg/internal/report"
)

func TestOnlyANodesNamesMakeNoNewStatement(t *testing.T) {
	statements := func(host, text string) []uint64 {
		result := &Result{Differences: []Difference{{Change: report.Change{Resource: "File[/etc/motd]", Detail: report.Detail{New: text}}}}}
		identity := Identity{Words: []Word{{host, "<hostname>"}}}
		identity.Generalize(result.Differences)
		return redact.Statements(result)
	}
	first := statements("web1", "web1 has one")
	if !slices.Equal(first, statements("web2", "web2 has one")) {
		t.Error("the same change with another name is a new statement")
	}
	for _, text := range []string{"web2 has two", "web1 has one", "web22 has one"} {
		if slices.Equal(first, statements("web2", text)) {
			t.Errorf("%q on web2 passes for what web1 has shown", text)
		}
	}
}
