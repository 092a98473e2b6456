// Package agree defines what it means for a compile to agree with real Puppet's.
//
// Two catalogs agree when they have the same resources in the same order, with
// the same parameters, tags, file, line and kind, and the same edges and classes.
// Two errors agree when ours names the file and line that Puppet's names first.
package agree

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"troupe/pkg/catalog"
)

// Answer is what a compiler made of one node: a catalog, or else an error.
type Answer struct {
	Catalog []byte // in either format
	Error   string // ours begins with its kind
}

// Difference is one way in which an answer departs from Puppet's.
type Difference struct {
	Wrong    bool   // a catalog was given, and it is not Puppet's
	Resource string // the reference of the resource that differs, if one does
	Field    string // such as "tags" or "parameters.content"
	Problem  string // holds no value from either catalog
	// Want and Got show the values around the first byte that differs.
	Want, Got string
	Sensitive bool // the values are secret
}

// Where names the difference without showing any value.
func (d Difference) Where() string {
	if subject := strings.TrimSpace(d.Resource + " " + d.Field); subject != "" {
		return subject + ": " + d.Problem
	}
	return d.Problem
}

// SamePlace reports whether two differences concern the same thing. A resource
// with a random title is unexpected under another name each time, so there only
// the type counts.
func (d Difference) SamePlace(other Difference) bool {
	if d.Problem == unexpected && other.Problem == unexpected {
		ours, _, _ := strings.Cut(d.Resource, "[")
		theirs, _, _ := strings.Cut(other.Resource, "[")
		return ours == theirs
	}
	return d.Where() == other.Where()
}

const unexpected = "unexpected"

// String shows the values too, unless they are secret.
func (d Difference) String() string {
	if d.Sensitive || d.Want == "" && d.Got == "" {
		return d.Where()
	}
	return fmt.Sprintf("%s: want %s, got %s", d.Where(), d.Want, d.Got)
}

// Compare returns the ways in which got departs from want, which is Puppet's answer.
func Compare(want, got Answer) []Difference {
	switch {
	case want.Catalog == nil && got.Catalog != nil:
		return []Difference{{Wrong: true, Problem: "compiled, but Puppet refuses: " + brief(want.Error)}}
	case want.Catalog == nil:
		return compareErrors(want.Error, got.Error)
	case got.Catalog == nil:
		return []Difference{{Problem: "no catalog: " + brief(got.Error)}}
	}
	wanted, err := decode(want.Catalog)
	if err != nil {
		return []Difference{{Problem: "Puppet's catalog is unreadable: " + err.Error()}}
	}
	found, err := decode(got.Catalog)
	if err != nil {
		return []Difference{{Wrong: true, Problem: "the catalog is unreadable: " + err.Error()}}
	}
	return compareCatalogs(wanted, found)
}

var location = regexp.MustCompile(`\(file: ([^,()]+), line: (\d+)(?:, column: (\d+))?`)

// Place returns the first file, line and column that an error of Puppet's names.
func Place(message string) (file string, line, column int, found bool) {
	match := location.FindStringSubmatch(message)
	if match == nil {
		return "", 0, 0, false
	}
	_, _ = fmt.Sscan(match[2]+" "+match[3], &line, &column) // the column is optional
	return match[1], line, column, true
}

// Puppet places a failed lookup at whatever class or resource it was evaluating, so the key says more than the line.
var failedLookup = regexp.MustCompile(`did not find a value for (?:the name '[^']*'|any of the names \[[^\]]*\])`)

func compareErrors(want, got string) []Difference {
	for _, kind := range []string{"declined", "refused", "internal"} {
		if strings.HasPrefix(got, kind) {
			return []Difference{{Problem: "not Puppet's reason: " + brief(got)}}
		}
	}
	if strings.TrimSpace(got) == "" {
		return []Difference{{Problem: "neither a catalog nor an error"}}
	}
	if missing := failedLookup.FindString(want); missing != "" && missing == failedLookup.FindString(got) {
		return nil
	}
	file, line, _, found := Place(want)
	if !found {
		return nil
	}
	if regexp.MustCompile(fmt.Sprintf(`%s(:|, line: )%d\b`, regexp.QuoteMeta(strings.ToValidUTF8(path.Base(file), "")), line)).MatchString(got) {
		return nil
	}
	return []Difference{{Problem: fmt.Sprintf("the error does not name %s:%d", file, line), Want: brief(want), Got: brief(got)}}
}

func decode(data []byte) (catalog.Hash, error) {
	document, err := catalog.DecodeValue(data, catalog.FormatOf(data))
	if err != nil {
		return nil, err
	}
	hash, ok := document.(catalog.Hash)
	if !ok {
		return nil, fmt.Errorf("the document is no hash")
	}
	return hash, nil
}

func brief(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return clip(line, 0, 400)
}

func clip(text string, from, length int) string {
	from = min(from, len(text))
	return strings.ToValidUTF8(text[from:min(from+length, len(text))], "")
}
