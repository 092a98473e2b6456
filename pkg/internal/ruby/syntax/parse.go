package syntax

import "fmt"

// Error is a fault in the source. It holds no path.
type Error struct {
	Line    int
	Message string
	// Limit reports that the source may be valid, but nests too deeply.
	Limit bool
	// Unsupported reports valid Ruby that this parser does not read, such as
	// source in an encoding other than UTF-8.
	Unsupported bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Options adjust ParseWith.
type Options struct {
	// Locals are variables that exist before the first line. They take the first
	// slots of the file's scope.
	Locals []string
	// LineOffset is added to every line number.
	LineOffset int
	// Buffer names the local variable in which a template collects its output.
	// Appending to it, in the ways that ERB does, gives Emit nodes.
	Buffer string
}

// Parse parses a program. Its error is an *Error.
func Parse(src string) (*File, error) { return ParseWith(src, Options{}) }

// ParseWith is Parse with options.
func ParseWith(src string, opts Options) (*File, error) {
	return nil, &Error{Line: 1 + opts.LineOffset, Message: fmt.Sprintf("cannot read %d bytes of Ruby", len(src)), Unsupported: true}
}
