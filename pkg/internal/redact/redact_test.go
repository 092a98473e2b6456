package redact

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestTextKeepsWhatTheDecoyHas(t *testing.T) {
	for _, c := range []struct{ text, decoy, want string }{
		{"port=80", "port=80", "port=80"},
		{"user=app;password=hunter2;port=81", "user=app;password=qzkwpxv;port=81", "user=app;password=[redacted];port=81"},
		{"a=one b=1 c=two", "a=xxx b=1 c=yyy", "a=[redacted] b=1 c=[redacted]"},
		{"user admin password admin", "user admin password qzkwpx", "user admin password [redacted]"},
		{"sum 1f:aa:3c:04 end", "sum 77:aa:9b:e1 end", "sum [redacted] end"},
		{"key:\nAAAA\nBBBB\nCCCC\nend\n", "key:\nxxxx\nyyyy\nzzzz\nend\n", "key:\n[redacted]\nend\n"},
		{`pw: "a\"b"`, `pw: xyzw`, `pw: [redacted]`},
		{"only with the true value", "", "[redacted]"},
	} {
		if got := NewHider(nil).Text(c.text, c.decoy); got != c.want {
			t.Errorf("%q beside %q gives %q, want %q", c.text, c.decoy, got, c.want)
		}
	}
}

func TestAllThatIsShownIsInTheDecoy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (made string) {
		for range random.IntN(30) {
			made += []string{"a ", "bb ", "ccc=", "d,", "é ", "-", "\n"}[random.IntN(7)]
		}
		return made
	}
	for range 3000 {
		secret, decoy := text(), text()
		shown, rest := NewHider(nil).Text(secret, decoy), words(decoy)
		for _, word := range words(shown) {
			if word == Mask || word == "\n" {
				continue
			}
			for len(rest) > 0 && rest[0] != word {
				rest = rest[1:]
			}
			if len(rest) == 0 {
				t.Fatalf("%q beside %q gives %q", secret, decoy, shown)
			}
			rest = rest[1:]
		}
	}
}

func TestFieldsAreHiddenUnlessSafe(t *testing.T) {
	type entry struct {
		File     string `redact:"safe"`
		Resource string `redact:"ref"`
		Diff     string `redact:"diff"`
		Name     string
		Row      map[string]any
		Bytes    []byte
	}
	found := []entry{
		{"a.pp", "Exec[run hunter2]", "-pw hunter1\n+pw hunter2\n", "hunter2", map[string]any{"length": 7, "port": 80, "hunter2": true}, []byte("hunter2")},
		{File: "b.pp", Resource: "File[hunter2]", Diff: "+hunter2\n"},
	}
	decoy := []entry{{"a.pp", "Exec[run qzk]", "-pw qzj\n+pw qzk\n", "qzk", map[string]any{"length": 3, "port": 80, "qzk": true}, []byte("qzk")}}
	want := []entry{
		{"a.pp", "Exec[run [redacted]]", "-pw [redacted]\n+pw [redacted]\n", Mask, map[string]any{"length": Mask, "port": 80, Mask: Mask}, nil},
		{File: "b.pp", Resource: "File[[redacted]]", Diff: "+[redacted]\n"},
	}
	if got := Fields(NewHider(nil), found, decoy); !reflect.DeepEqual(got, want) || found[0].Name != "hunter2" {
		t.Errorf("got %v of %v", got, found)
	}
	if len(Statements(found)) != 2 || len(Statements([]entry{{File: "a.pp"}})) != 0 {
		t.Error("only text that is not safe makes a statement")
	}
}

func TestDecoysDifferEverywhere(t *testing.T) {
	for _, secret := range []string{"a", "0", "hunter2", "!?", "DEADBEEF00", "p@ss w0rd", "größe", "abcdefghijklmnopqrstuvwxyz0123456789"} {
		for _, shape := range Shapes {
			was, is := []rune(strings.ToLower(secret)), []rune(strings.ToLower(shape.Text(secret)))
			if (len(is) == len(was)) != (shape == Alike) || is[len(is)-1] == was[len(was)-1] || is[0] == was[0] {
				t.Errorf("%q has the decoy %q", secret, string(is))
			}
		}
	}
}

func TestDecoyFilesKeepTheirFrame(t *testing.T) {
	for name, c := range map[string]struct{ content, kept string }{
		"a.yaml": {"lookup_options: {k: {merge: deep}}\nk: {inner: [hunter2, 987654, '%{facts.x}']} # hunter2", `"merge": "deep"`},
		"b.yaml": {"k: [hunter2", ""},
		"a.pp":   {"# it's here\nclass a { $p = 'hunter2'\n $q = \"${p}hunter2\"\n $r = @(END)\n hunter2\n | END\n}", "$q = \"${p}"},
		"a.erb":  {"hunter2 <%= @x %>", "<%= @x %>"},
		"b.pp":   {"/* it's */ include 'k' $a = ['hunter2', hunter, 987654, f('hunter2')] if $f['os'] =~ /'/ { $b = \"${h[\"k\"]}hunter2\" }", "include 'k' $a = ['"},
		"c.pp":   {"$a = [@(end), @(\"other\"/L)]\n it's hunter2\n |- end\n hunter2\nother\nclass { 'k': ensure => present, p => hunter2 }", "\nother\nclass { 'k': ensure => present, p => '"},
		"a.rb":   {"require 'json'\n[%q(hunter2), <<~X, 987654, %w[hunter2]]\n hunter2\nX\n", "require 'json'\n[%q("},
		"b.erb":  {"<% pw = 'hunter2' -%><%= pw %>", "' -%><%= pw %>"},
		"a.epp":  {"<% $pw = 'hunter2' %><%= $pw %>", "' %><%= $pw %>"},
		"a.json": {`{"hunter987654x": 1, "db::s3_key": {"f3hunter9a": 1}}`, `"db::s3_key"`},
		"key":    {"hunter2\n987654\n", "\n"},
	} {
		for _, shape := range Shapes {
			if decoy := string(shape.File(name, []byte(c.content))); strings.Contains(decoy, "hunter") || strings.Contains(decoy, "987654") || !strings.Contains(decoy, c.kept) {
				t.Errorf("%s becomes %s", name, decoy)
			}
		}
	}
}

func TestCloserDecoysKeepWhatCodeChecks(t *testing.T) {
	for _, name := range []string{"port", "AWS_ACCESS_KEY", "accessKeyId", "sha256", "k8s", "db01.example.com", "Content-Type"} {
		if Alike.Key(name) != name {
			t.Errorf("the key %s is replaced", name)
		}
	}
	for _, token := range []string{"550e8400-e29b-41d4-a716-446655440000", "ghp_x7Kq9ZpL2mV", "d41d8cd98f00b204", "AKIAIOSFODNN7EXAMPLE"} {
		if Alike.Key(token) == token {
			t.Errorf("the key %s stays", token)
		}
	}
	for _, start := range []string{"postgres://", "-----BEGIN PRIVATE KEY-----\n", "$6$", "ssh-rsa "} {
		if decoy := Longer.Text(start + "hunter2"); !strings.HasPrefix(decoy, start) || strings.Contains(decoy, "hunter") {
			t.Errorf("%q has the decoy %q", start, decoy)
		}
	}
}
