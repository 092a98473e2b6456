// Package puppetfile reads a Puppetfile as r10k 5 does, and gets the modules that it lists.
package puppetfile

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/host/local"
	_ "troupe/pkg/internal/ruby/core" // a Puppetfile may use any of Ruby's methods
	"troupe/pkg/internal/ruby/interp"
	_ "troupe/pkg/internal/ruby/stdlib" // and read files and variables
	"troupe/pkg/internal/ruby/syntax"
	"troupe/pkg/internal/source"
	"troupe/pkg/snapshot"
)

const (
	defaultFolder = "modules"
	readLimit     = 10 * time.Second
	// evalFile is Ruby's name for code that is evaluated without one.
	evalFile = "(eval)"
)

var publicForge = regexp.MustCompile(`^(https?://)?forge(api)?\.puppet(labs)?\.com/?$`)

// Parse runs the Puppetfile at a path of the code. It can read that code's files, and the
// variables that outside gives. It can do nothing else: a command would see the working
// tree, which need not be this code.
func Parse(ctx context.Context, code *snapshot.Snapshot, file string, outside host.Host) (modules []Module, err error) {
	interrupted := budget.Guard(ctx, func(ctx context.Context) { modules, err = evaluate(ctx, code, file, outside) })
	return modules, cmp.Or(interrupted, err)
}

func evaluate(ctx context.Context, code *snapshot.Snapshot, file string, outside host.Host) ([]Module, error) {
	text, err := code.ReadFile(file)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	r := &reader{root: path.Dir(file), lines: map[string]diag.Pos{}, host: variablesOf{local.Sandbox(), outside}}
	r.files = source.NewReader(source.NewTree(code, source.NewCache(0)), r.host, nil, nil)
	r.VM = interp.New(interp.Config{Budget: budget.New(ctx), Embedder: r, Loader: r})
	r.folder = r.resolve(defaultFolder)
	failure := diag.Catch(func() {
		r.Protect(func() { r.run(file, string(text)) })
	})
	if failure != nil {
		return nil, r.explain(failure.At(diag.Pos{File: file}))
	}
	for i := range r.modules {
		if m := &r.modules[i]; m.Kind == Forge && !publicForge.MatchString(r.forge) {
			m.Source = r.forge
		}
	}
	return r.modules, nil
}

// variablesOf is a host that passes on nothing but another's variables.
type variablesOf struct {
	host.Host
	outside host.Host
}

func (v variablesOf) Getenv(name string) (string, bool, error) { return v.outside.Getenv(name) }

// reader is the state of one Puppetfile, and the world that its Ruby sees.
type reader struct {
	*interp.VM
	files *source.Reader
	host  host.Host

	root, folder, forge string
	modules             []Module
	lines               map[string]diag.Pos // of each module, by its name
	evaluatedAt         diag.Pos            // the line that evaluates the running code, if that has no file
}

func (r *reader) Files() *source.Reader { return r.files }
func (r *reader) Host() host.Host       { return r.host }

// CurrentFolder is that of `r10k puppetfile install`.
func (r *reader) CurrentFolder() string { return r.root }

func (r *reader) Folders() []string     { return nil }
func (r *reader) Installed(string) bool { return false }

func (r *reader) Load(file string) *interp.Program {
	text, err := r.files.Read(file)
	if err != nil {
		return nil
	}
	return compile(file, text)
}

func compile(file, text string) *interp.Program {
	tree, err := syntax.Parse(text)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		panic(diag.Errorf(diag.Input, "cannot parse it: %s", fault.Message).At(diag.Pos{File: file, Line: fault.Line}))
	}
	return interp.Compile(tree)
}

// run evaluates the Puppetfile in an object that has r10k's declarations (module_loader/puppetfile/dsl.rb).
func (r *reader) run(file, text string) {
	self := r.NewObject(interp.ObjectClass, nil)
	class := r.SingletonClass(self)
	declare := func(name string, most int, declaration func(interp.Call)) {
		r.DefineMethod(class, name, 1, most, func(c interp.Call) interp.Value {
			declaration(c)
			return nil
		})
	}
	declare("mod", 3, r.mod)
	declare("forge", 1, func(c interp.Call) { r.forge = c.Str(0) })
	declare("moduledir", 1, func(c interp.Call) { r.folder = r.resolve(r.pathOf(c.Args[0])) })
	declare("exclusion", 1, func(interp.Call) {}) // librarian-puppet's, which r10k passes over
	declare("method_missing", interp.Many, func(c interp.Call) {
		interp.Raise(interp.NoMethodError, "r10k has no declaration '%s'", r.ToS(c.Args[0]))
	})
	r.DefineMethod(class, "eval", 1, 4, func(c interp.Call) interp.Value { return r.eval(c, c.Arg(1), c.Arg(2)) })
	r.DefineMethod(class, "instance_eval", 0, 3, func(c interp.Call) interp.Value {
		if len(c.Args) == 0 {
			return c.Super()
		}
		return r.eval(c, nil, c.Arg(1))
	})
	r.RunIn(compile(file, text), interp.Binding{File: file, Self: self, Nesting: []*interp.Class{class}})
}

// eval runs a string, which is how one Puppetfile takes in another.
func (r *reader) eval(c interp.Call, binding, named interp.Value) interp.Value {
	text, file, before := c.Str(0), evalFile, r.evaluatedAt
	if binding == nil {
		binding = c.Send(c.Self, "binding")
	}
	if named != nil {
		file = r.ToS(named)
	}
	r.evaluatedAt = r.place()
	compile(file, text) // for the place of a syntax error
	result := r.Eval(binding, interp.Text{Source: text, File: file, Line: 1})
	r.evaluatedAt = before
	return result
}

// place is the running line, or the nearest one that is in a file.
func (r *reader) place() diag.Pos {
	if pos := r.Pos(); pos.File != evalFile {
		return pos
	}
	return r.evaluatedAt
}

func (r *reader) fail(format string, args ...any) {
	panic(diag.Errorf(diag.Input, format, args...).At(r.Pos()))
}

func (r *reader) pathOf(v interp.Value) string {
	if r.MethodOf(v, "to_path") != nil {
		v = r.Send(v, "to_path")
	}
	return r.ToStr(v).Text()
}

func (r *reader) resolve(folder string) string {
	if path.IsAbs(folder) {
		return path.Clean(folder)
	}
	return path.Join(r.root, folder)
}

var (
	optionLine    = regexp.MustCompile(`^\s*(:\w+\s*=>|\w+:\s)`)
	continuedLine = regexp.MustCompile(`[,({\\]\s*(#.*)?\s*$`)
	emptyLine     = regexp.MustCompile(`^\s*(#.*)?\s*$`)
)

// explain puts a failure in the terms of the Puppetfile's author.
func (r *reader) explain(failure *diag.Error) *diag.Error {
	switch {
	case failure.Pos.File == evalFile:
		return diag.Errorf(failure.Kind, "on line %d of the text that is evaluated here: %s", failure.Pos.Line, failure.Message).At(r.evaluatedAt)
	case r.lacksComma(failure.Pos):
		return diag.Errorf(diag.Input, "a comma is missing before this option").At(failure.Pos)
	case failure.Wanted != "":
		return diag.Errorf(diag.Refused, "a Puppetfile may not %s %s", failure.Wanted, failure.Subject).At(failure.Pos)
	}
	return failure
}

// lacksComma reports whether a line begins with an option that nothing joins to its module.
// Ruby takes `:tag => 'v1'` by itself for a pattern match, and fails only when it gets there.
func (r *reader) lacksComma(at diag.Pos) bool {
	var text string
	if diag.Catch(func() { text, _ = r.files.Read(at.File) }) != nil { // without the text there is no hint
		return false
	}
	lines := strings.Split(text, "\n")
	if at.Line < 2 || at.Line > len(lines) || !optionLine.MatchString(lines[at.Line-1]) {
		return false
	}
	above := slices.DeleteFunc(lines[:at.Line-1], emptyLine.MatchString)
	return len(above) > 0 && !continuedLine.MatchString(above[len(above)-1])
}
