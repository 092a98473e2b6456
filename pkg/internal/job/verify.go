package job

import (
	"context"
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/agree"
	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/engine"
)

// VerifyWork compiles each node with both engines. Its jobs belong in the
// fallback lane, and its outcome's Detail is a Verdict. The outcome has an error
// only if Puppet could not be asked.
const VerifyWork = "verify"

// Verdict is how a native compile differs from real Puppet's.
type Verdict struct {
	Differences []string `msgpack:"differences,omitempty"`
	// Unstable names the values that also differ between two runs of Puppet itself.
	Unstable []string `msgpack:"unstable,omitempty"`
}

func init() { works[VerifyWork] = verify }

func verify(ctx context.Context, job *Job) error {
	side := job.Side(0)
	askPuppet := func() (answer agree.Answer, ok bool) {
		job.Outcome.Compiles++
		result, err := job.compileWithPuppet(ctx, side)
		switch {
		case err != nil:
			job.Outcome.Err = diag.From(diag.Declined, err)
		case result.Err != nil && result.Err.Kind != diag.Compile:
			job.Outcome.Err = result.Err
		case result.Err != nil:
			return agree.Answer{Error: result.Err.Message}, true
		default:
			return agree.Answer{Catalog: result.Catalog}, true
		}
		return answer, false
	}
	// Ours runs between Puppet's two, so a value that follows the clock differs in those as well.
	first, ok := askPuppet()
	if !ok {
		return nil
	}
	job.Outcome.Compiles++
	ours := answerOf(job.compileNatively(ctx, side))
	differences := agree.Compare(first, ours)
	var unstable []agree.Difference
	if len(differences) > 0 {
		// Whether a module loads can depend on earlier nodes, and ours is the answer of a new server.
		side.afresh = first.Catalog == nil || ours.Catalog == nil
		second, ok := askPuppet()
		if !ok {
			return nil
		}
		unstable = agree.Compare(first, second)
		if side.afresh && len(agree.Compare(second, ours)) == 0 {
			unstable = differences
		}
	}
	var verdict Verdict
	for _, difference := range differences {
		difference.Sensitive = difference.Sensitive && !job.ShowsValues()
		if slices.ContainsFunc(unstable, difference.SamePlace) {
			verdict.Unstable = append(verdict.Unstable, difference.Where())
		} else {
			verdict.Differences = append(verdict.Differences, difference.String())
		}
	}
	job.Detail = &verdict
	return nil
}

func answerOf(result *engine.Result) agree.Answer {
	if result.Err == nil {
		return agree.Answer{Catalog: result.Catalog}
	}
	lines := []string{string(result.Err.Kind) + " " + result.Err.Error()}
	for _, note := range slices.Concat(result.Err.Notes, result.Err.Stack) { // Puppet may name one of these places first
		lines = append(lines, note.Pos.String())
	}
	return agree.Answer{Error: strings.Join(lines, "\n")}
}
