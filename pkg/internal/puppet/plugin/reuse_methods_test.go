package plugin_test

import (
	"fmt"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/testkit"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/value"
)

// A method that takes a shortcut for one and the same collection must not hide that from a trace.
func TestNoMethodHidesWhatItRestsOn(t *testing.T) {
	names := testkit.AskRuby(t, `|_| (Hash.instance_methods | Array.instance_methods).grep_v(/sample|shuffle/).sort.join(' ')`, []int{0})[0]
	files := map[string]string{"manifests/site.pp": `
		$fact = $facts[$facts['chosen']]
		$list = [$facts['first'], 1]
		$own = [{ 'k' => [1] }, { 'k' => [1] }]
		[$mine, $other] = [$own[0], $own[if $facts['chosen'] == 'first' { 0 } else { 1 }]]
		notify { 'n': message => [inline_template($facts['template']), $own] }`}
	with, without := openFiles(t, false, files), openFiles(t, true, files)
	compiled := 0
	for name := range strings.FieldsSeq(names) {
		for _, call := range []string{
			"@fact.send(%q)", "@list[0].send(%q, @fact)", "@list.send(%q, @fact)", "@list.send(%q, [@fact, 1])", "[@list[0], @fact].send(%q)",
			"{ @list[0] => @list[0] }.send(%q, @fact)", "@mine.send(%q, @other)", "@mine['k'].send(%q, @other['k'])", "[@mine, @other].send(%q)",
		} {
			template := "<%= " + fmt.Sprintf(call, name) + ".inspect %>"
			for _, chosen := range []string{"first", "twin", "second"} {
				run := func(environment *engine.Environment) string {
					facts, _ := decode.JSON(fmt.Sprintf(`{"first": {"k": 1}, "twin": {"k": 1}, "second": {"k": 2}, "chosen": %q, "template": %q}`, chosen, template))
					return outcomeOf(t, environment, &engine.Node{Name: chosen, Facts: facts.(*value.Hash)}, 0)
				}
				got, want := run(with), run(without)
				if got != want {
					t.Errorf("%s, for %s:\n got %s\nwant %s", template, chosen, got, want)
				}
				if strings.HasPrefix(want, "fails") && chosen == "first" {
					break // nothing was recorded
				}
				compiled++
			}
		}
	}
	if compiled < 1000 {
		t.Errorf("only %d nodes compiled", compiled)
	}
}
