//go:build !linux

package worker

func askForHugePages(uint64) {}
