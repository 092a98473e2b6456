package cli

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"troupe/pkg/internal/analysis/query"
	"troupe/pkg/internal/command"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/fleet"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/report"
)

// rules reads the section of that name, unless their check is left out.
func (c *checkFlags) rules(call *command.Call) (rules []fleet.Rule, err error) {
	config := call.Config
	if slices.Contains(c.disabled, string(report.RuleCheck)) {
		return nil, nil
	}
	list, err := config.Steering("rules")
	if list == nil {
		return nil, err
	}
	if list.Kind != yaml.SequenceNode {
		return nil, config.ErrorAt(list, "rules: expected a list, each with a name and a query")
	}
	for _, item := range list.Content {
		rule, err := readRule(config, command.Resolved(item))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(rules, func(other fleet.Rule) bool { return other.Name == rule.Name }) {
			return nil, config.ErrorAt(item, "rules: two are called %q", rule.Name)
		}
		rule.File = paths.Absolute(call.ConfigFile())
		rules = append(rules, rule)
	}
	return rules, nil
}

func isText(node *yaml.Node) bool {
	return node != nil && node.Kind == yaml.ScalarNode && !command.IsNull(node) && strings.TrimSpace(node.Value) != ""
}

func readRule(config *command.Config, item *yaml.Node) (rule fleet.Rule, err error) {
	if item.Kind != yaml.MappingNode {
		return rule, config.ErrorAt(item, "rules: expected a hash with a name and a query")
	}
	known, given := []string{"name", "query", "expect", "level", "except"}, map[string]*yaml.Node{}
	choices := map[string][]string{"expect": {"none", "some"}, "level": {string(report.ErrorLevel), string(report.WarningLevel)}}
	for pair := range slices.Chunk(item.Content, 2) {
		key, value := pair[0].Value, command.Resolved(pair[1])
		switch {
		case !slices.Contains(known, key):
			return rule, config.ErrorAt(pair[0], "rules: %q is none of %s%s", key, strings.Join(known, ", "), diag.DidYouMean(key, known))
		case given[key] != nil:
			return rule, config.ErrorAt(pair[0], "rules: %s is given twice", key)
		case choices[key] != nil && !slices.Contains(choices[key], value.Value):
			return rule, config.ErrorAt(value, "rules: %s is %s", key, strings.Join(choices[key], " or "))
		}
		given[key] = value
	}
	if !isText(given["name"]) || !isText(given["query"]) {
		return rule, config.ErrorAt(item, "rules: each needs a name and a query, both as text")
	}
	rule.Name, rule.Text, rule.Line, rule.Level = strings.TrimSpace(given["name"].Value), given["query"].Value, given["query"].Line, report.ErrorLevel
	if rule.Query, err = query.ParseRule(rule.Text); err != nil {
		return rule, config.ErrorAt(given["query"], "the rule %q: %v", rule.Name, err)
	}
	if rule.ReadsReports {
		return rule, config.ErrorAt(given["query"], "the rule %q reads a column of the agents' reports, which is null before a deploy", rule.Name)
	}
	rule.ExpectSome = given["expect"] != nil && given["expect"].Value == "some"
	if given["level"] != nil {
		rule.Level = report.Level(given["level"].Value)
	}
	return rule, readExceptions(config, &rule, given["except"])
}

func readExceptions(config *command.Config, rule *fleet.Rule, list *yaml.Node) error {
	const shape = "except: expected a list of nodes, of resources such as File[/tmp], or of hashes with a pattern for some columns"
	if list == nil || command.IsNull(list) {
		return nil
	}
	items := list.Content
	if list.Kind != yaml.SequenceNode {
		items = []*yaml.Node{list}
	}
	for _, item := range items {
		if item = command.Resolved(item); isText(item) {
			rule.ExceptName(item.Value)
			continue
		}
		if item.Kind != yaml.MappingNode || len(item.Content) == 0 {
			return config.ErrorAt(item, shape)
		}
		patterns := map[string]string{}
		for pair := range slices.Chunk(item.Content, 2) {
			pattern := command.Resolved(pair[1])
			if !isText(pattern) {
				return config.ErrorAt(pattern, shape)
			}
			patterns[pair[0].Value] = pattern.Value
		}
		if err := rule.ExceptRow(patterns); err != nil {
			return config.ErrorAt(item, "except: %v", err)
		}
	}
	return nil
}
