package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/analysis/diff"
	"troupe/pkg/internal/budget"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/puppet/builtin"
	"troupe/pkg/internal/puppet/eval"
	"troupe/pkg/internal/puppet/hiera"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/settings"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/regex"
	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/yaml"
)

var updateTables = flag.Bool("update-tables", false, "rewrite the tables of docs/compatibility.md")

var generatedPart = regexp.MustCompile(`(?s)<!-- generated: (\w+) -->\n.*?<!-- end -->`)

func TestCompatibilityPageIsCurrent(t *testing.T) {
	page := filepath.Join(testkit.Root(t), "docs", "compatibility.md")
	written, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	tables := map[string]string{"language": languageTable(), "methods": methodTable(), "classes": classTable(), "limits": limitTable()}
	current := generatedPart.ReplaceAllStringFunc(string(written), func(part string) string {
		name := generatedPart.FindStringSubmatch(part)[1]
		defer delete(tables, name)
		return "<!-- generated: " + name + " -->\n" + tables[name] + "<!-- end -->"
	})
	switch {
	case len(tables) > 0:
		t.Errorf("%s lacks the markers of %d tables", page, len(tables))
	case *updateTables:
		if err := os.WriteFile(page, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	case current != string(written):
		t.Errorf("%s is out of date: go test ./pkg/internal/dev/conformance -run CompatibilityPage -update-tables", page)
	}
}

const listPuppet = `
require 'json'
require 'set'
require 'puppet'
lib = File.dirname($LOAD_PATH.resolve_feature_path('puppet').last)
puts JSON.generate(
  Major: Puppet.version.to_i,
  Functions: Dir["#{lib}/puppet/{,parser/}functions/*.rb"].map { |file| File.basename(file, '.rb') }.uniq.sort,
  Types: Puppet::Pops::Types::TypeParser.type_map.keys,
  Settings: Puppet.settings.map { |name, _| name })`

// The resource types have a test of their own, in package restype.
func TestNamesAgreeWithPuppet(t *testing.T) {
	testkit.Need(t, "puppet")
	for _, lib := range append([]string{""}, filepath.SplitList(os.Getenv("TROUPE_PUPPET_LIB"))...) {
		command := exec.CommandContext(t.Context(), testkit.Need(t, "ruby"), "-W0", "-e", listPuppet)
		command.Env, command.Stderr = append(os.Environ(), "RUBYLIB="+lib), os.Stderr
		output, err := command.Output()
		var puppet struct {
			Major                      int
			Functions, Types, Settings []string
		}
		if err == nil {
			err = json.Unmarshal(output, &puppet)
		}
		if err != nil || len(puppet.Types) == 0 || len(puppet.Settings) == 0 {
			t.Fatalf("Puppet gave no lists: %v", err)
		}
		isAddOn := func(name string) bool { return name == "puppetdb_query" }
		puppet.Functions = slices.DeleteFunc(puppet.Functions, isAddOn)
		if ours := slices.DeleteFunc(functionNames(puppet.Major), isAddOn); !slices.Equal(ours, puppet.Functions) {
			t.Errorf("Puppet %d has the functions\n%v, and we have\n%v", puppet.Major, puppet.Functions, ours)
		}
		for _, name := range puppet.Types {
			if types.Named(name) == nil && name != "unit" { // manifests cannot name Unit
				t.Errorf("Puppet %d has the data type %s", puppet.Major, name)
			}
		}
		defaults := settings.Defaults(puppet.Major)
		for _, name := range puppet.Settings {
			if defaults.Field(name) == nil {
				t.Errorf("Puppet %d has the setting %s", puppet.Major, name)
			}
		}
	}
}

func functionNames(major int) []string {
	return slices.Sorted(slices.Values(slices.Concat(builtin.Names(major), eval.FunctionNames())))
}

func codeList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = "`" + strings.ReplaceAll(name, "|", `\|`) + "`"
	}
	return strings.Join(quoted, " ")
}

func table(header string, rows [][]string) string {
	text := "| " + header + " |\n" + strings.Repeat("|---", strings.Count(header, "|")+1) + "|\n"
	for _, row := range rows {
		text += "| " + strings.Join(row, " | ") + " |\n"
	}
	return text
}

func languageTable() string {
	own, added := restype.Names()
	return table("Kind | Names", [][]string{
		{"Functions", codeList(functionNames(8))},
		{"Data types", codeList(types.Names())},
		{"Resource types", codeList(own)},
		{"Resource types of the agent's packages", codeList(added)},
		{"Settings", fmt.Sprintf("all %d of version 7, %d of 8 and %d of 9 can be set and read", settings.Defaults(7).Len(), settings.Defaults(8).Len(), settings.Defaults(9).Len())},
		{"Settings that decline when changed", codeList(settings.Unsupported)},
	})
}

var methodFamilies = strings.Fields("Array Comparable Enumerable Float Hash Integer MatchData Range Regexp String Symbol")

func methodTable() string {
	var rows [][]string
	for _, class := range interp.Inventory() {
		if slices.Contains(methodFamilies, class.Class) {
			rows = append(rows, []string{class.Class, fmt.Sprint(len(class.Implemented)), codeList(class.Missing)})
		}
	}
	return table("Class | Own methods | Methods that decline", rows)
}

func classTable() string {
	var ruby, puppet []string
	for _, class := range interp.Inventory() {
		switch outer, _, nested := strings.Cut(class.Class, "::"); {
		case len(class.Implemented) == 0 || slices.Contains(methodFamilies, class.Class):
		case strings.HasSuffix(outer, "Puppet"):
			puppet = append(puppet, class.Class)
		case !nested && class.Class != "Facter" && class.Class != "DateTime": // these two are little more than names
			ruby = append(ruby, class.Class)
		}
	}
	return table("Of | Further classes and modules, in whole or in part", [][]string{{"Ruby", codeList(ruby)}, {"Puppet", codeList(puppet)}})
}

func limitTable() string {
	mebibytes := func(bytes int) string { return fmt.Sprintf("%d MiB", bytes>>20) }
	return table("What | Limit", [][]string{
		{"Nested calls, classes and templates", fmt.Sprint(budget.MaxDepth)},
		{"Nested collections in a value", fmt.Sprint(budget.MaxNesting)},
		{"A file that is read, or a command's output", mebibytes(budget.MaxFile)},
		{"A node's facts", mebibytes(inventory.MaxFacts)},
		{"A string", mebibytes(budget.MaxString)},
		{"Elements in a collection, or in a value whose parts count each time that they appear", fmt.Sprint(budget.MaxCollection)},
		{"The memory that a node holds at one time", mebibytes(budget.MaxMemory)},
		{"Tokens in a manifest, operands in a Ruby file, or keys and values in YAML or HOCON", fmt.Sprint(budget.MaxParts)},
		{"Resources in a catalog", fmt.Sprint(budget.MaxResources)},
		{"An encoded catalog", mebibytes(budget.MaxCatalog)},
		{"Differences of one node in a diff", fmt.Sprint(diff.MaxDifferences)},
		{"Values that the aliases of a YAML file expand to", fmt.Sprint(yaml.MaxAliased)},
		{"Arrays and hashes that Hiera data interpolates into one lookup", mebibytes(hiera.MaxAliased)},
		{"One search by a regular expression that backtracks", fmt.Sprint(regex.SearchTime)},
	})
}
