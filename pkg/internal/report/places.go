package report

import (
	"path"
	"slices"

	"troupe/pkg/internal/diag"
)

// A thing is often declared, or fails, in code that many share. So beside that place a report
// names the line that its reader would edit, as OwnCode, if that is another.

// Place is a line of code.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Holder is where something is declared that a resource lies in.
type Holder struct {
	Place
	Defined bool // it is an instance of a defined type, not a class
}

// Ownership tells the user's own files from those of installed modules.
type Ownership func(file string) bool

// Declaring returns the OwnCode of a resource, or nil. That is the innermost place in an edited file. Without one
// it is where the outermost defined type was used, or else the first place of the user's further out.
func (isOwn Ownership) Declaring(own Place, holders []Holder, edited []string) *Place {
	chain := append([]Holder{{Place: own}}, holders...)
	at := slices.IndexFunc(chain, func(h Holder) bool { return isOwn(h.File) && slices.Contains(edited, h.File) })
	if at < 0 {
		for at = 0; at+1 < len(chain) && chain[at+1].Defined; at++ {
		}
		at += max(0, slices.IndexFunc(chain[at:], func(h Holder) bool { return isOwn(h.File) }))
	}
	if chain[at].Place == own {
		return nil
	}
	return &chain[at].Place
}

// Failing returns an error, which may be nil, with its Own place. That is the innermost of its chain in an edited file.
// Without one it is the first of the user's, from where the error blames its caller.
func (isOwn Ownership) Failing(failure *diag.Error, edited []string) *diag.Error {
	if failure == nil || !slices.Contains([]string{"", ".pp", ".epp", ".erb", ".rb"}, path.Ext(failure.Pos.File)) {
		return failure // a fault in data is where it is
	}
	chain := []diag.Pos{failure.Pos}
	for _, call := range failure.Stack {
		chain = append(chain, call.Pos)
	}
	at := slices.IndexFunc(chain, func(pos diag.Pos) bool { return isOwn(pos.File) && slices.Contains(edited, pos.File) })
	if at < 0 {
		at = max(0, slices.Index(chain, failure.Own))
		at += max(0, slices.IndexFunc(chain[at:], func(pos diag.Pos) bool { return isOwn(pos.File) }))
	}
	placed := *failure
	placed.Own = chain[at]
	if at == 0 {
		placed.Own = diag.Pos{}
	}
	return &placed
}

// Complete gives a report's changes and findings their OwnCode, and its errors that which their causes suggest.
func (isOwn Ownership) Complete(r *Report) {
	edited := func(cause *Cause) []string {
		if cause.Unsure {
			return nil
		}
		return cause.Files
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		f.OwnCode = isOwn.Declaring(Place{f.File, f.Line}, f.Holders, edited(&f.Cause))
	}
	if r.Diff == nil {
		return
	}
	for _, changes := range [][]Change{r.Changes, r.Diff.Exports} {
		for i := range changes {
			c := &changes[i]
			c.OwnCode = isOwn.Declaring(Place{c.File, c.Line}, c.Holders, edited(&c.Cause))
			for j := range c.Variants {
				v := &c.Variants[j]
				v.OwnCode = isOwn.Declaring(Place{v.File, v.Line}, v.Holders, edited(&c.Cause))
			}
		}
	}
	for i := range r.Errors {
		group := &r.Errors[i]
		group.Full = isOwn.Failing(group.Full, edited(&group.Cause))
		group.Error = *ErrorOf(group.Full)
	}
}
