package inventory

import (
	"fmt"
	"strings"
	"testing"
)

func TestNodesFiles(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\n\r\n# spare\r\nb # old\r\n":        "[a b] []",
		"\ufeffa, b":                             "[a b] []",
		"---\n- a\n- b\n":                        "[a b] []",
		`[{"certname": "a"}, {"certname": "b"}]`: "[a b] []",
		"a:\n'b*': {os: x}":                      `[] [{b* x {"os": "x"}} {a  {}}]`,
		"[]":                                     "n:1: the list names no node",
		"a b":                                    "n:1: expected a name on each line",
		"a: {facts: {x: 1}}\na: {parameters: {y: 1}}": `n:2:1: "a" is already given on line 1`,
		"a:\n---\nb:": "n:3: a second YAML document",
	} {
		nodes, err := ParseNodesFile("n", []byte(text))
		got := fmt.Sprint(nodes.Listed, nodes.Amendments)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestAFactThatIsTextStaysText(t *testing.T) {
	for written, want := range map[string]string{
		"os.major=13": `"major"=>"13"`, "os={major: 13, count: 3}": `"major"=>"13", "count"=>3`, "os.major=true": `"major"=>"true"`,
		"os.count=3": `"count"=>3`, "os.new=3": `"new"=>3`, "os.new=13.10": `"new"=>"13.10"`, "os.new='3'": `"new"=>"3"`,
		"os.major=": `{"count"=>2}`, "os.major=[1]": `"major"=>[1]`,
	} {
		name, text, _ := strings.Cut(written, "=")
		fact, err := Fact(name, text)
		nodes := Amended(List{{Name: "a", Facts: []byte(`{"os": {"major": "12", "count": 2}}`)}}, []Amendment{fact})
		if got := summary(t, nodes, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}
