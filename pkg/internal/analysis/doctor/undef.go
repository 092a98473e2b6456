package doctor

// Keys that are undef or blank only for want of private data. Most such keys are harmless,
// so one gets a stand-in only where that helps, and for that node alone.

import (
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/gaps"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/value"
)

// blankTrials give a value to all the keys that a patient's data interpolates in vain.
func (d *doctor) blankTrials(p *patient) []*trial {
	var keys []string
	for _, gap := range p.best.Gaps {
		if gap.Kind == gaps.Undef && !gap.Pos.Known() && p.data.Field(gap.Path[0]) == nil && d.mayFill(gap.Path[0]) {
			keys = append(keys, gap.Path[0])
		}
	}
	if failure := p.best.Err; len(keys) == 0 || failure.Code != "" && failure.Code != diag.WrongType {
		return nil
	}
	t := d.guessTrial(gaps.Gap{Kind: gaps.Undef, Path: keys[:1]}, value.Undef, p.best.Err)
	t.guess.also, t.Message = keys[1:], "Hiera's data interpolates keys that it has no value for, such as '"+keys[0]+"'"
	return []*trial{t}
}

// mayFill reports whether a stand-in for a key would hide no sibling of it, and leave the
// healthy nodes alone: an overlay's data renames Hiera's global file.
func (d *doctor) mayFill(key string) bool {
	root, _, dotted := strings.Cut(key, ".")
	return (!dotted || len(d.index.holders(root)) == 0) && (len(d.healthy) == 0 || len(d.index.mentioning("settings::hiera_config")) == 0)
}

// undefGuilt scores a key that came to undef: the code around the failure must name it.
func (d *doctor) undefGuilt(gap gaps.Gap, result *Result) (score int) {
	const before, after = 4, 12
	failure, key := result.Err, gap.Path[0]
	if failure.Code != "" && failure.Subject != diag.GotUndef || len(result.Marks) > 0 || !gap.Pos.Known() {
		return 0
	}
	for _, note := range slices.Concat([]diag.Note{{Pos: failure.Pos}}, failure.Notes, failure.Stack[:min(1, len(failure.Stack))]) {
		place := note.Pos
		if place.File != gap.Pos.File && !strings.Contains(d.index.text(place.File), key) && isManifest(place.File) {
			continue
		}
		// Its variable is named after it, or is the one that its line sets.
		isNamedIn := func(text string) bool {
			names := variablesIn(text)
			return slices.Contains(names, lastWord(key)) || place.File == gap.Pos.File && slices.Contains(names, variableSetIn(d.index.line(gap.Pos)))
		}
		switch {
		case place.File == gap.Pos.File && place.Line == gap.Pos.Line && place == parameterOf(failure):
			score = certain
		case place.File == gap.Pos.File && place.Line == gap.Pos.Line, isNamedIn(d.index.line(place)):
			score = max(score, 3*probable)
		case place.File == gap.Pos.File && gap.Pos.Line >= place.Line-before: // those lines name it by setting it
			if isNamedIn(d.index.lines(place.File, gap.Pos.Line+1, place.Line)) {
				score = max(score, probable)
			}
		case isNamedIn(d.index.lines(place.File, place.Line-before, place.Line+after)):
			score = max(score, probable+possible)
		}
	}
	if score == 0 || !d.mayFill(key) {
		return 0
	}
	return score
}

// nested turns keys with dots into the hashes that Hiera would dig into.
func nested(data *value.Hash) (all *value.Hash) {
	for _, entry := range data.Entries() {
		all = with(all, strings.Split(value.Text(entry.Key), "."), entry.Value)
	}
	return all
}
