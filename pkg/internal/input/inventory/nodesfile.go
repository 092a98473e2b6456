package inventory

import (
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/yaml"
)

// NodesFile is what a user wrote down about nodes: either a list of them, or something for each.
type NodesFile struct {
	Listed Selection
	// Amendments has the globs first, as a node's own entry wins.
	Amendments []Amendment
}

// ParseNodesFile reads names, one or more on a line; or a list of them in YAML; or a hash of amendments.
func ParseNodesFile(file string, text []byte) (NodesFile, error) {
	text = ToUTF8(text)
	if failure := checkText(text); failure != nil && strings.TrimSpace(string(text)) != "" {
		return NodesFile{}, failure.At(diag.Pos{File: file})
	}
	if names := plainNames(string(text)); len(names) > 0 {
		return NodesFile{Listed: names}, nil
	}
	root, err := oneDocument(text)
	var nodes NodesFile
	switch {
	case err != nil || root == nil || root.Kind == yaml.Null:
	case root.Kind == yaml.Seq:
		nodes.Listed, err = listedNames(root)
	case root.Kind == yaml.Map:
		nodes.Amendments, err = amendmentsOf(root)
	default:
		err = faultAt(root, "expected a name on each line, a list of names, or a hash of nodes by name or by glob")
	}
	if err != nil {
		return NodesFile{}, diag.From(diag.Input, err).At(diag.Pos{File: file})
	}
	return nodes, nil
}

func faultAt(at *yaml.Value, format string, args ...any) error {
	return unreadable(format, args...).At(diag.Pos{Line: max(1, at.Line)})
}

var plainName = regexp.MustCompile(`^[\w*?][\w*?.@\[\]-]*$`)

// plainNames returns nil unless the text holds only names and comments. Names on one line need
// commas, since words with only spaces between them are more likely a heading or a table's row.
func plainNames(text string) (names Selection) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		for name := range strings.SplitSeq(line, ",") {
			if name = strings.TrimSpace(name); plainName.MatchString(name) {
				names = append(names, name)
			} else if name != "" {
				return nil
			}
		}
	}
	return names
}

func listedNames(list *yaml.Value) (names Selection, err error) {
	for _, item := range list.Items {
		name := item
		if item.Get("certname") != nil { // PuppetDB's rows
			name = item.Get("certname")
		}
		if name.Kind == yaml.Null || name.Text == "" {
			return nil, faultAt(item, "expected the name of a node; to say more of each, write a hash in place of the list")
		}
		names = append(names, name.Text)
	}
	if len(names) == 0 { // no selection would choose every node
		return nil, faultAt(list, "the list names no node")
	}
	return names, nil
}

var amendmentKeys = []string{"classes", "parameters", "trusted", "facts", "os"}

func amendmentsOf(root *yaml.Value) ([]Amendment, error) {
	var globs, names []Amendment
	for _, entry := range root.Pairs {
		a := Amendment{Glob: entry.Key.Text, JSON: "{}"}
		if err := (Selection{a.Glob}).Check(); err != nil || a.Glob == "" {
			return nil, faultAt(entry.Key, "%s is no name of a node and no glob", entry.Key.JSON())
		}
		if entry.Value.Kind == yaml.Map {
			a.JSON = amendmentJSON(entry.Value)
		} else if entry.Value.Kind != yaml.Null {
			return nil, faultAt(entry.Value, "expected a hash with any of %s", strings.Join(amendmentKeys, ", "))
		}
		for _, field := range entry.Value.Pairs {
			switch key := field.Key.Text; {
			case !slices.Contains(amendmentKeys, key):
				return nil, faultAt(field.Key, "%q is none of %s", key, strings.Join(amendmentKeys, ", "))
			case key == "os":
				a.OS = field.Value.Text
			case key != "classes" && field.Value.Kind != yaml.Map && field.Value.Kind != yaml.Null:
				return nil, faultAt(field.Key, "%s must be a hash", key)
			}
		}
		if failure := amend(&engine.Node{}, a.JSON); failure != nil {
			return nil, faultAt(entry.Key, "%s", failure.Message)
		}
		if IsGlob(a.Glob) {
			globs = append(globs, a)
		} else {
			names = append(names, a)
		}
	}
	return append(globs, names...), nil
}
