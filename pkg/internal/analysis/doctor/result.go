package doctor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/diag"
)

// Result is what became of a node.
type Result struct {
	gaps.Trail
	Err *diag.Error
	// Declined is why real Puppet had to compile the node, or nil.
	Declined *diag.Error
	// System is the node's stock system, if it is made up and could as well have another.
	System string
}

// failure tells one failure from another, whatever the node and the values are. It is "" for none.
func (r *Result) failure() string {
	if r.Err == nil {
		return ""
	}
	identity := fmt.Sprint(r.Err.Kind, r.Err.Pos, r.Err.Feature)
	for _, note := range r.Err.Notes {
		identity += note.Pos.String()
	}
	if len(r.Err.Stack) > 0 && strings.Contains(r.Err.Pos.File, "/functions/") { // it fails for its caller
		identity += r.Err.Stack[0].Pos.String()
	}
	if r.Err.Code != diag.WrongType {
		identity += string(r.Err.Code) + r.Err.Subject
	}
	if file := r.lastAtFailure(gaps.File); file != nil {
		identity += file.Path[0]
	}
	if r.Err.Code == "" && !r.Err.Pos.Known() {
		identity += r.Err.Message
	}
	return identity
}

func (r *Result) lastAtFailure(kind gaps.Kind) *gaps.Gap {
	for i, gap := range slices.Backward(r.Gaps) {
		if gap.Kind == kind && !slices.Contains(r.Files, gap.Path[0]) && gap.Pos.File == r.Err.Pos.File && gap.Pos.Line == r.Err.Pos.Line {
			return &r.Gaps[i]
		}
	}
	return nil
}

var functionFile = regexp.MustCompile(`/lib/puppet/(?:parser/)?functions/([\w/]+)\.rb$`)

// failedCall returns the Ruby function, or the unknown one, in which the compile failed; or nil.
// One that failed to load has no arguments yet.
func (r *Result) failedCall() *gaps.Gap {
	name := ""
	for _, place := range placesOf(r.Err) {
		if found := functionFile.FindStringSubmatch(place.File); found != nil {
			name = strings.ReplaceAll(found[1], "/", "::")
		}
	}
	if r.Err.Code == diag.UnknownFunction {
		name = r.Err.Subject
	}
	if last := len(r.Gaps) - 1; r.Failed && last >= 0 && r.Gaps[last].Kind == gaps.Call && (name == "" || name == r.Gaps[last].Path[0]) {
		return &r.Gaps[last]
	} else if name != "" {
		return &gaps.Gap{Kind: gaps.Call, Path: []string{name}}
	}
	return nil
}
