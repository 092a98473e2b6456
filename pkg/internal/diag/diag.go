// Package diag defines the located errors and warnings that every layer reports.
//
// The evaluators unwind a failed compile by panicking with an *Error, which
// keeps their hot paths free of error plumbing. Catch turns that back into a
// value at each entry point. Any other panic is a bug of ours.
package diag

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Kind says whose fault an error is, and so what a caller can do about it.
type Kind string

// The kinds of error. Their names are part of troupe's output.
const (
	Compile  Kind = "compile"  // Puppet would refuse too
	Declined Kind = "declined" // a feature that troupe lacks; real Puppet may succeed
	Refused  Kind = "refused"  // the sandbox forbids it
	Limit    Kind = "limit"    // a budget ran out
	Input    Kind = "input"    // bad facts, or a failed classifier
	Internal Kind = "internal" // our bug
)

// Pos is a place in a file. Line and Column count from 1; 0 means unknown.
type Pos struct {
	File   string
	Line   int
	Column int
}

// Known reports whether p names a file or a line.
func (p Pos) Known() bool { return p.File != "" || p.Line > 0 }

func (p Pos) String() string {
	text := p.File
	if p.Line > 0 {
		text += ":" + strconv.Itoa(p.Line)
		if p.Column > 0 {
			text += ":" + strconv.Itoa(p.Column)
		}
	}
	return text
}

// Note is a related place or a hint.
type Note struct {
	Pos     Pos `redact:"safe"`
	Message string
}

// Error is a failure with its place. Code that does not know the place leaves
// Pos empty, and the evaluator supplies that of the expression at fault.
type Error struct {
	Kind Kind `redact:"safe"`
	Pos  Pos  `redact:"safe"` // the place that Puppet would name first
	// Own, if set, is the place in Stack that the code's author would rather edit.
	Own     Pos    `redact:"safe"`
	Message string // in the terms of the code's author
	Feature string // for Declined: a short, stable name, such as "Ruby: String#unpack"
	Source  string `redact:"safe"` // the text of Pos's line
	// Code is set where a caller can act on the cause. Each code says what Subject and Wanted hold.
	Code            Code `redact:"safe"`
	Subject, Wanted string
	// RubyClass is what Puppet raises, where a module's Ruby is likely to rescue it.
	RubyClass string `redact:"safe"`
	Notes     []Note
	Stack     []Note // the chain of includes and calls, innermost first
}

func (e *Error) Error() string {
	if e.Pos.Known() {
		return e.Pos.String() + ": " + e.Message
	}
	return e.Message
}

// Errorf returns an error of the given kind, with no place yet.
func Errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Decline returns the error for a feature that troupe does not implement.
func Decline(format string, args ...any) *Error {
	feature := fmt.Sprintf(format, args...)
	return &Error{Kind: Declined, Message: "troupe does not implement " + feature, Feature: feature}
}

// At returns a copy of e at pos, unless e has a place already. A place without
// a file, as parsers give, takes only the file. Cached errors are shared
// between compiles, which is why e itself never changes.
func (e *Error) At(pos Pos) *Error {
	located := *e
	switch {
	case !e.Pos.Known():
		located.Pos = pos
	case e.Pos.File == "":
		located.Pos.File = pos.File
	}
	return &located
}

// WithNote returns a copy of e with one more note.
func (e *Error) WithNote(pos Pos, format string, args ...any) *Error {
	noted := *e
	noted.Notes = append(e.Notes[:len(e.Notes):len(e.Notes)], Note{pos, fmt.Sprintf(format, args...)})
	return &noted
}

// Raising sets the RubyClass of a new error.
func (e *Error) Raising(class string) *Error {
	e.RubyClass = class
	return e
}

// From returns the *Error inside err, or makes one of the given kind.
func From(kind Kind, err error) *Error {
	var known *Error
	if errors.As(err, &known) {
		return known
	}
	return &Error{Kind: kind, Message: err.Error()}
}

// Failf unwinds the compile with an error that Puppet would give too.
func Failf(format string, args ...any) { panic(Errorf(Compile, format, args...)) }

// Check unwinds the compile if err is not nil.
func Check(err error) {
	if err != nil {
		panic(From(Compile, err))
	}
}

// Catch runs body and returns the *Error that it unwound with, or nil.
// Other panics pass through.
func Catch(body func()) (failure *Error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			failure = cause
		default:
			panic(cause)
		}
	}()
	body()
	return nil
}

// Level is the severity of a logged message, by Puppet's names: "notice",
// "warning", "err" and so on.
type Level string

// The levels that troupe itself logs at.
const (
	Notice Level = "notice"
	Warn   Level = "warning"
)

// Warning is a message that does not stop the compile.
type Warning struct {
	Level   Level `redact:"safe"`
	Pos     Pos   `redact:"safe"`
	Message string
}

// MaxMessage bounds the bytes of a message that code makes up, as each node's is sent and kept.
const MaxMessage = 1 << 20

// Shortened returns a message that is within MaxMessage, and holds on to no more.
func Shortened(message string) string {
	const mark = " [...]"
	if len(message) <= MaxMessage {
		return message
	}
	return strings.ToValidUTF8(message[:MaxMessage-len(mark)], "") + mark
}
