package settings

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The releases that the bare versions 7, 8 and 9 stand for.
const (
	Latest7 = "7.23.0"
	Latest8 = "8.11.0"
	Latest9 = "9.0.0-beta2"
)

// lastReleases are the newest of each minor version that has had a patch, from OpenVox's first on.
var lastReleases = []string{Latest7, Latest8, Latest9, "8.12.1", "8.18.1", "8.19.2", "8.21.1", "8.23.1", "8.24.2", "8.26.2", "8.28.1"}

// Release is a version of Puppet, or of OpenVox, which goes on with Puppet's numbers.
type Release struct {
	Version      string // as Puppet.version gives it
	Major        int
	Minor, Patch int
}

var releaseForm = regexp.MustCompile(`^([789])(?:\.(\d{1,4})(?:\.(\d{1,4})(?:-[0-9A-Za-z.]+)?)?)?$`)

// ParseRelease reads X, X.Y or X.Y.Z. X.Y stands for its last known patch.
func ParseRelease(text string) (release Release, known bool) {
	parts := releaseForm.FindStringSubmatch(text)
	if parts == nil {
		return release, false
	}
	if parts[3] == "" {
		at := slices.IndexFunc(lastReleases, func(last string) bool { return strings.HasPrefix(last, text+".") })
		if at < 0 {
			return ParseRelease(text + ".0")
		}
		return ParseRelease(lastReleases[at])
	}
	release.Version = text
	for i, field := range []*int{&release.Major, &release.Minor, &release.Patch} {
		*field, _ = strconv.Atoi(parts[i+1]) // the form allows only what fits
	}
	return release, true
}

// Since reports whether r is that release or a later one.
func (r Release) Since(major, minor, patch int) bool {
	return cmp.Or(r.Major-major, r.Minor-minor, r.Patch-patch) >= 0
}

// ImplementationFact names the server fact that holds "openvox", or is "" for a release without one.
func (r Release) ImplementationFact() string {
	switch {
	case r.Since(8, 19, 2):
		return "serverimplementation"
	case r.Since(8, 19, 0):
		return "implementation"
	}
	return ""
}
