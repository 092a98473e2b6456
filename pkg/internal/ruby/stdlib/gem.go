package stdlib

import (
	"regexp"
	"slices"
	"strings"

	"troupe/pkg/internal/ruby/interp"
	"troupe/pkg/internal/rubyfmt"
)

var (
	gemModule        = module("Gem")
	versionClass     = interp.DefineClass(gemModule, "Version", interp.ObjectClass).Include(interp.ComparableModule).Internals("@version @segments")
	requirementClass = interp.DefineClass(gemModule, "Requirement", interp.ObjectClass)
	badRequirement   = interp.DefineClass(requirementClass, "BadRequirementError", interp.ArgumentError)

	versionText    = regexp.MustCompile(`\A\s*(?:\d+(?:\.[0-9a-zA-Z]+)*(?:-[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?)?\s*\z`)
	versionSegment = regexp.MustCompile(`\d+|[a-zA-Z]+`)
)

// gemVersion is the Data of a Gem::Version.
type gemVersion struct {
	text             string
	numbers, trailer []string // the trailer starts at the first letter; no number has leading zeros
}

func parseVersion(text string) gemVersion {
	if !versionText.MatchString(text) {
		panic(interp.FromRuby(interp.ArgumentError, "Malformed version number string %s", text))
	}
	v := gemVersion{text: strings.ReplaceAll(strings.TrimSpace(text), "-", ".pre.")}
	if v.text == "" {
		v.text = "0"
	}
	for _, segment := range versionSegment.FindAllString(v.text, -1) {
		if segment = strings.TrimLeft(segment, "0"); segment == "" {
			segment = "0"
		}
		if v.trailer == nil && isDigits(segment) {
			v.numbers = append(v.numbers, segment)
		} else {
			v.trailer = append(v.trailer, segment)
		}
	}
	return v
}

func (v gemVersion) canonical() []string {
	trim := func(segments []string) []string {
		for len(segments) > 0 && segments[len(segments)-1] == "0" {
			segments = segments[:len(segments)-1]
		}
		return segments
	}
	return slices.Concat(trim(v.numbers), trim(v.trailer))
}

func (v gemVersion) compare(other gemVersion) int {
	left, right := v.canonical(), other.canonical()
	size := max(len(left), len(right))
	padded := func(segments []string) []string {
		return append(segments, slices.Repeat([]string{"0"}, size-len(segments))...)
	}
	return slices.CompareFunc(padded(left), padded(right), func(a, b string) int {
		switch {
		case isDigits(a) && (!isDigits(b) || len(a) > len(b)):
			return 1
		case isDigits(b) && (!isDigits(a) || len(a) < len(b)):
			return -1
		}
		return strings.Compare(a, b)
	})
}

func (v gemVersion) release() gemVersion {
	if v.trailer == nil {
		return v
	}
	return parseVersion(strings.Join(v.numbers, "."))
}

func (v gemVersion) bump() gemVersion {
	numbers := slices.Clone(v.numbers[:max(1, len(v.numbers)-1)])
	numbers[len(numbers)-1], _ = rubyfmt.Succ(numbers[len(numbers)-1])
	return parseVersion(strings.Join(numbers, "."))
}

func segmentValues(segments []string) value {
	list := interp.NewArray()
	for _, segment := range segments {
		if isDigits(segment) {
			list.Push(decimalInteger(segment))
		} else {
			list.Push(str(segment))
		}
	}
	return list
}

// constraint is one part of a Gem::Requirement.
type constraint struct {
	op      string
	version gemVersion
}

func parseConstraint(text string) constraint {
	rest, op := strings.TrimSpace(text), "="
	for _, known := range [...]string{">=", "<=", "~>", "!=", "=", ">", "<"} {
		if after, found := strings.CutPrefix(rest, known); found {
			rest, op = after, known
			break
		}
	}
	if rest == "" || !versionText.MatchString(rest) {
		interp.Raise(badRequirement, "Illformed requirement [%s]", rubyfmt.Inspect(text))
	}
	return constraint{op, parseVersion(rest)}
}

func (k constraint) allows(v gemVersion) bool {
	order := v.compare(k.version)
	if k.op == "~>" {
		return order >= 0 && v.release().compare(k.version.bump()) < 0
	}
	if k.op == "!=" {
		return order != 0
	}
	return strings.Contains(k.op, "<=>"[order+1:order+2])
}

func init() {
	versionClass.DefPrivate("initialize", 1, 1, func(c call) value {
		declineBytes(c.VM, c.Args[0])
		if c.Args[0] == nil {
			return c.Unsupported()
		}
		return setState(c, parseVersion(c.ToS(c.Args[0])))
	})
	versionClass.DefSingleton("correct?", 1, 1, func(c call) value { return interp.Bool(versionText.MatchString(c.ToS(c.Args[0]))) })
	versionClass.DefSingleton("create", 1, 1, func(c call) value {
		if c.Args[0] == nil || interp.IsA(c.Args[0], versionClass) {
			return c.Args[0]
		}
		return c.Send(c.Self, "new", c.Args[0])
	})
	for names, read := range map[string]func(gemVersion) value{
		"version to_s":       func(v gemVersion) value { return str(v.text) },
		"inspect":            func(v gemVersion) value { return str(`#<Gem::Version "` + v.text + `">`) },
		"prerelease?":        func(v gemVersion) value { return interp.Bool(v.trailer != nil) },
		"segments":           func(v gemVersion) value { return segmentValues(slices.Concat(v.numbers, v.trailer)) },
		"canonical_segments": func(v gemVersion) value { return segmentValues(v.canonical()) },
		"hash":               func(v gemVersion) value { return interp.Int(interp.HashCode(str(v.text)) >> 2) },
	} {
		reader(versionClass, names, read)
	}
	versionClass.Def("release", 0, 0, func(c call) value { return c.NewObject(versionClass, state[gemVersion](c).release()) })
	versionClass.Def("bump", 0, 0, func(c call) value { return c.NewObject(versionClass, state[gemVersion](c).bump()) })
	versionClass.Def("eql?", 1, 1, func(c call) value {
		return interp.Bool(interp.IsA(c.Args[0], versionClass) && c.ToS(c.Args[0]) == c.ToS(c.Self))
	})
	versionClass.Def("<=>", 1, 1, func(c call) value {
		other, ok := interp.DataOf[gemVersion](c.Args[0])
		if text, isText := c.Args[0].(*interp.String); isText && versionText.MatchString(text.Text()) {
			other, ok = parseVersion(text.Text()), true
		}
		if !ok {
			return nil
		}
		return interp.Int(state[gemVersion](c).compare(other))
	})

	requirementClass.DefPrivate("initialize", 0, many, func(c call) value {
		var constraints []constraint
		each(c.VM, c.Send(c.Send(interp.ArrayOf(c.Args...), "flatten"), "compact"), func(text value) {
			constraints = append(constraints, parseConstraint(c.ToS(text)))
		})
		if constraints == nil {
			constraints = append(constraints, parseConstraint(">= 0"))
		}
		return setState(c, constraints)
	})
	requirementClass.Def("to_s inspect ==", 0, 1, call.Unsupported)
	requirementClass.Def("satisfied_by? === =~", 1, 1, func(c call) value {
		version, ok := interp.DataOf[gemVersion](c.Args[0])
		if !ok {
			panic(interp.FromRuby(interp.ArgumentError, "Need a Gem::Version: %s", c.Inspect(c.Args[0])))
		}
		return interp.Bool(!slices.ContainsFunc(state[[]constraint](c), func(k constraint) bool { return !k.allows(version) }))
	})
}
