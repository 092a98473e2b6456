package snapshot

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"

	"troupe/pkg/internal/git"
)

// objectStore is one repository. Its blobs come from one process, which starts at the first read.
type objectStore struct {
	ctx context.Context
	git git.Runner
	// staged says that it holds a working tree's changes.
	staged  bool
	folders []string // to remove

	mu        sync.Mutex
	closed    bool
	process   *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
}

func (s *objectStore) ask(args ...string) (string, error) { return s.git.Ask(s.ctx, args...) }

func (s *objectStore) read(object string, size int64) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.start(); err != nil {
		return nil, err
	}
	fmt.Fprintln(s.questions, object) // a fault shows in the answer
	header, err := s.answers.ReadString('\n')
	if err == nil && header != fmt.Sprintf("%s blob %d\n", object, size) {
		err = fmt.Errorf("it answered %q", header)
	}
	var content []byte
	if err == nil {
		content = make([]byte, size+1) // a newline follows
		_, err = io.ReadFull(s.answers, content)
	}
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("git cannot read the object %s: %w", object, err)
	}
	return content[:size], nil
}

func (s *objectStore) start() (err error) {
	if s.closed {
		return fs.ErrClosed
	}
	if s.process != nil {
		return nil
	}
	process := s.git.Command(s.ctx, "cat-file", "--batch")
	if s.questions, err = process.StdinPipe(); err != nil {
		return err
	}
	answers, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err == nil {
		s.process, s.answers = process, bufio.NewReaderSize(answers, 64<<10)
	}
	return err
}

func (s *objectStore) stop() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it only reads, and may be gone already
		_ = s.process.Wait()
		s.process = nil
	}
}

func (s *objectStore) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.stop()
	for _, folder := range s.folders {
		_ = os.RemoveAll(folder) // it is in the system's own folder for such
	}
}
