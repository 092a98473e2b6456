package hiera

import (
	"strings"

	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

// MaxAliased bounds the bytes of the arrays and hashes that interpolated lookups give to one lookup.
const MaxAliased = 64 << 20

const elementSize = 16

// interpolator fills in %{…}, in data or in a hiera.yaml.
type interpolator struct {
	*session
	query   *query
	layer   *layer   // whose config this is; nil for data
	lenient bool     // an unknown variable is no error
	local   variable // of mapped_paths
	// pieces, if set, has what each expression gives.
	pieces map[expression]string
}

// value returns a copy of v with all its strings filled in.
func (in interpolator) value(v value.Value, depth int) value.Value {
	budget.CheckNesting(depth)
	switch v := v.(type) {
	case *value.Array:
		in.compile.Budget().Collection(len(v.Items))
		items := make([]value.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = in.value(item, depth+1)
		}
		return value.NewArray(items...)
	case *value.Hash:
		in.compile.Budget().Collection(v.Len())
		hash := value.NewHash(v.Len())
		for _, entry := range v.Entries() {
			hash.Put(in.value(entry.Key, depth+1), in.value(entry.Value, depth+1))
		}
		return hash
	}
	if text, ok := v.(value.String); ok && strings.Contains(string(text), "%{") {
		filled, alias := in.fill(string(text))
		if alias != nil {
			return alias
		}
		return value.String(filled)
	}
	return v
}

// text fills in a string of a config, where there is no alias.
func (in interpolator) text(text string) string {
	filled, _ := in.fill(text)
	return filled
}

// fill returns text filled in, or else the value that it is an alias of.
func (in interpolator) fill(text string) (filled string, alias value.Value) {
	var buffer [128]byte
	done, rest := buffer[:0], text
	for {
		before, inside, after, found := cutExpression(rest)
		if !found {
			break
		}
		method, argument := parseMethod(strip(inside))
		if method != "" && in.layer != nil {
			failAt(diag.Pos{File: in.layer.config.path}, "hiera.yaml can interpolate variables, but not %s()", method)
		}
		if method == "alias" {
			if len(text) != len(inside)+len("%{}") {
				diag.Failf("%%{alias('%s')} must be the whole string", argument)
			}
			return "", in.lookup(argument)
		}
		piece := in.piece(expression{method, argument})
		in.compile.Budget().GrowString(len(done)+len(piece), len(piece))
		done, rest = append(append(done, before...), piece...), after
	}
	if len(rest) == len(text) {
		return text, nil
	}
	return string(append(done, rest...)), nil
}

func cutExpression(text string) (before, inside, after string, found bool) {
	before, after, opened := strings.Cut(text, "%{")
	inside, after, closed := strings.Cut(after, "}")
	return before, inside, after, opened && closed
}

// expression is a variable, or a method with its argument.
type expression struct{ method, argument string }

func (in interpolator) piece(e expression) string {
	if in.pieces != nil {
		return in.pieces[e]
	}
	piece := in.evaluate(e.method, e.argument)
	if value.String(piece).IsBytes() && !rubyfmt.IsASCII(piece) {
		panic(diag.Decline("bytes beyond ASCII in an interpolation of Hiera's"))
	}
	return piece
}

// parseMethod splits name('argument'). Anything else is a variable, with no method.
func parseMethod(expression string) (method, argument string) {
	method, quoted, _ := strings.Cut(expression, "(")
	last := len(quoted) - len("')")
	if last < 2 || method == "" || quoted[0] != '"' && quoted[0] != '\'' || strings.IndexByte(quoted[1:], quoted[0]) != last-1 ||
		quoted[last+1] != ')' || strings.ContainsFunc(method, isNotWord) {
		return "", expression
	}
	return method, quoted[1:last]
}

func isNotWord(c rune) bool {
	return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
}

func (in interpolator) evaluate(method, argument string) string {
	var v value.Value
	guard := argument
	switch method {
	case "", "scope":
		if method == "" && isEmptyExpression(argument) {
			return ""
		}
		v = value.OrUndef(in.variable(argument))
		if text, ok := v.(value.String); ok && !strings.Contains(string(text), "%{") {
			return string(text)
		}
		guard = "scope:" + argument
	case "lookup", "hiera":
		v = in.lookup(argument)
	case "literal":
		v = value.String(argument)
	default:
		diag.Failf("Hiera has no interpolation function %s(); it has lookup, alias, literal, scope and hiera", method)
	}
	// What was interpolated is interpolated again.
	in.push(guard)
	defer in.pop()
	return value.RubyText(in.value(v, 0))
}

func isEmptyExpression(expression string) bool {
	switch expression {
	case "", "::", `""`, "''", `"::"`, "'::'":
		return true
	}
	return false
}

func (in interpolator) lookup(name string) value.Value {
	q := *in.query
	q.version3 = q.version3 && q.globalOnly
	if v := q.overrides.Field(name); v != nil {
		return v
	} else if v := in.search(&q, name, nil); v != nil {
		// Each is a copy, so a few lines of data could otherwise fill the memory.
		if v.Kind() == value.KindArray || v.Kind() == value.KindHash {
			in.aliased += elementSize * value.Weight(v)
		}
		if in.aliased > MaxAliased {
			panic(diag.Errorf(diag.Limit, "interpolated lookups in Hiera data gave more than %d MiB of arrays and hashes", MaxAliased>>20))
		}
		return v
	} else if v := q.defaults.Field(name); v != nil {
		return v
	} else if v := in.compile.NoteBlank(name); v != nil {
		return v
	}
	return value.String("")
}

// variable returns the value of a dotted name, or nil.
func (in interpolator) variable(expression string) value.Value {
	var buffer [6]Segment
	segments, ok := SplitKey(buffer[:0], expression)
	if !ok || segments[0].IsIndex {
		diag.Failf("%%{%s} is not a valid variable: check its dots and quotes", expression)
	}
	name := segments[0].Text
	v := in.query.overrides.Field(name)
	if in.local.value != nil && name == in.local.name {
		v = in.local.value
	} else if v == nil {
		v = in.query.variable(name)
		if in.layer != nil {
			in.layer.watch(name, v)
		}
	}
	if v == nil {
		if v = in.query.defaults.Field(name); v == nil {
			in.unknownVariable(name)
		}
	}
	v = dig(v, segments[1:], expression)
	if v == nil && in.layer == nil {
		in.compile.NoteAbsentVariable(expression)
	}
	return v
}

// unknownVariable goes by the setting strict alone, not by strict_variables.
func (in interpolator) unknownVariable(name string) {
	builtIn := name == "facts" || name == "trusted" || name == "server_facts" || strings.Trim(name, "0123456789") == ""
	switch {
	case builtIn || in.settings.Strict == settings.StrictOff || in.inSecret && in.settings.Strict == settings.StrictWarning:
	case in.lenient || in.settings.Strict == settings.StrictWarning:
		in.compile.LogOnce("Variable: "+name, diag.Warn, "Hiera interpolates the unknown variable '"+name+"' as nothing")
	case in.layer != nil:
		file := in.layer.config.path
		at := diag.Pos{File: file, Line: lineMatching(in.files, file, `%\{['"]?`+quoteMeta(name)+`['"]?}`, 1)}
		panic(diag.Errorf(diag.Compile, "unknown variable '%s'", name).At(at).Coded(diag.UnknownVariable, name))
	default:
		panic(diag.Errorf(diag.Compile, "the Hiera data for '%s' interpolates the unknown variable '%s'", in.currentKey(), name).Coded(diag.UnknownVariable, name))
	}
}

// variable returns a variable of the lookup's scope, or nil.
func (q *query) variable(name string) value.Value {
	if !q.version3 {
		return q.scope.Lookup(name)
	}
	switch name {
	case "calling_class":
		return value.String(q.callingClass())
	case "calling_class_path":
		return value.String(strings.ReplaceAll(q.callingClass(), "::", "/"))
	case "calling_module":
		name = "module_name"
	}
	if v := q.scope.Lookup(name); v != value.String("") {
		return v
	}
	return value.Undef
}

func (q *query) callingClass() string {
	resource := q.scope.Resource()
	if resource == nil || resource.TypeName() != "Class" || strings.EqualFold(resource.Title(), "main") {
		return "" // the parent of any other scope is the node's or the top one
	}
	return strings.ToLower(resource.Title())
}
