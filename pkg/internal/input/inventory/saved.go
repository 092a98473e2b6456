package inventory

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
)

// AnswerExtension ends the name of the file, beside a node's facts, that holds its classifier's answer.
const AnswerExtension = ".enc"

// readAnswer gives a node the classifier's answer that was saved beside its facts, if there is one.
func (e *entry) readAnswer(node *Node) {
	for _, name := range e.names() {
		file := filepath.Join(filepath.Dir(e.file), name+AnswerExtension)
		answer, err := readText(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		node.Classification = answer
		if err != nil {
			node.Err = inputError(file, "cannot read the classifier's answer: %v", err)
		}
		return
	}
}

// NamedEnvironment returns the environment that the classifier names, or else PuppetDB, or else "".
func (n *Node) NamedEnvironment() (string, *diag.Error) {
	if n.Classification == nil {
		return n.Environment, nil
	}
	named, failure := classify(&engine.Node{}, n.Classification)
	if failure != nil {
		return "", diag.Errorf(diag.Input, "cannot read the classifier's answer: %s", failure.Message)
	}
	return cmp.Or(named, n.Environment), nil
}

// OnOldSide returns the node with the classification and the error that the old side of a diff has.
func (n *Node) OnOldSide() *Node {
	if n.Before == nil {
		return n
	}
	old := *n
	old.Err = n.Before.Err
	if n.Before.Classification != nil {
		old.Classification = n.Before.Classification
	}
	return &old
}
