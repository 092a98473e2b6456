package command

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v4"

	"troupe/pkg/internal/diag"
	psych "troupe/pkg/internal/yaml"
)

// parseDocument returns the root of a file's only YAML document, or nil if it holds nothing.
func parseDocument(file string, content []byte) (root *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			// Our own parser names the cause, such as a tab, where this one names its state.
			if _, cause := psych.ParseAll(content, psych.Options{}); cause != nil {
				return nil, diag.From(diag.Input, cause).At(diag.Pos{File: file})
			}
			return nil, fmt.Errorf("%s: %w", file, err)
		case len(document.Content) == 0 || IsNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("%s:%d: a second YAML document begins here; remove the --- before it", file, document.Content[0].Line)
		default:
			root = document.Content[0]
		}
	}
}
