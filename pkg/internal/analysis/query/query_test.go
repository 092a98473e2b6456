package query_test

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/analysis/query"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
)

// departures are the queries on which the answer is not PuppetDB's, on purpose.
var departures = map[string]string{
	`resources[title, to_string(line, "FM9999")] { certname = "lb1" }`:           "it breaks off at a null",
	`resources[title, to_string(line, "009")] { certname = "lb1" }`:              "it breaks off at a null",
	`resources[to_string(line, "9"), count()] { group by to_string(line, "9") }`: "it breaks off at a null",
	`nodes[certname] { deactivated = "2020-01-01" }`:                             "it takes this time for a string",
	`resources[count(nonsense)] {}`:                                              "it counts a misspelt field as 0",
	`nodes[certname] { order by certname , facts_environment desc }`:             "it drops a join that it needs",
	`nodes[certname] { order by certname asc , facts_environment }`:              "it drops a join that it needs",
	`inventory[certname] { facts.match("^nothing$") = 1 }`:                       "it fails where no node has such a path",
	`inventory[certname] { !(facts.match("^nothing$") = 1) }`:                    "it fails where no node has such a path",
	`inventory[certname] { certname = "lb1" or facts.match("^nothing$") = 1 }`:   "it fails where no node has such a path",
}

var (
	// ofTheMoment is what depends on when and where a catalog was stored, and a hash that depends on how Java writes floats.
	ofTheMoment = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.]+Z"|"producer":(null|"client")|"big",.{0,10}"resource":"\w+"`)
	orderBy     = regexp.MustCompile(`order[ _]by(.*)`)
)

// comparable returns an answer's rows, sorted, and the values by which the query orders them, as they come.
func comparable(text string, answer []byte) (rows, order []string) {
	ordered := orderBy.FindString(text[max(strings.LastIndexByte(strings.TrimSuffix(text, "}"), '}'), 0):])
	for _, r := range must(catalog.DecodeValue(answer, catalog.JSON)).([]any) {
		rows = append(rows, ofTheMoment.ReplaceAllString(string(must(catalog.Encode(r, catalog.JSON))), "_"))
		for _, column := range r.(catalog.Hash) {
			if strings.Contains(ordered, column.Key) {
				order = append(order, string(must(catalog.Encode(column.Value, catalog.JSON))))
			}
		}
	}
	slices.Sort(rows)
	return rows, order
}

// The keys of rows and hashes must come in PuppetDB's order too, as Puppet code sees that.
func TestAnswersArePuppetDBs(t *testing.T) {
	fleet := compileFleet(engine.StoreAltered)
	for _, want := range recording() {
		var table *query.Table
		q, err := query.Parse(want.Query)
		if err == nil && q.Unportable != "" {
			err = errors.New(q.Unportable)
		} else if err == nil {
			table, err = answer(q, fleet)
		}
		switch agrees := (err != nil) == (want.Refusal != ""); {
		case departures[want.Query] != "":
			if agrees {
				t.Errorf("%s: this is no departure", want.Query)
			}
		case !agrees:
			t.Errorf("%s\n got: %v\nwant: %s%.200s", want.Query, err, want.Refusal, want.Rows)
		case err == nil:
			rows, order := comparable(want.Query, table.JSON())
			wantRows, wantOrder := comparable(want.Query, want.Rows)
			if !slices.Equal(order, wantOrder) {
				t.Errorf("%s\n got the order: %s\nwant: %s", want.Query, order, wantOrder)
			}
			if !slices.Equal(rows, wantRows) {
				t.Errorf("%s: %d rows, want %d\n got: %.900s\nwant: %.900s", want.Query, len(rows), len(wantRows), without(rows, wantRows), without(wantRows, rows))
			}
		}
	}
}

func without(all, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(all), func(r string) bool { return slices.Contains(others, r) }), " ")
}

func TestWhatIsNotAlteredNeedsNoStoring(t *testing.T) {
	q := must(query.Parse("resources {}"))
	some, all := compileFleet(engine.StoreAltered), compileFleet(engine.StoreAll)
	if got, want := must(answer(q, some)).JSON(), must(answer(q, all)).JSON(); !bytes.Equal(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if a, b := len(some[2].Stored.Resources), len(all[2].Stored.Resources); a >= b {
		t.Errorf("%d of %d resources are stored", a, b)
	}
}

func TestParametersThatAreNotReadNeedNoStoring(t *testing.T) {
	queries, texts := validQueries(t)
	all, byNames := compileFleet(engine.StoreAll), map[string][]*query.Node{}
	for i, q := range queries {
		names := query.NewSet(queries[i : i+1]).Parameters
		if names == nil || !q.ReadsCatalogs {
			continue
		}
		key := strings.Join(names, " ")
		if byNames[key] == nil {
			byNames[key] = compileFleet(engine.StoreAltered, names...)
		}
		got, failure := answer(q, byNames[key])
		want, err := answer(q, all)
		if (failure == nil) != (err == nil) || err == nil && !bytes.Equal(ofTheMoment.ReplaceAll(got.JSON(), nil), ofTheMoment.ReplaceAll(want.JSON(), nil)) {
			t.Errorf("%s reads more than %q", texts[i], names)
		}
	}
	if a, b := len(byNames[""][2].Stored.Resources), len(compileFleet(engine.StoreAltered)[2].Stored.Resources); a >= b {
		t.Errorf("%d resources are stored for no parameter, and %d for all", a, b)
	}
}

// Neither a set's index nor a sketch may rule out a query that has rows.
func TestShortcutsLoseNoRows(t *testing.T) {
	queries, texts := validQueries(t)
	set, ruledOut := query.NewSet(queries), 0
	for _, node := range compileFleet(engine.StoreAltered) {
		parts, sketch := must(set.Filter(node)), node.Sketch()
		for i, q := range queries {
			want, mayMatch := must(q.Filter(node)), q.MayMatch(node.Certname, sketch)
			if !bytes.Equal(parts[i], want) || want != nil && !mayMatch {
				t.Errorf("%s loses rows of %s", texts[i], node.Certname)
			}
			if !mayMatch {
				ruledOut++
			}
		}
	}
	if ruledOut < 100 {
		t.Errorf("the sketches rule out only %d", ruledOut)
	}
}

func TestBeyondPuppetDB(t *testing.T) {
	fleet := compileFleet(engine.StoreAltered)
	for text, want := range map[string]string{
		`resources[type, count()] { exported = true group by type order by count desc limit 1 }`: `[{"count":6,"type":"Member"}]`,
		`nodes[certname] { !resources {} }`:                                          `[{"certname":"broken.east"}]`,
		`resources[certname] { title = "ops" and parameters.uid in [500, "500"] }`:   `[{"certname":"web1.east"},{"certname":"web2.west"}]`,
		`resources[certname] { title = "nginx" and inventory { facts.cores > 8 } }`:  `[{"certname":"web2.west"},{"certname":"web2.west"}]`,
		`nodes[certname] { certname in inventory[facts.peer] {} }`:                   `[{"certname":"db1.east"},{"certname":"web1.east"}]`,
		`inventory[sum(facts.cores), count(facts.peer)] {}`:                          `[{"sum":27,"count":2}]`,
		`inventory[facts.groups[1]] { facts.cores = 4 order by facts.load limit 1 }`: `[{"facts.groups[1]":"sudo"}]`,
	} {
		q := must(query.Parse(text))
		if got := string(must(answer(q, fleet)).JSON()); got != want || q.Unportable == "" {
			t.Errorf("%s: got %s, want %s; unportable: %q", text, got, want, q.Unportable)
		}
	}
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "line 1, column 1 of the query: expected an entity",
		"nodes {\n  certname == 'a' }":         `line 2, column 13 of the query: expected a value`,
		`nodes { certname = "a" AND b }`:       `expected "and", "or"`,
		`nodes { certname ~ "\d" }`:            "write a regular expression in single quotes",
		`reports { status = "failed" }`:        "only a PuppetDB can answer a query on reports",
		`resource { type = "File" }`:           `did you mean`,
		`resources { titel = "a" }`:            `resources has no field "titel"`,
		`resources[title, count()] {}`:         "title must be in group by",
		`nodes { certname ~ "(" }`:             "not a regular expression",
		"nodes { " + strings.Repeat("(", 1000): "nested more than",
	} {
		if _, err := query.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestRulesNameTypesAndClasses(t *testing.T) {
	q := must(query.ParseRule(`edges { target_type = "Class" and target_title = "A" and source_title = "x" and
		!resources { (title = "B" or title in ["C"]) and type = "Class" or type in ["File"] and title = "y" } }`))
	var got []string
	for _, name := range q.Names {
		got = append(got, map[bool]string{true: "class ", false: "type "}[name.IsClass]+name.Text)
	}
	slices.Sort(got)
	if strings.Join(slices.Compact(got), ", ") != "class A, class B, class C, type Class, type File" {
		t.Errorf("got %v", got)
	}
}

func FuzzQuery(f *testing.F) {
	for _, r := range recording()[:300] {
		f.Add(r.Query)
	}
	fleet := compileFleet(engine.StoreAltered)[1:3]
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (*query.Query, error){query.Parse, query.ParseRule} {
			q, err := parse(text)
			if err != nil {
				return
			}
			table, err := answer(q, fleet)
			if err == nil {
				_, err = catalog.DecodeValue(table.JSON(), catalog.JSON)
			}
			if failure, ours := errors.AsType[*diag.Error](err); err != nil && (!ours || failure.Kind == diag.Internal) {
				t.Fatal(err)
			}
		}
	})
}
