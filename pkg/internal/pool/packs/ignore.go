package packs

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IgnoreFile names the files that keep others from being sent. They read like .gitignore.
const IgnoreFile = ".troupeignore"

type ignoreRule struct {
	folder      string
	pattern     string
	foldersOnly bool
	negated     bool
}

// ignoreRules are in order of rising rank.
type ignoreRules []ignoreRule

// with returns the rules for a folder whose ignore file holds text.
func (rules ignoreRules) with(folder, text string) (ignoreRules, error) {
	rules = slices.Clip(rules)
	for number, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		if line = strings.TrimRight(line, " \r"); line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{folder: strings.TrimSuffix(folder, "/") + "/"}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.foldersOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if rule.pattern = gitGlob(strings.TrimPrefix(line, "/")); !doublestar.ValidatePattern(rule.pattern) {
			return nil, fmt.Errorf("%s:%d: %q is not a pattern", path.Join(folder, IgnoreFile), number+1, path.Base(line))
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (rules ignoreRules) ignore(name string, isFolder bool) bool {
	for _, rule := range slices.Backward(rules) {
		if (isFolder || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.pattern, strings.TrimPrefix(name, rule.folder)) {
			return !rule.negated
		}
	}
	return false
}

// gitGlob spells one of git's patterns for doublestar: braces are plain, and a last "**" needs something to match.
func gitGlob(pattern string) string {
	pattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(pattern)
	if strings.HasSuffix(pattern, "/**") {
		return pattern + "/*"
	}
	return pattern
}
