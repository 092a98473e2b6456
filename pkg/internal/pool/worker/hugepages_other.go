//go:build !linux

package worker

// AskForHugePages does something only on Linux.
func AskForHugePages() {}
