package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"

	"troupe/pkg/internal/host/local"
)

const (
	configName    = "troupe.yaml"
	maxConfigSize = 4 << 20
)

// configSections are the keys of a configuration file that are no flags. A
// command's file registers its own, and reads it with config.section.
var configSections = map[string]bool{}

// config is a configuration file. The nil one is empty.
type config struct {
	file string
	// trusted is false for a file that was found, not named: it may belong to the change under review.
	trusted bool
	keys    map[string]*yaml.Node // with dashes for underscores
}

// completeFlags gives each flag that the command line left out its value from
// the environment, or else from the configuration file.
func (s *session) completeFlags() (err error) {
	for _, flag := range s.flags.all() {
		if err := s.flags.fromEnvironment(flag); err != nil {
			return err
		}
	}
	switch {
	case s.flags.config != "":
		s.config, err = readConfig(s.flags.config, true)
	case s.flags.Lookup("config") != nil && s.command != workerCommand:
		if s.config, err = readConfig(configName, false); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	if err != nil || s.config == nil {
		return err
	}
	return s.config.apply(s.flags)
}

func (f *flagSet) fromEnvironment(flag *pflag.Flag) error {
	variable := "TROUPE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	text := os.Getenv(variable)
	if flag.Changed || text == "" || f.traits[flag.Name]&commandLineOnly != 0 {
		return nil
	}
	values := []string{text}
	if isRepeatable(flag) {
		values = splitVariable(flag, text)
	}
	for _, value := range values {
		if err := f.set(flag, value); err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
	}
	return nil
}

// splitVariable splits at commas and newlines. In NAME=VALUE, a comma that no other NAME= follows is the value's own.
func splitVariable(flag *pflag.Flag, text string) (values []string) {
	_, isPairs := flag.Value.(interface{ isPairs() })
	for line := range strings.Lines(text) {
		for i, part := range strings.Split(strings.TrimRight(line, "\r\n"), ",") {
			if isPairs && i > 0 && len(values) > 0 && part != "" && !strings.Contains(part, "=") {
				values[len(values)-1] += "," + part
			} else if part = strings.TrimLeft(part, " "); part != "" {
				values = append(values, part)
			}
		}
	}
	return values
}

// set also knows YAML's words for true and false.
func (f *flagSet) set(flag *pflag.Flag, value string) error {
	if flag.Value.Type() == "bool" {
		if word, known := map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}[strings.ToLower(value)]; known {
			value = word
		}
	}
	flag.Changed = true
	return flag.Value.Set(value)
}

func readConfig(file string, trusted bool) (*config, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	if !trusted && (!info.Mode().IsRegular() || !staysIn(".", file)) || info.Size() > maxConfigSize {
		return nil, fmt.Errorf("%s must be a plain file in this folder, of at most %d MiB", file, maxConfigSize>>20)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	return parseConfig(file, content, trusted)
}

func parseConfig(file string, content []byte, trusted bool) (*config, error) {
	c := &config{file: file, trusted: trusted, keys: map[string]*yaml.Node{}}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(document.Content) == 0 || isNull(document.Content[0]) {
		return c, nil
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return nil, c.errorAt(root, "expected a hash of flags, such as `facts: nodes`")
	}
	known := configKeys()
	for pair := range slices.Chunk(root.Content, 2) {
		key := strings.ReplaceAll(pair[0].Value, "_", "-")
		switch {
		case !slices.Contains(known, key):
			return nil, c.errorAt(pair[0], "%q is no flag of any command%s", pair[0].Value, suggest(key, known))
		case c.keys[key] != nil:
			return nil, c.errorAt(pair[0], "%s is given twice", key)
		}
		c.keys[key] = resolved(pair[1])
	}
	return c, nil
}

// configKeys lists what the file may hold, for whichever command.
func configKeys() []string {
	keys := slices.Collect(maps.Keys(configSections))
	for _, command := range append(slices.Collect(maps.Values(commands)), workerCommand) {
		flags := newFlagSet()
		command.define(flags)
		for _, flag := range flags.all() {
			if flag.Name != "config" && flags.traits[flag.Name]&commandLineOnly == 0 {
				keys = append(keys, flag.Name)
			}
		}
	}
	return keys
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func (c *config) errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", c.file, node.Line, fmt.Sprintf(format, args...))
}

// section returns the value of one of configSections, or nil.
func (c *config) section(name string) *yaml.Node {
	if c == nil || c.keys[name] == nil || isNull(c.keys[name]) {
		return nil
	}
	return c.keys[name]
}

func (c *config) apply(flags *flagSet) error {
	// What the other flags may be depends on --sandbox.
	for _, flag := range append([]*pflag.Flag{flags.Lookup("sandbox")}, flags.all()...) {
		if flag == nil || flag.Changed || c.section(flag.Name) == nil {
			continue
		}
		node, traits := c.section(flag.Name), flags.traits[flag.Name]
		values, err := valuesFor(flag, node, traits)
		for _, value := range values {
			if value, err = c.vet(flag, value, traits, flags.sandboxed()); err == nil {
				err = flags.set(flag, value)
			}
			if err != nil {
				break
			}
		}
		if err != nil {
			return c.errorAt(node, "%s: %v", flag.Name, err)
		}
	}
	return nil
}

// valuesFor spells a key's value as the command line would. Scalars keep their text, so that 7.20 stays 7.20.
func valuesFor(flag *pflag.Flag, node *yaml.Node, traits trait) ([]string, error) {
	if _, nested := flag.Value.(*valuePairs); nested && node.Kind == yaml.MappingNode {
		return nestedPairs(node)
	}
	var texts []string
	for _, inner := range node.Content {
		switch inner = resolved(inner); {
		case inner.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d holds a list or a hash where a single value belongs", inner.Line)
		case isNull(inner):
			texts = append(texts, "")
		default:
			texts = append(texts, inner.Value)
		}
	}
	_, isPairs := flag.Value.(*pairs)
	switch {
	case node.Kind == yaml.ScalarNode:
		return []string{node.Value}, nil
	case node.Kind == yaml.SequenceNode && isRepeatable(flag):
		return texts, nil
	case node.Kind == yaml.SequenceNode && traits&pathList != 0:
		return []string{strings.Join(texts, string(filepath.ListSeparator))}, nil
	case node.Kind == yaml.MappingNode && isPairs:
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
		text, err := yaml.Marshal(resolved(pair[1]))
		if err != nil {
			return nil, err
		}
		texts = append(texts, pair[0].Value+"="+string(text))
	}
	return texts, nil
}

// vet applies the rule of trust to a value, and makes its paths relative to the file.
func (c *config) vet(flag *pflag.Flag, value string, traits trait, sandboxed bool) (string, error) {
	if sandboxed && (flag.Name == "from" || flag.Name == "to") {
		if err := c.requireTrust("choose the sides under --sandbox"); err != nil {
			return "", err
		}
	}
	if grants(flag, value, traits) {
		if err := c.requireTrust("grant host access, run a command or name a server"); err != nil {
			return "", err
		}
	}
	if traits&(pairPath|wordOrPath) != 0 {
		prefix, given := "", value
		if traits&pairPath != 0 {
			_, given, _ = strings.Cut(value, "=")
			prefix = strings.TrimSuffix(value, given)
		}
		path, err := c.path(given, sandboxed)
		if exists(path) && given != "" {
			value = prefix + absolute(path)
		}
		return value, err
	}
	if traits&(readsPath|writesPath) == 0 || value == "" {
		return value, nil
	}
	paths := []string{value}
	if traits&pathList != 0 {
		paths = filepath.SplitList(value)
	}
	for i := range paths {
		var err error
		if paths[i], err = c.path(paths[i], traits&writesPath != 0 || sandboxed); err != nil {
			return "", err
		}
	}
	return strings.Join(paths, string(filepath.ListSeparator)), nil
}

// path resolves a path that the file gives. If confined, a file that was only found cannot lead out of its folder.
func (c *config) path(given string, confined bool) (string, error) {
	folder, path := filepath.Dir(c.file), filepath.Clean(given)
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	if confined && !staysIn(folder, path) {
		return path, c.requireTrust("lead out of its folder, as " + given + " does")
	}
	if confined && inGit(folder, path) {
		return path, c.requireTrust("lead into .git, as " + given + " does")
	}
	return path, nil
}

func (c *config) requireTrust(to string) error {
	if c.trusted {
		return nil
	}
	return fmt.Errorf("a %s that is only found may belong to the change under review, so it cannot %s; use the flag, or trust the file with --config %s", configName, to, c.file)
}

func staysIn(folder, path string) bool {
	_, inside := local.Inside(folder, path)
	return inside
}
