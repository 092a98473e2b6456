package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// diffs sets two of the fleet's changes beside its plain compile.
func (b *bench) diffs() {
	fleet := b.sized(*nodes / 2)
	diff := func(change string) *command {
		patched := b.path(change)
		b.step("", func() error { return patch(fleet.Code, patched, filepath.Join(*fleetDir, "changes", change+".patch")) })
		return newCommand("diff", fleet, slots, "--from", fleet.Code, "--to", patched)
	}
	plain, all, one := newCommand("compile", fleet, slots), diff("04-base-profile").repeated(3), diff("03-role-template")
	b.inTurns("diffs", plain, all, one)
	row := func(reach string, spent *command, target string) {
		label := fmt.Sprintf("CPU a node, a diff of %d with %s changed", *nodes/2, reach)
		b.besideCompile(label, spent, plain, target)
	}
	row("every node", all, "2.5 or less")
	row("one role", one, "1.3 or less")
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
