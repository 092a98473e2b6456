package realpuppet

import (
	_ "embed"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/redact"
)

//go:embed secrets.rb
var secretsDriver []byte

// secretQuestion is what the driver asks about secrets: one of these. Decoys are made here alone, so both engines have the same.
type secretQuestion struct {
	File   string // a path that is about to be read
	Text   []byte
	Key    []byte // of a hash; the answer is "" unless it stays
	Number *int64
}

// secretsMet is what a compile's reply says of secrets.
type secretsMet struct {
	Met       bool
	Sensitive [][]byte
}

func (m *secretsMet) tell(watch *secret.Watch) {
	if watch == nil {
		return
	}
	watch.Met = watch.Met || m.Met
	for _, text := range m.Sensitive {
		watch.NoteSensitive(string(text))
	}
}

// secretsRequest is the part of a request that asks for decoys, or nil.
func secretsRequest(watch *secret.Watch) map[string]any {
	if watch.Shape() == 0 {
		return nil
	}
	sensitive, failures := [][]byte{}, []int{}
	for _, text := range watch.Sensitive() {
		sensitive = append(sensitive, []byte(text))
	}
	for _, at := range watch.Failures() {
		failures = append(failures, at.Line)
	}
	return map[string]any{"keys": watch.Shape() == redact.Unlike, "sensitive": sensitive, "failed_lines": failures, "excuses_calls": watch.ExcusesCalls()}
}

func (e *Environment) hasSecretFiles() bool {
	return e.Code.Privacy().Secret != nil || len(e.PrivatePaths) > 0
}

// answerOnSecrets answers about a file with "" if it is not secret, and else with the path to read.
func (s *server) answerOnSecrets(q *secretQuestion, shape redact.Shape) map[string]string {
	switch {
	case q.Number != nil:
		return map[string]string{"body": strconv.FormatInt(shape.Int(*q.Number), 10)}
	case len(q.Key) > 0 && shape.Key(string(q.Key)) == string(q.Key):
		return map[string]string{"body": "stays"}
	case q.File == "":
		return map[string]string{"body": base64.StdEncoding.EncodeToString([]byte(shape.Text(string(q.Text))))}
	}
	name := filepath.Clean(string(s.stage.restore([]byte(q.File))))
	isPrivate := slices.ContainsFunc(s.environment.PrivatePaths, func(private string) bool { return paths.Within(private, name) })
	if !isPrivate && !s.environment.Code.IsSecret(name) {
		return map[string]string{"body": ""}
	}
	if shape == 0 {
		return map[string]string{"body": q.File}
	}
	decoy, err := s.writeDecoy(name, shape)
	if err != nil {
		return map[string]string{"error": "cannot make a decoy of " + name}
	}
	return map[string]string{"body": decoy}
}

// writeDecoy returns a path at which nothing is if the file cannot be read.
func (s *server) writeDecoy(name string, shape redact.Shape) (string, error) {
	decoy, read := filepath.Join(s.stage.scratch, "decoys", name), os.ReadFile
	if code := s.environment.Code; code.Covers(name) {
		read = code.ReadFile
	}
	if err := os.MkdirAll(filepath.Dir(decoy), 0o700); err != nil {
		return "", err
	}
	content, err := read(name)
	if err != nil {
		return decoy, nil //nolint:nilerr // Puppet meets the absence by itself
	}
	return decoy, os.WriteFile(decoy, shape.File(name, content), 0o600)
}
