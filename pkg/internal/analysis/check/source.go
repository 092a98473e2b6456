package check

import (
	"slices"
	"strings"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/report"
)

// moduleFile returns the "MODULE/PATH" that a URL of the catalog's own server names.
func moduleFile(url packed.Value) (reference string, ok bool) {
	reference, ok = strings.CutPrefix(url.Text(), "puppet:///modules/")
	// What a server makes of these depends on the server.
	return reference, ok && !unknown(url) && !strings.ContainsAny(reference, "?#%") && !strings.Contains(reference, "..") && !strings.HasPrefix(reference, "/")
}

func (c *checker) sources() {
	for _, r := range c.all("File") {
		// With a checksum_value, the agent asks for the source only if its own file differs.
		if !r.has("checksum_value") && c.lacksSource(r) {
			c.reportSource(r)
		}
	}
	for _, r := range c.all("Concat_fragment") {
		if c.lacksSource(r) && c.isAssembled(r) {
			c.reportSource(r)
		}
	}
}

// lacksSource reports whether all of a resource's sources are known to be missing: the agent takes the first that is there.
func (c *checker) lacksSource(r *resource) bool {
	missing, possible := false, false
	each(r.get("source"), func(url packed.Value) {
		if reference, ok := moduleFile(url); possible || !ok || c.code.HasFile(reference) {
			possible = true
		} else {
			missing = true
		}
	})
	return missing && !possible
}

// isAssembled reports whether a fragment belongs to a file. The agent never reads one that does not.
func (c *checker) isAssembled(fragment *resource) bool {
	target, tag := fragment.first("target"), fragment.first("tag")
	return slices.ContainsFunc(c.all("Concat_file"), func(file *resource) bool {
		return file.Title == target || file.first("path") == target || tag != "" && file.first("tag") == tag
	})
}

func (c *checker) reportSource(r *resource) {
	var shown string
	urls := slices.Collect(r.get("source").Texts())
	for _, url := range urls {
		shown += c.shown(r, "source", url)
	}
	if len(urls) == 1 {
		c.found(report.SourceCheck, report.ErrorLevel, r, "the source"+shown+" does not exist")
	} else {
		c.found(report.SourceCheck, report.ErrorLevel, r, "none of the sources"+strings.ReplaceAll(shown, "' '", "', '")+" exists")
	}
}
