package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"
)

// answer is what Puppet expects of a classifier.
type answer struct {
	Classes     []string       `json:"classes"`
	Parameters  map[string]any `json:"parameters"`
	Environment string         `json:"environment,omitempty"`
}

type directory struct {
	conn *ldap.Conn
	base string
}

// classify merges a node's entry with those of its parents. The nearer entry wins.
func (d directory) classify(certname string) (*answer, error) {
	short, _, _ := strings.Cut(certname, ".")
	entry, err := d.find(certname, short, "default")
	merged := &answer{Classes: []string{}, Parameters: map[string]any{}}
	for seen := map[string]bool{}; err == nil; {
		if seen[entry.DN] {
			return nil, fmt.Errorf("%s is among its own parents", entry.DN)
		}
		seen[entry.DN] = true
		if err := merged.add(entry); err != nil {
			return nil, err
		}
		switch parents := entry.GetEqualFoldAttributeValues("parentNode"); len(parents) {
		case 0:
			return merged, nil
		case 1:
			entry, err = d.find(parents[0])
		default:
			err = fmt.Errorf("%s has more than one parentNode", entry.DN)
		}
	}
	return nil, err
}

// find returns the entry of the first name that has one.
func (d directory) find(names ...string) (*ldap.Entry, error) {
	for _, name := range names {
		found, err := d.conn.Search(&ldap.SearchRequest{
			BaseDN: d.base, Scope: ldap.ScopeWholeSubtree, Filter: "(&(objectClass=puppetClient)(cn=" + ldap.EscapeFilter(name) + "))",
			Attributes: []string{"puppetClass", "puppetVar", "parentNode", "environment"},
		})
		switch {
		case err != nil:
			return nil, fmt.Errorf("cannot search %s: %w", d.base, err)
		case len(found.Entries) > 1:
			return nil, fmt.Errorf("%s has two entries: %s and %s", name, found.Entries[0].DN, found.Entries[1].DN)
		case len(found.Entries) == 1:
			return found.Entries[0], nil
		}
	}
	return nil, fmt.Errorf("%s has no entry under %s", names[0], d.base)
}

func (a *answer) add(entry *ldap.Entry) error {
	a.Environment = cmp.Or(a.Environment, entry.GetEqualFoldAttributeValue("environment"))
	for _, class := range entry.GetEqualFoldAttributeValues("puppetClass") {
		if !slices.Contains(a.Classes, class) {
			a.Classes = append(a.Classes, class)
		}
	}
	for _, variable := range entry.GetEqualFoldAttributeValues("puppetVar") {
		name, text, found := strings.Cut(variable, "=")
		switch _, set := a.Parameters[name]; {
		case !found || name == "":
			return fmt.Errorf("%s has a puppetVar that is not NAME=VALUE", entry.DN)
		case set:
		case text == "true" || text == "false":
			a.Parameters[name] = text == "true"
		default:
			a.Parameters[name] = text
		}
	}
	return nil
}
