package realpuppet

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestTheWorldNeedsNoRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests show this")
	}
	again := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.v", "-test.run=TestAnyProgramSeesTheSnapshotOverTheDisk")
	again.Dir, again.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	output, err := again.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if strings.Contains(string(output), "--- SKIP") {
		t.Skipf("as nobody:\n%s", output)
	}
}
