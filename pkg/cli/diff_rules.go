package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/command"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/input/code"
)

const ignoreSection = "ignore"

// rulesOfOldSide takes the ignore rules from the old side's version of a file, so that a change cannot hide itself.
func rulesOfOldSide(from *code.Origin, file string, current *command.Config, note func(string)) ([]diff.Rule, error) {
	var old *command.Config
	content, err := from.ReadFile(file)
	if err == nil {
		old, err = command.ParseConfig(path.Base(file), content, false)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("--from: %w", err)
	}
	for _, key := range command.DifferingKeys(old, current) {
		if key == ignoreSection {
			note("the change alters the ignore rules; under --sandbox, those of the old side apply")
		} else {
			note(fmt.Sprintf("warning: the change alters %s in %s, which may alter what this diff sees", key, path.Base(file)))
		}
	}
	return ignoreRules(old)
}

func ignoreRules(c *command.Config) (rules []diff.Rule, err error) {
	const shape = "expected a list of rules, each a hash with any of type, title and parameter"
	list := c.Section(ignoreSection)
	if list == nil {
		return nil, nil
	}
	if list.Kind != yaml.SequenceNode {
		return nil, c.ErrorAt(list, "ignore: %s", shape)
	}
	for _, item := range list.Content {
		if item = command.Resolved(item); item.Kind != yaml.MappingNode || len(item.Content) == 0 {
			return nil, c.ErrorAt(item, "ignore: %s", shape)
		}
		var rule diff.Rule
		fields := map[string]*string{"type": &rule.Type, "title": &rule.Title, "parameter": &rule.Parameter}
		for pair := range slices.Chunk(item.Content, 2) {
			key, pattern := pair[0].Value, command.Resolved(pair[1])
			switch {
			case fields[key] == nil:
				return nil, c.ErrorAt(pair[0], "ignore: %q is none of type, title and parameter%s", key, diag.DidYouMean(key, slices.Collect(maps.Keys(fields))))
			case pattern.Kind != yaml.ScalarNode || command.IsNull(pattern) || strings.TrimSpace(pattern.Value) == "":
				return nil, c.ErrorAt(pattern, "ignore: %s must be one pattern, in which * stands for any text", key)
			}
			*fields[key] = pattern.Value
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
