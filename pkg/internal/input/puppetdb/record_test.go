package puppetdb_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
)

var recordAnswers = flag.Int("record-answers", 0, "record PuppetDB's answers for package query, with this `many` random queries")

const queryData = "../../analysis/query/testdata"

// TestRecordAnswers has real Puppet store a small fleet, and notes what PuppetDB then says. It needs one that holds no other nodes:
//
//	go test ./pkg/internal/input/puppetdb -run RecordAnswers -record-answers 1200
func TestRecordAnswers(t *testing.T) {
	if *recordAnswers == 0 {
		t.Skip("it runs only with -record-answers")
	}
	db := realPuppetDB(t)
	if stored, _ := db.rows(t, "nodes {}"); string(stored) == "[]" { // or an earlier recording has filled it
		dir := folder(t, "puppetdb.conf", "[main]\nserver_urls = "+db.TLSURL+"\n", "environments/production/manifests/site.pp", read(t, queryData, "site.pp"), "real/.keep", "")
		if err := os.CopyFS(filepath.Join(dir, "facts"), os.DirFS(filepath.Join(queryData, "facts"))); err != nil {
			t.Fatal(err)
		}
		arguments := []string{"testdata/terminus.rb", dir, db.Dir, "broken.east", "db1.east", "web1.east", "web2.west", "lb1"}
		if said, err := exec.CommandContext(t.Context(), testkit.Need(t, "ruby"), arguments...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
		if failed, _ := filepath.Glob(filepath.Join(dir, "real", "[^b]*.error")); len(failed) > 0 {
			t.Fatal(read(t, failed[0]))
		}
	}
	queries := slices.DeleteFunc(strings.Split(read(t, queryData, "queries.txt"), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	for seed := range uint64(*recordAnswers) {
		queries = append(queries, randomQueries{rand.New(rand.NewPCG(seed, 19))}.query())
	}
	var recording bytes.Buffer
	encoder, root := json.NewEncoder(&recording), regexp.MustCompile(`"/[^"]*/environments/`)
	encoder.SetEscapeHTML(false)
	for _, query := range queries {
		rows, refusal := db.rows(t, query)
		err := encoder.Encode(struct {
			Query   string          `json:"query"`
			Rows    json.RawMessage `json:"rows,omitempty"`
			Refusal string          `json:"refusal,omitempty"`
		}{query, root.ReplaceAll(rows, []byte(`"/environments/`)), refusal})
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(queryData, "answers.jsonl"), recording.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}

// rows returns an answer, or else the start of what PuppetDB says in its place.
func (s *server) rows(t *testing.T, query string) (rows []byte, refusal string) {
	t.Helper()
	request, _ := json.Marshal(object{"query": query})
	if strings.HasPrefix(query, "[") {
		request = []byte(`{"query": ` + query + "}")
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // it may hang up after a refusal
	response, err := client.Post(s.URL+"/pdb/query/v4", "application/json", bytes.NewReader(request))
	if err != nil {
		t.Fatal(query, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK || !json.Valid(body) {
		return nil, fmt.Sprintf("%d %.80s", response.StatusCode, strings.Join(strings.Fields(string(body)), " "))
	}
	return body, ""
}

// randomQueries writes PQL that is mostly valid, about values that the fleet mostly has.
type randomQueries struct{ *rand.Rand }

type field struct {
	name      string
	operators string
	values    string
}

const (
	onText = "= = != ~ !~ in null"
	onJSON = "= = != ~ !~ < <= > >= null"
)

var (
	certnames = field{"certname", onText, `"lb1" "web1.east" "db1.east" "east$" "^web"`}
	factNames = field{"name", onText, `"mixed" "load" "os" "groups" "cores" "mounts" "uid"`}
	factValue = field{"value", "= != ~ !~ < >= in null", `7 "7" 2 2.0 0.5 true "true" "east" "adm" ["sudo"] [7]`}

	entityNames = []string{"nodes", "inventory", "facts", "fact_contents", "factsets", "resources", "edges"}
	fieldsOf    = map[string][]field{
		"nodes":    {certnames, {"catalog_environment", onText, `"production" "test"`}, {"report_environment", onText, `"production"`}},
		"factsets": {certnames, {"environment", onText, `"production" "^p"`}},
		"facts":    {certnames, factNames, factValue},
		"fact_contents": {certnames, factNames, factValue,
			{"path", "= != in", `["os","family"] ["groups",0] ["mixed"] ["numbered",0]`}, {"path", "~>", `["disks","^sd",".*"] [".*"] ["s$","."]`}},
		"inventory": {certnames,
			{"facts.mixed", onJSON, `7 "7" true [7] 6.5 "k"`}, {"facts.load", onJSON, `2 2.0 0.5 "2" "0$"`}, {"facts.os.family", onJSON, `"Debian" "E" 1`},
			{"facts.groups", onJSON, `"adm" ["sudo"] ["sudo","adm"] 0`}, {"facts.groups[1]", onJSON, `"sudo" "a"`}, {"facts.groups[0]", onJSON, `"adm" "b"`},
			{"facts.mounts.0.path", onJSON, `"/"`}, {"facts.mounts[0].options", onJSON, `["ro"] ["rw"] "ro"`}, {"facts.numbered.0", onJSON, `"zero"`},
			{"facts.is_virtual", onJSON, `true false "true"`}, {"facts.absent", onJSON, `1`}, {`facts.disks.match("^|sd.").size`, onJSON, `20 100 "0"`},
			{`facts.os.match("rel.*").m`, onJSON, `1 "12"`}, {"trusted.domain", onJSON, `"east"`}, {"trusted.extensions.pp_role", onJSON, `"web" "db"`}},
		"resources": {certnames,
			{"type", onText, `"File" "Member" "Class" "User" "^[CN]"`}, {"title", onText, `"ops" "Base" "1" "^key" "main"`}, {"exported", "= !=", `true false`},
			{"line", "= != < >= null", `9 10 20 9.5`}, {"file", "~ !~ null", `"site[.]pp$"`}, {"tag", "= != ~", `"Base" "role::web" "greeting"`}, {"tags", "= !~", `"node" "Node"`},
			{"parameters.port", onJSON, `22 8080 "5432" "^80"`}, {"parameters.uid", onJSON, `500 "500" 7`}, {"parameters.groups", onJSON, `"adm" ["adm"]`},
			{"parameters.options.weight", onJSON, `2 0.5`}, {"parameters.options.none", onJSON, `"null" 0`}, {"parameters.alias[0]", onJSON, `"a" "/etc/motd"`},
			{"parameters.password", onJSON, `"hunter22"`}, {"parameters.mode", onJSON, `"0644" "[2367]$"`}},
		"edges": {certnames,
			{"relationship", onText, `"contains" "before" "required-by" "notifies" "subscription-of"`}, {"source_type", onText, `"Class" "File" "Stage"`},
			{"target_type", onText, `"Member" "Service" "Exec"`}, {"source_title", onText, `"main" "Base" "motd"`}, {"target_title", onText, `"ops" "run" "^key"`}},
	}
	columnsOf = map[string]string{
		"nodes": "certname catalog_environment", "factsets": "certname environment", "facts": "certname name", "fact_contents": "certname name",
		"inventory": "certname environment", "resources": "certname type title", "edges": "certname relationship source_type target_title",
	}
)

func (r randomQueries) word(words string) string {
	all := strings.Fields(words)
	return all[r.IntN(len(all))]
}

func (r randomQueries) query() string {
	entity := r.word(strings.Join(entityNames, " ") + " resources resources inventory inventory")
	column, condition := r.word(columnsOf[entity]), r.condition(entity, 3)
	switch kind := r.IntN(8); {
	case kind == 0:
		return fmt.Sprintf("%s[%s, count()] { %s group by %[2]s }", entity, column, condition)
	case kind == 1:
		function := map[string]string{"resources": r.word("sum avg min max count") + "(line)", "facts": r.word("sum max") + "(value)"}[entity]
		return fmt.Sprintf("%s[%s] { %s }", entity, r.word(function+" max("+column+")"), condition)
	case kind == 2:
		return fmt.Sprintf("%s[%s] { %s order by %[2]s %[4]s limit %d offset %d }", entity, column, condition, r.word("asc desc"), 1+r.IntN(4), r.IntN(3))
	case entity == "nodes" || entity == "inventory" || entity == "factsets":
		return fmt.Sprintf("%s[certname] { %s }", entity, condition)
	}
	return fmt.Sprintf("%s[certname, count()] { %s group by certname }", entity, condition) // the rows themselves would be many
}

func (r randomQueries) condition(entity string, depth int) string {
	other := entityNames[r.IntN(len(entityNames))]
	switch kind := r.IntN(12); {
	case depth == 0 || kind < 5:
		return r.comparison(fieldsOf[entity][r.IntN(len(fieldsOf[entity]))])
	case kind < 8:
		return "(" + r.condition(entity, depth-1) + " " + r.word("and or") + " " + r.condition(entity, depth-1) + ")"
	case kind == 8:
		return "!" + r.condition(entity, depth-1)
	case kind == 9 && entity == "resources":
		return "nodes { " + r.condition("nodes", depth-1) + " }"
	case kind == 9:
		return other + " { " + r.condition(other, depth-1) + " }"
	case kind == 10:
		return "certname in " + other + "[certname] { " + r.condition(other, depth-1) + " }"
	}
	all := strings.Fields(columnsOf[entity])
	r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	columns := all[0] + ", " + all[1]
	return "[" + columns + "] in " + entity + "[" + columns + "] { " + r.condition(entity, depth-1) + " }"
}

func (r randomQueries) comparison(f field) string {
	switch operator := r.word(f.operators); operator {
	case "null":
		return f.name + " is " + strings.ReplaceAll(r.word("null not_null"), "_", " ")
	case "in":
		return f.name + " in [" + r.word(f.values) + ", " + r.word(f.values) + "]"
	case "~", "!~":
		return f.name + " " + operator + ` "` + strings.Trim(r.word(f.values), `"`) + `"`
	default:
		return f.name + " " + operator + " " + r.word(f.values)
	}
}
