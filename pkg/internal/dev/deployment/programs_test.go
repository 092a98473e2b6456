package deployment

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
)

// newPool starts an empty server and a worker, and returns the flag that names them.
func newPool(t *testing.T, workerFlags ...string) (flag string, worker *pooltest.Process) {
	flag = "--nats=" + pooltest.Server(t).ClientURL()
	command := pooltest.Command(t, "worker", append(workerFlags, flag, "--name=w1", "--jobs=2")...)
	command.Env = append(command.Env, "PRIVATE=hunter2")
	return flag, startWorker(t, command)
}

func TestCompileStatusAndStop(t *testing.T) {
	t.Parallel()
	nats, worker := newPool(t)
	fleet := newFleet(t, t.TempDir(), 20, plainSite)
	finish(t, dispatcher(t, fleet.compile(nats)...), 0, "")
	if count := fleet.wantCatalogs(t); count != 20 {
		t.Errorf("there are %d catalogs", count)
	}
	var said string
	pooltest.Eventually(t, "the worker answers a roll call in time", func() bool {
		said = finish(t, dispatcher(t, "status", nats), 0, "")
		return strings.Contains(said, "files ")
	})
	rows := strings.Split(said, "\n")
	if fields := strings.Fields(rows[1]); fields[0] != "w1" || !slices.Equal(fields[2:6], []string{"1", "2", "0", "20"}) {
		t.Errorf("the status is:\n%s", strings.Join(rows, "\n"))
	}
	worker.Signal(syscall.SIGTERM)
	if worker.Wait() != 0 {
		t.Error("the worker did not stop in good order")
	}
	finish(t, dispatcher(t, "status", nats), 0, "No workers are connected")
	finish(t, dispatcher(t, fleet.compile(nats, "--wait=500ms")...), 2, "no workers are connected")
	finish(t, dispatcher(t, fleet.compile("--nats=nats://"+pooltest.FreeAddress(t), "--wait=100ms")...), 2, "no NATS server answers")
}

func TestInterrupt(t *testing.T) {
	t.Parallel()
	nats, worker := newPool(t)
	const nodes = 3000
	fleet := newFleet(t, t.TempDir(), nodes, "Integer[1, 20000].each |$i| { $i * 2 }\n"+plainSite)
	run := pooltest.Start(t, dispatcher(t, fleet.compile(nats)...))
	pooltest.Eventually(t, "there are catalogs", func() bool { return len(fleet.files()) > 5 })
	// Frozen, the worker cannot empty the queue itself.
	worker.Signal(syscall.SIGSTOP)
	pooltest.Eventually(t, "the window is full, so that no job is on its way", func() bool {
		lane := status(t, nats).Lanes[0]
		return lane.Waiting+lane.Running >= 64
	})
	run.Signal(os.Interrupt)
	if run.Wait() != 2 || !strings.Contains(run.Output(), "interrupted") {
		t.Errorf("the dispatcher exited with %d", run.Wait())
	}
	if count, lane := fleet.wantCatalogs(t), status(t, nats).Lanes[0]; count == 0 || count == nodes || lane.Batches != 0 {
		t.Errorf("it left %d catalogs, and the queue as %+v", count, lane)
	}
}

func TestFullStorageAndFullDisk(t *testing.T) {
	t.Parallel()
	nats, _ := newPool(t)
	fleet := newFleet(t, t.TempDir(), 20, "notify { 'large': message => sprintf('%100000s', '') }\n"+plainSite)

	// A limit on the size of files makes writes fail halfway, as a full disk does.
	command := dispatcher(t, fleet.compile(nats)...)
	limited := exec.Command(testkit.Need(t, "sh"), append([]string{"-c", `ulimit -f 20 && exec "$@"`, "sh"}, command.Args...)...)
	limited.Env = command.Env
	finish(t, limited, 2, "file too large")

	finish(t, dispatcher(t, "init", nats, "--max-code-bytes=100KB"), 0, "is ready")
	writeFile(t, string(fleet)+"/code/modules/site/files/image", string(pooltest.Content("image", 200_000)))
	finish(t, dispatcher(t, fleet.compile(nats)...), 2, "storage is full")
	if files := fleet.files(); len(files) > 0 {
		t.Errorf("these were left: %q", files)
	}
}

func TestCodeCannotReachTheWorker(t *testing.T) {
	t.Parallel()
	private := t.TempDir() + "/private"
	writeFile(t, private, "hunter2")
	nats, _ := newPool(t)
	ways := []string{
		fmt.Sprintf("file('%s')", private),
		fmt.Sprintf(`inline_template('<%%= File.read("%s") %%>')`, private),
		fmt.Sprintf("generate('/bin/cat', '%s')", private),
		`inline_template('<%= ENV["PRIVATE"] %>')`,
	}
	site := "case $facts['number'] {\n"
	for node, way := range ways {
		site += fmt.Sprintf("%d: { notify { 'found': message => %s } }\n", node, way)
	}
	fleet := newFleet(t, t.TempDir(), len(ways), site+"default: {}\n}")
	seen := finish(t, dispatcher(t, fleet.compile(nats)...), 1, "--allow-read")
	for _, name := range fleet.files() {
		seen += string(must(os.ReadFile(fleet.out() + "/" + name)))
	}
	if len(fleet.files()) != len(ways) || strings.Contains(seen, "hunter2") {
		t.Errorf("the dispatcher has:\n%s", seen)
	}
}

func TestBatchesDoNotMeet(t *testing.T) {
	t.Parallel()
	nats, _ := newPool(t)
	// Both are mounted at one path, as two revisions of a repository are.
	folder := t.TempDir()
	meddler := newFleet(t, folder, 4, `notify { 'x': message => inline_template('<% class Integer; def to_s(*) = "meddled"; end; $left = 1 %>') }`)
	writeFile(t, folder+"/code/modules/site/templates/motd.erb", "meddled")
	pooltest.Start(t, dispatcher(t, meddler.compile(nats)...)).Wait()
	honest := newFleet(t, folder, 4, plainSite)
	finish(t, dispatcher(t, honest.compile(nats)...), 0, "")
	if count := honest.wantCatalogs(t); count != 4 {
		t.Errorf("there are %d catalogs", count)
	}
}
