// Package recording keeps a host's answers, to give them again where that host is not.
package recording

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"troupe/pkg/internal/host"
	"troupe/pkg/internal/wildcard"
	"troupe/pkg/internal/yaml"
)

// Read is one question with its answer. Exactly one of Run, Shell, DNS, Query and Exports is set.
type Read struct {
	Run   []string `yaml:"run,omitempty,flow" msgpack:"run,omitempty"`
	Shell string   `yaml:"shell,omitempty" msgpack:"shell,omitempty"`
	Dir   string   `yaml:"dir,omitempty" msgpack:"dir,omitempty"`
	Env   []string `yaml:"env,omitempty,flow" msgpack:"env,omitempty"`
	Stdin string   `yaml:"stdin,omitempty" msgpack:"stdin,omitempty"`
	// DNS is a name, or a glob over names. Without a Type its addresses are asked for.
	DNS     string `yaml:"dns,omitempty" msgpack:"dns,omitempty"`
	Type    string `yaml:"type,omitempty" msgpack:"type,omitempty"`
	Query   string `yaml:"query,omitempty" msgpack:"query,omitempty"`
	Exports string `yaml:"exports,omitempty" msgpack:"exports,omitempty"`
	// Glob makes Run, Shell, Query and Exports globs. A recorded question may hold a * of its own.
	Glob bool `yaml:"glob,omitempty" msgpack:"glob,omitempty"`

	Stdout  string   `yaml:"stdout,omitempty" msgpack:"stdout,omitempty"`
	Stderr  string   `yaml:"stderr,omitempty" msgpack:"stderr,omitempty"`
	Status  int      `yaml:"status,omitempty" msgpack:"status,omitempty"`
	Answers []string `yaml:"answers,omitempty,flow" msgpack:"answers,omitempty"`
	Result  JSON     `yaml:"result,omitempty" msgpack:"result,omitempty"`
	Error   string   `yaml:"error,omitempty" msgpack:"error,omitempty"`
}

// JSON is a document's text. A file may give it as a string, or spell it out in YAML.
type JSON string

// UnmarshalYAML implements yaml.Unmarshaler.
func (j *JSON) UnmarshalYAML(node *goyaml.Node) error {
	if node.Kind == goyaml.ScalarNode {
		*j = JSON(node.Value)
		return nil
	}
	text, err := goyaml.Marshal(node)
	if err != nil {
		return err
	}
	document, err := yaml.Parse(text, yaml.Options{})
	*j = JSON(document.JSON())
	return err
}

// question identifies what was asked.
func (r *Read) question() string {
	return fmt.Sprintf("%q", [][]string{r.Run, r.Env, {r.Shell, r.Dir, r.Stdin, r.DNS, r.Type, strings.Join(strings.Fields(r.Query), " "), strings.ToLower(r.Exports), strconv.FormatBool(r.Glob)}})
}

// covers reports whether a read with globs answers a question. What it leaves out does not count.
func (r *Read) covers(wanted *Read) bool {
	matches := func(glob, text string) bool { return glob != "" && text != "" && wildcard.Match(glob, text) }
	line := func(r *Read) string { return r.Shell + strings.Join(r.Run, " ") }
	query := func(r *Read) string { return strings.Join(strings.Fields(r.Query), " ") }
	if r.Dir != "" && r.Dir != wanted.Dir || r.Env != nil && !slices.Equal(r.Env, wanted.Env) || r.Stdin != "" && !wildcard.Match(r.Stdin, wanted.Stdin) {
		return false
	}
	return r.Glob && (matches(line(r), line(wanted)) || matches(query(r), query(wanted)) || matches(strings.ToLower(r.Exports), strings.ToLower(wanted.Exports)))
}

var recordTypes = []host.Record{"", host.A, host.AAAA, host.CNAME, host.PTR, host.TXT, host.MX, host.NS, host.SRV}

// Parse reads a recording's file.
func Parse(file string, text []byte) (reads []Read, err error) {
	decoder := goyaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	for { // files that were joined have a document each
		var more []Read
		if err := decoder.Decode(&more); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: expected a list of reads: %w", file, err)
		}
		reads = append(reads, more...)
	}
	for i, r := range reads {
		kinds := slices.DeleteFunc([]string{strings.Join(r.Run, " "), r.Shell, r.DNS, r.Query, r.Exports}, func(text string) bool { return text == "" })
		if len(kinds) != 1 {
			return nil, fmt.Errorf("%s: entry %d must have exactly one of run, shell, dns, query and exports", file, i+1)
		}
		if !slices.Contains(recordTypes, host.Record(r.Type)) {
			return nil, fmt.Errorf("%s: entry %d has the type %q, which is none of %v", file, i+1, r.Type, recordTypes[1:])
		}
	}
	return reads, nil
}

// rank keeps the globs last, and in their order, as the first that matches wins.
func (r *Read) rank() string {
	if r.Glob || strings.ContainsAny(r.DNS, "*?[") {
		return "~"
	}
	return r.question()
}

// Format writes reads as a file, sorted, with each question once.
func Format(reads []Read) []byte {
	reads = slices.Clone(reads)
	slices.SortStableFunc(reads, func(a, b Read) int { return cmp.Compare(a.rank(), b.rank()) })
	text, err := goyaml.Marshal(slices.CompactFunc(reads, func(a, b Read) bool { return a.question() == b.question() }))
	if err != nil {
		panic(err) // a Read holds only what YAML can
	}
	return text
}
