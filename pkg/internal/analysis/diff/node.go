package diff

import (
	"cmp"
	"slices"
	"strings"

	"troupe/pkg/internal/report"

	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/value"
)

// Identity is what sets a node apart, and what it may share with others.
type Identity struct {
	Words  []Word
	Traits []string // such as "os.family=RedHat"
}

// Word is one of a node's names or addresses, with what stands for it.
type Word struct{ Text, Mark string }

// traitNames are the facts and variables that fleets are commonly divided by, the most telling first.
// Other facts are left alone: they may hold anything.
var traitNames = []string{
	"role", "datacenter", "dc", "site", "location", "region", "zone", "stage", "tier", "env", "team", "cluster", "group", "hostgroup",
	"os.family", "os.name", "os.release.major", "os.architecture", "networking.domain", "virtual",
}

func dig(hash *value.Hash, name string) value.Value {
	first, rest, nested := strings.Cut(name, ".")
	if !nested {
		return hash.Field(name)
	}
	inner, _ := hash.Field(first).(*value.Hash)
	return dig(inner, rest)
}

// Identify must be called before the node is compiled, which may change its values.
func Identify(node *engine.Node) Identity {
	var id Identity
	text := func(hash *value.Hash, name string) string {
		found, _ := dig(hash, name).(value.String)
		return string(found)
	}
	known := func(mark string, texts ...string) {
		for _, text := range texts {
			loopback := text == "::1" || strings.HasPrefix(text, "127.")
			if text != "" && !loopback && !slices.ContainsFunc(id.Words, func(w Word) bool { return w.Text == text }) {
				id.Words = append(id.Words, Word{text, mark})
			}
		}
	}
	facts := node.Facts
	short, _, _ := strings.Cut(node.Name, ".")
	known("<certname>", node.Name)
	known("<fqdn>", text(facts, "networking.fqdn"), text(facts, "fqdn"))
	known("<hostname>", short, text(facts, "networking.hostname"), text(facts, "hostname"))
	known("<ip>", text(facts, "networking.ip"), text(facts, "ipaddress"))
	known("<ip6>", text(facts, "networking.ip6"), text(facts, "ipaddress6"))
	interfaces, _ := dig(facts, "networking.interfaces").(*value.Hash)
	for _, entry := range interfaces.Entries() {
		device, _ := entry.Value.(*value.Hash)
		known("<ip>", text(device, "ip"))
		known("<ip6>", text(device, "ip6"))
	}
	slices.SortStableFunc(id.Words, func(a, b Word) int { return len(b.Text) - len(a.Text) })

	for _, name := range traitNames {
		if found := cmp.Or(text(node.Parameters, name), text(facts, name), text(facts, "trusted.extensions.pp_"+name)); found != "" {
			id.Traits = append(id.Traits, name+"="+found)
		}
	}
	return id
}

// AddRoles counts a node's role classes among its traits.
func (id *Identity) AddRoles(classes []string) {
	for _, class := range classes {
		if strings.HasPrefix(class, "role::") || strings.HasPrefix(class, "roles::") {
			id.Traits = append(id.Traits, "class="+class)
		}
	}
}

// Generalize gives each difference that holds the node's names or addresses its General form.
func (id *Identity) Generalize(differences []Difference) {
	for i := range differences {
		differences[i].General = generalized(&differences[i].Change, id.Words)
	}
}

// generalized gives nil if a change holds none of the words.
func generalized(change *report.Change, words []Word) *report.Change {
	general, replaced := *change, false
	general.Parameters, general.Restarts = slices.Clone(general.Parameters), slices.Clone(general.Restarts)
	texts := []*string{&general.Resource, &general.Builds, &general.Via, &general.Old, &general.New, &general.Diff, &general.Summary}
	for i := range general.Parameters {
		texts = append(texts, &general.Parameters[i].New, &general.Parameters[i].Diff)
	}
	for i := range general.Restarts {
		texts = append(texts, &general.Restarts[i])
	}
	for _, text := range texts {
		was := *text
		*text = replaceWords(was, words)
		replaced = replaced || *text != was
	}
	if !replaced {
		return nil
	}
	return &general
}

func replaceWords(text string, words []Word) string {
	for _, w := range words {
		text = w.replace(text)
	}
	return text
}

// replace puts the mark where the word is not part of a longer one.
func (w Word) replace(text string) string {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] >= '0' && text[i] <= '9' || text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z')
	}
	var result strings.Builder
	done := 0
	for from := 0; ; {
		index := strings.Index(text[from:], w.Text)
		if index < 0 {
			break
		}
		start := from + index
		if from = start + len(w.Text); !inWord(start-1) && !inWord(from) {
			result.WriteString(text[done:start] + w.Mark)
			done = from
		}
	}
	if done == 0 {
		return text
	}
	return result.String() + text[done:]
}
