// Package process runs other programs within bounds of time and output.
package process

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Command is exec.CommandContext, but the end of ctx also ends the program's
// children, and none that lingers can hold up Wait.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, name, args...)
	command.WaitDelay = time.Second
	endWithChildren(command)
	return command
}

// Buffer collects output, and fails a write beyond its limit.
type Buffer struct {
	Limit      int
	data       []byte
	overflowed bool
}

func (b *Buffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > b.Limit {
		b.overflowed = true
		return 0, errors.New("too much output")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// Bytes returns what was written.
func (b *Buffer) Bytes() []byte { return b.data }

// Overflowed reports whether a write was refused.
func (b *Buffer) Overflowed() bool { return b.overflowed }

// Tail keeps the end of a program's complaints. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	data []byte
}

const tailSize = 1000

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-tailSize):]
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.data), ""))
}
