package testkit

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// AskRuby puts many questions to one process of real Ruby. The block, such as
// "|a, b| a + b", gets each question as JSON reads it. An exception answers with its class.
func AskRuby[Question any](t testing.TB, block string, questions []Question) []string {
	t.Helper()
	input, err := json.Marshal(questions)
	if err != nil {
		t.Fatal(err)
	}
	script := "answer = proc {" + block + "}\n" +
		"print JSON.generate(JSON.parse($stdin.read).map { |q| answer.call(q).to_s rescue $!.class.name })"
	command := exec.CommandContext(t.Context(), Need(t, "ruby"), "-W0", "-Eutf-8", "-rjson", "-e", script)
	var complaints bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("ruby: %v\n%s", err, &complaints)
	}
	var answers []string
	if err := json.Unmarshal(output, &answers); err != nil || len(answers) != len(questions) {
		t.Fatalf("ruby gave %d answers to %d questions: %v", len(answers), len(questions), err)
	}
	return answers
}

// RecordedAnswers reads a file with a JSON array of a text and Ruby's answer on each line.
func RecordedAnswers(t testing.TB, file string) (cases [][2]string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		var sourceAndAnswer [2]string
		if err := json.Unmarshal([]byte(line), &sourceAndAnswer); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, sourceAndAnswer)
	}
	return cases
}
