//go:build !unix

package process

import "os/exec"

// Without process groups, only the program itself is ended.
func endWithChildren(*exec.Cmd) {}
