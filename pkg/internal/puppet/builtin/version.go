package builtin

import (
	"cmp"
	"strings"

	"troupe/pkg/internal/diag"
	"troupe/pkg/internal/puppet/function"
	"troupe/pkg/internal/puppet/value"
	"troupe/pkg/internal/rubyfmt"
)

func init() {
	Define("versioncmp", Overload{Params: "String $a, String $b, Boolean $ignore_trailing_zeroes?", Run: func(c *function.Call) value.Value {
		a, b := c.String(0), c.String(1)
		if value.Truthy(c.Arg(2)) {
			a, b = trimZeroes(a), trimZeroes(b)
		}
		return value.Int(compareVersions(a, b))
	}})
}

// trimZeroes drops the dots and zeroes that end the part before any hyphen: as in Puppet, 10 becomes 1.
func trimZeroes(version string) string {
	if version = strings.TrimRight(version, "-"); version == "" {
		diag.Failf("versioncmp() cannot ignore the trailing zeroes of an empty version")
	}
	release, _, _ := strings.Cut(version, "-")
	return strings.TrimRight(release, ".0") + version[len(release):]
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// nextPart splits off a separator, a number or a word.
func nextPart(version string) (part, rest string) {
	end := 1
	if first := version[0]; first != '-' && first != '.' {
		for end < len(version) && version[end] != '-' && version[end] != '.' && isDigit(version[end]) == isDigit(first) {
			end++
		}
	}
	return version[:end], version[end:]
}

func compareVersions(first, second string) int {
	value.String(first).RequireText()
	value.String(second).RequireText()
	for restA, restB := first, second; restA != "" && restB != ""; {
		var a, b string
		a, restA = nextPart(restA)
		b, restB = nextPart(restB)
		switch {
		case a == b:
		case a == "-", a == "." && b != "-":
			return -1
		case b == "-", b == ".":
			return 1
		case isDigit(a[0]) && isDigit(b[0]) && a[0] != '0' && b[0] != '0':
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		default:
			return cmp.Compare(rubyfmt.Upcase(a), rubyfmt.Upcase(b))
		}
	}
	return cmp.Compare(first, second)
}
