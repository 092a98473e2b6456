package syntax

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
)

var thorough = flag.Bool("thorough", false, "compare every installed manifest, and many more mutations, with Puppet")

type input struct {
	Source   string `json:"source"`
	Template bool   `json:"template"`
}

type answer struct {
	Outline string
	Failed  bool
	Line    int
}

func samples(t testing.TB) []input {
	text, err := os.ReadFile("testdata/samples.txt")
	if err != nil {
		t.Fatal(err)
	}
	var inputs []input
	for sample := range strings.SplitSeq(string(text), "\n----\n") {
		source, template := strings.CutPrefix(sample, "epp:")
		inputs = append(inputs, input{source, template})
	}
	return inputs
}

func installed(t testing.TB) []input {
	var inputs []input
	err := filepath.WalkDir("/usr/share/puppet/modules.available", func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err == nil && (ext == ".pp" || ext == ".epp") {
			text, err := os.ReadFile(path)
			inputs = append(inputs, input{string(text), ext == ".epp"})
			return err
		}
		return err
	})
	if err != nil || len(inputs) == 0 {
		testkit.Missing(t, "Debian's Puppet modules")
	}
	return inputs
}

// mutations drops, repeats and swaps the words of samples.
func mutations(inputs []input, count int) []input {
	random := rand.New(rand.NewPCG(1, 2))
	word := regexp.MustCompile(`\$?\w+|[-=+~]>|<%=?|%>|(?s:.)`)
	mutated := make([]input, count)
	for i := range mutated {
		original := inputs[random.IntN(len(inputs))]
		words := word.FindAllString(original.Source, -1)
		donor := word.FindAllString(inputs[random.IntN(len(inputs))].Source, -1)
		at := random.IntN(len(words))
		words = slices.Replace(words, at, at+random.IntN(2), donor[random.IntN(len(donor)):][:random.IntN(2)]...)
		mutated[i] = input{strings.Join(words, ""), original.Template}
	}
	return mutated
}

func TestAgreesWithPuppet(t *testing.T) {
	inputs := samples(t)
	inputs = append(inputs, mutations(inputs, choose(*thorough, 20000, 1000))...)
	for i, file := range installed(t) {
		if *thorough || i%60 == 0 {
			inputs = append(inputs, file)
		}
	}
	testkit.Need(t, "puppet")
	request, _ := json.Marshal(inputs)
	command := exec.CommandContext(t.Context(), testkit.Need(t, "ruby"), "-W0", "testdata/outline.rb")
	command.Stdin, command.Stderr = bytes.NewReader(request), os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	var puppet struct {
		Puppet7 bool
		Answers []answer
	}
	if err := json.Unmarshal(output, &puppet); err != nil {
		t.Fatal(err)
	}
	for i, in := range inputs {
		want := puppet.Answers[i]
		got, err := read(in, Rules{Puppet7: puppet.Puppet7, Strict: "error"})
		if got.Failed && want.Failed && want.Line == 0 {
			continue // we name a line where Puppet names none
		}
		if got != want {
			t.Errorf("%.400q\n got %v %v\nwant %v", in.Source, got, err, want)
		}
	}
}

func TestInstalledModulesParse(t *testing.T) {
	for _, in := range installed(t) {
		if _, err := parse(in.Source, in.Template); err != nil {
			t.Errorf("%v in %.200q", err, in.Source)
		}
	}
}

func read(in input, rules Rules) (answer, error) {
	file, err := parse(in.Source, in.Template)
	if err != nil {
		return answer{Failed: true, Line: diag.From(diag.Internal, err).Pos.Line}, err
	}
	if _, err := file.Validate(rules); err != nil {
		return answer{Failed: true, Line: err.Pos.Line}, err
	}
	var out strings.Builder
	var outline func(Node)
	outline = func(node Node) {
		if _, ok := node.(*Block); !ok {
			fmt.Fprintf(&out, "(%d %v ", file.Line(node.Offset()), detail(node))
			defer out.WriteByte(')')
		}
		EachChild(node, outline)
	}
	each(outline, file.Params...)
	each(outline, file.Body...)
	return answer{Outline: out.String()}, nil
}

func detail(node Node) any {
	switch n := node.(type) {
	case *Variable:
		return n.Name
	case *TypeName:
		return n.Value
	case *String:
		return n.Value
	case *RenderText:
		return n.Text
	case *Name:
		return n.Value
	case *Int:
		return n.Value
	case *Bool:
		return n.Value
	case *Float:
		return fmt.Sprintf("%.6e", n.Value)
	case *Regexp:
		return n.Source
	case *Attribute:
		return choose(n.Name == "*", "", n.Name+choose(n.Append, "+>", "=>"))
	case *Class:
		return n.Name + "<" + n.Parent
	case *Define:
		return n.Name
	case *Function:
		return n.Name
	case *TypeAlias:
		return n.Name
	case *Param:
		return choose(n.Rest, "*", "") + n.Name
	case *MethodCall:
		return n.Name
	case *Resource:
		return [...]string{"regular", "virtual", "exported"}[n.Form]
	case *Binary:
		return choose(n.Op >= In, "", n.Op.String())
	case *Assign:
		return n.Op
	case *Relationship:
		return n.Op
	}
	return ""
}
