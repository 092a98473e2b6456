// Package semver implements versions and version ranges as Puppet's
// semantic_puppet library understands them, which is close to npm's grammar.
package semver

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Version is a semantic version.
type Version struct {
	Major, Minor, Patch int64
	pre                 []identifier // nil for a stable version
	build               []string
}

// identifier is one part of a prerelease. Numeric parts sort before the others.
type identifier struct {
	text    string
	numeric bool
}

// Min and Max lie below and above every other version.
var (
	Min = Version{pre: []identifier{}}
	Max = Version{Major: math.MaxInt64}
)

const (
	numberSyntax    = `0|[1-9][0-9]*`
	partsSyntax     = `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`
	qualifierSyntax = `(?:-(` + partsSyntax + `))?(?:\+(` + partsSyntax + `))?`
)

var versionSyntax = regexp.MustCompile(`^(` + numberSyntax + `)\.(` + numberSyntax + `)\.(` + numberSyntax + `)` + qualifierSyntax + `\n?$`)

// New returns a version from its parts. Unlike Parse, it keeps a prerelease or a build in one piece.
func New(major, minor, patch int64, prerelease, build string) Version {
	v := Version{Major: major, Minor: minor, Patch: patch}
	if prerelease != "" {
		v.pre = []identifier{{text: prerelease}}
	}
	if build != "" {
		v.build = []string{build}
	}
	return v
}

// Parse reads a complete version, such as "1.2.3-rc.1+b5".
func Parse(text string) (Version, error) {
	match := versionSyntax.FindStringSubmatch(text)
	if match == nil {
		return Version{}, fmt.Errorf("%q is not a version of the form MAJOR.MINOR.PATCH", text)
	}
	v, _, err := fromMatch(match)
	return v, err
}

// fromMatch builds a version from the groups major, minor, patch, prerelease and
// build. It also counts the numbers that come before the first wildcard or gap.
func fromMatch(match []string) (v Version, given int, err error) {
	for i, field := range []*int64{&v.Major, &v.Minor, &v.Patch} {
		if !isDigits(match[i+1]) {
			continue
		}
		if *field, err = strconv.ParseInt(match[i+1], 10, 64); err != nil {
			return v, 0, fmt.Errorf("the version number %s is too large", match[i+1])
		}
		if given == i {
			given++
		}
	}
	if match[4] != "" {
		for part := range strings.SplitSeq(match[4], ".") {
			if isDigits(part) && len(part) > 1 && part[0] == '0' {
				return v, 0, fmt.Errorf("the prerelease number %s starts with a zero", part)
			}
			v.pre = append(v.pre, identifier{part, isDigits(part)})
		}
	}
	if match[5] != "" {
		v.build = strings.Split(match[5], ".")
	}
	return v, given, nil
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// Prerelease returns what follows the "-", or "".
func (v Version) Prerelease() string {
	parts := make([]string, len(v.pre))
	for i, part := range v.pre {
		parts[i] = part.text
	}
	return strings.Join(parts, ".")
}

// Build returns what follows the "+", or "".
func (v Version) Build() string { return strings.Join(v.build, ".") }

func (v Version) String() string {
	if v.Major == Max.Major {
		return "Infinity.0.0"
	}
	text := fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch)
	if v.pre != nil {
		text += "-" + v.Prerelease()
	}
	if v.build != nil {
		text += "+" + v.Build()
	}
	return text
}

// Equal reports whether the versions agree in every part, the build too.
func (v Version) Equal(w Version) bool { return v.Compare(w) == 0 && slices.Equal(v.build, w.build) }

// Compare orders versions by precedence, which ignores the build.
func (v Version) Compare(w Version) int {
	if order := v.compareNumbers(w); order != 0 {
		return order
	}
	if v.pre == nil || w.pre == nil {
		return falseFirst(v.pre == nil, w.pre == nil)
	}
	return slices.CompareFunc(v.pre, w.pre, func(a, b identifier) int {
		if a.numeric && b.numeric && len(a.text) != len(b.text) {
			return cmp.Compare(len(a.text), len(b.text))
		}
		return cmp.Or(falseFirst(!a.numeric, !b.numeric), strings.Compare(a.text, b.text))
	})
}

func (v Version) compareNumbers(w Version) int {
	return cmp.Or(cmp.Compare(v.Major, w.Major), cmp.Compare(v.Minor, w.Minor), cmp.Compare(v.Patch, w.Patch))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func (v Version) stable() bool       { return len(v.pre) == 0 }
func (v Version) nextMajor() Version { return Version{Major: v.Major + 1} }
func (v Version) nextMinor() Version { return Version{Major: v.Major, Minor: v.Minor + 1} }
func (v Version) nextPatch() Version {
	return Version{Major: v.Major, Minor: v.Minor, Patch: v.Patch + 1}
}
