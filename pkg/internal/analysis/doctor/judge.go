package doctor

// Whether a trial has helped, and whom else its remedy is given to.

import (
	"cmp"
	"slices"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/report"
)

// judge takes a compile's result in. Known is the length of shared that it was made with.
func (d *doctor) judge(p *patient, result *Result, known int) {
	t := p.next
	p.next = nil
	if t != nil && !p.isHelped(t, result) {
		if t.guess != nil {
			d.inVain[nameOf(gaps.Gap{Kind: t.guess.kind, Path: t.guess.path})]++
		}
		if t.explains == nil {
			p.trials = append(d.refinements(p, t, result), p.trials...)
		}
		return
	}
	if t != nil {
		d.keep(p, t)
	}
	for key, text := range result.Own {
		p.data = with(p.data, []string{key}, parse(text))
	}
	for key, text := range result.Keys {
		if _, made := d.keys[key]; !made {
			d.keys[key] = text
		}
	}
	for _, file := range result.Files {
		if !slices.Contains(d.files, file) {
			d.files = append(d.files, file)
		}
	}
	if result.failure() != p.planned {
		d.endInquiry(p)
	}
	p.best, p.known, p.stale = result, known, t != nil && t.Kind == Version // its facts are forgotten
	p.seen[result.failure()] = true
}

// isHelped reports whether a trial has taken a patient further.
func (p *patient) isHelped(t *trial, result *Result) bool {
	before, now := p.best.Err, result.Err
	switch {
	case t.explains != nil:
		explained := slices.ContainsFunc(t.explains, func(key string) bool { return result.Keys[key] == "" })
		return explained && (now == nil || result.Declared > 3 && 2*result.Declared >= p.best.Declared)
	case now == nil:
		return true
	case p.seen[result.failure()] || now.Kind == diag.Input:
		return false
	case result.Declared != p.best.Declared || t.system != "":
		return result.Declared > p.best.Declared
	}
	from, to := before.Pos, now.Pos
	if parameterOf(before).Known() && (from == to || parameterOf(before).File == to.File) {
		from, to = parameterOf(before), cmp.Or(parameterOf(now), to)
		return to.File != from.File || cmp.Or(to.Line-from.Line, to.Column-from.Column) >= 0
	}
	return to.File != from.File || to.Line >= from.Line
}

// parameterOf returns the place of the parameter that has refused its value, or none.
func parameterOf(failure *diag.Error) diag.Pos {
	if failure.Code != diag.WrongType || len(failure.Notes) == 0 || !isManifest(failure.Notes[0].Pos.File) {
		return diag.Pos{}
	}
	return failure.Notes[0].Pos
}

// keep makes a trial that has helped part of the treatment.
func (d *doctor) keep(p *patient, t *trial) {
	if t.explains != nil && p.best.Err == nil && p.sound == nil {
		sound := p.state
		p.sound = &sound
	} else if q := d.inquiries[p.planned]; t.explains == nil && t.facts == nil && q != nil && q.remedy == nil {
		q.remedy = t
	}
	if t.file == "" && (t.guess == nil || t.guess.kind != gaps.Key) {
		t.failure = p.best.failure()
		p.cures = append(slices.DeleteFunc(slices.Clone(p.cures), func(o Obstacle) bool {
			return o.Kind == t.Kind && (o.Name == t.Name || o.Kind == System)
		}), t.Obstacle)
	}
	if t.file != "" {
		d.lastFile[innermost(p.best.Err)] = t.file
	}
	switch g := t.guess; {
	case t.system != "":
		p.system = t.system
	case t.facts != nil:
		p.facts = merged(p.facts, t.facts)
	case t.folder != "" && len(d.banned) == 0 && !slices.Contains(d.folders, t.folder):
		d.folders = append(d.folders, t.folder)
	case t.setup && !d.inForce(t.Mends):
		d.clinic.Tell(t.Kind + ": " + report.Line(t.Name))
		earlier := d.setup
		d.setup = enforce(d.setup, t.Mends)
		d.superseded = append(d.superseded, slices.DeleteFunc(slices.Clone(earlier), func(m Mend) bool { return slices.Contains(d.setup, m) })...)
		if t.wide {
			d.startOver(p, t.Kind == Version)
		}
	case g != nil && g.kind == gaps.Fact:
		d.keepFact(p, g)
	case g != nil && g.kind == gaps.Key:
		if key, text := g.path[0], d.keyWith(g); text != d.keys[key] {
			d.keys[key] = text
			d.revisions[key]++
			d.readmit(func(other *patient) bool { return other.done && other.best.Keys[key] != "" })
		}
	}
}

// keepFact gives a fact to all patients, as a real one would be, unless that could change one that compiles.
func (d *doctor) keepFact(p *patient, g *guess) {
	earlier := at(d.facts, g.path)
	if earlier != nil && value.Same(earlier, g.value) && at(p.facts, g.path) == nil {
		return
	}
	if !g.own {
		d.learnt = with(d.learnt, g.path, g.value)
	}
	forAll := !g.own && !d.someHave(g.path) && at(p.facts, g.path[:2]) == nil
	for _, other := range d.current {
		// One that has got by without it, and fails elsewhere, may be better off so.
		forAll = forAll && (other.best.failure() == p.best.failure() || !slices.ContainsFunc(other.best.Gaps, func(gap gaps.Gap) bool {
			return gap.Kind == gaps.Fact && startsWith(g.path, gap.Path)
		}))
	}
	for end := 2; end <= len(g.path); end++ {
		made := at(d.facts, g.path[:end])
		replaces := made != nil && (end == len(g.path) || made.Kind() != value.KindHash)
		forAll = forAll && !d.missed[factName(g.path[:end])] && (!replaces || len(d.current) == 1 && d.done == 0)
	}
	if forAll {
		d.facts, d.shared = with(d.facts, g.path, g.value), append(d.shared, g.path)
		d.readmit(func(other *patient) bool {
			retry := other.done && other.best.Err != nil && d.isOutdated(other)
			if q := d.inquiries[other.best.failure()]; retry && q != nil {
				q.inVain = min(q.inVain, maxScouts-1)
			}
			return retry
		})
	} else {
		p.facts = with(p.facts, g.path, g.value)
	}
}

// someHave reports whether any node may have a true value of a fact, which a stand-in for all would replace.
func (d *doctor) someHave(path []string) bool {
	return !d.given.MadeUp || d.fleet.isRole(path) || path[0] == "facts" && slices.ContainsFunc(stocks(), func(s stock) bool { return at(s.facts, path[1:]) != nil }) ||
		slices.ContainsFunc(d.given.Amendments, func(text string) bool { return at(parse(text), path) != nil })
}

// startOver has all patients compiled again. With forget, what was made up for them is dropped.
func (d *doctor) startOver(scout *patient, forget bool) {
	for _, q := range d.inquiries {
		q.inVain = 0
	}
	for _, p := range d.current {
		if p != scout && p.next != nil && p.next.wide { // it was drawn up for the site as it was
			p.next = nil
			d.endInquiry(p)
		}
	}
	d.readmit(func(p *patient) bool { return p != scout })
	if !forget {
		return
	}
	d.facts, d.learnt = nil, nil
	for _, p := range d.patients {
		p.facts, p.data, p.sound, p.seen = nil, nil, nil, map[string]bool{}
		p.cures = slices.DeleteFunc(p.cures, func(o Obstacle) bool { return o.Kind == Fact || o.Kind == Key })
	}
}
