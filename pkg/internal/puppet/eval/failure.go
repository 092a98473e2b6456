package eval

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
)

// maxChain bounds the chain of calls in a message; endless recursion has thousands.
const maxChain = 24

// explain turns what a compile panicked with into its error. The compile's
// stacks are still as they were at the fault.
func (c *compile) explain(cause any) *diag.Error {
	var err *diag.Error
	switch cause := cause.(type) {
	case *diag.Error:
		err = cause
	case *jump:
		err = c.strayJump(cause)
	case function.Break:
		err = diag.Errorf(diag.Compile, "break() is only for the lambda of a function that iterates")
	case function.NotFound:
		err = diag.Errorf(diag.Compile, "not_found was called outside a Hiera backend")
	default:
		err = diag.Errorf(diag.Internal, "a fault in troupe, in %s: %v", faultyFunction(), cause)
	}
	explained := c.withChain(c.at.locate(err))
	if explained.Source == "" && explained.Pos.Line > 0 && c.files.Covers(explained.Pos.File) {
		explained.Source = c.lineAt(explained.Pos)
	}
	return explained
}

// withChain returns a copy of err with the places that led to it. One that has passed through Ruby has some already.
func (c *compile) withChain(err *diag.Error) *diag.Error {
	chained := *err
	chain, caller := c.chain(err.Pos)
	if c.callDepth > 0 && c.calls[c.callDepth-1].call.Name == "fail" {
		chained.Own = caller
	}
	// For these faults Puppet names only a place further out.
	var outer diag.Note
	switch d := c.takingDefault(); {
	case (err.Code == diag.NotUTF8 || err.Code == diag.BadRegexp) && c.at != nil:
		outer = diag.Note{Pos: c.at.pos(), Message: "that file, loaded"}
	case err.Code == diag.MissingKey && d != nil:
		outer = diag.Note{Pos: d.place.pos(), Message: "a parameter of " + d.name + ", defined"}
	}
	if outer.Pos.Known() && !hasPlace(chain, outer.Pos) {
		chain = slices.Insert(chain, 0, outer)
	}
	chained.Stack = slices.Concat(err.Stack, slices.DeleteFunc(chain, func(note diag.Note) bool { return hasPlace(err.Stack, note.Pos) }))
	return &chained
}

func hasPlace(notes []diag.Note, pos diag.Pos) bool {
	return slices.ContainsFunc(notes, func(note diag.Note) bool { return note.Pos == pos })
}

// takingDefault returns the innermost class or defined type that made a running call for a parameter's default, or nil.
func (c *compile) takingDefault() *definition {
	for _, a := range slices.Backward(c.calls[:c.callDepth]) {
		if s, ok := a.call.Scope.(*scope); ok && s.base.binding {
			return s.source
		}
	}
	return nil
}

func (c *compile) strayJump(stray *jump) *diag.Error {
	name := "next"
	if stray.isReturn {
		name = "return"
	}
	if c.callDepth > 1 && slices.ContainsFunc(c.calls[:c.callDepth-1], func(a *activation) bool {
		return a.call.Name == "call" || strings.HasSuffix(a.call.Name, "epp")
	}) {
		return diag.Decline("%s() out of a template or through call()", name)
	}
	return diag.Errorf(diag.Compile, "%s() has nothing to leave here", name)
}

// lineAt returns the text of a line of code. Data files may hold secrets, so theirs are not shown.
func (c *compile) lineAt(pos diag.Pos) (line string) {
	if !slices.ContainsFunc([]string{".pp", ".epp", ".erb", ".rb"}, func(ending string) bool { return strings.HasSuffix(pos.File, ending) }) {
		return ""
	}
	_ = diag.Catch(func() { // the error that is being explained matters more
		content, _ := c.files.Read(pos.File)
		if lines := strings.Split(content, "\n"); pos.Line <= len(lines) {
			line = strings.TrimSuffix(lines[pos.Line-1], "\r")
		}
	})
	return line
}

// chain lists the calls and the declarations that led to the fault, innermost first. Caller is
// where the nearest class made the first of them, if it made any.
func (c *compile) chain(fault diag.Pos) (chain []diag.Note, caller diag.Pos) {
	inClass := false
	add := func(at *place, what string) {
		if pos := at.pos(); at != nil && pos != fault && (len(chain) == 0 || chain[len(chain)-1].Pos != pos) {
			chain = append(chain, diag.Note{Pos: pos, Message: what})
			if !inClass {
				caller = pos
			}
		}
	}
	depth := c.callDepth
	for r := c.evaluating; len(chain) < maxChain; r = r.scope.resource {
		outermost := r == nil || r.scope == nil
		for ; depth > 0 && (outermost || c.calls[depth-1].place != r.cause) && len(chain) < maxChain; depth-- {
			if a := c.calls[depth-1]; a.call.Block == nil && !isDeclaration(a.call.Name) {
				add(a.place, a.call.Name+"(), called")
			}
		}
		if outermost {
			break
		}
		inClass = inClass || r.kind == classType
		if r.kind == classType && !r.likeResource {
			add(r.cause, "class "+r.definition.name+", included")
		} else {
			add(r.cause, fmt.Sprintf("%s, declared", r))
		}
	}
	return chain, caller
}

// faultyFunction names the Go function that panicked, which is all that a bug report needs.
func faultyFunction() string {
	counters := make([]uintptr, 64)
	frames := runtime.CallersFrames(counters[:runtime.Callers(2, counters)])
	name, panicked := "an unknown place", false
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if inRuntime := strings.HasPrefix(frame.Function, "runtime."); frame.Function == "runtime.gopanic" {
			panicked = true
		} else if panicked && !inRuntime {
			name, panicked = fmt.Sprintf("%s, line %d", frame.Function, frame.Line), false
		}
	}
	return name
}
