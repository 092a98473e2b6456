package value

import (
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/regex"
)

// Regexp is a regular expression.
type Regexp struct{ *regex.Regexp }

func (*Regexp) Kind() Kind { return KindRegexp }

// NewRegexp compiles source, and unwinds the compile if it is not valid.
func NewRegexp(source string) *Regexp {
	compiled, err := regex.Compile(source, 0)
	diag.Check(err)
	return &Regexp{compiled}
}

// Literal returns the expression between slashes, as Puppet prints it.
func (r *Regexp) Literal() string {
	if !r.HasOptions() {
		return r.Inspect()
	}
	return "/" + r.String() + "/"
}

// beyondASCII finds what ties an expression to UTF-8.
var beyondASCII = regex.MustCompile(`\A(?:[^\\]|\\.)*?(?:[^\x00-\x7f]|\\[pP]\{|\\u(?!00[0-7]\h|\{0*[0-7]?\h\}))`, 0)

// HasOptions reports whether Ruby's options are not zero: r has flags, or a fixed encoding.
func (r *Regexp) HasOptions() bool { return r.Flags() != 0 || beyondASCII.Match(r.Source()) }
