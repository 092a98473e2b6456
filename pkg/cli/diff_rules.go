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
)

const ignoreSection = "ignore"

func init() { configSections[ignoreSection] = true }

// rules reads the ignore rules. Under --sandbox, a file in the code is the old side's, so that a change cannot hide itself.
func (c *diffCommand) rules(r *run, d *diffSides) ([]diff.Rule, error) {
	file := absolute(configName)
	if r.config != nil {
		file = absolute(r.config.file)
	}
	if !r.flags.sandbox || !d.to.holds(file) && !d.from.holds(file) {
		return r.config.ignoreRules()
	}
	old, err := d.from.readConfig(file)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	for _, key := range differingKeys(old, r.config) {
		if key == ignoreSection {
			r.Note("the change alters the ignore rules; under --sandbox, those of the old side apply")
		} else {
			r.Note(fmt.Sprintf("warning: the change alters %s in %s, which may alter what this diff sees", key, path.Base(file)))
		}
	}
	return old.ignoreRules()
}

// readConfig gives nil if the origin has no such file.
func (o *origin) readConfig(file string) (*config, error) {
	if !o.holds(file) {
		return nil, nil
	}
	mount, err := o.mount(file)
	if mount.FS == nil {
		return nil, err
	}
	content, err := fs.ReadFile(mount.FS, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return parseConfig(path.Base(file), content, false)
}

func differingKeys(a, b *config) []string {
	texts := map[string][2]string{}
	for i, c := range []*config{a, b} {
		if c == nil {
			continue
		}
		for key, node := range c.keys {
			var data any
			_ = node.Decode(&data) // what cannot be decoded is refused where it is used
			pair := texts[key]
			pair[i] = fmt.Sprint(data)
			texts[key] = pair
		}
	}
	maps.DeleteFunc(texts, func(_ string, pair [2]string) bool { return pair[0] == pair[1] })
	return slices.Sorted(maps.Keys(texts))
}

func (c *config) ignoreRules() (rules []diff.Rule, err error) {
	const shape = "expected a list of rules, each a hash with any of type, title and parameter"
	list := c.section(ignoreSection)
	if list == nil {
		return nil, nil
	}
	if list.Kind != yaml.SequenceNode {
		return nil, c.errorAt(list, "ignore: %s", shape)
	}
	for _, item := range list.Content {
		if item = resolved(item); item.Kind != yaml.MappingNode || len(item.Content) == 0 {
			return nil, c.errorAt(item, "ignore: %s", shape)
		}
		var rule diff.Rule
		fields := map[string]*string{"type": &rule.Type, "title": &rule.Title, "parameter": &rule.Parameter}
		for pair := range slices.Chunk(item.Content, 2) {
			key, pattern := pair[0].Value, resolved(pair[1])
			switch {
			case fields[key] == nil:
				return nil, c.errorAt(pair[0], "ignore: %q is none of type, title and parameter%s", key, suggest(key, slices.Collect(maps.Keys(fields))))
			case pattern.Kind != yaml.ScalarNode || isNull(pattern) || strings.TrimSpace(pattern.Value) == "":
				return nil, c.errorAt(pattern, "ignore: %s must be one pattern, in which * stands for any text", key)
			}
			*fields[key] = pattern.Value
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
