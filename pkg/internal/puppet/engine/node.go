package engine

import (
	"maps"
	"slices"
	"strings"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/eval"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// StoredFacts returns a node's facts as PuppetDB gets them, with $trusted among them.
func (e *Environment) StoredFacts(node *Node) catalog.Hash {
	facts, certified := e.factsOf(node)
	facts.PutField("trusted", certified)
	return types.ToDocument(facts).(catalog.Hash)
}

// factsOf returns $facts and $trusted.
func (e *Environment) factsOf(node *Node) (facts, certified *value.Hash) {
	facts = node.Facts.Copy(3)
	sentTrusted, _ := facts.Field("trusted").(*value.Hash)
	facts.Delete(value.String("trusted"))
	for _, fact := range []value.Entry{
		{Key: value.String("clientcert"), Value: value.String(node.Name)},
		{Key: value.String("clientversion"), Value: value.String(e.settings.Version)},
		{Key: value.String("clientnoop"), Value: value.Bool(false)},
	} {
		if facts.Get(fact.Key) == nil {
			facts.Put(fact.Key, fact.Value)
		}
	}
	return facts, trusted(node.Name, sentTrusted).Merge(node.Trusted)
}

// prepare works out the top scope's variables, as a Puppet server does before a compile.
func (e *Environment) prepare(node *Node, files *source.Reader) *eval.Node {
	facts, certified := e.factsOf(node)
	server := e.serverFacts()

	const setByCompile = 8
	variables := facts.Copy(server.Len() + node.Parameters.Len() + setByCompile)
	for _, fact := range server.Entries() {
		if variables.Get(fact.Key) == nil {
			variables.Put(fact.Key, fact.Value)
		}
	}
	for _, parameter := range node.Parameters.Entries() {
		name := value.Text(parameter.Key)
		if variables.Field(name) != nil && name != "environment" {
			files.Warn(diag.Warning{Level: diag.Warn, Message: "the classifier's parameter '" + name + "' hides the fact of that name"})
		}
		if name != "trusted" {
			variables.PutField(name, parameter.Value)
		}
	}
	variables.PutField("environment", value.String(e.settings.Environment))
	return &eval.Node{
		Name: node.Name, Facts: frozen(facts), ServerFacts: frozen(server), Variables: variables, Classes: node.Classes, SkipNodeBlocks: node.SkipNodeBlocks,
		Trusted: frozen(certified),
	}
}

func (e *Environment) serverFacts() *value.Hash {
	facts := value.NewHash(len(e.options.ServerFacts) + 2)
	if name := e.settings.ImplementationFact(); name != "" {
		facts.PutField(name, value.String("openvox"))
	}
	facts.PutField("serverversion", value.String(e.settings.Version))
	given := e.options.ServerFacts
	// Puppet's own order (node/server_facts.rb), for code that prints the hash.
	for _, name := range slices.Concat([]string{"servername", "serverip"}, slices.Sorted(maps.Keys(given))) {
		if text, found := given[name]; found {
			facts.PutField(name, value.String(text))
		}
	}
	facts.PutField("environment", value.String(e.settings.Environment))
	return facts
}

func trusted(certname string, sent *value.Hash) *value.Hash {
	given := func(name string) value.Value {
		if field := sent.Field(name); value.Truthy(field) {
			return field
		}
		return value.NewHash(0)
	}
	hostname, domain, qualified := strings.Cut(certname, ".")
	data := value.NewHash(6)
	data.PutField("authenticated", value.String("remote"))
	data.PutField("certname", value.String(certname))
	data.PutField("extensions", given("extensions"))
	data.PutField("hostname", value.String(hostname))
	data.PutField("domain", value.Undef)
	if qualified {
		data.PutField("domain", value.String(domain))
	}
	data.PutField("external", given("external"))
	return data
}

// withDecoys gives a second run decoys for the facts and the classifier's values that become Sensitive.
func withDecoys(node *Node, secrets *secret.Watch) *Node {
	if secrets.Shape() == 0 {
		return node
	}
	bound := *node
	for _, hash := range []**value.Hash{&bound.Facts, &bound.Trusted, &bound.Parameters} {
		if *hash != nil {
			*hash, _ = secrets.Bind(*hash).(*value.Hash)
		}
	}
	return &bound
}
