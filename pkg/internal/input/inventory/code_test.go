package inventory

import (
	"testing"

	"troupe/pkg/internal/regex"
)

func TestNameMatching(t *testing.T) {
	for source, want := range map[string]string{
		`^web\d+\.example\.com$`: "web1.example.com", `^(db|cache)-[a-z]{2}\d?`: "db-aa", `^mail\.`: "mail.example.com", `\.prod\.lan\Z`: "node.prod.lan",
		`^app-`: "app-1", `.*`: "a", `^ns.example.org$`: "ns.example.org", `^(?!web)`: "example.com", `^WEB$`: "", `(?i)^WEB$`: "web",
	} {
		pattern, err := regex.Compile(source, 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := nameMatching(pattern); got != want {
			t.Errorf("/%s/: got %q, want %q", source, got, want)
		}
	}
}
