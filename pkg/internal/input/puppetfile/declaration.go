package puppetfile

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/interp"
)

var titleForm = regexp.MustCompile(`^(?:(\w+)[-/])?(\w+)$`)

var (
	commonOptions = []string{"type", "source", "version", "install_path", "exclude_spec"}
	gitOptions    = []string{"git", "ref", "tag", "branch", "commit", "default_branch", "default_branch_override"}
	optionsOf     = map[Kind][]string{Git: gitOptions, Local: append([]string{"local"}, gitOptions...)}
)

// mod is the declaration of a module.
func (r *reader) mod(c interp.Call) {
	title := titleForm.FindStringSubmatch(c.Str(0))
	if title == nil {
		r.fail("%s is no name of a module: expected 'owner/name' or 'name'", r.Inspect(c.Args[0]))
	}
	m := Module{Owner: title[1], Name: title[2], Pos: r.place()}
	if first, twice := r.lines[m.Name]; twice {
		r.fail("the module %s is already listed at %s:%d", m.Name, path.Base(first.File), first.Line)
	}
	r.lines[m.Name] = m.Pos

	options, isHash := c.Args[len(c.Args)-1].(*interp.Hash)
	if !isHash {
		options = interp.NewHash(2)
		options.Set(interp.Symbol("type"), interp.Symbol(Forge))
		options.Set(interp.Symbol("version"), c.Arg(1))
	}
	given := map[string]interp.Value{}
	for key, v := range options.All() {
		if name, isSymbol := key.(interp.Symbol); isSymbol {
			given[string(name)] = v
		}
	}
	m.Folder = r.folderOf(m.Name, given["install_path"])
	m.Kind = r.kindOf(given)
	if m.Fault = r.faultOf(&m, options, len(c.Args)); m.Fault != nil {
		m.Kind = ""
	}
	switch m.Kind {
	case Git:
		r.gitOptions(&m, options, given)
	case Forge:
		if m.Latest = given["version"] == interp.Symbol("latest"); !m.Latest {
			m.Version = r.ToS(given["version"])
		}
	}
	r.modules = append(r.modules, m)
}

func (r *reader) folderOf(name string, installPath interp.Value) string {
	parent := r.folder
	if interp.Truthy(installPath) {
		parent = r.resolve(r.pathOf(installPath))
	}
	folder, inside := strings.CutPrefix(path.Join(parent, name), strings.TrimSuffix(r.root, "/")+"/")
	if !inside && interp.Truthy(installPath) { // r10k lets only moduledir lead outside
		r.fail("the module %s would lie outside the environment, at %s", name, folder)
	}
	return folder
}

// kindOf tries the kinds in r10k's order (module.rb). It returns "" if none fits.
func (r *reader) kindOf(given map[string]interp.Value) Kind {
	named := Kind(r.ToS(given["type"]))
	_, hasGit := given["git"]
	_, hasSVN := given["svn"]
	switch {
	case hasGit || named == Git:
		return Git
	case hasSVN || named == SVN:
		return SVN
	case interp.Truthy(given["local"]) || named == Local:
		return Local
	case named == Forge || named == Tarball:
		return named
	}
	return ""
}

// faultOf refuses what r10k refuses, and also the options that it only warns of:
// one that is misspelt would leave the module without its pin.
func (r *reader) faultOf(m *Module, options *interp.Hash, arguments int) error {
	var all, unknown []string
	for key, v := range options.All() {
		name, isSymbol := key.(interp.Symbol)
		all = append(all, r.Inspect(key))
		if name == "type" {
			all[len(all)-1] += " => " + r.Inspect(v)
		}
		if !isSymbol || !slices.Contains(commonOptions, string(name)) && !slices.Contains(optionsOf[m.Kind], string(name)) {
			unknown = append(unknown, r.Inspect(key))
		}
	}
	switch {
	case arguments > 2:
		return errors.New("r10k takes a version or options, but not both")
	case m.Kind == "":
		return fmt.Errorf("r10k knows no kind of module with the options %s: give a Forge's version by itself, or :git, :local or :type", strings.Join(all, ", "))
	case m.Kind == SVN || m.Kind == Tarball:
		return nil
	case len(unknown) > 0:
		return fmt.Errorf("a %s module has no option %s", m.Kind, strings.Join(unknown, " or "))
	case m.Kind == Forge && m.Owner == "":
		return fmt.Errorf("a module from the Forge needs its owner, as in 'owner/%s'", m.Name)
	}
	return nil
}

// gitOptions reads them in their order, since of several that mean the same the last counts (util/setopts.rb).
func (r *reader) gitOptions(m *Module, options *interp.Hash, given map[string]interp.Value) {
	text := func(v interp.Value) string {
		if !interp.Truthy(v) {
			return ""
		}
		return r.ToS(v)
	}
	for key, v := range options.All() {
		switch key.(interp.Symbol) {
		case "git", "source":
			m.Source = text(v)
		case "ref", "tag", "branch", "commit", "version":
			m.Version = text(v)
			if m.ControlBranch = v == interp.Symbol("control_branch"); m.ControlBranch {
				m.Version = ""
			}
		}
	}
	for _, name := range []string{"default_branch_override", "default_branch"} {
		if reference := text(given[name]); reference != "" {
			m.Fallbacks = append(m.Fallbacks, reference)
		}
	}
}
