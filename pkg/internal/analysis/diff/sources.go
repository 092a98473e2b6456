package diff

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/report"
)

// maxShown is the size of the largest served file whose content is read for a report.
const maxShown = 16 << 20

// fetch is a parameter that names files of Puppet's file server.
type fetch struct {
	before, after *packed.Resource // before is nil unless the parameter is the same on both sides
	parameter     string
	source        Source
}

// noteFetches takes a resource that either side may lack.
func (c *comparer) noteFetches(before, after *packed.Resource) {
	if before != nil && (after == nil || before.Parameters != after.Parameters) {
		for _, name := range fetchingParameters(before, c.Exports) {
			if after == nil || before.Parameters.Get(name) != after.Parameters.Get(name) {
				c.noteFetch(fetch{after: before, parameter: name})
			}
		}
	}
	if after == nil {
		return
	}
	for _, name := range fetchingParameters(after, c.Exports) {
		f := fetch{after: after, parameter: name}
		if before != nil && (before.Parameters == after.Parameters || before.Parameters.Get(name) == after.Parameters.Get(name)) {
			f.before = before
		}
		c.noteFetch(f)
	}
}

var onlySource = []string{"source"}

// fetchingParameters lists those that may hold an address. A module's type may fetch by any, as java_ks does.
// So may an exported instance of a defined type, whose resources only its collectors have.
func fetchingParameters(r *packed.Resource, isExport bool) (names []string) {
	switch r.Type {
	case "File", "Concat_fragment":
		if r.MayHave("source") {
			return onlySource
		}
	case "Class", "Exec", "Notify", "Package", "Service":
	default:
		if r.IsContainer() && !isExport || !strings.Contains(string(r.Parameters), "uppet:/") {
			return nil
		}
		for name := range r.Parameters.Pairs() {
			names = append(names, name)
		}
	}
	return names
}

func (c *comparer) noteFetch(f fetch) {
	var addresses strings.Builder
	mapTexts(f.after.Parameters.Get(f.parameter).Decode(), func(address string) string {
		if mount, _, isPuppets := splitAddress(address); moduleMounts[mount] != "" {
			addresses.WriteString(address + "\x00")
		} else if isPuppets {
			c.OtherMounts = true
		}
		return address
	})
	if addresses.Len() == 0 {
		return
	}
	f.source = Source{Addresses: addresses.String(), Follow: true, Depth: maxWalkDepth}
	if f.after.Type == "File" {
		f.source.takeOptions(f.after.Parameters)
	}
	if f.after.Parameters.Get("ensure").Text() == "absent" {
		f.before = nil // the agent takes nothing from the source
	}
	c.fetches = append(c.fetches, f)
}

// takeOptions reads the parameters of a file that decide what the agent takes from its source.
func (s *Source) takeOptions(parameters packed.Value) {
	s.Follow = parameters.Get("links").Text() == "follow"
	s.Modes = strings.HasPrefix(parameters.Get("source_permissions").Text(), "use") && parameters.Get("mode") == ""
	recurse := parameters.Get("recurse")
	if on, known := recurse.Bool(); !on && (known || recurse == "") {
		s.Depth = 0
		return
	}
	if limit, err := strconv.Atoi(fmt.Sprint(parameters.Get("recurselimit").Decode())); err == nil {
		s.Depth = min(limit, s.Depth)
	}
	s.All = parameters.Get("sourceselect").Text() == "all"
	for pattern := range parameters.Get("ignore").Texts() {
		s.Ignore += pattern + "\x00"
	}
}

// served looks behind the sources.
func (c *comparer) served() error {
	if c.Delta == nil {
		c.UnseenSources = c.UnseenSources || len(c.fetches) > 0 || c.OtherMounts
		return nil
	}
	sources := make([]Source, len(c.fetches))
	for i, f := range c.fetches {
		sources[i] = f.source
	}
	answers, err := c.Delta.servedBy(sources, c.Ask)
	for i, changes := range answers {
		f := c.fetches[i]
		for _, change := range changes {
			c.Served = append(c.Served, change.names()...)
			if f.before != nil && !c.hiddenWith(c.to, f.after, f.parameter, func() (any, any) { return c.servedContents(change) }) {
				c.servedChange(f, change)
			}
		}
	}
	return err
}

func (c *comparer) servedChange(f fetch, change ServedChange) {
	add := func(detail report.Detail) {
		detail.Parameter = f.parameter
		// Changes that are not shown in full are told apart by their files.
		unseen := ""
		if detail.Form == report.Binary {
			unseen = strings.Join(change.names(), "\x00")
		}
		c.add(Changes, c.to, f.after, report.Change{Action: report.Modified, Detail: detail, Cause: report.Cause{Files: change.names()}}, unseen)
	}
	before, after := change.Old, change.New
	what := "the " + string(cmp.Or(before.Kind, after.Kind)) + " behind the source"
	if change.Inner != "" {
		what = change.Inner + " in the folder behind the source"
	}
	switch {
	case after.Kind == "":
		add(report.Detail{Form: report.Lines, Summary: what + " is gone"})
	case before.Kind != after.Kind || change.Content || before.Target != after.Target:
		detail, news := c.servedDetail(f, change), " changed"
		if before.Kind == "" {
			news = " is new"
		} else if before.Kind != after.Kind {
			news = " is now a " + string(after.Kind)
		}
		detail.Summary = strings.TrimSuffix(what+news+": "+detail.Summary, ": ")
		add(detail)
	}
	if before.Kind == after.Kind && before.Runs != after.Runs {
		add(report.Detail{Form: report.Values, Summary: what + " has another mode", Old: modeOf(before), New: modeOf(after)})
	}
}

// servedContents gives none unless all that changed is the content of a file.
func (c *comparer) servedContents(change ServedChange) (before, after any) {
	if !change.Content || change.Old.Runs != change.New.Runs {
		return nil, nil
	}
	oldText, readOld := c.Delta.from.contentOf(change.Old)
	newText, readNew := c.Delta.to.contentOf(change.New)
	if !readOld || !readNew {
		return nil, nil
	}
	return oldText, newText
}

func modeOf(file ServedFile) string {
	if file.Runs {
		return "executable"
	}
	return "not executable"
}

// servedDetail describes what the new side serves, beside the old side's if that is of the same kind.
func (c *comparer) servedDetail(f fetch, change ServedChange) report.Detail {
	switch change.New.Kind {
	case servedFolder:
		return report.Detail{Form: report.Lines, Summary: "a folder"}
	case servedLink:
		detail := report.Detail{Form: report.Values, Summary: "a link", New: quote(change.New.Target)}
		if change.Old.Kind == servedLink {
			detail.Old = quote(change.Old.Target)
		}
		return detail
	}
	before, readBefore := c.Delta.from.contentOf(change.Old)
	after, readAfter := c.Delta.to.contentOf(change.New)
	switch secret := c.from.isSecret(f.before, "content") || c.to.isSecret(f.after, "content"); {
	case secret && !c.ShowValues:
		return sensitiveDetail
	case !readBefore || !readAfter:
		return report.Detail{Form: report.Binary, Summary: fmt.Sprintf("its content cannot be shown, %d to %s", change.Old.Size, report.Count(int(change.New.Size), "byte"))}
	case before == "" && after == "":
		return report.Detail{Form: report.Lines, Summary: "an empty file"}
	}
	detail, _ := c.detail("content", before, after, false)
	return labelled(detail, cmp.Or(change.Inner, pathOf(f.after)), before, after)
}

// contentOf gives "" for what is no file.
func (c Code) contentOf(file ServedFile) (content string, read bool) {
	if file.Kind != servedFile || file.Size > maxShown {
		return "", file.Kind != servedFile
	}
	data, err := c.ReadFile(file.Name)
	return string(data), err == nil
}
