package git

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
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

// Conversions returns those of some files that a checkout does not write as they are stored.
func (r Runner) Conversions(ctx context.Context, names []string) (map[string]Conversion, error) {
	command := r.Command(ctx, "check-attr", "-z", "--stdin", "--all")
	command.Stdin = strings.NewReader(strings.Join(names, "\x00"))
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
	return conversions, nil
}

func hasValue(attribute string) bool {
	return attribute != "" && attribute != "set" && attribute != "unset"
}
