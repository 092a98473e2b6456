package cli

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/command"
	"troupe/pkg/internal/diag"
)

const ignoreSection = "ignore"

func ignoreRules(c *command.Config) (rules []diff.Rule, err error) {
	const shape = "expected a list of rules, each a hash with any of type, title, tag, parameter and value"
	list, err := c.Steering(ignoreSection)
	if list == nil {
		return nil, err
	}
	if list.Kind != yaml.SequenceNode {
		return nil, c.ErrorAt(list, "ignore: %s", shape)
	}
	for _, item := range list.Content {
		if item = command.Resolved(item); item.Kind != yaml.MappingNode || len(item.Content) == 0 {
			return nil, c.ErrorAt(item, "ignore: %s", shape)
		}
		var rule diff.Rule
		fields := map[string]*string{"type": &rule.Type, "title": &rule.Title, "tag": &rule.Tag, "parameter": &rule.Parameter, "value": &rule.Value}
		for pair := range slices.Chunk(item.Content, 2) {
			key, pattern := pair[0].Value, command.Resolved(pair[1])
			switch {
			case fields[key] == nil:
				return nil, c.ErrorAt(pair[0], "ignore: %q is none of type, title, tag, parameter and value%s", key, diag.DidYouMean(key, slices.Collect(maps.Keys(fields))))
			case pattern.Kind != yaml.ScalarNode || command.IsNull(pattern) || strings.TrimSpace(pattern.Value) == "":
				return nil, c.ErrorAt(pattern, "ignore: %s must be one pattern, in which * stands for any text", key)
			}
			*fields[key] = pattern.Value
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
