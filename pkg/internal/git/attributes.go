package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Conversion is how a checkout makes a file from its blob.
type Conversion struct {
	Filter string // the name of a driver, or ""
	// Rest holds the attributes for line endings, encodings and $Id$, if any of them changes the file.
	Rest string
}

// AsDeployed returns a runner that checks files out as a server does, whatever the user likes for a working tree.
// It keeps the user's filters, and runs no hooks, which may lie in the change under review.
func (r Runner) AsDeployed() Runner {
	r.Options = slices.Concat(r.Options, []string{"-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", "core.attributesFile=" + os.DevNull, "-c", "core.hooksPath=" + os.DevNull})
	r.Variables = append(slices.Clip(r.Variables), "GIT_LFS_SKIP_SMUDGE=0")
	return r
}

// attributes returns those of the files that have any. Git is much quicker if the names are sorted.
func (r Runner) attributes(ctx context.Context, names []string) (map[string]map[string]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	command := r.Command(ctx, "check-attr", "-z", "--stdin", "--all")
	command.Stdin, command.Env = strings.NewReader(strings.Join(names, "\x00")), append(command.Env, "GIT_FLUSH=0")
	answer, err := Output(command)
	if err != nil {
		return nil, fmt.Errorf("cannot read the attributes: %w", err)
	}
	attributes := map[string]map[string]string{}
	for fields := strings.Split(string(answer), "\x00"); len(fields) >= 3; fields = fields[3:] {
		if attributes[fields[0]] == nil {
			attributes[fields[0]] = map[string]string{}
		}
		attributes[fields[0]][fields[1]] = fields[2]
	}
	return attributes, nil
}

// MayConvert reports whether the text of an attributes file could give some file a Conversion.
func MayConvert(rules []byte) bool {
	return slices.ContainsFunc([]string{"filter", "crlf", "ident", "working-tree-encoding"}, func(word string) bool { return bytes.Contains(rules, []byte(word)) })
}

// Conversions returns those of some files that a checkout does not write as they are stored.
func (r Runner) Conversions(ctx context.Context, names []string) (map[string]Conversion, error) {
	attributes, err := r.attributes(ctx, names)
	conversions := map[string]Conversion{}
	for name, own := range attributes {
		var c Conversion
		if hasValue(own["filter"]) {
			c.Filter = own["filter"]
		}
		if own["eol"] == "crlf" && own["text"] != "unset" || own["ident"] == "set" || hasValue(own["working-tree-encoding"]) {
			c.Rest = strings.Join([]string{own["eol"], own["text"], own["crlf"], own["ident"], own["working-tree-encoding"]}, " ")
		}
		if c != (Conversion{}) {
			conversions[name] = c
		}
	}
	return conversions, err
}

func hasValue(attribute string) bool {
	return attribute != "" && attribute != "set" && attribute != "unset"
}

func (t *WorkingTree) converts() (bool, error) {
	var losesCR bool
	var lines errgroup.Group
	lines.Go(func() (err error) {
		losesCR, err = t.commitTakesOutCR()
		return err
	})
	added, addedErr := t.added()
	tracked, indexErr := t.index()
	conversions, err := In(t.Top).AsDeployed().Conversions(t.ctx, namesOf(slices.Concat(tracked, added)))
	err = cmp.Or(addedErr, indexErr, err, lines.Wait())
	return losesCR || len(conversions) > 0, err
}

// commitTakesOutCR reports whether some file would have other line ends in a commit. Git reads each file to tell.
func (t *WorkingTree) commitTakesOutCR() (bool, error) {
	setting, _ := In(t.Top).Ask(t.ctx, "config", "core.autocrlf")
	byAttributes := setting == "" || setting == "false"
	options := []string{"--eol", "--cached"}
	if byAttributes {
		// Among untracked files this would leave out whole folders, since those have no attributes.
		options = append(options, "--", ":(exclude,attr:!text !eol !crlf)")
	}
	tracked, err := t.entries(options...)
	added, addedErr := t.added()
	return slices.ContainsFunc(slices.Concat(tracked, added), func(e entry) bool {
		endings := strings.Fields(e.facts) // in the index, in the working tree, and by the attributes
		if len(endings) < 3 || byAttributes && endings[2] == "attr/" {
			return false
		}
		return (endings[1] == "w/crlf" || endings[1] == "w/mixed") && endings[0][2:] != endings[1][2:]
	}), cmp.Or(err, addedErr)
}
