// Package restype describes resource types as far as a compile needs them.
package restype

import (
	"slices"

	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/regex"
)

// Type is a resource type that the agent implements. It never changes once it is built.
type Type struct {
	Name string // in lower case

	// Attributes are its parameters and properties, with "provider" if it has
	// one, and without the metaparameters.
	Attributes []string
	// Namevars are the attributes that identify a resource, in Puppet's order.
	Namevars []string
	// TitlePatterns fill attributes from the title; the first that matches is
	// used. When nil, a single namevar gets the whole title.
	TitlePatterns []TitlePattern

	// NotIsomorphic lets two resources share their namevars, as exec does.
	NotIsomorphic bool
	// Generated marks a type from .resource_types, where name is no alias of the namevar.
	Generated bool
	// Unsupported, if set, is the feature for which declaring such a resource declines.
	Unsupported string
}

// Own returns a type of Puppet's or of the agent's packages, without what modules add to it, or nil.
func Own(name string, s *settings.Settings) *Type {
	own := Builtin(name, s.Release)
	if own == nil && s.BundledTypes {
		return Bundled(name, s.Major)
	}
	return own
}

// TitlePattern gives the groups of a title's match to attributes, in order.
type TitlePattern struct {
	Regexp     *regex.Regexp
	Attributes []string
}

// Has reports whether name is one of the type's own attributes.
func (t *Type) Has(name string) bool { return slices.Contains(t.Attributes, name) }

// IsMetaparameter reports whether every resource takes the attribute name.
func IsMetaparameter(name string) bool {
	switch name {
	case "alias", "audit", "before", "loglevel", "noop", "notify", "require", "schedule", "stage", "subscribe", "tag":
		return true
	}
	return false
}
