package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"troupe/pkg/internal/conformance"
)

// diffs sets two of the fleet's changes beside its plain compile.
func (b *bench) diffs(whole conformance.Fleet, plain cost) {
	for _, change := range []struct{ patch, reach, target string }{
		{"04-base-profile", "every node changed", "2.5 or less"},
		{"03-role-template", "one role changed", "1.3 or less"},
	} {
		spent := b.step("a diff with "+change.reach, func() (cost, error) {
			patched := b.path(change.patch)
			if err := patch(whole.Code, patched, filepath.Join(*fleetDir, "changes", change.patch+".patch")); err != nil {
				return cost{}, err
			}
			return dispatch(b.ctx, "diff", whole, slots, false, "--from", whole.Code, "--to", patched)
		})
		b.row("CPU a node, a diff with "+change.reach, ms(spent.msPerNode()), ms(plain.msPerNode())+" compile", ratio(spent.msPerNode(), plain.msPerNode()), change.target)
	}
}

func patch(code, patched, file string) error {
	changes, err := os.Open(file)
	if err != nil {
		return err
	}
	defer changes.Close()
	if err := os.CopyFS(patched, os.DirFS(code)); err != nil {
		return err
	}
	apply := exec.Command("git", "apply")
	// Inside a repository, git would pass over the patch's paths.
	apply.Dir, apply.Stdin, apply.Env = patched, changes, append(os.Environ(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(patched))
	if output, err := apply.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot apply %s: %w: %s", file, err, output)
	}
	return nil
}
