// Package rubytest compares our Ruby with the real one.
//
// A file of cases holds snippets, each followed by the answer that real Ruby gave:
//
//	[1, 2].map { |n| n * 2 }
//	#=> [2, 4]
//	nil + 1
//	#=> raises NoMethodError
//
// A snippet starts at each line that is not indented and does not continue a
// construct (as `end` does). It runs alone, in a fresh VM. If its last line ends in
// "# declines", we must decline it. Write only the snippets: `go test -update`
// asks Ruby for the answers.
package rubytest

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/syntax"
)

// Update reports the flag -update.
var Update = flag.Bool("update", false, "record answers from real Ruby")

const (
	answerMark  = "#=> "
	declineMark = "# declines"
	declined    = "declines "
	snippetFile = "/snippet.rb"
)

// Options adjust how snippets run.
type Options struct {
	// Requires lists the libraries that real Ruby loads first.
	Requires []string
	// Config, if set, configures each VM.
	Config func() interp.Config
}

// Run checks the files of cases that match glob, each as a subtest.
func Run(t *testing.T, glob string, opts Options) {
	t.Helper()
	files, err := filepath.Glob(glob)
	if err != nil || len(files) == 0 {
		t.Fatalf("no files match %s: %v", glob, err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			if *Update {
				record(t, file, opts)
			}
			for _, c := range readCases(t, file) {
				got := Eval(c.snippet, opts)
				if strings.HasSuffix(c.snippet, declineMark) {
					c.answer = declined
					if strings.HasPrefix(got, declined) {
						continue
					}
				}
				if answerOf(got) != c.answer {
					t.Errorf("%s:%d: %s\n got %s\nwant %s", file, c.line, c.snippet, got, c.answer)
				}
			}
		})
	}
}

// Compare checks generated snippets against real Ruby, and returns how many we declined.
func Compare(t testing.TB, snippets []string, opts Options) (declines int) {
	t.Helper()
	for i, want := range Ask(t, snippets, opts) {
		if got := Eval(snippets[i], opts); strings.HasPrefix(got, declined) {
			declines++
		} else if answerOf(got) != want {
			t.Errorf("%s\n got %s\nwant %s", snippets[i], got, want)
		}
	}
	return declines
}

// answerOf drops the explanation that Eval adds to an exception.
func answerOf(result string) string {
	answer, _, _ := strings.Cut(result, "\n")
	return answer
}

// Eval runs a snippet in a fresh VM. It gives the value's inspect, "raises" and a
// class with the message on a second line, or "declines" and the feature.
func Eval(snippet string, opts Options) (result string) {
	defer func() {
		if bug := recover(); bug != nil {
			result = fmt.Sprint("panics: ", bug)
		}
	}()
	file, err := syntax.Parse(snippet)
	if fault := new(syntax.Error); errors.As(err, &fault) {
		if fault.Unsupported {
			return declined + fault.Message
		}
		return "raises SyntaxError\n" + fault.Error()
	}
	var config interp.Config
	if opts.Config != nil {
		config = opts.Config()
	}
	vm := interp.New(config)
	failure := diag.Catch(func() {
		e := vm.Rescue(func() { result = strings.ReplaceAll(vm.Inspect(vm.Run(interp.Compile(file), snippetFile)), "\n", `\n`) })
		if e != nil {
			vm.Protect(func() { result = "raises " + interp.ClassOf(e.Object).Name() + "\n" + vm.Message(e) })
		}
	})
	switch {
	case failure == nil:
		return strings.ToValidUTF8(result, "\uFFFD")
	case failure.Kind == diag.Declined:
		return declined + failure.Feature
	}
	return "fails: " + string(failure.Kind) + "\n" + failure.Message
}

// oracle runs each snippet that may define something in a process of its own.
const oracle = `
$VERBOSE = nil
answers = STDOUT.dup
STDOUT.reopen(File::NULL)
answer = lambda do |snippet|
  text = begin
    RubyVM::InstructionSequence.compile(snippet, ARGV[0], ARGV[0]).eval.inspect.to_s.gsub("\n") { '\n' }
  rescue Exception => e
    "raises #{e.class}"
  end
  answers.syswrite(text.dup.force_encoding('UTF-8').scrub + "\n")
end
STDIN.read.split("\0").each do |snippet|
  next answer.(snippet) unless snippet.b.match?(/\b(def|class \w|module|alias|undef|require|include |srand)|define_|_(eval|exec|set)\b|[@$]|\b[A-Z]\w* *(\|\|)?=[^=>~]|ENV/)
  Process.wait(fork { answer.(snippet); exit!(0) })
end
`

// Ask returns real Ruby's answer to each snippet.
func Ask(t testing.TB, snippets []string, opts Options) []string {
	t.Helper()
	args := []string{"--disable-did_you_mean", "--disable-error_highlight", "-Eutf-8"}
	for _, library := range opts.Requires {
		args = append(args, "-r"+library)
	}
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, "ruby"), append(args, "-e", oracle, snippetFile)...)
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "TZ=UTC")
	var complaints bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(snippets, "\x00")), &complaints
	output, err := cmd.Output()
	answers := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if err != nil || len(answers) != len(snippets) {
		t.Fatalf("ruby gave %d answers to %d snippets: %v\n%s", len(answers), len(snippets), err, &complaints)
	}
	return answers
}

// testCase is a snippet, with the comments and blank lines before it.
type testCase struct {
	preface, snippet, answer string
	line                     int
}

var continuation = regexp.MustCompile(`^(\s+\S|[})\]]|(end|else|elsif|when|in|rescue|ensure)\b)`)

func readCases(t testing.TB, file string) (cases []*testCase) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	preface := ""
	for i, line := range strings.Split(strings.TrimRight(string(text), "\n"), "\n") {
		switch last := len(cases) - 1; {
		case last >= 0 && strings.HasPrefix(line, answerMark):
			cases[last].answer = line[len(answerMark):]
		case strings.TrimSpace(line) == "" || line[0] == '#':
			preface += line + "\n"
		case last >= 0 && continuation.MatchString(line):
			cases[last].snippet += "\n" + preface + line
			preface = ""
		default:
			cases = append(cases, &testCase{preface: preface, snippet: line, line: i + 1})
			preface = ""
		}
	}
	return cases
}

func record(t testing.TB, file string, opts Options) {
	cases := readCases(t, file)
	var snippets []string
	for _, c := range cases {
		if !strings.HasSuffix(c.snippet, declineMark) {
			snippets = append(snippets, c.snippet)
		}
	}
	var answers []string
	if len(snippets) > 0 {
		answers = Ask(t, snippets, opts)
	}
	var text strings.Builder
	for _, c := range cases {
		text.WriteString(c.preface + c.snippet + "\n")
		if !strings.HasSuffix(c.snippet, declineMark) {
			text.WriteString(answerMark + answers[0] + "\n")
			answers = answers[1:]
		}
	}
	if err := os.WriteFile(file, []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
}
