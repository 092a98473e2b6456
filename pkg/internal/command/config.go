package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/paths"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"
)

// ConfigName is the name of the file that is found.
const ConfigName = "troupe.yaml"

const maxConfigSize = 4 << 20

// Config is a configuration file. The nil one is empty.
type Config struct {
	file string
	// trusted is false for a file that was found, not named: it may belong to the change under review.
	trusted bool
	// underReview says that a sandbox has found it, and knows no version from before the change.
	underReview bool
	keys        map[string]*yaml.Node // with dashes for underscores
}

// completeFlags gives each flag that the command line left out its value from
// the environment, or else from the configuration file.
func (c *Call) completeFlags(ctx context.Context) (err error) {
	for _, flag := range c.Flags.all() {
		if err := c.Flags.fromEnvironment(flag); err != nil {
			return err
		}
	}
	switch {
	case c.Flags.config != "":
		c.Config, err = readConfig(c.Flags.config, true)
	case c.Flags.findsConfig:
		if c.Config, err = readConfig(ConfigName, false); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	// What the other flags may be depends on --sandbox.
	if err := c.Config.apply(c.Flags, c.Flags.Lookup("sandbox")); err != nil {
		return err
	}
	if c.Flags.sandboxed() {
		if err := c.confineConfig(ctx); err != nil {
			return err
		}
	}
	return c.Config.apply(c.Flags, c.Flags.all()...)
}

// set also knows YAML's words for true and false.
func (f *Flags) set(flag *pflag.Flag, value string) error {
	if flag.Value.Type() == "bool" {
		if word, known := map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}[strings.ToLower(value)]; known {
			value = word
		}
	}
	flag.Changed = true
	return flag.Value.Set(value)
}

func readConfig(file string, trusted bool) (*Config, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	if !trusted && (!info.Mode().IsRegular() || !paths.StaysIn(".", file)) || info.Size() > maxConfigSize {
		return nil, fmt.Errorf("%s must be a plain file in this folder, of at most %d MiB", file, maxConfigSize>>20)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	return ParseConfig(file, content, trusted)
}

// ParseConfig reads the content of a file.
func ParseConfig(file string, content []byte, trusted bool) (*Config, error) {
	c := &Config{file: file, trusted: trusted, keys: map[string]*yaml.Node{}}
	root, err := parseDocument(file, content)
	if err != nil {
		return nil, err
	} else if root == nil {
		return c, nil
	}
	if root.Kind != yaml.MappingNode {
		return nil, c.ErrorAt(root, "expected a hash of flags, such as `facts: nodes`")
	}
	known := slices.Concat(DispatcherKeys, WorkerKeys, sections)
	for pair := range slices.Chunk(root.Content, 2) {
		key := strings.ReplaceAll(pair[0].Value, "_", "-")
		switch {
		case !slices.Contains(known, key):
			return nil, c.ErrorAt(pair[0], "%q is no flag of any command%s", pair[0].Value, diag.DidYouMean(key, known))
		case c.keys[key] != nil:
			return nil, c.ErrorAt(pair[0], "%s is given twice", key)
		}
		c.keys[key] = Resolved(pair[1])
	}
	return c, nil
}

// Resolved follows an alias.
func Resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether a value is left out.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// ErrorAt returns an error with the line of a value.
func (c *Config) ErrorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", c.file, node.Line, fmt.Sprintf(format, args...))
}

// Section returns the value of a key, or nil.
func (c *Config) Section(name string) *yaml.Node {
	if c == nil || c.keys[name] == nil || IsNull(c.keys[name]) {
		return nil
	}
	return c.keys[name]
}

func (c *Config) apply(flags *Flags, wanted ...*pflag.Flag) error {
	for _, flag := range wanted {
		if flag == nil || flag.Changed || c.Section(flag.Name) == nil {
			continue
		}
		node, traits := c.Section(flag.Name), flags.traits[flag.Name]
		values, err := valuesFor(flag, node, traits)
		for _, value := range values {
			if value, err = c.vet(flags, flag.Name, value); err == nil {
				err = flags.set(flag, value)
			}
			if err != nil {
				break
			}
		}
		if err == nil {
			err = c.vetReview(flag.Name)
		}
		if err == nil && c.underReview && traits&WritesPath != 0 && len(flags.pathsOf(flag.Name)) > 0 {
			err = c.requireTrust("have files written under --sandbox")
		}
		if err != nil {
			return c.ErrorAt(node, "%s: %v", flag.Name, err)
		}
	}
	return nil
}

// valuesFor spells a key's value as the command line would. Scalars keep their text, so that 7.20 stays 7.20.
func valuesFor(flag *pflag.Flag, node *yaml.Node, traits Trait) ([]string, error) {
	if holdsYAML(flag) && node.Kind == yaml.MappingNode {
		return nestedPairs(node)
	}
	var texts []string
	for _, inner := range node.Content {
		switch inner = Resolved(inner); {
		case inner.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d holds a list or a hash where a single value belongs", inner.Line)
		case IsNull(inner):
			texts = append(texts, "")
		default:
			texts = append(texts, inner.Value)
		}
	}
	switch {
	case node.Kind == yaml.ScalarNode:
		return []string{node.Value}, nil
	case node.Kind == yaml.SequenceNode && isRepeatable(flag):
		return texts, nil
	case node.Kind == yaml.SequenceNode && traits&PathList != 0:
		return []string{strings.Join(texts, string(filepath.ListSeparator))}, nil
	case node.Kind == yaml.MappingNode && (isPairs(flag) || traits&PairPath != 0):
		var joined []string
		for pair := range slices.Chunk(texts, 2) {
			joined = append(joined, pair[0]+"="+pair[1])
		}
		return joined, nil
	case isRepeatable(flag):
		return nil, errors.New("expected a list")
	}
	return nil, errors.New("expected a single value")
}

// nestedPairs spells a hash of any values as NAME=YAML.
func nestedPairs(node *yaml.Node) (texts []string, err error) {
	for pair := range slices.Chunk(node.Content, 2) {
		text, err := yaml.Marshal(Resolved(pair[1]))
		if err != nil {
			return nil, err
		}
		texts = append(texts, pair[0].Value+"="+string(text))
	}
	return texts, nil
}

// ConfigFile names the file that was read, or else the one that would be found.
func (c *Call) ConfigFile() string { return cmp.Or(c.Flags.config, ConfigName) }

// differingKeys lists what two files do not have alike.
func differingKeys(a, b *Config) []string {
	texts := map[string][2]string{}
	for i, c := range []*Config{a, b} {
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
