package compiler

import "troupe/pkg/internal/diag"

// Kind says whose fault an error is.
type Kind string

// The kinds of error.
const (
	KindCompile  Kind = "compile"  // Puppet would refuse too
	KindDeclined Kind = "declined" // troupe lacks a feature; real Puppet may succeed
	KindRefused  Kind = "refused"  // the code asked for something that the Host does not grant
	KindLimit    Kind = "limit"    // the compile ran out of time, depth or memory
	KindInput    Kind = "input"    // the options or the node are wrong
	KindInternal Kind = "internal" // a fault in troupe
)

// Position is a place in the code. What is unknown is "" or 0.
type Position struct {
	File         string
	Line, Column int
}

// String returns "file:line:column", as far as they are known.
func (p Position) String() string { return diag.Pos(p).String() }

// Error is why there is no catalog.
type Error struct {
	Kind     Kind
	Position Position
	Message  string
	// Feature names what troupe lacks, for KindDeclined.
	Feature string
	// Warnings are those that came before the error.
	Warnings []Warning
}

func (e *Error) Error() string {
	return (&diag.Error{Pos: diag.Pos(e.Position), Message: e.Message}).Error()
}

// Warning is a message that did not stop the compile.
type Warning struct {
	// Level is Puppet's name for its severity, such as "notice" or "warning".
	Level    string
	Position Position
	Message  string
}

func publicError(err *diag.Error, warnings []diag.Warning) *Error {
	return &Error{Kind(err.Kind), Position(err.Pos), err.Message, err.Feature, publicWarnings(warnings)}
}

func publicWarnings(warnings []diag.Warning) (public []Warning) {
	for _, warning := range warnings {
		public = append(public, Warning{string(warning.Level), Position(warning.Pos), warning.Message})
	}
	return public
}
