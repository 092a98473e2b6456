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
	if r.Flags() == 0 {
		return r.Inspect()
	}
	return "/" + r.String() + "/"
}
