package diag

// Code names the cause of an error, for callers that act on it: the command line adds
// its hints by code, and the doctor picks its mends. No caller reads a Message.
// Codes travel between workers and dispatchers, so a code never changes its meaning.
type Code string

// The compile could not go on, for want of something that the caller can give.
const (
	OutOfTime           Code = "out-of-time"
	OutOfMemory         Code = "out-of-memory"
	ClassifierOutOfTime Code = "classifier-out-of-time"
	ConfigVersion       Code = "config-version"   // the environment's command failed, or may not run
	NoEyamlKey          Code = "no-eyaml-key"     // Subject is its file, or its variable
	NoPuppetDB          Code = "no-puppetdb"      // Subject is the function
	OnlyInPuppetDB      Code = "only-in-puppetdb" // Subject is the entity that a query asks for
	OtherEnvironment    Code = "other-environment"
	NotRecorded         Code = "not-recorded" // Subject is the question that a recording cannot answer
)

// A file of code cannot be read.
const (
	NotUTF8   Code = "not-utf-8" // it has a byte-order mark, or bytes that are not UTF-8
	BadRegexp Code = "bad-regexp"
)

// The code names something that is not there. Subject is the name as it was written.
const (
	MissingKey       Code = "missing-key"
	MissingParameter Code = "missing-parameter" // Subject is DEFINITION::PARAMETER
	MissingFile      Code = "missing-file"      // of file(), template() and their kin
	MissingLibrary   Code = "missing-library"   // a decline, as real Puppet may have the gem; or a module's file that require cannot find
	MissingGem       Code = "missing-gem"       // Subject is what Ruby required, which no module has either
	UnknownFunction  Code = "unknown-function"
	UnknownClass     Code = "unknown-class"
	UnknownType      Code = "unknown-type" // of resources or of data
	UnknownVariable  Code = "unknown-variable"
	UnknownParameter Code = "unknown-parameter" // Subject is DEFINITION::PARAMETER
	UnknownResource  Code = "unknown-resource"  // of a relationship; Subject is the reference
)

// The code is at odds with a value.
const (
	// WrongType has in Wanted a value that would fit, in JSON, if one can be made up. Subject
	// is GotUndef, or the mark of the value at fault if that was itself made up; never a true value.
	WrongType Code = "wrong-type"
	Strict    Code = "strict" // with the setting strict=warning it is a warning
)

// GotUndef is the Subject of a WrongType whose value is undef.
const GotUndef = "undef"

// The code was refused something. Wanted is the action, such as "read", and Subject its object.
const (
	Sandboxed          Code = "sandboxed"       // no grant would help
	SandboxedLink      Code = "sandboxed-link"  // it leads out of the snapshot
	UntrustedQuery     Code = "untrusted-query" // the trusted side does not ask it
	ReadNotGranted     Code = "read-not-granted"
	WriteNotGranted    Code = "write-not-granted"
	KeyNotGranted      Code = "key-not-granted"
	CommandNotGranted  Code = "command-not-granted"
	VariableNotGranted Code = "variable-not-granted"
	DNSNotGranted      Code = "dns-not-granted"
)

// Real Puppet could not take a node. A decline that found no fallback has one of these.
const (
	PuppetSandboxed  Code = "puppet-sandboxed"
	PuppetInReplay   Code = "puppet-in-replay"
	PuppetNotGranted Code = "puppet-not-granted"
	PuppetLacksType  Code = "puppet-lacks-type" // Subject is a type of the agent's packages
	PuppetTooLate    Code = "puppet-too-late"   // the code had done what cannot be taken back
)

// Coded returns a copy of e with a code, and the subject that the code calls for.
func (e *Error) Coded(code Code, subject string) *Error {
	coded := *e
	coded.Code, coded.Subject = code, subject
	return &coded
}

// Refuse returns the error for an action that compiled code may not take.
func Refuse(code Code, action, subject string) *Error {
	return &Error{Kind: Refused, Message: "the code may not " + action + " " + subject, Code: code, Wanted: action, Subject: subject}
}
