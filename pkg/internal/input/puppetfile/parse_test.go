package puppetfile

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/host/local"
	"troupe/pkg/snapshot"
)

var (
	record = flag.Bool("record", false, "record the answers of r10k 5, which RUBYLIB must lead to")
	others = flag.String("puppetfiles", "", "compare the Puppetfiles that match this glob with r10k 5")
)

// beside are the files that each form finds in its folder.
var beside = map[string]string{
	"Puppetfile.base": "mod 'a/base', '1.0.0'\n",
	"pins.yaml":       "a/m: 1.0.0\na/n: 2.0.0\n",
	"pins.rb":         "module Pins; M = '3.0.0'; end\n",
}

func parseWith(t testing.TB, outside host.Host, text string) ([]Module, error) {
	t.Helper()
	files := fstest.MapFS{"Puppetfile": {Data: []byte(text)}}
	for name, content := range beside {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	code, err := snapshot.New(snapshot.Mount{Path: "/code", FS: files})
	if err != nil {
		t.Fatal(err)
	}
	return Parse(t.Context(), code, "/code/Puppetfile", outside)
}

func parse(t *testing.T, text string) []Module {
	t.Helper()
	modules, err := parseWith(t, host.None{}, text)
	if err != nil {
		t.Fatal(err)
	}
	return modules
}

// describe writes modules as testdata/r10k.rb does.
func describe(modules []Module, err error) string {
	var lines []string
	for _, m := range modules {
		words := []string{string(m.Kind), m.Folder, m.Source}
		if m.Kind == Forge {
			words[2] = m.slug()
		}
		switch {
		case m.Fault != nil, m.Kind == Forge && m.Version != "" && !releaseForm.MatchString(m.Version):
			return "refused"
		case m.Latest:
			m.Version = ":latest"
		case m.ControlBranch:
			m.Version = ":control_branch"
		}
		words = append(words, m.Version)
		for _, fallback := range m.Fallbacks {
			words = append(words, "or", fallback)
		}
		lines = append(lines, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "))
	}
	if err != nil {
		return "refused"
	}
	return strings.Join(lines, "\n")
}

func askR10k(t *testing.T, files []string) (answers []string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "ruby", append([]string{"testdata/r10k.rb"}, files...)...).Output()
	if err == nil {
		err = json.Unmarshal(output, &answers)
	}
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

type form struct {
	Puppetfile string `json:"puppetfile"`
	R10k       string `json:"r10k"`
}

func readForms(t testing.TB) (forms []form) {
	t.Helper()
	text, err := os.ReadFile("testdata/forms.json")
	if err == nil {
		err = json.Unmarshal(text, &forms)
	}
	if err != nil {
		t.Fatal(err)
	}
	return forms
}

func recordForms(t *testing.T, forms []form) {
	t.Helper()
	var files []string
	for _, form := range forms {
		folder := t.TempDir()
		for name, content := range beside {
			write(t, folder+"/"+name, content)
		}
		write(t, folder+"/Puppetfile", form.Puppetfile)
		files = append(files, folder+"/Puppetfile")
	}
	for i, answer := range askR10k(t, files) {
		forms[i].R10k = answer
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(forms); err != nil {
		t.Fatal(err)
	}
	write(t, "testdata/forms.json", text.String())
}

func TestFormsMeanWhatR10kMakesOfThem(t *testing.T) {
	t.Setenv("PIN_SET", "4.0.0")
	forms := readForms(t)
	if *record {
		recordForms(t, forms)
	}
	for _, form := range forms {
		modules, err := parseWith(t, local.User(), form.Puppetfile)
		if got := describe(modules, err); got != form.R10k {
			t.Errorf("%s\n got %s (%v)\nwant %s", form.Puppetfile, got, err, form.R10k)
		}
	}
}

func TestOtherPuppetfilesBesideR10k(t *testing.T) {
	files, _ := filepath.Glob(*others)
	if len(files) == 0 {
		t.Skip("-puppetfiles names none")
	}
	refused := 0
	for i, want := range askR10k(t, files) {
		code, err := snapshot.New(snapshot.Dir(filepath.Dir(files[i])))
		if err != nil {
			t.Fatal(err)
		}
		modules, err := Parse(t.Context(), code, files[i], local.User())
		if got := describe(modules, err); got != want {
			t.Errorf("%s\n got %.300s (%v)\nwant %.300s", files[i], got, err, want)
		} else if got == "refused" {
			refused++
		}
	}
	t.Logf("of %d Puppetfiles, both refuse %d", len(files), refused)
}

func TestPlacesAndTheForge(t *testing.T) {
	var got []string
	for _, m := range parse(t, "mod 'a/one'\ninstance_eval(File.read('Puppetfile.base'))\nforge 'https://forge.example.com'\neval(\"\\nmod 'a/two'\", nil, '/code/other')") {
		got = append(got, fmt.Sprint(m.Pos, " ", m.Source))
	}
	expect(t, strings.Join(got, "|"), "/code/Puppetfile:1 https://forge.example.com|/code/Puppetfile:2 https://forge.example.com|/code/other:2 ")
}

func TestRefusalsNameTheCause(t *testing.T) {
	t.Setenv("PIN_SET", "secret")
	for text, want := range map[string]string{
		"mod '../x'":           "Puppetfile:1",
		"mod 'x', '1.0.0'":     "needs its owner",
		"mod 'a/x'\nmod 'b/x'": "already listed at Puppetfile:1",
		"mod 'x', local: true, install_path: '../up'":   "outside the environment",
		"mod 'x', git: 'h:x', link: true":               "a git module has no option :link",
		"mod 'x', local: true, pth: 'x'":                "no option :pth",
		"mod 'a/x', ref: '1.8.0'":                       "with the options :ref",
		"mod 'x',\n git: 'h:x'\n tag: 'v1'":             "Puppetfile:3: a comma is missing",
		"mod 'x',\n :git => 'h:x' # a\n\n :tag => 'v1'": "Puppetfile:4: a comma is missing",
		"\neval \"\\n\\nmetadata\"":                     "Puppetfile:2: on line 3 of the text that is evaluated here: r10k has no declaration 'metadata'",
		"mod 'a/x',":                                    "cannot parse",
		"raise 'no'":                                    "Puppetfile:1: no",
		"`true`":                                        "a Puppetfile may not run",
		"File.read('/elsewhere')":                       "a Puppetfile may not read /elsewhere",
		"ENV['PIN_SET']":                                "a Puppetfile may not read the environment variable PIN_SET",
		"def f = f; f":                                  "Puppetfile:1",
		"a = 'eval a'; eval a":                          "Puppetfile:1",
	} {
		modules, err := parseWith(t, local.Sandbox(), text)
		if err == nil {
			err = modules[0].Fault
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, form := range readForms(f) {
		f.Add(form.Puppetfile)
	}
	f.Fuzz(func(t *testing.T, text string) {
		modules, _ := parseWith(t, host.None{}, text)
		for _, m := range modules {
			if (m.Kind == "") != (m.Fault != nil) || strings.HasPrefix(m.Folder, "../") {
				t.Errorf("got %+v", m)
			}
		}
	})
}
