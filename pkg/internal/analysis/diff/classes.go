package diff

import (
	"cmp"
	"slices"

	"troupe/pkg/catalog"
	"troupe/pkg/internal/report"
)

// A class may turn a plain parameter into a user's password, or into the content of a file that shows no diff.
// A part of it that changes then changes that secret too. So a class shows only the parts that
// changed, and none of them on a node where a secret did.

// classDetail is detail for the parameter of a class.
func (c *comparer) classDetail(name string, before, after any, secret bool) (report.Detail, string) {
	oldPart, newPart := differing(before, after)
	if equal(oldPart, newPart) {
		return report.Detail{Parameter: name, Form: report.Values, Summary: "the same items, in another order or number"}, ""
	}
	detail, unseen := c.detail(name, oldPart, newPart, secret)
	if !equal(oldPart, before) {
		detail.Summary = cmp.Or(detail.Summary, "only what differs")
	}
	return detail, unseen
}

// differing takes what they have in common out of two hashes, or two arrays of collections.
func differing(before, after any) (oldPart, newPart any) {
	if typeOf(before) != typeOf(after) {
		return before, after
	}
	if was, isArray := before.([]any); isArray {
		now, _ := after.([]any)
		return differingItems(was, now)
	}
	was, isHash := before.(catalog.Hash)
	if _, rich := was.Get("__ptype"); !isHash || rich {
		return before, after
	}
	now, _ := after.(catalog.Hash)
	return differingEntries(was, now)
}

func differingEntries(was, now catalog.Hash) (oldPart, newPart catalog.Hash) {
	unmatched := map[string]any{}
	for _, entry := range now {
		unmatched[entry.Key] = entry.Value
	}
	for _, entry := range was {
		switch other, shared := unmatched[entry.Key]; {
		case !shared:
			oldPart = append(oldPart, entry)
		case !equal(entry.Value, other):
			oldValue, newValue := differing(entry.Value, other)
			oldPart = append(oldPart, catalog.Entry{Key: entry.Key, Value: oldValue})
			newPart = append(newPart, catalog.Entry{Key: entry.Key, Value: newValue})
		}
		delete(unmatched, entry.Key)
	}
	for _, entry := range now {
		if _, added := unmatched[entry.Key]; added {
			newPart = append(newPart, entry)
		}
	}
	return oldPart, newPart
}

// differingItems leaves a plain list whole, as it is one value to its reader.
func differingItems(was, now []any) (oldPart, newPart []any) {
	isCollection := func(item any) bool { return typeOf(item) == "Hash" || typeOf(item) == "Array" }
	if !slices.ContainsFunc(was, isCollection) {
		return was, now
	}
	oldPart, newPart = absentFrom(now, was), absentFrom(was, now)
	if len(oldPart) == len(newPart) {
		for i := range oldPart {
			oldPart[i], newPart[i] = differing(oldPart[i], newPart[i])
		}
	}
	return oldPart, newPart
}

func absentFrom(others, items []any) (absent []any) {
	known := map[string]bool{}
	for _, item := range others {
		known[literal(revealed(item))] = true
	}
	for _, item := range items {
		if !known[literal(revealed(item))] {
			absent = append(absent, item)
		}
	}
	return absent
}

// veilClasses hides the values of classes if a secret differs. That of an export counts too, as it adds to the same result.
func (c *comparer) veilClasses() {
	if c.ShowValues || !c.Has(Classes) || slices.Equal(Secrets(nil, c.From), Secrets(nil, c.To)) {
		return
	}
	for i := range c.Differences {
		d := &c.Differences[i]
		if detail := &d.Change.Detail; d.Section == Classes && detail.Old+detail.New+detail.Diff != "" && !isRelationship(detail.Parameter) {
			*detail = report.Detail{Parameter: detail.Parameter, Form: report.Sensitive, Summary: "not shown, as a sensitive value changed too"}
		}
	}
}
