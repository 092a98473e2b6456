package doctor

// What may mend a failure, by its code and by what the compile lacked just before it.

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/host"
	"troupe/pkg/internal/input/inventory"
	"troupe/pkg/internal/paths"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/redact"
)

func setupTrial(o Obstacle) *trial { return &trial{Obstacle: o, setup: true} }
func wideTrial(o Obstacle) *trial  { return &trial{Obstacle: o, setup: true, wide: true} }

// remedies lists what to try for a patient's failure, the likeliest first.
func (d *doctor) remedies(p *patient) []*trial {
	failure := p.best.Err
	switch {
	case failure.Code == diag.NoEyamlKey, failure.Wanted == host.UseKey:
		return []*trial{setupTrial(obstacleOf(Secrets, "eyaml", failure, Mend{Flag: "eyaml", Value: "placeholder"}))}
	case failure.Code == diag.ConfigVersion:
		return []*trial{setupTrial(obstacleOf(Host, "config_version", failure, Mend{Flag: "set", Key: "config_version"}))}
	case failure.Code == diag.NoPuppetDB:
		return []*trial{queryStub(failure)}
	case failure.Code == diag.Strict:
		return d.olderPuppet(failure)
	case failure.Kind == diag.Input, failure.Kind == diag.Limit, failure.Kind == diag.Internal:
		return nil
	}
	outside := slices.Concat(d.moduleRemedies(p), d.hollowRemedies(p.best.Err), d.fileRemedies(p), d.hostRemedies(p))
	if failure.Kind != diag.Compile {
		return outside
	}
	likely, unlikely := d.guesses(p)
	likely = append(d.properName(p), likely...)
	likely = slices.Insert(append(likely, d.readerStub(p)...), min(len(likely), 2), d.blankTrials(p)...)
	systems := d.otherSystems(p)
	if failure.Code == diag.UnknownVariable && d.index.mayBeUnset(failure) || strings.Contains(d.index.rubyOf(failure), ":strict") {
		outside = append(d.olderPuppet(failure), outside...)
	} else if failure.Code == diag.UnknownVariable {
		unlikely = append(d.olderPuppet(failure), unlikely...)
	}
	if d.index.turnsOnSystem(failure) {
		return slices.Concat(systems, outside, likely, unlikely)
	}
	return slices.Concat(outside, likely[:min(len(likely), maxTrials/2)], systems, unlikely)
}

// properName serves a node that is named after a class with an underscore, which no host's name may have.
func (d *doctor) properName(p *patient) []*trial {
	name, _, _ := strings.Cut(p.name, "@")
	if failure := p.best.Err; !d.given.MadeUp || !strings.Contains(name, "_") || failure.Code != diag.WrongType || failure.Subject != "" {
		return nil
	}
	facts := with(nil, []string{"facts"}, parse(string(inventory.NameFacts(strings.ReplaceAll(name, "_", "-")))))
	o := obstacleOf(Fact, "fqdn", p.best.Err, nodeMend(p.name, facts))
	o.Advice = "a host's name has no underscore"
	return []*trial{{Obstacle: o, facts: facts}}
}

func (d *doctor) olderPuppet(failure *diag.Error) []*trial {
	if d.given.Puppet || d.site.Settings == nil || d.site.Settings.Major <= 7 {
		return nil
	}
	o := obstacleOf(Version, "7", failure, Mend{Flag: "puppet", Value: "7"})
	o.Advice = "Puppet 7 only warns of this; give --puppet if the site runs another version"
	return []*trial{wideTrial(o)}
}

func queryStub(failure *diag.Error) *trial {
	o := obstacleOf(Function, "puppetdb_query", failure, Mend{Flag: "stub", Key: "puppetdb_query", Value: "[]"})
	o.Advice = "--puppetdb, --exports fleet or --replay gives real answers"
	return setupTrial(o)
}

func (d *doctor) fileMend(file string) Mend {
	return Mend{Flag: "stand-in-file", Key: d.index.shown(file), Value: gaps.FileContent(file)}
}

// fileTrial stands in for a file. Code gets none, and a template is code.
func (d *doctor) fileTrial(file string, failure *diag.Error) []*trial {
	if slices.Contains([]string{".rb", ".pp", ".erb", ".epp"}, path.Ext(file)) || strings.Contains(d.index.shown(file), "/templates/") {
		return nil
	}
	return []*trial{{Obstacle: obstacleOf(File, d.index.shown(file), failure, d.fileMend(file)), file: file}}
}

// fileRemedies stand in for a file that the failing call asked about.
func (d *doctor) fileRemedies(p *patient) []*trial {
	failure := p.best.Err
	gap := p.best.lastAtFailure(gaps.File)
	if gap == nil {
		if module, _, _ := strings.Cut(failure.Subject, "/"); failure.Code == diag.MissingFile && module != "" && !d.index.hasModule(module) {
			name := "file(" + literalGlob(module) + "/*)"
			return []*trial{setupTrial(obstacleOf(File, module+"/*", failure, Mend{Flag: "stub", Key: name, Value: quote(types.Mark(name))}))}
		}
		return nil
	}
	trials := d.fileTrial(gap.Path[0], failure)
	// One line of code that misses file after file reads a store of secrets: the folder that has them all.
	if earlier := d.lastFile[innermost(failure)]; earlier != "" && trials != nil {
		folder := path.Dir(earlier)
		for !paths.Within(folder, gap.Path[0]) {
			folder = path.Dir(folder)
		}
		if !slices.ContainsFunc(append(d.index.modules(), d.site.Options.Code), func(code string) bool { return paths.Within(folder, code) }) && path.Dir(folder) != "/" {
			trials[0].folder = folder
		}
	}
	return trials
}

func innermost(failure *diag.Error) (place diag.Pos) {
	if places := placesOf(failure); len(places) > 0 {
		return places[len(places)-1]
	}
	return place
}

var puppetFunction = regexp.MustCompile(`/(\w+)/functions/([\w/]+)\.pp$`)

// readerStub stubs a function in Puppet's language that fails on a made-up file, as nothing tells what that should hold.
func (d *doctor) readerStub(p *patient) []*trial {
	failure := p.best.Err
	found := puppetFunction.FindStringSubmatch(failure.Pos.File)
	if found == nil || !slices.ContainsFunc(p.best.Gaps, func(gap gaps.Gap) bool {
		return gap.Kind == gaps.File && gap.Pos.File == failure.Pos.File && slices.Contains(p.best.Files, gap.Path[0])
	}) {
		return nil
	}
	name := found[1] + "::" + strings.ReplaceAll(found[2], "/", "::")
	o := obstacleOf(Function, name, failure, Mend{Flag: "stub", Key: name, Value: quote(types.Mark(name))})
	o.Advice = "it reads a file of the server's"
	return []*trial{setupTrial(o)}
}

// madeUpAnswers are for the questions of DNS. The addresses are those that are kept for documentation.
var madeUpAnswers = map[host.Record]string{
	host.Addresses: "192.0.2.1", host.A: "192.0.2.1", host.AAAA: "2001:db8::1", host.PTR: "standin.example.com", host.CNAME: "standin.example.com",
	host.NS: "standin.example.com", host.TXT: "standin", host.MX: "10 standin.example.com", host.SRV: "0 0 443 standin.example.com",
}

func dnsEntry(record host.Record) Mend {
	entry := `{"dns": "*", "type": ` + quote(string(record)) + ", "
	if record == host.Addresses {
		entry = `{"dns": "*", `
	}
	return Mend{Flag: RecordingEntry, Key: string(record), Value: entry + `"answers": [` + quote(madeUpAnswers[record]) + "]}"}
}

// These look at a function's Ruby.
var (
	reachesOut   = regexp.MustCompile(`require\s+['"](net/|open-uri|socket|puppet/(network|http|util/puppetdb))|Puppet\.runtime\[:http\]`)
	needsLibrary = regexp.MustCompile(`rescue\s+LoadError|ENV\[`)
	isBackend    = regexp.MustCompile(`LookupContext`)
)

// hostRemedies answer for what lies outside the code: DNS, commands, services and libraries.
func (d *doctor) hostRemedies(p *patient) (trials []*trial) {
	failure, call := p.best.Err, p.best.failedCall()
	var asked *gaps.Gap
	for i := max(0, len(p.best.Gaps)-3); i < len(p.best.Gaps); i++ {
		if gap := &p.best.Gaps[i]; gap.Kind == gaps.DNS || gap.Kind == gaps.Command {
			asked = gap
		}
	}
	if asked != nil && asked.Kind == gaps.DNS {
		o := obstacleOf(Host, "DNS", failure)
		for _, record := range []host.Record{host.Addresses, host.A, host.AAAA, host.PTR, host.Record(asked.Path[0])} {
			o.Mends = enforce(o.Mends, []Mend{dnsEntry(record)})
		}
		o.Advice = "every name gets the same made-up answer; --record takes the real ones down where they resolve"
		replays := d.given.Replay || slices.ContainsFunc(d.setup, func(m Mend) bool { return m.Flag == RecordingEntry })
		trials = append(trials, &trial{Obstacle: o, setup: true, wide: !replays})
	}
	stub := func(kind, name, advice string) {
		o := obstacleOf(kind, name, failure, Mend{Flag: "stub", Key: name, Value: quote(types.Mark(name))})
		o.Advice = advice
		trials = append(trials, setupTrial(o))
	}
	ruby := d.index.rubyOf(failure)
	needsMore := failure.Kind == diag.Declined && reachesOut.MatchString(ruby) ||
		failure.Kind == diag.Compile && (failure.Code == diag.MissingLibrary || failure.Code == diag.MissingGem || failure.Code == "" && needsLibrary.MatchString(ruby))
	const record = "for the real answer, use --record where the call works, and then --replay"
	switch {
	case failure.Code == diag.NotRecorded && asked == nil:
		trials = append(trials, queryStub(failure))
	case call == nil && asked != nil && asked.Kind == gaps.Command:
		stub(Host, "generate("+literalGlob(asked.Path[0])+"*)", record)
	case call == nil:
	case paths.IsData(failure.Pos.File) && failure.Code == diag.UnknownFunction, isBackend.MatchString(ruby) && (needsMore || asked != nil || failure.Kind == diag.Refused):
		o := obstacleOf(Host, call.Path[0], failure, Mend{Flag: "stub", Key: call.Path[0], Value: "null"})
		o.Advice = "with this stub the Hiera backend has no keys, and they get stand-ins"
		trials = append(trials, setupTrial(o))
	case failure.Code == diag.UnknownFunction && d.mayHollow():
		stub(Function, call.Path[0], noteOf(failure))
	case failure.Code == diag.MissingGem, failure.Code == diag.MissingLibrary && failure.Kind == diag.Compile:
		stub(Function, call.Path[0], "it runs only where the library '"+failure.Subject+"' is installed")
	case needsMore:
		stub(Host, call.Path[0], "it needs a library, or asks another machine")
	case failure.Kind == diag.Refused, asked != nil:
		stub(Host, d.stubName(call), record)
	}
	return trials
}

// stubName keeps a stub to the call that failed, until several calls of a function have.
func (d *doctor) stubName(call *gaps.Gap) string {
	const several = 3
	name, count := call.Path[0], 0
	for _, mend := range d.setup {
		if mend.Flag == "stub" && strings.HasPrefix(mend.Key, name+"(") {
			count++
		}
	}
	if count >= several || strings.Trim(call.Arguments, ", ") == "" {
		return name
	}
	return name + "(" + literalGlob(call.Arguments) + ")"
}

// literalGlob replaces what could not stand in the name of a stub.
var literalGlob = strings.NewReplacer(redact.Mask, "*", "=", "?", "*", "?", "\n", "?").Replace

func noteOf(failure *diag.Error) string {
	var lines []string
	for _, note := range failure.Notes {
		lines = append(lines, note.Message)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
