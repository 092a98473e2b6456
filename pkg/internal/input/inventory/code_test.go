package inventory

import "testing"

func TestNameMatching(t *testing.T) {
	for source, want := range map[string]string{
		`^web\d+\.example\.com$`: "web1.example.com", `^(db|cache)-[a-z]{2}\d?`: "db-aa", `^mail\.`: "mail.example.com", `\.prod\.lan\Z`: "node.prod.lan",
		`^app-`: "app-1", `.*`: "a", `^ns.example.org$`: "ns.example.org", `^(?!web)`: "example.com", `^WEB$`: "", `(?i)^WEB$`: "web",
	} {
		if got := nameMatching(source); got != want {
			t.Errorf("/%s/: got %q, want %q", source, got, want)
		}
	}
}
