package doctor

import "testing"

func TestEditConfigKeepsWhatIsThere(t *testing.T) {
	mends := []Mend{{Flag: "os", Value: "debian-12"}, {Flag: "fact", Key: "site", Value: `"no"`}}
	const added = "os: debian-12\nfact:\n  site: \"no\"\n"
	for name, c := range map[string]struct{ existing, want string }{
		"empty":         {"", added},
		"a comment":     {"# a", "# a\n" + added},
		"UTF-16":        {"\xff\xfe#\x00 \x00a\x00\r\x00\n\x00", "# a\n" + added},
		"mark and CRLF": {"\xef\xbb\xbf# a\r\npuppet: 7\r\n", "# a\npuppet: 7\n" + added},
		"own values":    {"os: redhat-9\nfact:\n  site: oslo # true\n", "os:\n  - redhat-9\n  - debian-12\nfact:\n  site: oslo # true\n"},
	} {
		if got, err := EditConfig([]byte(c.existing), mends); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}
