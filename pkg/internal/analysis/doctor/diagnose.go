// Package doctor tells from a compile's failure what a repository lacks, and which settings would supply it.
package doctor

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
)

// The kinds of obstacle.
const (
	Facts    = "missing facts"
	Fact     = "missing fact"
	Module   = "missing module"
	Data     = "missing data"
	Key      = "missing key"
	File     = "missing file"
	Function = "missing function"
	Secrets  = "missing eyaml key"
	Host     = "host call"
	Declined = "declined"
	Broken   = "error"
)

// Mend is one entry of troupe.yaml. Key is set for a flag that takes a hash, and a list has an item on each line of Value.
type Mend struct {
	Flag, Key, Value string
	// Untried says that a person must fill the value in.
	Untried bool
}

// Diagnosis is an obstacle with what would mend it.
type Diagnosis struct {
	Kind, Name, Message, Advice string
	Pos                         diag.Pos
	Mends                       []Mend
}

const standIn = "standin" // plain enough for most patterns

var (
	keyNotFound    = regexp.MustCompile(`did not find a value for (?:the name|any of the names) \[?'([^']+)'`)
	parameterUnset = regexp.MustCompile(`^Class\[([\w:]+)\] needs a value for parameter '(\w+)'`)
	parameterType  = regexp.MustCompile(`^Class\[([\w:]+)\]: parameter '(\w+)' .*?expects (.*)`)
	keyType        = regexp.MustCompile(`'([^']+)' has the wrong type: the lookup .*?expects (.*)`)
	fileNotFound   = regexp.MustCompile(`^(?:\w+\(\) cannot find '|.*No such file or directory @ \w+ - )([^'\n]+)`)
	fileRefused    = regexp.MustCompile(`does not allow code to (?:read|look at) (/[^:\n]*)`)
	unknownName    = regexp.MustCompile(`^unknown (?:function '([\w:]+)'|variable \$(?:::)?(\w+)$)`)
	noSuchModule   = regexp.MustCompile(`there is no module '(\w+)'`)
	rubyFunction   = regexp.MustCompile(`/lib/puppet/(?:parser/)?functions/([\w/]+)\.rb$`)
	typeName       = regexp.MustCompile(`\b(?:Hash|Struct|Array|Tuple|Integer|Numeric|Float|Boolean|Port|Absolutepath|Unixpath|HTTPS?Url|IP|Enum\['[^']*')`)
)

// Diagnose explains a node's failure. Absent are the facts that the node read
// and lacks, and source is the file in which it failed.
func Diagnose(failure *diag.Error, absent []string, source string) Diagnosis {
	d := Diagnosis{Kind: Broken, Name: failure.Pos.String() + failure.Message, Message: failure.Message, Pos: failure.Pos}
	is := func(kind, name string, mends ...Mend) Diagnosis {
		d.Kind, d.Name, d.Mends = kind, name, mends
		return d
	}
	var notes string
	for _, note := range failure.Notes {
		notes += note.Message + "\n"
	}
	var found []string
	matches := func(form *regexp.Regexp, text string) bool {
		found = form.FindStringSubmatch(text)
		return found != nil
	}
	switch message := failure.Message; {
	case failure.Code == diag.NoEyamlKey, failure.Wanted == host.UseKey:
		return is(Secrets, "eyaml", Mend{Flag: "eyaml", Value: "placeholder"})
	case failure.Code == diag.ConfigVersion:
		return is(Host, "config_version", Mend{Flag: "set", Key: "config_version"})
	case failure.Kind == diag.Declined:
		d.Advice = "real Puppet compiles such nodes, where it is installed and there is no --sandbox"
		return is(Declined, cmp.Or(failure.Feature, message), append(stubOf(failure, true), Mend{Flag: "engine", Value: "auto", Untried: true})...)
	case matches(fileRefused, message), matches(fileNotFound, message):
		if !path.IsAbs(found[1]) {
			d.Advice = "put it in its module, under the folder code of an --overlay"
			return is(File, found[1], Mend{Flag: "overlay", Value: "stand-ins", Untried: true})
		}
		return is(File, found[1], Mend{Flag: "stand-in-file", Key: found[1], Value: emptyFile(found[1])})
	case failure.Kind == diag.Refused, strings.Contains(message, "No such file or directory") && stubOf(failure, false) != nil:
		d.Advice = strings.TrimSpace("record the answer with --record where the call works, or write it by hand, and give it with --replay\n" + notes)
		return is(Host, message, append(stubOf(failure, false), Mend{Flag: "replay", Value: "recording.yaml", Untried: true})...)
	case matches(keyNotFound, message):
		return is(Key, found[1], Mend{Flag: "stand-in-data", Key: found[1], Value: standIn})
	case matches(parameterUnset, message):
		key := strings.ToLower(found[1]) + "::" + found[2]
		return is(Key, key, Mend{Flag: "stand-in-data", Key: key, Value: standIn})
	case matches(noSuchModule, notes):
		d.Message += ": " + found[0] + " on the module path"
		return is(Module, found[1], Mend{Flag: "module", Key: found[1], Value: "path/to/" + found[1], Untried: true})
	case matches(unknownName, message) && found[1] == "puppetdb_query":
		d.Advice = "--puppetdb or --replay gives real answers"
		return is(Function, found[1], Mend{Flag: "stub", Key: found[1], Value: "[]"})
	case found != nil && found[1] != "":
		d.Advice = strings.TrimSpace(notes)
		return is(Function, found[1], Mend{Flag: "stub", Key: found[1], Value: standIn})
	case found != nil:
		d.Advice = "unless it is a mistake, it is a fact or a classifier's parameter; `puppet: 7` only warns of it"
		return is(Fact, found[2], Mend{Flag: "fact", Key: found[2], Value: standIn})
	}
	if fact := factBefore(failure, source, absent); fact != "" {
		d.Message += "; the code reads the fact " + fact + ", which is absent"
		return is(Fact, fact, Mend{Flag: "fact", Key: fact, Value: exampleOf(failure.Message)})
	}
	return d
}

// Retype returns a better stand-in for a key, if a failure says which type it needs.
func Retype(failure *diag.Error) (mend Mend, ok bool) {
	if found := parameterType.FindStringSubmatch(failure.Message); found != nil {
		return Mend{Flag: "stand-in-data", Key: strings.ToLower(found[1]) + "::" + found[2], Value: exampleOf(found[3])}, true
	}
	if found := keyType.FindStringSubmatch(failure.Message); found != nil {
		return Mend{Flag: "stand-in-data", Key: found[1], Value: exampleOf(found[2])}, true
	}
	return Mend{}, false
}

// exampleOf returns, in YAML, a value of the first type that a complaint asks for.
func exampleOf(complaint string) string {
	wanted, _, _ := strings.Cut(complaint, "got ")
	switch name := typeName.FindString(wanted); name {
	case "":
		return standIn
	case "Hash", "Struct":
		return "{}"
	case "Array", "Tuple":
		return "[]"
	case "Integer", "Numeric", "Port":
		return "1"
	case "Float":
		return "1.0"
	case "Boolean":
		return "false"
	case "Absolutepath", "Unixpath":
		return "/" + standIn
	case "HTTPUrl", "HTTPSUrl":
		return "https://example.com"
	case "IP":
		return "192.0.2.1"
	default:
		return strings.TrimPrefix(name, "Enum[")
	}
}

func emptyFile(name string) string {
	if slices.Contains([]string{".yaml", ".yml", ".eyaml", ".json"}, path.Ext(name)) {
		return "{}"
	}
	return standIn
}

// stubOf returns the stub of the Ruby function in which a compile failed, if it did so in one.
func stubOf(failure *diag.Error, untried bool) []Mend {
	for _, place := range append([]diag.Note{{Pos: failure.Pos}}, failure.Stack...) {
		if found := rubyFunction.FindStringSubmatch(place.Pos.File); found != nil {
			return []Mend{{Flag: "stub", Key: strings.ReplaceAll(found[1], "/", "::"), Value: standIn, Untried: untried}}
		}
	}
	return nil
}

var word = regexp.MustCompile(`\w+`)

// undefined finds a complaint about a value that is not there.
var undefined = regexp.MustCompile(`(?i)\b(undef|nil|NilClass)\b`)

// factBefore returns the absent fact that is read nearest above a complaint about a missing value.
func factBefore(failure *diag.Error, source string, absent []string) string {
	lines := strings.Split(source, "\n")
	for _, line := range slices.Backward(lines[:max(0, min(failure.Pos.Line, len(lines)))]) {
		if fact := factOnLine(line, absent); fact != "" && undefined.MatchString(failure.Message) {
			return fact
		}
	}
	return ""
}

func factOnLine(line string, absent []string) string {
	words := word.FindAllString(line, -1)
	for _, fact := range absent {
		if !slices.ContainsFunc(strings.Split(fact, "."), func(part string) bool { return !slices.Contains(words, part) }) {
			return fact
		}
	}
	return ""
}
