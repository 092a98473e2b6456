package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/puppet/decode"
	"troupe/pkg/internal/puppet/engine"
	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/report"
)

// site checks manifests against the types in testdata, all with the same agents, as a worker does.
type site struct {
	*testing.T
	environment *engine.Environment
	options     Options
}

func newSite(t *testing.T) *site {
	return &site{t, openModules(t, ownModules(t)), Options{Checks: []report.Check{report.ValueCheck, report.CycleCheck}}}
}

// check returns the findings' messages, and then the notes.
func (s *site) check(ctx context.Context, manifest, facts string) []string {
	s.Helper()
	data, _ := compileWith(s, manifest, ownModules(s))
	indexed, err := packed.Index(data)
	must(s, err)
	parsed, err := decode.JSON(facts)
	must(s, err)
	findings, gaps := Run(indexed, testCode{s.environment.Agent(ctx, func() *value.Hash { return parsed.(*value.Hash) })}, &s.options)
	said := messages(findings)
	for _, gap := range gaps {
		said = append(said, gap.Note())
	}
	return said
}

// expect tries three times: a verdict is kept the second time, and reused the third.
func (s *site) expect(manifest, facts, want string) {
	s.Helper()
	for range 3 {
		if got := strings.Join(s.check(s.Context(), manifest, facts), "\n"); got != want {
			s.Errorf("%s with %s\n got: %s\nwant: %s", manifest, facts, got, want)
			return
		}
	}
}

const inPart = " is checked only in part, as it needs "

func TestWhatTypesSay(t *testing.T) {
	s := newSite(t)
	for manifest, want := range map[string]string{
		"gate { 'a': verdict => alow }":                   `Gate[a]: verdict 'alow' must be allow, deny or soar, or match /^jump \w+$/`,
		"gate { 'a': ports => [1, 0] }":                   "Gate[a]: its type refuses its ports: 0 is no port",
		"gate { 'a': quiet => true, log => low }":         "Gate[a]: its type refuses it: Gate[a] is quiet, so it has no log",
		"gate { 'a': provider => glass }":                 "Gate[a]: provider 'glass' must be iron or wood",
		"gate { 'a': noop => maybe }":                     "Gate[a]: noop 'maybe' must be true or false",
		"gate { ['a', 'A']: }":                            "Gate[A]: its name is also that of Gate[a]",
		"gate { ['a[1]', 'A[1]']: }":                      "",
		"sign { 'a': speed => 1, pole => p }":             "Sign[a]: speed 1 must be of the type Integer[5, 130]",
		"sign { 'a': speed => 9 }":                        "Sign[a]: pole must be set",
		"sign { 'a': pole => p }":                         "Sign[a]: speed is not set, so the agent can neither make nor change it",
		"package { 'a': provider => atp }":                "Package[a]: provider 'atp' is none that Puppet or a module has",
		"user { 'a': provider => hpuxuseradd }":           "",
		"resources { ['gate', 'host', 'user', 'gaet']: }": "Resources[gaet]: it names no type of Puppet's or of a module",

		"gate { 'a': count => x }":                                      "the type gate" + inPart + "to know which provider the agent picks",
		"gate { 'a': count => x, provider => iron }":                    `Gate[a]: count 'x' must match /\A\d+\z/`,
		"gate { 'a': verdict => Deferred('f'), open => x }":             "Gate[a]: open 'x' must be true, false, yes or no",
		"gate { 'a': ports => ['eyaml-placeholder-1'] }":                "the type gate" + inPart + "a value that only the agent has",
		"lane { 'a': map => '/n/none' }":                                "the type lane" + inPart + "to look at the agent's machine",
		"lane { 'a': side => left }":                                    "the type lane" + inPart + "to look at the agent's machine",
		"gate { 'a': badge => only, count => 1 }":                       "",
		"gate { 'a': badge => only }":                                   "",
		"weather { 'a': kind => sun }":                                  "the type weather is not checked, as it needs to look at the agent's machine",
		"file { '/n': require => Gate[a] } gate { 'a': rules => '/n' }": "",

		"gate { 'a': rules => '/n' } -> notify { 'n': } -> file { '/n': }":            "dependency cycle: File[/n] -> Gate[a] -> Notify[n] -> File[/n]",
		"gate { 'a': lane => red } -> notify { 'n': } -> lane { 'l': colour => red }": "dependency cycle: Gate[a] -> Notify[n] -> Lane[l] -> Gate[a]",
		"gate { 'a': lane => red } -> notify { 'n': } -> lane { 'l': colour => tan }": "",
		"gate { 'a': lane => tan } -> notify { 'n': } -> lane { 'l': colour => red }": "",
		"notify { 'after a': } -> notify { 'n': } -> gate { 'a': }":                   "dependency cycle: Gate[a] -> Notify[after a] -> Notify[n] -> Gate[a]",
		"notify { 'after a': } -> notify { 'n': } -> gate { 'b': }":                   "",

		"gate { 'a': sign => s } -> notify { 'n': } -> sign { 't': name => s, speed => 9, pole => p }": "dependency cycle: Gate[a] -> Notify[n] -> Sign[t] -> Gate[a]",
		"gate { 'a': sign => t } -> notify { 'n': } -> sign { 't': name => s, speed => 9, pole => p }": "",
	} {
		s.expect(manifest, "{}", want)
	}
}

func TestAVerdictFollowsTheFacts(t *testing.T) {
	s := newSite(t)
	for range 2 {
		s.expect("lane { 'a': depth => 5 }", `{"soil": {"depth": 9}}`, "")
		s.expect("lane { 'a': depth => 5 }", `{"soil": {"depth": 3}}`, "Lane[a]: its type refuses its depth: too deep for this soil")
		s.expect("lane { 'a': depth => 5 }", `{}`, "the type lane"+inPart+"the fact soil.depth")
		s.expect("lane { 'a': plan => 'C:/a' }", `{"kernel": "Linux"}`, "Lane[a]: its type refuses its plan: the plan is not absolute")
		s.expect("lane { 'a': plan => 'C:/a' }", `{"kernel": "windows"}`, "the type lane"+inPart+"Ruby on Windows")
	}
}

// A verdict that is reused is the very same.
func TestVerdictsAreReused(t *testing.T) {
	environment := openModules(t, ownModules(t))
	verdicts := func(colour string) [2]*restype.Verdict {
		data, _ := compileWith(t, fmt.Sprintf("lane { 'l': colour => %s } gate { 'a': lane => red } sign { 's': pole => p }", colour), ownModules(t))
		indexed, err := packed.Index(data)
		must(t, err)
		x := newIndex(indexed, environment.Agent(t.Context(), func() *value.Hash { return nil }))
		defer x.release()
		gate := x.find("Gate", "a")
		return [...]*restype.Verdict{x.find("Sign", "s").verdict, x.tables["Gate"].judge.Search(gate.offered(), gate.packedParameters, (*searchable)(x))}
	}
	for _, colour := range []string{"red", "tan"} {
		for range 3 {
			verdicts(colour)
		}
		if first := verdicts(colour); first != verdicts(colour) {
			t.Errorf("with a %s lane, the Ruby ran again", colour)
		}
	}
}

func TestARefusalKeepsSecrets(t *testing.T) {
	s := newSite(t)
	s.expect("gate { 'a': password => hunter }", "{}", "Gate[a]: its type refuses its password")
	s.expect("gate { 'a': verdict => Sensitive(hunter) }", "{}", `Gate[a]: verdict must be allow, deny or soar, or match /^jump \w+$/`)
	s.expect("gate { 'a': password => 'long enough', ports => 0 }", "{}", "Gate[a]: its type refuses its ports: 0 is no port")
	s.options.ShowValues = true
	s.expect("gate { 'a': password => hunter }", "{}", "Gate[a]: its type refuses its password: retnuh is too short")
	s.options.HideValues = true
	s.expect("gate { 'a': ports => 0 }", "{}", "Gate[a]: its type refuses its ports")
}

func TestATypeThatNeverEnds(t *testing.T) {
	s := newSite(t)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if got := s.check(ctx, "lane { 'a': spin => 'for ever' }", "{}"); !slices.Equal(got, []string{"the type lane is not checked, as it needs more time or memory than a check has"}) {
		t.Error(got)
	}
	s.expect("lane { 'a': width => 10 }", "{}", "Lane[a]: its type refuses its width: a is not that wide")
}

func TestSearchesAreBounded(t *testing.T) {
	s := newSite(t)
	got := s.check(t.Context(), `Integer[1, 500].each |$i| { lane { "l$i": colour => red } gate { "g$i": lane => tan } }`, "{}")
	if !slices.Equal(got, []string{"the type gate" + inPart + "more searches of the catalog than a check makes"}) {
		t.Error(got)
	}
}

func BenchmarkMounts(b *testing.B) {
	for _, count := range []int{1200, 12000} {
		catalog := compile(b, fmt.Sprintf(`Integer[1, %d].each |$i| { mount { "/m$i": } file { "/m$i/a": } }`, count))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				run(b, catalog, Options{Checks: Defaults})
			}
		})
	}
}
