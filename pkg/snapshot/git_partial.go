package snapshot

import (
	"bytes"
	"fmt"
	"strings"
)

// fetchPromised gets, in one batch, the files of a commit that a partial clone
// lacks. Left to itself, git would make a connection for each.
func (s *objectStore) fetchPromised(commit string) error {
	promisors, _ := s.ask("config", "--type=bool", "--get-regexp", `^remote\..*\.promisor$`) // it fails if there are none
	var failure error
	for line := range strings.SplitSeq(promisors, "\n") {
		remote, promises := strings.CutSuffix(strings.TrimPrefix(line, "remote."), ".promisor true")
		if !promises {
			continue
		}
		// A clone without trees learns only from its first batch which files it lacks.
		if failure = s.fetchMissing(remote, commit); failure == nil {
			return s.fetchMissing(remote, commit)
		}
	}
	return failure
}

func (s *objectStore) fetchMissing(remote, commit string) error {
	objects, err := s.ask("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", commit)
	var missing bytes.Buffer
	for line := range strings.SplitSeq(objects, "\n") {
		if object, absent := strings.CutPrefix(line, "?"); absent {
			missing.WriteString(object + "\n")
		}
	}
	if missing.Len() == 0 {
		return err
	}
	fetch := s.git.Command(s.ctx, "-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
		"--no-auto-gc", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", remote)
	fetch.Stdin = &missing
	if said, err := fetch.CombinedOutput(); err != nil {
		return fmt.Errorf("this partial clone lacks some of its files, and cannot fetch them: %w: %s", err, bytes.TrimSpace(said))
	}
	return nil
}
