package hiera

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/source"
)

// config is a hiera.yaml that has been checked. All compiles share it.
type config struct {
	path     string // "" if there is no such file
	module   string // "" outside a module
	version  int64
	levels   []level
	defaults []level   // default_hierarchy
	merge    *strategy // what version 3 puts in place of a hash merge, or nil
}

// level is one entry of a hierarchy, before interpolation.
type level struct {
	name      string
	kind      string // one of backendKinds
	function  string
	datadir   string
	locator   string // one of locators, or "" for a backend that needs no location
	locations []string
	extension string // that paths get if they lack it
	options   *value.Hash
}

const (
	dataHash   = "data_hash"
	lookupKey  = "lookup_key"
	dataDig    = "data_dig"
	hiera3     = "hiera3_backend"
	v4DataHash = "v4_data_hash"
)

var (
	backendKinds = []string{dataHash, lookupKey, dataDig, hiera3, v4DataHash}
	locators     = []string{"path", "paths", "glob", "globs", "uri", "uris", "mapped_paths"}
)

// schema builds a Struct from members in which ? marks an optional key and S a non-empty string.
func schema(members string) func() value.Type {
	return sync.OnceValue(func() value.Type {
		text := regexp.MustCompile(`(\w+)\? =>`).ReplaceAllString(members, "Optional['$1'] =>")
		return types.MustParse("Struct[{" + regexp.MustCompile(`\bS\b`).ReplaceAllString(text, "String[1]") + "}]")
	})
}

const (
	backendMembers = `data_hash? => S, lookup_key? => S, data_dig? => S, datadir? => S,
		options? => Hash[Pattern[/\A[A-Za-z](:?[0-9A-Za-z_-]*[0-9A-Za-z])?\z/], Data]`
	hierarchyType = `Array[Struct[{name => S, hiera3_backend? => S, v4_data_hash? => S, path? => S, paths? => Array[S, 1],
		glob? => S, globs? => Array[S, 1], uri? => S, uris? => Array[S, 1], mapped_paths? => Array[S, 3, 3], ` + backendMembers + `}]]`
)

var version5Schema = schema(`version => Integer[5, 5], defaults? => Struct[{` + backendMembers + `}],
	hierarchy? => ` + hierarchyType + `, plan_hierarchy? => ` + hierarchyType + `, default_hierarchy? => ` + hierarchyType)

// configReader turns one file into a config.
type configReader struct {
	*config
	files    *source.Reader
	settings *settings.Settings
	root     string
	global   bool
}

// read fills in the config from its file, or as Puppet's default if it has none.
func (r configReader) read() {
	top := hashOf("version", value.Int(5))
	if r.path != "" {
		parsed, err := yamlParser.Parse(r.files, r.path)
		diag.Check(err)
		var isHash bool
		if top, isHash = parsed.root.(*value.Hash); !isHash {
			r.warn("this is no YAML hash, so Hiera 3's default configuration stands in for it")
		}
	}
	r.version = 3
	if version := top.Field("version"); value.Truthy(version) {
		number, _ := version.(value.Int)
		r.version = int64(number)
	}
	switch r.version {
	case 5:
		r.readVersion5(top.Copy(2))
	case 4:
		r.readVersion4(top.Copy(2))
	case 3:
		r.readVersion3(top.Copy(5))
	default:
		r.fail(0, "the version of hiera.yaml must be the number 5, 4 or 3")
	}
}

func (r configReader) fail(line int, format string, args ...any) {
	failAt(diag.Pos{File: r.path, Line: line}, format, args...)
}

func (r configReader) warn(message string) {
	r.files.WarnOnce(diag.Warning{Level: diag.Warn, Pos: diag.Pos{File: r.path}, Message: message})
}

func (r configReader) deprecate(message string) {
	if r.settings.Strict != settings.StrictOff {
		r.warn(message)
	}
}

func (r configReader) assert(t value.Type, v value.Value) {
	if !t.Instance(v) {
		diag.Failf("%s is not valid: it %s", r.path, types.Mismatch(t, v))
	}
}

// lineMatching finds the line to blame as Puppet does: the nth that matches
// outside a comment, or else the last that does.
func lineMatching(files *source.Reader, file, pattern string, nth int) (found int) {
	content, _ := files.Read(file)
	re := regexp.MustCompile(pattern)
	for i, line := range strings.Split(content, "\n") {
		if line, _, _ = strings.Cut(line, "#"); nth > 0 && re.MatchString(line) {
			found, nth = i+1, nth-1
		}
	}
	return found
}

func (r configReader) line(pattern string, nth int) int {
	return lineMatching(r.files, r.path, pattern, nth)
}

func quoteMeta(text string) string { return regexp.QuoteMeta(strings.ToValidUTF8(text, "")) }

func (r configReader) checkNames(levels []level) {
	for i, l := range levels {
		if slices.ContainsFunc(levels[:i], func(earlier level) bool { return earlier.name == l.name }) {
			r.fail(r.line(`\s+name:\s+['"]?`+quoteMeta(l.name)+`(\W|$)`, 2), "two levels of the hierarchy have the name '%s'", l.name)
		}
	}
}

func (r configReader) readVersion5(top *value.Hash) {
	setDefault(top, "defaults", hashOf(dataHash, value.String("yaml_data")))
	common := hashOf("name", value.String("Common"))
	common.PutField("path", value.String("common.yaml"))
	setDefault(top, "hierarchy", value.NewArray(common))
	r.assert(version5Schema(), top)
	defaults := top.Field("defaults").(*value.Hash)
	r.oneOf(defaults, backendKinds, "defaults")
	r.checkOptions(defaults, "defaults")
	hierarchy := func(name string) []level {
		entries := list(top.Field(name))
		levels := make([]level, len(entries))
		for i, entry := range entries {
			levels[i] = r.level(entry.(*value.Hash), defaults)
		}
		return levels
	}
	r.levels = hierarchy("hierarchy")
	hierarchy("plan_hierarchy")
	if top.Field("default_hierarchy") != nil && r.module == "" {
		r.fail(r.line(`(^|\s)default_hierarchy:`, 1), "only a module may have a default_hierarchy")
	}
	r.defaults = hierarchy("default_hierarchy")
	r.checkNames(r.levels)
	r.checkNames(r.defaults)
}

func (r configReader) level(entry, defaults *value.Hash) level {
	l := level{name: field(entry, "name")}
	what := "the level '" + l.name + "'"
	if l.kind = r.oneOf(entry, backendKinds, what); l.kind != "" {
		l.function = field(entry, l.kind)
	} else if l.kind = r.oneOf(defaults, backendKinds, what); l.kind != "" {
		l.function = field(defaults, l.kind)
	} else {
		r.fail(0, "%s needs a data_hash, a lookup_key or a data_dig, as the defaults have none", what)
	}
	if l.kind == hiera3 && (!r.global || l.function == "yaml" || l.function == "json" || l.function == "hocon") {
		r.fail(r.line(`\shiera3_backend:`, 1), "hiera3_backend is only for the global layer, and not for yaml, json or hocon")
	}
	l.locator = r.oneOf(entry, locators, what)
	l.locations = texts(entry.Field(l.locator))
	r.checkOptions(entry, what)
	l.options, _ = firstSet(entry.Field("options"), defaults.Field("options")).(*value.Hash)
	l.datadir = join(r.root, value.Text(firstSet(entry.Field("datadir"), defaults.Field("datadir"), value.String("data"))))
	return l
}

// oneOf returns the only one of names that entry has, or "".
func (r configReader) oneOf(entry *value.Hash, names []string, what string) (found string) {
	for _, name := range names {
		if entry.Field(name) == nil {
			continue
		}
		if found != "" {
			r.fail(0, "%s cannot have both %s and %s", what, found, name)
		}
		found = name
	}
	return found
}

func (r configReader) checkOptions(entry *value.Hash, what string) {
	if options, _ := entry.Field("options").(*value.Hash); options.Field("path") != nil || options.Field("uri") != nil {
		r.fail(0, "the options of %s cannot be named path or uri, which Hiera sets itself", what)
	}
}

// join is Ruby's Pathname#+, which tidies only the start of name.
func join(dir, name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	for name != "" {
		first, rest, _ := strings.Cut(name, "/")
		if first == ".." {
			dir = path.Dir(strings.TrimSuffix(dir, "/"))
		} else if first != "." && first != "" {
			return strings.TrimSuffix(dir, "/") + "/" + name
		}
		name = rest
	}
	return dir
}

func hashOf(name string, v value.Value) *value.Hash {
	return value.HashOf([]value.Entry{{Key: value.String(name), Value: v}})
}

func setDefault(hash *value.Hash, name string, fallback value.Value) {
	hash.PutField(name, firstSet(hash.Field(name), fallback))
}

// firstSet is Ruby's || over candidates, with nil when none is set.
func firstSet(candidates ...value.Value) value.Value {
	for _, candidate := range candidates {
		if value.Truthy(candidate) {
			return candidate
		}
	}
	return nil
}

func field(hash *value.Hash, name string) string { return value.Text(value.OrUndef(hash.Field(name))) }

// list returns the elements of an array, and makes one element of anything else but undef.
func list(v value.Value) []value.Value {
	if array, ok := v.(*value.Array); ok {
		return array.Items
	} else if value.IsUndef(v) {
		return nil
	}
	return []value.Value{v}
}

func texts(v value.Value) (all []string) {
	for _, item := range list(v) {
		all = append(all, value.Text(item))
	}
	return all
}
