package puppetdb_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/cli"
	"troupe/pkg/internal/report"
)

// dispatch runs a command that must end with a status, and returns its report and its stderr.
func dispatch(t *testing.T, status int, args ...string) (*report.Report, string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if got := cli.Dispatcher(append(args, "--quiet", "--report", "json"), &stdout, &stderr); got != status {
		t.Fatalf("%v: exit status %d, want %d\n%s%s", args, got, status, &stdout, &stderr)
	}
	summary := &report.Report{}
	if err := json.Unmarshal(stdout.Bytes(), summary); (err != nil) != (status == 2) {
		t.Fatalf("%v: the report is %q", args, &stdout)
	}
	return summary, stderr.String()
}

// folder makes one from names, each followed by its content.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(files[i+1]), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// notices returns the titles of the Notify resources in a node's catalog.
func notices(t *testing.T, out, node string) string {
	t.Helper()
	decoded, err := catalog.Decode([]byte(read(t, out, node+".msgpack")))
	if err != nil {
		t.Fatal(err)
	}
	var titles []string
	for _, resource := range decoded.Resources {
		if resource.Type == "Notify" {
			titles = append(titles, resource.Title)
		}
	}
	return strings.Join(titles, ", ")
}

func names(summary *report.Report) string {
	var all []string
	for _, node := range summary.Nodes {
		all = append(all, node.Name)
	}
	return strings.Join(all, " ")
}

// changes lists a diff's changes in the order of their resources.
func changes(summary *report.Report) string {
	var all []string
	for _, change := range summary.Changes {
		all = append(all, fmt.Sprintf("%s %s %s %v", change.Resource, change.Action, change.Parameter, change.Nodes))
	}
	slices.Sort(all)
	return strings.Join(all, "; ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is missing from %q", want, text)
	}
}
