package plugin

import (
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"troupe/pkg/internal/puppet/restype"
	"troupe/pkg/internal/ruby/interp"
)

// A search of the catalog is costly, and mostly reads little of its own resource: a fragment's target,
// but not its title or content. So it runs with the rest masked as unknown, and its verdict serves all
// resources that agree in what shows. If it needs what is masked, that shows from then on for the whole type.

// mask lists the parameters that show.
type mask []string

const (
	// needsUnmasked starts a need, which ends with the name of a parameter or with theTitle.
	needsUnmasked = "\x00"
	theTitle      = "its title"
)

// hides is false for a nil mask.
func (m *mask) hides(name string) bool { return m != nil && !slices.Contains(*m, name) }

func (j judge) Search(r restype.Resource, parameters iter.Seq2[string, string], in restype.Catalog) *restype.Verdict {
	j.search.catalog = in
	defer func() { j.search.catalog, j.search.mask = nil, nil }()
	for visits := j.search.visits; ; j.search.visits = visits {
		shown := j.shown.Load()
		j.search.mask = shown
		verdict := j.verdict(shown.fingerprintOf(r, parameters), r)
		name, masked := strings.CutPrefix(verdict.Needs, needsUnmasked)
		if !masked {
			return verdict
		} else if !shown.hides(name) { // its Ruby has kept an unknown value of an earlier search
			return &restype.Verdict{Needs: needsCatalog}
		}
		j.shown.CompareAndSwap(shown, new(append(slices.Clip(*shown), name)))
	}
}

func (m *mask) fingerprintOf(r restype.Resource, parameters iter.Seq2[string, string]) (key fingerprint) {
	type part struct {
		before      uint64
		name, value string
	}
	add := func(name, value string) {
		for i := range key {
			key[i] = maphash.Comparable(fingerprintSeeds[i], part{key[i], name, value})
		}
	}
	add(r.Type, r.Sensitive)
	if !m.hides(theTitle) {
		add(theTitle, r.Title)
	}
	for name, value := range parameters {
		if m.hides(name) {
			value = ""
		}
		add(name, value)
	}
	return key
}

// applyMask keeps what Ruby munges, since that may set other attributes.
func (r *agentResource) applyMask() {
	munges := func(name string) bool {
		a := r.draft().attribute(name)
		return a != nil && !r.vm.InstanceMethod(a.class, "unsafe_munge").IsNative()
	}
	if r.draft().patterns != nil || !r.vm.MethodOf(r.class, "title_patterns").IsNative() || munges(r.namevar()) {
		r.needUnmasked(theTitle)
	}
	for _, key := range r.given.Keys() {
		name := r.vm.ToS(key)
		if munges(name) || name == "provider" {
			r.needUnmasked(name)
		}
		if r.mask.hides(name) {
			r.given.Set(key, r.unknown(needsUnmasked+name))
		}
	}
}

func (r *agentResource) needUnmasked(name string) {
	if r.mask.hides(name) {
		panic(passOver(needsUnmasked + name))
	}
}

func (r *agentResource) title() interp.Value {
	if r.mask.hides(theTitle) {
		return r.unknown(needsUnmasked + theTitle)
	}
	return interp.NewString(strings.Clone(r.source.Title))
}

// needAllUnmasked comes before Ruby gets the values in a hash, where it could compare an unknown one unnoticed.
func (r *agentResource) needAllUnmasked() {
	r.needUnmasked(theTitle)
	for _, v := range r.given.All() {
		if need := unknownNeed(v); strings.HasPrefix(need, needsUnmasked) {
			panic(passOver(need))
		}
	}
}
