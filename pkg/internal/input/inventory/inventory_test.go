package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"troupe/pkg/internal/puppet/value"
)

func folderWith(t *testing.T, files ...string) string {
	t.Helper()
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(folder, files[i]), []byte(files[i+1]), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// summary gives each node's facts, or its error, on a line.
func summary(t *testing.T, source Source, err error) string {
	t.Helper()
	if err != nil {
		return "run: " + err.Error()
	}
	var lines []string
	for node, err := range source.Nodes(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		failure, text := node.Err, ""
		if failure == nil {
			parsed, environment, parseFailure := Parse(node)
			if failure = parseFailure; failure == nil {
				text = value.Inspect(parsed.Facts)
				if parsed.Classes != nil {
					text += " " + value.Inspect(value.HashOf(parsed.Classes)) + " " + environment
				}
			}
		}
		if failure != nil {
			text = fmt.Sprintf("%s line %d: %s %v", failure.Kind, failure.Pos.Line, failure.Message, failure.Notes)
		}
		lines = append(lines, node.Name+" "+text)
	}
	if len(lines) != source.Len() {
		t.Errorf("%d nodes, but Len is %d", len(lines), source.Len())
	}
	return strings.Join(lines, "\n")
}

func read(t *testing.T, selection Selection, files ...string) string {
	t.Helper()
	source, err := Open(folderWith(t, files...), selection)
	return summary(t, source, err)
}

const (
	plainFacts  = `{"os": {"name": "é"}, "count": 2}`
	rowsOfFacts = `{"certname": "web", "name": "os", "value": {"name": "é"}}, {"certname": "web", "name": "count", "value": 2}`
)

func TestEveryFormGivesTheSameFacts(t *testing.T) {
	want := read(t, nil, "web.json", plainFacts)
	if !strings.Contains(want, "é") {
		t.Fatal(want)
	}
	forms := []string{
		"web.json", plainFacts,
		"web.JSON", `{"name": "web", "values": ` + plainFacts + `, "timestamp": "2024-01-02T03:04:05Z"}`,
		"web.yml", "---\nos:\n  name: é\ncount: 2\n",
		"web.yaml", "--- !ruby/object:Puppet::Node::Facts\nname: web\nvalues:\n  os: {name: é}\n  count: 2\ntimestamp: 2024-01-02 03:04:05.6 +00:00\n",
		"inventory.json", `[{"certname": "web", "environment": "production", "facts": ` + plainFacts + "}]\n",
		"row.json", `{"facts": ` + plainFacts + `, "certname": "web"}`,
		"rows.jsonl", `{"certname": "web", "facts": ` + plainFacts + "}\n\n",
		"factsets.json", `[{"certname": "web", "facts": {"href": "/x", "data": [` + rowsOfFacts + "]}}]",
		"web.facts", plainFacts,
		"web.json", `{"values": ` + plainFacts + "}",
		"web.json", `{"name": "web", "facts": ` + plainFacts + "}",
		"web.yaml", "os: {name: é}\ncount: 2\n---\n",
		"web-1f3a.json", `{"certname": "web", "environment": "production", "values": ` + plainFacts + "}",
		"last.json", `{"values": ` + plainFacts + strings.Repeat(" ", 600) + `, "producer_timestamp": null, "certname": "web"}`,
		"facts.json", "[\n" + rowsOfFacts + "\n]",
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}
	}
	for i := 0; i < len(forms); i += 2 {
		for saved, as := range map[string]func(string) string{
			"plain": strings.Clone, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
			"BOM":  func(text string) string { return "\ufeff" + text },
			"CRLF": func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			if got := read(t, nil, forms[i], as(forms[i+1])); got != want {
				t.Errorf("%s as %s: got %s, want %s", forms[i], saved, got, want)
			}
		}
	}
}

func TestListsAndFaults(t *testing.T) {
	a, b := `{"certname": "a", "facts": {"x": 1}}`, `{"certname": "b", "facts": {"x": 2}, "trusted": {"extensions": {}, "domain": null}}`
	for _, test := range []struct {
		files []string
		want  string
	}{
		{[]string{"all.json", b + "\n" + a}, `a {"x"=>1}` + "\n" + `b {"x"=>2, "trusted"=>{"extensions"=>{}, "domain"=>nil}}`},
		{[]string{"a.json", `{"x": [null], "certname": "other"}`, "._a.json", "junk", "notes.txt", "junk"}, `a {"x"=>[""], "certname"=>"other"}`},
		{[]string{"a.yaml", "on: 2024-01-02\n"}, `a {true=>"2024-01-02"}`},
		{[]string{"a.json", "{}", "a.yml", "{}", "b.json", "{}"}, "a input line 0: a has facts in two files"},
		{[]string{"all.json", "[" + a + "," + a + "]"}, "holds the facts of a twice"},
		{[]string{"all.json", `[{"certname": "../up", "facts": {}}]`}, "holds a slash"},
		{[]string{"all.json", "[" + a + "," + b}, "cut short"},
		{[]string{"all.jsonl", a + "\n" + b[:20]}, "all.jsonl:2: row 2"},
		{[]string{"all.json", "[" + a + `, {"certname": "b"}]`}, "row 2"},
		{[]string{"a.json", "{\n\"x\": }"}, "a input line 2: cannot read the facts"},
		{[]string{"a.yaml", "x: [\n"}, "a input line"},
		{[]string{"a.json", " \n"}, "the file is empty"},
		{[]string{"a.json", "[1]"}, "expected a hash of facts"},
		{[]string{"a.yaml", "text"}, "expected a hash of facts"},
		{[]string{"a.json", "{\n\"x\": \"\xe9\"}"}, "line 2: cannot read the facts: the text is not UTF-8"},
		{[]string{"a.json", "{\x00}\x00"}, "UTF-16"},
		{[]string{"a.json", `{"x": 1}` + strings.Repeat(" ", MaxFacts)}, "larger than"},
		{[]string{"a.txt", "{}"}, "but found a.txt"},
		{[]string{"a.json", `{"error": "No information is known"}`}, `holds a server's error: "No information is known"`},
		{[]string{"a.json", `{"message": "Not Found", "issue_kind": "RESOURCE_NOT_FOUND"}`}, "holds a server's error"},
		{[]string{"a.json", `{"error": "none", "rack": 7}`}, `a {"error"=>"none", "rack"=>7}`},
		{[]string{"a.json", `{"name": "a", "resources": [], "edges": []}`}, "holds a catalog"},
		{[]string{"a.json", `{"certname": "a", "deactivated": null, "facts_timestamp": null}`}, "a node's status"},
		{[]string{"a.json", `{"certname": "a", "facts": {"href": "/x"}}`}, "but not their data"},
		{[]string{"a.json", `[{"certname": "a", "name": "os", "path": ["os", "name"], "value": "x"}]`}, "not one node's rows"},
		{[]string{"a.json", `{"name": "a", "values": null}`}, `expected a hash of facts in "values"`},
		{[]string{"a.json", `{"kernel": "Linux", "name": "x", "values": {}}`}, `a {"kernel"=>"Linux", "name"=>"x", "values"=>{}}`},
		{[]string{"a.json", `{"os": 1, "certname": "a", "facts": {}}`}, `a {"os"=>1, "certname"=>"a", "facts"=>{}}`},
		{[]string{"a.yaml", "note: read this\n---\nx: 1\n"}, "line 3: cannot read the facts: a second YAML document"},
		{[]string{"a.yaml", "x: 1\nWarning: Facter found no route\n"}, "line 2: cannot read the facts: this line is a program's message"},
		{[]string{"a.yaml", "2024-01-02 03:04:05.6 WARN puppetlabs.facter - locale: none\nx: 1\n"}, "a program's message"},
		{[]string{"a.yaml", "x: 1\ny: 1\nx: 2\n"}, `line 3: cannot read the facts: "x" is already given on line 1`},
		{[]string{"a.json", `{"name": "a", "trusted": {"pp_role": "web"}, "values": {"trusted": {"external": {"k": 1}, "extensions": {"old": 1}}}}`},
			`a {"trusted"=>{"external"=>{"k"=>1}, "extensions"=>{"pp_role"=>"web"}}}`},
		{[]string{"a.json", `{"trusted": {"extensions": {"k": 1}}, "trusted_external": {"k": 2}, "values": {}}`}, `a {"trusted"=>{"extensions"=>{"k"=>1}, "external"=>{"k"=>2}}}`},
	} {
		if got := read(t, nil, test.files...); !strings.Contains(got, test.want) {
			t.Errorf("%.200q: got %s, want %s", test.files, got, test.want)
		}
	}
}

func TestSelection(t *testing.T) {
	files := []string{"web1.json", "{}", "web2.json", "{}", "db.json", "{}"}
	for want, selection := range map[string]Selection{"db {}\nweb2 {}": {"*2", "d?"}, "none of the 3 nodes": {"mail*"}, "no valid pattern": {"["}} {
		if got := read(t, selection, files...); !strings.Contains(got, want) || strings.Contains(got, "web1 ") {
			t.Errorf("%v: got %s, want %s", selection, got, want)
		}
	}
}

func TestClassifierFaultsBelongToTheirNodes(t *testing.T) {
	folder := folderWith(t, "enc", `#!/bin/sh
case $1 in
  broken) echo 'classes: [' ;;
  fails) echo 'no such host' >&2; exit 3 ;;
  good) printf 'environment: test\nclasses: [a, b]\n' ;;
  odd) echo 'classes: {a: 1}' ;;
  slow) sleep 600 ;;
esac
`, "broken.json", "{}", "fails.json", "{}", "good.json", "{}", "odd.json", "{}", "slow.json", "{}", "unknown.json", "{}")
	files, err := Open(folder, nil)
	if err != nil {
		t.Fatal(err)
	}
	patient, err := NewClassifier(filepath.Join(folder, "enc"), time.Minute, 2)
	got := summary(t, Only(patient.Over(files), []string{"broken", "fails", "good", "odd", "unknown"}), err)
	hasty, err := NewClassifier(filepath.Join(folder, "enc"), 50*time.Millisecond, 2)
	got += "\n" + summary(t, Only(hasty.Over(files), []string{"slow"}), err)
	lines := strings.Split(got, "\n")
	for i, want := range []string{"cannot read the classifier's answer", "it said: no such host", `good {} {"a"=>nil, "b"=>nil} test`,
		"class a must be a hash", "printed nothing", "no answer within 50ms"} {
		if !strings.Contains(lines[i], want) {
			t.Errorf("got %s, want %s", lines[i], want)
		}
	}
	// Leaving early must end the classifier that is still running, or this would hang.
	for range patient.Over(files).Nodes(t.Context()) {
		break
	}
}

func TestClassifiersRunAtOnce(t *testing.T) {
	// Each waits until both have begun.
	folder := folderWith(t, "enc", "#!/bin/sh\ncd \"${0%/*}\"; touch $1.on; until [ -e a.on -a -e b.on ]; do sleep 0.01; done; echo '{}'\n", "a.json", "{}", "b.json", "{}")
	files, _ := Open(folder, nil)
	classifier, err := NewClassifier(filepath.Join(folder, "enc"), 30*time.Second, 2)
	if got := summary(t, classifier.Over(files), err); got != "a {}\nb {}" {
		t.Error(got)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{plainFacts, "[" + rowsOfFacts + "]", "--- !ruby/object:X\nname: a\nvalues: {a: [~]}\n", "classes: {a: {b: 1}}"} {
		f.Add([]byte(seed), []byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, facts, classification []byte, isYAML bool) {
		parsed, _, failure := Parse(&Node{Name: "n", Facts: facts, YAML: isYAML, Classification: classification})
		if (parsed == nil) == (failure == nil) || failure != nil && failure.Kind != "input" {
			t.Errorf("got %v and %v", parsed, failure)
		}
	})
}
