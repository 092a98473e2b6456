// Package secret marks the places where secrets enter a compile. There a first run
// takes note of them, and a second puts decoys in their place: see package redact.
package secret

import (
	"maps"
	"slices"
	"strconv"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/redact"
)

// A Watch serves the compiles of one job, one at a time. The zero Watch is that of
// a first run. A nil one is that of a run whose values may all be shown.
type Watch struct {
	// Met says that a secret has entered.
	Met bool

	reached   int             // counts the host's commands, files and variables that were read
	sensitive map[string]bool // the texts that became Sensitive in the first run
	failures  []diag.Pos      // where its compiles failed

	shape redact.Shape         // of the decoys, or 0 in the first run
	made  map[string]bool      // the decoys, which need none of their own
	clean map[value.Value]bool // the models that hold no text to replace
	first *Watch
}

// Decoys returns the Watch for a second run.
func (w *Watch) Decoys(shape redact.Shape) *Watch {
	return &Watch{shape: shape, first: w, sensitive: w.sensitive, made: map[string]bool{}, clean: map[value.Value]bool{}}
}

// Join adds the secrets that a compile has met under a first run's Watch of its own. Both are nil, or neither.
func (w *Watch) Join(other *Watch) {
	if w == nil {
		return
	}
	w.Met = w.Met || other.Met
	for text := range other.sensitive {
		w.NoteSensitive(text)
	}
}

// Shape returns that of the decoys, or 0 if the secrets are true.
func (w *Watch) Shape() redact.Shape {
	if w == nil {
		return 0
	}
	return w.shape
}

// Reach notes that a command, a file or a variable of the host was read.
func (w *Watch) Reach() {
	if w != nil {
		w.reached++
	}
}

// Reached counts the calls of Reach.
func (w *Watch) Reached() int {
	if w == nil {
		return 0
	}
	return w.reached
}

// Enter takes a value that was decrypted, or that a secret store gave.
func (w *Watch) Enter(v value.Value) value.Value {
	if w == nil {
		return v
	}
	w.Met = true
	if w.shape == 0 {
		return v
	}
	return w.replace(v, true, 0)
}

// Wrap takes a value that is about to become Sensitive.
func (w *Watch) Wrap(v value.Value) value.Value {
	if w != nil && w.shape == 0 {
		w.note(v, 0)
	}
	return w.Enter(v)
}

// Bind takes a value that code is about to get. It may be plain here, and become Sensitive later.
func (w *Watch) Bind(v value.Value) value.Value {
	if w == nil || w.shape == 0 || len(w.sensitive) == 0 {
		return v
	}
	return w.replace(v, false, 0)
}

// BindAll is Bind for each of some variables.
func (w *Watch) BindAll(variables []value.Value) {
	if w.Shape() != 0 {
		for i, v := range variables {
			variables[i] = w.Bind(v)
		}
	}
}

// NoteSensitive adds a text that became Sensitive.
func (w *Watch) NoteSensitive(text string) {
	if w.shape != 0 || len(text) < redact.Shortest {
		return
	}
	if w.sensitive == nil {
		w.sensitive = map[string]bool{}
	}
	w.sensitive[text] = true
}

// Sensitive lists the texts that became Sensitive in the first run.
func (w *Watch) Sensitive() []string { return slices.Collect(maps.Keys(w.sensitive)) }

// NoteFailure adds the error of a compile, which may be nil.
func (w *Watch) NoteFailure(failure *diag.Error) {
	if w != nil && failure != nil && !slices.Contains(w.failures, failure.Pos) {
		w.failures = append(w.failures, failure.Pos)
	}
}

// Failures lists where the first run failed.
func (w *Watch) Failures() []diag.Pos {
	if w.first != nil {
		return w.first.failures
	}
	return w.failures
}

// Excuses reports whether to pass over a value of the wrong type. A decoy may be
// what a type refuses, and a second run should get as far as the first.
func (w *Watch) Excuses(at diag.Pos) bool {
	return w.Shape() != 0 && !slices.Contains(w.first.failures, at)
}

// ExcusesCalls reports whether to pass over a function that fails, as one that checks a secret does on any decoy.
// That is the last resort, once no closer shape is left to try.
func (w *Watch) ExcusesCalls() bool { return w.Shape() == redact.Alike && len(w.first.failures) == 0 }

// Strayed reports whether a second run failed where the first did not.
func (w *Watch) Strayed() bool {
	return slices.ContainsFunc(w.failures, func(at diag.Pos) bool { return !slices.Contains(w.first.failures, at) })
}

// Repeated reports whether a second run failed just where the first did.
func (w *Watch) Repeated() bool { return !w.Strayed() && len(w.failures) == len(w.first.failures) }

func (w *Watch) note(v value.Value, depth int) {
	if depth > deepest {
		return
	}
	switch v := v.(type) {
	case value.String:
		w.NoteSensitive(string(v))
	case value.Int:
		w.NoteSensitive(strconv.FormatInt(int64(v), 10))
	case *value.Array:
		for _, item := range v.Items {
			w.note(item, depth+1)
		}
	case *value.Hash:
		for _, entry := range v.Entries() {
			w.note(entry.Value, depth+1)
		}
	}
}

// deepest ends the note of a value that holds itself, which must not fail the compile.
const deepest = 12

// replace gives v itself if it holds no secret, since Ruby may change a collection and others must see that.
func (w *Watch) replace(v value.Value, whole bool, depth int) value.Value {
	budget.CheckNesting(depth)
	model, _ := value.ModelOf(v)
	if model == nil || whole {
		return w.replaceAnew(v, whole, depth)
	}
	if w.clean[model] {
		return v
	}
	replaced := w.replaceAnew(v, whole, depth)
	w.clean[model] = replaced == v
	return replaced
}

func (w *Watch) replaceAnew(v value.Value, whole bool, depth int) value.Value {
	isSecret := func(text string) bool { return !w.made[text] && (whole || w.sensitive[text]) }
	switch v := v.(type) {
	case value.String:
		if isSecret(string(v)) {
			decoy := w.shape.Text(string(v))
			w.made[decoy] = true
			return v.Derived(decoy)
		}
	case value.Binary:
		if whole {
			return value.Binary(w.shape.Text(string(v)))
		}
	case value.Int:
		if isSecret(strconv.FormatInt(int64(v), 10)) {
			decoy := w.shape.Int(int64(v))
			w.made[strconv.FormatInt(decoy, 10)] = true
			return value.Int(decoy)
		}
	case value.Float:
		if whole {
			return value.Float(w.shape.Float(float64(v)))
		}
	case *value.Array:
		return w.replaceItems(v, whole, depth)
	case *value.Hash:
		return w.replaceEntries(v, whole, depth)
	case *value.Deferred:
		if whole && v.Args != nil {
			return &value.Deferred{Name: v.Name, Args: w.replaceItems(v.Args, whole, depth)}
		}
	case value.Rich, *value.Regexp:
		if whole {
			return value.String(w.shape.Text(value.Text(v)))
		}
	}
	return v
}

func (w *Watch) replaceItems(array *value.Array, whole bool, depth int) *value.Array {
	var items []value.Value // nil until one changes
	for i, item := range array.Items {
		if decoy := w.replace(item, whole, depth+1); differs(item, decoy) {
			if items == nil {
				items = slices.Clone(array.Items)
			}
			items[i] = decoy
		}
	}
	if items == nil {
		return array
	}
	return value.NewArray(items...)
}

func (w *Watch) replaceEntries(hash *value.Hash, whole bool, depth int) *value.Hash {
	var entries []value.Entry // nil until one changes
	for i, entry := range hash.Entries() {
		decoy := entry
		key, isText := entry.Key.(value.String)
		if whole && (w.shape == redact.Unlike || isText && w.shape.Key(string(key)) != string(key)) {
			decoy.Key = w.replace(entry.Key, whole, depth+1)
		}
		if decoy.Value = w.replace(entry.Value, whole, depth+1); differs(entry.Key, decoy.Key) || differs(entry.Value, decoy.Value) {
			if entries == nil {
				entries = slices.Clone(hash.Entries())
			}
			entries[i] = decoy
		}
	}
	if entries == nil {
		return hash
	}
	replaced := value.NewHash(len(entries))
	for _, entry := range entries {
		replaced.Put(entry.Key, entry.Value)
	}
	return replaced
}

// differs compares by identity, which not every rich value allows.
func differs(before, after value.Value) bool {
	if before == nil || before.Kind() >= value.KindType {
		return before != nil && after.Kind() != before.Kind()
	}
	return before != after
}
