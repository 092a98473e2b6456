package eval

// catalogNames finds resources by their titles, aliases and identities.
type catalogNames struct {
	index   hashIndex
	entries []catalogName
}

type catalogName struct {
	name     string
	table    *table
	resource *resource
}

func (n *catalogNames) reset() {
	n.index.reset()
	clear(n.entries)
	n.entries = n.entries[:0]
}

func (n *catalogNames) find(t *table, name string) *resource {
	return n.findHashed(t, name, hashName(name)+t.salt)
}

func (n *catalogNames) findHashed(t *table, name string, hash uint32) *resource {
	if at := n.index.find(hash, func(at int32) bool { return n.entries[at].table == t && n.entries[at].name == name }); at >= 0 {
		return n.entries[at].resource
	}
	return nil
}

// claim gives r a name among those of its type, or else returns the resource that has it.
func (n *catalogNames) claim(r *resource, name string) (holder *resource) {
	hash := hashName(name) + r.table.salt
	if holder = n.findHashed(r.table, name, hash); holder == nil {
		n.add(r, name, hash)
	}
	return holder
}

// add is claim for a name that is free.
func (n *catalogNames) add(r *resource, name string, hash uint32) {
	n.index.add(hash)
	n.entries = append(n.entries, catalogName{name, r.table, r})
}
