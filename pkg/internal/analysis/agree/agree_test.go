package agree

import (
	"fmt"
	"strings"
	"testing"
)

const document = `{"tags":["a","b"],"name":"n","version":1,"resources":[
{"type":"File","title":"/a","tags":["file","x"],"line":1,"exported":false,"parameters":{"mode":1,"h":{"p":1,"q":2}}},
{"type":"User","title":"u","parameters":{"password":"hunter2"},"sensitive_parameters":["password"]}],
"edges":[{"source":"A","target":"B"},{"source":"A","target":"C"}],"classes":["a","b"]}`

func TestCatalogs(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{`"version":1`, `"version":2`, ""},
		{`"tags":["a","b"]`, `"tags":["b","a"]`, ""},
		{`["file","x"]`, `["x","file"]`, ""},
		{`"B"},{"source":"A","target":"C"`, `"C"},{"source":"A","target":"B"`, ""},
		{`"mode":1,"h":{"p":1,"q":2}`, `"h":{"p":1,"q":2},"mode":1`, ""},
		{`"mode":1`, `"mode":1.0`, "File[/a] parameters.mode: differs: want 1, got 1.0"},
		{`"p":1,"q":2`, `"q":2,"p":1`, "File[/a] parameters.h"},
		{`"exported":false,`, ``, "File[/a] exported: differs: want false, got nothing"},
		{`"line":1`, `"line":2`, "File[/a] line"},
		{`"title":"u"`, `"title":"v"`, "User[u]: missing User[v]: unexpected"},
		{`"target":"C"`, `"target":"D"`, "edges"},
		{`"classes":["a","b"]`, `"classes":["b","a"]`, "classes"},
		{`"resources":[`, `"resources":[{"type":"User","title":"u"},`, "stands twice"},
		{`hunter2`, `hunter3`, "User[u] parameters.password: differs]"},
	} {
		found := Compare(Answer{Catalog: []byte(document)}, Answer{Catalog: []byte(strings.Replace(document, test.old, test.new, 1))})
		if got := fmt.Sprint(found); (test.want == "") != (len(found) == 0) || !strings.Contains(got, test.want) || len(found) > 0 && !found[0].Wrong {
			t.Errorf("%s to %s: got %s, want %q", test.old, test.new, got, test.want)
		}
	}
}

func TestOrderMatters(t *testing.T) {
	a, b := `{"type":"A","title":"a"}`, `{"type":"B","title":"b"}`
	found := Compare(Answer{Catalog: []byte(`{"resources":[` + a + "," + b + "]}")}, Answer{Catalog: []byte(`{"resources":[` + b + "," + a + "]}")})
	if got := fmt.Sprint(found); got != "[order: want A[a], got B[b]]" {
		t.Error(got)
	}
}

func TestErrors(t *testing.T) {
	puppet := Answer{Error: "Bad (file: /x/site.pp, line: 3, column: 1) (file: /x/other.pp, line: 9)"}
	for got, agrees := range map[string]bool{
		"compile /y/site.pp:3:7: no": true, "limit: site.pp, line: 3": true,
		"compile site.pp:31: no": false, "compile other.pp:9: no": false, "declined site.pp:3: no": false, "": false,
	} {
		if found := Compare(puppet, Answer{Error: got}); (len(found) == 0) != agrees {
			t.Errorf("%q: %v", got, found)
		}
	}
	if found := Compare(puppet, Answer{Catalog: []byte(document)}); len(found) != 1 || !found[0].Wrong {
		t.Errorf("a catalog where Puppet refuses: %v", found)
	}
	if found := Compare(Answer{Catalog: []byte(document)}, Answer{Error: "declined"}); len(found) != 1 || found[0].Wrong {
		t.Errorf("no catalog is not a wrong one: %v", found)
	}
}

func TestAFailedLookupAgreesInItsKey(t *testing.T) {
	puppet := Answer{Error: "Function lookup() did not find a value for the name 'pin' (file: /x/init.pp, line: 1)"}
	for key, agrees := range map[string]bool{"pin": true, "pin2": false} {
		ours := Answer{Error: "compile init.pp:3:17: Function lookup() did not find a value for the name '" + key + "'"}
		if found := Compare(puppet, ours); (len(found) == 0) != agrees {
			t.Errorf("%s: %v", key, found)
		}
	}
}
