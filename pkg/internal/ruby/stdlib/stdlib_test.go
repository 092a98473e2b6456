package stdlib_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"troupe/pkg/internal/host"
	_ "troupe/pkg/internal/ruby/core"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/rubytest"
	"troupe/pkg/internal/ruby/stdlib"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

func TestMain(m *testing.M) {
	time.Local = time.FixedZone("UTC", 0) // as for the real Ruby
	os.Exit(m.Run())
}

type world struct {
	files   *source.Reader
	outside host.Host
}

func (w world) Files() *source.Reader { return w.files }
func (w world) Host() host.Host       { return w.outside }

// optionsFor runs snippets with the given host, and with any folders as their snapshot.
func optionsFor(t testing.TB, outside host.Host, mounts ...snapshot.Mount) rubytest.Options {
	code, err := snapshot.New(mounts...)
	if err != nil {
		t.Fatal(err)
	}
	tree := source.NewTree(code, source.NewCache(1<<20))
	return rubytest.Options{
		Requires: strings.Fields("json yaml digest base64 ipaddr set shellwords uri cgi erb openssl securerandom zlib stringio " +
			"pathname ostruct time date resolv open3 fileutils timeout"),
		Config: func() interp.Config {
			return interp.Config{Embedder: stdlib.World(world{source.NewReader(tree, outside, nil, nil), outside})}
		},
	}
}

func TestRecordedCases(t *testing.T) { rubytest.Run(t, "testdata/*.rb", optionsFor(t, host.None{})) }

// awkward are the pieces of text on which quoting and folding turn.
var awkward = []string{
	"a", "word", "a longer run of words", " ", " ", "  ", "\n", "\n", "\t", "\r", ":", ": ", "#", " #", "-", "- ", "?", "'", `"`, `\`, "é", "\u0085", "\u00a0",
	"\u2028", "\U0001f600", "\x00", "\x7f", "1", "0", "8", ".", "e3", "_", ",", "true", "no", "y", "null", "~", "---", "[", "}", "&", "*", "!", "|", ">", "%", "@", "`", "=", "<<",
	"2020-01-02", "12:30", "/", "0x1F",
}

func randomLiteral(random *rand.Rand, depth int) string {
	list := func(item func() string) string {
		items := make([]string, random.IntN(4))
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, ", ")
	}
	switch kind := random.IntN(10); {
	case kind < 2 && depth > 0:
		return "[" + list(func() string { return randomLiteral(random, depth-1) }) + "]"
	case kind < 5 && depth > 0:
		return "{" + list(func() string {
			return randomLiteral(random, random.IntN(8)/7) + " => " + randomLiteral(random, depth-1)
		}) + "}"
	case kind == 5:
		return []string{"nil", "true", "-7", "2.5", ":name", "1e-9"}[random.IntN(6)]
	}
	var text strings.Builder
	pieces := awkward[:[]int{5, 8, len(awkward), len(awkward)}[random.IntN(4)]]
	for range []int{1, 2, 3, 30}[random.IntN(4)] {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	// Escapes keep the harness from reading the text as code.
	return strings.NewReplacer("#", `\x23`, "@", `\x40`).Replace(strconv.QuoteToASCII(text.String()))
}

func TestDumpsAgreeWithRuby(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	forms := []string{
		"YAML.dump(%s, nil)", "YAML.dump(%s, nil)", "YAML.dump(%s, line_width: 30)", "YAML.dump(%s, indentation: 5, line_width: -1)",
		"JSON.parse(JSON.pretty_generate([%s])).to_json",
	}
	snippets := make([]string, 3000)
	for i := range snippets {
		snippets[i] = fmt.Sprintf(forms[i%len(forms)], randomLiteral(random, 3))
	}
	if declines := rubytest.Compare(t, snippets, optionsFor(t, host.None{})); declines > 0 {
		t.Errorf("%d were declined", declines)
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{`{"a": [1.5e3, "\ud83d\ude00"]} // c`, "fe80::1%a/64", "http://u:p@h:1/a?b#c", `a 'b' "c\"`, "1.2-a", "{a,[b-c]}*", "2020-01-02 03:04 Z"} {
		f.Add(seed)
	}
	options := optionsFor(f, host.None{})
	f.Fuzz(func(t *testing.T, text string) {
		var literal strings.Builder
		for _, c := range []byte(text) {
			fmt.Fprintf(&literal, `\x%02x`, c)
		}
		for _, use := range []string{
			"JSON.parse(s)", "IPAddr.new(s)", "URI(s) + s", "s.shellsplit", "Gem::Version.new(s).bump", "File.fnmatch(s, s, 16)", "Time.parse(s)",
			"Pathname(s) + s", "CGI.unescapeHTML(s)", "{s => s}.to_yaml(line_width: 9)", "Base64.urlsafe_decode64(s)",
		} {
			if got := rubytest.Eval(`s = "`+literal.String()+`"; `+use, options); strings.HasPrefix(got, "panics") {
				t.Errorf("%s: %s", use, got)
			}
		}
	})
}
