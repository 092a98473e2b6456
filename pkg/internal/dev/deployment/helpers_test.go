package deployment

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"troupe/pkg/cli"
	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/pool/dispatch"
	"troupe/pkg/workercli"
)

func TestMain(m *testing.M) {
	pooltest.Main(m, map[string]func([]string) int{
		"dispatcher": func(args []string) int { return cli.Dispatcher(args, os.Stdout, os.Stderr) },
		"worker":     func(args []string) int { return workercli.Main(args, os.Stdout, os.Stderr) },
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t testing.TB, name, content string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(name), 0o755)
	if err == nil {
		err = os.WriteFile(name, []byte(content), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// A fleet is a folder with code/ and facts/, for nodes named n0, n1 and so on.
type fleet string

const plainSite = `notify { $trusted['certname']: message => template('site/motd.erb') }`

func newFleet(t testing.TB, folder string, nodes int, site string) fleet {
	writeFile(t, folder+"/code/manifests/site.pp", site)
	writeFile(t, folder+"/code/modules/site/templates/motd.erb", "number <%= @facts['number'] %>")
	for node := range nodes {
		writeFile(t, fmt.Sprintf("%s/facts/n%d.json", folder, node), fmt.Sprintf(`{"number": %d}`, node))
	}
	return fleet(folder)
}

func (f fleet) compile(more ...string) []string {
	return append([]string{"compile", "--code", string(f) + "/code", "--facts", string(f) + "/facts", "--out", f.out()}, more...)
}

func (f fleet) out() string { return string(f) + "/catalogs" }

// files lists all that is in the output folder.
func (f fleet) files() (names []string) {
	entries, _ := os.ReadDir(f.out())
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// wantCatalogs checks that each file in the output folder is a node's whole catalog of plainSite.
func (f fleet) wantCatalogs(t testing.TB) (count int) {
	t.Helper()
	for _, name := range f.files() {
		var node int
		var shown bytes.Buffer
		_, err := fmt.Sscanf(name, "n%d.msgpack", &node)
		status := cli.Dispatcher([]string{"show", filepath.Join(f.out(), name), fmt.Sprintf("Notify[n%d]", node)}, &shown, &shown)
		if err != nil || status != 0 || !strings.Contains(shown.String(), fmt.Sprint("number ", node)) {
			t.Fatalf("%s is not a node's catalog: %s", name, &shown)
		}
		count++
	}
	return count
}

// finish runs a command to its end, and checks its exit status and that its output holds want.
func finish(t testing.TB, command *exec.Cmd, status int, want string) string {
	t.Helper()
	process := pooltest.Start(t, command)
	if got := process.Wait(); got != status || !strings.Contains(process.Output(), want) {
		t.Fatalf("%q exited with %d; want %d and %q", command.Args[1:], got, status, want)
	}
	return process.Output()
}

func dispatcher(t testing.TB, args ...string) *exec.Cmd {
	return pooltest.Command(t, "dispatcher", args...)
}

func startWorker(t testing.TB, command *exec.Cmd) *pooltest.Process {
	process := pooltest.Start(t, command)
	pooltest.Eventually(t, "the worker is ready", func() bool { return strings.Contains(process.Output(), "ready") })
	return process
}

func status(t testing.TB, args ...string) (status dispatch.Status) {
	t.Helper()
	output := finish(t, dispatcher(t, append([]string{"status", "--report=json"}, args...)...), 0, "")
	if err := json.Unmarshal([]byte(output), &status); err != nil {
		t.Fatal(err)
	}
	return status
}

// get returns the body of a good answer, or nil.
func get(url string) []byte {
	response, err := http.Get(url)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return nil
	}
	return body
}
