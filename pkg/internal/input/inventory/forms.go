package inventory

import (
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/yaml"
)

// saved is what a tool saved of one node.
type saved struct {
	facts *value.Hash // with the trusted data, if any, as the fact "trusted"
	// certname is "" unless the document states one.
	certname string
	envelope string // see Envelope
}

// Envelope returns the key under which a node's document has its facts, or "" if it is in no envelope.
func (n *Node) Envelope() string {
	saved, _ := parseSaved(n.Facts, n.YAML) // Parse reports a failure
	return saved.envelope
}

func unreadable(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Input, format, args...)
}

func parseSaved(text []byte, isYAML bool) (saved, *diag.Error) {
	if failure := checkText(text); failure != nil {
		return saved{}, failure
	}
	var document value.Value
	var err error
	if isYAML {
		document, err = factsInYAML(text)
	} else {
		document, err = decode.JSON(string(text))
	}
	if err != nil {
		return saved{}, diag.From(diag.Input, err)
	}
	return unwrap(document)
}

// logLine is how the messages of Puppet, Facter, ssh and sudo begin. YAML reads most of them as an entry.
var logLine = regexp.MustCompile(`^((Warning|Error|Notice|Info|Debug|WARNING|ERROR|Last login|Could not .*): |sudo: unable |\d{4}-\d\d-\d\d[ T]\d\d:)`)

func factsInYAML(text []byte) (value.Value, error) {
	root, err := oneDocument(text)
	if root == nil {
		return value.Undef, err
	}
	for _, pair := range root.Pairs {
		if logLine.MatchString(pair.Key.Text + ": " + pair.Value.Text) {
			return nil, unreadable("this line is a program's message, not a fact").At(diag.Pos{Line: pair.Key.Line})
		}
	}
	return decode.FromYAML(root), nil
}

// oneDocument reads YAML, and refuses what Ruby would silently drop: a second document, or the first of two equal keys.
func oneDocument(text []byte) (*yaml.Value, error) {
	documents, err := yaml.ParseAll(text, yaml.Options{UniqueKeys: true})
	for len(documents) > 1 && documents[len(documents)-1].Kind == yaml.Null { // a closing --- begins an empty one
		documents = documents[:len(documents)-1]
	}
	switch len(documents) {
	case 0:
		return nil, err
	case 1:
		return documents[0], nil
	}
	return nil, unreadable("a second YAML document begins here, after the one on line %d", documents[0].Line).At(diag.Pos{Line: documents[1].Line})
}

// unwrap finds the facts in a document. They may be a plain hash, as Facter and `puppet facts show`
// write them; or lie in "values" or "facts" of an envelope, as with `puppet facts find`, onceover and
// PuppetDB; or be PuppetDB's rows of one fact each.
func unwrap(document value.Value) (saved, *diag.Error) {
	if rows, ok := document.(*value.Array); ok {
		if len(rows.Items) != 1 || contentOf(rows.Items[0]) == "" {
			facts, failure := factRows(rows)
			return saved{facts: facts}, failure
		}
		document = rows.Items[0]
	}
	outer, ok := document.(*value.Hash)
	if !ok {
		return saved{}, unreadable("expected a hash of facts, found %s", value.TypeName(document))
	}
	if failure := refuseOther(outer); failure != nil {
		return saved{}, failure
	}
	key := contentOf(outer)
	if key == "" {
		return saved{facts: outer, certname: firstText(fieldOf(outer.Field("trusted"), "certname"), outer.Field("clientcert"))}, nil
	}
	facts, failure := factsIn(key, outer.Field(key))
	if failure != nil {
		return saved{}, failure
	}
	certname := firstText(fieldOf(outer.Field("trusted"), "certname"), outer.Field("certname"),
		fieldOf(facts.Field("trusted"), "certname"), facts.Field("clientcert"), outer.Field("name"))
	addTrusted(facts, outer, key)
	return saved{facts, certname, key}, nil
}

var (
	envelopeKeys = strings.Fields("name certname values facts trusted trusted_external environment timestamp expiration hash producer producer_timestamp package_inventory")
	errorKeys    = strings.Fields("error issue_kind kind msg message details stacktrace status code url")
)

// contentOf returns the key under which an envelope has the facts, or "" if the document is no envelope.
func contentOf(document value.Value) string {
	outer, ok := document.(*value.Hash)
	if !ok {
		return ""
	}
	for _, key := range []string{"values", "facts"} {
		inner, isHash := outer.Field(key).(*value.Hash)
		named := outer.Field("certname") != nil || key == "values" && outer.Field("name") != nil
		// A node may have facts of its own that are called name and values.
		ownFacts := hasAny(outer, "kernel", "os") && !hasAny(inner, "kernel", "os")
		if outer.Field(key) != nil && hasOnly(outer, envelopeKeys) || isHash && named && !ownFacts {
			return key
		}
	}
	return ""
}

func factsIn(key string, content value.Value) (*value.Hash, *diag.Error) {
	facts, ok := content.(*value.Hash)
	switch {
	case !ok:
		return nil, unreadable("expected a hash of facts in %q, found %s", key, value.TypeName(content))
	case key == "values" || facts.Len() == 0 || !hasOnly(facts, []string{"href", "data"}):
		return facts, nil
	}
	if rows, ok := facts.Field("data").(*value.Array); ok {
		return factRows(rows)
	}
	return nil, unreadable("PuppetDB's row has a link to the facts, but not their data")
}

// addTrusted moves an envelope's trusted data into its facts. PuppetDB's is all of $trusted, and
// repeats the fact. onceover's, beside "values", may be only the extensions, and overrides the fact.
// Real Puppet's driver does the same.
func addTrusted(facts, outer *value.Hash, key string) {
	if key != "values" {
		if trusted := outer.Field("trusted"); trusted != nil && facts.Field("trusted") == nil {
			facts.PutField("trusted", trusted)
		}
		return
	}
	earlier, _ := facts.Field("trusted").(*value.Hash)
	trusted := earlier.Copy(2)
	if given, ok := outer.Field("trusted").(*value.Hash); ok && given.Field("extensions") != nil {
		trusted = trusted.Merge(given)
	} else if ok {
		trusted.PutField("extensions", given)
	}
	if external, ok := outer.Field("trusted_external").(*value.Hash); ok {
		trusted.PutField("external", external)
	}
	if trusted.Len() > 0 {
		facts.PutField("trusted", trusted)
	}
}

// otherDocuments are hashes that get saved in place of facts, each known by some of its keys.
var otherDocuments = []struct {
	what string
	keys []string
}{
	{"a catalog", []string{"resources", "edges"}},
	{"a report", []string{"report_format", "configuration_version"}},
	{"PuppetDB's row of a node's status", []string{"certname", "deactivated", "facts_timestamp"}},
	{"a node's classification", []string{"classes", "parameters"}},
	{"the index of an archive of PuppetDB", []string{"timestamp", "command_versions"}},
	{"the output of Bolt", []string{"items", "target_count"}},
	{"the output of Ansible", []string{"ansible_facts"}},
}

func refuseOther(document *value.Hash) *diag.Error {
	if hasAny(document, "kernel", "os", "values") {
		return nil
	}
	if said := firstText(document.Field("error"), document.Field("msg"), document.Field("message")); said != "" && hasOnly(document, errorKeys) && (document.Len() > 1 || hasAny(document, "error")) {
		return unreadable("the file holds a server's error: %.200q", said)
	}
	for _, other := range otherDocuments {
		if !slices.ContainsFunc(other.keys, func(key string) bool { return document.Field(key) == nil }) {
			return unreadable("the file holds %s", other.what)
		}
	}
	return nil
}

func factRows(rows *value.Array) (*value.Hash, *diag.Error) {
	facts := value.NewHash(len(rows.Items))
	for _, row := range rows.Items {
		name, fact := fieldOf(row, "name"), fieldOf(row, "value")
		// A row with a path is a leaf of a fact, from fact-contents.
		if name == nil || fact == nil || fieldOf(row, "path") != nil || firstText(fieldOf(row, "certname")) != firstText(fieldOf(rows.Items[0], "certname")) {
			break
		}
		facts.Put(name, fact)
	}
	if facts.Len() == 0 || facts.Len() != len(rows.Items) {
		return nil, unreadable("expected a hash of facts, found an array that is not one node's rows from PuppetDB's inventory, factsets or facts")
	}
	return facts, nil
}

func fieldOf(v value.Value, key string) value.Value {
	hash, _ := v.(*value.Hash)
	return hash.Field(key)
}

func firstText(values ...value.Value) string {
	for _, v := range values {
		if text, ok := v.(value.String); ok && text != "" {
			return string(text)
		}
	}
	return ""
}

func hasAny(hash *value.Hash, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return hash.Field(key) != nil })
}

func hasOnly(hash *value.Hash, keys []string) bool {
	return !slices.ContainsFunc(hash.Entries(), func(entry value.Entry) bool { return !slices.Contains(keys, firstText(entry.Key)) })
}
