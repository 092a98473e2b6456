package puppetdb_test

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps a server from outliving tests that crash or time out.
func dieWithParent(command *exec.Cmd, stop syscall.Signal) { command.SysProcAttr.Pdeathsig = stop }
