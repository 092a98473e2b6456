package fleet

import (
	"bytes"
	"fmt"
	"io"

	"troupe/pkg/internal/host/recording"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report/output"
)

// claim checks that an option's file may be written, and keeps it from the pool and the sandbox.
func (s *Session) claim(option, file string, ours output.Kind) error {
	if file == "" {
		return nil
	}
	if err := output.MayReplace(file, ours); err != nil {
		return fmt.Errorf("%s: %w", option, err)
	}
	s.keys.Add(paths.Absolute(file))
	return nil
}

// claimRecording takes a recording that is only added to, or one as --record leaves it. Users write others by hand.
func (r *run) claimRecording() error {
	file := r.request.Record
	return r.session.claim("--record", file, func(content io.Reader) bool {
		text, readErr := io.ReadAll(content)
		reads, parseErr := recording.Parse(file, text)
		return readErr == nil && parseErr == nil && (paths.Same(file, r.request.Replay) || bytes.Equal(text, recording.Format(reads)))
	})
}
