package conformance

import (
	"fmt"
	"strings"
	"testing"
)

// TestRandomHiera gives each node a module with a hierarchy of its own, under
// shared global and environment layers, and data of all shapes in each.
func TestRandomHiera(t *testing.T) {
	e := newRandomEnvironment()
	e.settings = []string{"hiera_config=" + codePlaceholder + "/global/hiera.yaml"}
	e.files["global/hiera.yaml"] = "version: 5\nhierarchy: [{name: Global, path: '%{trusted.certname}.yaml'}]\n"
	if *randomSeed%2 == 0 {
		e.files["global/hiera.yaml"] = ":backends: [yaml]\n:yaml: {datadir: " + codePlaceholder + "/global/data}\n" +
			":hierarchy: ['%{::trusted.certname}', '%{calling_module}-more']\n:merge_behavior: " + e.pick("native", "deep", "deeper") + "\n"
	}
	e.files["hiera.yaml"] = "version: 5\nhierarchy:\n" +
		"- {name: Node, paths: ['%{trusted.certname}.yaml', '%{trusted.certname}-%{local}.yaml']}\n- {name: Common, path: common.yaml}\n"
	e.files["data/common.yaml"] = `{"word": "w%{top}", "number": 1, "list": ["b", "c"], "table": {"p": {"q": ["a"]}, "r": null}}`
	for i := range *randomNodes {
		(&randomHiera{randomEnvironment: e, module: fmt.Sprint("m", i)}).add()
	}
	e.compare(t)
}

type randomHiera struct {
	*randomEnvironment
	module string
	shapes map[string]string // of each key's value, most of the time
}

var randomKeys = []string{"x", "y", "z"}

func (h *randomHiera) add() {
	h.shapes = map[string]string{}
	for _, key := range randomKeys {
		h.shapes[key] = h.pick("scalar", "array", "array", "hash", "hash", "hash", "hashes")
	}
	config := "version: 5\nhierarchy:\n" + h.levels()
	if h.chance(30) {
		config += "default_hierarchy:\n" + h.levels()
	}
	h.files["modules/"+h.module+"/hiera.yaml"] = config
	files := []string{"global/data/@.yaml", "global/data/@-more.yaml", "data/@.yaml", "data/@-a.yaml"}
	for _, name := range []string{"a", "b", "Debian", "sub/a", "a/b", ".hidden", "top"} {
		files = append(files, "modules/@/data/"+name+".yaml")
	}
	for _, file := range files {
		if h.chance(55) {
			h.files[strings.ReplaceAll(file, "@", h.module)] = h.data()
		}
	}
	body := fmt.Sprintf("$early = %s\n$local = 'a'\nnotify { 'result': message => [$x, $early, %s, %s] }", h.lookup(), h.lookup(), h.lookup())
	h.addNode(h.module, "$x = 'default', $unset = 1", body)
}

func (h *randomHiera) levels() (text string) {
	for i := range 1 + h.IntN(3) {
		text += fmt.Sprintf("- {name: L%d, %s%s}\n", i, h.pick(
			"path: a.yaml", "path: '%{facts.os.family}.yaml'", "path: '%{local}.yaml'", "path: ../data/b.yaml",
			"paths: [b.yaml, '%{::top}.yaml', none.yaml]", "datadir: data/sub, path: a.yaml",
			"glob: '*.yaml'", "glob: '**/*.yaml'", "globs: ['{b,a}.yaml', '*/[a-c].y?ml']",
			"mapped_paths: [facts.tiers, tier, '%{tier}.yaml']", "mapped_paths: [top, it, '%{it}.yaml']",
		), h.pick("", "", "", ", data_hash: json_data", ", lookup_key: eyaml_lookup_key"))
	}
	return text
}

// data is JSON, which is YAML too.
func (h *randomHiera) data() string {
	var entries []string
	for _, key := range randomKeys {
		shape := h.shapes[key]
		if h.chance(5) {
			shape = h.pick("scalar", "array", "hash")
		}
		if h.chance(65) {
			entries = append(entries, fmt.Sprintf(`"%s::%s": %s`, h.module, key, h.value(shape, 2)))
		}
	}
	if h.chance(25) {
		entries = append(entries, `"lookup_options": {`+h.several(2, h.option)+"}")
	}
	return "{" + strings.Join(entries, ",\n ") + "}\n"
}

func (h *randomHiera) option() string {
	key := h.pick(randomKeys...)
	pattern := fmt.Sprintf(h.pick("%s::%s", "%s::%s", "^%s::%s$", "^%s::[%sq]"), h.module, key)
	return fmt.Sprintf(`"%s": {"merge": %s%s}`, pattern, h.merge(key), h.pick("", "", "", "", `, "convert_to": ["Array", true]`, `, "convert_to": "String"`))
}

func (h *randomHiera) value(shape string, depth int) string {
	switch {
	case shape == "array" && depth >= 0:
		return "[" + h.several(4, func() string {
			return h.value(h.pick("scalar", "scalar", "scalar", "scalar", "scalar", "scalar", "scalar", "array"), depth-1)
		}) + "]"
	case shape == "hashes" && depth >= 0:
		return "[" + h.several(3, func() string { return h.value("hash", depth-1) }) + "]"
	case shape == "hash" && depth >= 0:
		return "{" + h.several(3, func() string {
			return h.pick(`"p": `, `"q": `, `"r": `, `"--p": `, `"%{top}": `) + h.value(h.pick("scalar", "array", "array", "hash", "hashes"), depth-1)
		}) + "}"
	case h.chance(70):
		return h.pick(`"a"`, `"b"`, `"c"`, `"A"`, `"--a"`, `"--b"`, `"--"`, `""`)
	}
	return h.pick("1", "1.0", "2", "null", "false", "true", `"%{top}-%{facts.os.family}"`, `"%{facts.tiers.0}%{}"`, `"%{literal('%')}{top}"`,
		`"%{alias('list')}"`, `"%{alias('table.p')}"`, `"<%{lookup('word')}%{hiera('table')}%{lookup('none')}>"`, `"%{scope('names')}"`)
}

// merge is JSON. It mostly suits the key's shape.
func (h *randomHiera) merge(key string) string {
	if h.chance(50) {
		return `{"strategy": "deep"` + h.pick("", `, "knockout_prefix": "--"`) + h.pick("", `, "merge_hash_arrays": true`) +
			h.pick("", "", "", "", "", `, "sort_merged_arrays": true`) + "}"
	} else if h.shapes[key] == "hash" {
		return h.pick(`"hash"`, `"deep"`, `{"strategy": "hash"}`)
	}
	return h.pick(`"unique"`, `"unique"`, `"deep"`, `"first"`)
}

func (h *randomHiera) lookup() string {
	key := h.pick(randomKeys...)
	name := "'" + h.module + "::" + key
	if h.chance(15) {
		name += map[string]string{"hash": ".p", "array": ".1", "hashes": ".0.'q'"}[h.shapes[key]]
	}
	name += "'"
	switch n := h.IntN(10); {
	case n < 6:
		return fmt.Sprintf("lookup(%s, undef, %s, 'none')", name, strings.ReplaceAll(h.merge(key), ":", " =>"))
	case n < 8:
		return fmt.Sprintf("lookup(['absent', %s], {override => {top => 'over'}}) |$names| { $names }", name)
	case h.shapes[key] == "hash":
		return fmt.Sprintf("hiera_hash(%s, {})", name)
	}
	return fmt.Sprintf("%s(%s, 'none', '%s-more')", h.pick("hiera", "hiera_array"), name, h.module)
}
