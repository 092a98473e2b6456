package hiera

import (
	"fmt"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/secret"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/redact"
)

// Explanation tells how one key was looked up. While secrets are watched, it shows no value that becomes Sensitive.
type Explanation struct {
	Key       string
	Merge     string
	ConvertTo string // or ""
	Steps     []Step
	Found     bool
	Failed    bool // the lookup failed the compile
	Value     string

	secrets *secret.Watch
}

// Step is the answer of one location.
type Step struct {
	Layer, Level, Location string
	Outcome                Outcome
	Value                  string // if it was found
}

// Outcome is what a location had for a key.
type Outcome string

// The outcomes.
const (
	NoFile Outcome = "no such file"
	NoKey  Outcome = "no such key"
	Found  Outcome = "found"
)

// Explain looks up key as lookup(key) would from scope, and tells how. It fails where that would.
func Explain(c function.Compile, scope function.Scope, key string) *Explanation {
	s := sessionOf(c)
	s.explain(&query{scope: scope, legacy: s.calling}, key, nil)
	return s.explained[len(s.explained)-1]
}

// Watch has the compile's own lookups of key explained, each with the merge and
// the variables that it has. The function that it returns gives those made so far, without repeats.
func Watch(c function.Compile, key string) (explained func() []string) {
	s := sessionOf(c)
	s.watched = key
	return func() (texts []string) {
		for _, e := range s.explained {
			if text := e.String(); !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
		return texts
	}
}

func (s *session) explain(q *query, key string, merge value.Value) value.Value {
	e := &Explanation{Key: key, Failed: true, secrets: s.compile.Secrets()}
	s.explained = append(s.explained, e)
	s.optionsFor(q, parseKey(key).module) // the lookups that this may make are not the key's
	s.explanation = e
	defer func() { s.explanation = nil }()
	found := s.find(q, key, merge)
	if e.Failed, e.Found = false, found != nil; e.Found {
		e.Value = e.show(found)
	}
	return found
}

func (e *Explanation) show(v value.Value) string {
	if e.secrets != nil && strings.Contains(e.ConvertTo, "Sensitive") {
		return redact.Mask
	}
	return value.Inspect(e.secrets.Bind(v))
}

func (e *Explanation) noteOptions(depth int, how *strategy, options *keyOptions) {
	if e == nil || depth > 0 {
		return
	}
	e.Merge = mergeNames[how.kind]
	if len(options.convertTo) > 0 {
		e.ConvertTo = value.Text(options.convertTo[0])
	}
}

func (e *Explanation) noteAnswer(l *resolvedLevel, place *location, found *datum) {
	step := Step{Layer: l.layer.name, Level: l.name, Location: l.describe(place), Outcome: NoKey}
	if l.layer.config.module != "" {
		step.Layer = "module " + step.Layer
	}
	if found != nil {
		step.Outcome, step.Value = Found, e.show(found.value)
	} else if !place.exists {
		step.Outcome = NoFile
	}
	e.Steps = append(e.Steps, step)
}

func (e *Explanation) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s (merge: %s)\n", e.Key, e.Merge)
	for i, step := range e.Steps {
		if i == 0 || step.Layer != e.Steps[i-1].Layer {
			fmt.Fprintf(&text, "  %s\n", step.Layer)
		}
		fmt.Fprintf(&text, "    %s: %s: %s\n", step.Level, step.Location, strings.TrimSpace(string(step.Outcome)+" "+step.Value))
	}
	if e.ConvertTo != "" {
		fmt.Fprintf(&text, "  converted to %s\n", e.ConvertTo)
	}
	if e.Failed {
		return text.String() + "  failed\n"
	}
	if !e.Found {
		return text.String() + "  not found\n"
	}
	return text.String() + "  result: " + e.Value + "\n"
}
