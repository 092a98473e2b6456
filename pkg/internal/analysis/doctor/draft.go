package doctor

// How mends are written down: a few in troupe.yaml, and many in an overlay beside it.

import (
	"bytes"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"troupe/pkg/internal/input/code"
	"troupe/pkg/internal/paths"
)

// Mend is one entry of troupe.yaml. Key is set for a flag that takes a hash. The Value of a flag
// that takes YAML is JSON, and that of one that names a file of the user's is an absolute path.
type Mend struct {
	Flag, Key, Value string
	// Untried says that a person must decide, or fill the value in.
	Untried bool
}

// These stand for a Flag where a mend is an entry of another file.
const (
	NodeEntry      = "a node"        // Key is its name, and Value its entry
	NodeData       = "a node's data" // Key is its name, and Value a hash of Hiera keys
	RecordingEntry = "an answer"     // Value is its entry
)

// Overlay is the folder for the doctor's stand-ins, beside the configuration.
const Overlay = "stand-ins"

// maxInline is how many stand-ins troupe.yaml takes.
const maxInline = 12

var (
	typedFlags = []string{"stand-in-data", "missing-data", "stub", "fact"}
	listFlags  = []string{"os", "each-class", "overlay", "private", "basemodulepath"}
	pathFlags  = []string{"code", "hiera-config", "basemodulepath", "facts", "nodes", "overlay", "replay", "private"}
)

// Draft is the edits of files that would put mends in force.
type Draft struct {
	Config []Mend
	// Others holds the rest, by each file's path from the configuration's folder.
	Others map[string][]Mend
}

// NewDraft places mends. Folder is the configuration's, and recording the file that is replayed already, or "".
func NewDraft(mends []Mend, folder, recording string) Draft {
	draft := Draft{Others: map[string][]Mend{}}
	many := len(slices.DeleteFunc(slices.Clone(mends), func(m Mend) bool { return !slices.Contains([]string{"missing-data", "stand-in-file", "fact"}, m.Flag) })) > maxInline
	overlaid := false
	put := func(file string, mend Mend) {
		file = path.Join(Overlay, file)
		draft.Others[file], overlaid = append(draft.Others[file], mend), true
	}
	for _, mend := range mends {
		switch {
		case mend.Flag == NodeEntry:
			put(code.OverlayNodesFile, mend)
		case mend.Flag == NodeData:
			put(nodeDataFile(mend.Key), mend)
		case mend.Flag == RecordingEntry:
			if recording == "" {
				recording = filepath.Join(folder, Overlay, "recording.yaml")
				draft.Config = append(draft.Config, Mend{Flag: "replay", Value: relative(folder, recording)})
			}
			draft.Others[relative(folder, recording)] = append(draft.Others[relative(folder, recording)], mend)
		case mend.Flag == "fact" && many && !strings.Contains(mend.Key, "."):
			put(code.OverlayNodesFile, Mend{Flag: NodeEntry, Key: "*", Value: `{"facts": {` + quote(mend.Key) + ": " + mend.Value + "}}"})
		case mend.Flag == "missing-data" && (many || strings.Contains(mend.Key, "=")):
			put(path.Join("data", code.MissingDataFile), mend)
		case mend.Flag == "stand-in-file" && (many || isManifest(mend.Key) || strings.Contains(mend.Key, "=")):
			if path.IsAbs(mend.Key) {
				put(path.Join("files", mend.Key), mend)
			} else {
				put(path.Join("code", path.Join("/", mend.Key)), mend)
			}
		default:
			draft.Config = append(draft.Config, mend.From(folder))
		}
	}
	if overlaid {
		draft.Config = append(draft.Config, Mend{Flag: "overlay", Value: Overlay})
	}
	return draft
}

func nodeDataFile(name string) string { return path.Join("data", "nodes", name+".yaml") }

// Lines shows mends as they would be written. The untried are comments.
func Lines(mends []Mend, folder string) string {
	const shown = 3
	var config, entries []Mend
	for _, mend := range mends {
		if mend.Flag == NodeEntry || mend.Flag == RecordingEntry {
			entries = append(entries, mend)
		} else {
			config = append(config, mend.From(folder))
		}
	}
	write := func(mends []Mend, untried bool) string {
		text, _ := EditConfig(nil, slices.DeleteFunc(slices.Clone(mends), func(m Mend) bool { return m.Untried != untried })) // only an existing file can be at fault
		return string(text)
	}
	text, comments := write(config, false), write(config, true)
	if len(entries) > 0 {
		other, _ := EditOther(nil, entries[:min(shown, len(entries))])
		for file := range NewDraft(entries[:1], folder, "").Others {
			comments += "in " + file + ":\n" + string(other)
		}
		if len(entries) > shown {
			comments += "and more\n"
		}
	}
	for line := range strings.Lines(comments) {
		text += "# " + line
	}
	return text
}

// From returns the mend with its path, if it has one, as a configuration in a folder would write it.
func (m Mend) From(folder string) Mend {
	if slices.Contains(pathFlags, m.Flag) {
		m.Value = relative(folder, m.Value)
	}
	return m
}

// relative leaves a path whole if it is neither in the folder nor beside it.
func relative(folder, name string) string {
	if inner, err := filepath.Rel(folder, name); err == nil && (filepath.IsLocal(inner) || filepath.Dir(folder) != "/" && paths.Within(filepath.Dir(folder), name)) {
		return inner
	}
	return name
}

// EditConfig adds mends to a troupe.yaml, which may be empty. Its comments and values stay as they are.
func EditConfig(existing []byte, mends []Mend) ([]byte, error) {
	return edit(existing, mends, yaml.MappingNode, func(root *yaml.Node, mend Mend) error {
		value := textNode(mend.Value)
		if slices.Contains(typedFlags, mend.Flag) {
			value = valueNode(mend.Value)
		}
		if mend.Key == "" {
			known, err := entry(root, mend.Flag, value)
			if err == nil && slices.Contains(listFlags, mend.Flag) {
				addItem(known, value)
			}
			return err
		}
		hash, err := entry(root, mend.Flag, &yaml.Node{Kind: yaml.MappingNode})
		if err != nil {
			return err
		} else if hash.Kind == yaml.SequenceNode || hash.Kind == yaml.ScalarNode { // of NAME=VALUE
			addItem(hash, textNode(mend.Key+"="+mend.Value))
			return nil
		}
		return merge(hash, mend.Key, value)
	})
}

// EditOther adds mends to one of a draft's other files, and likewise keeps what is there.
func EditOther(existing []byte, mends []Mend) ([]byte, error) {
	switch mends[0].Flag {
	case "stand-in-file":
		if existing != nil {
			return existing, nil
		}
		return []byte(mends[0].Value), nil
	case NodeData:
		return edit(existing, mends, yaml.MappingNode, func(root *yaml.Node, mend Mend) (err error) {
			for pair := range slices.Chunk(valueNode(mend.Value).Content, 2) {
				err = errors.Join(err, merge(root, pair[0].Value, pair[1]))
			}
			return err
		})
	case RecordingEntry:
		return edit(existing, mends, yaml.SequenceNode, func(root *yaml.Node, mend Mend) error {
			if root.Kind != yaml.SequenceNode {
				return errors.New("expected a list to add an answer to")
			}
			root.Content = append(root.Content, valueNode(mend.Value))
			return nil
		})
	}
	return edit(existing, mends, yaml.MappingNode, func(root *yaml.Node, mend Mend) error { return merge(root, mend.Key, valueNode(mend.Value)) })
}

func edit(existing []byte, mends []Mend, kind yaml.Kind, add func(*yaml.Node, Mend) error) ([]byte, error) {
	if len(mends) == 0 {
		return existing, nil
	}
	existing, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), existing)
	if err != nil {
		return nil, err
	}
	existing = bytes.ReplaceAll(existing, []byte("\r\n"), []byte("\n"))
	var document yaml.Node
	if err := yaml.Unmarshal(existing, &document); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if len(document.Content) == 0 {
		text.Write(existing) // at most comments
		if len(existing) > 0 && !bytes.HasSuffix(existing, []byte("\n")) {
			text.WriteByte('\n')
		}
		document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: kind}}}
	}
	for _, mend := range mends {
		if err := add(document.Content[0], mend); err != nil {
			return nil, err
		}
	}
	dumper, err := yaml.NewDumper(&text, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err == nil {
		err = errors.Join(dumper.Dump(&document), dumper.Close())
	}
	return text.Bytes(), err
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// valueNode turns JSON into YAML on one line. A text keeps its quotes unless Ruby's YAML, too, takes it for one.
func valueNode(text string) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return textNode(text)
	}
	var unquote func(node *yaml.Node)
	unquote = func(node *yaml.Node) {
		if node.Kind == yaml.ScalarNode && plainText.MatchString(node.Value) && !rubyWord.MatchString(node.Value) {
			node.Style = 0
		}
		for _, inner := range node.Content {
			unquote(inner)
		}
	}
	unquote(&document)
	return document.Content[0]
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z_/][\w./@-]*$`)
	rubyWord  = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// addItem makes a value a list that has an item, unless it is that item.
func addItem(list, item *yaml.Node) {
	isItem := func(node *yaml.Node) bool { return path.Clean(node.Value) == path.Clean(item.Value) }
	if list.Kind == yaml.ScalarNode && !isItem(list) {
		first := *list
		*list = yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{&first}}
	}
	if list.Kind == yaml.SequenceNode && !slices.ContainsFunc(list.Content, isItem) {
		list.Content = append(list.Content, item)
	}
}

// merge adds what a hash lacks of a key's value, at every depth.
func merge(hash *yaml.Node, key string, value *yaml.Node) error {
	known, err := entry(hash, key, value)
	if err != nil || known == value || known.Kind != yaml.MappingNode || value.Kind != yaml.MappingNode {
		return err
	}
	for pair := range slices.Chunk(value.Content, 2) {
		if err := merge(known, pair[0].Value, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

// entry returns what a hash has for a key, after giving it a value if it has none.
func entry(hash *yaml.Node, key string, value *yaml.Node) (*yaml.Node, error) {
	if hash.ShortTag() == "!!null" {
		hash.Kind, hash.Tag, hash.Value = yaml.MappingNode, "", ""
	}
	if hash.Kind != yaml.MappingNode {
		return nil, errors.New("expected a hash to add " + key + " to")
	}
	for pair := range slices.Chunk(hash.Content, 2) {
		if pair[0].Value != key && strings.ReplaceAll(pair[0].Value, "_", "-") != key {
			continue
		}
		if pair[1].ShortTag() == "!!null" && pair[1].Value == "" {
			pair[1] = value
		}
		return pair[1], nil
	}
	name := textNode(key)
	if rubyWord.MatchString(key) {
		name.Style = yaml.DoubleQuotedStyle
	}
	hash.Content = append(hash.Content, name, value)
	return value, nil
}
