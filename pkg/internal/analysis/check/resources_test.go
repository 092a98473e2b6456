package check

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/report"
	"troupe/pkg/snapshot"
)

var (
	siteCatalogs = flag.String("catalogs", "", "a glob of catalogs in JSON, for TestASiteAgreesWithTheAgent")
	siteFacts    = flag.String("facts", "", "the folder of their nodes' facts, as NAME.json")
	siteModules  = flag.String("modulepath", publicModules, "their module path")
	siteTypes    = flag.String("types", "", "the types whose resources to change, if not those of the catalogs")
	mutations    = flag.Int("mutations", 500, "how many changed resources to try")
	recordFrom   = flag.String("record", "", "a module path with the types of the agent's packages, from which to record testdata/packaged.jsonl")
)

// judged is a catalog with what a real agent says of its resources.
type judged struct {
	Resources json.RawMessage   `json:"resources"`
	Facts     json.RawMessage   `json:"facts,omitempty"`
	Refused   map[string]string `json:"refused,omitempty"`
	Automatic [][2]string       `json:"automatic,omitempty"`
}

func readJudged(t *testing.T, lines []byte) (all []judged) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		all = append(all, judged{})
		must(t, json.Unmarshal(line, &all[len(all)-1]))
	}
	return all
}

func writeJudged(t *testing.T, all []judged) *bytes.Buffer {
	t.Helper()
	var lines bytes.Buffer
	for _, one := range all {
		must(t, json.NewEncoder(&lines).Encode(one))
	}
	return &lines
}

// askAgent returns the given catalogs, and then changed resources of the named types, or else of all.
func askAgent(t *testing.T, modulePath string, given []judged, changes int, types ...string) []judged {
	t.Helper()
	testkit.Need(t, "puppet")
	args := append([]string{"-W0", "testdata/resources.rb", t.TempDir(), modulePath, strconv.Itoa(changes)}, types...)
	command := exec.CommandContext(t.Context(), testkit.Need(t, "ruby"), args...)
	var complaints bytes.Buffer
	command.Stdin, command.Stderr = writeJudged(t, given), &complaints
	answers, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	return readJudged(t, answers)
}

func unjudged(t *testing.T, document, facts []byte) (given judged) {
	t.Helper()
	must(t, json.Unmarshal(document, &given))
	given.Facts = facts
	return given
}

// openModules opens an environment with nothing but a module path, which may be empty.
func openModules(t testing.TB, modulePath string) *engine.Environment {
	t.Helper()
	options := engine.Options{Code: t.TempDir(), Puppet: "7", BaseModulePath: filepath.SplitList(modulePath)}
	mounts := []snapshot.Mount{snapshot.Dir(options.Code)}
	for _, folder := range options.BaseModulePath {
		mounts = append(mounts, snapshot.Dir(folder))
	}
	code, err := snapshot.New(mounts...)
	must(t, err)
	environment, err := engine.Open(code, options, engine.Extensions{}, cache)
	must(t, err)
	return environment
}

// tally counts the agent's refusals and automatic relationships, and by type those that the checks miss.
type tally struct {
	resources, refusals, relationships int
	missed, unordered, gaps            map[string]int
}

func sum(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// holdToAgent fails for each refusal or automatic relationship that the agent does not have.
func holdToAgent(t *testing.T, environment *engine.Environment, all []judged) *tally {
	t.Helper()
	count := &tally{missed: map[string]int{}, unordered: map[string]int{}, gaps: map[string]int{}}
	for _, one := range all {
		count.compare(t, environment, one)
	}
	t.Logf("%d resources; missed %d of %d refusals %v, and %d of %d automatic relationships %v", count.resources,
		sum(count.missed), count.refusals, count.missed, sum(count.unordered), count.relationships, count.unordered)
	t.Log(strings.Join(slices.Sorted(maps.Keys(count.gaps)), "\n"))
	return count
}

func (count *tally) compare(t *testing.T, environment *engine.Environment, one judged) {
	t.Helper()
	resources, err := catalog.DecodeValue(one.Resources, catalog.JSON)
	must(t, err)
	data, err := catalog.Encode(catalog.Hash{{Key: "resources", Value: resources}}, catalog.Msgpack)
	must(t, err)
	indexed, err := packed.Index(data)
	must(t, err)
	facts, err := decode.JSON(cmp.Or(string(one.Facts), "{}"))
	must(t, err)
	c := &checker{Options: &Options{ShowValues: true}, agent: environment.Agent(t.Context(), func() *value.Hash { return facts.(*value.Hash) })}
	c.index = newIndex(indexed, c.agent)
	defer c.release()
	c.values()
	c.graph.reset(2 * len(c.resources))
	c.addAutomatic()

	refused := map[string]bool{}
	for _, f := range c.findings {
		if f.Level != report.ErrorLevel {
			continue
		}
		refused[f.Resource] = true
		// Of two resources with one name, the agent refuses the later.
		if one.Refused[f.Resource] == "" && (len(one.Refused) == 0 || !strings.Contains(f.Message, " is also that of ")) {
			t.Errorf("the agent takes %s\n%.600s", f.Message, fmt.Sprint(c.resolve(f.Resource).Parameters.Decode()))
		}
	}
	for ref, message := range one.Refused {
		if !refused[ref] {
			count.missed[packed.KeyOf(ref).Type]++
			if testing.Verbose() {
				t.Logf("missed %.300q", message)
			}
		}
	}
	ours, agents := map[[2]string]bool{}, map[[2]string]bool{}
	for _, pair := range one.Automatic {
		agents[pair] = true
	}
	for _, e := range c.graph.edges {
		pair := [2]string{c.at(e.from).Ref(), c.at(e.to).Ref()}
		ours[pair] = true
		if !agents[pair] && one.Refused[pair[0]] == "" && one.Refused[pair[1]] == "" {
			t.Errorf("the agent does not put %s before %s", pair[0], pair[1])
		}
	}
	for pair := range agents {
		// Of two that oppose each other, the later gives way.
		if !ours[pair] && !ours[[2]string{pair[1], pair[0]}] {
			count.unordered[packed.KeyOf(pair[0]).Type+">"+packed.KeyOf(pair[1]).Type]++
		}
	}
	for _, gap := range c.gaps {
		count.gaps[gap.Note()]++
	}
	count.resources, count.refusals, count.relationships = count.resources+len(c.resources), count.refusals+len(one.Refused), count.relationships+len(agents)
}

func TestASiteAgreesWithTheAgent(t *testing.T) {
	files, _ := filepath.Glob(*siteCatalogs)
	if len(files) == 0 {
		t.Skip("it needs -catalogs")
	}
	var given []judged
	for _, file := range files {
		document, err := os.ReadFile(file)
		must(t, err)
		facts := []byte(`{"kernel": "Linux"}`)
		if *siteFacts != "" {
			facts, err = os.ReadFile(filepath.Join(*siteFacts, filepath.Base(file)))
			must(t, err)
		}
		given = append(given, unjudged(t, document, facts))
	}
	all, environment := askAgent(t, *siteModules, given, *mutations, strings.Fields(*siteTypes)...), openModules(t, *siteModules)
	holdToAgent(t, environment, all[:len(given)])
	holdToAgent(t, environment, all[len(given):])
}

// seeds returns the catalog of a manifest in testdata.
func seeds(t *testing.T, name, modulePath string) []judged {
	t.Helper()
	manifest, err := os.ReadFile("testdata/" + name)
	must(t, err)
	data, _ := compileWith(t, string(manifest), filepath.SplitList(modulePath)...)
	document, err := catalog.AppendJSON(nil, data)
	must(t, err)
	return []judged{unjudged(t, document, []byte(`{"kernel": "Linux", "mysql_version": "10.5.0"}`))}
}

func TestModulesTypesAgreeWithTheAgent(t *testing.T) {
	t.Parallel()
	needModules(t, "concat", "cron_core", "firewall", "inifile", "mysql", "stdlib", "vcsrepo")
	modulePath := ownModules(t) + ":" + publicModules
	all, environment := askAgent(t, modulePath, seeds(t, "modules.pp", modulePath), *mutations), openModules(t, modulePath)
	if whole := holdToAgent(t, environment, all[:1]); whole.refusals > 0 || whole.relationships < 15 || len(whole.unordered) > 0 {
		t.Errorf("the agent refuses %v, or a relationship is missed", all[0].Refused)
	}
	if changed := holdToAgent(t, environment, all[1:]); changed.refusals < *mutations/4 || sum(changed.missed) > changed.refusals/6 {
		t.Error("too few refusals were tried or found")
	}
}

// The recorded resources are changes of those in testdata/packaged.pp.
func TestPackagedRulesAgreeWithTheirModules(t *testing.T) {
	const recording = "testdata/packaged.jsonl"
	_, names := restype.Names()
	if *recordFrom != "" {
		all := askAgent(t, *recordFrom, seeds(t, "packaged.pp", ""), *mutations, names...)
		for i := range all {
			all[i].Facts = nil
			for ref := range all[i].Refused {
				all[i].Refused[ref] = "refused"
			}
		}
		must(t, os.WriteFile(recording, writeJudged(t, all).Bytes(), 0o644))
	}
	lines, err := os.ReadFile(recording)
	must(t, err)
	count := holdToAgent(t, openModules(t, ""), readJudged(t, lines))
	if count.refusals < 300 || sum(count.missed) > count.refusals/6 || count.relationships < 8 || len(count.unordered)+len(count.gaps) > 0 {
		t.Error("too little was tried or found")
	}
}
