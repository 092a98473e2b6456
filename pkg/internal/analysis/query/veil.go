package query

import (
	"hash/maphash"
	"strconv"
	"strings"
	"sync"

	"troupe/pkg/internal/analysis/packed"
	"troupe/pkg/internal/diag"
)

// Veil keeps a node's secrets out of an answer. Rows show a value with its secrets masked, and a
// comparison with a value that holds one is false, so that no condition can probe it.
//
// To learn which values those are costs a second compile. But a comparison that is false
// of the true value needs no such knowledge, and nor does a value that another node has shown to be public,
// as it is or with that node's name in the place of this one's. It can be worked out without this node's secrets.
type Veil struct {
	// IsSecret, if set, reports whether a parameter is a secret by its place, as a user's password is.
	IsSecret func(r *packed.Resource, parameter string) bool
	// Masked, if set, returns the node's Catalog and Stored, in their order, with their secrets masked.
	// It is called once at most.
	Masked func() (catalog, stored *packed.Catalog, err error)
	// HoldsKnown reports whether a text holds one of the node's Sensitive values. It is set if Masked is.
	HoldsKnown func(text string) bool
	Public     *PublicValues

	catalog, stored *packed.Catalog
}

// PublicValues remembers which values a run's nodes have shown to be no secret, in which field of which type.
// The zero value is ready, and safe for concurrent use.
type PublicValues struct {
	mu    sync.RWMutex
	known map[uint64]struct{}
}

const maxPublicValues = 1 << 18

var publicSeed = maphash.MakeSeed()

func (p *PublicValues) has(value uint64) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	_, found := p.known[value]
	return found
}

func (p *PublicValues) add(value uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.known == nil || len(p.known) == maxPublicValues {
		p.known = map[uint64]struct{}{}
	}
	p.known[value] = struct{}{}
}

func (f *field) mayBeSecret() bool {
	switch f.name {
	case "title", "source_title", "target_title", "tags", "parameters", "resource":
		return true
	}
	return false
}

// behind returns the resource whose value a field gives, and the field as one of that resource's. It returns nil if no veil lies over it.
func behind(f *field, r row) (*resource, *field) {
	owner, _ := r.(*resource)
	if e, ok := r.(*edge); ok && f.name == "source_title" {
		owner, f = e.source, titleField
	} else if ok && f.name == "target_title" {
		owner, f = e.target, titleField
	}
	// The code names its classes.
	if owner == nil || owner.node.Veil == nil || owner.node.Veil.Masked == nil || !f.mayBeSecret() || f.name == "title" && owner.Type == "Class" {
		return nil, nil
	}
	return owner, f
}

var titleField = &field{column: column{"title", textKind}, text: "title"}

func (r *resource) masked() *resource {
	veil := r.node.Veil
	if veil.catalog == nil {
		catalog, stored, err := veil.Masked()
		if err != nil || len(catalog.Resources) != len(r.node.Catalog.Resources) || len(stored.Resources) != len(r.node.Stored.Resources) {
			panic(diag.Errorf(diag.Internal, "cannot mask the node's secrets for a query"))
		}
		veil.catalog, veil.stored = catalog, stored
	}
	masked := *r
	if r.storedAt >= 0 {
		masked.Resource = &veil.stored.Resources[r.storedAt]
	} else {
		masked.Resource = &veil.catalog.Resources[r.at]
	}
	return &masked
}

// isPublic reports whether a field of a row holds no secret.
func isPublic(f *field, r row) bool {
	owner, f := behind(f, r)
	if owner == nil {
		return true
	}
	value, veil := f.of(owner), owner.node.Veil
	if isAbsent(value) && (f.path == nil || isAbsent(f.top(owner))) {
		return true
	}
	exact := identity(value)
	asItIs := maphash.Comparable(publicSeed, [3]string{owner.Type, f.text, exact})
	if plain, _ := asText(value); !veil.HoldsKnown(plain) && (veil.Public.has(asItIs) || veil.Public.has(owner.nameless(f, exact))) {
		return true
	}
	if compare(value, f.of(owner.masked())) != 0 {
		return false
	}
	veil.Public.add(asItIs)
	veil.Public.add(owner.nameless(f, exact))
	return true
}

// nameless is a fingerprint of a field's JSON that one declaration gives on all nodes, if only their names make it differ.
func (r *resource) nameless(f *field, text string) uint64 {
	certname := r.node.Certname
	hostname, _, _ := strings.Cut(certname, ".")
	// JSON holds no control character, so nothing else reads as a name.
	text = strings.ReplaceAll(strings.ReplaceAll(text, certname, "\x00"), hostname, "\x01")
	return maphash.Comparable(publicSeed, [5]string{r.Type, f.text, text, r.File, strconv.Itoa(int(r.Line))})
}

// shown is the value that an answer may hold.
func (f *field) shown(r row) any {
	if isPublic(f, r) {
		return f.of(r)
	}
	owner, f := behind(f, r)
	return f.of(owner.masked())
}

// veiled makes a comparison false for a value with a secret. One that a mask cannot make true,
// as with equality, may still hold for the rest of the value, such as another tag.
//
// A comparison is telling if to make it on a secret could show more than true or false: it may run
// out of time, or be unknown only where a key is missing. Such a one never takes the shortcut.
func veiled(f *field, inner test, onTheRest, telling bool) test {
	return func(e *evaluation, r row) truth {
		if !telling && inner(e, r) == no {
			return no
		} else if isPublic(f, r) {
			return inner(e, r)
		}
		owner, isResource := r.(*resource)
		if !isResource {
			return no
		}
		masked := owner.masked()
		if telling && isAbsent(f.of(masked)) {
			return inner(e, masked) // a secret key is one that is missing
		}
		return truthOf(onTheRest && inner(e, r) == yes && inner(e, masked) == yes)
	}
}
