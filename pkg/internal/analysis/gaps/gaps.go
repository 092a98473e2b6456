// Package gaps follows one compile for the doctor: it notes what the code looked for and did not
// find, and makes missing keys up as they are met, so that one compile shows them all.
package gaps

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// Kind says what a Gap's Path holds.
type Kind string

// The kinds of gap.
const (
	Fact    Kind = "fact"    // "facts" or "trusted", and the way into it
	Key     Kind = "key"     // a Hiera key that was made up, and the way into its value
	Undef   Kind = "undef"   // a Hiera key that came to undef, and the way into what stands in for that
	File    Kind = "file"    // its path
	Call    Kind = "call"    // a function that failed or is stubbed
	DNS     Kind = "dns"     // the type of a question that had no answer
	Command Kind = "command" // a program that failed
)

// Gap is one thing that was not there.
type Gap struct {
	Kind Kind     `msgpack:"kind" redact:"safe"`
	Path []string `msgpack:"path" redact:"safe"`
	Pos  diag.Pos `msgpack:"pos" redact:"safe"`
	// Arguments are a Call's, as a stub matches them.
	Arguments string `msgpack:"arguments,omitempty"`
	// Selects is a key of the hash that an absent Fact was used as the key of.
	Selects string `msgpack:"selects,omitempty"`
}

// Request is what a batch tells each Recorder.
type Request struct {
	// MakeUp has missing keys made up. Those in Known get that value, in JSON; Trials ranks above it, by node.
	MakeUp bool                         `msgpack:"make_up,omitempty"`
	Known  map[string]string            `msgpack:"known,omitempty"`
	Trials map[string]map[string]string `msgpack:"trials,omitempty"`
	// Own has, by node, the keys that get a value where they come to undef. One that is "" is made up.
	Own map[string]map[string]string `msgpack:"own,omitempty"`
	// Brief spares a compile that met a secret the second one that its error's words would cost: it leaves them out.
	Brief bool `msgpack:"brief,omitempty"`
	// Files are those that are made up if they are absent, and so is any below one of Folders.
	Files   []string `msgpack:"files,omitempty"`
	Folders []string `msgpack:"folders,omitempty"`
}

// Trail is what a compile lacked.
type Trail struct {
	// Gaps has each once, in the order in which they were last met.
	Gaps []Gap `msgpack:"gaps,omitempty"`
	// Failed says that the compile failed in the Call that is the last of them.
	Failed bool `msgpack:"failed,omitempty"`
	// Keys are those that were made up, with their values in JSON.
	Keys  map[string]string `msgpack:"keys,omitempty" redact:"safe"`
	Files []string          `msgpack:"files,omitempty" redact:"safe"` // that were made up
	// Own are those of the request's that were used, likewise.
	Own map[string]string `msgpack:"own,omitempty" redact:"safe"`
	// Declared and Locations are engine.Result's.
	Declared  int             `msgpack:"declared,omitempty"`
	Locations map[string]bool `msgpack:"locations,omitempty" redact:"safe"`
	// Marks are those of the made-up values that the error quotes. Got and Wanted are the Subject and the Wanted of a WrongType.
	Marks  []string `msgpack:"marks,omitempty" redact:"safe"`
	Got    string   `msgpack:"got,omitempty" redact:"safe"`
	Wanted string   `msgpack:"wanted,omitempty" redact:"safe"`
	// Wordless says that the error is without its words: see Request.Brief.
	Wordless bool `msgpack:"wordless,omitempty"`
	// Whole and Outline are digests of the catalog's resources: with their parameters, and without.
	Whole   uint64 `msgpack:"whole,omitempty"`
	Outline uint64 `msgpack:"outline,omitempty"`
}

const (
	maxGaps  = 4000
	maxDepth = 16
	maxName  = 1024
)

// Recorder makes the Trail of one compile.
type Recorder struct {
	request   *Request
	node      string
	hashes    map[*value.Hash]Gap // those in facts and in made-up values, each with its place there
	met       map[string]met
	count     int
	latest    string // the key in met of the last that was noted
	keys, own map[string]string
	files     []string
	made      []*value.Hash // those of hashes that are in made-up values, in order
	failed    bool
}

type met struct {
	Gap
	order int
}

// Watch has a run watched.
func Watch(run *engine.Run, request *Request, node string) *Recorder {
	r := &Recorder{request: request, node: node, hashes: map[*value.Hash]Gap{}, met: map[string]met{}, keys: map[string]string{}, own: map[string]string{}}
	run.Host = watchedHost{run.Host, r}
	run.Gaps = func(facts, trusted *value.Hash) (function.Gaps, function.MissingKey) {
		r.follow(facts, Fact, []string{"facts"})
		r.follow(trusted, Fact, []string{"trusted"})
		if !request.MakeUp {
			return r, nil
		}
		return r, r.makeUp
	}
	return r
}

// Trail returns what was met on the way to a failure, which may be nil.
func (r *Recorder) Trail(failure *diag.Error) *Trail {
	all := make([]met, 0, len(r.met))
	for _, m := range r.met {
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b met) int { return a.order - b.order })
	trail := &Trail{Keys: r.keys, Own: r.own, Files: r.files, Failed: r.failed}
	if failure != nil {
		trail.Marks = types.Marks.FindAllString(failure.Subject+" "+failure.Message, -1)
		if failure.Code == diag.WrongType {
			trail.Got, trail.Wanted = failure.Subject, failure.Wanted
		}
	}
	for _, m := range all[max(0, len(all)-maxGaps):] {
		switch {
		case failure == nil && (m.Kind == Undef || m.Kind == Call):
		case m.Kind != Call || m.Pos.File == failure.Pos.File || len(trail.Marks) > 0 || r.failed && m.order == r.count:
			if failure == nil {
				m.Selects = "" // a text would have to be searched for secrets
			}
			trail.Gaps = append(trail.Gaps, m.Gap)
		}
	}
	return trail
}

// Wordless returns a failure with only its places and its code.
func Wordless(failure *diag.Error) *diag.Error {
	bare := *failure
	bare.Message, bare.Notes, bare.Stack = "", slices.Clone(bare.Notes), slices.Clone(bare.Stack)
	for _, notes := range [][]diag.Note{bare.Notes, bare.Stack} {
		for i := range notes {
			notes[i].Message = ""
		}
	}
	if bare.Code == diag.WrongType {
		bare.Subject, bare.Wanted = "", ""
	}
	return &bare
}

func (r *Recorder) note(kind Kind, at diag.Pos, path ...string) {
	if name := strings.Join(path, "\x00"); len(name) <= maxName {
		r.count++
		r.latest = string(kind) + name
		r.met[r.latest] = met{Gap{Kind: kind, Path: path, Pos: at}, r.count}
	}
}

func (r *Recorder) follow(v value.Value, kind Kind, path []string) {
	hash, ok := v.(*value.Hash)
	if !ok || len(path) > maxDepth {
		return
	}
	r.hashes[hash] = Gap{Kind: kind, Path: path}
	if kind != Fact {
		r.made = append(r.made, hash)
	}
	for _, entry := range hash.Entries() {
		if name, named := entry.Key.(value.String); named && entry.Value.Kind() == value.KindHash {
			r.follow(entry.Value, kind, append(slices.Clip(path), string(name)))
		}
	}
}

func (r *Recorder) makeUp(names []string, wanted []value.Type, at diag.Pos) value.Value {
	if len(names) == 0 {
		return nil
	}
	name := names[len(names)-1] // the most general
	text, known := r.request.Trials[r.node][name]
	for _, table := range []map[string]string{r.request.Known, r.keys} {
		if !known {
			text, known = table[name]
		}
	}
	if !known {
		example := types.Example(name, wanted...)
		if example == nil {
			return nil
		}
		text = types.ExampleJSON(example)
	}
	r.keys[name] = text
	r.note(Key, at, name)
	return r.read(text, Key, name)
}

// read returns a made-up value, and follows what the code looks for in it.
func (r *Recorder) read(text string, kind Kind, name string) value.Value {
	made, err := decode.JSON(text)
	diag.Check(err)
	made = types.FromExample(made)
	r.follow(made, kind, []string{name})
	return made
}

// Undef implements function.Gaps.
func (r *Recorder) Undef(key string, wanted func() []value.Type, at diag.Pos) value.Value {
	if !r.request.MakeUp {
		return nil
	}
	r.note(Undef, at, key)
	text, given := r.request.Own[r.node][key]
	text = cmp.Or(text, r.own[key])
	if !given {
		return nil
	} else if text == "" {
		text = types.ExampleJSON(types.Example(key, wanted()...))
	}
	r.own[key] = text
	return r.read(text, Undef, key)
}

// VariablePath returns the Path of a variable, which has dots for what is inside it. Any fact
// is a variable too. That of a class has none.
func VariablePath(name string) []string {
	name = strings.TrimPrefix(name, "::")
	path := strings.Split(strings.NewReplacer(`"`, "", "'", "").Replace(name), ".")
	if strings.Contains(name, "::") {
		return nil
	} else if path[0] == "facts" || path[0] == "trusted" {
		return path
	}
	return slices.Insert(path, 0, "facts")
}

// Variable implements function.Gaps.
func (r *Recorder) Variable(name string, at diag.Pos) {
	if !strings.ContainsAny(name, ".:") {
		r.note(Fact, at, "facts", name)
	} else if path := VariablePath(name); len(path) > 1 {
		r.note(Fact, at, path...)
	}
}

// Entry implements function.Gaps.
func (r *Recorder) Entry(in *value.Hash, key value.Value, at diag.Pos) {
	name, named := key.(value.String)
	if last := r.met[r.latest]; value.IsUndef(key) && in.Len() > 0 && last.Kind == Fact && last.Pos.File == at.File && last.Pos.Line == at.Line {
		first, _ := in.Entries()[0].Key.(value.String)
		last.Selects = string(first)
		r.met[r.latest] = last
	}
	if !named || name == "" {
		return
	}
	noteIn := func(outer Gap) { r.note(outer.Kind, at, append(slices.Clip(outer.Path), string(name))...) }
	if outer, followed := r.hashes[in]; followed {
		noteIn(outer)
		return
	}
	// A parameter holds a copy, so the last few that have the same keys may be the one.
	const few = 3
	var alike []*value.Hash
	for _, made := range r.made {
		if slices.EqualFunc(made.Entries(), in.Entries(), func(a, b value.Entry) bool { return value.Same(a.Key, b.Key) }) {
			alike = append(alike, made)
		}
	}
	for _, made := range alike[max(0, len(alike)-few):] {
		noteIn(r.hashes[made])
	}
}

// File implements function.Gaps.
func (r *Recorder) File(name string, at diag.Pos) (content string, found bool) {
	r.note(File, at, name)
	if !slices.Contains(r.request.Files, name) && !slices.ContainsFunc(r.request.Folders, func(folder string) bool { return strings.HasPrefix(name, folder+"/") }) {
		return "", false
	}
	if !slices.Contains(r.files, name) {
		r.files = append(r.files, name)
	}
	return FileContent(name), true
}

// FileContent makes up what a file holds.
func FileContent(name string) string {
	switch mark := types.Mark(path.Base(name)); {
	case paths.IsData(name):
		return "{}\n"
	case path.Ext(name) == ".pub":
		return "ssh-ed25519 " + mark + " " + types.MadeUp + "\n"
	default:
		return mark + "\n"
	}
}

// Call implements function.Gaps.
func (r *Recorder) Call(name string, args []value.Value, failed bool, at diag.Pos) {
	r.failed = failed
	text := engine.ArgumentText(args)
	if len(text) > maxName/2 {
		text = ""
	}
	r.count++
	r.met[name+"("+text] = met{Gap{Kind: Call, Path: []string{name}, Pos: at, Arguments: text}, r.count}
}

// watchedHost notes the questions that came to nothing.
type watchedHost struct {
	host.Host
	recorder *Recorder
}

func (h watchedHost) Resolve(ctx context.Context, record host.Record, name string) ([]string, error) {
	answers, err := h.Host.Resolve(ctx, record, name)
	if len(answers) == 0 {
		h.recorder.note(DNS, diag.Pos{}, string(record))
	}
	return answers, err
}

func (h watchedHost) Run(ctx context.Context, command host.Command) (host.Output, error) {
	output, err := h.Host.Run(ctx, command)
	if err != nil || output.Status != 0 {
		h.recorder.note(Command, diag.Pos{}, command.Args[0])
	}
	return output, err
}
