// Package puppetfile reads a Puppetfile, and gets the modules that it lists.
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
	_ "troupe/pkg/internal/ruby/core" // a Puppetfile may use any of Ruby's methods
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/ruby/syntax"
)

// Kind says where a module comes from.
type Kind string

// The kinds of module.
const (
	Forge Kind = "forge"
	Git   Kind = "git"
	Local Kind = "local" // it is part of the repository
	Other Kind = "other" // such as svn; it must be skipped or replaced
)

// Module is one line of a Puppetfile.
type Module struct {
	Owner, Name string
	Pos         diag.Pos
	Kind        Kind
	// Folder is where it is deployed, relative to the environment.
	Folder string
	// Source is the address of the repository, or of a Forge other than the public one.
	Source string
	// Version is the release or the reference. Without one, it is the latest or the default branch.
	Version string
	// ControlBranch says that the reference is the name of the environment's branch.
	ControlBranch bool
	// DefaultBranch is used if the repository lacks the reference.
	DefaultBranch string
}

const (
	defaultFolder = "modules"
	readLimit     = 10 * time.Second
)

var (
	titleForm   = regexp.MustCompile(`^(?:(\w+)[-/])?(\w+)$`)
	publicForge = regexp.MustCompile(`^(https?://)?forge(api)?\.puppet(labs)?\.com/?$`)
)

// Parse runs a Puppetfile, which can reach nothing outside itself. File names it in errors.
func Parse(ctx context.Context, file, text string) ([]Module, error) {
	tree, err := syntax.Parse(text)
	if err != nil {
		return nil, diag.From(diag.Input, errors.New("cannot parse it: "+err.Error())).At(diag.Pos{File: file})
	}
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	r := &reader{VM: interp.New(interp.Config{Budget: budget.New(ctx)}), root: path.Dir(file), folder: defaultFolder}
	failure := diag.Catch(func() {
		main := r.SingletonClass(r.Main())
		r.DefineMethod(main, "mod", 1, 3, r.mod)
		r.DefineMethod(main, "forge", 1, 1, func(c interp.Call) interp.Value { r.forge = c.Str(0); return c.Self })
		r.DefineMethod(main, "moduledir", 1, 1, func(c interp.Call) interp.Value { r.folder = c.Str(0); return c.Self })
		r.Protect(func() { r.Run(interp.Compile(tree), file) })
	})
	if failure != nil {
		return nil, failure.At(diag.Pos{File: file})
	}
	for i := range r.modules {
		if m := &r.modules[i]; m.Kind == Forge && !publicForge.MatchString(r.forge) {
			m.Source = r.forge
		}
	}
	return r.modules, nil
}

type reader struct {
	*interp.VM
	root, folder, forge string
	modules             []Module
}

func (r *reader) fail(format string, args ...any) {
	panic(diag.Errorf(diag.Input, format, args...).At(r.Pos()))
}

func (r *reader) mod(c interp.Call) interp.Value {
	title := titleForm.FindStringSubmatch(r.ToS(c.Args[0]))
	if title == nil {
		r.fail("%s is no name of a module: expected 'owner/name' or 'name'", r.Inspect(c.Args[0]))
	}
	options := r.options(c.Args[1:])
	m := Module{Owner: title[1], Name: title[2], Pos: r.Pos(), Kind: Other, DefaultBranch: options["default_branch"]}
	switch kind := strings.TrimPrefix(options["type"], ":"); {
	case options["local"] == "true":
		m.Kind = Local
	case options["git"] != "" || kind == "git":
		m.Kind, m.Source = Git, cmp.Or(options["git"], options["source"])
		m.Version = cmp.Or(options["commit"], options["tag"], options["branch"], options["ref"], options["version"])
		if m.ControlBranch = m.Version == ":control_branch"; m.ControlBranch {
			m.Version = ""
		}
	case kind == "forge" || kind == "" && options["svn"]+options["path"]+options["github_tarball"] == "":
		if m.Kind, m.Version = Forge, options["version"]; m.Version == ":latest" {
			m.Version = ""
		}
		if m.Owner == "" {
			r.fail("the Forge module %s needs its owner, as in 'owner/%[1]s'", m.Name)
		}
	}
	m.Folder = path.Join(cmp.Or(options["install_path"], r.folder), m.Name)
	if _, given := options["install_path"]; given && options["install_path"] == "" {
		m.Folder = m.Name
	}
	if m.Folder = strings.TrimPrefix(m.Folder, r.root+"/"); path.IsAbs(m.Folder) || strings.HasPrefix(m.Folder, "../") {
		r.fail("the module %s would lie outside the environment, at %s", m.Name, m.Folder)
	}
	if first := slices.IndexFunc(r.modules, func(other Module) bool { return other.Folder == m.Folder }); first >= 0 {
		r.fail("the module %s is already listed on line %d", m.Name, r.modules[first].Pos.Line)
	}
	r.modules = append(r.modules, m)
	return c.Self
}

// options gives mod's arguments as text, in which a symbol keeps its colon.
func (r *reader) options(args []interp.Value) map[string]string {
	text := func(v interp.Value) string {
		if symbol, ok := v.(interp.Symbol); ok {
			return ":" + string(symbol)
		}
		return r.ToS(v)
	}
	options := map[string]string{}
	for _, arg := range args {
		hash, ok := arg.(*interp.Hash)
		if !ok {
			options["version"] = text(arg)
			continue
		}
		for key, v := range hash.All() {
			options[r.ToS(key)] = text(v)
		}
	}
	return options
}
