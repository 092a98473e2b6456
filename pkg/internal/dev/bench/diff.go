package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"troupe/pkg/internal/paths"
)

// diffs sets two of the fleet's changes beside its plain compile.
func (b *bench) diffs() {
	fleet := b.sized(*nodes / 2)
	diff := func(change string) *command {
		patched := b.path(change)
		b.step("", func() error { return patch(fleet.Code, patched, change) })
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

// causes sets diffs beside themselves without the search for causes: one of a few edits, and one that uses up its trials.
func (b *bench) causes() {
	fleet := b.sized(*nodes / 2)
	few, many := b.path("few-edits"), b.path("many-edits")
	b.step("", func() error {
		return patch(fleet.Code, few, "02-datacenter-value", "03-role-template", "04-base-profile")
	})
	b.step("", func() error { return editEveryClass(fleet.Code, many) })
	for _, change := range [][2]string{{"four edits", few}, {"an edit of every class", many}} {
		with := newCommand("diff", fleet, slots, "--from", fleet.Code, "--to", change[1])
		without := newCommand("diff", fleet, slots, "--from", fleet.Code, "--to", change[1], "--no-search")
		b.inTurns("causes", with, without)
		b.row(fmt.Sprintf("CPU a node, finding causes in a diff of %d with %s", *nodes/2, change[0]),
			ms(with.msPerNode()), ms(without.msPerNode())+" --no-search", ratio(with.msPerNode(), without.msPerNode()), "1.2 or less")
	}
}

// editEveryClass makes a copy of the code in which each role and profile declares one more resource.
func editEveryClass(code, edited string) error {
	if err := patch(code, edited); err != nil {
		return err
	}
	manifests, _ := filepath.Glob(filepath.Join(edited, "site-modules", "*", "manifests", "*.pp")) // the pattern is sound
	for _, file := range manifests {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if body, ends := strings.CutSuffix(string(text), "}\n"); ends && !strings.Contains(body, "define ") {
			err = os.WriteFile(file, []byte(body+"  notify { $title: }\n}\n"), 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hiding sets a diff in which every node has a secret and a change of its own beside one that hides nothing.
func (b *bench) hiding() {
	fleet, before, after := b.sized(*nodes/2), b.path("secret-before"), b.path("secret-after")
	b.step("", func() error {
		if err := os.CopyFS(before, os.DirFS(fleet.Code)); err != nil {
			return err
		}
		secret := []byte("file { '/etc/token': content => Sensitive('made-up') }\n")
		if err := os.WriteFile(filepath.Join(before, "manifests", "token.pp"), secret, 0o600); err != nil {
			return err
		}
		if err := patch(before, after, "04-base-profile"); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(after, "manifests", "own.pp"), []byte("notify { 'own': message => md5($trusted['certname']) }\n"), 0o600)
	})
	sides := []string{"--from", before, "--to", after}
	hidden, shown := newCommand("diff", fleet, slots, sides...), newCommand("diff", fleet, slots, append(sides, "--show-values")...)
	b.inTurns("hiding secrets", hidden, shown)
	label := fmt.Sprintf("hiding secrets: CPU a node, a diff of %d that all have one and change", *nodes/2)
	b.row(label, ms(hidden.msPerNode()), ms(shown.msPerNode())+" with --show-values", ratio(hidden.msPerNode(), shown.msPerNode()), "")
}

// patch makes a copy of the code with some of the fleet's changes.
func patch(code, patched string, changes ...string) error {
	if err := os.CopyFS(patched, os.DirFS(code)); err != nil {
		return err
	}
	for _, change := range changes {
		apply := exec.Command("git", "apply", paths.Absolute(filepath.Join(*fleetDir, "changes", change+".patch")))
		// Inside a repository, git would pass over the patch's paths.
		apply.Dir, apply.Env = patched, append(os.Environ(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(patched))
		if output, err := apply.CombinedOutput(); err != nil {
			return fmt.Errorf("cannot apply %s: %w: %s", change, err, output)
		}
	}
	return nil
}
