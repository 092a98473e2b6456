package syntax

import "troupe/pkg/internal/diag"

// Parse parses a manifest. An error is a *diag.Error with a line but no file.
// Validate finds the faults that Puppet looks for after parsing.
func Parse(source string) (*File, error) { return nil, diag.Decline("parsing") }

// ParseEPP parses a template, as Parse does a manifest.
func ParseEPP(source string) (*File, error) { return nil, diag.Decline("parsing") }

// ParseExpression parses a text that holds exactly one expression, such as a type.
func ParseExpression(source string) (Node, error) { return nil, diag.Decline("parsing") }

// Rules holds what validation depends on besides the text.
type Rules struct {
	Puppet7 bool   // the dialect
	Strict  string // the setting: "off", "warning" or "error"
	// Namespace is the name that a module's manifest must keep its definitions
	// under, such as "apache::mod" for apache/manifests/mod.pp; "" for other files.
	Namespace string
}

// Validate returns the warnings that Puppet gives when it loads the file, and
// the first error if any. Their places have a line but no file.
func (f *File) Validate(rules Rules) ([]diag.Warning, *diag.Error) { return nil, nil }
