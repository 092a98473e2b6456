package packs

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// IgnoreFile names the files that keep others from being sent. They read like .gitignore.
const IgnoreFile = ".troupeignore"

type ignoreRule struct {
	folder      string
	elements    []string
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
		rule.elements = strings.Split(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "[!", "[^"), "/")
		rule.elements = slices.CompactFunc(rule.elements, func(a, b string) bool { return a == "**" && b == "**" })
		for _, element := range rule.elements {
			if _, err := path.Match(element, ""); err != nil {
				return nil, fmt.Errorf("%s:%d: %q is not a pattern", path.Join(folder, IgnoreFile), number+1, element)
			}
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (rules ignoreRules) ignore(name string, isFolder bool) bool {
	for _, rule := range slices.Backward(rules) {
		if (isFolder || !rule.foldersOnly) && matches(rule.elements, strings.Split(strings.TrimPrefix(name, rule.folder), "/")) {
			return !rule.negated
		}
	}
	return false
}

// matches lets "**" stand for any number of elements, and at the end for at least one.
func matches(pattern, elements []string) bool {
	star, resume := -1, 0
	for p, e := 0, 0; ; {
		switch {
		case e == len(elements):
			return p == len(pattern)
		case p == len(pattern)-1 && pattern[p] == "**":
			return true
		case p < len(pattern) && pattern[p] == "**":
			star, resume = p, e
			p++
		case p < len(pattern) && matchesElement(pattern[p], elements[e]):
			p, e = p+1, e+1
		case star < 0:
			return false
		default:
			resume++
			p, e = star+1, resume
		}
	}
}

func matchesElement(pattern, element string) bool {
	matched, _ := path.Match(pattern, element)
	return matched
}
