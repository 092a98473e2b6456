package erb

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/ruby/syntax"
)

var pieces = []string{
	"<%", "<%=", "<%-", "<%#", "<%%", "%>", "%>", "-%>", "-%>", "%%>", "<", "%", "-", ">", " ", "\t", "\n", "\n", "\r\n", "a", "é", `"`, `\`, "#{", "#", "\x00", "\x1b",
}

func TestSourceIsThatOfERB(t *testing.T) {
	templates := []string{
		"<%# frozen_string_literal: true %>a", "<%# -*- coding: utf-8 -*- %>\n", "<%# coding: us-ascii-unix %>", "\n<%# coding: binary %>",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 8000 {
		var template strings.Builder
		for range random.IntN(12) {
			template.WriteString(pieces[random.IntN(len(pieces))])
		}
		templates = append(templates, template.String())
	}
	input, _ := json.Marshal(templates)
	command := exec.Command(testkit.Need(t, "ruby"), "-rerb", "-rjson", "-Eutf-8", "-e", `puts JSON.parse(STDIN.read).map { ERB.new(_1, trim_mode: "-").src }.to_json`)
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output()
	var sources []string
	if err != nil || json.Unmarshal(output, &sources) != nil || len(sources) != len(templates) {
		t.Fatalf("ruby gave %d answers: %v", len(sources), err)
	}
	for i, want := range sources {
		if got := Source(templates[i]); got != want {
			t.Fatalf("%q\n got %q\nwant %q", templates[i], got, want)
		}
	}
}

func TestLinesAreTheTemplates(t *testing.T) {
	_, err := Parse("a\n<% if b -%>\n  <%- c\n-%>\n<%= d ] %>\n<% end %>")
	if fault, ok := errors.AsType[*syntax.Error](err); !ok || fault.Line != 5 {
		t.Errorf("got %v, want a fault on line 5", err)
	}
}

// Text with its tags escaped must come out as it went in.
func FuzzText(f *testing.F) {
	f.Add(strings.Join(pieces, ""))
	f.Add("a\xff#@b\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Parse(text) // which must not panic
		file, err := Parse(strings.ReplaceAll(text, "<%", "<%%"))
		if err != nil {
			t.Fatal(err)
		}
		var output string
		for _, statement := range file.Body.(*syntax.Seq).List {
			if emit, ok := statement.(*syntax.Emit); ok {
				output += emit.Text
			}
		}
		if output != text {
			t.Errorf("got %q", output)
		}
	})
}
