package eval

import (
	"maps"
	"regexp"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/loader"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/syntax"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/regex"
)

// mainManifest is the code that every node runs, with all that it defines.
type mainManifest struct {
	class       *definition // the class without a name, whose body is the files' statements
	files       []*file
	definitions []*definition
	named       map[definitionKey]*definition
	patterns    []*definition // the node blocks with a regular expression
	matcher     regex.List    // their expressions
	hasNodes    bool
	functions   map[string]declaration[*syntax.Function]
	aliases     map[string]declaration[*syntax.TypeAlias]
}

// declaration is a function or a type alias, in its file.
type declaration[T syntax.Node] struct {
	node T
	file *loader.Manifest
}

func (c *compile) mainManifest() *mainManifest {
	return c.program.main.Get(c.files, func() *mainManifest {
		m := &mainManifest{
			class:     newDefinition(classKind, ""),
			named:     map[definitionKey]*definition{},
			functions: map[string]declaration[*syntax.Function]{},
			aliases:   map[string]declaration[*syntax.TypeAlias]{},
		}
		for _, path := range c.program.loader.MainFiles(c.files) {
			if f := c.loadFile(loader.Place{Path: path}); f != nil {
				m.add(f)
				c.checkOwnNames(f)
			}
		}
		checkDuplicates(m.definitions)
		m.class.translated.Do(func() { m.class.unit = c.program.translateMain(m.files) })
		m.class.ready.Store(true)
		return m
	})
}

func (m *mainManifest) add(f *file) {
	m.files = append(m.files, f)
	m.definitions = append(m.definitions, f.definitions...)
	maps.Copy(m.named, f.named)
	for _, d := range f.definitions {
		m.hasNodes = m.hasNodes || d.kind == nodeKind
		if d.pattern != nil {
			m.patterns = append(m.patterns, d)
			m.matcher.Add(d.pattern)
		}
	}
	for _, node := range f.Definitions {
		switch node := node.(type) {
		case *syntax.Function:
			declareOnce(m.functions, node.Name, node, f.Manifest)
		case *syntax.TypeAlias:
			declareOnce(m.aliases, node.Name, node, f.Manifest)
		}
	}
}

// checkOwnNames stops at a function or an alias of the main manifest that has the name of one of Puppet's.
func (c *compile) checkOwnNames(f *file) {
	for _, node := range f.Definitions {
		switch node := node.(type) {
		case *syntax.Function:
			name := className(node.Name)
			if _, builtin := c.program.services.Function(name).(function.Transparent); builtin || intrinsics[name] != nil {
				newPlace(f.Manifest, node).decline("a function of the main manifest that replaces the built-in %s()", name)
			}
		case *syntax.TypeAlias:
			switch name := className(node.Name); {
			case name == "error": // Puppet loads this one like a module's, and so lets it be replaced
				newPlace(f.Manifest, node).decline("a type alias that replaces the built-in Error")
			case types.Named(name) != nil || name == "node" || restype.Builtin(name, c.Settings().Release) != nil:
				newPlace(f.Manifest, node).failf("%s is one of Puppet's own types, and cannot be defined again", node.Name)
			}
		}
	}
}

func declareOnce[T syntax.Node](table map[string]declaration[T], name string, node T, file *loader.Manifest) {
	if earlier, found := table[className(name)]; found {
		panic(newPlace(file, node).errorf("'%s' is defined twice", name).
			WithNote(newPlace(earlier.file, earlier.node).pos(), "it is first defined here"))
	}
	table[className(name)] = declaration[T]{node, file}
}

func (f *file) defineNode(node *syntax.NodeDef, host syntax.Node, release settings.Release) {
	switch host := host.(type) {
	case *syntax.String:
		f.define(nodeKind, strings.ToLower(host.Value), node, nil, node.Body)
	case *syntax.Regexp:
		pattern, err := regex.Compile(host.Source, 0)
		if err != nil {
			panic(newPlace(f.Manifest, host).locate(diag.From(diag.Compile, err)))
		}
		f.define(nodeKind, patternName(pattern, release), node, nil, node.Body).pattern = pattern
	default:
		f.define(nodeKind, "default", node, nil, node.Body)
	}
}

var (
	notInNodeName = regexp.MustCompile(`[^-\w:.]`)
	specialGroup  = regexp.MustCompile(`\(\?[^)]*\)`)
	spelledOut    = strings.NewReplacer("(", "LP", "?", "QU", "<", "LT", ">", "GT", "!", "EX", "=", "EQ", ")", "RP")
)

// patternName is the name that Puppet makes up for a node block with a regular expression.
// Since 8.9 it spells out the signs of (?…) groups, until 8.28.1 in capitals.
func patternName(pattern *regex.Regexp, release settings.Release) string {
	source := strings.ToLower(pattern.Source())
	if release.Since(8, 9, 0) {
		source = specialGroup.ReplaceAllStringFunc(source, spelledOut.Replace)
	}
	if release.Since(8, 28, 1) {
		source = strings.ToLower(source)
	}
	return "__node_regexp__" + strings.TrimLeft(notInNodeName.ReplaceAllString(source, ""), ".")
}

// checkFoundAgain fails where Puppet loses a block that it has chosen. It looks the block
// up by its name in lower case, and failing that takes the name for a node's.
func (m *mainManifest) checkFoundAgain(block *definition) {
	name := strings.ToLower(block.name)
	if name == block.name {
		return
	}
	switch found, _ := m.blockNamed(name); found {
	case block:
	case nil:
		block.place.failf("Puppet from 8.9 to 8.28.0 cannot use a node pattern with a (?…) group; other releases can")
	default:
		block.place.decline("a node pattern with a (?…) group, for which Puppet runs another node block")
	}
}

func (m *mainManifest) blockNamed(name string) (*definition, *match) {
	if d := m.named[definitionKey{nodeKind, name}]; d != nil {
		return d, nil
	}
	if at := m.matcher.First(name); at >= 0 {
		d := m.patterns[at]
		return d, &match{subject: name, pattern: d.pattern, groups: d.pattern.Find(name, 0)}
	}
	return nil, nil
}

// nodeBlock returns the block for a node, with the match if a pattern chose it.
func (m *mainManifest) nodeBlock(node string) (*definition, *match) {
	for _, name := range []string{strings.ToLower(node), "default"} {
		if block, matched := m.blockNamed(name); block != nil {
			m.checkFoundAgain(block)
			return block, matched
		}
	}
	panic(diag.Errorf(diag.Compile, "no node block matches '%s', and there is no default one", node))
}
