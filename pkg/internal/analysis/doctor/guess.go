package doctor

// Which absent fact or made-up value a failure is due to, and what to put in its place.

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/types"
	"troupe/pkg/internal/puppet/value"
)

// suspect is a place for a value, with how much speaks for its guilt.
type suspect struct {
	gaps.Gap
	score int
}

const (
	certain  = 200 // the failure quotes its value
	probable = 30
	possible = 8
)

// guesses lists values to try, for the suspects that are near the failure and for those that are merely recent.
func (d *doctor) guesses(p *patient) (likely, unlikely []*trial) {
	var lists [][]*trial
	for rank, s := range d.suspects(p) {
		trials := d.trialsFor(p, s.Gap, p.best.Err)
		switch {
		case s.score >= certain:
			likely = append(likely, trials...)
		case s.score >= probable && rank < 3:
			lists = append(lists, trials)
		case rank < 3:
			unlikely = append(unlikely, trials[:min(2, len(trials))]...)
		}
	}
	// Each suspect's best values come before any one's last.
	for len(lists) > 0 {
		for i, list := range lists {
			take := min(len(list), max(1, 3-i))
			likely, lists[i] = append(likely, list[:take]...), list[take:]
		}
		lists = slices.DeleteFunc(lists, func(list []*trial) bool { return len(list) == 0 })
	}
	return likely, unlikely
}

func (d *doctor) suspects(p *patient) (all []suspect) {
	failure := p.best.Err
	marks := p.best.Marks
	// A value of the wrong type that is not undef may still have been made from one.
	absent := failure.Code != diag.WrongType || failure.Subject == diag.GotUndef
	recent := []int{12, 8, 4}
	for _, gap := range slices.Backward(p.best.Gaps) {
		if gap.Kind == gaps.Undef && d.madeUp(p, gap) == nil && len(gap.Path) == 1 {
			if score := d.undefGuilt(gap, p.best); score > 0 {
				all = append(all, suspect{gap, score})
			}
			continue
		}
		score := d.nearness(gap, failure)
		switch made := d.madeUp(p, gap); {
		case gap.Kind == gaps.DNS, gap.Kind == gaps.Command, gap.Kind == gaps.Call && made == nil, gap.Kind == gaps.File && (score < possible || slices.Contains(p.best.Files, gap.Path[0])):
			continue
		case gap.Kind == gaps.Fact && !d.index.mayBeFact(gap.Path):
			continue
		case made == nil && score == 0 && d.isCleared(gap):
			continue
		case made != nil && pathToMark(made, marks) != nil:
			if gap.Kind != gaps.Call {
				gap.Path = append(slices.Clip(gap.Path), pathToMark(made, marks)...)
			}
			score += certain
		case len(marks) > 0 && (made != nil || !absent):
			continue
		case made == nil && !absent:
			score /= 2
		case failure.Code == diag.UnknownVariable && gap.Kind == gaps.Fact && gap.Path[1] == strings.TrimPrefix(failure.Subject, "::"):
			score += certain
		}
		if len(recent) > 0 {
			score, recent = score+recent[0], recent[1:]
		}
		all = append(all, suspect{gap, score})
	}
	eachLeaf(merged(d.facts, p.facts), nil, func(path []string, made value.Value) {
		gap := gaps.Gap{Kind: gaps.Fact, Path: path}
		if pathToMark(made, marks) != nil {
			all = append(all, suspect{gap, certain})
		} else if len(marks) == 0 {
			all = append(all, suspect{gap, d.nearness(gap, failure)})
		}
	})
	// Hiera interpolates variables without a word to anyone.
	if name := strings.TrimPrefix(failure.Subject, "::"); failure.Code == diag.UnknownVariable && !strings.Contains(name, "::") && d.index.mayBeFact([]string{"facts", name}) &&
		!slices.ContainsFunc(all, func(s suspect) bool { return s.score >= certain }) {
		all = append(all, suspect{gaps.Gap{Kind: gaps.Fact, Path: []string{"facts", name}}, certain})
	}
	all = slices.DeleteFunc(all, func(s suspect) bool { return s.score < possible })
	slices.SortStableFunc(all, func(a, b suspect) int { return b.score - a.score })
	return all
}

// isCleared reports whether a gap has done no harm elsewhere, so that being recent does not make it a suspect.
func (d *doctor) isCleared(gap gaps.Gap) bool {
	const enough = 2
	return gap.Kind == gaps.Fact && d.missed[nameOf(gap)] || d.inVain[nameOf(gap)] >= enough
}

// mayBeFact rules out the variables that the code itself sets, or keeps to itself.
func (x *index) mayBeFact(path []string) bool {
	return len(path) > 1 && !strings.HasPrefix(path[1], "_") && x.assignment(path[:2]) == nil
}

// madeUp returns what the doctor has put in a gap, or nil.
func (d *doctor) madeUp(p *patient, gap gaps.Gap) value.Value {
	switch gap.Kind {
	case gaps.Fact:
		return at(merged(d.facts, p.facts), gap.Path)
	case gaps.Key:
		return at(parse(d.keys[gap.Path[0]]), gap.Path[1:])
	case gaps.Undef:
		return at(p.data, gap.Path)
	case gaps.Call:
		for _, mend := range slices.Backward(d.setup) {
			if mend.Flag == "stub" && (mend.Key == gap.Path[0] || strings.HasPrefix(mend.Key, gap.Path[0]+"(")) {
				return parse(mend.Value)
			}
		}
	}
	return nil
}

// pathToMark returns the way, through hashes, to what holds one of the marks; or nil.
func pathToMark(v value.Value, marks []string) (found []string) {
	eachLeaf(v, []string{""}, func(path []string, leaf value.Value) {
		if text := types.ExampleJSON(leaf); slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) }) {
			found = path[1:]
		}
	})
	return found
}

func nameOf(gap gaps.Gap) string {
	switch gap.Kind {
	case gaps.Call:
		return gap.Path[0]
	case gaps.File:
		return strings.TrimSuffix(path.Base(gap.Path[0]), path.Ext(gap.Path[0]))
	}
	return factName(gap.Path)
}

func placesOf(failure *diag.Error) (places []diag.Pos) {
	for _, note := range slices.Concat([]diag.Note{{Pos: failure.Pos}}, failure.Notes) {
		if note.Pos.Line > 0 {
			places = append(places, note.Pos)
		}
	}
	return places
}

// nearness scores how close to a failure a gap was met, and whether the failing lines name it.
func (d *doctor) nearness(gap gaps.Gap, failure *diag.Error) (score int) {
	distance := func(place diag.Pos) int {
		if apart := max(gap.Pos.Line-place.Line, place.Line-gap.Pos.Line); gap.Pos.File == place.File && apart == 0 {
			return 60
		} else if gap.Pos.File == place.File {
			return max(15, 42-apart)
		}
		return 0
	}
	named := 0
	word := regexp.MustCompile(`\b` + regexp.QuoteMeta(lastWord(nameOf(gap))) + `\b`)
	for _, place := range placesOf(failure) {
		score = max(score, distance(place))
		if word.MatchString(d.index.line(place)) || gap.Pos.File == place.File && d.index.feeds(gap.Pos, place) {
			named = 35
		}
	}
	for _, call := range failure.Stack[:min(3, len(failure.Stack))] {
		score = max(score, distance(call.Pos)/2)
	}
	return score + named
}

var (
	variableUse = regexp.MustCompile(`[$@]\{?\$?(?:\w*::)*(\w+)`)
	variableSet = regexp.MustCompile(`\$(\w+)\s*=[^=~>]`)
)

// variablesIn lists the last words of the variables that some code or a template names.
func variablesIn(text string) (names []string) {
	for _, found := range variableUse.FindAllStringSubmatch(text, -1) {
		names = append(names, found[1])
	}
	return names
}

func variableSetIn(line string) string {
	if found := variableSet.FindStringSubmatch(line); found != nil {
		return found[1]
	}
	return ""
}

// feeds reports whether the variable that one line sets reaches a later line of its file, through any others.
func (x *index) feeds(from, to diag.Pos) bool {
	fed := []string{variableSetIn(x.line(from))}
	if fed[0] == "" || from.Line >= to.Line {
		return false
	}
	reads := false
	for line := range strings.Lines(x.lines(from.File, from.Line+1, to.Line)) {
		reads = slices.ContainsFunc(variablesIn(line), func(name string) bool { return slices.Contains(fed, name) })
		if reads {
			fed = append(fed, variableSetIn(line))
		}
	}
	return reads
}

// trialsFor lists the values that a gap might want: by the type that was asked for, by the code's uses, and then any.
func (d *doctor) trialsFor(p *patient, gap gaps.Gap, failure *diag.Error) (trials []*trial) {
	name := nameOf(gap)
	switch gap.Kind {
	case gaps.File:
		return d.fileTrial(gap.Path[0], failure)
	case gaps.Call:
		name += "." + lastWord(strings.ReplaceAll(gap.Arguments, ", ", "."))
	}
	if gap.Kind == gaps.Undef && len(gap.Path) == 1 && d.madeUp(p, gap) == nil && failure == p.best.Err {
		return []*trial{d.guessTrial(gap, value.Undef, failure)}
	}
	if gap.Kind == gaps.Fact && d.fleet.isRole(gap.Path) && failure.Code == diag.UnknownClass {
		return nil // no made-up role has a class
	}
	text := types.Example(name)
	empty, none := value.NewHash(0), value.NewArray()
	values := d.index.usesOf(gap).values(text)
	if gap.Kind == gaps.Fact && !d.fleet.isRole(gap.Path) {
		values = append(values, d.index.valuesOf(gap.Path, p.name)...)
	}
	if wanted := parse(strings.ReplaceAll(failure.Wanted, types.Mark(""), types.Mark(name))); failure.Code == diag.WrongType && wanted != nil {
		fits := func(v value.Value) bool { return v.Kind() == wanted.Kind() }
		if wanted == value.String(types.Mark(name)) { // any text will do
			text = value.String(types.ExampleTexts(name)[0])
			values = slices.Concat(slices.DeleteFunc(append(slices.Clone(values), text), func(v value.Value) bool { return !fits(v) }), values)
		} else {
			values = slices.Insert(values, 0, wanted)
		}
	}
	if gap.Selects != "" {
		values = slices.Insert(values, 0, value.Value(value.String(gap.Selects)))
	}
	if learnt := at(d.learnt, gap.Path); learnt != nil && gap.Kind == gaps.Fact {
		values = slices.Insert(values, 0, learnt)
	}
	for _, place := range placesOf(failure) {
		if parsesText.MatchString(d.index.line(place)) {
			values = append(values, value.String("{}"))
		} else if after := afterWord(d.index.line(place), lastWord(nameOf(gap))); strings.HasPrefix(after, "[0]") || strings.HasPrefix(after, ".first") {
			values = append(values, value.NewArray(text))
		} else if strings.HasPrefix(after, "[") || strings.HasPrefix(after, ".keys") || strings.HasPrefix(after, ".each") {
			values = append(values, empty)
		}
	}
	values = append(values, text, empty, none, value.Int(1), value.NewArray(text), value.String("1"), value.Bool(false), value.String("192.0.2.1"),
		value.String(strings.Repeat(types.Mark(name), 4)))
	seen := map[string]bool{}
	if made := d.madeUp(p, gap); made != nil {
		seen[types.ExampleJSON(made)] = true
	}
	for _, v := range values {
		if written := types.ExampleJSON(v); !seen[written] && (gap.Kind != gaps.Fact || !strings.Contains(written, "__ptype")) {
			seen[written] = true
			trials = append(trials, d.guessTrial(gap, v, p.best.Err))
		}
	}
	return trials
}

var parsesText = regexp.MustCompile(`(JSON|YAML)\.(parse|load|safe_load)|parse(json|yaml)`)

// afterWord returns what follows a name on a line, past the quote and the bracket that may close it.
func afterWord(line, word string) string {
	found := regexp.MustCompile(`\b` + regexp.QuoteMeta(word) + `\b['"]?[\])]?(.*)`).FindStringSubmatch(line)
	if found == nil {
		return ""
	}
	return found[1]
}

func (d *doctor) guessTrial(gap gaps.Gap, v value.Value, failure *diag.Error) *trial {
	written := types.ExampleJSON(v)
	if gap.Kind == gaps.Call {
		// The last argument most often says what is asked for, and the others of what.
		name := gap.Path[0]
		if last := strings.LastIndex(gap.Arguments, ", "); last >= 0 && last+2 < len(gap.Arguments) {
			name += "(*" + literalGlob(gap.Arguments[last:]) + ")"
		} else if strings.Trim(gap.Arguments, ", ") != "" {
			name += "(" + literalGlob(gap.Arguments) + ")"
		}
		return setupTrial(obstacleOf(Function, name, failure, Mend{Flag: "stub", Key: name, Value: written}))
	}
	t := &trial{guess: &guess{kind: gap.Kind, path: gap.Path, value: v}}
	switch gap.Kind {
	case gaps.Fact:
		t.Obstacle = obstacleOf(Fact, factName(gap.Path), failure, Mend{Flag: "fact", Key: factName(gap.Path), Value: written})
		t.Message += "; the code reads the fact " + t.Name + ", which is absent"
		if gap.Path[0] == "trusted" {
			t.Mends = []Mend{nodeMend("*", with(nil, gap.Path, v))}
		}
	case gaps.Undef:
		t.Obstacle = obstacleOf(Key, gap.Path[0], failure)
		t.Message = "the key '" + t.Name + "' is undef, and the code needs a value"
		t.Advice = "each node's stand-in is in " + path.Join(Overlay, nodeDataFile("NODE")) + ", above all true data: delete it once you have that"
	}
	return t
}

// refinements follows a guess that was not enough: the code has looked inside it, or has said what it wants of it.
func (d *doctor) refinements(p *patient, t *trial, result *Result) []*trial {
	g := t.guess
	if g == nil || result.Err == nil {
		return nil
	}
	for _, gap := range slices.Backward(result.Gaps) {
		if gap.Kind == g.kind && len(gap.Path) > len(g.path) && startsWith(gap.Path, g.path) {
			trials := d.trialsFor(p, gap, result.Err)
			return trials[:min(len(trials), 5)]
		}
	}
	if g.kind == gaps.Undef && value.IsUndef(g.value) && result.failure() != p.best.failure() { // it is the one, and has no telling type
		trials := d.trialsFor(p, gaps.Gap{Kind: g.kind, Path: g.path}, result.Err)
		return trials[:min(len(trials), 4)]
	}
	if failure := result.Err; failure.Code == diag.WrongType && failure.Wanted != cmp.Or(p.best.Err.Wanted, "none") && failure.Subject != diag.GotUndef {
		return d.trialsFor(p, gaps.Gap{Kind: g.kind, Path: g.path}, failure)[:1]
	}
	return nil
}
