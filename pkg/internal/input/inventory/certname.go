package inventory

import (
	"bytes"
	"regexp"
	"strings"
)

// otherCertname returns the certname that a node's facts state, if that is not name.
func otherCertname(text []byte, name string, isYAML bool) string {
	if !mayStateOther(text, name) {
		return ""
	}
	if saved, _ := parseSaved(text, isYAML); saved.certname != name { // the worker reports a failure
		return saved.certname
	}
	return ""
}

var envelopeStart = regexp.MustCompile(`^\s*(\{\s*"|---.*\s+)name"?\s*:\s*["']?([^\s"',]*)`)

// mayStateOther spares the dispatcher from parsing a fleet whose files are named as they should be.
func mayStateOther(text []byte, name string) bool {
	stated := false
	for _, key := range []string{"certname", "clientcert"} {
		for _, rest, found := bytes.Cut(text, []byte(key)); found; _, rest, found = bytes.Cut(rest, []byte(key)) {
			after, same := bytes.CutPrefix(bytes.TrimLeft(rest, `"': `), []byte(name))
			if !same || len(after) > 0 && strings.IndexByte("\"',} \r\n", after[0]) < 0 {
				return true
			}
			stated = true
		}
	}
	if stated || !bytes.Contains(text, []byte("values")) {
		return false
	}
	start := envelopeStart.FindSubmatch(text[:min(len(text), 512)])
	return start == nil || string(start[2]) != name
}

var factsAffix = regexp.MustCompile(`^facts?(et)?[._-]|[._-]facts?(et)?$`)

// abbreviates reports whether a file's name plainly stands for a certname, as web1 and
// web1.example.com_facts do for web1.example.com. One like web1-copy may be meant as another node.
func abbreviates(file, certname string) bool {
	if certname == "" {
		return false
	}
	file, certname = strings.ToLower(file), strings.ToLower(certname)+"."
	return strings.HasPrefix(certname, file+".") || strings.HasPrefix(certname, factsAffix.ReplaceAllString(file, "")+".")
}

// nameByCertname renames the nodes whose files abbreviate the certname inside, unless two would then share a name.
func nameByCertname(entries []entry) {
	claims := map[string]int{}
	for _, e := range entries {
		claims[e.name]++
		if abbreviates(e.name, e.inner) {
			claims[e.inner]++
		}
	}
	for i := range entries {
		if e := &entries[i]; abbreviates(e.name, e.inner) && claims[e.inner] == 1 {
			e.name, e.alias, e.inner = e.inner, e.name, ""
		}
	}
}
