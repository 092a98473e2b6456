package source

import "sync/atomic"

// Sieve narrows a record of reads to the few that are of interest. A whole record costs a
// quarter of a compile; a sifted one next to nothing, as each remembered answer is sifted once.
type Sieve struct {
	// Wants is called from any goroutine, and must keep to its answers.
	Wants func(Read) bool
	Keys  map[string]bool
	// WantsKey, if set, is like Wants for the keys that are not among the Keys.
	WantsKey func(string) bool

	number atomic.Uint64
}

var sieveCount atomic.Uint64

// stamp returns that of the readers with this sieve, which may be nil.
func (s *Sieve) stamp() uint64 {
	if s == nil {
		return recording
	}
	if s.number.Load() == 0 {
		s.number.CompareAndSwap(0, sieveCount.Add(1))
	}
	return firstSieve + s.number.Load()
}

// NewSiftedReads returns an empty record that takes only what a sieve wants, or all if that is nil.
func NewSiftedReads(sieve *Sieve) *Reads {
	reads := NewReads()
	reads.sieve = sieve
	return reads
}

// residue is what a sieve wants of a trail and of all that it used.
type residue struct {
	sieve *Sieve
	found *Reads // nil if nothing
}

func (s *Sieve) residueOf(t *trail) *Reads {
	if t == &noTrail { // which must not keep a sieve alive
		return nil
	}
	if known := t.residue.Load(); known != nil && known.sieve == s {
		return known.found
	}
	found := NewSiftedReads(s)
	for _, read := range t.reads {
		found.addFile(read)
	}
	for _, key := range t.keys {
		found.addKey(key)
	}
	for _, used := range t.used {
		found.merge(s.residueOf(used))
	}
	if len(found.Files)+len(found.Keys) == 0 {
		found = nil
	}
	t.residue.Store(&residue{s, found})
	return found
}

func (r *Reads) addFile(read Read) {
	if r.sieve == nil || r.sieve.Wants(read) {
		r.Files[read.Path] |= read.Aspect
	}
}

func (r *Reads) addKey(key string) {
	if r.sieve == nil || r.sieve.Keys[key] || r.sieve.WantsKey != nil && r.sieve.WantsKey(key) {
		r.Keys[key] = struct{}{}
	}
}

func (r *Reads) merge(other *Reads) {
	if other == nil {
		return
	}
	for name, aspects := range other.Files {
		r.Files[name] |= aspects
	}
	for key := range other.Keys {
		r.Keys[key] = struct{}{}
	}
}
